//! Rewrites that hold for the values that an expression can really have, or in the bits of it that matter.

use crate::analysis::{Ints, View};
use crate::dice::Dice;
use crate::ir::num::{self, *};
use crate::ir::{Func, Instr, Op, seq};

/// Replaces an expression that can only have one value by that value.
pub fn fold(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let (Op::Get(_) | Op::Num(_) | Op::Select(_)) = view.op(at) else { return None };
    let constant = view.facts().constant(at)?;
    view.replaced(at..at + 1, seq![view.instr(at), Op::Drop, constant])
}

/// Removes a mask, remainder, clamp or rounding that changes nothing.
pub fn drop_needless(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Num(opcode @ (REM_S..=XOR | EXTEND8 | EXTEND16 | F_ABS | F_CEIL..=F_NEAREST | F_ADD | F_MIN | F_MAX)) =
        view.op(at)
    else {
        return None;
    };
    let constant = view.op(at - 1);
    let operands = num::arity(opcode).0;
    let value = view.operands_backwards(at).last().filter(|_| operands == 1 || constant.is_const())?;
    let (ints, floats) = (|| view.facts().ints(value), || view.facts().floats(value));
    let keeps_zero = || !floats().minus_zero || !view.zero_sign_matters(at);
    let truncated = matches!(view.op(at + 1), Op::Num(TRUNC_S | TRUNC_U | TRUNC_SAT_S | TRUNC_SAT_U));
    let needless = match (opcode, constant.as_int(), constant.as_float()) {
        (AND, Some(mask), _) => !mask as u32 & view.demanded_mask(at) & ints().possible_bits() == 0,
        (OR | XOR, Some(bits), _) => bits as u32 & view.demanded_mask(at) == 0,
        (REM_S | REM_U, Some(modulus @ 1..), _) => {
            modulus as u32 & view.demanded_mask(at) == 0 || ints().within(0, i64::from(modulus) - 1)
        }
        (EXTEND8 | EXTEND16, ..) => {
            view.demanded_bits(at) <= if opcode == EXTEND8 { 8 } else { 16 } || Ints::unary(opcode, ints()) == ints()
        }
        // It also clears the sign of a NaN, which shows only where that of a zero would.
        (F_ABS, ..) => floats().lo >= 0.0 && keeps_zero() && (!floats().nan || !view.zero_sign_matters(at)),
        (F_TRUNC, ..) if truncated => true,
        (F_FLOOR, ..) if truncated && floats().lo >= 0.0 => true,
        (F_CEIL..=F_NEAREST, ..) => floats().grain >= 0,
        (F_ADD, _, Some(0.0)) => keeps_zero(),
        (F_MIN, _, Some(limit)) => floats().hi < limit,
        (F_MAX, _, Some(limit)) => floats().lo > limit || floats().lo == limit && !view.zero_sign_matters(at),
        _ => false,
    };
    needless.then(|| view.replaced(at + 1 - operands..at + 1, []))?
}

/// Changes the bits of a constant, or of a load, that make no difference.
pub fn free_bits(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let value = match view.op(at) {
        Op::Int(value) => value,
        Op::Load(LOAD | LOAD8_S..=LOAD16_U, _) => return other_load(view, at, dice),
        _ => return None,
    };
    let mut fixed = view.demanded_mask(at);
    if let Some(parent) = view.parent(at).filter(|&parent| view.op(parent) == Op::Num(AND) && dice.coin()) {
        let other = view.operands::<2>(parent).into_iter().find(|&root| root != at)?;
        fixed = view.demanded_mask(parent) & view.facts().ints(other).possible_bits();
    }
    let fits = |other: &i32| (other ^ value) as u32 & fixed == 0 && *other != value;
    let spare = Some(fixed.leading_zeros()).filter(|_| fixed != u32::MAX)?;
    let shortest = value.wrapping_shl(spare).wrapping_shr(spare);
    let step = 1i32.wrapping_shl(32 - spare);
    let new = match dice.below(5) {
        0 | 1 => shortest,
        2 => dice.pick(view.ops(0..view.len()).filter_map(Op::as_int).filter(fits))?,
        3 => shortest.wrapping_add(step.wrapping_mul(dice.below(64) as i32 - 32)),
        _ => dice.one_of(&[
            shortest.wrapping_add(step),
            shortest.wrapping_sub(step),
            value & fixed as i32,
            value | !fixed as i32,
        ]),
    };
    fits(&new).then_some(())?;
    let mut patch = view.patch();
    patch.set(at, view.instr(at).with(Op::Int(new)));
    patch.finish()
}

fn other_load(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (mut instr, opcode) = (view.instr(at), dice.one_of(&[LOAD, LOAD8_S, LOAD8_U, LOAD16_S, LOAD16_U]));
    let Op::Load(old, offset) = instr.op else { return None };
    let (old_bytes, bytes) = (num::access(old).1, num::access(opcode).1);
    instr.reach.end += bytes.saturating_sub(old_bytes);
    let traps_alike = bytes == old_bytes || instr.safe && instr.reach.end <= uw8_cart::api::memory::SIZE;
    (opcode != old && traps_alike && view.demanded_bits(at) <= 8 * bytes.min(old_bytes)).then_some(())?;
    view.replaced(at..at + 1, Instr { op: Op::Load(opcode, offset), ..instr })
}

/// Uses an operation that agrees with this one on its operands: signed for unsigned, a shift for a division, `or` for
/// `add`.
pub fn flip_sign(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::Num(opcode @ (LT_S..=GE_U | ADD | DIV_S..=XOR | SHR_S | SHR_U | CONVERT_S | CONVERT_U)) = view.op(at)
    else {
        return None;
    };
    let ints = |root: usize| view.facts().ints(root);
    let instead = |opcode: u8| view.replaced(at..at + 1, view.instr(at).with(Op::Num(opcode)));
    if matches!(opcode, ADD | OR | XOR) {
        let [a, b] = view.operands(at).map(|root| ints(root).possible_bits());
        return instead(Some(dice.one_of(&[ADD, OR, XOR])).filter(|&other| other != opcode && a & b == 0)?);
    }
    let constant = view.op(at - 1).as_int();
    let natural = view
        .operands_backwards(at)
        .skip(usize::from(matches!(opcode, SHR_S | SHR_U)))
        .all(|root| ints(root).is_natural());
    let with = |value: i32, opcodes: [u8; 2], dice: &mut Dice| {
        view.replaced(at - 1..at + 1, seq![Op::Int(value), Op::Num(dice.one_of(&opcodes))])
    };
    match (opcode, constant) {
        (SHR_S | SHR_U, Some(count @ 0..32)) if !natural && view.demanded_bits(at) + count as u32 <= 32 => {
            instead(num::other_sign(opcode)?)
        }
        _ if !natural => None,
        (AND, Some(mask @ 1..0x4000_0000)) if (mask + 1).count_ones() == 1 => with(mask + 1, [REM_S, REM_U], dice),
        (REM_S, Some(modulus)) if modulus.count_ones() == 1 && dice.coin() => with(modulus - 1, [AND; 2], dice),
        (DIV_S, Some(divisor)) if divisor.count_ones() == 1 && dice.coin() => {
            with(divisor.trailing_zeros() as i32, [SHR_S, SHR_U], dice)
        }
        (SHR_S | SHR_U, Some(count @ 0..31)) if dice.coin() => with(1 << count, [DIV_S, DIV_U], dice),
        _ => instead(num::other_sign(opcode)?),
    }
}
