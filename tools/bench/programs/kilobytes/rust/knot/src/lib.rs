//! A software 3D renderer on glam: torus knots with a depth buffer, Henri Gouraud's shading, Jim Blinn's highlights
//! and Bryce Bayer's dither, filled by Juan Pineda's edge functions. The pad turns the knot, A picks the next one,
//! and B shows its wireframe.
#![no_std]

use core::f32::consts::TAU;

use env::{Button, FRAMEBUFFER, HEIGHT, WIDTH};
use glam::{EulerRot, Mat4, Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

const RINGS: usize = 96;
const SIDES: usize = 8;
const KNOTS: [(i32, i32); 5] = [(2, 3), (3, 2), (2, 5), (3, 4), (1, 6)];
const BAYER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
const EYE: Vec3 = vec3(0.0, 0.0, 9.5);

#[derive(Clone, Copy)]
struct Vertex {
    /// Pixels, and a depth from 0 to 1.
    screen: Vec3,
    light: f32,
}

struct Viewer {
    orientation: Quat,
    knot: usize,
    wireframe: bool,
}

static mut VIEWER: Viewer = Viewer { orientation: Quat::IDENTITY, knot: 0, wireframe: false };
static mut DEPTH: [[u8; WIDTH]; HEIGHT] = [[0; WIDTH]; HEIGHT];

fn curve((p, q): (i32, i32), t: f32) -> Vec3 {
    let tube = Vec2::from_angle(q as f32 * t);
    (Vec2::from_angle(p as f32 * t) * (2.0 + tube.x * 0.9)).extend(tube.y * 1.1)
}

fn shade(position: Vec3, normal: Vec3, lamp: Vec3) -> f32 {
    let to_lamp = (lamp - position).normalize();
    let halfway = (to_lamp + (EYE - position).normalize()).normalize();
    let highlight = libm::powf(normal.dot(halfway).max(0.0), 24.0);
    0.12 + 0.6 * normal.dot(to_lamp).max(0.0) + 0.35 * highlight
}

/// The vertices around the tube at one point of the curve.
fn ring(knot: (i32, i32), index: usize, model: &Mat4, camera: &Mat4, lamp: Vec3) -> [Vertex; SIDES] {
    let t = (index % RINGS) as f32 * TAU / RINGS as f32;
    let centre = curve(knot, t);
    let tangent = (curve(knot, t + 0.01) - centre).normalize();
    let outward = centre.reject_from_normalized(tangent).normalize();
    core::array::from_fn(|side| {
        let normal = Quat::from_axis_angle(tangent, side as f32 * TAU / SIDES as f32) * outward;
        let position = model.transform_point3(centre + normal * 0.42);
        Vertex {
            screen: camera.project_point3(position) * vec3(160.0, -120.0, 1.0) + vec3(160.0, 120.0, 0.0),
            light: shade(position, model.transform_vector3(normal), lamp),
        }
    })
}

struct Target<'a> {
    color: &'a mut [[u8; WIDTH]; HEIGHT],
    depth: &'a mut [[u8; WIDTH]; HEIGHT],
    wireframe: bool,
}

impl Target<'_> {
    fn clear(&mut self) {
        for (y, row) in self.color.iter_mut().enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = dither(1, y as f32 / 900.0, x, y);
            }
        }
        self.depth.as_flattened_mut().fill(u8::MAX);
    }

    fn triangle(&mut self, corners: [Vertex; 3], ramp: u8) {
        let [a, b, c] = corners.map(|corner| corner.screen.xy());
        let area = (b - a).perp_dot(c - a);
        if area >= 0.0 {
            return;
        }
        let depths = Vec3::from(corners.map(|corner| corner.screen.z));
        let lights = Vec3::from(corners.map(|corner| corner.light));
        let low = a.min(b).min(c).max(Vec2::ZERO).as_uvec2();
        let high = a.max(b).max(c).ceil().min(vec2(WIDTH as f32, HEIGHT as f32)).as_uvec2();
        for y in low.y as usize..high.y as usize {
            for x in low.x as usize..high.x as usize {
                let p = vec2(x as f32, y as f32) + 0.5;
                let weights = vec3((c - b).perp_dot(p - b), (a - c).perp_dot(p - c), (b - a).perp_dot(p - a)) / area;
                let edge = weights.min_element();
                let depth = (weights.dot(depths) * 255.0) as u8;
                if edge >= 0.0 && depth < self.depth[y][x] && (!self.wireframe || edge < 0.08) {
                    self.depth[y][x] = depth;
                    self.color[y][x] = dither(ramp, weights.dot(lights), x, y);
                }
            }
        }
    }
}

fn dither(ramp: u8, light: f32, x: usize, y: usize) -> u8 {
    ramp * 16 + ((light * 240.0) as u8).saturating_add(BAYER[y % 4][x % 4]) / 16
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    env::poll_pad();
    let viewer = unsafe { (&raw mut VIEWER).as_mut_unchecked() };
    let (pitch, yaw) = (env::axis(Button::Up, Button::Down), env::axis(Button::Left, Button::Right));
    let turn = Quat::from_euler(EulerRot::XYZ, pitch * 0.04, yaw * 0.04 + 0.006, 0.004);
    viewer.orientation = (turn * viewer.orientation).normalize();
    viewer.knot = (viewer.knot + usize::from(env::just_pressed(Button::A))) % KNOTS.len();
    viewer.wireframe ^= env::just_pressed(Button::B);

    let knot = KNOTS[viewer.knot];
    let model = Mat4::from_quat(viewer.orientation);
    let camera = Mat4::perspective_rh(0.78, 4.0 / 3.0, 5.5, 13.5) * Mat4::look_at_rh(EYE, Vec3::ZERO, Vec3::Y);
    let lamp = (Vec2::from_angle(env::time() * 0.7) * 6.0).extend(8.0);
    let mut target = unsafe {
        Target { color: &mut *FRAMEBUFFER, depth: (&raw mut DEPTH).as_mut_unchecked(), wireframe: viewer.wireframe }
    };
    target.clear();
    let mut previous = ring(knot, 0, &model, &camera, lamp);
    for index in 1..=RINGS {
        let current = ring(knot, index, &model, &camera, lamp);
        let ramp = 2 + (index % RINGS * 8 / RINGS) as u8;
        for side in 0..SIDES {
            let next = (side + 1) % SIDES;
            target.triangle([previous[side], previous[next], current[side]], ramp);
            target.triangle([previous[next], current[next], current[side]], ramp);
        }
        previous = current;
    }

    env::setCursorPosition(1, 1);
    env::print("Knot ");
    env::printInt(knot.0);
    env::print(",");
    env::printInt(knot.1);
}
