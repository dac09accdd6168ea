//! Changes what functions take and return.

use std::sync::Arc;

use super::inline::with_one_exit;
use super::{edit_funcs, edited_funcs, install};
use crate::dice::Dice;
use crate::ir::{Code, Func, Global, Instr, Local, Op, Program, Signature, Ty, Var, seq};
use crate::moves::resink;

/// How a function comes by a parameter, or parts with its result.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// On the stack. Parameters are ordered by this key.
    Stack(usize),
    Global(u32),
    /// Every caller passes this constant, or the value is not used.
    Constant(Op),
}

fn new_global(program: &mut Program, ty: Ty) -> Route {
    program.globals.push(Global::new(ty.zero()));
    program.global_order.push(program.globals.len() as u32 - 1);
    Route::Global(program.globals.len() as u32 - 1)
}

/// Gives function `id` these routes. Nothing changes if some function has no local to spare for it.
fn reshape(program: &mut Program, id: u32, params: &[Route], result: Route) -> Option<()> {
    let old = program.func(id).signature.clone();
    let mut kept: Vec<_> = (0..params.len())
        .filter_map(|param| if let Route::Stack(key) = params[param] { Some((key, param)) } else { None })
        .collect();
    kept.sort_unstable();
    let mut failed = false;
    let mut funcs = edited_funcs(program, |_, view| {
        let sites: Vec<_> = (0..view.len()).filter(|&at| view.op(at) == Op::Call(id)).collect();
        sites.first()?;
        let mut patch = view.patch();
        let Some(vars) = old.params.iter().map(|&ty| patch.new_var(ty)).collect::<Option<Vec<_>>>() else {
            failed = true;
            return None;
        };
        for at in sites {
            let take = |param: usize| match params[param] {
                Route::Global(global) => Op::GlobalSet(global),
                _ => Op::Set(vars[param]),
            };
            let value = old.result.and_then(|_| supply(result));
            let arguments =
                (0..params.len()).rev().map(take).chain(kept.iter().map(|&(_, param)| Op::Get(vars[param])));
            patch.set(at, seq![arguments.flatten(), view.instr(at), value]);
        }
        patch.finish()
    });
    let edited = funcs.iter().position(|func| func.0 == id).map(|index| funcs.remove(index).1);
    let mut func = with_one_exit(edited.as_ref().unwrap_or(program.func(id))).filter(|_| !failed)?;

    let once = |op: Op| Instr { origin: func.code[0].origin, ..op.into() };
    let setup: Code = (0..params.len())
        .flat_map(|param| supply(params[param]).map(|value| [once(value.op), once(Op::Set(param as Var))]))
        .flatten()
        .collect();
    let ending = match result {
        Route::Stack(_) => None,
        Route::Global(global) => Some(once(Op::GlobalSet(global))),
        Route::Constant(_) => old.result.map(|_| once(Op::Drop)),
    };
    let signature = Signature {
        params: kept.iter().map(|&(_, param)| old.params[param]).collect(),
        result: old.result.filter(|_| ending.is_none()),
    };
    let last = func.code.len() - 1;
    func.code.splice(last..last, ending);
    func.code.splice(1..1, setup);
    func.code[0].op = Op::Block(0, signature.result);
    let others = (0..func.locals.len()).filter(|var| kept.iter().all(|kept| kept.1 != *var));
    let order: Vec<_> = kept.iter().map(|kept| kept.1).chain(others).collect();
    for var in func.code.iter_mut().filter_map(|instr| instr.op.var_mut()) {
        *var = order.iter().position(|&old| old == usize::from(*var))? as Var;
    }
    let slots: Vec<_> = func.locals.iter().map(|local| local.slot).collect();
    func.locals = order.iter().zip(slots).map(|(&var, slot)| Local { slot, ..func.locals[var] }).collect();
    let same_count = signature.params.len() == old.params.len();
    (func.signature, func.given) = (Arc::new(signature), Arc::default());
    if !same_count {
        func.reset_slots();
    }
    func.effects = crate::analysis::Effects::anything();
    funcs.push((id, func));
    if params.iter().chain([&result]).any(|route| matches!(route, Route::Global(_))) {
        program.forget_effects();
        funcs.iter_mut().for_each(|func| func.1.effects = crate::analysis::Effects::anything());
    }
    install(program, funcs);
    Some(())
}

