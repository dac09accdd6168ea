//! The values that each expression can have, by abstract interpretation.
//!
//! The whole function is run again and again until no loop head grows. A growing local jumps to a bound that it is
//! compared with, and one last pass takes back what the jumps overshot.

mod assume;

use uw8_cart::api;

use super::fact::compared;
use super::{Fact, Floats, Ints, View};
use crate::ir::num::{self, *};
use crate::ir::{Label, Op, Ty, Var, VarSet};

/// Passes after which loop heads are given up on, so that deep nests stay cheap.
const PATIENCE: usize = 24;

/// The values of the locals, or `None` where control never comes.
type State = Option<Vec<Fact>>;

fn merge(into: &mut State, state: &[Fact]) {
    match into {
        Some(into) => into.iter_mut().zip(state).for_each(|(into, &fact)| *into = into.join(fact)),
        None => *into = Some(state.to_vec()),
    }
}

#[derive(Clone)]
pub struct Facts {
    values: Vec<Fact>,
    /// For each integer constant, the locals that certainly hold it there.
    holders: Vec<VarSet>,
    /// For each loop, the locals as its branches bring them back.
    returning: Vec<State>,
}

impl Facts {
    pub fn new(view: &View<'_>) -> Self {
        let labels = view.func.labels as usize;
        let mut run = Run {
            view,
            values: (0..view.len()).map(|at| Fact::any(view.ty(at))).collect(),
            holders: Vec::new(),
            heads: vec![None; labels],
            arriving: vec![None; labels],
            changing: vec![0; labels],
            compared_with: vec![[0; 2]; view.func.locals.len()],
            assigned_at: vec![0; view.func.locals.len()],
        };
        for at in 0..view.len() {
            if let Op::Loop(label, _) = view.op(at) {
                let assigned = view.ops(at..view.construct(label).end).filter_map(Op::assigns);
                run.changing[label as usize] = assigned.fold(0, |set, var| set | 1 << var);
            }
        }
        let mut passes = 0;
        while run.pass(if passes < PATIENCE { Mode::Widen } else { Mode::GiveUp }) {
            passes += 1;
        }
        run.holders = vec![0; view.len()];
        run.values = (0..view.len()).map(|at| Fact::any(view.ty(at))).collect();
        run.pass(Mode::Narrow);
        Self { values: run.values, holders: run.holders, returning: run.arriving }
    }

    pub fn of(&self, root: usize) -> Fact {
        self.values[root]
    }

    pub fn ints(&self, root: usize) -> Ints {
        self.values[root].ints()
    }

    pub fn floats(&self, root: usize) -> Floats {
        self.values[root].floats()
    }

    /// The only value that `root` can have.
    pub fn constant(&self, root: usize) -> Option<Op> {
        match self.values[root] {
            Fact::Int(ints) => ints.single().map(Op::Int),
            Fact::Float(floats) => floats.single().map(Op::float),
            Fact::Other => None,
        }
    }

    /// The locals that certainly equal the integer constant at `at`.
    pub fn holders(&self, at: usize) -> VarSet {
        self.holders[at]
    }

    /// The values of an integer local when a branch returns to this loop.
    pub fn on_return(&self, label: Label, var: Var) -> Ints {
        self.returning[label as usize].as_ref().map_or(Ints::ALL, |state| state[usize::from(var)].ints())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Widen,
    GiveUp,
    Narrow,
}

struct Run<'a> {
    view: &'a View<'a>,
    values: Vec<Fact>,
    holders: Vec<VarSet>,
    heads: Vec<State>,
    /// What branches have brought to each label. For a loop, that lasts into the next pass.
    arriving: Vec<State>,
    /// The locals that each loop assigns.
    changing: Vec<VarSet>,
    compared_with: Vec<[i32; 2]>,
    assigned_at: Vec<usize>,
}

