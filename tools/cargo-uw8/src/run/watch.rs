//! Notices saves by looking at the files, which works the same for every editor and file system.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use crate::files::has_extension;
use crate::target::{Source, Target};

const INTERVAL: Duration = Duration::from_millis(40);
/// How long files must rest before a save counts as finished.
const SETTLING: Duration = Duration::from_millis(15);
/// How deep under an intro's root file its modules are looked for.
const MODULE_DEPTH: usize = 4;

/// A file's time and length.
type Stamp = (Option<SystemTime>, u64);

/// The stamp of each file of a target that exists.
#[derive(PartialEq)]
pub struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    /// Looks at a target's own files, and at the `inputs` of its builds.
    ///
    /// Neighbours count too: a build that failed does not say what it read, and the cure may be a new file.
    pub fn of(target: &Target, inputs: &BTreeSet<PathBuf>) -> Self {
        let mut paths = Vec::from_iter(inputs.iter().cloned());
        match &target.source {
            Source::Intro(intro) => {
                paths.extend([&intro.folder, &intro.workspace].map(|folder| folder.join("Cargo.toml")));
                add_files(&folder_of(&intro.source), "rs", MODULE_DEPTH, &mut paths);
            }
            Source::File(path) if has_extension(path, "cwa") => add_files(&folder_of(path), "cwa", 1, &mut paths),
            Source::File(path) => paths.push(path.clone()),
            Source::Link(_) => {}
        }
        Self(paths.into_iter().filter_map(stamp).collect())
    }

    /// Adds the inputs that a build has told of. The earlier stamps stay, so that a save during the build counts.
    pub fn with(mut self, inputs: &BTreeSet<PathBuf>) -> Self {
        for (path, stamp) in inputs.iter().cloned().filter_map(stamp) {
            self.0.entry(path).or_insert(stamp);
        }
        self
    }

    /// Waits until `look` sees other stamps than these, and the same ones twice.
    pub fn await_save(mut self, look: impl Fn() -> Self) {
        while look() == self {
            sleep(INTERVAL);
        }
        loop {
            self = look();
            sleep(SETTLING);
            if look() == self {
                return;
            }
        }
    }
}

fn stamp(path: PathBuf) -> Option<(PathBuf, Stamp)> {
    path.metadata().ok().map(|file| (path, (file.modified().ok(), file.len())))
}

fn folder_of(file: &Path) -> PathBuf {
    Path::new(".").join(file).with_file_name("")
}

/// Adds the files with an extension in a folder, and up to `depth` folders below it.
fn add_files(folder: &Path, extension: &str, depth: usize, paths: &mut Vec<PathBuf>) {
    // Cargo tags its build folder.
    if folder.join("CACHEDIR.TAG").exists() {
        return;
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        if has_extension(&entry.path(), extension) {
            paths.push(entry.path());
        } else if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_files(&entry.path(), extension, depth - 1, paths);
        }
    }
}
