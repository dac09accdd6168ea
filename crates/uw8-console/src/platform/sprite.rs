//! Copies between sprites in memory and the screen.
//!
//! Addresses wrap as `i32`s do, and a sprite may overlap the screen, so pixels go one at a time and in order
//! wherever that could show.

use std::num::Wrapping;

use uw8_cart::api::memory;

use super::Machine;
use super::screen::{HEIGHT, PIXEL_WORK, WIDTH};
use crate::Cause;

type Int = Wrapping<i32>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    ToScreen,
    FromScreen,
}

/// Where a sprite's pixels lie in memory, as the screen sees them after flipping.
pub(super) struct Sprite {
    top_left: Int,
    size: [Int; 2],
    /// From one pixel to the next on its right, and to the next below.
    stride: [Int; 2],
    /// The colour that is not copied.
    transparent: Option<u8>,
}

impl Sprite {
    pub fn new(address: i32, size: i32, control: i32) -> Self {
        let width = Wrapping(size & 0xffff);
        let size = [width, if size >> 16 == 0 { width } else { Wrapping(size >> 16) }];
        let (mut top_left, mut stride) = (Wrapping(address), [Wrapping(1), width]);
        for (axis, flip) in [0x200, 0x400].into_iter().enumerate() {
            if control & flip != 0 {
                top_left += (size[axis] - Wrapping(1)) * stride[axis];
                stride[axis] = -stride[axis];
            }
        }
        Self { top_left, size, stride, transparent: (control & 0x100 != 0).then_some(control as u8) }
    }
}

/// How many of `length` pixels from `position` lie before the screen, and how many on it.
fn visible(position: Int, length: Int, screen: i32) -> (Int, i32) {
    let hidden = if position.0 < 0 { -position } else { Wrapping(0) };
    let end = if (position + length).0 > screen { Wrapping(screen) - position } else { length };
    (hidden, (end - hidden).0)
}

impl Machine<'_> {
    pub(super) fn copy_sprite(&mut self, sprite: &Sprite, at: [i32; 2], direction: Direction) -> Result<(), Cause> {
        let [x, y] = at.map(Wrapping);
        let ((left, columns), (top, rows)) = (visible(x, sprite.size[0], WIDTH), visible(y, sprite.size[1], HEIGHT));
        if columns <= 0 {
            return Ok(());
        }
        for row in (0..rows).map(|row| top + Wrapping(row)) {
            self.spend(i64::from(columns) * PIXEL_WORK)?;
            let in_sprite = sprite.top_left + left * sprite.stride[0] + row * sprite.stride[1];
            let on_screen = x + left + (y + row) * Wrapping(WIDTH);
            if self.copy_apart(sprite, [in_sprite.0, on_screen.0, columns], direction).is_some() {
                continue;
            }
            for column in (0..columns).map(Wrapping) {
                let ends = [(in_sprite + column * sprite.stride[0], 0), (on_screen + column, memory::SCREEN.start)];
                let [from, to] = if direction == Direction::ToScreen { ends } else { [ends[1], ends[0]] };
                let color = *self.byte(from.0.0, from.1)?;
                if sprite.transparent != Some(color) {
                    *self.byte(to.0.0, to.1)? = color;
                }
            }
        }
        Ok(())
    }

    /// Copies a row at once, if both its places lie in memory and apart.
    fn copy_apart(&mut self, sprite: &Sprite, row: [i32; 3], direction: Direction) -> Option<()> {
        let [in_sprite, on_screen, length] = row.map(|number| usize::try_from(number).ok());
        let (flipped, length) = (sprite.stride[0].0 < 0, length?);
        let in_sprite = if flipped { in_sprite?.checked_sub(length - 1)? } else { in_sprite? };
        let places = [in_sprite, on_screen? + memory::SCREEN.start as usize].map(|start| start..start + length);
        let [in_sprite, on_screen] = self.memory.get_disjoint_mut(places).ok()?;
        let (from, to) = if direction == Direction::ToScreen { (in_sprite, on_screen) } else { (on_screen, in_sprite) };
        let put = |(to, &from): (&mut u8, &u8)| *to = if sprite.transparent == Some(from) { *to } else { from };
        match (flipped, sprite.transparent) {
            (false, None) => to.copy_from_slice(from),
            (false, Some(_)) => to.iter_mut().zip(&*from).for_each(put),
            (true, _) => to.iter_mut().zip(from.iter().rev()).for_each(put),
        }
        Some(())
    }
}
