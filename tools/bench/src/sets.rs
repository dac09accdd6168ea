//! The inputs of the size benchmark, each with the size that the official tools reach.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_uw8::files;
use cargo_uw8::target::Program;

use crate::official;

/// The sets of Rust programs, each a folder of `programs`.
pub const RUST_SETS: [&str; 2] = ["tuned", "held-out"];
/// The official recipe for Rust, as the header of `baseline.tsv` gives it.
const RECIPE: [&str; 6] = [
    "--edition=2024",
    "--target=wasm32-unknown-unknown",
    "--crate-type=cdylib",
    "-Cpanic=abort",
    "-Clto",
    "-Clink-args=--import-memory --initial-memory=262144 -zstack-size=90000",
];
const OPT_LEVELS: [&str; 2] = ["s", "z"];

/// A Rust program, a compiler's module or a cart.
pub struct Input {
    pub set: String,
    pub name: String,
    pub path: PathBuf,
    /// For a Rust program, its bytes by the official recipe.
    by_recipe: Option<usize>,
}

/// The folder of this package.
pub fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Reads a file of names and bytes, with a tab between them and `#` before comments.
pub fn read_sizes(path: &Path) -> Result<BTreeMap<String, usize>> {
    let row = |line: &str| {
        let row = line.split_once('\t').and_then(|(name, bytes)| Some((name.to_owned(), bytes.trim().parse().ok()?)));
        row.with_context(|| format!("{}: `{line}` is not a name, a tab and a number", files::shown(path)))
    };
    files::read_text(path)?.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).map(row).collect()
}

/// The inputs that an argument names: one of [`RUST_SETS`], or `[NAME=]PATH` for a cart, a module or a folder of
/// them.
pub fn find(argument: &str) -> Result<Vec<Input>> {
    if RUST_SETS.contains(&argument) {
        let folder = home().join("programs").join(argument);
        let input = |(name, bytes)| Input {
            set: argument.into(),
            path: folder.join(format!("{name}.rs")),
            name,
            by_recipe: Some(bytes),
        };
        return Ok(read_sizes(&folder.join("baseline.tsv"))?.into_iter().map(input).collect());
    }
    let named = argument.split_once('=').filter(|_| !Path::new(argument).exists());
    let (set, path) = named.map_or((None, argument), |(set, path)| (Some(set), path));
    let path = Path::new(path)
        .canonicalize()
        .with_context(|| format!("`{path}` is no cart, no folder, and not one of {}", RUST_SETS.join(" and ")))?;
    let mut paths = vec![path.clone()];
    if path.is_dir() {
        paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        paths.retain(|path| ["uw8", "wasm"].iter().any(|extension| files::has_extension(path, extension)));
        paths.sort();
        ensure!(!paths.is_empty(), "{} holds no .uw8 or .wasm file", path.display());
    }
    let input = |path: PathBuf| {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let set = set.map_or_else(|| folder.display().to_string(), String::from);
        Input { set, name: path.file_stem().unwrap_or_default().display().to_string(), path, by_recipe: None }
    };
    Ok(paths.into_iter().map(input).collect())
}

impl Input {
    pub fn title(&self) -> String {
        format!("{}/{}", self.set, self.name)
    }

    /// The program, and the bytes to beat. For a cart that is the smaller of itself and upkr's level 9.
    pub fn load(&self) -> Result<(Program, usize)> {
        if let Some(bytes) = self.by_recipe {
            let mut builds = Vec::new();
            for level in OPT_LEVELS {
                builds.extend(Program::of_module(self.compile(level)?)?.builds);
            }
            builds.dedup_by(|one, other| one.module == other.module);
            return Ok((Program { builds, cart: None }, bytes));
        }
        if files::has_extension(&self.path, "wasm") {
            return Ok((Program::of_module(files::read(&self.path)?)?, official::cart_bytes(&self.path)?));
        }
        let cart = files::read(&self.path)?;
        let stream = upkr::pack(&uw8_cart::sections(&cart)?, 9, &upkr::Config::default(), None);
        let with_format_byte = 1 + stream.len();
        let bytes = cart.len().min(with_format_byte);
        Ok((Program::of_cart(cart)?, bytes))
    }

    /// Compiles in the program's own folder, so that no path of this computer gets into a panic's message.
    fn compile(&self, level: &str) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let wasm = folder.path().join(&self.name).with_extension("wasm");
        let mut rustc = Command::new("rustc");
        rustc.current_dir(self.path.parent().context("it has no folder")?).args(RECIPE);
        rustc.args([format!("-Copt-level={level}"), format!("{}.rs", self.name)]).arg("-o").arg(&wasm);
        let output = rustc.output().context("cannot run rustc")?;
        ensure!(output.status.success(), "rustc failed:\n{}", String::from_utf8_lossy(&output.stderr));
        files::read(&wasm)
    }
}
