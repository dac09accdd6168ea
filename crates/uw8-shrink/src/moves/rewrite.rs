//! Identities that hold for every input.

use super::reorder::exchanged;
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::*;
use crate::ir::{Func, Op, seq};

/// `(a ∘ b) ∘ c` and `a ∘ (b ∘ c)`, which differ only in where the first operator stands.
fn reassociated(view: &View<'_>, at: usize) -> Option<Func> {
    let [left, right] = view.operands(at);
    let inner = [left, right].into_iter().find(|&root| view.op(root) == view.op(at))?;
    let gap = if inner == left { at } else { view.start(view.operands::<1>(right)[0]) };
    view.patch().remove(inner..inner + 1).insert(gap, view.instr(inner)).finish()
}

pub fn int_identity(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::Num(opcode @ (EQZ..=NE | ADD..=SHR_U)) = view.op(at) else { return None };
    if matches!(opcode, ADD | MUL | AND | OR | XOR) && dice.coin() {
        return reassociated(view, at);
    }
    let instead = |back: usize, ops: &[Op]| view.replaced(at - back..at + 1, ops.iter().map(|&op| op.into()));
    let (int, num) = (Op::Int, Op::Num);
    let power = |value: i32| (value.count_ones() == 1).then(|| value.trailing_zeros() as i32);
    let before = |back: usize| view.op(at.saturating_sub(back));
    if let (Op::Int(a), Op::Num(first), Op::Int(b)) = (before(3), before(2), before(1))
        && dice.coin()
    {
        let shift = |count: i32| (0..32).contains(&count).then_some(count);
        return match (first, opcode) {
            (SHR_U | SHR_S, AND) if b.leading_zeros() as i32 > shift(a)? => {
                instead(3, &[int(b << a), num(AND), int(a), num(first)])
            }
            (AND, SHR_U | SHR_S) if a >= 0 => instead(3, &[int(b), num(opcode), int(a >> shift(b)?), num(AND)]),
            (SHL, AND) => instead(3, &[int(b >> shift(a)?), num(AND), int(a), num(SHL)]),
            (MUL, AND) => instead(3, &[int(b >> power(a)?), num(AND), int(a), num(MUL)]),
            (AND, SHL) => instead(3, &[int(b), num(SHL), int(a << shift(b)?), num(AND)]),
            (AND, MUL) => instead(3, &[int(b), num(MUL), int(a << power(b)?), num(AND)]),
            (SHR_U | SHR_S, SHL) if a == b => instead(3, &[int(-1 << shift(a)?), num(AND)]),
            (SHR_U, SHR_U) | (SHR_S, SHR_S) => instead(3, &[int(shift(shift(a)? + shift(b)?)?), num(opcode)]),
            (DIV_U, DIV_U) | (DIV_S, DIV_S) if a > 0 && b > 0 => instead(3, &[int(a.checked_mul(b)?), num(opcode)]),
            (REM_U, REM_U) | (REM_S, REM_S) if a > 0 && b > 0 && a % b == 0 => instead(3, &[int(b), num(opcode)]),
            (SHL, SHR_S) if a == b && (a == 24 || a == 16) => {
                instead(3, &[num(if a == 24 { EXTEND8 } else { EXTEND16 })])
            }
            _ => None,
        };
    }
    match (before(1), opcode) {
        (Op::Int(0), EQ) => instead(1, &[num(EQZ)]),
        (Op::Int(0), NE) => instead(1, &[num(EQZ), num(EQZ)]),
        (Op::Int(1), XOR) if view.is_boolean(view.operands::<2>(at)[0]) => instead(1, &[num(EQZ)]),
        (Op::Int(value), DIV_U) => instead(1, &[int(power(value)?), num(SHR_U)]),
        (Op::Int(count @ 0..31), SHR_U) => instead(1, &[int(1 << count), num(DIV_U)]),
        (Op::Int(value), REM_U) => instead(1, &[int(power(value).map(|_| value.wrapping_sub(1))?), num(AND)]),
        (Op::Int(mask @ 1..0x4000_0000), AND) => instead(1, &[int(power(mask + 1).map(|_| mask + 1)?), num(REM_U)]),
        (_, NE | SUB | XOR) if view.is_condition(at) => instead(0, &[num(dice.one_of(&[NE, SUB, XOR]))]),
        (_, SUB | XOR) if view.op(at + 1) == num(EQZ) => view.replaced(at..at + 2, num(EQ)),
        (_, AND | MUL) if view.operands::<2>(at).iter().all(|&root| view.is_boolean(root)) => {
            instead(0, &[num(AND ^ MUL ^ opcode)])
        }
        (_, OR) if view.is_condition(at) && view.is_boolean(at) => instead(0, &[num(ADD)]),
        _ => None,
    }
}

