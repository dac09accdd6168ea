//! Nested tiles that flow through the palette.

#![no_std]
use microw8::*;

intro!(upd);

/// Palette entries a second.
const SPEED: f32 = 32.0;

fn upd() {
    draw_pixels(|x, y| (x ^ y) + int(time() * SPEED));
}
