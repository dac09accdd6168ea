//! Numbers the locals. Every index below 128 takes one byte, so the cheapest is whichever the model expects.

use crate::analysis::{Analyses, View, Web};
use crate::dice::Dice;
use crate::ir::{Func, Local, Op, Program, Var, VarSet};
use crate::tidy::tidy;

fn declared_var(view: &View<'_>, at: usize) -> Option<usize> {
    view.op(at).var().map(usize::from).filter(|&var| var >= view.func.params() && view.func.locals[var].has_slot())
}

/// Gives one local another index, exchanging with the local that has it.
pub fn reslot(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let var = declared_var(view, at)?;
    let Local { ty, slot: old } = view.func.locals[var];
    let sibling = dice.pick(view.func.locals.iter().filter(|local| local.ty == ty && local.has_slot()))?.slot;
    let slot = match dice.below(4) {
        0 | 1 => dice.cheap_byte(),
        2 => sibling,
        _ => sibling ^ 1 << dice.below(5),
    };
    let other = view.func.locals.iter().position(|local| local.slot == slot);
    if other.is_some_and(|other| other == var || other < view.func.params()) {
        return None;
    }
    let mut func = view.func.without_code();
    func.locals[var].slot = slot;
    if let Some(other) = other {
        func.locals[other].slot = old;
    }
    with_slots(view, func)
}

/// Moves all locals of a type, and perhaps of each other type, to consecutive indices from a new one.
pub fn rebase(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let ty = view.func.locals[declared_var(view, at)?].ty;
    let mut func = view.func.without_code();
    let params = func.params();
    for group in view.func.groups().iter() {
        if group.ty == ty || dice.coin() {
            let base = if dice.chance(25) { params as u32 } else { dice.cheap_byte() & !dice.one_of(&[0, 3]) };
            let mut members: Vec<_> =
                func.locals[params..].iter_mut().filter(|l| l.ty == group.ty && l.has_slot()).collect();
            members.sort_by_key(|local| local.slot);
            members.into_iter().zip(base..).for_each(|(local, slot)| local.slot = slot);
        }
    }
    with_slots(view, func)
}

/// Declares more locals than are used, where that count is a cheaper byte.
pub fn recount(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let ty = view.func.locals[declared_var(view, at)?].ty;
    let mut func = view.func.without_code();
    let count = if dice.chance(20) { dice.one_of(&[0, 0x7d, 0x7f]) } else { dice.cheap_byte() as u8 };
    func.declared[ty as usize] = count;
    if dice.chance(25) {
        func.declared = [count; 4];
    }
    with_slots(view, func)
}

fn with_slots(view: &View<'_>, mut func: Func) -> Option<Func> {
    func.slots_are_grouped().then(|| {
        func.code = view.func.code.clone();
        func
    })
}

/// Exchanges two locals throughout one stretch of their lives. Where only one lives there, it moves to the
/// other's slot, or to a new one.
pub fn swap_web(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let var = view.op(at).assigns().filter(|&var| !view.func.is_stacked(var))?;
    let ty = view.func.ty(var);
    let mut func = view.func.without_code();
    let other = match dice.pick(view.func.vars().filter(|&other| other != var && view.func.ty(other) == ty)) {
        Some(other) if dice.chance(90) => other,
        _ => func.new_var(ty)?,
    };
    let web = view.web_at(at, 1 << other);
    if web.reaches_entry() && usize::from(var.min(other)) < func.params() {
        return None;
    }
    func.code = view.func.code.clone();
    web.members(view).filter_map(|at| func.code[at].op.var_mut().map(|member| *member ^= var ^ other)).count();
    Some(func)
}

/// Whether the values in `web` of `var` could live in `other` instead. A copy between the two is no conflict.
fn fits(view: &View<'_>, web: &Web, var: Var, other: Var) -> bool {
    let copies = |at: usize, from: Var| matches!(view.op(at - 1), Op::Get(source) | Op::Tee(source) if source == from);
    let conflicts = |at: usize| match view.op(at).assigns() {
        Some(assigned) if (assigned == var || assigned == other) && web.covers(at + 1) => {
            let bystander = assigned ^ var ^ other;
            view.live(at + 1) >> bystander & 1 == 1 && !copies(at, bystander)
        }
        _ => false,
    };
    !(web.reaches_entry() && usize::from(var.min(other)) < view.func.params() || (0..view.len()).any(conflicts))
}

