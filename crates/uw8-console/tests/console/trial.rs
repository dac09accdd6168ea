//! What a trial notices, and what it counts.

use uw8_cart::api;
use uw8_cart::work::opcode_cost;
use uw8_console::{Stage, Trial};

use crate::{module, upd};

fn snd(body: &str) -> Vec<u8> {
    module(&format!(r#"(func (export "snd") (param i32) (result f32) {body})"#))
}

fn when(condition: &str, action: &str) -> Vec<u8> {
    upd(&format!("(if {condition} (then {action}))"))
}

/// A cart whose every frame takes more work than a trial allows itself, and then does `rest`.
fn heavy(rest: &str) -> Vec<u8> {
    upd(&format!(
        "(local i32) (loop (drop (call $sin (f32.const 1)))
           (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 20000000)))) {rest}"
    ))
}

const PAINT: &str = "(i32.store8 (i32.const 441) (i32.const 3))";
const LATE: &str = "(f32.gt (call $time) (f32.const 55))";

#[test]
fn it_names_the_first_difference() {
    let trial = Trial::run(&upd("")).unwrap();
    for (candidate, difference) in [
        (upd(PAINT), "frame 0: 1 pixel differs, at (1, 1): index 0 against 3"),
        (when("(i32.eq (i32.load (i32.const 72)) (i32.const 70))", PAINT), "frame 70:"),
        (when(LATE, PAINT), "frame 3517:"),
        (when("(call $pressed (i32.const 29))", PAINT), "frame 173 with gamepad 0xffffffff:"),
        (upd("(i32.store8 (i32.const 0x13000) (i32.const 9))"), "frame 0: palette entry 0"),
        (upd("(call $log (i32.const 65))"), "frame 0: the debug output is \"\" against \"A\""),
        (upd("(call $playNote (i32.const 0) (i32.const 60))"), "the sound of frame 0: sample"),
        (snd(&format!("(f32.convert_i32_s {LATE})")), "the sound of frame 3517: sample 0 is 0.0 against 1.0"),
        (snd("(f32.const -0)"), "the sound of frame 0: sample 0 is 0.0 against -0.0"),
        (when(LATE, "unreachable"), "frame 3517: `upd` failed in frame 3517"),
        (b"junk".to_vec(), "it does not load"),
    ] {
        let found = trial.compare(&candidate).unwrap_err().to_string();
        assert!(found.starts_with(difference), "{found}");
    }
    assert!(trial.compare(&upd("(i32.store (i32.const 0x14000) (i32.const 1))")).is_ok());
    assert!(trial.compare(&upd("(i32.store8 (i32.const 0x13003) (i32.const 1))")).is_ok());
}

#[test]
fn any_two_nans_are_the_same_sample() {
    assert!(Trial::run(&snd("(f32.const nan)")).unwrap().compare(&snd("(f32.const -nan:0x1234)")).is_ok());
}

#[test]
fn a_trap_is_part_of_what_a_module_does() {
    let trial = Trial::run(&when(LATE, "unreachable")).unwrap();
    assert_eq!(trial.fault().unwrap().stage, Stage::Upd(3517));
    assert!(trial.compare(&when(LATE, "(drop (i32.load (i32.const -1)))")).is_ok());
    assert!(trial.compare(&upd("")).unwrap_err().to_string().contains("it goes on"));
}

#[test]
fn a_heavy_module_runs_few_frames_but_still_late_ones_and_buttons() {
    let trial = Trial::run(&heavy("")).unwrap();
    assert_eq!(trial.profile().picture[0], 4);
    for condition in [LATE, "(call $pressed (i32.const 4))"] {
        assert!(trial.compare(&heavy(&format!("(if {condition} (then {PAINT}))"))).is_err(), "{condition}");
    }
}

#[test]
fn the_profile_counts_each_operator_and_adds_up_to_the_work() {
    // Each operator's text, opcode, and runs in a frame.
    let operators: [(&str, u8, u64); 17] = [
        ("loop", 0x03, 1),
        ("local.get 0", 0x20, 3),
        ("if", 0x04, 3),
        ("call $time", 0x10, 2),
        ("drop", 0x1a, 2),
        ("end", 0x0b, 2),
        ("local.get 0", 0x20, 3),
        ("i32.const 1", 0x41, 3),
        ("i32.add", 0x6a, 3),
        ("local.tee 0", 0x22, 3),
        ("i32.const 3", 0x41, 3),
        ("i32.ne", 0x47, 3),
        ("br_if 0", 0x0d, 3),
        ("end", 0x0b, 1),
        ("return", 0x0f, 1),
        ("unreachable", 0x00, 0),
        ("", 0x0b, 0),
    ];
    let trial = Trial::run(&upd(&format!("(local i32) {}", operators.map(|(text, ..)| text).join(" ")))).unwrap();
    let frames = trial.profile().picture[0];
    assert_eq!(frames, 240);
    assert_eq!(trial.profile().picture, operators.map(|(.., runs)| runs * frames));
    assert_eq!(trial.profile().sound, [0; 17]);
    let instructions: u64 = operators.iter().map(|&(_, opcode, runs)| runs * u64::from(opcode_cost(opcode))).sum();
    let time = u64::from(api::FUNCTIONS[api::index_of("time").unwrap() as usize].work);
    assert_eq!((trial.work().picture, trial.work().sound), ((instructions + 2 * time) * frames, 0));
}
