//! Finds the intros of a cargo workspace.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, Package};
use serde_json::Value;

use crate::settings::Settings;
use crate::target::{Intro, Source, Target};
use crate::{files, toolchain};

/// The SDK's package name.
pub const SDK: &str = "microw8";

/// A cargo workspace, or a package on its own.
pub struct Workspace(pub Metadata);

impl Workspace {
    /// The workspace that `folder` lies in, if any.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        if !std::path::absolute(folder)?.ancestors().any(|folder| folder.join("Cargo.toml").is_file()) {
            return Ok(None);
        }
        let output = toolchain::command("cargo", folder).args(["metadata", "--format-version=1", "--no-deps"]).output();
        let output = output.context("cannot run cargo; install Rust from https://rustup.rs")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "cargo cannot read the project: {}",
            complaint.trim().trim_start_matches("error: ")
        );
        Ok(Some(Self(serde_json::from_slice(&output.stdout).context("cannot read what `cargo metadata` printed")?)))
    }

    /// The packages that have `[package.metadata.uw8]`, or are a `cdylib` that uses the SDK, by name.
    pub fn intros(&self) -> Vec<&Package> {
        let is_intro = |package: &&Package| {
            let uses_sdk = package.dependencies.iter().any(|dependency| dependency.name == SDK);
            package.metadata.get("uw8").is_some() || uses_sdk && package.targets.iter().any(|target| target.is_cdylib())
        };
        let mut intros: Vec<_> = self.0.packages.iter().filter(is_intro).collect();
        intros.sort_by_key(|package| &package.name);
        intros
    }

    /// The intro that `folder` lies in, or every intro if that is the root's or there is none.
    pub fn intros_for(&self, folder: &Path) -> Result<Vec<&Package>> {
        let folder = folder.canonicalize()?;
        let mut intros = self.intros();
        let holds_folder = |package: &Package| {
            let own = folder_of(package);
            own != self.0.workspace_root && own.canonicalize().is_ok_and(|own| folder.starts_with(own))
        };
        if intros.iter().any(|package| holds_folder(package)) {
            intros.retain(|package| holds_folder(package));
        }
        Ok(intros)
    }

    /// An intro of this workspace as a target.
    pub fn target(&self, package: &Package) -> Result<Target> {
        let settings = package.metadata.get("uw8").cloned().unwrap_or(Value::Object(Default::default()));
        let settings = Settings::parse(&settings).with_context(|| {
            format!("in [package.metadata.uw8] of {}", files::shown(package.manifest_path.as_ref()))
        })?;
        let library = package.targets.iter().find(|target| target.is_lib() || target.is_cdylib());
        let intro = Intro {
            folder: folder_of(package),
            source: library.map_or(&package.manifest_path, |library| &library.src_path).into(),
            description: package.description.clone().unwrap_or_default(),
            workspace: self.0.workspace_root.clone().into(),
            output: self.0.target_directory.join("uw8").into(),
        };
        Ok(Target { name: package.name.to_string(), source: Source::Intro(intro), settings })
    }
}

/// The folder of a package's manifest.
pub fn folder_of(package: &Package) -> PathBuf {
    package.manifest_path.parent().expect("a manifest lies in a folder").into()
}
