//! A plasma of four sine waves through a three-phase cosine palette.
//!
//! After the article "Classic Plasma Effect in C".

#![no_std]
use microw8::*;

intro!(upd);

/// The formula is made for a window 960 pixels wide.
const SCALE: i32 = 3;
/// 0.15 a frame, at 30 frames a second.
const SPEED: f32 = 4.5;

/// From -4 to 4. `x` and `y` count from the centre.
fn plasma(x: f32, y: f32, t: f32) -> f32 {
    let stripes = sin(x * 0.02 + t);
    let bands = sin(y * 0.03 + t * 1.3);
    let diagonal = sin((x + y) * 0.015 + t * 0.7);
    let radial = sin(vec2(x, y).length() * 0.03 - t);
    stripes + bands + diagonal + radial
}

fn upd() {
    for index in PALETTE_BYTES.indices() {
        let (position, phase) = (float(index / 4) / 256.0, float(index % 4) * 0.33);
        PALETTE_BYTES.set(index, int(127.5 + 127.5 * cos(TAU * (position + phase))));
    }
    draw_pixels(|x, y| {
        let value = plasma(float((x - WIDTH / 2) * SCALE), float((y - HEIGHT / 2) * SCALE), time() * SPEED);
        int((value + 4.0) * 32.0)
    });
}
