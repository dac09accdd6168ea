//! `gallery`: a Markdown page of the workspace's intros.

use std::path::{Component, Path, PathBuf, absolute};

use anyhow::{Context, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::captures::{self, Mode};
use crate::cli::Status;
use crate::output::{Kind, Mark};
use crate::report::{self, Row};
use crate::search::SearchArgs;
use crate::target::Target;
use crate::{check, inert, link, terminal};

const HEAD: &str = "\
# Gallery

A picture plays its intro in the official web player, and a name leads to the source.
`cargo uw8 gallery` writes this page.

| Intro | Bytes | About |
| --- | --- | --- |
";

const PAGE: Kind = Kind { name: "the gallery", extension: "md", mark: Mark::Text(is_gallery) };

/// What must be escaped in one part of a link's path.
const UNSAFE_IN_LINKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Check every intro, then write a Markdown page with each one's picture, size, description and player link
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo uw8 gallery docs/gallery.md")]
pub struct Args {
    /// The .md file to write
    page: PathBuf,
    #[command(flatten)]
    search: SearchArgs,
}

/// Runs `gallery`.
pub fn run(args: &Args) -> Result<Status> {
    PAGE.check(&args.page)?;
    let targets = Target::find_all(&[])?;
    let mut rows = check::measure_all(&targets, |target| args.search.request(target))?;
    let status = check::check_captures(&mut rows, &targets, Mode::Compare)?;
    report::print(&rows, status, false);
    if status == Status::Fine {
        let page = resolved(&args.page)?;
        let entries = rows.iter().zip(&targets).map(|(row, target)| entry(row, target, &page));
        PAGE.write(&args.page, HEAD.to_owned() + &entries.collect::<Result<String>>()?)?;
    } else {
        terminal::note(format_args!("{} is written once every intro passes", args.page.display()));
    }
    Ok(status)
}

/// Whether a page holds nothing but what this command writes.
fn is_gallery(page: &str) -> bool {
    page.strip_prefix(HEAD).is_some_and(|entries| entries.lines().all(|entry| entry.starts_with("| [")))
}

/// One line of the table. The picture is the intro's last reference capture.
fn entry(row: &Row, target: &Target, page: &Path) -> Result<String> {
    let intro = target.intro().context("only an intro can be shown")?;
    let name = inert::markdown(&row.name);
    let label = match captures::last_picture(target) {
        Some(picture) => format!("![Play {name}]({})", relative_link(page, &resolved(&picture)?)),
        None => format!("Play {name}"),
    };
    let budget = row.budget.map(|budget| format!(" of {budget}")).unwrap_or_default();
    let about: Vec<_> = intro.description.lines().map(inert::markdown).collect();
    Ok(format!(
        "| [{label}]({}) | {}{budget} | **[{name}]({})**<br>{} |\n",
        link::to_player(&row.cart),
        row.cart.len(),
        relative_link(page, &resolved(&intro.source)?),
        about.join("<br>"),
    ))
}

/// An absolute path without `..` or symbolic links, to a file that need not exist yet.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = absolute(path)?;
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).context("its drive is missing")?;
    Ok(existing.canonicalize()?.components().chain(path.strip_prefix(existing)?.components()).collect())
}

/// The link from one file to another. Both paths are absolute.
fn relative_link(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared + 1).map(|_| Component::ParentDir);
    let escape = |part: Component| percent_encode(part.as_os_str().as_encoded_bytes(), UNSAFE_IN_LINKS).to_string();
    up.chain(to.components().skip(shared)).map(escape).collect::<Vec<_>>().join("/")
}
