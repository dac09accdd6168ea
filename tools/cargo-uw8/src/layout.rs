//! Fits the linker's module into the console's memory.
//!
//! Statics start at the bottom of user memory and the stack comes down from the top, so each has all the room that
//! the other leaves. The module is linked with a memory of its own, which becomes the import here: for an imported
//! one the linker would add code to clear the statics, and the console has cleared them already.

use anyhow::{Context, Result, ensure};
use uw8_cart::api::memory;
use uw8_cart::base;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, Function, FunctionSection, GlobalSection, ImportSection, Instruction, Module,
    RawSection, TypeSection, ValType,
};
use wasmparser::{ExternalKind, Global, Operator, Parser, Payload};

use crate::stack::{self, STACK_POINTER};

/// What a function that calls no other may use below the stack pointer without moving it.
const RED_ZONE: u32 = 128;

/// Returns the module with the console's memory, and its stack at the top of that.
///
/// A stack that cannot fit is refused. One whose depth only the run can tell gets a check that traps, as a last
/// function that is called in place of each `global.set` of the stack pointer.
pub fn place(wasm: &[u8]) -> Result<Vec<u8>> {
    let statics_end = statics_end(wasm)?;
    let (statics, user) = (statics_end.saturating_sub(memory::USER.start), memory::USER.len());
    ensure!(
        statics_end <= memory::SIZE,
        "its statics take {statics} bytes, and user memory has {user}; make its arrays smaller"
    );
    let room = memory::SIZE - statics_end;
    let usage = stack::usage(wasm)?;
    if let Some(depth) = usage.depth {
        ensure!(
            depth <= room.into(),
            "its stack would overflow: it needs {depth} bytes, and {statics} bytes of statics leave {room} of user \
             memory; make its local arrays smaller, or pass them by reference"
        );
    }
    let check = usage.depth.is_none().then_some(StackCheck { index: usage.functions, limit: statics_end + RED_ZONE });
    rewrite(wasm, check)
}

/// The value of the exported `__data_end`.
fn statics_end(wasm: &[u8]) -> Result<u32> {
    let mut globals: Vec<Global<'_>> = Vec::new();
    let mut end = None;
    let mut has_entry_point = false;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::GlobalSection(section) => globals = section.into_iter().collect::<Result<_, _>>()?,
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    has_entry_point |= uw8_cart::ENTRY_POINTS.contains(&export.name);
                    if (export.name, export.kind) == ("__data_end", ExternalKind::Global)
                        && let Some(global) = globals.get(export.index as usize)
                        && let Operator::I32Const { value } = global.init_expr.get_operators_reader().read()?
                    {
                        end = Some(value as u32);
                    }
                }
            }
            _ => {}
        }
    }
    ensure!(has_entry_point, "it exports none of `upd`, `snd` and `start`; declare them, as in `intro!(upd);`");
    end.context("the linker did not say where the statics end")
}

#[derive(Clone, Copy)]
struct StackCheck {
    /// The function index of the check.
    index: u32,
    /// The lowest stack pointer that is safe.
    limit: u32,
}

impl StackCheck {
    fn function(self) -> Function {
        let mut function = Function::new([]);
        let mut code = function.instructions();
        code.local_get(0).i32_const(self.limit as i32).i32_lt_s().if_(BlockType::Empty).unreachable().end();
        code.local_get(0).global_set(STACK_POINTER).end();
        function
    }
}

fn rewrite(wasm: &[u8], check: Option<StackCheck>) -> Result<Vec<u8>> {
    let mut copy = RoundtripReencoder;
    let mut module = Module::new();
    let mut imports = ImportSection::new();
    let mut check_type = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::TypeSection(section) => {
                let mut types = TypeSection::new();
                copy.parse_type_section(&mut types, section)?;
                check_type = types.len();
                types.ty().function([ValType::I32], []);
                module.section(&types);
            }
            Payload::ImportSection(section) => copy.parse_import_section(&mut imports, section)?,
            Payload::FunctionSection(section) => {
                let mut functions = FunctionSection::new();
                copy.parse_function_section(&mut functions, section)?;
                if check.is_some() {
                    functions.function(check_type);
                }
                module.section(imports.import("env", "memory", base::MEMORY)).section(&functions);
            }
            Payload::GlobalSection(section) => {
                let mut globals = GlobalSection::new();
                for (index, global) in (0..).zip(section) {
                    let global = global?;
                    let is_stack_pointer = index == STACK_POINTER && global.ty.mutable;
                    let top = ConstExpr::i32_const(memory::SIZE as i32);
                    let value = if is_stack_pointer { top } else { copy.const_expr(global.init_expr)? };
                    globals.global(copy.global_type(global.ty)?, &value);
                }
                module.section(&globals);
            }
            Payload::CodeSectionStart { range, .. } => {
                let mut code = CodeSection::new();
                for body in wasmparser::CodeSectionReader::new(wasmparser::BinaryReader::new(&wasm[range], 0))? {
                    code.function(&checked(&body?, check)?);
                }
                if let Some(check) = check {
                    code.function(&check.function());
                }
                module.section(&code);
            }
            Payload::MemorySection(_) | Payload::CustomSection(_) => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    module.section(&RawSection { id, data: &wasm[range] });
                }
            }
        }
    }
    Ok(module.finish())
}

/// A function that moves the stack pointer only through the check, if there is one.
fn checked(body: &wasmparser::FunctionBody<'_>, check: Option<StackCheck>) -> Result<Function> {
    let mut function = RoundtripReencoder.new_function_with_parsed_locals(body)?;
    for operator in body.get_operators_reader()? {
        function.instruction(&match (operator?, check) {
            (Operator::GlobalSet { global_index: STACK_POINTER }, Some(check)) => Instruction::Call(check.index),
            (operator, _) => RoundtripReencoder.instruction(operator)?,
        });
    }
    Ok(function)
}