/// The reciprocal of a power of two, by which a division is the same as the multiplication.
pub fn exact_reciprocal(value: f32) -> Option<f32> {
    Some(1.0 / value).filter(|reciprocal| value.to_bits() << 9 == 0 && value.is_normal() && reciprocal.is_normal())
}

pub fn float_identity(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    const FMOD: Op = Op::api("fmod");
    let instead = |back: usize, ops: &[Op]| view.replaced(at - back..at + 1, ops.iter().map(|&op| op.into()));
    let (float, num) = (Op::float, Op::Num);
    let (opcode, last) = match view.op(at) {
        Op::Num(opcode @ F_ADD..=F_DIV) => (opcode, view.op(at - 1)),
        FMOD if view.op(at - 1) == float(1.0) => {
            let (Op::Get(var) | Op::Tee(var)) = view.op(at - 2) else { return None };
            return instead(1, &[Op::Get(var), num(F_FLOOR), num(F_SUB)]);
        }
        _ => return None,
    };
    let [left, right] = view.operands(at);
    let [left_code, right_code] = view.operand_code(at);
    match (opcode, last.as_float()) {
        (F_ADD | F_SUB, Some(value)) if !value.is_nan() => instead(1, &[float(-value), num(F_ADD ^ F_SUB ^ opcode)]),
        (F_MUL | F_DIV, Some(-1.0)) => instead(1, &[num(F_NEG)]),
        (F_MUL, Some(2.0)) if matches!(view.op(at - 2), Op::Get(_) | Op::Tee(_)) && dice.coin() => {
            instead(1, &[Op::Get(view.op(at - 2).var()?), num(F_ADD)])
        }
        (F_MUL | F_DIV, Some(value)) => instead(1, &[float(exact_reciprocal(value)?), num(F_MUL ^ F_DIV ^ opcode)]),
        (F_ADD, _) if view.are_twins(left, right) && view.is_copyable(right_code.clone()) => {
            view.replaced(right_code.start..at + 1, seq![float(2.0), num(F_MUL)])
        }
        (F_ADD, _) if left_code.end == left + 1 && view.op(left) == num(F_NEG) => {
            exchanged(view, left_code, right_code, at + 1, seq![num(F_NEG), num(F_SUB)])
        }
        (F_SUB, _) if view.program.can_call(FMOD) => {
            let divisor = floored_multiple(view, left, right).filter(|_| view.is_copyable(right_code.clone()))?;
            view.replaced(right_code.start..at + 1, seq![divisor, FMOD])
        }
        _ => None,
    }
}

/// If `root` is `floor(x / c) * c` for the value `x` at `dividend`, the constant `c`.
fn floored_multiple(view: &View<'_>, dividend: usize, root: usize) -> Option<Op> {
    let divisor = match view.op(root) {
        Op::Num(F_FLOOR) => Op::float(1.0),
        Op::Num(F_MUL) => view.operands::<2>(root).map(|root| view.op(root)).into_iter().find(|op| op.is_const())?,
        _ => return None,
    };
    let values = view.values();
    let with_divisor = |opcode: u8, number| {
        if divisor == Op::float(1.0) { Some(number) } else { values.find_with(opcode, number, divisor) }
    };
    let floor = values.find(Op::Num(F_FLOOR), &[with_divisor(F_DIV, values.number(dividend))?])?;
    (values.number(root) == with_divisor(F_MUL, floor)?).then_some(divisor)
}
