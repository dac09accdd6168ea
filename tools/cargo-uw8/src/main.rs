//! The `cargo uw8` command line.

fn main() {}
