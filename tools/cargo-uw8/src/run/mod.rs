//! `run`: plays a target, and again whenever it is saved.
//!
//! [`rebuild`] turns each save into a [`state::State`]. [`server`] shows that on a page, whose picture and sound
//! [`play`] makes; [`official`] hands it to `uw8` instead.

mod official;
mod play;
mod rebuild;
mod server;
mod state;
mod watch;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::Result;

use crate::cli::Status;
use crate::files::has_extension;
use crate::media::player::Equipment;
use crate::search::SearchArgs;
use crate::target::{Source, Target};
use crate::terminal;

/// Play a target in the browser, and again on every save, beside the cost of each line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo uw8 run                 the intro whose folder this is
  cargo uw8 run party.uw8       any cart or module
  cargo uw8 run shrine --uw8    in the official player")]
pub struct Args {
    /// An intro, a file or a link
    #[arg(default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    target: String,
    /// Play in the official `uw8`, which must be on PATH
    #[arg(long, conflicts_with_all = ["port", "no_open", "font"])]
    uw8: bool,
    /// The page's port on 127.0.0.1; 0 takes any [default: 8088, or any if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the page's address without opening a browser
    #[arg(long)]
    no_open: bool,
    /// MicroW8's font.png, or a 2,048-byte dump of its font [default: a stand-in]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    font: Option<PathBuf>,
    #[command(flatten)]
    search: SearchArgs,
}

/// Runs `run`.
pub fn run(args: &Args) -> Result<Status> {
    let target = Target::find(&args.target)?;
    // Broken source is mended with the page open. A broken cart is bad input.
    if !is_source(&target) {
        target.quick_program()?;
    }
    args.font.as_deref().map(crate::media::font::read).transpose()?;
    let shared = Arc::new(state::Shared::new(&target.name));
    let rebuilder = rebuild::Rebuilder {
        argument: args.target.clone(),
        search: args.search.clone(),
        equipment: Equipment { font: args.font.clone(), pad: None },
        shared: shared.clone(),
    };
    if args.uw8 {
        official::check_present()?;
        rebuilder.start(target)?;
        return official::play(&shared);
    }
    let listener = server::listen(args.port)?;
    let address = format!("http://{}/", listener.local_addr()?);
    terminal::print(format_args!("Playing at {address} until Ctrl-C"));
    rebuilder.start(target)?;
    if !args.no_open && std::io::stdout().is_terminal() {
        thread::spawn(move || {
            if open::that(&address).is_err() {
                terminal::note(format_args!("no browser started; open {address} in one"));
            }
        });
    }
    server::serve(&listener, &shared)
}

fn is_source(target: &Target) -> bool {
    match &target.source {
        Source::Intro(_) => true,
        Source::File(path) => has_extension(path, "wat") || has_extension(path, "cwa"),
        Source::Link(_) => false,
    }
}
