//! The results of earlier searches, in `target/uw8/cache`. It only saves time, so nothing fails for want of it.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;

use crate::digest::digest;
use crate::files;
use crate::pipeline::Shrunk;
use crate::record::Record;
use crate::target::{Build, Intro};

/// Tells this build of the tool from any other, whose search may differ.
static TOOL: LazyLock<Option<String>> =
    LazyLock::new(|| std::env::current_exe().and_then(std::fs::read).ok().map(|program| digest([&program[..]])));

/// The cache of one intro, for one slowdown limit.
pub struct Cache {
    folder: PathBuf,
    slowdown: f32,
    /// The first failure to write.
    failure: OnceCell<anyhow::Error>,
}

impl Cache {
    pub fn new(intro: &Intro, slowdown: f32) -> Self {
        Self { folder: intro.output.join("cache"), slowdown, failure: OnceCell::new() }
    }

    /// What any build of the tool has stored for these builds under `key`.
    pub fn get(&self, builds: &[Build], key: &str) -> Option<Shrunk> {
        let record: Record = serde_json::from_slice(&files::read(&self.path(builds, key)).ok()?).ok()?;
        record.shrunk(builds.iter().position(|build| record.is_of(build))?).ok()
    }

    pub fn put(&self, builds: &[Build], key: &str, shrunk: &Shrunk) {
        let record = Record::new(shrunk, &builds[shrunk.build]);
        let write = || files::write(&self.path(builds, key), serde_json::to_string(&record)? + "\n");
        if let Err(error) = write() {
            self.failure.get_or_init(|| error);
        }
    }

    /// What this build of the tool has made for `key` before, or else what `make` makes now.
    pub fn get_or_make(&self, builds: &[Build], key: &str, make: impl FnOnce() -> Result<Shrunk>) -> Result<Shrunk> {
        let Some(tool) = &*TOOL else { return make() };
        let key = format!("{tool} {key}");
        if let Some(known) = self.get(builds, &key) {
            return Ok(known);
        }
        let shrunk = make()?;
        if !shrunk.stopped {
            self.put(builds, &key, &shrunk);
        }
        Ok(shrunk)
    }

    /// What to tell the user if something could not be stored.
    pub fn warning(&self) -> Option<String> {
        let error = self.failure.get()?;
        Some(format!("the result is not cached, so a later build cannot use it unless it is kept: {error:#}"))
    }

    fn path(&self, builds: &[Build], key: &str) -> PathBuf {
        let modules = builds.iter().map(|build| &build.module[..]);
        let name = digest(modules.chain([&self.slowdown.to_le_bytes()[..], key.as_bytes()]));
        self.folder.join(name).with_extension("json")
    }
}
