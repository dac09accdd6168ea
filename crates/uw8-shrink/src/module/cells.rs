//! Turns statics and stack slots into globals, where every access to them is known.

use std::collections::BTreeMap;

use super::data::{Footprint, initial_bytes};
use super::edit_funcs;
use crate::analysis::View;
use crate::ir::num::{self, *};
use crate::ir::{Code, Func, Global, Instr, Op, Program, Span, Ty, seq};

/// The opcode of a load or store that always touches the same bytes.
fn fixed_access(instr: &Instr) -> Option<u8> {
    let (Op::Load(opcode, _) | Op::Store(opcode, _)) = instr.op else { return None };
    (instr.safe && instr.reach.end.checked_sub(instr.reach.start) == Some(num::access(opcode).1)).then_some(opcode)
}

/// Splits the 64-bit moves with which LLVM copies and fills pairs of fields.
fn split_pairs(view: &View<'_>) -> Option<Func> {
    let half = |at: usize, op: Op, index: u32| {
        let start = view.instr(at).reach.start + 4 * index;
        (Op::Int(start as i32), Instr { reach: Span::of(start..start + 4), ..view.instr(at).with(op) })
    };
    let mut patch = view.patch();
    for at in (0..view.len()).filter(|&at| fixed_access(&view.instr(at)) == Some(STORE_I64)) {
        let source = view.instr(at - 1);
        let value = |index: u32| match source.op {
            Op::Long(bits) => Some(seq![Op::Int((bits >> (32 * index)) as i32)]),
            _ if fixed_access(&source) == Some(LOAD_I64) && !source.reach.overlaps(view.instr(at).reach) => {
                let (address, load) = half(at - 1, Op::Load(LOAD, 0), index);
                Some(seq![address, load])
            }
            _ => None,
        };
        let store = |index: u32| {
            let (address, store) = half(at, Op::Store(STORE, 0), index);
            Some(seq![address, value(index)?, store])
        };
        if let (Some(low), Some(high)) = (store(0), store(1)) {
            patch.set(at, seq![Op::Drop, Op::Drop, low, high]);
        }
    }
    patch.finish()
}

/// Returns whether any memory became a global. The program must be freshly annotated.
pub fn promote_cells(program: &mut Program) -> bool {
    if program.pinned.is_some() {
        return false;
    }
    let mut split = program.clone();
    edit_funcs(&mut split, |_, view| split_pairs(view));
    let Some(footprint) = Footprint::of(&split, |instr| fixed_access(instr).is_none()) else { return false };
    // For each fixed range, the accesses of each type.
    let mut cells: BTreeMap<(u32, u32), [u32; 4]> = BTreeMap::new();
    for instr in split.live_funcs().flat_map(|(_, func)| &func.code) {
        if let Some(opcode) = fixed_access(instr) {
            cells.entry((instr.reach.start, instr.reach.end)).or_default()[num::access(opcode).0 as usize] += 1;
        }
    }
    let spans: Vec<_> = cells.keys().map(|&(start, end)| Span::of(start..end)).collect();
    let mut globals = BTreeMap::new();
    for (&span, uses) in spans.iter().zip(cells.values()) {
        let is_alone = !footprint.touches(span) && spans.iter().all(|&other| other == span || !other.overlaps(span));
        let ty = match (span.end - span.start, uses) {
            (8, [_, 0, _, _]) => Ty::F64,
            (8, [_, _, _, 0]) => Ty::I64,
            (_, [_, 0, (1..), 0]) => Ty::F32,
            (_, [_, 0, 0, 0]) => Ty::I32,
            _ => continue,
        };
        if is_alone && span.is_private() {
            let bits = initial_bytes(&split, span).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            globals.insert(span.start, (split.globals.len() as u32, ty));
            split.global_order.push(split.globals.len() as u32);
            split.globals.push(Global::new(ty.constant(bits)));
        }
    }
    if globals.is_empty() {
        return false;
    }
    split.forget_effects();
    edit_funcs(&mut split, |_, view| {
        let mut patch = view.patch();
        for at in 0..view.len() {
            if let (Some(opcode), Some(&(id, ty))) =
                (fixed_access(&view.instr(at)), globals.get(&view.instr(at).reach.start))
            {
                patch.set(at, through_global(opcode, id, ty));
            }
        }
        patch.finish()
    });
    *program = split;
    true
}

/// The code that does to a global what this access did to its memory.
fn through_global(opcode: u8, id: u32, ty: Ty) -> Code {
    let (accessed, bytes) = num::access(opcode);
    let cast = |opcode: u8| Some(Instr::from(Op::Num(opcode))).filter(|_| accessed != ty);
    match opcode {
        STORE8 | STORE16 => seq![Op::Int((1 << (8 * bytes)) - 1), Op::Num(AND), Op::GlobalSet(id), Op::Drop],
        STORE.. => seq![cast(FROM_BITS), Op::GlobalSet(id), Op::Drop],
        LOAD8_S | LOAD16_S => seq![Op::Drop, Op::GlobalGet(id), Op::Num(if bytes == 1 { EXTEND8 } else { EXTEND16 })],
        _ => seq![Op::Drop, Op::GlobalGet(id), cast(FLOAT_BITS)],
    }
}
