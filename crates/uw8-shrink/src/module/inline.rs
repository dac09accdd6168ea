//! Puts functions' code where they are called.

use super::edit_funcs;
use super::prune::prune;
use crate::analysis::{Analyses, View};
use crate::ir::{Code, Func, Instr, Label, Op, Program, Var, seq};
use crate::moves::{pack_locals, split_webs};

/// Which functions to inline, besides those that are called once.
#[derive(Clone, Copy, Debug)]
pub enum Inlining {
    /// Those whose copies add at most this many instructions.
    UpTo(usize),
    Only(u32),
}

/// A caller does not grow past this many instructions, since every move costs in proportion to its function.
const LONGEST: usize = 5000;

/// Returns whether it inlined any.
pub fn inline(program: &mut Program, which: Inlining) -> bool {
    let mut tried = vec![false; program.funcs.len()];
    let mut changed = false;
    loop {
        let mut calls = vec![0usize; program.funcs.len()];
        program.live_funcs().flat_map(|(_, func)| func.callees()).for_each(|callee| calls[callee as usize] += 1);
        let growth = |id: u32| {
            let func = program.func(id);
            let copies = calls[id as usize] - usize::from(!program.is_root(id));
            copies * (func.code.len().saturating_sub(3 + func.params()))
        };
        let wanted = |&id: &u32| {
            let chosen = match which {
                Inlining::UpTo(most) => growth(id) <= most,
                Inlining::Only(only) => growth(id) == 0 || id == only,
            };
            chosen && program.func(id).opaque.is_none()
        };
        let called = program.func_order.iter().copied().filter(|&id| calls[id as usize] > 0 && !tried[id as usize]);
        let Some(id) = called.filter(wanted).min_by_key(|&id| (growth(id), program.func(id).code.len())) else { break };
        tried[id as usize] = true;
        if !program.reachable(program.func(id).callees().collect())[id as usize] {
            changed |= inline_everywhere(program, id);
        }
    }
    prune(program);
    changed
}

fn inline_everywhere(program: &mut Program, id: u32) -> bool {
    let mut callee = pack_locals(program, program.func(id));
    let needs_zero = View::new(program, &callee, &Analyses::new(program, &callee)).live(0);
    let mut changed = false;
    for caller in program.func_order.clone() {
        let old = program.func(caller);
        let sites = old.callees().filter(|&called| called == id).count();
        if sites == 0 || old.opaque.is_some() || old.code.len() + sites * callee.code.len() > LONGEST {
            continue;
        }
        let mut func = if old.locals.len() > Func::MAX_LOCALS / 2 { pack_locals(program, old) } else { old.clone() };
        let Some(vars) = callee.locals.iter().map(|local| func.new_var(local.ty)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let Some(result) = callee.signature.result.map_or(Some(0), |ty| func.new_var(ty)) else { continue };
        let runs = old.runs_of(Op::Call(id));
        callee.calls.iter_mut().zip(old.calls).for_each(|(left, calls)| *left = (*left - calls * runs).max(0.0));
        for site in std::mem::take(&mut func.code) {
            if site.op != Op::Call(id) {
                func.code.push(site);
                continue;
            }
            let at_site = |op: Op| Instr { origin: site.origin, ..op.into() };
            func.code.extend(vars[..callee.params()].iter().rev().map(|&var| at_site(Op::Set(var))));
            for var in (callee.params()..vars.len()).filter(|&var| needs_zero >> var & 1 == 1) {
                func.code.extend([callee.locals[var].ty.zero(), Op::Set(vars[var])].map(at_site));
            }
            let body = body_as_block(&callee, &mut func, &vars, result);
            func.code.extend(body.into_iter().map(|instr| Instr { touched: true, ..instr }));
        }
        let func = crate::tidy::tidy(program, func).func;
        program.set_func(caller, split_webs(program, &func));
        changed = true;
    }
    std::sync::Arc::make_mut(&mut program.funcs[id as usize]).calls = callee.calls;
    let unused =
        !program.is_root(id) && program.live_funcs().all(|(_, func)| func.callees().all(|called| called != id));
    if unused && program.is_transparent() {
        edit_funcs(program, |each, view| (each == id).then(|| view.replaced(1..view.len() - 1, Op::Unreachable))?);
    }
    changed
}

/// The code of `callee` as a block of `host` that ends in one place and leaves the callee's result. `vars` stand
/// for its locals, and `result` carries a value that it returns early.
pub fn body_as_block(callee: &Func, host: &mut Func, vars: &[Var], result: Var) -> Code {
    let labels: Vec<Label> = (0..callee.labels).map(|_| host.new_label()).collect();
    let returns_early = callee.code.iter().any(|instr| instr.op == Op::Return);
    let mut code = Code::new();
    for mut instr in callee.code.iter().copied() {
        let like = |op: Op| Instr { origin: instr.origin, ..op.into() };
        match instr.op {
            Op::Return => code.extend([Op::Set(result), Op::Br(labels[0])].map(like)),
            Op::Block(0, _) if returns_early => code.push(like(Op::Block(labels[0], None))),
            Op::End(0) if returns_early => {
                let assignment = Some(like(Op::Set(result))).filter(|_| !code[code.len() - 1].op.diverts());
                code.extend(seq![assignment, like(Op::End(labels[0])), like(Op::Get(result))]);
            }
            Op::BrTable(table) => {
                host.tables.push(callee.tables[table as usize].iter().map(|&label| labels[label as usize]).collect());
                code.push(like(Op::BrTable(host.tables.len() as u32 - 1)));
            }
            _ => {
                instr.op.var_mut().into_iter().for_each(|var| *var = vars[usize::from(*var)]);
                instr.op.label_mut().into_iter().for_each(|label| *label = labels[*label as usize]);
                code.push(instr);
            }
        }
    }
    code
}

/// The same function with every way out going through its last instruction.
pub fn with_one_exit(old: &Func) -> Option<Func> {
    let mut func = old.without_code();
    let result = old.signature.result.map_or(Some(0), |ty| func.new_var(ty))?;
    let vars: Vec<_> = (0..old.locals.len()).map(|var| var as Var).collect();
    let body = body_as_block(old, &mut func, &vars, result);
    func.code = seq![old.code[0], body, old.code[old.code.len() - 1]];
    Some(func)
}
