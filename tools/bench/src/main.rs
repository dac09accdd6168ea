//! Benchmarks, each beside its peer in one run. One file a subcommand.

mod commands;
mod corpus;
mod exact;
mod generated;
mod native;
mod official;
mod render;
mod sets;
mod size;
mod table;

use anyhow::Result;
use clap::Parser;

/// Measures cargo-uw8 beside the official MicroW8 tools.
#[derive(Parser)]
enum Command {
    Commands(commands::Args),
    Exact(exact::Args),
    Render(render::Args),
    Size(size::Args),
    Table(table::Args),
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Commands(args) => commands::run(&args),
        Command::Exact(args) => exact::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Size(args) => size::run(&args),
        Command::Table(args) => table::run(&args),
    }
}
