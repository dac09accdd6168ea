//! Keeps a local's value on the stack across branches, where it needs no instructions.

use super::number::renamed;
use crate::analysis::View;
use crate::dice::Dice;
use crate::ir::{Func, Op};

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
