//! Fire: each pixel becomes the average of some below it, a little cooler, over a bed of random fuel.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(upd);

const COOLING: i32 = 3;
/// Heat rises at least this many rows a frame. The classic fire is 55 pixels high, and this scales it up.
const RISE: i32 = 2;
const EMBER: f32 = 8.0;

fn upd() {
    for heat in PALETTE.indices() {
        PALETTE.set(heat, rgb((heat * 2).min(255), heat * heat / 256, 0));
    }
    for index in 0..WIDTH * (HEIGHT - RISE - 5) {
        let flicker = random() & 3;
        let below = |offset| SCREEN.get(index + WIDTH * (RISE + flicker) + offset);
        let sum = below(-2) + below(2) + below(WIDTH - 1) + below(WIDTH + 1);
        SCREEN.set(index, (sum / 4 - COOLING).max(0));
    }
    for _ in 0..4 {
        circle(randomf() * 320.0, 240.0, EMBER, random());
    }
}
