//! `explain`: where the bits go.

mod accidents;
mod code;
pub mod html;
mod report;
mod sources;
mod text;

use std::path::PathBuf;

use anyhow::Result;
pub use report::Report;
use uw8_console::Trial;

use crate::cli::Status;
use crate::search::{self, SearchArgs};
use crate::target::Target;
use crate::{output, terminal};

/// Show what each section, instruction and source line costs in the cart, and what is easy to save
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo uw8 explain shrine                      the cart that `build` makes
  cargo uw8 explain shrine --html shrine.html   the same as a page
  cargo uw8 explain party.uw8                   a cart as it is")]
pub struct Args {
    /// An intro or a module, which is built first, or a cart, which is taken as it is
    #[arg(default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    target: String,
    /// Write the report as one .html file too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: SearchArgs,
}

/// Runs `explain`.
pub fn run(args: &Args) -> Result<Status> {
    let target = Target::find(&args.target)?;
    let mut program = target.program()?;
    args.html.as_deref().map(|path| html::FILE.check(path)).transpose()?;
    let report = match &program.cart {
        Some(cart) => {
            // A cart that fails at once can still be explained.
            let coverage = Trial::run(&program.builds[0].module).ok().map(|trial| trial.coverage());
            Report::new(&target, &program.builds[0], cart, &[], coverage.as_ref())?
        }
        None => {
            let shrunk = search::shrink(&target, &mut program, &args.search.request(&target))?;
            Report::new(
                &target,
                &program.builds[shrunk.build],
                &shrunk.cart,
                &shrunk.origins,
                shrunk.coverage.as_ref(),
            )?
        }
    };
    if let Some(path) = &args.html {
        html::FILE.write(path, html::document(&report))?;
    }
    if args.html.as_deref().is_some_and(output::is_stdout) {
        return Ok(Status::Fine);
    }
    if args.json {
        terminal::print_json(serde_json::to_string(&report)?);
    } else {
        terminal::print_styled(text::Text(&report));
    }
    Ok(Status::Fine)
}
