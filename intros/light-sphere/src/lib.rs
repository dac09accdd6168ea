//! A bouncing, turning sphere whose texture shines from its centre onto a floor and a wall.
//!
//! Any point, on the sphere or off it, is carried into the sphere's own frame and scaled to length 1. That is where
//! its ray of light crosses the surface, and so where it reads the texture.
//!
//! After a part of Expiration (2000) by B. Burger, O. Paulovic, P. Plachý and L. Ruttkay.

#![no_std]
use microw8::*;

intro!(upd);

/// The camera is at the origin and looks along z, with y down. The sphere's radius is 1.
const FOCAL_LENGTH: f32 = 256.0;
const HORIZON: i32 = 88;
const FLOOR: f32 = 3.0;
const WALL: f32 = 10.0;
const SPOTS: f32 = 6.0;

/// The ramp and the brightness, from 0 to 1, of a point of the unit sphere: panes of stained glass.
fn texture(p: Vec3) -> (i32, f32) {
    let waves = p.map(|axis| sin(axis * SPOTS));
    let pane = waves.x * waves.y * waves.z;
    (if pane > 0.0 { ramp::SAND } else { ramp::BLUE }, sqrt(abs(pane)))
}

fn upd() {
    let t = time();
    let center = vec3(sin(t * 0.75) * 2.5, FLOOR - 1.0 - abs(sin(t * 1.5)) * 2.5, 7.5);
    let (cos, sin) = (cos(t), sin(t));
    // Turns about one axis, and passes the axes round for the next turn.
    let turn = |p: Vec3| vec3(p.z, p.x * cos - p.y * sin, p.x * sin + p.y * cos);

    draw_pixels(|x, y| {
        let ray = vec3(float(x - WIDTH / 2), float(y - HORIZON), FOCAL_LENGTH).normalize();
        let nearest = ray.dot(center);
        let inside = nearest * nearest - center.length_squared() + 1.0;
        let (distance, power) = if inside > 0.0 {
            (nearest - sqrt(inside), 8.0 + sqrt(inside) * 16.0)
        } else {
            (1.0 / max(ray.y / FLOOR, ray.z / WALL), if ray.y / FLOOR > ray.z / WALL { 24.0 } else { 32.0 })
        };
        let from_center = ray * distance - center;
        let (ramp, brightness) = texture(turn(turn(from_center.normalize())));
        ramp + int(min((brightness + 0.125) * power / from_center.length() + dither(x, y), 15.0))
    });
}
