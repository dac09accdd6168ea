//! Moves signs and powers of two through float expressions. They only change the sign and exponent, so every
//! rounding stays the same as long as nothing comes near overflow or the subnormals.

use super::reorder::exchanged;
use super::rewrite::exact_reciprocal;
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::num::{self, *};
use crate::ir::{Code, Func, Op, seq};

const SIN: Op = Op::api("sin");
const COS: Op = Op::api("cos");

/// Replacements of single instructions.
type Edits = Vec<(usize, Code)>;

struct Scaler<'a> {
    view: &'a View<'a>,
    dice: &'a mut Dice,
}

impl Scaler<'_> {
    fn is_exact(&self, root: usize, factor: f32) -> bool {
        factor == -1.0
            || (1.0 / 4096.0..=4096.0).contains(&factor.abs()) && self.view.facts().floats(root).scales_exactly()
    }

    /// Edits that multiply the value at `root` by `factor` without adding an operation.
    fn absorb(&mut self, root: usize, factor: f32) -> Option<Edits> {
        let view = self.view;
        let edits = match view.op(root) {
            Op::Float(bits) => {
                let value = Some(f32::from_bits(bits) * factor).filter(|value| value.is_normal() || bits << 1 == 0)?;
                return Some(vec![(root, seq![view.instr(root).with(Op::float(value))])]);
            }
            Op::Num(F_NEG) if factor == -1.0 => vec![(root, Code::new())],
            Op::Num(F_NEG) | SIN if factor == -1.0 || view.op(root) != SIN => {
                self.absorb(view.operands::<1>(root)[0], factor)?
            }
            Op::Num(F_ABS) if factor > 0.0 => self.absorb(view.operands::<1>(root)[0], factor)?,
            Op::Num(opcode @ (F_MUL | F_DIV)) => {
                let [left, right] = view.operands(root);
                let mut sides = [(left, factor), (right, if opcode == F_MUL { factor } else { 1.0 / factor })];
                self.dice.shuffle(&mut sides);
                sides.into_iter().find_map(|(side, factor)| self.absorb(side, factor))?
            }
            // The negative of a sum that cancels is −0, while the sum of the negatives is +0.
            Op::Num(opcode @ (F_ADD | F_SUB)) if factor > 0.0 || !view.zero_sign_matters(root) => {
                let [left, right] = view.operands(root);
                let mut edits = self.absorb(left, factor)?;
                if factor < 0.0 {
                    edits.push((root, seq![Op::Num(F_ADD ^ F_SUB ^ opcode)]));
                }
                if factor != -1.0 {
                    edits.extend(self.absorb(right, factor.abs())?);
                }
                edits
            }
            _ => return None,
        };
        self.is_exact(root, factor).then_some(edits)
    }

    /// Edits that multiply the value at `root` by `factor`, with a new operation if need be.
    fn scale(&mut self, root: usize, factor: f32) -> Option<Edits> {
        self.absorb(root, factor)
            .or_else(|| self.is_exact(root, factor).then(|| vec![(root, seq![self.view.instr(root), times(factor)])]))
    }

    /// A factor worth trying: one that makes a constant in the expression whole, odd or one.
    fn factor(&mut self, root: usize) -> f32 {
        let constant = self.dice.pick(self.view.ops(self.view.tree(root)).filter_map(Op::as_float)).unwrap_or(1.0);
        let grain = crate::analysis::Floats::exactly(constant).grain.clamp(-12, 12);
        let power = f32::from_bits(((127 + i32::from(grain)) as u32) << 23);
        self.dice.one_of(&[-1.0, -1.0, 2.0, 0.5, power, 1.0 / power, power, 1.0 / power])
    }
}

fn times(factor: f32) -> Code {
    match factor {
        -1.0 => seq![Op::Num(F_NEG)],
        _ if factor.abs() < 1.0 => seq![Op::float(1.0 / factor), Op::Num(F_DIV)],
        _ => seq![Op::float(factor), Op::Num(F_MUL)],
    }
}

pub fn rescale(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let opcode = match view.op(at) {
        Op::Num(opcode @ (F_NEG | F_ADD..=F_DIV | F_EQ..=F_GE)) => opcode,
        COS => F_ABS,
        _ => return None,
    };
    let mut scaler = Scaler { view, dice };
    let [last] = view.operands(at);
    let edits = match opcode {
        F_ABS => scaler.absorb(last, -1.0)?,
        F_NEG if view.op(at - 1) == Op::Num(F_SUB) && !view.zero_sign_matters(at) => {
            let [left, right] = view.operand_code(at - 1);
            return exchanged(view, left, right, at + 1, seq![view.instr(at - 1)]);
        }
        F_NEG => [scaler.absorb(last, -1.0)?, vec![(at, Code::new())]].concat(),
        F_ADD | F_SUB if scaler.dice.chance(60) => {
            [scaler.absorb(last, -1.0)?, vec![(at, seq![Op::Num(F_ADD ^ F_SUB ^ opcode)])]].concat()
        }
        F_EQ..=F_GE => {
            let factor = Some(scaler.factor(at)).filter(|&factor| factor != 1.0)?;
            let test = if factor < 0.0 { num::mirrored(opcode)? } else { opcode };
            let sides = [scaler.absorb(view.operands::<2>(at)[0], factor)?, scaler.absorb(last, factor)?];
            [sides.concat(), vec![(at, seq![Op::Num(test)])]].concat()
        }
        F_MUL | F_DIV if scaler.dice.chance(70) => {
            // Takes a factor from one operand and gives it to the other.
            let (left, product) = (view.operands::<2>(at)[0], opcode == F_MUL);
            let own =
                view.op(last).as_float().filter(|&value| exact_reciprocal(value).is_some() && scaler.dice.chance(80));
            let factor =
                Some(own.map_or_else(|| scaler.factor(at), |value| 1.0 / value)).filter(|&factor| factor != 1.0)?;
            let other = if product { 1.0 / factor } else { factor };
            match (scaler.absorb(left, other), scaler.absorb(last, factor)) {
                (Some(left), Some(right)) => [left, right].concat(),
                (Some(left), None) => [left, scaler.scale(last, factor)?].concat(),
                (None, Some(right)) if own.is_none() => [scaler.scale(left, other)?, right].concat(),
                _ => return None,
            }
        }
        _ => {
            // Takes a factor out of the whole expression.
            let factor = Some(scaler.factor(at)).filter(|&factor| factor != 1.0)?;
            let mut edits = scaler.absorb(at, factor)?;
            match edits.iter_mut().find(|edit| edit.0 == at) {
                Some(edit) => edit.1.extend(times(1.0 / factor)),
                None => edits.push((at, seq![view.instr(at), times(1.0 / factor)])),
            }
            edits
        }
    };
    let mut patch = view.patch();
    edits.into_iter().for_each(|(at, code)| _ = patch.set(at, code));
    patch.finish()
}
