//! Reads the official font, which is not ours to ship.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use uw8_console::Font;

use super::picture::Bitmap;
use crate::files;

/// What to say when a picture may show the stand-in.
pub const STAND_IN_NOTE: &str = "text was drawn with stand-in glyphs; for the official ones, give \
     platform/src/font.png from https://github.com/exoticorn/microw8 as --font or as the `font` setting";

/// The side of the picture: 16 by 16 glyphs.
const SIDE: usize = 128;

/// Reads MicroW8's `font.png`, or a dump of the font's memory.
pub fn read(path: &Path) -> Result<Font> {
    let bytes = files::read(path)?;
    let cure = || format!("{} is no font: that is a PNG of {SIDE}x{SIDE}, or {} bytes", path.display(), Font::BYTES);
    match bytes.as_slice().try_into() {
        Ok(dump) if !bytes.starts_with(b"\x89PNG") => Ok(Font(dump)),
        _ => from_picture(&bytes).with_context(cure),
    }
}

fn from_picture(png: &[u8]) -> Result<Font> {
    let Bitmap { width, height, pixels } = Bitmap::decode(png)?;
    ensure!(width == SIDE && height == SIDE, "it is {width}x{height}");
    Ok(Font(std::array::from_fn(|byte| {
        let (glyph, row) = (byte / 8, byte % 8);
        let start = (glyph / 16 * 8 + row) * SIDE + glyph % 16 * 8;
        pixels[start..start + 8].iter().fold(0, |bits, [red, ..]| bits << 1 | u8::from(*red > 128))
    })))
}
