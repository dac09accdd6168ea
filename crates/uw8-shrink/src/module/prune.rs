//! Removes what never runs or never matters, and frees the program from the input's indices when it can.

use std::sync::Arc;

use uw8_cart::api::{self, Place};

use super::edit_funcs;
use crate::analysis::View;
use crate::ir::{Entry, Func, Op, Program, seq};

pub fn prune(program: &mut Program) {
    let silent = silent_functions(program);
    edit_funcs(program, |_, view| skip_to_traps(view, &silent));
    let is_empty = |program: &Program, id: u32| program.func(id).opaque.is_none() && program.func(id).code.len() == 2;
    if program.export(Entry::Start).is_some_and(|id| is_empty(program, id)) {
        program.exports.retain(|export| export.0 != Entry::Start);
    }
    program.start = program.start.filter(|&id| !is_empty(program, id));

    let entries: Vec<_> = program.exports.iter().map(|export| export.1).chain(program.start).collect();
    let direct = reachable(program, entries.clone());
    let needs_indices = |func: &Func| {
        func.opaque.is_some() || func.code.iter().any(|i| matches!(i.op, Op::CallIndirect(_) | Op::Import(_)))
    };
    let pinned = program
        .pinned
        .clone()
        .filter(|_| program.live_funcs().any(|(id, func)| direct[id as usize] && needs_indices(func)));
    if let Some(pinned) = pinned {
        // Dead functions keep their index and lose their code. What opaque code refers to is not known.
        let used = reachable(program, [entries, pinned.in_table.clone()].concat());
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
}

/// Which functions direct calls lead to from `pending`.
pub fn reachable(program: &Program, mut pending: Vec<u32>) -> Vec<bool> {
    let mut reached = vec![false; program.funcs.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id as usize], true) {
            pending.extend(program.func(id).callees());
        }
    }
    reached
}

/// Which functions never write to the debug console, and last, whether none in the table does.
fn silent_functions(program: &Program) -> Vec<bool> {
    let mut silent = vec![true; program.funcs.len() + 1];
    let in_table = program.pinned.as_ref().map_or(&[][..], |pinned| &pinned.in_table);
    loop {
        let mut next: Vec<_> = program
            .funcs
            .iter()
            .map(|f| f.opaque.is_none() && f.code.iter().all(|i| is_silent(i.op, &silent)))
            .collect();
        next.push(program.is_transparent() && in_table.iter().all(|&id| silent[id as usize]));
        if next == silent {
            return silent;
        }
        silent = next;
    }
}

fn is_silent(op: Op, silent: &[bool]) -> bool {
    match op {
        Op::Api(index) => !api::FUNCTIONS[usize::from(index)].writes.contains(&Place::Log),
        Op::Call(id) => silent[id as usize],
        Op::CallIndirect(_) => silent[silent.len() - 1],
        _ => !matches!(op, Op::Import(_)),
    }
}

/// Drops the code before a certain trap, unless it prints. This is what removes Rust's panic machinery.
fn skip_to_traps(view: &View<'_>, silent: &[bool]) -> Option<Func> {
    let mut patch = view.patch();
    let mut trap = view.len() - 1;
    while trap > 0 {
        if view.op(trap) == Op::Unreachable {
            let is_idle = |previous: usize, gap: usize| {
                !view.effects(previous..gap).exits && view.ops(previous..gap).all(|op| is_silent(op, silent))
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
