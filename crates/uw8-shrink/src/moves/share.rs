//! Computes a value again, or keeps it. Repeated code is cheap once packed, so either may be the smaller.

use super::number::share_slot;
use crate::analysis::{Number, Values, View, outer_effects};
use crate::dice::Dice;
use crate::ir::{Code, Func, Instr, Op, seq};

/// The longest expression that is written out again.
const LONGEST: usize = 48;

/// Writes code for values at one gap.
struct Builder<'a> {
    view: &'a View<'a>,
    gap: usize,
    state: Vec<Number>,
    code: Code,
}

impl Builder<'_> {
    /// Appends code that computes a value that has been computed before, from whatever still holds its operands.
    fn compute(&mut self, number: Number) -> Option<()> {
        let (view, values) = (self.view, self.view.values());
        let computes = |&at: &usize| {
            values.number(at) == number
                && view.ty(at).is_some()
                && !matches!(view.op(at), Op::Get(_) | Op::Tee(_) | Op::GlobalGet(_))
        };
        let sources: Vec<_> = (0..view.len()).filter(computes).collect();
        let Some(&source) = sources.iter().rfind(|&&at| at < self.gap) else {
            self.code.push(values.constant(view, number)?.into());
            return Some(());
        };
        let mut instr = Instr { touched: true, ..view.instr(source) };
        sources.iter().for_each(|&twin| instr.absorb(&view.instr(twin)));
        let effects = outer_effects(view.program, &instr, view.op(source - 1));
        let epoch = |gap: usize| values.epoch(view, gap, effects.reads);
        let stale = !effects.reads.is_empty() && sources.iter().any(|&at| epoch(at) != epoch(self.gap));
        if instr.op.is_control() || matches!(instr.op, Op::Call(_)) || !effects.writes.is_empty() || stale {
            return None;
        }
        let operands: Vec<_> = view.operands_backwards(source).collect();
        for &root in operands.iter().rev() {
            let read = match view.op(root) {
                Op::Get(var) | Op::Tee(var) => Some(Op::Get(var)),
                op => matches!(op, Op::GlobalGet(_)).then_some(op),
            };
            let holders = || Values::holders(view, &self.state, values.number(root));
            match read.and_then(|read| holders().find(|&holder| holder == read).or_else(|| holders().next())) {
                Some(holder) => self.code.push(holder.into()),
                None if view.op(root).is_const() => self.code.extend(view.take(root..root + 1)),
                None => self.compute(values.number(root))?,
            }
            if self.code.len() > LONGEST {
                return None;
            }
        }
        self.code.push(instr);
        Some(())
    }
}

/// The reads from `at`, or from the start, that have the operation and value of the one at `at`.
fn chosen_reads(view: &View<'_>, at: usize, dice: &mut Dice) -> Vec<usize> {
    let values = view.values();
    let range = if dice.chance(70) { 0..view.len() } else { at..at + 1 };
    range.filter(|&other| view.op(other) == view.op(at) && values.number(other) == values.number(at)).collect()
}

/// Replaces one read of a local, or all reads of that value, by the code that computed it.
pub fn recompute(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let (Op::Get(_) | Op::GlobalGet(_)) = view.op(at) else { return None };
    let values = view.values();
    let mut patch = None;
    for gap in chosen_reads(view, at, dice) {
        let mut builder = Builder { view, gap, state: values.state(view, gap), code: Code::new() };
        builder.compute(values.number(at))?;
        patch.get_or_insert_with(|| view.patch()).set(gap, builder.code);
    }
    patch?.finish()
}

