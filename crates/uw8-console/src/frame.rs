//! What the screen shows.

use uw8_cart::api::{WIDTH, memory};

use crate::platform::span;

/// Red, green and blue.
pub type Rgb = [u8; 3];

/// The screen and the palette at the end of a frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// 320 by 240 palette indices, row by row.
    pub pixels: Vec<u8>,
    /// The colour of each index.
    pub palette: [Rgb; 256],
}

impl Frame {
    pub(crate) fn read(bytes: &[u8]) -> Self {
        let (entries, _) = bytes[span(memory::PALETTE)].as_chunks::<4>();
        let palette = std::array::from_fn(|index| {
            let [red, green, blue, _] = entries[index];
            [red, green, blue]
        });
        Self { pixels: bytes[span(memory::SCREEN)].to_vec(), palette }
    }

    /// The colour of each pixel, row by row.
    pub fn colors(&self) -> impl Iterator<Item = Rgb> {
        self.pixels.iter().map(|&index| self.palette[usize::from(index)])
    }

    /// Says how `other` differs in its indices or, failing that, in its palette.
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self == other {
            return None;
        }
        let mut pixels = self.pixels.iter().zip(&other.pixels).zip(0u32..).filter(|((a, b), _)| a != b);
        if let Some(((a, b), at)) = pixels.next() {
            let (count, x, y) = (pixels.count() + 1, at % WIDTH, at / WIDTH);
            let subject = if count == 1 { "pixel differs," } else { "pixels differ, the first" };
            return Some(format!("{count} {subject} at ({x}, {y}): index {a} against {b}"));
        }
        let ((a, b), index) = self.palette.iter().zip(&other.palette).zip(0..).find(|((a, b), _)| a != b)?;
        Some(format!("palette entry {index} is {a:?} against {b:?}"))
    }
}
