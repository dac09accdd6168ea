//! The SDK, compiled as `build` compiles it and run on the console.

use cargo_uw8::target::Target;
use uw8_cart::api;
use uw8_console::{Console, Fault, Font, Input, Program, Speaker};

use crate::support::Sandbox;

/// The module of an intro with this source.
fn compile(source: &str) -> Vec<u8> {
    let project = Sandbox::project();
    project.write("src/lib.rs", source);
    Target::find(project.path("").to_str().unwrap()).unwrap().module().unwrap()
}

fn intro(items: &str) -> Vec<u8> {
    compile(&format!("#![no_std]\n#![forbid(unsafe_code)]\nuse microw8::*;\n{items}"))
}

/// The first pixels after some frames.
fn pixels<const N: usize>(module: &[u8], frames: u32) -> Result<[u8; N], Fault> {
    let mut console = Console::start(&Program::compile(module).unwrap(), &Font::stand_in())?;
    (0..frames).try_for_each(|frame| console.step(Input::at(frame)))?;
    Ok(console.frame().pixels[..N].try_into().unwrap())
}

fn text(module: &[u8]) -> String {
    wasmprinter::print_bytes(module).unwrap()
}

#[test]
fn every_call_takes_the_same_instructions_as_a_bare_import() {
    let instructions = |source| {
        let mut lines: Vec<_> = text(&compile(source)).lines().map(|line| line.trim().to_owned()).collect();
        lines.sort();
        lines
    };
    let through_sdk = instructions(include_str!("sdk/every_call.rs"));
    assert_eq!(through_sdk, instructions(include_str!("sdk/every_import.rs")));
    for (index, function) in api::FUNCTIONS.iter().enumerate() {
        assert!(through_sdk.contains(&format!("call {index}")), "{} is not called", function.name);
    }
}

#[test]
fn float_operations_are_scalar_instructions() {
    let module = intro(
        "intro!(upd);
        fn upd() {
            let x = time() + 2.5;
            let results = [sqrt(x + 6.5), floor(x), ceil(x), trunc(-x), round(x), min(x, 1.0), max(x, 7.0)];
            (0..).zip(results).for_each(|(index, result)| SCREEN.set(index, int(result)));
        }",
    );
    assert_eq!(pixels(&module, 1).unwrap(), [3, 2, 3, 254, 2, 1, 7]);
    let text = text(&module);
    for instruction in ["sqrt", "floor", "ceil", "trunc\n", "nearest", "min", "max"] {
        assert!(text.contains(&format!("f32.{instruction}")), "no {instruction} in {text}");
    }
    assert!(!text.contains("v128") && !text.contains("x4"), "{text}");
}

#[test]
fn state_and_low_memory_last_from_start_through_the_frames() {
    let module = intro(
        "intro!(state: i32 = 5, start, upd);
        fn start(count: &mut i32) { *count *= 10; }
        fn upd(count: &mut i32) {
            *count += 1;
            LOW_MEMORY.set(0, LOW_MEMORY.get(0) + 2);
            SCREEN.set(0, *count);
            SCREEN.set(1, LOW_MEMORY.get(0));
        }",
    );
    assert_eq!(pixels(&module, 3).unwrap(), [53, 6]);
}

#[test]
fn an_index_past_a_region_traps() {
    let module = intro("intro!(upd); fn upd() { SCREEN.set(WIDTH * HEIGHT - 1 + frame(), 1); }");
    assert!(pixels::<0>(&module, 1).is_ok());
    assert!(pixels::<0>(&module, 2).is_err());
}

#[test]
fn a_panic_traps_and_links_no_message() {
    let module = intro(r#"intro!(upd); fn upd() { assert!(frame() < 1, "frame {} is late", frame()); }"#);
    assert!(pixels::<0>(&module, 1).is_ok());
    assert!(pixels::<0>(&module, 2).is_err());
    assert!(!text(&module).contains("(data"), "{}", text(&module));
}

#[test]
fn a_chip_in_the_state_plays_like_the_console_s_own() {
    let sound = |snd: &str| {
        let module = intro(&format!(
            "intro!(state: Chip = Chip::SILENT, upd, snd);
            fn upd(_: &mut Chip) {{ play_note(0, 60); }}
            fn snd(chip: &mut Chip, index: i32) -> f32 {{
                chip.registers = core::array::from_fn(|n| SOUND_REGISTERS.get(n as i32) as u8);
                {snd}(index)
            }}"
        ));
        let (program, font) = (Program::compile(&module).unwrap(), Font::stand_in());
        let mut console = Console::start(&program, &font).unwrap();
        console.step(Input::at(0)).unwrap();
        Speaker::start(&program, &font).unwrap().play(Input::at(0), &console.registers()).unwrap()
    };
    let own = sound("snd_ges");
    assert!(own.iter().any(|&sample| sample != 0.0));
    assert_eq!(sound("chip.sample"), own);
}

#[test]
fn a_text_scale_out_of_range_counts_as_one_and_takes_no_character() {
    let module = intro(
        "intro!(upd);
        fn upd() {
            cls(0);
            set_text_scale(3);
            set_text_scale([1, 0, -1, 17, 256, 0x4102, i32::MIN, 16][frame() as usize & 7]);
            print_string(c\"AB\");
        }",
    );
    let screen = |frame: u32| pixels::<{ 320 * 16 }>(&module, frame + 1).unwrap();
    let plain = screen(0);
    for frame in 1..7 {
        assert!(screen(frame) == plain, "frame {frame}");
    }
    assert!(screen(7) != plain);
}

/// Holds the table "Drawing off the screen" of docs/sdk.md to the console.
#[test]
fn drawing_calls_trap_where_the_docs_say() {
    let traps = |call: &str| {
        let (name, floats) = call.split_once(' ').unwrap();
        let parameters = floats.split(' ').map(|_| "f32 ").collect::<String>();
        let arguments = floats.split(' ').map(|float| format!("(f32.const {float})")).collect::<String>();
        let source = format!(
            r#"(import "env" "{name}" (func $draw (param {parameters} i32)))
               (func (export "upd") (call $draw {arguments} (i32.const 1)))"#
        );
        pixels::<0>(&uw8_cart::normalize(&wat::parse_str(source).unwrap()).unwrap(), 1).is_err()
    };
    for (call, expected) in [
        ("rectangle -1e9 -1e9 2e9 2e9", false),
        ("rectangle 0 0 3e9 1", true),
        ("rectangle nan 0 1 1", true),
        ("rectangle inf 0 -1 1", false),
        ("rectangle 0 0 nan 1", false),
        ("rectangleOutline -1e9 0 2e9 9", false),
        ("rectangleOutline 0 0 nan 1", true),
        ("circle 0 0 1e9", false),
        ("circle 0 inf 9", true),
        ("circle 0 0 3e9", true),
        ("circle inf 9 9", true),
        ("circle inf -99 9", false),
        ("circleOutline 0 0 1e9", false),
        ("circleOutline inf -99 9", true),
        ("line -1e9 9 1e9 9", false),
        ("line 0 0 9 nan", true),
        ("line -3e9 0 -9 9", true),
    ] {
        assert_eq!(traps(call), expected, "{call}");
    }
}
