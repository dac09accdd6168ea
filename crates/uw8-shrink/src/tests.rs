//! What single moves and whole searches make of small programs. `tools/fuzz` judges them on the real console.

mod cases;
mod machine;
mod whole;

use crate::analysis::{annotate, summarize};
use crate::ir::{Program, Writer, read};
use crate::module;

/// The module for the fields of a WAT text, after imports of the memory and of every platform call.
fn assemble(fields: &str) -> Vec<u8> {
    let import = |function: &uw8_cart::api::Function| {
        let name = |ty| if ty == uw8_cart::api::Type::I32 { "i32" } else { "f32" };
        let params: String = function.params.iter().map(|param| format!("(param {})", name(param.ty()))).collect();
        let result = function.result.map(|ty| format!("(result {})", name(ty))).unwrap_or_default();
        format!(r#"(import "env" "{0}" (func ${0} {params} {result}))"#, function.name)
    };
    let imports: String = uw8_cart::api::FUNCTIONS.iter().map(import).collect();
    let text = format!(r#"(module (import "env" "memory" (memory 4)) {imports} {fields})"#);
    uw8_cart::normalize(&wat::parse_str(&text).unwrap_or_else(|error| panic!("{error}"))).expect("a valid module")
}

/// The program as the search has it before its first move.
fn program_of(wasm: &[u8]) -> Program {
    let mut program = read(wasm, None).expect("a valid module").expect("a module that can be searched");
    module::edit_funcs(&mut program, |_, view| Some(view.func.clone()));
    module::prune(&mut program);
    summarize(&mut program);
    annotate(&mut program);
    program
}

/// The whole module of a program, which need not be valid.
fn module_of(program: &Program) -> Result<Vec<u8>, uw8_cart::Error> {
    let mut cart = vec![uw8_cart::Format::Sections as u8];
    Writer::default().program(program, &mut cart);
    uw8_cart::load(&cart)
}

/// A module as text, without what it takes from the base module.
fn listing(wasm: &[u8]) -> String {
    let text = wasmprinter::print_bytes(wasm).expect("a module that loads");
    let own = text.lines().filter(|line| !line.contains("(type (;") && !line.contains("(import"));
    own.map(|line| format!("{line}\n")).collect()
}
