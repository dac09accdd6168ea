//! Compiles an intro with cargo, once for each compiler setting.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;
use rayon::prelude::*;
use uw8_cart::Mended;

use crate::recipe::{Recipe, Setting};
use crate::target::{Build, Intro};
use crate::toolchain::{self, WASM32};
use crate::{files, layout};

/// Cargo failed.
#[derive(Debug)]
pub struct CompileError {
    /// What it printed, with ANSI colours.
    pub messages: String,
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it does not compile")
    }
}

impl std::error::Error for CompileError {}

/// Compiles an intro with each setting, and returns the builds that differ. Only the first setting must succeed:
/// another may need more stack, or link a routine that the first optimises away.
pub fn builds(intro: &Intro, settings: &[Setting]) -> Result<Vec<Build>> {
    toolchain::install_target(&intro.folder)?;
    let mut results = settings.par_iter().map(|setting| build(intro, setting)).collect::<Vec<_>>().into_iter();
    let mut builds = vec![results.next().context("there is no compiler setting")??];
    for build in results.flatten() {
        if builds.iter().all(|known| known.module != build.module) {
            builds.push(build);
        }
    }
    Ok(builds)
}

fn build(intro: &Intro, setting: &Setting) -> Result<Build> {
    run_cargo(intro, &setting.recipe())?.into_build(Some(setting.name))
}

/// What cargo made.
pub struct Artifact {
    wasm: Vec<u8>,
    warnings: String,
    inputs: Vec<PathBuf>,
}

impl Artifact {
    /// Fits the module into the console. `setting` names the one of today's settings that it was compiled with.
    pub fn into_build(self, setting: Option<&'static str>) -> Result<Build> {
        // No player is given the compiler's module, so an intro starts with the default palette.
        let Mended { module, flaws } = uw8_cart::mend(&layout::place(&self.wasm)?, 0)?;
        Ok(Build { setting, original: self.wasm, module, flaws, warnings: self.warnings, inputs: self.inputs })
    }
}

/// Compiles an intro by one recipe.
pub fn run_cargo(intro: &Intro, recipe: &Recipe) -> Result<Artifact> {
    // A folder for each recipe lets them run side by side, and stay fresh.
    let folder = intro.output.join("build").join(recipe.id());
    let output = toolchain::command("cargo", &intro.folder)
        .args(["rustc", "--quiet", "--lib", "--crate-type=cdylib", "--profile=uw8", "--target", WASM32])
        .args(["--manifest-path=Cargo.toml", "--color=always", "--message-format=json-render-diagnostics"])
        .args(recipe.profile.iter().map(|entry| format!("--config=profile.uw8.{entry}")))
        .envs([("CARGO_TARGET_DIR", &folder), ("CARGO_BUILD_BUILD_DIR", &folder)])
        .env("CARGO_ENCODED_RUSTFLAGS", recipe.rustflags.join("\x1f"))
        .env("CARGO_INCREMENTAL", "0")
        .output()
        .context("cannot run cargo")?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), CompileError { messages });
    let artifacts = Message::parse_stream(&output.stdout[..]).flatten().flat_map(|message| match message {
        Message::CompilerArtifact(artifact) => artifact.filenames,
        _ => Vec::new(),
    });
    let path = artifacts.filter(|path| path.extension() == Some("wasm")).last().context("cargo wrote no module")?;
    Ok(Artifact { wasm: files::read(path.as_ref())?, warnings: messages, inputs: inputs(path.as_ref())? })
}

/// The files in the rule that cargo writes beside a module, in the syntax of `make`.
fn inputs(module: &Path) -> Result<Vec<PathBuf>> {
    let rule = files::read_text(&module.with_extension("d"))?.replace("\\ ", "\0");
    Ok(rule.trim_end().split(' ').skip(1).map(|path| path.replace('\0', " ").into()).collect())
}