/// The instruction that gives a value that does not come on the stack.
fn supply(route: Route) -> Option<Instr> {
    match route {
        Route::Stack(_) => None,
        Route::Global(global) => Some(Op::GlobalGet(global).into()),
        Route::Constant(constant) => Some(constant.into()),
    }
}

/// Gives every function a type of the base module: `f32`s first, and through globals what has no place there.
/// One type of its own would cost the cart whole type and import sections.
pub fn use_base_types(program: &mut Program) -> Option<()> {
    for id in program.func_order.clone() {
        let signature = program.func(id).signature.clone();
        let most = program.max_base_params();
        if signature.base_type().is_none() || signature.params.len() > most {
            let mut on_stack = 0;
            let mut route = |(param, &ty): (usize, &Ty)| {
                on_stack += usize::from(ty.base().is_some());
                match ty.base() {
                    Some(_) if on_stack <= most => {
                        Route::Stack(param + if ty == Ty::F32 { 0 } else { Func::MAX_LOCALS })
                    }
                    _ => new_global(program, ty),
                }
            };
            let params: Vec<_> = signature.params.iter().enumerate().map(&mut route).collect();
            let result =
                signature.result.filter(|ty| ty.base().is_none()).map_or(Route::Stack(0), |ty| new_global(program, ty));
            reshape(program, id, &params, result)?;
        }
    }
    Some(())
}

/// Removes the parameters that are unused or always the same, and the results that every caller drops.
pub fn trim_signatures(program: &mut Program) {
    for id in program.func_order.clone() {
        if program.pinned.is_some() || program.is_root(id) {
            continue;
        }
        let signature = program.func(id).signature.clone();
        // For each parameter, the constant that all calls so far pass, if they agree.
        let mut constants: Option<Vec<Option<Op>>> = None;
        let (mut needed, mut result_used) = (0, false);
        edited_funcs(program, |each, view| {
            needed |= if each == id { view.live(0) } else { 0 };
            for at in (0..view.len()).filter(|&at| view.op(at) == Op::Call(id)) {
                let mut passed: Vec<_> =
                    view.operands_backwards(at).map(|root| Some(view.op(root)).filter(|op| op.is_const())).collect();
                passed.reverse();
                constants
                    .get_or_insert(passed.clone())
                    .iter_mut()
                    .zip(passed)
                    .for_each(|(all, this)| *all = all.filter(|&all| Some(all) == this));
                result_used |= view.op(at + 1) != Op::Drop;
            }
            None
        });
        let route = |(param, constant): (usize, Option<Op>)| match constant {
            _ if needed >> param & 1 == 0 => Route::Constant(signature.params[param].zero()),
            Some(constant) => Route::Constant(constant),
            None => Route::Stack(param),
        };
        let params: Vec<_> = constants.unwrap_or_default().into_iter().enumerate().map(route).collect();
        let result = signature.result.filter(|_| !result_used).map_or(Route::Stack(0), |ty| Route::Constant(ty.zero()));
        if params.len() == signature.params.len()
            && params.iter().chain([&result]).any(|route| matches!(route, Route::Constant(_)))
        {
            reshape(program, id, &params, result);
        }
    }
}

/// Exchanges two parameters of one type.
pub fn permute_params(program: &Program, dice: &mut Dice) -> Option<Program> {
    let (id, func) = dice.pick(program.live_funcs().filter(|(id, func)| func.params() > 1 && !program.is_root(*id)))?;
    let (a, b) = (dice.below(func.params()), dice.below(func.params()));
    (program.pinned.is_none() && a != b && func.signature.params[a] == func.signature.params[b]).then_some(())?;
    let mut params: Vec<_> = (0..func.params()).map(Route::Stack).collect();
    params.swap(a, b);
    let mut result = program.clone();
    reshape(&mut result, id, &params, Route::Stack(0))?;
    edit_funcs(&mut result, |_, view| Some(resink(view.program, view.func.clone(), 4 * params.len())));
    Some(result)
}
