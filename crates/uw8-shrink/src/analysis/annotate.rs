//! Writes proofs onto the program: the memory that each access can reach, what cannot trap, and what calls do.
//!
//! These describe the values that an instruction meets, which moves do not change, so they outlive the analysis.

use uw8_cart::api::{self, Pointee, memory};

use super::{Access, Analyses, Effects, Ints, View, outer_effects};
use crate::ir::num::{self, *};
use crate::ir::{Func, Instr, Op, Program, Span};

pub fn annotate(program: &mut Program) {
    // A callee in a cycle keeps the effects that it had, which hold.
    for id in program.callees_first() {
        if program.func(id).opaque.is_none() {
            let func = annotated(program, program.func(id));
            program.set_func(id, func);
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
    // A function may rely on what its callers pass it.
    let mut effects = Effects { guarded: true, ..Effects::default() };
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

/// The address of a zero at or after `from`, in or just after the data, that nothing ever overwrites.
fn terminator(program: &Program, from: u32) -> Option<u32> {
    let holds = |address: u32| {
        program.data.iter().filter(move |segment| segment.span().overlaps(Span::of(address..address + 1)))
    };
    let segment = holds(from.min(memory::SIZE)).next_back()?;
    let rest = &segment.bytes[(from - segment.address) as usize..];
    let end = from + rest.iter().position(|&byte| byte == 0).unwrap_or(rest.len()) as u32;
    let place = Span::of(end..end + 1);
    let is_zero = holds(end).all(|segment| segment.bytes[(end - segment.address) as usize] == 0);
    let writes = |instr: &Instr| {
        !matches!(instr.op, Op::Call(_)) && outer_effects(program, instr, Op::Drop).writes.meets(Access::memory(place))
    };
    let stays = program.is_transparent() && !program.live_funcs().any(|(_, func)| func.code.iter().any(writes));
    (place.is_private() && is_zero && stays).then_some(end)
}

/// The memory that the arguments of the platform call at `at` can lead to.
fn extent(view: &View<'_>, at: usize, pointee: Pointee) -> Span {
    let ints = |root: usize| view.facts().ints(root);
    // The platform computes addresses with wrapping arithmetic, so only one that is in bounds tells anything.
    let if_inside = |(span, inside): (Span, bool)| if inside { span } else { Span::ALL };
    match pointee {
        Pointee::String => {
            let starts = ints(view.operands::<1>(at)[0]);
            match terminator(view.program, starts.hi as u32) {
                Some(end) => covered(starts, 0, Ints::exactly(end as i32 - starts.hi + 1)).0,
                None => covered(starts, 0, Ints::ALL).0,
            }
        }
        Pointee::Voice => {
            let length = Ints::exactly(api::VOICE_BYTES);
            let registers = Ints::binary(MUL, ints(view.operands::<2>(at)[0]), length);
            if_inside(covered(registers, memory::SOUND_REGISTERS.start, length))
        }
        Pointee::Sprite => {
            let [sprite, size, x, y, _] = view.operands(at).map(ints);
            let is_near = x.join(y).within((-api::SPRITE_RANGE).into(), api::SPRITE_RANGE.into());
            match size.single().and_then(api::sprite_bytes) {
                Some(bytes) if is_near => if_inside(covered(sprite, 0, Ints::exactly(bytes))),
                _ => Span::ALL,
            }
        }
    }
}

fn proof(view: &View<'_>, at: usize) -> (Span, bool) {
    let ints = |root: usize| view.facts().ints(root);
    let bytes = |opcode: u8| Ints::exactly(num::access(opcode).1 as i32);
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
        Op::Api(index) => match api::FUNCTIONS[usize::from(index)].pointee() {
            Some(pointee) => (extent(view, at, pointee), false),
            None => (Span::ALL, false),
        },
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
