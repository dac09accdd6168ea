//! Turns globals into constants or locals. The stack pointer goes this way too.

use super::inline::with_one_exit;
use super::{edit_funcs, install};
use crate::analysis::{Analyses, View, annotate, summarize};
use crate::ir::{Entry, Func, Instr, Op, Program, Var, seq};

/// Returns whether any global went.
pub fn localize_globals(program: &mut Program) -> bool {
    let mut changed = false;
    if program.is_transparent() {
        for id in program.global_order.clone() {
            changed |= fold_or_drop(program, id) || localize(program, id).is_some();
        }
    }
    changed
}

fn uses(func: &Func, op: Op) -> bool {
    func.code.iter().any(|instr| instr.op == op)
}

/// A global that is never written is a constant, and one that is never read need not be written.
fn fold_or_drop(program: &mut Program, id: u32) -> bool {
    let is_used = |op: Op| program.live_funcs().any(|(_, func)| uses(func, op));
    let (old, new) = match (is_used(Op::GlobalGet(id)), is_used(Op::GlobalSet(id))) {
        (true, false) => (Op::GlobalGet(id), program.globals[id as usize].init),
        (false, true) => (Op::GlobalSet(id), Op::Drop),
        _ => return false,
    };
    edit_funcs(program, |_, view| {
        let mut patch = view.patch();
        (0..view.len()).filter(|&at| view.op(at) == old).for_each(|at| _ = patch.set(at, new));
        patch.finish()
    })
}

/// The function with a new local in the place of the global.
fn with_local(program: &Program, func: &Func, id: u32) -> Option<(Func, Var)> {
    let mut func = with_one_exit(func)?;
    let var = func.new_var(program.globals[id as usize].init.const_ty()?)?;
    for instr in &mut func.code {
        if instr.op == Op::GlobalGet(id) || instr.op == Op::GlobalSet(id) {
            *instr = instr.with(if instr.op == Op::GlobalGet(id) { Op::Get(var) } else { Op::Set(var) });
        }
    }
    Some((func, var))
}

/// Makes a global a local of each function, if no value passes through it from one call to another, or only a
/// known one does.
fn localize(program: &mut Program, id: u32) -> Option<()> {
    let is_user = |func: &Func| uses(func, Op::GlobalGet(id)) || uses(func, Op::GlobalSet(id));
    let users: Vec<_> = program.live_funcs().filter(|(_, func)| is_user(func)).map(|(user, _)| user).collect();
    let calls_blindly = |func: &Func| func.code.iter().any(|instr| matches!(instr.op, Op::CallIndirect(_)));
    (!users.is_empty() && !program.live_funcs().any(|(_, func)| calls_blindly(func))).then_some(())?;
    let leads_to_user = |from: u32| {
        let reached = program.reachable(vec![from]);
        users.iter().any(|&user| reached[user as usize])
    };
    let involved: Vec<_> = (0..program.funcs.len() as u32).map(leads_to_user).collect();
    let funcs = as_scratch(program, id, &users, &involved).or_else(|| as_stack_pointer(program, id, &involved))?;
    install(program, funcs);
    Some(())
}

/// Every user writes the global before it reads it, and calls no other user while it needs it.
fn as_scratch(program: &Program, id: u32, users: &[u32], involved: &[bool]) -> Option<Vec<(u32, Func)>> {
    let convert = |&user: &u32| {
        let (func, var) = with_local(program, program.func(user), id)?;
        let analyses = Analyses::new(program, &func);
        let view = View::new(program, &func, &analyses);
        let hands_over = |at: usize| at == 0 || matches!(view.op(at), Op::Call(callee) if involved[callee as usize]);
        (0..view.len()).all(|at| !hands_over(at) || view.live(at + 1) >> var & 1 == 0).then_some((user, func))
    };
    users.iter().map(convert).collect()
}

/// Every function finds the same constant in the global at each call, and leaves it as it found it.
fn as_stack_pointer(program: &Program, id: u32, involved: &[bool]) -> Option<Vec<(u32, Func)>> {
    let roots = program.func_order.iter().filter(|&&root| program.is_root(root) && involved[root as usize]);
    let mut on_entry: Vec<_> = roots.map(|&root| (root, program.globals[id as usize].init)).collect();
    let mut funcs = Vec::new();
    while let Some(&(user, value)) = on_entry.get(funcs.len()) {
        let (mut func, var) = with_local(program, program.func(user), id)?;
        func.code.splice(1..1, [value, Op::Set(var)].map(Instr::from));
        let hands_over = |op: Op| op == Op::End(0) || matches!(op, Op::Call(callee) if involved[callee as usize]);
        let mut probed = func.without_code();
        let probe =
            |instr: &Instr| if hands_over(instr.op) { seq![Op::Get(var), Op::Drop, *instr] } else { seq![*instr] };
        probed.code = func.code.iter().flat_map(probe).collect();
        let analyses = Analyses::new(program, &probed);
        let view = View::new(program, &probed, &analyses);
        for at in (0..view.len()).filter(|&at| hands_over(view.op(at))) {
            let found = view.facts().constant(at - 2)?;
            let callee = if let Op::Call(callee) = view.op(at) { callee } else { user };
            match on_entry.iter().find(|known| known.0 == callee) {
                Some(known) => (known.1 == found).then_some(())?,
                None => on_entry.push((callee, found)),
            }
        }
        funcs.push((user, func));
    }
    let is_left_midway =
        program.export(Entry::Snd).is_some_and(|snd| involved[snd as usize] && traps(program, &funcs, snd));
    Some(funcs).filter(|funcs| !funcs.is_empty() && !is_left_midway)
}

/// Whether function `id` may trap once these functions are installed. A trap in `snd` leaves the stack pointer where
/// it was moved to, and the native player calls `snd` again.
fn traps(program: &Program, funcs: &[(u32, Func)], id: u32) -> bool {
    let mut program = program.clone();
    install(&mut program, funcs.to_vec());
    summarize(&mut program);
    annotate(&mut program);
    program.func(id).effects.traps
}
