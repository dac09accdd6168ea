//! The search as the commands run it: its options, its progress bar and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use uw8_shrink::{DEFAULT_EFFORT, Limit, Options};

use crate::cli::Status;
use crate::pipeline::{Progress, Shrunk};
use crate::store::{self, Request};
use crate::target::{Program, Target};
use crate::terminal;

const MAX_EFFORT: u32 = 100_000;
const MAX_TIME: Duration = Duration::from_secs(7 * 24 * 3600);
const BAR_STEPS: u64 = 1000;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The options of every command that searches.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// The amount of search.
    #[arg(help = format!("Search this much, with the same result on any machine; 0 only tidies [default: {DEFAULT_EFFORT}]"))]
    #[arg(long, value_name = "N", value_parser = |text: &str| valid_effort(text.parse()?))]
    pub effort: Option<u32>,
    /// Search this long instead; Ctrl-C ends the search with the best cart so far
    #[arg(long, value_name = "SECONDS", conflicts_with = "effort", value_parser = |text: &str| valid_time(text.parse()?))]
    pub time: Option<Duration>,
    /// Start the search's random choices from this number [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Let the cart do at most this many times the work of the unsearched one [default: 1.25]
    #[arg(long, value_name = "FACTOR", value_parser = |text: &str| valid_slowdown(text.parse()?))]
    pub slowdown: Option<f32>,
}

pub(crate) fn valid_effort(effort: u32) -> Result<u32> {
    ensure!(effort <= MAX_EFFORT, "the effort is at most {MAX_EFFORT}");
    Ok(effort)
}

pub(crate) fn valid_slowdown(slowdown: f32) -> Result<f32> {
    ensure!(slowdown >= 1.0, "the slowdown is a factor of at least 1");
    Ok(slowdown)
}

fn valid_time(seconds: f64) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| *time <= MAX_TIME);
    time.with_context(|| format!("the time is from 0 to {} seconds (a week)", MAX_TIME.as_secs()))
}

impl SearchArgs {
    /// These options over the target's settings. Naming an effort, time or seed asks for a search of one's own, in
    /// place of the kept one.
    pub fn request(&self, target: &Target) -> Request {
        let (settings, default) = (&target.settings, Options::default());
        let effort = self.effort.or(settings.effort).map(Limit::Effort);
        let options = Options {
            limit: self.time.map(Limit::Time).or(effort).unwrap_or(default.limit),
            seed: self.seed.or(settings.seed).unwrap_or(default.seed),
            slowdown: self.slowdown.or(settings.slowdown).unwrap_or(default.slowdown),
            ..default
        };
        let own_search = self.effort.is_some() || self.time.is_some() || self.seed.is_some();
        Request { options, prefer_kept: !own_search, keep: false }
    }
}

/// Runs [`store::shrink`] with a progress bar until it ends or Ctrl-C is pressed, and prints its warnings.
pub fn shrink(target: &Target, program: &mut Program, request: &Request) -> Result<Shrunk> {
    catch_interrupt();
    terminal::compiler_messages(&program.builds[0].warnings);
    let bar = terminal::progress(&target.name, BAR_STEPS);
    let mut watch = |progress: Progress| {
        bar.set_position((progress.done * BAR_STEPS as f32) as u64);
        terminal::caption(&bar, format_args!("{} bytes", progress.bytes));
        if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let shrunk = store::shrink(target, program, request, &mut watch);
    bar.finish_and_clear();
    let shrunk = shrunk.with_context(|| target.name.clone())?;
    for warning in &shrunk.warnings {
        terminal::warn(format_args!("{}: {warning}", target.name));
    }
    if shrunk.stopped {
        terminal::note(format_args!("{}: the search was stopped; this is its best cart so far", target.name));
    }
    Ok(shrunk)
}

/// Whether Ctrl-C has been pressed since the first search began. From then on it no longer ends the process, so
/// whatever takes time must ask.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// From now on the first Ctrl-C ends the search, and the second the process.
fn catch_interrupt() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        let handler = || {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(Status::Interrupted as i32);
            }
        };
        if let Err(error) = ctrlc::set_handler(handler) {
            terminal::warn(format_args!("Ctrl-C will not keep the search's best cart: {error}"));
        }
    });
}
