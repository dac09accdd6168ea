//! Holds the sizes of our own programs against the committed table, so that no change loses a byte unnoticed.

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
    let Changes { failures, gains } = Changes::between(&recorded, &sizes);
    failures.iter().chain(&gains).for_each(|change| println!("{change}"));
    let summary = format!("{} carts take {} bytes", sizes.len(), sizes.values().sum::<usize>());
    if args.bless {
        let rows: String = sizes.iter().map(|(name, bytes)| format!("{name}\t{bytes}\n")).collect();
        files::write(&path, format!("# Bytes at the default effort and seed, written by `{BLESS}`.\n{rows}"))?;
        println!("{summary}, now recorded in {}", files::shown(&path));
        return Ok(());
    }
    ensure!(failures.is_empty(), "the sizes do not meet {}; if that is intended, run `{BLESS}`", files::shown(&path));
    println!("{summary}, and none has grown");
    if !gains.is_empty() {
        println!("record the smaller sizes with `{BLESS}`");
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
    gains: Vec<String>,
}

impl Changes {
    fn between(recorded: &Sizes, sizes: &Sizes) -> Self {
        let mut changes = Self::default();
        for (name, bytes) in sizes {
            match recorded.get(name) {
                None => changes.failures.push(format!("{name} has {bytes} bytes, and no row")),
                Some(was) if bytes > was => changes.failures.push(format!("{name} grew from {was} to {bytes} bytes")),
                Some(was) if bytes < was => changes.gains.push(format!("{name} shrank from {was} to {bytes} bytes")),
                Some(_) => {}
            }
        }
        let gone = recorded.keys().filter(|name| !sizes.contains_key(*name));
        changes.failures.extend(gone.map(|name| format!("{name} has a row, but is gone")));
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_and_missing_or_stale_rows_fail_whatever_else_is_gained() {
        let sizes = |rows: [(&str, usize); 4]| rows.map(|(name, bytes)| (name.to_owned(), bytes)).into();
        let recorded = sizes([("larger", 100), ("old", 100), ("same", 100), ("smaller", 100)]);
        let now = sizes([("larger", 101), ("new", 9), ("same", 100), ("smaller", 50)]);
        let Changes { failures, gains } = Changes::between(&recorded, &now);
        let expected =
            ["larger grew from 100 to 101 bytes", "new has 9 bytes, and no row", "old has a row, but is gone"];
        assert_eq!(failures, expected);
        assert_eq!(gains, ["smaller shrank from 100 to 50 bytes"]);
    }
}
