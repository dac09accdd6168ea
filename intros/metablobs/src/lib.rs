//! Metablobs: the product of the distances to all blobs is small near any of them, so neighbours melt together.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(upd);

/// Pixels in a unit of distance, and so the reach of the blobs' paths.
const UNIT: f32 = 120.0;
const BRIGHTEST: f32 = 15.75;
const FALLOFF: f32 = 16.0;

fn upd() {
    draw_pixels(|x, y| {
        let p = vec2(float(x - WIDTH / 2), float(y - HEIGHT / 2)) / UNIT;
        let t = time() + 16.0;
        let mut product = FALLOFF;
        for speed in sweep(0.5..1.5, 0.25) {
            let blob = vec2(sin(t * speed), sin(t / speed) * 0.75);
            product *= (p - blob).length();
        }
        ramp::MAGENTA + int(max(BRIGHTEST - product, 0.0))
    });
}
