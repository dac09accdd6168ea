//! The `cargo uw8` command line, and the steps from source to cart that it is made of.
//!
//! [`target`] finds what a command is about, [`target::Target::program`] compiles or reads it, and
//! [`pipeline::shrink`] makes its smallest verified cart. [`store::shrink`] does the same with the cache and the
//! kept search of an intro.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod cache;
pub mod captures;
mod check;
pub mod cli;
pub mod compile;
mod diff;
mod digest;
mod explain;
pub mod files;
mod gallery;
pub mod inert;
mod input;
pub mod kept;
mod layout;
pub mod link;
pub mod media;
mod new;
pub mod output;
mod pack;
pub mod pipeline;
pub mod recipe;
pub mod record;
mod render;
mod report;
mod run;
pub mod search;
pub mod settings;
mod stack;
pub mod store;
pub mod target;
pub mod terminal;
mod toolchain;
mod verify;
mod versions;
mod workspace;
