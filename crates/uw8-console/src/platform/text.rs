//! Text output: a terminal that draws on the screen or writes to the debug console.
//!
//! The lengths of the control codes and the code being received live in the cart's memory, just past the screen.
//! Carts that draw too far overwrite them, and print differently from then on.

use uw8_cart::api::memory;

use super::Machine;
use super::screen::{HEIGHT, PIXEL_WORK, WIDTH};
use crate::Cause;

/// The bytes in each of the 32 control codes, with its parameters.
const CODE_LENGTHS: usize = 0x12d00;
/// The bytes of the control code being received.
const RECEIVED: usize = 0x12d20;
/// The zero after the digits of `printInt`.
const DIGITS_END: usize = memory::SCRATCH.end as usize - 1;
const GLYPH: i32 = 8;
const MAX_SCALE: u8 = 16;

const LITERAL: u8 = 1;
const TO_GRID: u8 = 4;
const TO_GRAPHICS: u8 = 5;
const TO_LOG: u8 = 6;
const BELL: u8 = 7;
const LEFT: u8 = 8;
const RIGHT: u8 = 9;
const DOWN: u8 = 10;
const UP: u8 = 11;
const CLEAR: u8 = 12;
const RETURN: u8 = 13;
const PAPER: u8 = 14;
const INK: u8 = 15;
const INVERT: u8 = 24;
const SCALE: u8 = 30;
const MOVE: u8 = 31;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Opaque characters that wrap and scroll.
    Grid,
    /// Transparent characters at any pixel.
    Graphics,
    /// The debug console.
    Log,
}

pub(crate) struct State {
    pub ink: u8,
    pub paper: u8,
    pub has_drawn: bool,
    mode: Mode,
    x: i32,
    y: i32,
    scale: i32,
    /// How many bytes of a control code have arrived.
    received: usize,
}

impl Default for State {
    fn default() -> Self {
        Self { ink: 15, paper: 0, has_drawn: false, mode: Mode::Grid, x: 0, y: 0, scale: 1, received: 0 }
    }
}

impl State {
    /// What clearing the screen does to text.
    pub(super) fn reset(&mut self) {
        (self.mode, self.x, self.y, self.scale) = (Mode::Grid, 0, 0, 1);
    }

    pub(super) fn place_cursor(&mut self, x: i32, y: i32) {
        let unit = if self.mode == Mode::Grid { GLYPH } else { 1 };
        (self.x, self.y) = (x.wrapping_mul(unit), y.wrapping_mul(unit));
    }

    /// Everything that bears on later output.
    #[cfg(test)]
    pub(super) fn fields(&self) -> [i64; 7] {
        let Self { ink, paper, has_drawn: _, mode, x, y, scale, received } = *self;
        [ink.into(), paper.into(), mode as i64, x.into(), y.into(), scale.into(), received as i64]
    }

    /// The side of a character in pixels.
    fn cell(&self) -> i32 {
        GLYPH * self.scale
    }
}

pub(super) fn boot(bytes: &mut [u8]) {
    for code in 0..32 {
        bytes[CODE_LENGTHS + usize::from(code)] = match code {
            MOVE => 3,
            LITERAL | PAPER | INK | SCALE => 2,
            _ => 1,
        };
    }
}

