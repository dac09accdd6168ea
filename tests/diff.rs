//! `diff`.

use cargo_uw8::media::picture::Bitmap;

use crate::support::Sandbox;

/// A cart that paints the pixel (5, 2) from one frame on, and clicks at one sample.
fn cart(frame: u32, sample: u32) -> String {
    format!(
        r#"(import "env" "memory" (memory 4))
           (func (export "upd")
             (if (i32.ge_u (i32.load (i32.const 72)) (i32.const {frame}))
               (then (i32.store8 (i32.const 765) (i32.const 191)))))
           (func (export "snd") (param i32) (result f32)
             (select (f32.const 0.25) (f32.const 0) (i32.eq (local.get 0) (i32.const {sample}))))"#
    )
}

#[test]
fn two_carts_differ_first_in_a_frame_or_a_sample() {
    let sandbox = Sandbox::empty();
    for (name, frame, sample) in [("a.wat", 90, 3001), ("late.wat", 91, 3001), ("mute.wat", 90, 1 << 30)] {
        sandbox.write(name, cart(frame, sample));
    }
    sandbox.run("pack a.wat a.uw8 --effort 0").succeeds();
    sandbox.run("diff a.wat a.uw8").succeeds().says("no difference in 600 frames and 882000 samples");
    sandbox.run("diff a.wat late.wat --out why.png").exits(1).says("frame 90 (1.50 s): 1 pixel differs").says("(5, 2)");
    assert_eq!(Bitmap::decode(&sandbox.read("why.png")).unwrap().width / 320, 3);
    sandbox.run("diff a.wat late.wat --pixel-tolerance 1").succeeds();
    sandbox.run("diff a.wat mute.wat").exits(1).says("sample 3001 (0.034 s, right): 0.25 against 0.0");
    sandbox.run("diff a.wat mute.wat --sample-tolerance 0.25").succeeds();
}

#[test]
fn a_fault_in_the_last_frame_of_either_cart_is_bad_input() {
    let sandbox = Sandbox::empty();
    sandbox.write("fine.wat", r#"(func (export "upd"))"#);
    sandbox.write("traps.wat", r#"(func (export "upd") unreachable)"#);
    for carts in ["fine.wat traps.wat", "traps.wat fine.wat"] {
        sandbox.run(&format!("diff {carts} --frames 0")).exits(2).says("traps.wat: `upd` failed in frame 0");
    }
}

#[test]
fn a_scaled_rgba_screenshot_is_found_to_the_millisecond() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "bar.wat",
        r#"(import "env" "memory" (memory 4)) (import "env" "cls" (func $cls (param i32)))
           (func (export "upd") (call $cls (i32.const 0))
             (memory.fill (i32.const 120) (i32.const 15) (i32.load (i32.const 64))))"#,
    );
    sandbox.run("render bar.wat --frames 2045ms --scale 3 --out indexed.png").succeeds();
    let pixels = Bitmap::decode(&sandbox.read("indexed.png")).unwrap().pixels;
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 960, 720);
    encoder.set_color(png::ColorType::Rgba);
    let rgba: Vec<u8> = pixels.into_iter().flat_map(|[red, green, blue]| [red, green, blue, 255]).collect();
    encoder.write_header().unwrap().write_image_data(&rgba).unwrap();
    sandbox.write("shot.png", file);

    sandbox.run("diff bar.wat shot.png").succeeds().says("the closest is the time 2045ms: identical");
    sandbox
        .run("diff shot.png bar.wat --seconds 1")
        .exits(1)
        .says("the closest is frame 59 (0.98 s): 1062 pixels differ");
    sandbox.run("diff shot.png indexed.png").succeeds().says("identical");

    Bitmap { width: 321, height: 240, pixels: vec![[0; 3]; 321 * 240] }.write(&sandbox.path("wide.png"), 1).unwrap();
    sandbox.run("diff bar.wat wide.png").exits(2).says("is 321x240; crop it");
    sandbox.write("cut.png", &sandbox.read("shot.png")[..100]);
    sandbox.run("diff bar.wat cut.png").exits(2).says("cannot read cut.png as a PNG");
}
