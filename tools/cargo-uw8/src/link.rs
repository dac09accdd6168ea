//! Links to the official web player, which hold a cart in their fragment.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};

use crate::cli::Status;
use crate::search::{self, SearchArgs};
use crate::target::Target;
use crate::terminal;
use crate::versions::{self, CURRENT};

/// Where the official players are.
pub const MICROW8_SITE: &str = "https://exoticorn.github.io/microw8/";

/// Print a link that plays a cart in the official web player
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo uw8 link shrine\n  cargo uw8 link release.uw8")]
pub struct Args {
    /// An intro or a module, which is built first, or a cart, which is taken as it is
    target: String,
    #[command(flatten)]
    search: SearchArgs,
}

/// Runs `link`.
pub fn run(args: &Args) -> Result<Status> {
    let target = Target::find(&args.target)?;
    let mut program = target.program()?;
    let cart = match program.playable_cart().with_context(|| target.name.clone())? {
        Some(cart) => cart.to_vec(),
        None => search::shrink(&target, &mut program, &args.search.request(&target))?.cart,
    };
    terminal::print(to_player(&cart));
    Ok(Status::Fine)
}

/// The address that plays this cart.
pub fn to_player(cart: &[u8]) -> String {
    format!("{MICROW8_SITE}{CURRENT}/#{}", BASE64_STANDARD.encode(cart))
}

/// Whether an argument is an address rather than a path.
pub fn is_link(argument: &str) -> bool {
    argument.contains("://")
}

/// The cart in a link. Nothing is downloaded. A link to another version of the player gets a note or an error.
pub fn cart_in(link: &str) -> Result<Vec<u8>> {
    let (player, fragment) = link.split_once('#').unwrap_or((link, ""));
    // Chat programs and mail wrap links, and escape the three signs of base64.
    let text = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
    let text: String = text.split_whitespace().collect();
    ensure!(
        !text.is_empty() && !text.starts_with("url="),
        "the link holds no cart after a `#`; download the cart, and name the file"
    );
    if let Some(note) = versions::check(player)? {
        terminal::note(note);
    }
    BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).context("the link is cut short or damaged; copy it again")
}
