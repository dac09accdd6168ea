//! Reading within a limit, and writing all or nothing.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The largest input file. It leaves room for a module's debug information.
pub const MAX_INPUT: u64 = 64 << 20;

/// Reads a file of at most [`MAX_INPUT`] bytes.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_INPUT + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_INPUT, "{} is too large: the limit is {} MiB", path.display(), MAX_INPUT >> 20);
    Ok(bytes)
}

/// Reads a UTF-8 file, without its byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(read(path)?).with_context(|| format!("{} must be saved as UTF-8", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Writes a file atomically, and makes its folder if need be. It replaces anything: where the user may have a file of
/// their own, write through a [`Kind`](crate::output::Kind).
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// Lets `fill` write a temporary file, which replaces `path` only if `fill` succeeds.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let replace = || {
        let existing = fs::metadata(path).ok();
        // A device or pipe is written to; renaming over it would destroy it.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fill(&mut File::options().write(true).open(path)?);
        }
        let path = destination(path)?;
        let folder = path.parent().context("it names no file")?;
        fs::create_dir_all(folder)?;
        let mut temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        fill(temporary.as_file_mut())?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        temporary.persist(&path).map_err(|failure| failure.error)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// The file that writing to `path` replaces or makes.
fn destination(path: &Path) -> std::io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

/// Fails now if `path` plainly cannot be written, so that no long search is lost to it later.
pub fn check_writable(path: &Path) -> Result<()> {
    let probe = || {
        ensure!(
            !path.is_dir() && !path.to_string_lossy().ends_with(std::path::is_separator),
            "it is a folder; name a file"
        );
        if path.is_file() || !path.exists() {
            let path = destination(path)?;
            let folder = path.ancestors().skip(1).find(|folder| folder.exists()).context("its drive is missing")?;
            tempfile::tempfile_in(folder)?;
        }
        Ok(())
    };
    probe().with_context(|| format!("cannot write {}", path.display()))
}

/// Whether a path has this extension, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// A path as short as it can be shown: from the current folder if it lies there.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
