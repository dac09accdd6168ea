//! Rotozoom: each pixel is mapped back through a rotation and a scale into a texture that repeats.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(upd);

const TILE: i32 = 64;

/// The XOR pattern, running through four warm ramps.
fn texture(u: i32, v: i32) -> i32 {
    ramp::MAGENTA + ((u ^ v) & (TILE - 1))
}

fn upd() {
    draw_pixels(|x, y| {
        let angle = time() / 2.0;
        let zoom = sin(time() * 0.75) * 0.375 + 0.5;
        let p = vec2(float(x - WIDTH / 2), float(y - HEIGHT / 2)).rotate(angle) * zoom;
        texture(int(floor(p.x)), int(floor(p.y)))
    });
}
