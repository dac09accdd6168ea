//! Reads a module's sections into a [`Program`].

use std::sync::Arc;

use uw8_cart::work::Profile;
use uw8_cart::{api, libretro};
use wasmparser::{ConstExpr, DataKind, ElementItems, ExternalKind, Operator, Parser, Payload, TypeRef, ValType};

use super::lower::lower;
use super::{Entry, Func, Global, Op, Pinned, Program, Segment, Signature, Ty};
use crate::Error;

/// Reads a valid module. The program is pinned. There is none if the module has its own memory, passive data, or
/// globals or exports of kinds that the search does not handle.
pub fn read(wasm: &[u8], profile: Option<&Profile>) -> Result<Option<Program>, Error> {
    let mut program = Program { suits_libretro: libretro::obstacle(wasm)?.is_none(), ..Program::default() };
    let mut pinned = Pinned::default();
    let mut data = Vec::new();
    let mut bodies = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        if let Some((id @ (1 | 2 | 4 | 9), range)) = payload.as_section() {
            pinned.sections.push((id, wasm[range].to_vec()));
        }
        let defined = |index: u32| index.checked_sub(pinned.imports.len() as u32);
        match payload {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    pinned.types.push(signature(&ty?));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(ty) => {
                            let other = Op::Import(pinned.imports.len() as u32);
                            pinned.imports.push((api::index_of(import.name).map_or(other, |i| Op::Api(i as u8)), ty));
                        }
                        TypeRef::Global(_) => pinned.global_imports += 1,
                        _ => {}
                    }
                }
            }
            Payload::FunctionSection(types) => pinned.func_types = types.into_iter().collect::<Result<_, _>>()?,
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    let Some(init) = constant(&global.init_expr) else { return Ok(None) };
                    program.globals.push(Global { mutable: global.ty.mutable, ..Global::new(init) });
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    let entry = Entry::ALL.into_iter().find(|entry| entry.name() == export.name);
                    match (entry, defined(export.index)) {
                        (Some(entry), Some(id)) if export.kind == ExternalKind::Func => {
                            program.exports.push((entry, id))
                        }
                        (Some(_), _) => return Ok(None),
                        (None, _) => {}
                    }
                }
            }
            Payload::StartSection { func, .. } => match defined(func) {
                Some(id) => program.start = Some(id),
                None => return Ok(None),
            },
            Payload::ElementSection(elements) => {
                for element in elements {
                    let ElementItems::Functions(functions) = element?.items else { return Ok(None) };
                    for function in functions {
                        let Some(id) = defined(function?) else { return Ok(None) };
                        pinned.in_table.push(id);
                    }
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else { return Ok(None) };
                    let Some(Op::Int(address)) = constant(&offset_expr) else { return Ok(None) };
                    if u64::from(address as u32) + segment.data.len() as u64 > api::memory::SIZE.into() {
                        return Ok(None);
                    }
                    data.push(Segment { address: address as u32, bytes: segment.data.to_vec() });
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body),
            Payload::MemorySection(_) | Payload::DataCountSection { .. } => return Ok(None),
            _ => {}
        }
    }

    // Calls are lowered with the callee's type at hand.
    let signature_of = |&ty: &u32| Arc::new(pinned.types[ty as usize].clone().unwrap_or_default());
    program.funcs =
        pinned.func_types.iter().map(|ty| Arc::new(Func { signature: signature_of(ty), ..Func::default() })).collect();
    program.func_order = (0..bodies.len() as u32).collect();
    program.global_order = (0..program.globals.len() as u32).collect();
    program.data = Arc::new(data);
    program.pinned = Some(Arc::new(pinned));
    let mut position = 0;
    for (id, body) in (0..).zip(&bodies) {
        let func = lower(&program, id, body, profile, &mut position)?;
        program.set_func(id, func);
    }
    mark_sound(&mut program);
    Ok(Some(program))
}

/// Marks the functions that `snd` may run.
fn mark_sound(program: &mut Program) {
    let direct = program.reachable(program.export(Entry::Snd).into_iter().collect());
    let calls_blindly =
        |func: &Func| func.opaque.is_some() || func.code.iter().any(|instr| matches!(instr.op, Op::CallIndirect(_)));
    let any = program.live_funcs().any(|(id, func)| direct[id as usize] && calls_blindly(func));
    for (func, is_called) in program.funcs.iter_mut().zip(direct) {
        Arc::make_mut(func).in_sound = any || is_called;
    }
}

pub(super) fn value_type(ty: ValType) -> Option<Ty> {
    match ty {
        ValType::I32 => Some(Ty::I32),
        ValType::I64 => Some(Ty::I64),
        ValType::F32 => Some(Ty::F32),
        ValType::F64 => Some(Ty::F64),
        ValType::V128 | ValType::Ref(_) => None,
    }
}

fn signature(ty: &wasmparser::FuncType) -> Option<Signature> {
    let params: Vec<_> = ty.params().iter().copied().map(value_type).collect::<Option<_>>()?;
    let result = match *ty.results() {
        [] => None,
        [result] => Some(value_type(result)?),
        _ => return None,
    };
    (params.len() < Func::MAX_LOCALS / 2).then_some(Signature { params, result })
}

pub(super) fn constant_op(operator: &Operator<'_>) -> Option<Op> {
    match *operator {
        Operator::I32Const { value } => Some(Op::Int(value)),
        Operator::I64Const { value } => Some(Op::Long(value)),
        Operator::F32Const { value } => Some(Op::Float(value.bits())),
        Operator::F64Const { value } => Some(Op::Double(value.bits())),
        _ => None,
    }
}

fn constant(expression: &ConstExpr<'_>) -> Option<Op> {
    let mut reader = expression.get_operators_reader();
    let value = constant_op(&reader.read().ok()?)?;
    matches!(reader.read(), Ok(Operator::End)).then_some(value)
}
