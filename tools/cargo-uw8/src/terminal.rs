//! Messages and progress on standard error. Colour is dropped in pipes and under `NO_COLOR`.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::compile::CompileError;

/// For what passed.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// For what failed.
pub const BAD: Style = AnsiColor::Red.on_default().bold();

fn say(style: Style, label: &str, message: impl Display) {
    anstream::eprintln!("{style}{label}:{style:#} {message}");
}

/// Says something that the user should know.
pub fn note(message: impl Display) {
    say(AnsiColor::Cyan.on_default().bold(), "note", message);
}

/// Says something that the user should act on.
pub fn warn(message: impl Display) {
    say(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

/// Says why a check failed.
pub fn mismatch(message: impl Display) {
    say(BAD, "mismatch", message);
}

/// Reports an error with its causes, after the compiler's own messages if it has any.
pub fn error(error: &anyhow::Error) {
    if let Some(failure) = error.downcast_ref::<CompileError>() {
        anstream::eprint!("{}", failure.messages);
    }
    say(BAD, "error", format_args!("{error:#}"));
}

/// A progress bar that shows only on a terminal, and is erased when dropped.
pub fn progress(label: &str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:.bold} {bar:30} {elapsed} {msg}").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_prefix(label.to_owned())
}
