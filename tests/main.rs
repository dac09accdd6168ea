//! End-to-end tests: each runs the `cargo-uw8` program in a folder of its own.

mod build;
mod new;
mod pack;
mod sdk;
mod support;
