//! The glyphs that a console starts with.

use font8x8::legacy::{BASIC_LEGACY, BLOCK_LEGACY, BOX_LEGACY, LATIN_LEGACY};

/// 256 glyphs of eight rows, each row a byte with its leftmost pixel in the top bit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Font(pub [u8; Font::BYTES]);

impl Font {
    /// The size of a font in memory.
    pub const BYTES: usize = 2048;

    /// Stands in for the official font: Latin-1, with blocks and box drawing in place of the control codes.
    pub fn stand_in() -> Self {
        Self(std::array::from_fn(|byte| {
            let glyph = match byte / 8 {
                code @ 0..32 => BLOCK_LEGACY[code],
                code @ 32..127 => BASIC_LEGACY[code],
                code @ 127..=160 => BOX_LEGACY[code - 127 + 80],
                code => LATIN_LEGACY[code - 160],
            };
            glyph[byte % 8].reverse_bits()
        }))
    }
}
