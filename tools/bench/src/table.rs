//! Holds the sizes of our own programs against the committed table.
//!
//! Any change to the search sends it down other paths, which moves single carts by a few bytes either way. So what
//! fails is a larger total, or one cart that grows by more than such luck explains.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_uw8::cli::Status;
use cargo_uw8::{files, pipeline};
use serde::Deserialize;
use uw8_shrink::Options;

use crate::sets::{self, RUST_SETS};
use crate::size;

const BLESS: &str = "cargo run --release -p uw8-bench -- table --bless";

/// One cart may grow by this many bytes, or by this percentage if that is more.
const LUCK_BYTES: usize = 4;
const LUCK_PERCENT: usize = 3;

type Sizes = BTreeMap<String, usize>;

/// Hold the sizes of the intros and the benchmark programs against sizes.tsv
#[derive(clap::Args)]
pub struct Args {
    /// Write the present sizes to sizes.tsv
    #[arg(long)]
    bless: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let path = sets::home().join("sizes.tsv");
    let recorded = sets::read_sizes(&path)?;
    let mut sizes = intros()?;
    sizes.extend(programs()?);
    let Changes { failures, others } = Changes::between(&recorded, &sizes);
    failures.iter().chain(&others).for_each(|change| println!("{change}"));
    let summary = format!("{} carts take {} bytes", sizes.len(), sizes.values().sum::<usize>());
    if args.bless {
        let rows: String = sizes.iter().map(|(name, bytes)| format!("{name}\t{bytes}\n")).collect();
        files::write(&path, format!("# Bytes at the default effort and seed, written by `{BLESS}`.\n{rows}"))?;
        println!("{summary}, now recorded in {}", files::shown(&path));
        return Ok(());
    }
    ensure!(failures.is_empty(), "the sizes do not meet {}; if that is intended, run `{BLESS}`", files::shown(&path));
    println!("{summary}, which is no more than recorded");
    if !others.is_empty() {
        println!("record the new sizes with `{BLESS}`");
    }
    Ok(())
}

/// What `build --json` prints.
#[derive(Deserialize)]
struct Built {
    carts: Vec<BuiltCart>,
}

#[derive(Deserialize)]
struct BuiltCart {
    name: String,
    bytes: usize,
    warnings: Vec<String>,
}

/// Runs the README's own build command, since the cache of searches serves only the executable that filled it.
fn intros() -> Result<Sizes> {
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(sets::home().join("../..")).args(["run", "--release", "--", "build", "--json"]);
    let output = build.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    let finished = [Status::Fine, Status::Failed].map(|status| Some(status as i32)).contains(&output.status.code());
    ensure!(finished, "the intros do not build");
    let row = |BuiltCart { name, bytes, warnings }| {
        ensure!(!warnings.iter().any(|warning| warning.contains(pipeline::BUG)), "{name}: {}", warnings.join("\n"));
        Ok((format!("intros/{name}"), bytes))
    };
    serde_json::from_slice::<Built>(&output.stdout)?.carts.into_iter().map(row).collect()
}

fn programs() -> Result<Sizes> {
    let mut sizes = Sizes::new();
    for set in RUST_SETS {
        for input in sets::find(set)? {
            eprintln!("searching {}", input.title());
            let shrunk = input.load().and_then(|(program, _)| size::shrink(&input, &program, &Options::default()));
            let (shrunk, bugs) = shrunk.with_context(|| input.title())?;
            ensure!(bugs.is_empty(), "{}: {}", input.title(), bugs.join("\n"));
            sizes.insert(input.title(), shrunk.cart.len());
        }
    }
    Ok(sizes)
}

#[derive(Debug, Default)]
struct Changes {
    failures: Vec<String>,
    /// Gains, and rises within luck.
    others: Vec<String>,
}

impl Changes {
    fn between(recorded: &Sizes, sizes: &Sizes) -> Self {
        let mut changes = Self::default();
        // A row that is missing or stale fails by itself, and must not tip the totals.
        let (mut total_was, mut total) = (0, 0);
        for (name, &bytes) in sizes {
            let Some(&was) = recorded.get(name) else {
                changes.failures.push(format!("{name} has {bytes} bytes, and no row"));
                continue;
            };
            total_was += was;
            total += bytes;
            let luck = LUCK_BYTES.max(was * LUCK_PERCENT / 100);
            if bytes > was + luck {
                changes.failures.push(format!("{name} grew from {was} to {bytes} bytes, by more than {luck}"));
            } else if bytes > was {
                changes.others.push(format!("{name} grew from {was} to {bytes} bytes"));
            } else if bytes < was {
                changes.others.push(format!("{name} shrank from {was} to {bytes} bytes"));
            }
        }
        if total > total_was {
            changes.failures.push(format!("the total grew from {total_was} to {total} bytes"));
        }
        let gone = recorded.keys().filter(|name| !sizes.contains_key(*name));
        changes.failures.extend(gone.map(|name| format!("{name} has a row, but is gone")));
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(recorded: &[(&str, usize)], now: &[(&str, usize)]) -> Changes {
        let sizes = |rows: &[(&str, usize)]| rows.iter().map(|&(name, bytes)| (name.to_owned(), bytes)).collect();
        Changes::between(&sizes(recorded), &sizes(now))
    }

    #[test]
    fn small_rises_pass_unless_the_total_grows() {
        let recorded = [("a", 100), ("b", 100)];
        let even = changes(&recorded, &[("a", 104), ("b", 96)]);
        assert_eq!(even.failures, [""; 0]);
        assert_eq!(even.others, ["a grew from 100 to 104 bytes", "b shrank from 100 to 96 bytes"]);
        assert_eq!(changes(&recorded, &[("a", 102), ("b", 99)]).failures, ["the total grew from 200 to 201 bytes"]);
    }

    #[test]
    fn a_large_rise_fails_whatever_else_is_gained() {
        let recorded = [("large", 900), ("lucky", 900), ("small", 100), ("won", 500)];
        let now = [("large", 928), ("lucky", 927), ("small", 105), ("won", 100)];
        let expected =
            ["large grew from 900 to 928 bytes, by more than 27", "small grew from 100 to 105 bytes, by more than 4"];
        assert_eq!(changes(&recorded, &now).failures, expected);
    }

    #[test]
    fn missing_and_stale_rows_fail_and_hide_no_growth() {
        let failures = changes(&[("old", 100), ("same", 100)], &[("new", 9), ("same", 101)]).failures;
        let expected =
            ["new has 9 bytes, and no row", "the total grew from 100 to 101 bytes", "old has a row, but is gone"];
        assert_eq!(failures, expected);
    }
}
