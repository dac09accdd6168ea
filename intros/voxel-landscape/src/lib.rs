//! A voxel landscape: one ray for each column walks over a height field from near to far, and draws whatever rises
//! above all that it has passed.
//!
//! After the column voxels that the makers of Dream and Expiration describe in their paper on the demoscene.

#![no_std]
use microw8::*;

intro!(upd);

const HORIZON: f32 = 48.0;
const FOCAL_LENGTH: f32 = 160.0;
const ALTITUDE: f32 = 2.0;
const FAR: f32 = 16.0;
const SEA: f32 = -0.5;
const SNOW: f32 = 0.75;

/// Four octaves of waves, each turned against the last, twice as fine and half as high.
fn height(mut p: Vec2) -> f32 {
    let (mut height, mut amplitude) = (0.0, 1.0);
    for _ in 0..4 {
        height += sin(p.x) * sin(p.y) * amplitude;
        p = vec2(p.x * 2.0 + p.y, p.y * 2.0 - p.x);
        amplitude *= 0.375;
    }
    max(height, SEA)
}

/// Height picks the ramp. Slopes that face the camera are lighter, and so is the haze of distance.
fn color(ground: f32, slope: f32, z: f32) -> i32 {
    let ramp = match ground {
        SNOW.. => return ramp::GREY + shade(slope * 128.0 + 12.0),
        ..=SEA => ramp::BLUE,
        _ => ramp::LIME,
    };
    ramp + shade(slope * 160.0 + z * 0.5 + 5.0)
}

fn shade(light: f32) -> i32 {
    int(min(light + randomf(), 15.0))
}

fn upd() {
    draw_pixels(|_, y| ramp::CYAN + int(10.0 + float(y) / 16.0 + randomf()));
    for x in 0..WIDTH {
        let mut y = HEIGHT;
        let mut previous = 0.0;
        let mut z = 0.5;
        while z < FAR {
            let ground = height(vec2(float(x - WIDTH / 2) / FOCAL_LENGTH * z, z + time()));
            let top = HORIZON + (ALTITUDE - ground) * FOCAL_LENGTH / z;
            let slope = (ground - previous) / z;
            while float(y) > top {
                y -= 1;
                set_pixel(x, y, color(ground, slope, z));
            }
            previous = ground;
            z += z / 64.0;
        }
    }
}
