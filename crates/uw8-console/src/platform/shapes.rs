//! Rectangles, circles and lines, with the official rounding, and its traps on coordinates that have no `i32`.

use std::ops::Range;

use super::Machine;
use super::screen::{HEIGHT, PIXEL_WORK, WIDTH, clip};
use crate::Cause;

type Point = [f32; 2];
const X: usize = 0;
const Y: usize = 1;

/// `i32.trunc_f32_s`
fn truncate(value: f32) -> Result<i32, Cause> {
    if (i32::MIN as f32..-(i32::MIN as f32)).contains(&value) { Ok(value as i32) } else { Err(Cause::NoInteger) }
}

/// The nearest integer, ties to even.
fn nearest(value: f32) -> Result<i32, Cause> {
    // The sum has the rounded value in its low bits. `round_ties_even` would be a library call on plain x86-64.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    truncate(value).map(|_| (f64::from(value) + ROUNDER).to_bits() as i32)
}

fn floor(value: f32) -> Result<i32, Cause> {
    truncate(value).map(|whole| whole - i32::from(whole as f32 > value))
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

    /// Plots one pixel for each column or row along the longer axis, where the line crosses its middle. The two ends
    /// stop short at the line's ends.
    pub(super) fn line(&mut self, from: Point, to: Point, color: u8) -> Result<(), Cause> {
        let [from, to] = clip_line(clip_line([from, to], X, WIDTH as f32), Y, HEIGHT as f32);
        let delta = [X, Y].map(|axis| to[axis] - from[axis]);
        let major = if delta[X].abs() >= delta[Y] { X } else { Y };
        let (start, length) = (from[major], delta[major].abs());
        if length == 0.0 {
            self.plot(truncate(from[X])?, truncate(from[Y])?, color);
            return Ok(());
        }
        let first = floor(start)?;
        let crossings = floor(start + delta[major])?.abs_diff(first);
        self.spend(i64::from(crossings) * PIXEL_WORK)?;

        let step = delta.map(|delta| delta / length);
        let along = |point: Point, distance: f32| [X, Y].map(|axis| point[axis] + distance * step[axis]);
        let mut plot = |point: Point| self.plot(point[X] as i32, point[Y] as i32, color);
        let to_first_middle = (first as f32 + 0.5 - start) * delta[major].signum();
        plot(along(from, to_first_middle.clamp(0.0, length)));
        if crossings > 0 {
            let mut point = along(from, 1.0 + to_first_middle);
            for _ in 1..crossings {
                plot(point);
                point = [point[X] + step[X], point[Y] + step[Y]];
            }
            let to_last_middle = to_first_middle + crossings as f32;
            plot(along(point, length.min(to_last_middle) - to_last_middle));
        }
        Ok(())
    }
}

/// Orders a line's ends along an axis, and moves each to the edge of `0..size` that the line crosses, if any.
fn clip_line([a, b]: [Point; 2], axis: usize, size: f32) -> [Point; 2] {
    let mut ends = if a[axis] > b[axis] { [b, a] } else { [a, b] };
    let other = 1 - axis;
    for (end, edge) in [(0, 0.0), (1, size)] {
        let [low, high] = ends;
        if low[axis] < edge && high[axis] >= edge {
            ends[end][other] += (high[other] - low[other]) * (edge - ends[end][axis]) / (high[axis] - low[axis]);
            ends[end][axis] = edge;
        }
    }
    ends
}
