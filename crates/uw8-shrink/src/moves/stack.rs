//! Keeps a local's value on the stack across branches, where it needs no instructions.

use super::number::renamed;
use super::reorder::split_off;
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::{Func, Op, seq};

/// Moves a value that is read once after each assignment to the stack, or back into a local.
pub fn stack_web(view: &View<'_>, at: usize, _: &mut Dice) -> Option<Func> {
    let Op::Set(var) = view.op(at) else { return None };
    let is_stacked = view.func.is_stacked(var);
    let next_use = (at + 1..view.len()).find(|&other| view.op(other).var() == Some(var))?;
    (is_stacked || view.ops(at..next_use).any(Op::is_control)).then_some(())?;
    let web = Some(view.web_at(at, 0)).filter(|web| !web.reaches_entry())?;
    let (mut func, ty) = (view.func.clone(), view.func.ty(var));
    let other = if is_stacked { func.new_var(ty) } else { func.new_stacked_var(ty) }?;
    Some(renamed(view, func, &web, other)).filter(|func| func.stacking(view.program).is_some())
}

/// Passes a local from round to round as a parameter of its loop. The copies that this takes often merge with the
/// assignments and reads next to them.
pub fn thread(view: &View<'_>, at: usize, dice: &mut Dice) -> Option<Func> {
    let Op::Loop(label, _) = view.op(at) else { return None };
    let end = view.construct(label).end;
    let is_carried = |&var: &u8| view.live(at + 1) >> var & 1 == 1 && !view.func.is_stacked(var);
    let var = dice.pick(view.ops(at..end).filter_map(Op::assigns).filter(is_carried))?;
    let mut patch = view.patch();
    let held = patch.func.new_stacked_var(view.func.ty(var))?;
    let (push, pop) = (|| seq![Op::Get(var), Op::Set(held)], || seq![Op::Get(held), Op::Set(var)]);
    patch.insert(at, push()).insert(at + 1, pop());
    for back in view.branches_to(label, at..end) {
        let condition =
            split_off(view, view.start(back)..back, 1 << var).filter(|split| split.effects.sets >> var & 1 == 0)?;
        patch.replace(view.start(back)..back, seq![condition.first, push(), condition.rest]);
        if view.op(back) == Op::BrIf(label) {
            patch.insert(if back + 1 == end && dice.chance(70) { end + 1 } else { back + 1 }, pop());
        }
    }
    patch.finish()
}
