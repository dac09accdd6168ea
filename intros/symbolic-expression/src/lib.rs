//! A picture as one expression of x, y and t: three layers, each an implicit-function texture seen through
//! kaleidoscope and sine mappings, added together.
//!
//! After Symbolic Expression (2001) by M. Hasan.

#![no_std]
use microw8::*;

intro!(upd);

const LAYERS: i32 = 3;
/// Each layer has this many strengths, and is one digit of a pixel's colour.
const LEVELS: i32 = 6;
/// What one level of each layer adds to a pixel. Together they never overflow a channel.
const INKS: [i32; LAYERS as usize] = [rgb(28, 26, 6), rgb(23, 2, 14), rgb(0, 18, 31)];

fn kaleidoscope(p: Vec2) -> Vec2 {
    let p = p.map(abs);
    vec2(min(p.x, p.y), max(p.x, p.y))
}

fn sine_distortion(p: Vec2, t: f32) -> Vec2 {
    p + vec2(sin(p.y + t), cos(p.x + t)) * 0.75
}

/// A shape that is wherever the result is positive, in a tile from -1 to 1. `min` intersects and `max` unites.
fn texture(layer: i32, p: Vec2) -> f32 {
    let disc = 0.75 - p.length_squared();
    let ring = min(disc, 0.375 - disc);
    let star = 0.125 - abs(p.x * p.y);
    match layer {
        0 => disc,
        1 => min(star * 4.0, disc),
        _ => max(ring * 2.0, disc - 0.625),
    }
}

fn upd() {
    for color in PALETTE.indices() {
        let (mut digits, mut sum) = (color, 0);
        for ink in INKS {
            sum += digits % LEVELS * ink;
            digits /= LEVELS;
        }
        PALETTE.set(color, sum);
    }
    cls(0);
    for layer in 0..LAYERS {
        let t = time() * (0.375 + float(layer) * 0.125) + float(layer);
        let zoom = (1.5 + sin(t * 0.75) * 0.5) / 48.0;
        let across = vec2(cos(t / 2.0), sin(t / 2.0)) * zoom;
        draw_pixels(|x, y| {
            let p = vec2(float(x - WIDTH / 2), float(y - HEIGHT / 2));
            let p = sine_distortion(kaleidoscope(vec2(p.dot(across), p.cross(across))), t);
            let tile = p.map(|axis| fmod(axis - t, 2.0) - 1.0);
            let strength = clamp(texture(layer, tile) * 16.0 + dither(x, y), 0.0, 5.0);
            get_pixel(x, y) * LEVELS + int(strength)
        });
    }
}