impl Run<'_> {
    /// Runs the function once. Returns whether a branch brought a loop more than its head allowed for.
    fn pass(&mut self, mode: Mode) -> bool {
        let (view, func) = (self.view, self.view.func);
        let start = |var: usize| {
            if var < func.params() {
                func.given.get(var).copied().unwrap_or(Fact::any(Some(func.locals[var].ty)))
            } else {
                Fact::exactly(func.locals[var].ty.zero())
            }
        };
        let mut state: State = Some((0..func.locals.len()).map(start).collect());
        // For each open `if`: the locals if it is skipped, and the value that its first arm left.
        let mut skipping: Vec<(State, Option<Fact>)> = Vec::new();
        let mut grew = false;
        self.assigned_at.fill(0);
        for at in 0..view.len() {
            match (view.op(at), &mut state) {
                (Op::If(..), _) => {
                    let [condition] = view.operands(at);
                    skipping.push((self.assuming(state.clone(), condition, false), None));
                    state = self.assuming(state, condition, true);
                }
                (Op::Else(label), _) => {
                    let (skipped, result) = skipping.last_mut().expect("an else follows its if");
                    if let Some(locals) = std::mem::replace(&mut state, skipped.take()) {
                        merge(&mut self.arriving[label as usize], &locals);
                        *result = view.value_before(at).map(|root| self.values[root]);
                    }
                }
                (Op::End(label), _) => {
                    let is_if = matches!(view.op(view.construct(label).opener), Op::If(..));
                    let (skipped, first) = skipping.pop_if(|_| is_if).unwrap_or_default();
                    let last = state.as_ref().and(view.value_before(at)).map(|root| self.values[root]);
                    self.values[at] =
                        first.into_iter().chain(last).reduce(Fact::join).unwrap_or(Fact::any(view.ty(at)));
                    if view.is_loop(label) {
                        grew |= self.outgrew(label);
                    } else {
                        let others = [self.arriving[label as usize].take(), skipped];
                        others.iter().flatten().for_each(|other| merge(&mut state, other));
                    }
                }
                (Op::Loop(label, _), None) => self.arriving[label as usize] = None,
                (_, None) => {}
                (Op::Loop(label, _), Some(locals)) => self.enter(label, locals, mode),
                (Op::BrIf(label), Some(_)) => {
                    let [condition] = view.operands(at);
                    if let Some(taken) = self.assuming(state.clone(), condition, true) {
                        merge(&mut self.arriving[label as usize], &taken);
                    }
                    state = self.assuming(state, condition, false);
                }
                (op, Some(locals)) if op.diverts() => {
                    func.targets(&op).iter().for_each(|&label| merge(&mut self.arriving[label as usize], locals));
                    state = None;
                }
                (Op::Get(var), Some(locals)) => self.values[at] = locals[usize::from(var)],
                (Op::Set(var) | Op::Tee(var), Some(locals)) => {
                    self.values[at] = self.values[view.operands::<1>(at)[0]];
                    locals[usize::from(var)] = self.values[at];
                    self.assigned_at[usize::from(var)] = at;
                }
                (Op::Int(value), Some(locals)) => {
                    self.values[at] = Fact::Int(Ints::exactly(value));
                    if mode == Mode::Narrow {
                        let holders = func.vars().filter(|&var| locals[usize::from(var)] == self.values[at]);
                        self.holders[at] = holders.fold(0, |set, var| set | 1 << var);
                    }
                }
                (_, Some(_)) => self.values[at] = self.evaluate(at),
            }
        }
        grew
    }

    fn outgrew(&self, label: Label) -> bool {
        let (Some(head), Some(returning)) = (&self.heads[label as usize], &self.arriving[label as usize]) else {
            return false;
        };
        let changing = self.changing[label as usize];
        (0..head.len()).any(|var| changing >> var & 1 == 1 && head[var].join(returning[var]) != head[var])
    }

    /// Turns the locals before a loop into those at its head.
    fn enter(&mut self, label: Label, locals: &mut [Fact], mode: Mode) {
        let returning = self.arriving[label as usize].take();
        let head = self.heads[label as usize].get_or_insert_with(|| locals.to_vec());
        for var in (0..locals.len()).filter(|&var| self.changing[label as usize] >> var & 1 == 1) {
            let entering = if mode == Mode::Narrow { locals[var] } else { locals[var].join(head[var]) };
            let all = returning.as_ref().map_or(entering, |returning| entering.join(returning[var]));
            locals[var] = match mode {
                Mode::Widen if all != entering => entering.widen(all, &self.compared_with[var]),
                Mode::GiveUp => Fact::any(Some(self.view.func.locals[var].ty)),
                _ => all,
            };
            head[var] = locals[var];
        }
    }

    fn evaluate(&self, at: usize) -> Fact {
        let view = self.view;
        let operand = || self.values[view.operands::<1>(at)[0]];
        match view.op(at) {
            op @ Op::Float(_) => Fact::exactly(op),
            Op::GlobalGet(id) => view.program.globals[id as usize].values,
            Op::Num(opcode) if num::arity(opcode).0 == 2 => {
                let [left, right] = view.operands(at);
                match (opcode, self.values[left], self.values[right]) {
                    (_, Fact::Int(a), Fact::Int(b)) => Fact::Int(Ints::binary(opcode, a, b)),
                    (F_MUL, Fact::Float(a), _) if view.are_twins(left, right) => Fact::Float(a.square()),
                    (F_EQ | F_NE, Fact::Float(a), _) if !a.nan && view.are_twins(left, right) => {
                        Fact::Int(Ints::exactly((opcode == F_EQ).into()))
                    }
                    (F_EQ..=F_GE, Fact::Float(a), Fact::Float(b)) => Fact::Int(Floats::compare(opcode, a, b)),
                    (_, Fact::Float(a), Fact::Float(b)) => Fact::Float(Floats::binary(opcode, a, b)),
                    _ if num::is_test(opcode) => Fact::Int(Ints::BOOL),
                    _ => Fact::any(view.ty(at)),
                }
            }
            Op::Num(opcode) => match (opcode, operand()) {
                (EQZ | CLZ..=POPCNT | EXTEND8 | EXTEND16, Fact::Int(a)) => Fact::Int(Ints::unary(opcode, a)),
                (CONVERT_U, Fact::Int(a)) if !a.is_natural() => {
                    Fact::Float(Floats { lo: 0.0, hi: u32::MAX as f32, ..Floats::converted(Ints::ALL) })
                }
                (CONVERT_S | CONVERT_U, Fact::Int(a)) => Fact::Float(Floats::converted(a)),
                (TRUNC_S | TRUNC_SAT_S, Fact::Float(a)) => Fact::Int(a.truncated(false)),
                (TRUNC_U | TRUNC_SAT_U, Fact::Float(a)) => Fact::Int(a.truncated(true)),
                (F_ABS..=F_SQRT, Fact::Float(a)) => Fact::Float(Floats::unary(opcode, a)),
                _ => Fact::any(view.ty(at)),
            },
            Op::Select(_) => {
                let [yes, no, condition] = view.operands(at);
                let arm = |root: usize, truth: bool| self.selected(root, condition, truth);
                arm(yes, true).into_iter().chain(arm(no, false)).reduce(Fact::join).unwrap_or(self.values[no])
            }
            Op::Load(LOAD8_U, _) => Fact::Int(Ints::between(0, 255)),
            Op::Load(LOAD8_S, _) => Fact::Int(Ints::between(-128, 127)),
            Op::Load(LOAD16_U, _) => Fact::Int(Ints::between(0, 65535)),
            Op::Load(LOAD16_S, _) => Fact::Int(Ints::between(-32768, 32767)),
            op @ Op::Api(_) if op == const { Op::api("getPixel") } => Fact::Int(Ints::between(0, 255)),
            Op::Api(_) if view.is_boolean(at) => Fact::Int(Ints::BOOL),
            Op::Api(index) if view.ty(at) == Some(Ty::F32) => {
                let mut arguments = view.operands_backwards(at).map(|root| self.values[root].floats());
                let (b, a) = (arguments.next().unwrap_or(Floats::ALL), arguments.next().unwrap_or(Floats::ALL));
                Fact::Float(Floats::of_call(&api::FUNCTIONS[usize::from(index)], a, b))
            }
            _ => Fact::any(view.ty(at)),
        }
    }

    /// The values of a `select`'s operand in the cases where it is chosen. This is what bounds a clamp.
    fn selected(&self, root: usize, condition: usize, truth: bool) -> Option<Fact> {
        let test = if truth { NE } else { EQ };
        self.values[condition].ints().satisfying(test, Ints::exactly(0))?;
        let mut fact = self.values[root];
        if let Op::Num(opcode @ (EQ..=GE_U | F_EQ..=F_GE)) = self.view.op(condition) {
            let [left, right] = self.view.operands(condition);
            for (same, other, opcode) in [(left, right, opcode), (right, left, num::mirrored(opcode)?)] {
                if self.view.are_twins(root, same) {
                    fact = compared(fact, opcode, self.values[other], truth)?;
                }
            }
        }
        Some(fact)
    }
}
