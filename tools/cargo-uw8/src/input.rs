//! Reads a program from a file: a cart, a module, WAT or CurlyWas.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::files::{self, has_extension};
use crate::link::MICROW8_SITE;
use crate::target::Program;

/// Reads and validates a file. Source goes by its extension, and a binary file by its first byte.
pub fn read(path: &Path) -> Result<Program> {
    let program = if has_extension(path, "wat") {
        let text = files::read_text(path)?;
        ensure!(!text.trim().is_empty(), "{} is empty", path.display());
        Program::of_module(wat::Parser::new().parse_str(Some(path), text)?)
    } else if has_extension(path, "cwa") {
        Program::of_module(compile_curlywas(path)?)
    } else {
        let bytes = files::read(path)?;
        // A module on its way to being packed may be larger than a cart.
        if bytes.starts_with(b"\0") && !has_extension(path, "uw8") {
            Program::of_module(bytes)
        } else {
            Program::of_cart(bytes)
        }
    };
    program.with_context(|| format!("cannot load {}", path.display()))
}

fn compile_curlywas(path: &Path) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let wasm = folder.path().join("module.wasm");
    let output = match Command::new("uw8").arg("compile").arg(std::path::absolute(path)?).arg(&wasm).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("{} is CurlyWas, which needs the official `uw8` on PATH; get it from {MICROW8_SITE}", path.display())
        }
        output => output.context("cannot run `uw8 compile`")?,
    };
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`uw8` cannot compile {}:\n{}", path.display(), messages.trim_end());
    files::read(&wasm)
}
