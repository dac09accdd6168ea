//! Moves the border between integer and float arithmetic, which agree on small whole numbers.

use crate::analysis::{View, Web};
use crate::dice::Dice;
use crate::ir::num::{self, *};
use crate::ir::{Func, Instr, Op, Ty, Var, seq};
use crate::patch::Patch;

const EXACT: i64 = 16_000_000;

/// Whether an `f32` holds every value of the integer at `root`.
pub fn is_small(view: &View<'_>, root: usize) -> bool {
    view.facts().ints(root).within(-EXACT, EXACT)
}

/// Whether the conversion at `at` gives exactly its operand.
fn converts_exactly(view: &View<'_>, at: usize) -> bool {
    let Op::Num(opcode @ (CONVERT_S | CONVERT_U)) = view.op(at) else { return false };
    let [operand] = view.operands(at);
    is_small(view, operand) && (opcode == CONVERT_S || view.facts().ints(operand).is_natural())
}

/// The float operation that agrees with the integer one at `at`.
fn float_twin(view: &View<'_>, at: usize) -> Option<u8> {
    let Op::Num(opcode @ (ADD..=MUL | EQ..=GE_U)) = view.op(at) else { return None };
    let operands = view.operands::<2>(at);
    let natural = operands.iter().all(|&root| view.facts().ints(root).is_natural());
    let [a, b] = operands.map(|root| view.facts().ints(root).bounds()).map(|(lo, hi)| hi.max(-lo));
    let twin = match opcode {
        // A product of two known values may have wrapped round to a small one.
        MUL if a * b > EXACT => return None,
        ADD => F_ADD,
        SUB => F_SUB,
        // Zero times a negative number would be −0.
        MUL if natural || view.are_twins(operands[0], operands[1]) => F_MUL,
        EQ => F_EQ,
        NE => F_NE,
        LT_S..=GE_U if natural || opcode % 2 == 0 => F_LT + (opcode - LT_S) / 2,
        _ => return None,
    };
    operands.iter().chain([&at]).all(|&root| is_small(view, root)).then_some(twin)
}

pub fn convert(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Num(opcode) = view.op(at) else { return None };
    let floats = |root: usize| view.facts().floats(root);
    match (opcode, view.op(at - 1)) {
        (TRUNC_S | TRUNC_SAT_S, Op::Num(CONVERT_S | CONVERT_U)) if converts_exactly(view, at - 1) => {
            view.replaced(at - 1..at + 1, [])
        }
        (TRUNC_S | TRUNC_U | TRUNC_SAT_S | TRUNC_SAT_U, _) => {
            let values = floats(view.operands::<1>(at)[0]);
            let both_signs = values.lo > -1.0 && values.hi < 2e9;
            let (saturates, unsigned) = (opcode >= TRUNC_SAT_S, matches!(opcode, TRUNC_U | TRUNC_SAT_U));
            let new = match () {
                () if saturates && values.truncates_safely(unsigned) => Instr {
                    safe: true,
                    ..view.instr(at).with(Op::Num(if unsigned && !both_signs { TRUNC_U } else { TRUNC_S }))
                },
                () if both_signs => view.instr(at).with(Op::Num(num::other_sign(opcode)?)),
                () => return None,
            };
            view.replaced(at..at + 1, new)
        }
        (CONVERT_S, Op::Num(TRUNC_S | TRUNC_SAT_S)) => {
            let values = floats(view.operands::<1>(at - 1)[0]);
            let keeps_zero = values.lo >= 0.0 && !values.minus_zero || !view.zero_sign_matters(at);
            (values.truncates_safely(false) && keeps_zero).then(|| view.replaced(at - 1..at + 1, Op::Num(F_TRUNC)))?
        }
        (CONVERT_S | CONVERT_U, Op::Num(ADD..=MUL)) if converts_exactly(view, at) => {
            let twin = float_twin(view, at - 1)?;
            let mut patch = view.patch();
            view.operands::<2>(at - 1)
                .into_iter()
                .for_each(|root| _ = patch.set(root, seq![view.instr(root), Op::Num(CONVERT_S)]));
            patch.replace(at - 1..at + 1, Op::Num(twin)).finish()
        }
        (F_ADD..=F_MUL | F_EQ..=F_GE, _) => as_integers(view, at, opcode),
        _ => None,
    }
}

