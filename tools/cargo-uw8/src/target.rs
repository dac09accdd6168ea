//! What a command is about: an intro, a file or a link.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use uw8_cart::spelling::Hint;
use uw8_cart::{Flaw, Mended};

use crate::settings::Settings;
use crate::workspace::Workspace;
use crate::{compile, input, link, recipe, terminal};

const NO_INTROS: &str = "start one with `cargo uw8 new NAME`";

/// Something to build, check or play.
#[derive(Clone, Debug)]
pub struct Target {
    /// The intro's name, or the file's as it was typed.
    pub name: String,
    /// Where its program comes from.
    pub source: Source,
    /// The intro's settings, or the defaults.
    pub settings: Settings,
}

/// Where a program comes from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A cargo package.
    Intro(Intro),
    /// A cart, a module, or source in WAT or CurlyWas.
    File(PathBuf),
    /// The cart in a link to the web player.
    Link(Vec<u8>),
}

/// An intro's package.
#[derive(Clone, Debug)]
pub struct Intro {
    /// The folder of its `Cargo.toml`.
    pub folder: PathBuf,
    /// The root file of its library.
    pub source: PathBuf,
    /// Its package's description.
    pub description: String,
    /// The root of its workspace, where the paths in its debug information start.
    pub workspace: PathBuf,
    /// `target/uw8`.
    pub output: PathBuf,
}

/// A target, compiled or read.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its forms, at least one: an intro has one for each compiler setting that gives a different module.
    pub builds: Vec<Build>,
    /// The cart, if the target is one already.
    pub cart: Option<Vec<u8>>,
}

/// One form of a program.
#[derive(Clone, Debug)]
pub struct Build {
    /// The name of its compiler setting, for an intro.
    pub setting: Option<&'static str>,
    /// The module as the compiler or the loader left it, with any names and debug information.
    pub original: Vec<u8>,
    /// The module to run and search, as [`uw8_cart::mend`] leaves it. Its operators are those of `original` one for
    /// one, followed at most by a stack check's and by those that adapt an entry point.
    pub module: Vec<u8>,
    /// What one of the official players would stumble over in `original`.
    pub flaws: Vec<Flaw>,
    /// The compiler's warnings, with ANSI colours.
    pub warnings: String,
    /// For an intro, every file that the compiler read.
    pub inputs: Vec<PathBuf>,
}

impl Program {
    /// The program of a module from any compiler.
    pub fn of_module(wasm: Vec<u8>) -> Result<Self, uw8_cart::Error> {
        let Mended { module, flaws } = uw8_cart::mend(&wasm, uw8_cart::red_of_colour_zero(&wasm))?;
        let build = Build { setting: None, module, flaws, original: wasm, warnings: String::new(), inputs: Vec::new() };
        Ok(Self { builds: vec![build], cart: None })
    }

    /// The program of a cart.
    pub fn of_cart(cart: Vec<u8>) -> Result<Self, uw8_cart::Error> {
        Ok(Self { builds: Self::of_module(uw8_cart::load(&cart)?)?.builds, cart: Some(cart) })
    }

    /// The cart, if the target is one already. One that an official player would not play is an error.
    pub fn playable_cart(&self) -> Result<Option<&[u8]>> {
        if let (Some(_), Some(flaw)) = (&self.cart, self.builds[0].flaws.first()) {
            bail!("{flaw}; `cargo uw8 pack` makes a cart of it that plays everywhere");
        }
        Ok(self.cart.as_deref())
    }
}

impl Target {
    /// Finds the one target that an argument names.
    pub fn find(argument: &str) -> Result<Self> {
        let mut targets = Self::find_all(&[argument.to_owned()])?;
        let names: Vec<_> = targets.iter().map(|target| target.name.as_str()).collect();
        ensure!(names.len() == 1, "{argument} holds several intros; name one of {}", names.join(", "));
        Ok(targets.remove(0))
    }

