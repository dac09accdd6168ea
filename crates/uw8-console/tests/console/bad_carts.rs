//! Traps, endless loops and limits.

use uw8_console::{Cause, Fault, LoadError, Program, Stage};

use crate::{module, run, upd};

fn fault(wasm: &[u8]) -> (Stage, Cause) {
    run(wasm).err().map(|Fault { stage, cause }| (stage, cause)).unwrap()
}

#[test]
fn each_trap_has_its_cause() {
    for (body, cause) in [
        ("(i32.store (i32.const 0x3fffd) (i32.const 0))", Cause::OutOfBounds),
        ("(drop (i32.load offset=0xffffffff (i32.const -1)))", Cause::OutOfBounds),
        ("(memory.fill (i32.const 0) (i32.const 0) (i32.const -1))", Cause::OutOfBounds),
        ("(call $playNote (i32.const -1) (i32.const 1))", Cause::OutOfBounds),
        ("(drop (i32.rem_u (i32.const 1) (i32.const 0)))", Cause::DivisionByZero),
        ("(drop (i32.trunc_f32_s (f32.const nan)))", Cause::NoInteger),
        ("unreachable", Cause::Unreachable),
        ("(call 8)", Cause::Recursion),
    ] {
        assert_eq!(fault(&upd(body)), (Stage::Upd(5), cause), "{body}");
    }
}

#[test]
fn each_trap_has_its_stage() {
    for (fields, stage) in [
        (r#"(func (export "start") unreachable)"#, Stage::Start),
        ("(func $boot unreachable) (start $boot)", Stage::Setup),
        (r#"(data (i32.const 0x3ffff) "ab")"#, Stage::Setup),
        (r#"(func (export "snd") (param i32) (result f32) unreachable)"#, Stage::Snd(5)),
    ] {
        assert_eq!(fault(&module(fields)).0, stage, "{fields}");
    }
}

#[test]
fn an_endless_loop_ends_wherever_it_runs_and_whatever_it_calls() {
    let far_line = "(call $line (f32.const -2e9) (f32.const 0) (f32.const -1) (f32.const 0) (i32.const 1))";
    for (fields, stage) in [
        (r#"(func (export "start") (loop (drop (call $sin (f32.const 1))) (br 0)))"#, Stage::Start),
        (r#"(func (export "upd") (loop (call $cls (i32.const 0)) (br 0)))"#, Stage::Upd(5)),
        (&format!(r#"(func (export "upd") {far_line})"#), Stage::Upd(5)),
        (
            r#"(func (export "upd") (loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 99999)) (br 0)))"#,
            Stage::Upd(5),
        ),
        (
            r#"(func $f (export "snd") (param i32) (result f32) (drop (call $time)) (return_call $f (i32.const 0)))"#,
            Stage::Snd(5),
        ),
    ] {
        assert_eq!(fault(&module(fields)), (stage, Cause::Endless), "{fields}");
    }
}

#[test]
fn a_modules_own_memory_is_apart_from_the_screen_and_limited() {
    let own = |pages: u32| {
        let body = "(i32.store8 (i32.const 120) (i32.const 9))
            (if (i32.ne (memory.grow (i32.const 60000)) (i32.const -1)) (then unreachable))";
        wat::parse_str(format!(r#"(memory {pages}) (func (export "upd") {body})"#)).unwrap()
    };
    assert_eq!(run(&own(17)).unwrap().frame().pixels[0], 0);
    assert_eq!(fault(&own(60_000)).0, Stage::Setup);
    assert_eq!(fault(&module("(table 9000000 funcref)")).0, Stage::Setup);
}

#[test]
fn what_microw8_refuses_does_not_load() {
    let foreign = wat::parse_str(r#"(import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))"#).unwrap();
    for wasm in [&foreign[..], &upd("")[..20], b""] {
        assert!(matches!(Program::compile(wasm), Err(LoadError::Refused(_))));
    }
}

#[test]
fn debug_output_is_bounded() {
    let body = "(local i32) (loop (call $log (i32.const 65))
        (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 99999))))";
    assert_eq!(run(&upd(body)).unwrap().take_log(), vec![b'A'; 1 << 16]);
}
