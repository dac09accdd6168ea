//! Waves that bend each other.

#![no_std]
use microw8::*;

intro!(upd);

/// Pixels to a radian.
const SCALE: f32 = 32.0;
/// The middle of the purple shades of the default palette.
const MIDDLE: f32 = 40.0;

fn upd() {
    draw_pixels(|x, y| {
        let (u, v) = (float(x) / SCALE, float(y) / SCALE);
        let wave = sin(u + sin(v + time()) * 2.0) + sin(v + sin(u - time()));
        int(wave * 4.0 + MIDDLE)
    });
}