    /// Finds the targets that arguments name. A folder stands for its intros, and no argument for the current one.
    pub fn find_all(arguments: &[String]) -> Result<Vec<Self>> {
        if arguments.is_empty() {
            return intros_in(&std::env::current_dir()?);
        }
        let mut workspace = None;
        let mut targets = Vec::new();
        for argument in arguments {
            let path = Path::new(argument);
            let plain = |name: &str, source| Self { name: name.into(), source, settings: Settings::default() };
            if link::is_link(argument) {
                targets.push(plain("link", Source::Link(link::cart_in(argument)?)));
            } else if path.join("Cargo.toml").is_file() {
                targets.extend(intros_in(path)?);
            } else if path.exists() && !path.is_dir() {
                targets.push(plain(argument, Source::File(path.into())));
            } else if argument.contains(|c| c == '.' || std::path::is_separator(c)) {
                return Err(no_such_file(path));
            } else {
                if workspace.is_none() {
                    workspace = Workspace::around(Path::new("."))?;
                }
                let outside =
                    || format!("`{argument}` is no file, and there is no Cargo.toml here for it to be an intro");
                targets.push(intro_named(workspace.as_ref().with_context(outside)?, argument)?);
            }
        }
        Ok(targets)
    }

    /// The places of the intro, if the target is one.
    pub fn intro(&self) -> Option<&Intro> {
        match &self.source {
            Source::Intro(intro) => Some(intro),
            _ => None,
        }
    }

    /// Compiles an intro with every compiler setting, or reads a file.
    pub fn program(&self) -> Result<Program> {
        self.program_with(recipe::SETTINGS)
    }

    /// Compiles an intro with the first setting only, or reads a file: the quickest way to something that runs.
    pub fn quick_program(&self) -> Result<Program> {
        self.program_with(&recipe::SETTINGS[..1])
    }

    /// The unsearched module of [`Self::quick_program`]. Prints the compiler's warnings.
    pub fn module(&self) -> Result<Vec<u8>> {
        let build = self.quick_program()?.builds.swap_remove(0);
        terminal::compiler_messages(&build.warnings);
        Ok(build.module)
    }

    fn program_with(&self, settings: &[recipe::Setting]) -> Result<Program> {
        match &self.source {
            Source::Intro(intro) => {
                let builds = compile::builds(intro, settings).with_context(|| format!("cannot build {}", self.name))?;
                Ok(Program { builds, cart: None })
            }
            Source::File(path) => input::read(path),
            Source::Link(cart) => Program::of_cart(cart.clone()).context("cannot load the cart in the link"),
        }
    }
}

fn intros_in(folder: &Path) -> Result<Vec<Target>> {
    let workspace = Workspace::around(folder)?.with_context(|| {
        format!("there is no Cargo.toml in {} or above it, so no intro; {NO_INTROS}", folder.display())
    })?;
    let intros = workspace.intros_for(folder)?;
    ensure!(
        !intros.is_empty(),
        "no package in {} has a [package.metadata.uw8] table; {NO_INTROS}",
        workspace.0.workspace_root
    );
    intros.into_iter().map(|package| workspace.target(package)).collect()
}

fn intro_named(workspace: &Workspace, name: &str) -> Result<Target> {
    let intros = workspace.intros();
    if let Some(package) = intros.iter().find(|package| package.name == name) {
        return workspace.target(package);
    }
    let names: Vec<_> = intros.iter().map(|package| package.name.as_str()).collect();
    match Hint::nearest(name, &names) {
        _ if workspace.0.packages.iter().any(|package| package.name == name) => {
            bail!("the package `{name}` is not an intro; give it a [package.metadata.uw8] table to make it one")
        }
        _ if names.is_empty() => bail!("there is no intro `{name}`; {NO_INTROS}"),
        Hint(None) => bail!("there is no intro or file `{name}`; the intros are {}", names.join(", ")),
        hint => bail!("there is no intro or file `{name}`{hint}"),
    }
}

fn no_such_file(path: &Path) -> anyhow::Error {
    if path.is_dir() {
        return anyhow::anyhow!("{} is a folder with no Cargo.toml; name an intro or a file", path.display());
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let neighbours =
        folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let hint = Hint::nearest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours);
    anyhow::anyhow!("there is no file {}{hint}", path.display())
}
