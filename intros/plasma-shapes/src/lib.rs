//! Four plasma shapes, each shown in turn through four ranges of hue.
//!
//! After the article "Plasma".

#![no_std]
use microw8::*;

intro!(upd);

const MILLIS_PER_SCENE: i32 = 4096;
const RING_SCALE: f32 = 0.0625;
const CHECKER_SCALE: f32 = 7.5;
const HALF_HEIGHT: f32 = 120.0;

/// One of the shapes, from -1 to 1, at a point that counts from the centre.
fn plasma(shape: i32, p: Vec2, t: f32) -> f32 {
    let rings = p.length() * RING_SCALE;
    match shape & 3 {
        // Ripple
        0 => sin(rings - 2.0 * t),
        // Spiral
        1 => sin(rings + 3.0 * p.angle() + t),
        // Circle
        2 => (sin(rings + t) + sin(2.0 * p.angle() + t)) / 2.0,
        // Checkerboard
        _ => sin(p.x * (CHECKER_SCALE / HALF_HEIGHT)) * sin(p.y * (CHECKER_SCALE / HALF_HEIGHT) + t),
    }
}

/// The first hue, the span of hues, and the saturation. Hues are in sixths of a turn.
fn hues(palette: i32) -> (f32, f32, f32) {
    match palette & 3 {
        // Rainbow
        0 => (0.0, 6.0, 1.0),
        // Cyan and blue
        1 => (3.0, 2.0, 0.8),
        // Hot
        2 => (0.0, 1.0, 1.0),
        // Purple and pink
        _ => (4.5, 1.0, 0.7),
    }
}

/// Red, green or blue (channel 0, 1 or 2) of a colour at full value, from 0 to 1.
fn hsv_channel(channel: i32, hue: f32, saturation: f32) -> f32 {
    let from_opposite = abs(fmod(hue - float(channel * 2), 6.0) - 3.0);
    1.0 - saturation * clamp(2.0 - from_opposite, 0.0, 1.0)
}

fn upd() {
    let scene = millis() / MILLIS_PER_SCENE;
    // The palette skips one after every four scenes, so that each shape meets each palette.
    let (first, span, saturation) = hues(scene + scene / 4);
    for index in PALETTE_BYTES.indices() {
        let hue = first + span * float(index / 4) / 256.0;
        PALETTE_BYTES.set(index, int(hsv_channel(index % 4, hue, saturation) * 255.0));
    }
    draw_pixels(|x, y| {
        let value = plasma(scene, vec2(float(x - WIDTH / 2), float(y - HEIGHT / 2)), time() * 2.0);
        int((value + 1.0) * 127.5)
    });
}
