//! Other ways to address memory and pixels.

use uw8_cart::api::{HEIGHT, WIDTH, memory};

use super::sum::Sum;
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::*;
use crate::ir::{Func, Instr, Op, Span, seq};

const SET_PIXEL: Op = Op::api("setPixel");
const GET_PIXEL: Op = Op::api("getPixel");

/// Moves a constant between an address and the access's offset.
pub fn split_address(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (Op::Load(_, offset) | Op::Store(_, offset)) = view.op(at) else { return None };
    let offset = i32::try_from(offset).ok().filter(|&offset| offset <= memory::SIZE as i32)?;
    let address = view.operands_backwards(at).last()?;
    let mut patch = view.patch();
    let new_offset = if let Op::Int(base @ 0..0x100_0000) = view.op(address) {
        let known = dice.pick(view.ops(0..view.len()).filter_map(|op| match op {
            Op::Load(_, other) | Op::Store(_, other) => Some((base + offset).wrapping_sub(other as i32)),
            _ => op.as_int(),
        }))?;
        let cheap = dice.cheap_byte() as i32;
        let new_base = dice.one_of(&[0, base + offset, known, known, known, cheap, base + offset - cheap]);
        (new_base != base && (0..=base + offset).contains(&new_base)).then_some(())?;
        patch.set(address, view.instr(address).with(Op::Int(new_base)));
        base + offset - new_base
    } else {
        // The offset is added without wrapping, so both forms of the address must be natural.
        let mut sum = Sum::of(view, address, &mut || true);
        let known = dice.pick(view.ops(0..view.len()).filter_map(|op| match op {
            Op::Load(_, other) | Op::Store(_, other) => Some(other as i32),
            _ => None,
        }))?;
        let moved = if sum.constant != 0 && dice.chance(70) {
            sum.constant
        } else {
            dice.one_of(&[0, known]).checked_sub(offset)?
        };
        let (lo, hi) = view.facts().ints(address).bounds();
        let new_offset = offset.checked_add(moved).filter(|&new| new >= 0 && moved != 0)?;
        (lo >= i64::from(moved).max(0) && hi < 1 << 30 && moved > -1 << 29).then_some(())?;
        sum.constant = sum.constant.wrapping_sub(moved);
        patch.replace(view.tree(address), sum.write(view, false, dice));
        new_offset
    };
    let mut access = view.instr(at);
    if let Op::Load(_, offset) | Op::Store(_, offset) = &mut access.op {
        *offset = new_offset as u32;
    }
    patch.set(at, access).finish()
}

/// Exchanges `setPixel` and `getPixel` with a store and a load, where the pixel is certainly on the screen.
pub fn pixel(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    match view.op(at) {
        SET_PIXEL => to_access(view, at, Op::Store(STORE8, memory::SCREEN.start)),
        GET_PIXEL => to_access(view, at, Op::Load(LOAD8_U, memory::SCREEN.start)),
        Op::Store(STORE8, offset) => to_call(view, at, offset, SET_PIXEL),
        Op::Load(LOAD8_U, offset) => to_call(view, at, offset, GET_PIXEL),
        _ => None,
    }
}

fn on_screen(view: &View<'_>, x: usize, y: usize) -> bool {
    view.facts().ints(x).within(0, i64::from(WIDTH) - 1) && view.facts().ints(y).within(0, i64::from(HEIGHT) - 1)
}

fn to_access(view: &View<'_>, at: usize, access: Op) -> Option<Func> {
    let roots: Vec<_> = view.operands_backwards(at).collect();
    let [.., y, x] = roots[..] else { return None };
    on_screen(view, x, y).then_some(())?;
    let (values, width) = (view.values(), Op::Int(WIDTH as i32));
    let split_by = |root: usize, opcode: u8, whole| Some(values.number(root)) == values.find_with(opcode, whole, width);
    let state = values.state(view, y + 1);
    let index = view.func.vars().find(|&var| {
        let whole = state[usize::from(var)];
        // Only an unsigned remainder with a signed quotient can put a negative index on the screen.
        let pairs = [(REM_S, DIV_S), (REM_S, DIV_U), (REM_U, DIV_U)];
        pairs.iter().any(|&(rem, div)| split_by(x, rem, whole) && split_by(y, div, whole))
    });
    let address = match index {
        Some(var) => seq![Op::Drop, Op::Drop, Op::Get(var)],
        None => seq![width, Op::Num(MUL), Op::Num(ADD)],
    };
    let access = Instr { safe: true, reach: Span::of(memory::SCREEN), ..view.instr(at).with(access) };
    view.patch().insert(y + 1, address).set(at, access).finish()
}

fn to_call(view: &View<'_>, at: usize, offset: u32, call: Op) -> Option<Func> {
    let address = view.operands_backwards(at).last()?;
    let sum = Sum::of(view, address, &mut || true);
    let (x, y) = match &sum.terms[..] {
        [x, y] if (x.factor, y.factor) == (1, WIDTH as i32) => (x, y),
        [y, x] if (x.factor, y.factor) == (1, WIDTH as i32) && sum.is_free(view) => (x, y),
        _ => return None,
    };
    let at_screen = u32::try_from(sum.constant).ok()?.checked_add(offset)? == memory::SCREEN.start;
    (at_screen && view.program.can_call(call) && on_screen(view, x.root, y.root)).then_some(())?;
    let mut patch = view.patch();
    patch.replace(view.tree(address), seq![view.keep(x.code.clone()), view.keep(y.code.clone())]);
    patch.set(at, view.instr(at).with(call)).finish()
}
