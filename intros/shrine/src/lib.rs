//! A reimplementation of Shrine by Marquee Design (NOVA 2025), from the formulas in their write-up:
//! <https://marqueedesign.demoscene.com/blog/blog_nova2025.html>

#![no_std]
use microw8::*;

intro!(upd, snd);

const FOLDS: i32 = 5;
const THICKNESS: f32 = 0.00625;
const STEP_FACTOR: f32 = 0.5;
const STEPS: i32 = 32;
const HIT: f32 = 1.0 / 512.0;

/// Swings between -1 and 1 every 100 seconds. It moves the camera and fades the sound.
fn swell() -> f32 {
    sin(time() / 16.0)
}

/// The distance to an Apollonian fractal: invert in a sphere, repeat space with a sine, and again.
fn distance(mut p: Vec3) -> f32 {
    let mut scale = 1.0;
    for _ in 0..FOLDS {
        let k = 3.0 / p.length_squared();
        scale *= k;
        p = p.map(|axis| sin(axis * k));
    }
    p.length_squared() / scale - THICKNESS
}

/// Marches one ray. The more steps it takes, the darker the sand.
fn shade(x: f32, y: f32) -> i32 {
    // The camera pans across the pillars, and drifts as it does.
    let pan = 1.0 - swell() * 0.5;
    let height = 0.375 + pan / 8.0;
    let mut z = 0.0;
    let mut light = STEPS - 1;
    loop {
        // The view is tilted by 45 degrees, and bending v with depth turns the fractal's arcs into pillars.
        let u = (x - y) / 240.0 - pan;
        let v = (x + y) / 240.0 - z * 0.5;
        let d = distance(vec3(z * u, z * v - height, z + 1.0));
        z += d * STEP_FACTOR;
        light -= 1;
        if d < HIT || light == 0 {
            return ramp::SAND + (light >> 1);
        }
    }
}

/// Marches every other scanline, and lets each pixel cover the skipped one below it.
fn upd() {
    for y in sweep(0.0..240.0, 2.0) {
        for x in sweep(0.0..320.0, 1.0) {
            rectangle(x, y, 1.0, 2.0, shade(x, y));
        }
    }
}

/// Each of the 64 layers adds less than 3, so the sum over 192 never clips.
fn snd(index: i32) -> f32 {
    let mut sum = 0.0;
    for layer in sweep(0.0..3.0, 3.0 / 64.0) {
        let t = float(index) * (fmod(layer * layer, 1.0) / 192.0 + 1.0);
        sum += fmod(t / 880.0, 1.0) + fmod(t / 440.0, 1.0) + sin(t / 280.0);
    }
    sum * swell() / 192.0
}
