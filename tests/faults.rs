//! The modules in `faults/`, each of which tempts a packer into a cart that plays differently.

use std::fs;

use uw8_console::{Cause, Console, Font, Frame, Input, Program, Registers, Speaker, Trial};

use crate::support::{Run, Sandbox, checkout};

/// The one frame in which most of the modules do anything. None of the trial's regular stretches holds it.
const RARE_FRAME: u32 = 7777;
/// The frame whose time is 1500 ms, which is when the others make a sound.
const RARE_SOUND: u32 = 90;

fn source(name: &str) -> String {
    fs::read_to_string(checkout().join(format!("tests/faults/{name}.wat"))).unwrap()
}

/// A module that has been through `pack`.
struct Packed {
    sandbox: Sandbox,
    run: Run,
    /// What the loader makes of the cart.
    module: Vec<u8>,
}

impl Packed {
    fn of(name: &str) -> Self {
        let sandbox = Sandbox::empty();
        sandbox.write("in.wat", source(name));
        let run = sandbox.run("pack in.wat out.uw8 --effort 1").succeeds();
        assert!(!run.stderr.contains("bug"), "{}", run.stderr);
        Self { module: uw8_cart::load(&sandbox.read("out.uw8")).unwrap(), sandbox, run }
    }

    fn text(&self) -> String {
        wasmprinter::print_bytes(&self.module).unwrap()
    }

    fn samples(&self, frame: u32) -> Vec<f32> {
        let mut speaker = Speaker::start(&Program::compile(&self.module).unwrap(), &Font::stand_in()).unwrap();
        speaker.play(Input::at(frame), &Registers::default()).unwrap()
    }
}

fn play(module: &[u8], frame: u32) -> Result<Frame, Cause> {
    let mut console = Console::start(&Program::compile(module).unwrap(), &Font::stand_in()).unwrap();
    console.limit_work(100_000_000);
    console.step(Input::at(frame)).map(|()| console.frame()).map_err(|fault| fault.cause)
}

fn only_colour(frame: &Frame) -> u8 {
    assert!(frame.pixels.iter().all(|&index| index == frame.pixels[0]));
    frame.pixels[0]
}

#[test]
fn text_is_printed_before_the_font_is_changed() {
    let in_the_old_font = source("font-order").replace("(i32.store (i32.const 0x13608) (i32.const -1))", "");
    let expected = play(&wat::parse_str(in_the_old_font).unwrap(), RARE_FRAME).unwrap();
    assert!(expected.pixels.contains(&15));
    assert_eq!(play(&Packed::of("font-order").module, RARE_FRAME).unwrap().difference(&expected), None);
}

#[test]
fn traps_and_endless_loops_stay() {
    for (name, cause) in [
        ("lost-trap-load", Cause::OutOfBounds),
        ("lost-trap-trunc", Cause::NoInteger),
        ("loop-before-unreachable", Cause::Endless),
    ] {
        let packed = Packed::of(name);
        assert_eq!(play(&packed.module, RARE_FRAME).err(), Some(cause.clone()), "{name}");
        if cause != Cause::Endless {
            packed.run.says("`upd` failed in frame 7777");
        }
    }
}

#[test]
fn the_trial_alone_rejects_a_cart_that_goes_wrong_in_one_frame() {
    let (print, store) = ("(call $printString (i32.const 0x14000))", "(i32.store (i32.const 0x13608) (i32.const -1))");
    for (name, right, wrong) in [
        ("font-order", &format!("{print} {store}")[..], &format!("{store} {print}")[..]),
        ("lost-trap-load", "(drop (i32.load offset=260000 (i32.load (i32.const 72))))", ""),
        ("lost-trap-trunc", "(drop (i32.trunc_f32_u (f32.const -1)))", ""),
    ] {
        let [module, changed] = [right, wrong].map(|code| wat::parse_str(source(name).replace(right, code)).unwrap());
        let trial = Trial::run(&module).unwrap();
        assert!(trial.compare(&module).is_ok());
        let difference = trial.compare(&changed).expect_err(name).to_string();
        assert!(difference.contains("7777"), "{difference}");
    }
}

