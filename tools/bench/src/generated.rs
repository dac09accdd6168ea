//! Seeded programs of any size, written as a plain compiler would: shapes that move by random formulas.

use anyhow::Result;
use fastrand::Rng;
use uw8_cart::api::memory;

/// A module of `shapes` functions that each draw one, over a picture of `picture_bytes` that hardly compresses.
pub fn module(shapes: usize, picture_bytes: usize) -> Result<Vec<u8>> {
    let mut rng = Rng::with_seed(1);
    let mut functions = String::new();
    let mut upd = String::new();
    if picture_bytes > 0 {
        let pixels: String = (0..picture_bytes).map(|_| format!("\\{:02x}", rng.u8(..200))).collect();
        let (from, screen) = (memory::USER.start, memory::SCREEN);
        functions += &format!("(data (i32.const {from}) \"{pixels}\")");
        upd += &format!("(memory.copy (i32.const {}) (i32.const {from}) (i32.const {}))", screen.start, screen.len());
    }
    for index in 0..shapes {
        functions += &format!("(func $shape{index} (param $t f32) (local $i i32) (local $a f32) {})", shape(&mut rng));
        upd += &format!("(call $shape{index} (call $time))");
    }
    Ok(wat::parse_str(format!(
        r#"(import "env" "memory" (memory 4))
           (import "env" "time" (func $time (result f32)))
           (import "env" "sin" (func $sin (param f32) (result f32)))
           (import "env" "circle" (func $circle (param f32 f32 f32 i32)))
           (func (export "upd") {upd})
           {functions}"#
    ))?)
}

/// A loop that draws a trail of circles.
fn shape(rng: &mut Rng) -> String {
    let mut place = |middle: u32| {
        format!("(f32.add (f32.mul (call $sin {}) (f32.const 100)) (f32.const {middle}))", formula(rng, 2))
    };
    let (x, y) = (place(160), place(120));
    format!(
        "(loop $trail
           (local.set $a (f32.convert_i32_s (local.get $i)))
           (call $circle {x} {y} (f32.const {}) (i32.add (local.get $i) (i32.const {})))
           (local.set $i (i32.add (local.get $i) (i32.const 1)))
           (br_if $trail (i32.lt_s (local.get $i) (i32.const {}))))",
        rng.u8(1..6),
        rng.u8(..),
        rng.u8(2..16)
    )
}

fn formula(rng: &mut Rng, depth: u32) -> String {
    match rng.u8(if depth == 0 { 0..3 } else { 2..7 }) {
        0 => "(local.get $t)".into(),
        1 => "(local.get $a)".into(),
        2 => format!("(f32.const {})", f32::from(rng.u8(1..100)) / 10.0),
        3 => format!("(call $sin {})", formula(rng, depth - 1)),
        kind => {
            let operator = ["add", "sub", "mul"][usize::from(kind) - 4];
            format!("(f32.{operator} {} {})", formula(rng, depth - 1), formula(rng, depth - 1))
        }
    }
}
