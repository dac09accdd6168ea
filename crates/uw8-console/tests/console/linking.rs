//! What the linker does to a module must not show.

use uw8_console::{Program, Trial};

use crate::{module, run, upd};

#[test]
fn a_function_in_line_starts_with_zeros_and_returns_from_any_depth() {
    let wasm = module(
        r#"(func $count (param $n i32) (result i32) (local $sum i32)
             (loop (block
               (if (i32.eqz (local.get $n)) (then (return (local.get $sum))))
               (local.set $sum (i32.add (local.get $sum) (local.get $n)))
               (local.set $n (i32.sub (local.get $n) (i32.const 1))))
               (br 0))
             (i32.const 99))
           (func $fibonacci (param $n i32) (result i32)
             (br_if 0 (local.get $n) (i32.lt_u (local.get $n) (i32.const 2)))
             (drop)
             (i32.add (call $fibonacci (i32.sub (local.get $n) (i32.const 1)))
               (call $fibonacci (i32.sub (local.get $n) (i32.const 2)))))
           (func (export "upd") (local $i i32)
             (loop
               (i32.store8 offset=120 (local.get $i) (call $count (local.get $i)))
               (i32.store8 offset=128 (local.get $i) (call $fibonacci (local.get $i)))
               (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 8)))))"#,
    );
    assert_eq!(run(&wasm).unwrap().frame().pixels[..16], [0, 1, 3, 6, 10, 15, 21, 28, 0, 1, 1, 2, 3, 5, 8, 13]);
    // A trial's own run puts nothing in line, and a candidate's does.
    let trial = Trial::run(&wasm).unwrap();
    assert_eq!(trial.compare(&wasm), Ok(trial.work()));
}

#[test]
fn more_sines_than_go_in_line_are_as_exact() {
    let angles = (0..150u8).map(|index| f32::from(index) * 7.3);
    let store = |(angle, at): (f32, usize)| format!("(f32.store (i32.const {at}) (call $sin (f32.const {angle})))");
    let body: String = angles.clone().zip((120..).step_by(4)).map(store).collect();
    let expected: Vec<u8> = angles.flat_map(|angle| (libm::sin(angle.into()) as f32).to_le_bytes()).collect();
    assert_eq!(run(&upd(&body)).unwrap().frame().pixels[..expected.len()], expected);
}

#[test]
fn sound_is_apart_from_the_picture_only_if_it_cannot_read_the_registers() {
    let follows = |fields: &str| Program::compile(&module(fields)).unwrap().sound_follows_picture();
    let snd = |body| {
        format!(
            r#"(func (export "snd") (param i32) (result f32) (call $voice (local.get 0)))
              (func $voice (param i32) (result f32) {body})"#
        )
    };
    assert!(follows(""));
    assert!(follows(&snd("(call $sndGes (local.get 0))")));
    assert!(follows(&snd("(f32.load offset=111 (local.get 0))")));
    assert!(!follows(&snd("(f32.load offset=112 (local.get 0))")));
    assert!(!follows(&snd("(call $sin (call $time))")));
}
