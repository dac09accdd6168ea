//! What a trial notices, and what it counts.

use uw8_cart::api;
use uw8_cart::work::opcode_cost;
use uw8_console::{Input, Stage, Trial, Work};

use crate::{module, upd};

fn snd(body: &str) -> Vec<u8> {
    module(&format!(r#"(func (export "snd") (param i32) (result f32) {body})"#))
}

fn when(condition: &str, action: &str) -> Vec<u8> {
    upd(&format!("(if {condition} (then {action}))"))
}

fn in_frame(frame: u32) -> String {
    format!("(i32.eq {FRAME} (i32.const {frame}))")
}

/// A cart whose every frame takes more work than a trial allows itself, and then does `rest`.
fn heavy(rest: &str) -> Vec<u8> {
    upd(&format!(
        "(local i32) (loop (drop (call $sin (f32.const 1)))
           (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 20000000)))) {rest}"
    ))
}

const PAINT: &str = "(i32.store8 (i32.const 441) (i32.const 3))";
const FRAME: &str = "(i32.load (i32.const 72))";
const PAD: &str = "(i32.load (i32.const 68))";
const LATE: &str = "(f32.gt (call $time) (f32.const 55))";

#[test]
fn it_names_the_first_difference() {
    let trial = Trial::run(&upd("")).unwrap();
    for (candidate, difference) in [
        (upd(PAINT), "frame 0: 1 pixel differs, at (1, 1): index 0 against 3"),
        (when(&in_frame(70), PAINT), "frame 70:"),
        (when(LATE, PAINT), "frame 3517:"),
        (when("(call $pressed (i32.const 29))", PAINT), "frame 173 with gamepad 0xffffffff:"),
        (upd("(i32.store8 (i32.const 0x13000) (i32.const 9))"), "frame 0: palette entry 0"),
        (upd("(call $log (i32.const 65))"), "frame 0: the debug output is \"\" against \"A\""),
        (upd("(call $playNote (i32.const 0) (i32.const 60))"), "frame 0: the sound registers differ"),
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
    assert_eq!(trial.faults().next().unwrap().stage, Stage::Upd(3517));
    assert!(trial.compare(&when(LATE, "(drop (i32.load (i32.const -1)))")).is_ok());
    assert!(trial.compare(&upd("")).unwrap_err().to_string().contains("it goes on"));
}

#[test]
fn a_heavy_module_runs_few_frames_but_still_late_ones_and_buttons() {
    let trial = Trial::run(&heavy("")).unwrap();
    assert_eq!(trial.profile().picture[0], 6);
    for condition in [LATE, "(call $pressed (i32.const 4))"] {
        assert!(trial.compare(&heavy(&format!("(if {condition} (then {PAINT}))"))).is_err(), "{condition}");
    }
}

#[test]
fn the_order_of_a_trap_and_output_counts() {
    let trap = "(drop (i32.load (i32.const -1)))";
    for output in ["(call $log (i32.const 65))", PAINT] {
        let trial = Trial::run(&when(LATE, &format!("{output} {trap}"))).unwrap();
        assert!(trial.compare(&when(LATE, &format!("{output} unreachable"))).is_ok());
        assert!(trial.compare(&when(LATE, &format!("{trap} {output}"))).is_err(), "{output}");
    }
}

#[test]
fn the_sound_goes_on_after_a_trap_as_in_the_native_player() {
    let count = "(i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))";
    let trap = "(drop (i32.div_u (i32.const 1) (local.get 0)))";
    let counter = |first: &str, second: &str| snd(&format!("{first} {second} (f32.load (i32.const 0))"));
    let trial = Trial::run(&counter(count, trap)).unwrap();
    assert_eq!(trial.faults().next().unwrap().stage, Stage::Snd(0));
    assert!(trial.compare(&counter(count, trap)).is_ok());
    assert!(trial.compare(&counter(trap, count)).unwrap_err().to_string().contains("sample 1 "));
}

#[test]
fn it_seeks_out_rare_times_and_buttons() {
    let pressed = |button: u32| format!("(call $pressed (i32.const {button}))");
    let nested = |outer: &str, inner: &str| format!("(if (result i32) {outer} (then {inner}) (else (i32.const 0)))");
    let scaled_time = "(i32.trunc_sat_f32_s (f32.mul (call $time) (f32.const 3)))";
    let counter = "(i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1))) (i32.load (i32.const 0))";
    for condition in [
        in_frame(7777),
        format!("(i32.eqz (i32.xor {FRAME} (i32.const 123456)))"),
        format!("(i32.eq (i32.rem_u {FRAME} (i32.const 1000)) (i32.const 777))"),
        format!("(i64.eq (i64.extend_i32_u (i32.shr_u {FRAME} (i32.const 4))) (i64.const 5000))"),
        "(i32.eq (i32.load (i32.const 64)) (i32.const 654321))".into(),
        "(f32.gt (call $time) (f32.const 5000))".into(),
        "(i32.and (f32.gt (call $time) (f32.const 100)) (f32.lt (call $time) (f32.const 100.1)))".into(),
        format!("(i32.eq {scaled_time} (i32.const 250))"),
        format!("(i32.eq {PAD} (i32.const 0x12003400))"),
        format!("(i32.eq (i32.and (i32.shr_u {PAD} (i32.const 16)) (i32.const 0xfff)) (i32.const 0x5a5))"),
        format!("(i32.and {} (i32.eq {PAD} (i32.const 0x4321)))", in_frame(7777)),
        nested(&format!("(i32.eq {PAD} (i32.const 0x4321))"), &in_frame(7777)),
        nested(&in_frame(7777), &nested(&pressed(3), &nested(&pressed(20), &format!("(i32.eqz {})", pressed(0))))),
        format!("(i32.eq (block (result i32) {counter}) (i32.const 7777))"),
    ] {
        let trial = Trial::run(&when(&condition, PAINT)).unwrap();
        assert_eq!(trial.coverage().percent(), 100, "{condition}");
        assert!(trial.compare(&when(&condition, "")).is_err(), "{condition}");
        assert_eq!(trial.compare(&when(&condition, PAINT)), Ok(trial.work()), "{condition}");
    }
}

#[test]
fn it_seeks_out_rare_samples_and_cases_and_does_so_on_a_heavy_module() {
    let click =
        |level| snd(&format!("(select (f32.const {level}) (f32.const 0) (i32.eq (local.get 0) (i32.const 9876543)))"));
    let scene =
        |action| upd(&format!("(block (block (br_table 1 1 1 0 1 (i32.div_u {FRAME} (i32.const 30000)))) {action})"));
    let slow = |action| heavy(&format!("(if {} (then {action}))", in_frame(7777)));
    for (module, wrong) in [(click(1), click(2)), (scene(PAINT), scene("")), (slow(PAINT), slow(""))] {
        assert!(Trial::run(&module).unwrap().compare(&wrong).is_err());
    }
}

#[test]
fn it_tells_what_it_never_reached() {
    let trial = Trial::run(&when("(i32.load (i32.const 0x20000))", PAINT)).unwrap();
    // The condition and `if` are three operators, and the store with its `end` four.
    assert_eq!((trial.coverage().missed.pop(), trial.coverage().percent()), (Some(3..7), 42));
}

#[test]
fn a_sought_trap_is_told_unless_it_takes_a_jump_back_in_time() {
    let trial = Trial::run(&when(&in_frame(7777), "unreachable")).unwrap();
    assert_eq!((trial.faults().count(), trial.failures().next().unwrap().input), (0, Input::at(7777)));
    assert!(trial.compare(&upd("")).is_err());

    let runs_back = format!("(i32.lt_u {FRAME} (i32.load (i32.const 0)))");
    let steady = upd(&format!("(if {runs_back} (then unreachable)) (i32.store (i32.const 0) {FRAME})"));
    let trial = Trial::run(&steady).unwrap();
    assert_eq!((trial.coverage().percent(), trial.failures().count()), (100, 0));
}

#[test]
fn a_sought_frame_that_does_not_end_is_given_up_and_not_counted() {
    let trial = Trial::run(&when(&in_frame(7777), "(loop (br 0))")).unwrap();
    assert_eq!((trial.faults().count(), trial.failures().count()), (0, 0));
    assert!(trial.coverage().percent() < 100);
}

#[test]
fn it_notices_what_depends_on_the_loaders_leftovers() {
    let copying = |entry: &str, address: u32, padding: usize| {
        let data = format!(r#"(data (i32.const 0x14000) "{}")"#, "x".repeat(padding));
        let copy = format!("(i32.store8 (i32.const 120) (i32.load8_u (i32.const {address})))");
        let trial = Trial::run(&module(&format!(r#"{data} (func (export "{entry}") {copy})"#))).unwrap();
        (trial.start_reads_registers(), trial.reads_own_leftovers())
    };
    assert_eq!(copying("start", 68, 0), (true, false));
    assert_eq!(copying("start", 63, 0), (false, false));
    assert_eq!(copying("upd", 68, 0), (false, false));
    assert_eq!(copying("upd", 0x13c00, 90_000), (false, true));
    assert_eq!(copying("upd", 0x13c00, 70_000), (false, false));
    assert_eq!(copying("upd", 0x13400, 90_000), (false, false));
}

#[test]
fn the_start_section_counts_twice_in_the_work_of_loading() {
    let loading = |fields: &str| Trial::run(&module(&format!("(func $set {PAINT}) {fields}"))).unwrap().work();
    let once = loading(r#"(export "start" (func $set))"#);
    assert_eq!(once, Work { picture: 0, sound: 0, loading: 5 });
    assert_eq!(loading("(start $set)"), Work { loading: 10, ..once });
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
