//! Removes what never runs or never matters, and frees the program from the input's indices when it can.

use std::sync::Arc;

use super::edit_funcs;
use crate::analysis::View;
use crate::ir::{Entry, Func, Op, Program, seq};

pub fn prune(program: &mut Program) {
    edit_funcs(program, |_, view| skip_to_traps(view));
    let is_empty = |program: &Program, id: u32| program.func(id).opaque.is_none() && program.func(id).code.len() == 2;
    if program.export(Entry::Start).is_some_and(|id| is_empty(program, id)) {
        program.exports.retain(|export| export.0 != Entry::Start);
    }
    program.start = program.start.filter(|&id| !is_empty(program, id));

    let entries: Vec<_> = program.exports.iter().map(|export| export.1).chain(program.start).collect();
    let direct = program.reachable(entries.clone());
    let needs_indices = |func: &Func| {
        func.opaque.is_some() || func.code.iter().any(|i| matches!(i.op, Op::CallIndirect(_) | Op::Import(_)))
    };
    let pinned = program
        .pinned
        .clone()
        .filter(|_| program.live_funcs().any(|(id, func)| direct[id as usize] && needs_indices(func)));
    if let Some(pinned) = pinned {
        // Dead functions keep their index and lose their code. What opaque code refers to is not known.
        let used = program.reachable([entries, pinned.in_table.clone()].concat());
        let transparent = program.is_transparent();
        edit_funcs(program, |id, view| {
            view.replaced(1..view.len() - 1, Op::Unreachable).filter(|_| transparent && !used[id as usize])
        });
        return;
    }
    let mut free = Program { pinned: None, ..program.clone() };
    free.func_order.retain(|&id| direct[id as usize]);
    if super::reshape::use_base_types(&mut free).is_none() {
        return;
    }
    if program.pinned.is_some() {
        free.func_order.sort_by_key(|&id| Some(id) != program.export(Entry::Upd));
    }
    *program = free;
    let mut used = vec![false; program.globals.len()];
    for instr in program.live_funcs().flat_map(|(_, func)| &func.code) {
        if let Op::GlobalGet(id) | Op::GlobalSet(id) = instr.op {
            used[id as usize] = true;
        }
    }
    program.global_order.retain(|&id| used[id as usize]);
    for id in (0..program.funcs.len()).filter(|&id| !direct[id]) {
        program.funcs[id] = Arc::default();
    }
    if program.func_order.is_empty() {
        add_empty_upd(program);
    }
}

/// The one function of the base module, which a cart without code gets for nothing.
fn add_empty_upd(program: &mut Program) {
    let (id, code) = (program.funcs.len() as u32, seq![Op::Block(0, None), Op::End(0)]);
    program.funcs.push(Arc::new(Func { code, labels: 1, ..Func::default() }));
    program.func_order.push(id);
    program.exports.push((Entry::Upd, id));
}

/// Drops the code before a certain trap, unless that could tell or the code might never get there. This is what
/// removes Rust's panic machinery.
fn skip_to_traps(view: &View<'_>) -> Option<Func> {
    let mut patch = view.patch();
    let mut trap = view.len() - 1;
    while trap > 0 {
        if view.op(trap) == Op::Unreachable {
            let ending = view.effects(trap..trap + 1);
            let is_idle = |previous: usize, gap: usize| {
                let effects = view.effects(previous..gap);
                !effects.exits && !effects.hangs && !ending.reveals(effects.writes)
            };
            let gaps = std::iter::successors(Some(trap), |&gap| {
                view.previous_gap(gap).filter(|&previous| is_idle(previous, gap))
            });
            let first = gaps.last().unwrap_or(trap);
            if first < trap {
                patch.replace(first..trap + 1, seq![view.instr(trap)]);
            }
            trap = first;
        }
        trap -= 1;
    }
    patch.finish()
}