/// `func`, a copy of the viewed function, with `other` for the local of the web.
pub fn renamed(view: &View<'_>, mut func: Func, web: &Web, other: Var) -> Func {
    for at in web.members(view) {
        func.code[at].op.var_mut().into_iter().for_each(|var| *var = other);
        func.code[at].touched = true;
    }
    func
}

/// Makes the two sides of a copy one local.
pub fn coalesce(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let (to, Op::Get(from) | Op::Tee(from)) = (view.op(at).assigns()?, view.op(at - 1)) else { return None };
    [(at, to, from), (at - 1, from, to)]
        .into_iter()
        .filter(|_| from != to && !view.func.is_stacked(from) && !view.func.is_stacked(to))
        .find_map(|(member, var, other)| {
            let web = view.web_at(member, 0);
            fits(view, &web, var, other).then(|| renamed(view, view.func.clone(), &web, other))
        })
}

/// Moves the new local `var` into a slot that is idle for its life, if the dice find one.
pub fn share_slot(program: &Program, func: Func, var: Var, dice: &mut Dice) -> Func {
    let draft = tidy(program, func);
    let view = draft.view(program);
    let Some(at) = (0..view.len()).find(|&at| view.op(at).assigns() == Some(var)) else { return draft.func };
    let web = view.web_at(at, 0);
    let idle = |&other: &Var| other != var && view.func.ty(other) == view.func.ty(var) && fits(&view, &web, var, other);
    match dice.pick(view.func.vars().filter(idle)) {
        Some(other) => renamed(&view, view.func.clone(), &web, other),
        None => draft.func,
    }
}

/// Gives each web a local of its own, so that a shared slot holds no move back.
pub fn split_webs(program: &Program, old: &Func) -> Func {
    let analyses = Analyses::new(program, old);
    let view = View::new(program, old, &analyses);
    let mut func = old.clone();
    let mut done = vec![false; view.len()];
    let mut seen: VarSet = view.live(0);
    for at in 0..view.len() {
        let Some(var) = view.op(at).var().filter(|_| !done[at]) else { continue };
        let web = view.web_at(at, 0);
        let keeps = web.reaches_entry() || seen >> var & 1 == 0 || func.locals.len() > Func::MAX_LOCALS * 3 / 4;
        let new = if keeps { var } else { func.new_var(old.ty(var)).unwrap_or(var) };
        seen |= 1 << var;
        for member in web.members(&view) {
            done[member] = true;
            func.code[member].op.var_mut().into_iter().for_each(|var| *var = new);
        }
    }
    func.settle();
    func
}

/// Moves each local into the first one that is idle for all its life, and numbers the slots from the start.
pub fn pack_locals(program: &Program, old: &Func) -> Func {
    let analyses = Analyses::new(program, old);
    let view = View::new(program, old, &analyses);
    let mut conflicts: Vec<VarSet> = vec![0; old.locals.len()];
    let params = (0..old.params()).map(|var| (var as Var, view.live(0)));
    for (var, live) in params.chain((0..view.len()).filter_map(|at| Some((view.op(at).assigns()?, view.live(at + 1)))))
    {
        conflicts[usize::from(var)] |= live;
        (0..old.locals.len()).filter(|&other| live >> other & 1 == 1).for_each(|other| conflicts[other] |= 1 << var);
    }
    let mut homes: Vec<(Var, VarSet)> = (0..old.params()).map(|var| (var as Var, 1 << var)).collect();
    let mut func = old.clone();
    for var in func.code.iter_mut().filter_map(|instr| instr.op.var_mut()) {
        let housed = homes.iter().position(|home| home.1 >> *var & 1 == 1);
        let idle = || {
            homes.iter().position(|home| old.ty(home.0) == old.ty(*var) && home.1 & conflicts[usize::from(*var)] == 0)
        };
        let home = housed.or_else(idle).unwrap_or(homes.len());
        if home == homes.len() {
            homes.push((*var, 0));
        }
        homes[home].1 |= 1 << *var;
        *var = homes[home].0;
    }
    func.reset_slots();
    func
}
