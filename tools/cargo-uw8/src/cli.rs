//! The commands, their help and their exit codes.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::{check, diff, explain, gallery, inert, link, new, pack, render, run, terminal};

const EXAMPLES: &str = "\
A TARGET is an intro of the workspace, a .uw8, .wasm, .wat or .cwa file, or a link to the web player.

Examples:
  cargo uw8 new waves --budget 128    start an intro
  cargo uw8 run waves                 play it, and again on every save
  cargo uw8 explain waves             see what each line costs
  cargo uw8 build                     build every intro, and show bytes against budgets
  cargo uw8 check                     the same, and compare with the reference captures
  cargo uw8 pack game.wasm game.uw8   shrink a module from any compiler

Exit codes: 0 fine, 1 a budget or capture failed, 2 bad input or usage.";

/// Builds, shrinks, checks and plays MicroW8 intros.
#[derive(Parser)]
#[command(name = "cargo-uw8", bin_name = "cargo uw8", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    New(new::Args),
    Run(run::Args),
    Build(check::BuildArgs),
    Check(check::CheckArgs),
    Pack(pack::PackArgs),
    Unpack(pack::UnpackArgs),
    Render(render::Args),
    Diff(diff::Args),
    Explain(explain::Args),
    Link(link::Args),
    Gallery(gallery::Args),
    /// Print shell completions for `cargo-uw8`
    #[command(
        after_help = "Example:\n  cargo uw8 completions bash > ~/.local/share/bash-completion/completions/cargo-uw8"
    )]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// How a command ended that had no error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// All is well.
    Fine = 0,
    /// A budget or a capture failed.
    Failed = 1,
    /// Ctrl-C left some of the work undone.
    Interrupted = 130,
}

/// The exit code for bad input or usage.
const BAD_INPUT: u8 = 2;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // Cargo passes a subcommand its own name first.
    let args = std::env::args_os().enumerate().filter(|(index, arg)| *index != 1 || arg != "uw8");
    match run(parse(&args.map(|(_, arg)| arg).collect::<Vec<_>>())) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            terminal::error(&error);
            ExitCode::from(BAD_INPUT)
        }
    }
}

/// Exits with clap's message if the arguments name no command to run.
fn parse(args: &[OsString]) -> Command {
    let error = match Cli::try_parse_from(args) {
        Ok(cli) => return cli.command,
        Err(error) => error,
    };
    // The message quotes an argument, which may be a file's name, so it is made again from inert ones.
    let inert_args = args.iter().map(|arg| inert::line(&arg.to_string_lossy()));
    Cli::try_parse_from(inert_args).err().unwrap_or(error).exit()
}

fn run(command: Command) -> Result<Status> {
    match command {
        Command::New(args) => new::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Build(args) => check::build(&args),
        Command::Check(args) => check::check(&args),
        Command::Pack(args) => pack::pack(&args),
        Command::Unpack(args) => pack::unpack(&args),
        Command::Render(args) => render::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Link(args) => link::run(&args),
        Command::Gallery(args) => gallery::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cargo-uw8", &mut script);
            terminal::print_styled(String::from_utf8(script)?);
            Ok(Status::Fine)
        }
    }
}
