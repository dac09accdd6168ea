//! The values that pass between functions: in parameters and in globals.

use std::sync::Arc;

use super::{Analyses, Fact, View};
use crate::ir::{Op, Program};

/// Rounds in which a global's values may still grow, before they are given up on.
const PATIENCE: usize = 3;

/// Records what each parameter and global can hold. Moves keep every argument and stored value, so it stays true.
pub fn summarize(program: &mut Program) {
    if !program.is_transparent() {
        return;
    }
    let order: Vec<_> = program.callees_first().into_iter().rev().collect();
    program.globals.iter_mut().for_each(|global| global.values = Fact::exactly(global.init));
    for round in 0.. {
        let stored = pass(program, &order);
        let mut settled = true;
        for (global, &stored) in program.globals.iter_mut().zip(&stored) {
            let all = global.values.join(stored);
            if all != global.values {
                settled = false;
                global.values = if round < PATIENCE {
                    global.values.widen(all, &[0; 2])
                } else {
                    Fact::any(global.init.const_ty())
                };
            }
        }
        if settled {
            return program.globals.iter_mut().zip(stored).for_each(|(global, stored)| global.values = stored);
        }
    }
}

/// Goes through the functions, callers first. Returns all that each global is given.
fn pass(program: &mut Program, order: &[u32]) -> Vec<Fact> {
    let mut stored: Vec<_> = program.globals.iter().map(|global| Fact::exactly(global.init)).collect();
    let mut passed: Vec<Option<Vec<Fact>>> = vec![None; program.funcs.len()];
    let mut calls_to_come = vec![0usize; program.funcs.len()];
    program.live_funcs().flat_map(|(_, func)| func.callees()).for_each(|callee| calls_to_come[callee as usize] += 1);
    for &id in order {
        let knows_callers = calls_to_come[id as usize] == 0 && !program.is_root(id);
        let given = passed[id as usize].take().filter(|_| knows_callers).unwrap_or_default();
        Arc::make_mut(&mut program.funcs[id as usize]).given = given.into();
        let analyses = Analyses::new(program, program.func(id));
        let view = View::new(program, program.func(id), &analyses);
        for at in 0..view.len() {
            let operands = || view.operands_backwards(at).map(|root| view.facts().of(root));
            match view.op(at) {
                Op::GlobalSet(global) => stored[global as usize] = operands().fold(stored[global as usize], Fact::join),
                Op::Call(callee) => {
                    calls_to_come[callee as usize] -= 1;
                    let mut arguments: Vec<_> = operands().collect();
                    arguments.reverse();
                    let all = passed[callee as usize].get_or_insert_with(|| arguments.clone());
                    all.iter_mut().zip(arguments).for_each(|(all, argument)| *all = all.join(argument));
                }
                _ => {}
            }
        }
    }
    stored
}
