//! `new`: a project, or a new member of the workspace, that builds and checks at once.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, DocumentMut, Item};

use crate::cli::Status;
use crate::target::Target;
use crate::workspace::{self, SDK, Workspace};
use crate::{captures, files, terminal};

/// The budget from which the prettier of the two first effects fits.
const ROOMY_BUDGET: usize = 128;
/// Package names that would collide with the SDK or with Rust's own crates.
const TAKEN_NAMES: [&str; 5] = [SDK, "core", "alloc", "std", "test"];

/// Start an intro: a project of its own, or a new member inside a workspace
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo uw8 new waves\n  cargo uw8 new intros/tunnel --budget 128")]
pub struct Args {
    /// The folder to make; its last part names the intro
    #[arg(value_name = "NAME")]
    path: PathBuf,
    /// The most bytes that its cart may have
    #[arg(long, value_name = "N", default_value_t = 256)]
    budget: usize,
}

/// Runs `new`.
pub fn run(args: &Args) -> Result<Status> {
    let name = intro_name(&args.path)?;
    let is_free = !args.path.exists() || args.path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} exists already, and is left as it is; choose another name", args.path.display());
    let parent = std::path::absolute(&args.path)?.parent().context("it names no folder")?.to_owned();
    fs::create_dir_all(&parent).with_context(|| format!("cannot make {}", parent.display()))?;
    let host = Host::around(&parent)?;
    if let Some(host) = &host {
        ensure!(host.package(name).is_none(), "the workspace has a package `{name}` already; choose another name");
    }

    let member = host.as_ref().map(|host| host.relative(&parent).map(|parent| parent.join(name))).transpose()?;
    let sdk = host.as_ref().zip(member.as_deref()).map(|(host, member)| host.sdk_dependency(member)).transpose()?;
    let contents = contents(name, args.budget, sdk.flatten(), host.is_none());
    contents.iter().try_for_each(|(path, text)| files::write(&args.path.join(path), text))?;
    if let Some((host, member)) = host.zip(member) {
        host.add_member(name, &member)?;
    }
    if let Err(error) = record_captures(&args.path) {
        terminal::warn(format_args!("no captures were recorded ({error:#}); run `cargo uw8 check --bless` later"));
    }

    let source = args.path.join("src").join("lib.rs");
    terminal::print(format_args!(
        "Created the intro `{name}`, with a budget of {} bytes. Its code is {}.",
        args.budget,
        source.display()
    ));
    terminal::print(format_args!(
        "In {}, `cargo uw8 run {name}` plays it and `cargo uw8 build` packs it.",
        args.path.display()
    ));
    Ok(Status::Fine)
}

fn record_captures(folder: &Path) -> Result<()> {
    let target = Target::find(&std::path::absolute(folder)?.to_string_lossy())?;
    captures::check(&target, &target.module()?, captures::Mode::Bless).map(drop)
}

fn intro_name(path: &Path) -> Result<&str> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_allowed),
        "`{}` cannot name an intro: start with a letter, and use only a-z, A-Z, digits, `-` and `_`",
        path.file_name().unwrap_or(path.as_os_str()).display()
    );
    ensure!(!TAKEN_NAMES.contains(&name), "`{name}` is the name of a crate that intros need; choose another");
    Ok(name)
}

