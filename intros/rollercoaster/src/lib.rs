//! A rollercoaster: a closed track of arcs and straights, joined by rigid transforms, with a train on it and a camera
//! that follows by spherical interpolation.
//!
//! After a part of Expiration (2000) by B. Burger, O. Paulovic, P. Plachý and L. Ruttkay.

#![no_std]
use microw8::*;

intro!(state: Scene = Scene { track: [Pose::ZERO; STEPS], balls: [Vec3::ZERO; STEPS * PARTS] }, upd);

/// How far a segment of 16 steps turns upwards and to the right, in sixteenths of a circle.
type Segment = (i8, i8);
const AHEAD: Segment = (0, 0);
const UP: Segment = (1, 0);
const DOWN: Segment = (-1, 0);
const RIGHT: Segment = (0, 1);
const LOOP: Segment = (2, 0);
const ZIG: Segment = (0, 2);
const ZAG: Segment = (0, -2);

/// It ends level, at its first height and facing back, so running it twice closes the track.
#[rustfmt::skip]
const HALF_TRACK: [Segment; 32] = [
    UP, UP, AHEAD, DOWN, DOWN, DOWN, DOWN, AHEAD, UP, UP,
    RIGHT, RIGHT, RIGHT, RIGHT, AHEAD, AHEAD, AHEAD,
    LOOP, LOOP, LOOP, LOOP, ZIG, ZAG, LOOP, LOOP, LOOP, LOOP,
    AHEAD, RIGHT, RIGHT, RIGHT, RIGHT,
];
/// The length of the whole track. A step is the unit of length, and the train takes one a frame.
const STEPS: usize = 1024;
const TRAIN: usize = 48;
const GROUND: f32 = 32.0;
const FOCAL_LENGTH: f32 = 192.0;
const HORIZON: i32 = 64;
const FAR: i32 = 384;

/// Two rails, the sleepers, the pillars and the train. Each is drawn as one small ball for every step of the track.
const PARTS: usize = 5;
const RAMPS: [u8; PARTS] = [ramp::RED as u8, ramp::RED as u8, ramp::SAND as u8, ramp::GREY as u8, ramp::BLUE as u8];

struct Scene {
    track: [Pose; STEPS],
    /// As the camera sees them.
    balls: [Vec3; STEPS * PARTS],
}

/// A rotation. In the track's frame x is right, y is down and z is ahead.
#[derive(Clone, Copy)]
struct Quaternion {
    w: f32,
    v: Vec3,
}

impl Quaternion {
    /// Turns by twice the given angle, upwards or to the right but not both.
    fn turning(up: f32, right: f32) -> Self {
        Self { w: cos(up + right), v: vec3(sin(up), sin(right), 0.0) }
    }

    fn then(&self, next: &Self) -> Self {
        Self { w: self.w * next.w - self.v.dot(next.v), v: next.v * self.w + self.v * next.w + self.v.cross(next.v) }
    }

    fn inverse(&self) -> Self {
        Self { w: -self.w, v: self.v }
    }

    fn rotate(&self, p: Vec3) -> Vec3 {
        p + self.v.cross(self.v.cross(p) + p * self.w) * 2.0
    }

    fn slerp(&self, to: &Self, t: f32) -> Self {
        let cosine = self.w * to.w + self.v.dot(to.v);
        // Just above zero, the angle gives the limit of the formula instead of 0 / 0.
        let angle = acos(min(abs(cosine), 0.99999));
        let weight = |t| sin(t * angle) / sin(angle);
        // A quaternion and its negative are the same rotation: go the short way.
        let (a, b) = (weight(1.0 - t), weight(t).copysign(cosine));
        Self { w: self.w * a + to.w * b, v: self.v * a + to.v * b }
    }
}

/// A rigid transform.
#[derive(Clone, Copy)]
struct Pose {
    turn: Quaternion,
    position: Vec3,
}

impl Pose {
    const ZERO: Self = Self { turn: Quaternion { w: 0.0, v: Vec3::ZERO }, position: Vec3::ZERO };

    fn place(&self, p: Vec3) -> Vec3 {
        self.turn.rotate(p) + self.position
    }
}

/// Joins the segments: each step starts from the pose where the last one ended.
fn lay(track: &mut [Pose; STEPS]) {
    track[0].turn.w = 1.0;
    for step in 1..STEPS {
        let (up, right) = HALF_TRACK[(step - 1) / 16 % HALF_TRACK.len()];
        let bend = Quaternion::turning(f32::from(up) * (PI / 256.0), f32::from(right) * (PI / 256.0));
        let last = &track[step - 1];
        track[step] = Pose { position: last.place(vec3(0.0, 0.0, 1.0)), turn: last.turn.then(&bend) };
    }
}

/// Where ball `n` of a part is: so far along the track, across it and above it.
fn ball(track: &[Pose; STEPS], part: usize, n: usize) -> Vec3 {
    let (step, across, up) = match part {
        0 | 1 => (n, part * 7, 0),
        2 => (n / 8 * 8, n % 8, 0),
        3 => (n / 64 * 64, 7, 0),
        // Four cars, each 8 balls wide, 4 high and 8 long, with gaps of 4.
        _ => (frame() as usize + n / 32 + n / 256 * 4, n % 8, n / 8 % 4 + 2),
    };
    let mut p = track[step % STEPS].place(vec3(across as f32 - 3.5, -(up as f32), 0.0));
    if part == 3 {
        p.y = mix(p.y, GROUND, (n % 64) as f32 / 64.0);
    }
    p
}

/// Halfway between the orientations of the train's two ends, the camera leans into a bend without copying the track.
/// It also swings from side to side.
fn camera(track: &[Pose; STEPS]) -> Pose {
    let at = |offset| &track[(frame() as usize + offset) % STEPS];
    let turn = at(0).turn.slerp(&at(TRAIN).turn, 0.5).then(&Quaternion::turning(0.0, sin(time() / 2.0) / 2.0));
    Pose { turn, position: at(TRAIN / 2).position + turn.rotate(vec3(0.0, -20.0, -48.0)) }
}

/// A chequered meadow under a sky, both paler towards the horizon.
fn backdrop(camera: &Pose, x: i32, y: i32) -> i32 {
    let ray = camera.turn.rotate(vec3(float(x - WIDTH / 2), float(y - HORIZON), FOCAL_LENGTH));
    let p = camera.position + ray * ((GROUND - camera.position.y) / ray.y);
    let haze = int(14.0 - sqrt(abs(ray.y)) / 2.0 + dither(x, y));
    if ray.y > 0.0 { ramp::GREEN + haze - 1 - ((int(p.x) ^ int(p.z)) >> 5 & 1) } else { ramp::CYAN + haze }
}

fn upd(Scene { track, balls }: &mut Scene) {
    lay(track);
    let camera = camera(track);
    draw_pixels(|x, y| backdrop(&camera, x, y));
    for (n, seen) in balls.iter_mut().enumerate() {
        *seen = camera.turn.inverse().rotate(ball(track, n / STEPS, n % STEPS) - camera.position);
    }
    for depth in (4..FAR).rev() {
        for (n, p) in balls.iter().enumerate().filter(|(_, p)| int(p.z) == depth) {
            let (scale, color) = (FOCAL_LENGTH / p.z, i32::from(RAMPS[n / STEPS]) + depth / 64);
            let (x, y) = (p.x * scale + float(WIDTH / 2), p.y * scale + float(HORIZON));
            circle(x, y, scale, color + 6);
            circle(x, y - scale / 2.0, scale / 2.0, color + 9);
        }
    }
}
