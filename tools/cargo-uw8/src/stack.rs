//! Works out from LLVM's function prologues how deep a module's stack can get.

use anyhow::Result;
use wasmparser::{ElementItems, FunctionBody, Operator, Parser, Payload, TypeRef};

/// The global that the linker makes the stack pointer.
pub const STACK_POINTER: u32 = 0;

/// A module's use of its stack.
pub struct Usage {
    /// The most bytes that it can hold, unless recursion or an unfamiliar prologue leaves that open.
    pub depth: Option<u64>,
    /// How many functions the module has, with its imports.
    pub functions: u32,
}

#[derive(Default)]
struct Function {
    frame: u64,
    has_unknown_frame: bool,
    callees: Vec<u32>,
    calls_indirectly: bool,
}

/// Measures a module as the linker left it.
pub fn usage(wasm: &[u8]) -> Result<Usage> {
    let mut functions = Vec::new();
    let mut in_table = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(section) => {
                let imported = section.into_imports().flatten().filter(|import| matches!(import.ty, TypeRef::Func(_)));
                functions.extend(imported.map(|_| Function::default()));
            }
            Payload::ElementSection(section) => {
                for element in section {
                    if let ElementItems::Functions(indices) = element?.items {
                        in_table.extend(indices.into_iter().flatten());
                    }
                }
            }
            Payload::CodeSectionEntry(body) => functions.push(read(&body)?),
            _ => {}
        }
    }
    for function in functions.iter_mut().filter(|function| function.calls_indirectly) {
        function.callees.extend(&in_table);
    }
    Ok(Usage { depth: deepest(&functions), functions: functions.len() as u32 })
}

fn read(body: &FunctionBody<'_>) -> Result<Function> {
    use Operator::*;
    let mut operators = body.get_operators_reader()?.into_iter().collect::<Result<Vec<_>, _>>()?;
    // A prologue may keep copies of the pointer, which do not bear on its size.
    operators.retain(|operator| !matches!(operator, LocalTee { .. }));
    let mut function = Function::default();
    for position in 0..operators.len() {
        match &operators[position..] {
            [GlobalGet { global_index: STACK_POINTER }, I32Const { value: size @ 0.. }, I32Sub, rest @ ..] => {
                let alignment = match rest {
                    [I32Const { value: mask @ ..0 }, I32And, ..] => mask.unsigned_abs(),
                    _ => 0,
                };
                function.frame += *size as u64 + u64::from(alignment);
            }
            [GlobalGet { global_index: STACK_POINTER }, ..] => function.has_unknown_frame = true,
            [Call { function_index } | ReturnCall { function_index }, ..] => function.callees.push(*function_index),
            [CallIndirect { .. } | ReturnCallIndirect { .. }, ..] => function.calls_indirectly = true,
            _ => {}
        }
    }
    Ok(function)
}

/// The longest path through the call graph, by Bellman and Ford: it settles unless a cycle holds a frame.
fn deepest(functions: &[Function]) -> Option<u64> {
    if functions.iter().any(|function| function.has_unknown_frame) {
        return None;
    }
    let mut depths = vec![0; functions.len()];
    for _ in 0..=functions.len() {
        let below = |function: &Function| function.callees.iter().map(|&callee| depths[callee as usize]).max();
        let deeper: Vec<u64> = functions.iter().map(|function| function.frame + below(function).unwrap_or(0)).collect();
        if deeper == depths {
            return Some(depths.into_iter().max().unwrap_or(0));
        }
        depths = deeper;
    }
    None
}
