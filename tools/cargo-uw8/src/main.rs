//! `cargo uw8`

fn main() -> std::process::ExitCode {
    cargo_uw8::cli::main()
}