/// Each new file's path and text. Without a dependency line for the SDK, the intro brings the SDK along.
fn contents(name: &str, budget: usize, sdk: Option<String>, is_project: bool) -> Vec<(PathBuf, String)> {
    let fill = |template: &str| {
        template
            .replace("{version}", env!("CARGO_PKG_VERSION"))
            .replace("{rust}", env!("CARGO_PKG_RUST_VERSION"))
            .replace("{budget}", &budget.to_string())
            .replace("{name}", name)
            .replace("{sdk}", &sdk.clone().unwrap_or_else(|| path_dependency(Path::new(SDK))))
    };
    let effect = if budget < ROOMY_BUDGET {
        include_str!("../templates/tiles.rs")
    } else {
        include_str!("../templates/waves.rs")
    };
    let manifest = fill(include_str!("../templates/intro.toml")) + if is_project { "\n[workspace]\n" } else { "" };
    let mut contents = vec![("src/lib.rs".into(), effect.into()), ("Cargo.toml".into(), manifest)];
    if sdk.is_none() {
        let folder = Path::new(SDK);
        contents.push((folder.join("Cargo.toml"), fill(include_str!("../templates/sdk.toml"))));
        contents.push((folder.join("rustfmt.toml"), "disable_all_formatting = true\n".into()));
        contents
            .extend(microw8::source::FILES.iter().map(|&(file, text)| (folder.join("src").join(file), text.into())));
    }
    if is_project {
        contents.push((".gitignore".into(), "/target\n".into()));
        contents.push(("rust-toolchain.toml".into(), fill(include_str!("../templates/toolchain.toml"))));
        contents.push((".github/workflows/check.yml".into(), fill(include_str!("../templates/workflow.yml"))));
    }
    contents
}

/// A relative path as manifests write it on every system.
fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn path_dependency(path: &Path) -> String {
    format!("{SDK} = {{ path = {} }}", toml_edit::Value::from(with_slashes(path)))
}

/// The workspace that a new intro joins.
struct Host {
    workspace: Workspace,
    manifest_path: PathBuf,
    manifest: DocumentMut,
    has_crlf: bool,
}

impl Host {
    /// A package that has no `[workspace]` hosts nothing: an intro below it becomes a project of its own.
    fn around(folder: &Path) -> Result<Option<Self>> {
        let Some(workspace) = Workspace::around(folder)? else { return Ok(None) };
        let manifest_path = workspace.0.workspace_root.join("Cargo.toml").into_std_path_buf();
        let text = files::read_text(&manifest_path)?;
        let host = Self { workspace, manifest_path, manifest: text.parse()?, has_crlf: text.contains("\r\n") };
        Ok(host.manifest.contains_key("workspace").then_some(host))
    }

    fn package(&self, name: &str) -> Option<&cargo_metadata::Package> {
        self.workspace.0.packages.iter().find(|package| package.name == name)
    }

    /// A folder's path from the root of the workspace.
    fn relative(&self, folder: &Path) -> Result<PathBuf> {
        let root = self.workspace.0.workspace_root.canonicalize()?;
        let relative = folder.canonicalize()?.strip_prefix(&root).map(Path::to_owned);
        relative.with_context(|| format!("{} lies outside its workspace, {}", folder.display(), root.display()))
    }

    /// The line by which a member at this path depends on the workspace's SDK, if that has one.
    fn sdk_dependency(&self, member: &Path) -> Result<Option<String>> {
        if self.manifest["workspace"].get("dependencies").and_then(|shared| shared.get(SDK)).is_some() {
            return Ok(Some(format!("{SDK}.workspace = true")));
        }
        let Some(sdk) = self.package(SDK) else { return Ok(None) };
        let to_root: PathBuf = member.iter().map(|_| "..").collect();
        Ok(Some(path_dependency(&to_root.join(self.relative(&workspace::folder_of(sdk))?))))
    }

    /// Lists the member, unless a pattern in `members` covers it.
    fn add_member(mut self, name: &str, member: &Path) -> Result<()> {
        let now = Workspace::around(self.workspace.0.workspace_root.as_ref())?;
        if now.is_some_and(|now| now.0.packages.iter().any(|package| package.name == name)) {
            return Ok(());
        }
        let members = self.manifest["workspace"]["members"].or_insert(Item::Value(Array::new().into()));
        members.as_array_mut().context("`workspace.members` is not a list")?.push(with_slashes(member));
        let text = self.manifest.to_string();
        files::write(
            &self.manifest_path,
            if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text },
        )
    }
}
