//! Benchmarks, each beside its peer in one run. One file a subcommand.

mod corpus;
mod exact;
mod native;
mod render;

use anyhow::Result;
use clap::Parser;

/// Measures cargo-uw8 beside the official MicroW8 tools.
#[derive(Parser)]
enum Command {
    Exact(exact::Args),
    Render(render::Args),
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Exact(args) => exact::run(&args),
        Command::Render(args) => render::run(&args),
    }
}
