//! Tunnel: distance and angle from a panning centre are the texture's coordinates, and distance is also the light.
//! The classic version keeps the three in tables; the console is fast enough to work them out for each pixel.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(upd);

const PAN: f32 = 64.0;
const DEPTH: f32 = 4096.0;
const SPEED: f32 = 32.0;
/// Close to 64 texels a turn, which hides the seam.
const TEXELS_PER_RADIAN: f32 = 10.1875;
/// The distance from the centre at which the wall is fully lit.
const GLOOM: f32 = 96.0;

fn upd() {
    draw_pixels(|x, y| {
        let p = vec2(float(x - WIDTH / 2) + sin(time()) * PAN, float(y - HEIGHT / 2) + sin(time() * 0.75) * PAN);
        let distance = p.length();
        let u = int(DEPTH / distance + time() * SPEED);
        let v = int(floor(p.angle() * TEXELS_PER_RADIAN));
        ramp::CYAN + int(float((u ^ v) & 15) * min(distance / GLOOM, 1.0))
    });
}
