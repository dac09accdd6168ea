//! Several screens side by side, each under a caption.

use uw8_console::{Font, Rgb};

use super::picture::{Bitmap, HEIGHT, WIDTH};

const GAP: usize = 4;
const GLYPH: usize = 8;
const CAPTION_HEIGHT: usize = GAP + GLYPH + GAP / 2;
const BACKGROUND: Rgb = [24, 24, 28];
const TEXT: Rgb = [220, 220, 220];

/// Lays screens out in rows of `columns`.
pub fn lay_out(screens: &[(String, Bitmap)], columns: usize) -> Bitmap {
    let (cell_width, cell_height) = (WIDTH + GAP, CAPTION_HEIGHT + HEIGHT);
    let (width, height) = (GAP + columns * cell_width, GAP + screens.len().div_ceil(columns) * cell_height);
    let mut pixels = vec![BACKGROUND; width * height];
    let Font(font) = Font::stand_in();
    for (index, (caption, screen)) in screens.iter().enumerate() {
        let corner = index / columns * cell_height * width + GAP + index % columns * cell_width;
        let mut rows = pixels[corner..].chunks_mut(width).map(|row| &mut row[..WIDTH]);
        for (y, row) in rows.by_ref().take(CAPTION_HEIGHT).skip(GAP).enumerate().filter(|&(y, _)| y < GLYPH) {
            for (place, letter) in row.chunks_mut(GLYPH).zip(caption.chars()) {
                let bits = font[usize::from(u8::try_from(letter).unwrap_or(b'?')) * GLYPH + y];
                (0..GLYPH).filter(|x| bits << x & 0x80 != 0).for_each(|x| place[x] = TEXT);
            }
        }
        rows.zip(screen.pixels.chunks(WIDTH)).for_each(|(row, line)| row.copy_from_slice(line));
    }
    Bitmap { width, height, pixels }
}