#[test]
fn an_entry_point_of_another_type_gets_what_javascript_gives_it() {
    let mended = |name: &str| {
        let packed = Packed::of(name);
        packed.sandbox.write("in.uw8", wat::parse_str(source(name)).unwrap());
        packed.sandbox.run("check in.uw8").exits(2).says("the native player never calls").says("pack");
        packed.sandbox.run("check out.uw8").succeeds().without_warnings();
        assert!(packed.run.stderr.contains("the cart is mended"), "{name}");
        packed
    };
    let first = (RARE_SOUND * 88_200 / 60) as f32;
    assert_eq!(mended("entry-snd-extra-param").samples(RARE_SOUND)[..2], [first, first + 1.0]);
    let sine = mended("entry-snd-f64-param").samples(RARE_SOUND)[0];
    assert!((sine - first.sin()).abs() < 1e-6, "{sine}");
    assert_eq!(mended("entry-snd-f64-result").samples(0)[128], 0.25);
    // The missing argument is NaN, which differs from itself.
    assert_eq!(only_colour(&play(&mended("entry-upd-f64-param").module, RARE_FRAME).unwrap()), 1);
    assert_eq!(only_colour(&play(&mended("entry-upd-result").module, 0).unwrap()), 5);
}

#[test]
fn a_module_with_nothing_to_search_is_packed() {
    for name in ["data-only", "empty", "memory-size", "simd"].map(|kind| format!("endless-search-{kind}")) {
        Packed::of(&name).sandbox.run("diff in.wat out.uw8").succeeds();
    }
}

#[test]
fn a_module_with_types_of_its_own_and_no_imports_is_packed() {
    assert_eq!(Packed::of("own-types-no-imports").samples(0)[0], 3.0);
}

#[test]
fn a_start_that_is_slow_or_needs_the_clock_does_not_run_twice() {
    for name in ["start-divides", "start-heavy"] {
        assert!(Packed::of(name).text().contains(r#"(export "start""#), "{name}");
    }
}

#[test]
fn what_differs_between_players_is_said() {
    Packed::of("start-reads-clock").run.says("differs from player to player; read them in `upd`");
    Packed::of("snd-traps").run.says("the web player's sound ends there").says("the native player plays a 0");
}

#[test]
fn an_extended_constant_is_worked_out() {
    let packed = Packed::of("extended-constant");
    assert_eq!(play(&packed.module, 0).unwrap().pixels[3..6], [0, 15, 0]);
    wasmparser::Validator::new_with_features(wasmparser::WasmFeatures::WASM2).validate_all(&packed.module).unwrap();
    packed.run.says("the native player refuses its extended constant expressions");
}

#[test]
fn no_loop_gets_parameters_and_no_limit_is_as_good_as_a_far_one() {
    let packed = Packed::of("loop-parameters");
    let text = packed.text();
    let loops: Vec<_> = text.lines().filter(|line| line.trim().starts_with("loop")).collect();
    assert!(!loops.is_empty() && loops.iter().all(|line| !line.contains("param")), "{loops:?}");

    let [unlimited, far] = ["inf", "1000"].map(|slowdown| {
        packed.sandbox.run(&format!("pack in.wat out.uw8 --effort 1 --slowdown {slowdown}")).succeeds();
        packed.sandbox.read("out.uw8")
    });
    assert_eq!(unlimited, far);
}

/// A plain module that shows colour 0, with `padding` bytes of `filler` in a section that packing drops.
fn padded(padding: usize, filler: char) -> Vec<u8> {
    let padding = filler.to_string().repeat(padding);
    wat::parse_str(format!(r#"(module (func (export "upd")) (@custom "padding" "{padding}"))"#)).unwrap()
}

#[test]
fn a_cart_that_the_web_player_cannot_load_fails_the_check() {
    let sandbox = Sandbox::empty();
    let overhead = padded(200_000, ' ').len() - 200_000;
    let check = |bytes: usize| {
        sandbox.write("large.uw8", padded(bytes - overhead, ' '));
        sandbox.run("check large.uw8")
    };
    check(246_272).succeeds();
    check(246_273).exits(2).says("246272");
}

#[test]
fn the_red_that_a_large_module_leaves_in_colour_zero_is_seen_and_kept() {
    let sandbox = Sandbox::empty();
    sandbox.write("small.wasm", padded(0, 'z'));
    sandbox.write("large.wasm", padded(80_000, 'z'));
    sandbox.run("diff small.wasm large.wasm").exits(1);
    sandbox.run("pack large.wasm out.uw8 --effort 0").succeeds();
    sandbox.run("diff large.wasm out.uw8").succeeds();
    assert_eq!(play(&uw8_cart::load(&sandbox.read("out.uw8")).unwrap(), 0).unwrap().palette[0], [b'z', 0x10, 0x13]);
}