impl Machine<'_> {
    /// Prints the lowest byte, and the higher ones up to the last that is not zero.
    pub(super) fn print_packed(&mut self, codes: u32) {
        let count = (codes | 1).ilog2() as usize / 8 + 1;
        codes.to_le_bytes()[..count].iter().for_each(|&code| self.print(code));
    }

    pub(super) fn print_string(&mut self, start: i32) -> Result<(), Cause> {
        let mut address = start;
        while let code @ 1.. = *self.byte(address, 0)? {
            self.spend(PIXEL_WORK)?;
            self.print(code);
            address += 1;
        }
        Ok(())
    }

    pub(super) fn print_int(&mut self, number: i32) -> Result<(), Cause> {
        if number < 0 {
            self.print(b'-');
        }
        let digits = format!("{}\0", number.unsigned_abs());
        let start = DIGITS_END + 1 - digits.len();
        self.memory[start..=DIGITS_END].copy_from_slice(digits.as_bytes());
        self.print_string(start as i32)
    }

    fn print(&mut self, byte: u8) {
        let text = &mut self.host.text;
        if text.mode == Mode::Log && !(TO_GRID..=TO_LOG).contains(&byte) {
            return self.log(byte);
        }
        self.memory[RECEIVED + text.received] = byte;
        text.received += 1;
        let [code, first, second] = [0, 1, 2].map(|index| self.memory[RECEIVED + index]);
        if code >= b' ' || text.received >= self.memory[CODE_LENGTHS + usize::from(code)].into() {
            text.received = 0;
            self.obey(code, [first, second]);
        }
    }

    fn obey(&mut self, code: u8, [first, second]: [u8; 2]) {
        let text = &mut self.host.text;
        let (cell, on_grid) = (text.cell(), text.mode == Mode::Grid);
        match code {
            LITERAL => self.draw_glyph(first),
            TO_GRID => (text.mode, text.x, text.y) = (Mode::Grid, 0, 0),
            TO_GRAPHICS => text.mode = Mode::Graphics,
            TO_LOG => text.mode = Mode::Log,
            BELL => self.memory[memory::SOUND_REGISTERS.start as usize] ^= 2,
            LEFT => {
                text.x = text.x.wrapping_sub(cell);
                if on_grid && text.x < 0 {
                    text.x = WIDTH - cell;
                    self.print(UP);
                }
            }
            RIGHT => {
                self.wrap();
                self.host.text.x = self.host.text.x.wrapping_add(cell);
            }
            DOWN | UP => {
                text.y = text.y.wrapping_add(if code == DOWN { cell } else { -cell });
                if on_grid && if code == DOWN { text.y >= HEIGHT } else { text.y < 0 } {
                    self.scroll(code);
                }
            }
            CLEAR => self.clear(self.host.text.paper),
            RETURN => text.x = 0,
            PAPER => text.paper = first,
            INK => text.ink = first,
            INVERT => (text.ink, text.paper) = (text.paper, text.ink),
            SCALE => text.scale = if (1..=MAX_SCALE).contains(&first) { first.into() } else { 1 },
            MOVE => {
                // In the debug console, only overwritten lengths can complete this code.
                let [across, down] = [[GLYPH, GLYPH], [2, 1], [-4, -6]][text.mode as usize];
                (text.x, text.y) = (i32::from(first) * across, i32::from(second) * down);
            }
            b' '.. => self.draw_glyph(code),
            _ => {}
        }
    }

    /// Starts a new line if the cursor has left the grid on the right.
    fn wrap(&mut self) {
        if self.host.text.mode == Mode::Grid && self.host.text.x >= WIDTH {
            self.print(DOWN);
            self.print(RETURN);
        }
    }

    /// Makes room for a blank line where the cursor left the screen by this code, and puts the cursor there.
    fn scroll(&mut self, code: u8) {
        let cell = self.host.text.cell();
        let (line, kept) = ((cell * WIDTH) as usize, ((HEIGHT - cell) * WIDTH) as usize);
        let (from, to, y) = if code == DOWN { (line, 0, HEIGHT - cell) } else { (0, line, 0) };
        self.host.fuel -= kept as i64 / 4;
        self.pixels().copy_within(from..from + kept, to);
        self.fill(0..WIDTH, y..y + cell, self.host.text.paper);
        self.host.text.y = y;
    }

    fn draw_glyph(&mut self, code: u8) {
        self.wrap();
        let text = &mut self.host.text;
        let State { x: left, y: top, scale, ink, paper, mode, .. } = *text;
        let cell = text.cell();
        text.x = left.wrapping_add(cell);
        text.has_drawn |= code != b' ';
        self.host.fuel -= i64::from(cell * cell) * PIXEL_WORK;
        for down in 0..cell {
            let bits = self.memory[(memory::FONT.start as i32 + i32::from(code) * GLYPH + down / scale) as usize];
            let (mut x, y) = (left, top.wrapping_add(down));
            for lit in (0..GLYPH).map(|column| bits << column & 0x80 != 0) {
                if lit || mode == Mode::Grid {
                    (0..scale).for_each(|across| self.plot(x.wrapping_add(across), y, if lit { ink } else { paper }));
                }
                x = x.wrapping_add(scale);
            }
        }
    }
}
