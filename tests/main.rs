//! End-to-end tests: each runs the `cargo-uw8` program in a folder of its own.

mod build;
mod captures;
mod diff;
mod explain;
mod faults;
mod gallery;
mod intros;
mod new;
mod outputs;
mod pack;
mod printing;
mod released;
mod render;
mod run;
mod sdk;
mod support;
