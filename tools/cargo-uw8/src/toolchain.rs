//! Runs the Rust toolchain that an intro's folder asks for.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use crate::terminal;

/// The target that intros are compiled for.
pub const WASM32: &str = "wasm32-unknown-unknown";

/// A program of the toolchain, as if it were typed in `folder`.
///
/// Cargo and rustup tell us which toolchain started us. That one was chosen for the caller's folder, and would outrank
/// the intro's `rust-toolchain.toml`. It is passed on only if the user named it, as in `cargo +beta uw8`.
pub fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_remove("CARGO");
    if env::var_os("RUSTUP_TOOLCHAIN_SOURCE").is_none_or(|source| source != "cli") {
        command.env_remove("RUSTUP_TOOLCHAIN");
    }
    command
}

/// Adds the wasm32 target with rustup if the toolchain of `folder` lacks it. Looks once for each folder.
pub fn install_target(folder: &Path) -> Result<()> {
    static READY: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let mut ready = READY.lock().expect("nothing panics under the lock");
    if ready.contains(folder) {
        return Ok(());
    }
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = command(rustc, folder).args(["--print=target-libdir", "--target", WASM32]).output();
    let output = output.context("cannot run rustc")?;
    ensure!(output.status.success(), "cannot run rustc: {}", String::from_utf8_lossy(&output.stderr).trim_end());
    if !Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).is_dir() {
        terminal::note(format_args!("the {WASM32} target is missing; adding it with `rustup target add {WASM32}`"));
        let cure = || format!("cannot add the {WASM32} target with rustup; install it as you installed Rust");
        let output = command("rustup", folder).args(["target", "add", WASM32]).output().with_context(cure)?;
        ensure!(output.status.success(), "{}\n{}", cure(), String::from_utf8_lossy(&output.stderr).trim_end());
    }
    ready.insert(folder.to_owned());
    Ok(())
}
