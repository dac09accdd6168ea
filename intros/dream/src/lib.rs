//! A small scene graph through a software rasteriser, with a texture, Gouraud shading and a z-buffer.
//!
//! After Dream (1999) by O. Paulovic, B. Burger, P. Plachý and L. Ruttkay.

#![no_std]
use core::array::from_fn;
use core::iter::successors;

use microw8::*;

intro!(state: Depths = [0; (WIDTH * HEIGHT) as usize], upd);

const FOCAL_LENGTH: f32 = 256.0;
const CAMERA_DISTANCE: f32 = 2.625;
/// Each torus is this many quads round its ring, and half as many round its tube.
const SEGMENTS: usize = 24;
const ROW: usize = SEGMENTS + 1;
const TUBE: f32 = 0.375;

/// The z-buffer holds how near each pixel is, so zero is infinitely far.
type Depths = [u16; (WIDTH * HEIGHT) as usize];

/// A node of the scene graph: a torus that tumbles as it orbits within its parent's frame, at half its parent's size.
struct Node {
    parent: Option<&'static Node>,
    orbit: f32,
    phase: f32,
    ramp: i32,
}

static SUN: Node = Node { parent: None, orbit: 0.0, phase: 1.0, ramp: ramp::SAND };
static LINK: Node = Node { parent: Some(&SUN), orbit: 1.25, phase: 0.0, ramp: ramp::PINK };
static PLANET: Node = Node { parent: Some(&SUN), orbit: 1.875, phase: 3.0, ramp: ramp::CYAN };
static MOON: Node = Node { parent: Some(&PLANET), orbit: 2.0, phase: 0.0, ramp: ramp::LIME };
static RING: Node = Node { parent: Some(&LINK), orbit: 2.0, phase: 3.0, ramp: ramp::PURPLE };
static SCENE: [&Node; 5] = [&SUN, &LINK, &PLANET, &MOON, &RING];

impl Node {
    /// Carries a point up through the graph, from this node's frame to the world's.
    fn to_world(&self, mut p: Vec3) -> Vec3 {
        for node in successors(Some(self), |node| node.parent) {
            let angle = time() / 2.0 + node.phase;
            let tumbled = vec2(p.y, p.z).rotate(angle * 0.75) / 2.0;
            let orbited = vec2(p.x / 2.0 + node.orbit, tumbled.x).rotate(angle);
            p = vec3(orbited.x, orbited.y, tumbled.y);
        }
        p
    }

    /// The corner of the torus's mesh at these texture coordinates, projected and lit.
    fn vertex(&self, u: usize, v: usize) -> Vertex {
        let (u, v) = (u as f32, v as f32);
        let (round_ring, round_tube) = (u * (TAU / SEGMENTS as f32), v * (2.0 * TAU / SEGMENTS as f32));
        let at = |tube: f32| {
            let ring = 1.0 + cos(round_tube) * tube;
            self.to_world(vec3(cos(round_ring) * ring, sin(round_ring) * ring, sin(round_tube) * tube))
        };
        let p = at(TUBE);
        let inward = (at(0.0) - p).normalize();
        let nearness = FOCAL_LENGTH / (p.z + CAMERA_DISTANCE);
        Vertex {
            screen: vec2(p.x, p.y) * nearness + vec2(160.0, 120.0),
            values: [nearness, u, v, max(inward.y + inward.z, 0.0) * 6.0 + 3.5],
        }
    }

    fn draw(&self, depths: &mut Depths) {
        let mesh: [Vertex; ROW * (SEGMENTS / 2 + 1)] = from_fn(|n| self.vertex(n % ROW, n / ROW));
        // The quads that straddle two rows have no area.
        for quad in mesh.windows(ROW + 2) {
            for corners in [[&quad[0], &quad[1], &quad[ROW]], [&quad[ROW + 1], &quad[ROW], &quad[1]]] {
                triangle(corners, self.ramp, depths);
            }
        }
    }
}

struct Vertex {
    screen: Vec2,
    /// What is interpolated across a triangle: nearness, the texture's u and v, and the light.
    values: [f32; 4],
}

/// A lattice of raised studs, from 0.5 to 1.25.
fn texture(u: f32, v: f32) -> f32 {
    0.5 + sqrt(abs(sin((u + v) * (PI / 2.0)) * sin((u - v) * (PI / 2.0)))) * 0.75
}

/// Fills a triangle that faces the camera, by testing each pixel of its bounding box against its three edges.
fn triangle(corners: [&Vertex; 3], ramp: i32, depths: &mut Depths) {
    let span = |axis: fn(Vec2) -> f32, limit| {
        let [a, b, c] = corners.map(|corner| axis(corner.screen));
        int(max(min(min(a, b), c), 0.0))..int(min(max(max(a, b), c) + 1.0, limit))
    };
    for y in span(|p| p.y, 240.0) {
        'pixels: for x in span(|p| p.x, 320.0) {
            let pixel = vec2(float(x), float(y));
            let (mut sums, mut area) = ([0.0; 4], 0.0);
            for (n, corner) in corners.iter().enumerate() {
                // A corner counts as much as the area between the pixel and the opposite edge.
                let weight = (corners[(n + 2) % 3].screen - pixel).cross(corners[(n + 1) % 3].screen - pixel);
                if weight < 0.0 {
                    continue 'pixels;
                }
                area += weight;
                for (sum, value) in sums.iter_mut().zip(corner.values) {
                    *sum += value * weight;
                }
            }
            let [nearness, u, v, light] = sums.map(|sum| sum / area);
            let nearness = int(nearness * 64.0) as u16;
            if let Some(depth) = depths.get_mut((y * WIDTH + x) as usize)
                && nearness > *depth
            {
                *depth = nearness;
                set_pixel(x, y, ramp + int(texture(u, v) * light + dither(x, y)));
            }
        }
    }
}

fn upd(depths: &mut Depths) {
    depths.fill(0);
    draw_pixels(|x, y| ramp::BLUE + int(float(y) / 48.0 + dither(x, y)));
    for node in SCENE {
        node.draw(depths);
    }
}
