//! The console through its public interface. Its exactness is tested in `tools/official`.

mod bad_carts;
mod linking;
mod trial;

use uw8_console::{Console, Fault, Font, Input, Program, Speaker};

/// A module with the console's memory and some calls.
fn module(fields: &str) -> Vec<u8> {
    let imports = r#"
        (import "env" "memory" (memory 4))
        (import "env" "sin" (func $sin (param f32) (result f32)))
        (import "env" "time" (func $time (result f32)))
        (import "env" "cls" (func $cls (param i32)))
        (import "env" "line" (func $line (param f32 f32 f32 f32 i32)))
        (import "env" "isButtonPressed" (func $pressed (param i32) (result i32)))
        (import "env" "playNote" (func $playNote (param i32 i32)))
        (import "env" "sndGes" (func $sndGes (param i32) (result f32)))
        (import "env" "logChar" (func $log (param i32)))"#;
    wat::parse_str(format!("{imports}{fields}")).unwrap()
}

fn upd(body: &str) -> Vec<u8> {
    module(&format!(r#"(func (export "upd") {body})"#))
}

/// Runs frame 5 with its sound.
fn run(wasm: &[u8]) -> Result<Console, Fault> {
    let (program, font) = (Program::compile(wasm).unwrap(), Font::stand_in());
    let mut console = Console::start(&program, &font)?;
    console.step(Input::at(5))?;
    Speaker::start(&program, &font)?.play(Input::at(5), &console.registers())?;
    Ok(console)
}
