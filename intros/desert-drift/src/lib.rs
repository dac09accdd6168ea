//! A reimplementation of Desert Drift by Marquee Design (NOVA 2025), from the formulas in their write-up:
//! <https://marqueedesign.demoscene.com/blog/blog_nova2025.html>

#![no_std]
use microw8::*;

intro!(upd);

const FOCAL_LENGTH: f32 = 160.0;
const HORIZON: i32 = 40;
const FAR: f32 = 12.0;
const HIT: f32 = 1.0 / 32.0;
const RIPPLES: f32 = 14.0;
const SAND: f32 = 110.0;
const SKY: f32 = 40.0;

/// Marches one ray until it meets a dune or is lost in the sky.
fn shade(u: f32, v: f32) -> f32 {
    let mut z = 0.0;
    loop {
        let tilt = time();
        let p = vec3(cos(z * u + tilt), 2.0 - z * v, cos(z + time()));
        let distance = p.x * p.z + p.y;
        z += distance / 2.0;
        if z > FAR {
            return SKY + p.y;
        }
        if distance < HIT {
            return cos((p.z + p.y) * RIPPLES) - z + SAND;
        }
    }
}

fn upd() {
    draw_pixels(|x, y| {
        let (u, v) = (float(x - WIDTH / 2) / FOCAL_LENGTH, float(y - HORIZON) / FOCAL_LENGTH);
        int(shade(u, v) + randomf())
    });
}
