//! Clipped writes to the framebuffer, on which shapes and text are built.

use std::ops::Range;

use uw8_cart::api::{self, memory};

use super::{Machine, span};

pub(super) const WIDTH: i32 = api::WIDTH as i32;
pub(super) const HEIGHT: i32 = api::HEIGHT as i32;

/// The work of filling a row, however short, and of a single pixel.
const ROW_WORK: i64 = 40;
pub(super) const PIXEL_WORK: i64 = 12;

/// The part of `range` that lies in `0..size`.
pub(super) fn clip(range: Range<i32>, size: i32) -> Range<i32> {
    range.start.clamp(0, size)..range.end.clamp(0, size)
}

impl Machine<'_> {
    pub(super) fn pixels(&mut self) -> &mut [u8] {
        &mut self.memory[span(memory::SCREEN)]
    }

    pub(super) fn clear(&mut self, color: u8) {
        self.host.fuel -= i64::from(HEIGHT) * ROW_WORK;
        self.pixels().fill(color);
        self.host.text.reset();
    }

    pub(super) fn plot(&mut self, x: i32, y: i32, color: u8) {
        if (0..WIDTH).contains(&x) && (0..HEIGHT).contains(&y) {
            self.pixels()[(y * WIDTH + x) as usize] = color;
        }
    }

    pub(super) fn row(&mut self, columns: Range<i32>, y: i32, color: u8) {
        self.host.fuel -= ROW_WORK;
        let columns = clip(columns, WIDTH);
        if (0..HEIGHT).contains(&y) && !columns.is_empty() {
            self.pixels()[(y * WIDTH + columns.start) as usize..(y * WIDTH + columns.end) as usize].fill(color);
        }
    }

    pub(super) fn fill(&mut self, columns: Range<i32>, rows: Range<i32>, color: u8) {
        for y in clip(rows, HEIGHT) {
            self.row(columns.clone(), y, color);
        }
    }
}
