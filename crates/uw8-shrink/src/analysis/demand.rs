//! Which parts of a value can make a difference to anything.

use uw8_cart::api::{self, Param};

use super::View;
use crate::ir::num::{self, *};
use crate::ir::{Op, Ty};

/// How many assignments a value is followed through before all of it is taken to matter.
const FUEL: u32 = 6;
const ALL: u32 = 32;

struct Walk<'a> {
    view: &'a View<'a>,
    fuel: u32,
    /// The assignments on the way to the value at hand. Meeting one again adds no demand.
    path: Vec<usize>,
}

impl View<'_> {
    /// How many low bits of the `i32` at `root` matter.
    pub fn demanded_bits(&self, root: usize) -> u32 {
        Walk { view: self, fuel: FUEL, path: Vec::new() }.demand(root)
    }

    /// The mask of [`Self::demanded_bits`].
    pub fn demanded_mask(&self, root: usize) -> u32 {
        ((1u64 << self.demanded_bits(root)) - 1) as u32
    }

    /// Whether it matters which sign the `f32` at `root` has when it is zero.
    pub fn zero_sign_matters(&self, root: usize) -> bool {
        self.demanded_bits(root) > 0
    }

    /// Whether it only matters if the `i32` at `root` is zero or not.
    pub fn is_condition(&self, root: usize) -> bool {
        self.parent(root).is_some_and(|parent| match self.op(parent) {
            Op::BrIf(_) | Op::If(..) | Op::Num(EQZ) => true,
            Op::Select(_) => self.operands(parent) == [root],
            Op::Num(OR) => self.is_condition(parent),
            _ => false,
        })
    }
}

impl Walk<'_> {
    fn demand(&mut self, root: usize) -> u32 {
        let view = self.view;
        let Some(parent) = view.parent(root) else { return 0 };
        let is_last = view.value_before(parent) == Some(root);
        match view.op(parent) {
            Op::Drop => 0,
            Op::Set(_) => self.through_local(parent),
            Op::Tee(_) => self.through_local(parent).max(self.demand(parent)),
            Op::Else(label) | Op::End(label) if label != 0 => self.demand(view.construct(label).end),
            Op::Select(_) if !is_last => self.demand(parent),
            op if view.ty(root) == Some(Ty::F32) => self.zero_sign(op, parent, is_last),
            Op::Num(SHL | SHR_S | SHR_U | ROTL | ROTR) if is_last => 5,
            Op::Num(opcode @ (ADD | SUB | MUL | AND | OR | XOR | SHL | SHR_S | SHR_U | REM_U)) => {
                let other =
                    view.op(view.operands::<2>(parent)[usize::from(!is_last)]).as_int().map(|value| value as u32);
                match (opcode, other) {
                    (REM_U, Some(modulus)) if !is_last && modulus.is_power_of_two() => modulus.ilog2(),
                    // Round a loop, a shift to the right would demand more each time.
                    (SHR_S | SHR_U, Some(count)) if self.path.is_empty() => (self.demand(parent) + count % 32).min(ALL),
                    (SHR_S | SHR_U | REM_U, _) => ALL,
                    (AND, Some(mask)) => self.demand(parent).min(ALL - mask.leading_zeros()),
                    (SHL, Some(count)) => self.demand(parent).saturating_sub(count % 32),
                    _ => self.demand(parent),
                }
            }
            Op::Num(EXTEND8) => 8,
            Op::Num(EXTEND16) => 16,
            Op::Store(opcode @ (STORE8 | STORE16), _) if is_last => 8 * num::access(opcode).1,
            Op::Fill if view.operands::<2>(parent)[0] == root => 8,
            Op::Api(index) => {
                let params = api::FUNCTIONS[usize::from(index)].params.iter().rev();
                match params.zip(view.operands_backwards(parent)).find(|(_, operand)| *operand == root) {
                    Some((&Param::Int(bits), _)) => bits.into(),
                    _ => ALL,
                }
            }
            _ => ALL,
        }
    }

    /// Whether the sign of a zero operand of `op` matters.
    fn zero_sign(&mut self, op: Op, at: usize, is_last: bool) -> u32 {
        const SIN: Op = Op::api("sin");
        const COS: Op = Op::api("cos");
        const EXP: Op = Op::api("exp");
        let adds_nonzero =
            || self.view.operands::<2>(at).iter().any(|&root| self.view.op(root).as_float().is_some_and(|c| c != 0.0));
        match op {
            Op::Num(F_EQ..=F_GE | F_ABS | TRUNC_S | TRUNC_U | TRUNC_SAT_S | TRUNC_SAT_U) | COS | EXP => 0,
            Op::Num(F_ADD | F_SUB) if adds_nonzero() => 0,
            Op::Num(F_DIV) if is_last => ALL,
            Op::Num(F_NEG..=F_MAX) | SIN => self.demand(at),
            _ => ALL,
        }
    }

    fn through_local(&mut self, assignment: usize) -> u32 {
        if self.path.contains(&assignment) {
            return 0;
        }
        let Some(fuel) = self.fuel.checked_sub(1) else { return ALL };
        self.fuel = fuel;
        self.path.push(assignment);
        let view = self.view;
        let mut most = 0;
        for read in view.web_at(assignment, 0).members(view).filter(|&at| matches!(view.op(at), Op::Get(_))) {
            most = most.max(self.demand(read));
            if most == ALL {
                break;
            }
        }
        self.path.pop();
        most
    }
}
