//! A plasma with a different sum of waves in each colour channel, dithered into a cube of 6 by 6 by 6 colours.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(upd);

const LEVELS: i32 = 6;
/// Pixels in a radian.
const SCALE: f32 = 24.0;

fn upd() {
    for color in PALETTE.indices() {
        let channel = |weight| color / weight % LEVELS * 51;
        PALETTE.set(color, rgb(channel(1), channel(LEVELS), channel(LEVELS * LEVELS)));
    }
    draw_pixels(|x, y| {
        let t = time();
        let p = vec2(float(x), float(y)) / SCALE;
        let bands = sin(p.x + t + sin(p.y / 2.0 + t));
        let swell = sin(p.y - t + sin(p.x / 2.0 - t / 2.0) * 2.0);
        let rings = sin((p - vec2(sin(t / 2.0) + 1.25, cos(t * 0.75) + 1.0) * 5.0).length());
        // A sum of two waves runs from -2 to 2.
        let level = |sum| int((sum + 2.0) * 1.25 + dither(x, y));
        level(bands + rings) + LEVELS * (level(swell - rings) + LEVELS * level(swell - bands))
    });
}
