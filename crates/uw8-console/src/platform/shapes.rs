//! Rectangles and circles, with the official rounding, and its traps on coordinates that have no `i32`.

use std::ops::Range;

use super::Machine;
use super::screen::{HEIGHT, PIXEL_WORK, clip};
use crate::Cause;

type Point = [f32; 2];
const X: usize = 0;
const Y: usize = 1;

/// The nearest integer, ties to even.
fn nearest(value: f32) -> Result<i32, Cause> {
    // The sum has the rounded value in its low bits. `round_ties_even` would be a library call on plain x86-64.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let fits = (i32::MIN as f32..-(i32::MIN as f32)).contains(&value);
    if fits { Ok((f64::from(value) + ROUNDER).to_bits() as i32) } else { Err(Cause::NoInteger) }
}

/// The pixels whose centres lie between two edges.
fn between(from: f32, to: f32) -> Result<Range<i32>, Cause> {
    Ok(nearest(from)?..nearest(to)?)
}

/// The square of half a circle's width, through the middle of row `y`. It is negative where the row misses.
fn half_chord_squared(centre: Point, radius: f32, y: i32) -> f32 {
    let rise = y as f32 - centre[Y] + 0.5;
    radius * radius - rise * rise
}

impl Machine<'_> {
    pub(super) fn rectangle(&mut self, [x, y, width, height]: [f32; 4], color: u8) -> Result<(), Cause> {
        if width >= 0.0 && height >= 0.0 {
            self.fill(between(x, x + width)?, between(y, y + height)?, color);
        }
        Ok(())
    }

    /// The top edge is drawn whatever the height, and the left edge whatever the width.
    pub(super) fn rectangle_outline(&mut self, [x, y, width, height]: [f32; 4], color: u8) -> Result<(), Cause> {
        let (columns, rows) = (between(x, x + width)?, between(y, y + height)?);
        self.row(columns.clone(), rows.start, color);
        if !rows.is_empty() {
            self.row(columns.clone(), rows.end - 1, color);
        }
        let right = if columns.is_empty() { columns.start } else { columns.end - 1 };
        for y in clip(rows, HEIGHT) {
            self.host.fuel -= 2 * PIXEL_WORK;
            self.plot(columns.start, y, color);
            self.plot(right, y, color);
        }
        Ok(())
    }

    pub(super) fn circle(&mut self, centre: Point, radius: f32, color: u8) -> Result<(), Cause> {
        for y in clip(between(centre[Y] - radius, centre[Y] + radius)?, HEIGHT) {
            let squared = half_chord_squared(centre, radius, y);
            if squared >= 0.0 {
                self.row(between(centre[X] - squared.sqrt(), centre[X] + squared.sqrt())?, y, color);
            }
        }
        Ok(())
    }

    /// Of each two neighbouring rows, the wider one gets the pixels by which it overhangs, and at least its ends.
    pub(super) fn circle_outline(&mut self, centre: Point, radius: f32, color: u8) -> Result<(), Cause> {
        let rows = between(centre[Y] - radius, centre[Y] + radius)?;
        let [top, bottom] = [rows.start, rows.end].map(|y| y.clamp(-1, HEIGHT + 1));
        let chord = |half: f32| between(centre[X] - half, centre[X] + half).map(|columns| (half, columns));
        let mut above = chord(0.0)?;
        for y in top..=bottom.max(top) {
            let squared = half_chord_squared(centre, radius, y);
            let here = chord(if squared < 0.0 { 0.0 } else { squared.sqrt() })?;
            let (wide, narrow, y) = if here.0 >= above.0 { (&here.1, &above.1, y) } else { (&above.1, &here.1, y - 1) };
            self.host.fuel -= 4 * PIXEL_WORK;
            for (overhang, end) in
                [(wide.start..narrow.start, wide.start), (narrow.end..wide.end, wide.end.wrapping_sub(1))]
            {
                if !overhang.is_empty() {
                    self.row(overhang, y, color);
                } else if !wide.is_empty() {
                    self.plot(end, y, color);
                }
            }
            above = here;
        }
        Ok(())
    }
}
