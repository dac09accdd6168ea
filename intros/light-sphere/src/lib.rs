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
const HORIZON: i32 = 96;
const FLOOR: f32 = 2.5;
const WALL: f32 = 10.5;
const PANES: f32 = 2.0;
const POWER: f32 = 48.0;

/// Stained glass: the ramp of a point of the unit sphere, and how much light passes there, from 0 to 1.
fn texture(p: Vec3) -> (i32, f32) {
    let p = p * PANES;
    let pane = p.map(floor).dot(vec3(1.0, 2.0, 5.0));
    let waves = p.map(|axis| sin(axis * PI));
    (int(fmod(pane, 11.0)) * 16, sqrt(abs(waves.x * waves.y * waves.z)))
}

/// How far along a ray the first surface is, and how much light it gives back.
fn trace(ray: Vec3, center: Vec3) -> (f32, f32) {
    let nearest = ray.dot(center);
    let inside = nearest * nearest - center.length_squared() + 1.0;
    if inside > 0.0 {
        return (nearest - sqrt(inside), 0.25 + sqrt(inside) * 0.375);
    }
    let distance = 1.0 / max(ray.y / FLOOR, ray.z / WALL);
    // Both planes are chequered, which shows where they lie.
    let tile = (ray * distance).map(floor);
    (distance, 0.75 + fmod(tile.x + tile.y + tile.z, 2.0) * 0.125)
}

fn upd() {
    let t = time();
    let center = vec3(sin(t * 0.75) * 2.5, FLOOR - 1.0 - abs(sin(t * 1.5)) * 2.5, 7.0);
    let (cos, sin) = (cos(t * 0.75), sin(t * 0.75));
    // Turns about one axis, and passes the axes round for the next turn.
    let turn = |p: Vec3| vec3(p.z, p.x * cos - p.y * sin, p.x * sin + p.y * cos);

    draw_pixels(|x, y| {
        let ray = vec3(float(x - WIDTH / 2), float(y - HORIZON), FOCAL_LENGTH).normalize();
        let (distance, albedo) = trace(ray, center);
        let from_center = ray * distance - center;
        let (ramp, clarity) = texture(turn(turn(from_center.normalize())));
        let light = (clarity + 0.125) * albedo * POWER / from_center.length();
        ramp + int(min(light + dither(x, y), 15.0))
    });
}
