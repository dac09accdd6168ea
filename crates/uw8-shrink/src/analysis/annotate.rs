//! Writes proofs onto the program: the memory that each access can reach, what cannot trap, and what calls do.
//!
//! These describe the values that an instruction meets, which moves do not change, so they outlive the analysis.

use uw8_cart::api::memory;

use super::{Analyses, Effects, Ints, View};
use crate::ir::num::{self, *};
use crate::ir::{Func, Op, Program, Span};

pub fn annotate(program: &mut Program) {
    let mut visited = vec![false; program.funcs.len()];
    for id in program.func_order.clone() {
        // Callees come first. One that is still being visited keeps the effects that it had, which hold.
        let mut pending = vec![(id, false)];
        while let Some((id, callees_done)) = pending.pop() {
            if callees_done {
                let func = annotated(program, program.func(id));
                program.set_func(id, func);
            } else if !std::mem::replace(&mut visited[id as usize], true) && program.func(id).opaque.is_none() {
                pending.push((id, true));
                pending.extend(program.func(id).callees().map(|callee| (callee, false)));
            }
        }
    }
}

fn annotated(program: &Program, func: &Func) -> Func {
    let analyses = Analyses::new(program, func);
    let view = View::new(program, func, &analyses);
    let mut result = func.clone();
    for (at, instr) in result.code.iter_mut().enumerate() {
        let (reach, safe) = proof(&view, at);
        instr.reach = instr.reach.intersect(reach);
        instr.safe |= safe;
    }
    let view = View::new(program, &result, &analyses);
    let mut effects = Effects::default();
    (0..view.len()).for_each(|at| effects.add(&view.outer_effects(at)));
    result.effects = effects;
    result
}

/// The memory that `lengths` bytes from `offset` past an address cover, and whether they always lie in memory.
fn covered(addresses: Ints, offset: u32, lengths: Ints) -> (Span, bool) {
    let longest = if lengths.is_natural() { lengths.hi.into() } else { i64::from(u32::MAX) };
    // A negative address is a huge one, which traps.
    let (start, end) =
        (i64::from(addresses.lo.max(0)) + i64::from(offset), i64::from(addresses.hi) + i64::from(offset) + longest);
    (Span::new(start, end), addresses.is_natural() && end <= memory::SIZE.into())
}

fn proof(view: &View<'_>, at: usize) -> (Span, bool) {
    const PRINT_STRING: Op = Op::api("printString");
    const PLAY_NOTE: Op = Op::api("playNote");
    const BLIT: Op = Op::api("blitSprite");
    const GRAB: Op = Op::api("grabSprite");
    let ints = |root: usize| view.facts().ints(root);
    let bytes = |opcode: u8| Ints::exactly(num::access(opcode).1 as i32);
    // The platform computes addresses with wrapping arithmetic, so only one that is in bounds tells anything.
    let if_inside = |(span, inside): (Span, bool)| (if inside { span } else { Span::ALL }, false);
    match view.op(at) {
        Op::Load(opcode, offset) => covered(ints(view.operands::<1>(at)[0]), offset, bytes(opcode)),
        Op::Store(opcode, offset) => covered(ints(view.operands::<2>(at)[0]), offset, bytes(opcode)),
        Op::Fill => {
            let [to, _, length] = view.operands(at).map(ints);
            covered(to, 0, length)
        }
        Op::Copy => {
            let [to, from, length] = view.operands(at).map(ints);
            covered(to.join(from), 0, length)
        }
        PRINT_STRING => (covered(ints(view.operands::<1>(at)[0]), 0, Ints::ALL).0, false),
        PLAY_NOTE => {
            let registers = Ints::binary(MUL, ints(view.operands::<2>(at)[0]), Ints::exactly(6));
            if_inside(covered(registers, memory::SOUND_REGISTERS.start, Ints::exactly(6)))
        }
        BLIT | GRAB => {
            let [sprite, size, x, y, _] = view.operands(at).map(ints);
            let area = |size: i32| (size & 0xffff).checked_mul(if size >> 16 == 0 { size } else { size >> 16 });
            match size.single().filter(|&size| size >= 0).and_then(area) {
                Some(area) if x.join(y).within(-1 << 30, 1 << 30) => if_inside(covered(sprite, 0, Ints::exactly(area))),
                _ => (Span::ALL, false),
            }
        }
        Op::Num(opcode @ DIV_S..=REM_U) => {
            let [a, b] = view.operands(at).map(ints);
            (Span::ALL, !(b.contains(0) || opcode == DIV_S && a.contains(i32::MIN) && b.contains(-1)))
        }
        Op::Num(opcode @ (TRUNC_S | TRUNC_U)) => {
            (Span::ALL, view.facts().floats(view.operands::<1>(at)[0]).truncates_safely(opcode == TRUNC_U))
        }
        _ => (Span::ALL, false),
    }
}
