//! Everything that is printed: results on standard output, messages and progress on standard error.
//!
//! All of it is made [`inert`] here. Colour is dropped in pipes and under `NO_COLOR`.

#![expect(clippy::disallowed_macros, clippy::disallowed_methods, reason = "this is the one place that prints")]

use std::fmt::Display;

use anstyle::{AnsiColor, Reset, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::compile::CompileError;
use crate::inert;

/// For what passed.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// For what failed.
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints one line of a result.
pub fn print(line: impl Display) {
    anstream::println!("{}", inert::line(&line.to_string()));
}

/// Prints a result of whole lines in our own colours. Pass each name in it through [`inert::line`] first, or it could
/// bring colours and lines of its own.
pub fn print_styled(text: impl Display) {
    anstream::print!("{}", inert::colored(&text.to_string()));
}

/// Prints a result that is JSON.
pub fn print_json(json: impl Display) {
    anstream::println!("{}", inert::json(&json.to_string()));
}

/// Passes on what a cart wrote to the debug console, or the official player to its own.
pub fn log(text: &str) {
    anstream::eprint!("{}", inert::lines(text));
}

/// Passes on the compiler's messages, in its colours.
pub fn compiler_messages(messages: &str) {
    if !messages.is_empty() {
        anstream::eprint!("{}{Reset}", inert::colored(messages));
    }
}

fn say(style: Style, label: &str, message: impl Display) {
    // Further lines are indented, so that a line break in a name cannot start what looks like another message.
    let message = inert::lines(&message.to_string()).replace('\n', "\n  ");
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
        compiler_messages(&failure.messages);
    }
    say(BAD, "error", format_args!("{error:#}"));
}

/// A progress bar that shows only on a terminal, and is erased when dropped.
pub fn progress(label: &str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:.bold} {bar:30} {elapsed} {msg}").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_prefix(inert::line(label))
}

/// Sets the words after a progress bar.
pub fn caption(bar: &ProgressBar, words: impl Display) {
    bar.set_message(inert::line(&words.to_string()));
}
