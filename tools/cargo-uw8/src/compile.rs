//! Compiles an intro with cargo, once for each compiler setting.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;
use rayon::prelude::*;
use uw8_cart::api::memory;

use crate::target::{Build, Intro};
use crate::{files, layout, terminal, workspace};

const WASM32: &str = "wasm32-unknown-unknown";

/// Keeps code that has lost its line from seeming to belong to the line before. It changes the line table only.
const MARK_UNKNOWN_LINES: &str = "-Cllvm-args=-use-unknown-locations=Enable";

/// One way to compile.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Names it in reports, and its build folder.
    pub name: &'static str,
    /// rustc's `opt-level`.
    pub opt_level: &'static str,
    /// Further flags for rustc.
    pub flags: &'static [&'static str],
}

/// The settings that every intro is compiled with. The first serves where only one is needed, and wins ties.
pub const SETTINGS: &[Setting] = &[
    Setting { name: "s", opt_level: "s", flags: &[] },
    Setting { name: "s-no-lsr", opt_level: "s", flags: &["-Cllvm-args=-disable-lsr"] },
    Setting { name: "z", opt_level: "z", flags: &[] },
];

/// The cargo profile of intros. It sets everything that bears on the code, so a project's own profiles cannot.
const PROFILE: [&str; 9] = [
    "inherits='release'",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "overflow-checks=false",
    "debug-assertions=false",
    "debug='line-tables-only'",
    "split-debuginfo='off'",
    "strip='none'",
];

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
    install_target(&intro.folder)?;
    let mut results = settings.par_iter().map(|setting| build(intro, setting)).collect::<Vec<_>>().into_iter();
    let mut builds = vec![results.next().context("there is no compiler setting")??];
    for build in results.flatten() {
        if builds.iter().all(|known| known.module != build.module) {
            builds.push(build);
        }
    }
    Ok(builds)
}

/// Compiles an intro with one setting.
pub fn build(intro: &Intro, setting: &Setting) -> Result<Build> {
    // A folder for each setting lets them run side by side, and stay fresh.
    let folder = intro.output.join("build").join(setting.name);
    // The linker puts statics after this much stack, which is where user memory starts. `layout` moves the stack.
    let stack = format!("-Clink-arg=-zstack-size={}", memory::USER.start);
    let flags = [&[stack.as_str(), "-Clink-arg=--export=__data_end", MARK_UNKNOWN_LINES], setting.flags].concat();
    let opt_level = format!("opt-level='{}'", setting.opt_level);
    let output = workspace::cargo()
        .current_dir(&intro.folder)
        .args(["rustc", "--quiet", "--lib", "--crate-type=cdylib", "--profile=uw8", "--target", WASM32])
        .args(["--manifest-path=Cargo.toml", "--color=always", "--message-format=json-render-diagnostics"])
        .args(PROFILE.into_iter().chain([opt_level.as_str()]).map(|entry| format!("--config=profile.uw8.{entry}")))
        .envs([("CARGO_TARGET_DIR", &folder), ("CARGO_BUILD_BUILD_DIR", &folder)])
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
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
    let original = files::read(path.as_ref())?;
    let module = uw8_cart::normalize(&layout::place(&original)?)?;
    Ok(Build { setting: Some(setting.name), original, module, warnings: messages, inputs: inputs(path.as_ref())? })
}

/// The files in the rule that cargo writes beside a module, in the syntax of `make`.
fn inputs(module: &Path) -> Result<Vec<PathBuf>> {
    let rule = files::read_text(&module.with_extension("d"))?.replace("\\ ", "\0");
    Ok(rule.trim_end().split(' ').skip(1).map(|path| path.replace('\0', " ").into()).collect())
}

/// Adds the wasm32 target with rustup if the toolchain of `folder` lacks it. Looks once in a process.
fn install_target(folder: &Path) -> Result<()> {
    static PRESENT: Mutex<bool> = Mutex::new(false);
    let mut present = PRESENT.lock().expect("nothing panics under the lock");
    let run = |program: &OsStr, args: &[&str]| Command::new(program).current_dir(folder).args(args).output();
    if !*present {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let output = run(&rustc, &["--print=target-libdir", "--target", WASM32]).context("cannot run rustc")?;
        ensure!(output.status.success(), "cannot run rustc: {}", String::from_utf8_lossy(&output.stderr).trim_end());
        if !Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).is_dir() {
            terminal::note(format_args!("the {WASM32} target is missing; adding it with `rustup target add {WASM32}`"));
            let cure = || format!("cannot add the {WASM32} target with rustup; install it as you installed Rust");
            let output = run("rustup".as_ref(), &["target", "add", WASM32]).with_context(cure)?;
            ensure!(output.status.success(), "{}\n{}", cure(), String::from_utf8_lossy(&output.stderr).trim_end());
        }
        *present = true;
    }
    Ok(())
}