/// Replaces an expression, a constant or a read by a read of another local or global that holds its value.
pub fn read_held(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let ty = view.ty(at).filter(|_| !matches!(view.op(at), Op::Tee(_) | Op::End(_)))?;
    let values = view.values();
    let number = values.number(at);
    let assigned = view.parent(at).and_then(|parent| view.op(parent).assigns()).map(Op::Get);
    let state = values.state(view, view.start(at));
    let proved = match view.op(at) {
        Op::Int(_) if assigned.is_some() => view.facts().holders(at),
        _ => 0,
    };
    let by_facts = view.func.vars().filter(|&var| proved >> var & 1 == 1).map(Op::Get);
    let holders: Vec<_> =
        Values::holders(view, &state, number).chain(by_facts).filter(|&holder| holder != view.op(at)).collect();
    let holder = match assigned.filter(|assigned| holders.contains(assigned)).or_else(|| dice.pick(holders)) {
        Some(holder) => holder,
        // A local that is never assigned is a zero.
        None if view.op(at) == ty.zero() => {
            let mut patch = view.patch();
            let var = patch.new_var(ty)?;
            return patch.set(at, Op::Get(var)).finish();
        }
        None => return None,
    };
    let mut patch = view.patch();
    patch.replace(Some(view.tree(at)).filter(|tree| view.is_copyable(tree.clone()))?, holder);
    if matches!(view.op(at), Op::Get(_) | Op::GlobalGet(_)) {
        let holds = |&other: &usize| Values::holders(view, &values.state(view, other), number).any(|op| op == holder);
        for other in chosen_reads(view, at, dice).into_iter().filter(|&other| other != at).filter(holds) {
            patch.set(other, holder);
        }
    }
    patch.finish()
}

/// The roots after `earlier` that compute the value `number` again whenever they run.
fn repeats<'a>(view: &'a View<'_>, number: Number, earlier: usize) -> impl Iterator<Item = usize> + 'a {
    (earlier + 1..view.len()).filter(move |&at| {
        view.values().number(at) == number
            && view.ty(at).is_some()
            && view.op(at).var().is_none()
            && view.start(at) > earlier
            && view.is_copyable(view.tree(at))
            && view.dominates(earlier, view.start(at))
    })
}

fn worth_naming(view: &View<'_>, at: usize) -> bool {
    view.ty(at).is_some()
        && view.op(at).var().is_none()
        && !matches!(view.op(at), Op::Int(-64..64) | Op::End(_) | Op::GlobalGet(_))
}

/// Keeps a value in a new local, for some or all of the places that compute it again.
pub fn reuse(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let ty = view.ty(at).filter(|_| worth_naming(view, at))?;
    let all = dice.chance(75);
    let repeats: Vec<_> = repeats(view, view.values().number(at), at).filter(|_| all || dice.coin()).collect();
    repeats.first()?;
    let mut patch = view.patch();
    let var = patch.new_var(ty)?;
    patch.insert(at + 1, Op::Tee(var));
    repeats.into_iter().for_each(|repeat| _ = patch.replace(view.tree(repeat), Op::Get(var)));
    Some(share_slot(view.program, patch.finish()?, var, dice))
}

/// Computes a value once, before a loop or `if` that does not change it.
pub fn hoist(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let ty = view.ty(at).filter(|_| worth_naming(view, at) && view.is_copyable(view.tree(at)))?;
    let own = Some(view.effects(view.tree(at))).filter(|effects| effects.is_speculable(0))?;
    let unchanged = |label: &u32| {
        let construct = view.construct(*label);
        let inside = view.effects(construct.opener..construct.end + 1);
        *label != 0 && inside.sets & own.gets == 0 && !inside.writes.meets(own.reads)
    };
    let around = view.construct(dice.pick(view.labels_around(at).take_while(unchanged))?);
    let mut patch = view.patch();
    let var = patch.new_var(ty)?;
    patch.insert(around.opener, seq![view.take(view.tree(at)), Op::Set(var)]);
    let same = (around.opener + 1..around.end)
        .filter(|&other| view.ty(other).is_some() && view.same_code(view.tree(other), view.tree(at)));
    same.for_each(|other| _ = patch.replace(view.tree(other), Op::Get(var)));
    Some(share_slot(view.program, patch.finish()?, var, dice))
}
