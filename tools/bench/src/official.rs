//! The official way from a compiler's module to a cart, with `uw8` and `wasm-opt` from PATH.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_uw8::files;
use wasmparser::{Parser, Payload};

/// What compilers use by default. A stripped module no longer says so itself.
const FEATURES: [&str; 3] = ["--enable-bulk-memory", "--enable-sign-ext", "--enable-nontrapping-float-to-int"];

/// The bytes of the cart that `uw8 filter-exports`, `wasm-opt -Oz` and `uw8 pack -l 9` make of a module.
pub fn cart_bytes(module: &Path) -> Result<usize> {
    let folder = tempfile::tempdir()?;
    let (wasm, cart) = (folder.path().join("module.wasm"), folder.path().join("cart.uw8"));
    run(Command::new("uw8").arg("filter-exports").args([module, &wasm]))?;
    run(Command::new("wasm-opt").arg("-Oz").args(FEATURES).arg("-o").args([&wasm, &wasm]))?;
    files::write(&wasm, without_data_count(&files::read(&wasm)?)?)?;
    run(Command::new("uw8").args(["pack", "-l", "9"]).args([&wasm, &cart]))?;
    Ok(files::read(&cart)?.len())
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run `{program}`; put it on PATH"))?;
    ensure!(output.status.success(), "`{program}` failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// wasm-opt may add a DataCount section, which `uw8 pack` refuses.
fn without_data_count(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut previous_end = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::DataCountSection { range, .. } => return Ok([&wasm[..previous_end], &wasm[range.end..]].concat()),
            other => previous_end = other.as_section().map_or(previous_end, |(_, range)| range.end),
        }
    }
    Ok(wasm.to_vec())
}
