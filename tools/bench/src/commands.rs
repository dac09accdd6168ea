//! The time of each command as a whole process, on carts of each size.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use uw8_cart::Compression;

use crate::generated;

/// The inputs: a title, and the numbers of shapes and of picture bytes that give about that size.
const SIZES: [(&str, usize, usize); 5] =
    [("64 B", 0, 0), ("256 B", 7, 0), ("4 KB", 230, 0), ("100 KB code", 800, 0), ("100 KB cart", 150, 100_000)];
/// What is timed, in a folder that holds the module as `in.wasm` and its unsearched cart as `in.uw8`.
const ON_CARTS: [&str; 9] = [
    "pack in.wasm out.uw8",
    "pack in.wasm tidy.uw8 --effort 0",
    "unpack in.uw8 out.wasm",
    "check in.uw8",
    "link in.uw8",
    "render in.uw8 --frames 0 --out frames",
    "render in.uw8 --seconds 2 --out clip.gif",
    "diff in.uw8 out.uw8",
    "explain in.uw8 --html out.html",
];
const ON_PEER: [&str; 2] = ["pack -l 9 in.wasm peer.uw8", "unpack in.uw8 peer.wasm"];
/// A command is repeated for this long, and its shortest time counts.
const REPEAT_FOR: Duration = Duration::from_millis(500);

/// Time every command on carts from 64 bytes to 100 KB, and on a new project
#[derive(clap::Args)]
pub struct Args {
    /// The official `uw8`, to time its `pack` and `unpack` as well
    #[arg(long, value_name = "PROGRAM")]
    uw8: Option<PathBuf>,
    /// Only the inputs whose title starts with this
    #[arg(long, default_value = "", hide_default_value = true)]
    only: String,
}

pub fn run(args: &Args) -> Result<()> {
    let program = build_program()?;
    let root = tempfile::tempdir()?;
    let sizes: Vec<_> = SIZES.iter().filter(|(title, ..)| title.starts_with(&args.only)).collect();
    let mut folders = Vec::new();
    for &&(title, shapes, picture_bytes) in &sizes {
        let folder = root.path().join(title);
        let module = if shapes == 0 { wat::parse_str(TILES)? } else { generated::module(shapes, picture_bytes)? };
        fs::create_dir(&folder)?;
        // Packed as it is, a large module would leave another of its bytes in colour 0.
        let mended = uw8_cart::mend(&module, uw8_cart::red_of_colour_zero(&module))?.module;
        fs::write(folder.join("in.uw8"), uw8_cart::pack(&mended, Compression::Fast)?.cart)?;
        fs::write(folder.join("in.wasm"), module)?;
        folders.push(folder);
    }
    let row = |title: &str, cell: &dyn Fn(&Path) -> Result<String>| {
        let cells = folders.iter().map(|folder| Ok(format!("{:>13}", cell(folder)?))).collect::<Result<String>>()?;
        println!("{title:44}{cells}");
        anyhow::Ok(())
    };
    let bytes = |title: &str, file: &str| row(title, &|folder| Ok(fs::metadata(folder.join(file))?.len().to_string()));

    row("seconds", &|folder| Ok(folder.file_name().unwrap_or_default().display().to_string()))?;
    for line in ON_CARTS {
        row(line, &|folder| shortest(&program, folder, line))?;
    }
    row("run in.uw8, until the page has the cart", &|folder| time_run(&program, folder))?;
    if let Some(peer) = &args.uw8 {
        let peer = peer.canonicalize().unwrap_or_else(|_| peer.clone());
        for line in ON_PEER {
            row(&format!("uw8 {line}"), &|folder| shortest(&peer, folder, line))?;
        }
        bytes("bytes from uw8 pack -l 9", "peer.uw8")?;
    }
    bytes("bytes from pack", "out.uw8")?;
    bytes("bytes of the module", "in.wasm")?;
    time_project(&program, root.path())
}

/// The smallest input: one loop over the screen.
const TILES: &str = r#"
    (import "env" "memory" (memory 4))
    (import "env" "time" (func $time (result f32)))
    (func (export "upd") (local $i i32)
      (loop $pixels
        (i32.store8 offset=120 (local.get $i)
          (i32.add (i32.xor (i32.rem_u (local.get $i) (i32.const 320)) (i32.div_u (local.get $i) (i32.const 320)))
                   (i32.trunc_sat_f32_s (f32.mul (call $time) (f32.const 37.7)))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br_if $pixels (i32.lt_u (local.get $i) (i32.const 76800)))))"#;

/// The commands that need an intro, each once and in the order of a day's work.
fn time_project(program: &Path, root: &Path) -> Result<()> {
    let project = root.join("intro");
    let report = |title: &str, folder: &Path, line: &str| {
        println!("{title:44}{:13.3}", time(program, folder, line)?.as_secs_f64());
        anyhow::Ok(())
    };
    println!();
    report("new", root, "new intro")?;
    report("build, the first time", &project, "build")?;
    report("build, unchanged", &project, "build")?;
    report("check, unchanged", &project, "check")?;
    let source = project.join("src").join("lib.rs");
    fs::write(&source, fs::read_to_string(&source)?.replace("32.0", "48.0"))?;
    report("build --effort 0, after an edit", &project, "build --effort 0")
}

/// Builds `cargo-uw8`, and returns its path.
fn build_program() -> Result<PathBuf> {
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--release", "--package=cargo-uw8"]);
    ensure!(build.status()?.success(), "cargo-uw8 does not build");
    let bench = std::env::current_exe()?;
    let target = bench.ancestors().nth(2).context("the benchmark is not in a target folder")?;
    Ok(target.join("release").join("cargo-uw8").with_extension(std::env::consts::EXE_EXTENSION))
}

/// `run` prints its address, and a second line when the cart is ready.
fn time_run(program: &Path, folder: &Path) -> Result<String> {
    let started = Instant::now();
    let mut command = Command::new(program);
    let mut player = command.current_dir(folder).args(["run", "in.uw8", "--port=0"]).stdout(Stdio::piped()).spawn()?;
    let ready = player.stdout.take().and_then(|output| BufReader::new(output).lines().nth(1));
    let elapsed = started.elapsed();
    player.kill()?;
    player.wait()?;
    ready.context("`run` ended early")??;
    Ok(format!("{:.3}", elapsed.as_secs_f64()))
}

fn shortest(program: &Path, folder: &Path, line: &str) -> Result<String> {
    let started = Instant::now();
    let mut best = time(program, folder, line)?;
    while started.elapsed() < REPEAT_FOR {
        best = best.min(time(program, folder, line)?);
    }
    Ok(format!("{:.3}", best.as_secs_f64()))
}

fn time(program: &Path, folder: &Path, line: &str) -> Result<Duration> {
    let started = Instant::now();
    let mut command = Command::new(program);
    command.current_dir(folder).args(line.split(' ')).env_remove("CARGO_TARGET_DIR");
    let output = command.output().with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(started.elapsed())
}