/// Does a float operation on converted integers before the conversion.
fn as_integers(view: &View<'_>, at: usize, opcode: u8) -> Option<Func> {
    let operands = view.operands::<2>(at);
    let whole = |root: usize| {
        view.op(root).as_float().map(|value| value as i32).filter(|&int| Op::float(int as f32) == view.op(root))
    };
    operands
        .iter()
        .all(|&root| whole(root).is_some() || matches!(view.op(root), Op::Num(CONVERT_S | CONVERT_U)))
        .then_some(())?;
    let mut patch = view.patch();
    for root in operands {
        (view.op(root).is_const() || converts_exactly(view, root)).then_some(())?;
        view.facts().floats(root).is_small_whole().then_some(())?;
        patch.set(root, whole(root).map(|int| Op::Int(int).into()));
    }
    let result = view.facts().floats(at);
    let code = match opcode {
        F_EQ | F_NE => seq![Op::Num(opcode - F_EQ + EQ)],
        F_LT..=F_GE => seq![Op::Num(LT_S + (opcode - F_LT) * 2)],
        _ if result.is_small_whole() && !(result.minus_zero && view.zero_sign_matters(at)) => {
            seq![Op::Num(opcode - F_ADD + ADD), Op::Num(CONVERT_S)]
        }
        _ => return None,
    };
    patch.set(at, code).finish()
}

/// Counts in floats, where the count is converted anyway. Perhaps every counter does, which can leave no `i32` local.
pub fn float_counter(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let is_step = |at: usize| super::count::step(view, at).is_some();
    is_step(at).then_some(())?;
    let all = dice.coin();
    let mut lifter =
        Lifter { view, patch: view.patch(), new_var: vec![None; view.len()], done: vec![false; view.len()] };
    for step in (1..view.len()).filter(|&other| other == at || all && is_step(other)) {
        let web = view.web_at(step, 0);
        if lifter.new_var[step].is_none() && is_liftable(view, &web) {
            let var = lifter.patch.new_var(Ty::F32)?;
            web.members(view).for_each(|member| lifter.new_var[member] = Some(var));
        }
    }
    for root in (1..view.len()).rev() {
        lifter.visit(root);
    }
    lifter.patch.finish()
}

fn is_liftable(view: &View<'_>, web: &Web) -> bool {
    web.members(view).all(|member| {
        is_small(view, member) && !(web.reaches_entry() && view.op(member).var() < Some(view.func.params() as Var))
    })
}

struct Lifter<'a> {
    view: &'a View<'a>,
    patch: Patch<'a>,
    /// The float local that stands in for the one at each position.
    new_var: Vec<Option<Var>>,
    done: Vec<bool>,
}

impl Lifter<'_> {
    /// Whether the value at `root` would be a float without a conversion at its end.
    fn is_lifted(&self, root: usize) -> bool {
        self.new_var[root].is_some()
            || matches!(self.view.op(root), Op::Num(ADD..=MUL))
                && self.view.operands::<2>(root).iter().any(|&operand| self.is_lifted(operand))
                && float_twin(self.view, root).is_some()
    }

    /// Makes the instruction at `root` work on floats, and puts `after` behind it.
    fn lift(&mut self, root: usize, after: Option<Instr>) {
        let (view, mut instr) = (self.view, self.view.instr(root).with(self.view.op(root)));
        match (instr.op.var_mut(), self.new_var[root]) {
            (Some(var), Some(new)) => *var = new,
            _ => instr.op = float_twin(view, root).map_or(instr.op, Op::Num),
        }
        self.done[root] = true;
        self.patch.set(root, seq![instr, after]);
        view.operands_backwards(root).for_each(|operand| self.lift_operand(operand));
    }

    fn lift_operand(&mut self, root: usize) {
        if self.is_lifted(root) { self.lift(root, None) } else { _ = self.patch.insert(root + 1, Op::Num(CONVERT_S)) }
    }

    fn compares_lifted(&self, root: usize) -> bool {
        float_twin(self.view, root).is_some()
            && self.view.operands::<2>(root).iter().any(|&operand| self.is_lifted(operand))
    }

    fn visit(&mut self, root: usize) {
        let view = self.view;
        match view.op(root) {
            _ if self.done[root] => {}
            Op::Num(CONVERT_S | CONVERT_U)
                if converts_exactly(view, root) && self.is_lifted(view.operands::<1>(root)[0]) =>
            {
                self.patch.remove(root..root + 1);
                self.lift(view.operands::<1>(root)[0], None);
            }
            Op::Num(EQ..=GE_U) if self.compares_lifted(root) => self.lift(root, None),
            _ if self.new_var[root].is_some() => {
                self.lift(root, view.ty(root).map(|_| Instr { safe: true, ..Op::Num(TRUNC_S).into() }));
            }
            _ => {}
        }
    }
}
