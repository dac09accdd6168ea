//! Moire: rings round two wandering foci, interfering through XOR.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(upd);

const RING_WIDTH: i32 = 8;
const REACH: f32 = 96.0;
const DARK: i32 = ramp::PURPLE + 3;

/// A point on a Lissajous curve. Each speed gives a different curve.
fn focus(speed: f32) -> Vec2 {
    vec2(sin(time() * speed + speed), sin(time() / speed)) * REACH
}

fn upd() {
    draw_pixels(|x, y| {
        let p = vec2(float(x - WIDTH / 2), float(y - HEIGHT / 2));
        let mut rings = 0;
        for speed in sweep(-1.25..1.0, 2.0) {
            rings ^= int((p - focus(speed)).length());
        }
        DARK + (rings & RING_WIDTH)
    });
}
