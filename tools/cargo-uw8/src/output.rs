//! The kinds of file that commands write, and what each may replace.
//!
//! A name says a file's kind, so a cart is never written as `lib.rs` or `intro.zip`. Where people write files of a
//! kind too, as with WAT, HTML and Markdown, the contents must also show that the file is our own earlier output.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::{files, terminal};

/// A kind of file.
pub struct Kind {
    /// What it is called in a sentence, with its article.
    pub name: &'static str,
    /// Its extension. A name without one is allowed too.
    pub extension: &'static str,
    /// How an earlier one is known.
    pub mark: Mark,
}

/// What shows that a file may be replaced.
pub enum Mark {
    /// Only programs write such files, so the extension is enough. A file without one must start in one of these ways.
    Binary(&'static [&'static [u8]]),
    /// People write such files too, so this must recognise the text as ours. Its line breaks are `\n`.
    Text(fn(&str) -> bool),
}

impl Kind {
    const fn binary(name: &'static str, extension: &'static str, starts: &'static [&'static [u8]]) -> Self {
        Self { name, extension, mark: Mark::Binary(starts) }
    }
}

/// A cart. One in format 0 starts as a module does, so only its extension shows that it is no compiler's.
pub const CART: Kind = Kind::binary("a cart", "uw8", &[b"\x01", b"\x02"]);
/// A WebAssembly module.
pub const MODULE: Kind = Kind::binary("a module", "wasm", &[b"\0asm"]);
/// A picture.
pub const PNG: Kind = Kind::binary("a picture", "png", &[b"\x89PNG"]);
/// Sound.
pub const WAV: Kind = Kind::binary("a sound file", "wav", &[b"RIFF"]);
/// An animation.
pub const GIF: Kind = Kind::binary("an animation", "gif", &[b"GIF8"]);
/// A video.
pub const MP4: Kind = Kind::binary("a video", "mp4", &[b"\0\0\0\x20ftyp"]);

impl Kind {
    /// Fails now if [`Self::write`] plainly would, so that no long search or render is lost to it.
    pub fn check(&self, path: &Path) -> Result<()> {
        files::check_writable(path)?;
        self.check_kind(path)
    }

    /// Writes a file of this kind atomically, unless that would replace a file of another.
    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
    }

    /// The same, for contents that `fill` writes bit by bit.
    pub fn write_with(&self, path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        self.check_kind(path)?;
        files::write_with(path, fill)
    }

    fn check_kind(&self, path: &Path) -> Result<()> {
        self.check_place(path).with_context(|| format!("cannot write {} to {}", self.name, path.display()))
    }

    fn check_place(&self, path: &Path) -> Result<()> {
        let extension = self.extension;
        let shows_binary = is_stdout(path) && std::io::stdout().is_terminal() && matches!(self.mark, Mark::Binary(_));
        ensure!(!shows_binary, "a terminal would obey its bytes; redirect the output, or name a .{extension} file");
        let existing = fs::metadata(path).ok();
        // A device or a pipe holds nothing that could be lost.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(());
        }
        ensure!(
            path.extension().is_none() || files::has_extension(path, extension),
            "that is the name of another kind of file; name a .{extension} file"
        );
        if existing.is_none_or(|existing| existing.len() == 0) {
            return Ok(());
        }
        match self.mark {
            // A symbolic link is written through, so the name that counts is the one that it leads to.
            Mark::Binary(_) if files::has_extension(&path.canonicalize()?, extension) => Ok(()),
            Mark::Binary(starts) => {
                let bytes = files::read(path)?;
                if starts.iter().any(|start| bytes.starts_with(start)) {
                    return Ok(());
                }
                bail!("a file of another kind is there, and is left as it is; choose another name, or delete it")
            }
            Mark::Text(is_ours) => {
                if is_ours(&String::from_utf8_lossy(&files::read(path)?).replace("\r\n", "\n")) {
                    return Ok(());
                }
                bail!(
                    "the file there was not written by this command, or has been edited since, and is left as it is; \
                     choose another name, or delete it"
                )
            }
        }
    }
}

/// Fails if an output is one of the files that the command reads, such as the screenshot that `diff` compares.
pub fn check_apart<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    let is_input = inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing));
    ensure!(!is_input, "{} is an input too, and is left as it is; choose another name", output.display());
    Ok(())
}

/// Whether an output is the standard output, where nothing else may then be printed.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("/dev/stdout")
}

/// Prints what a command has to say about a file that it wrote, without adding to the file if that is the standard
/// output.
pub fn announce(path: &Path, line: impl Display) {
    if is_stdout(path) { terminal::note(line) } else { terminal::print(line) }
}
