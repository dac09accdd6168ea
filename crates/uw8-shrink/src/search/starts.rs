//! The programs that chains start from. Inlining, and moving state out of memory, only show their worth after many
//! further moves, so each choice gets a chain of its own.

use rayon::prelude::*;

use super::finish::sections;
use super::limit::WorkLimit;
use crate::Options;
use crate::analysis::{annotate, summarize};
use crate::ir::{Func, Program, Writer};
use crate::module::{self, Inlining};
use crate::moves::{Group, Toolbox, length, pack_locals, split_webs};
use crate::tidy::Draft;

/// The work, on the toolbox's clock, that simplifying one start may take.
const BUDGET: u64 = 60_000_000;
/// The share of the allowed slowdown that is spent before any move has been scored.
const EARLY_SHARE: f32 = 0.4;
/// Functions that are each tried inlined by themselves.
const SINGLES: usize = 4;

#[derive(Clone, Copy)]
struct Recipe {
    inlining: Inlining,
    cells: bool,
}

/// Cheapest first. Each way to prepare the program is tried with `variety` different dice.
pub fn starts(
    mut program: Program,
    work: [f32; 3],
    variety: usize,
    options: &Options,
    tools: &mut Toolbox,
) -> Vec<Program> {
    module::edit_funcs(&mut program, |_, view| Some(view.func.clone()));
    module::prune(&mut program);
    summarize(&mut program);
    annotate(&mut program);
    let whole_program = options.without != Some(Group::Module);
    if whole_program {
        module::trim_data(&mut program, false);
        module::trim_setup(&mut program);
        module::prune(&mut program);
    }

    let mut recipes = vec![Recipe { inlining: Inlining::UpTo(0), cells: true }];
    let instructions: usize = program.live_funcs().map(|(_, func)| func.code.len()).sum();
    if whole_program && instructions < 2500 {
        let mut inlined = program.clone();
        module::inline(&mut inlined, Inlining::UpTo(0));
        let helpers: Vec<_> = inlined
            .func_order
            .iter()
            .copied()
            .filter(|&id| inlined.live_funcs().any(|(_, f)| f.callees().any(|c| c == id)))
            .collect();
        let singles = helpers.iter().take(SINGLES).map(|&id| Inlining::Only(id));
        let inlinings =
            [Inlining::UpTo(40), Inlining::UpTo(600)].into_iter().filter(|_| helpers.len() > 1).chain(singles);
        recipes.extend(inlinings.map(|inlining| Recipe { inlining, cells: true }));
        if module::promote_cells(&mut inlined) {
            recipes.push(Recipe { cells: false, ..recipes[0] });
        }
    }
    let limit = WorkLimit(work.map(|work| work * (1.0 + (options.slowdown - 1.0) * EARLY_SHARE)));
    let variety = variety.div_ceil(recipes.len());
    let jobs = recipes.into_iter().flat_map(|recipe| std::iter::repeat_n(recipe, variety));
    let jobs: Vec<_> = jobs.map(|recipe| (recipe, tools.dice.seed())).collect();
    let prepare = |(recipe, seed): (Recipe, u64)| {
        let mut tools = tools.clone();
        tools.dice.reseed(seed);
        prepared(program.clone(), Some(recipe).filter(|_| whole_program), limit, &mut tools)
    };
    let mut starts: Vec<_> = jobs.into_par_iter().map(prepare).collect();
    if whole_program {
        module::use_start_section(&mut program);
    }
    starts.push(program);

    // Starts that are far behind the best do not catch up.
    let mut scored: Vec<_> =
        starts.into_iter().map(|start| (super::finish::quick_cost(&sections(&start), options), start)).collect();
    scored.sort_by_key(|start| start.0);
    scored.dedup_by_key(|start| start.0);
    let hopeless = scored[0].0 + scored[0].0 / 10;
    scored.into_iter().filter(|start| start.0 <= hopeless).map(|start| start.1).collect()
}

fn prepared(mut program: Program, recipe: Option<Recipe>, limit: WorkLimit, tools: &mut Toolbox) -> Program {
    for round in 0..4 {
        let mut changed = false;
        if let Some(recipe) = recipe {
            changed |= module::inline(&mut program, recipe.inlining);
            module::trim_signatures(&mut program);
            changed |= module::localize_globals(&mut program);
            summarize(&mut program);
            annotate(&mut program);
            if recipe.cells && module::promote_cells(&mut program) {
                module::localize_globals(&mut program);
                annotate(&mut program);
                changed = true;
            }
        }
        if changed || round < 2 {
            simplify(&mut program, limit, tools, false);
        }
    }
    module::prune(&mut program);
    annotate(&mut program);
    simplify(&mut program, limit, tools, true);
    if recipe.is_some() {
        module::trim_setup(&mut program);
        module::prune(&mut program);
        annotate(&mut program);
        module::trim_data(&mut program, true);
        module::use_start_section(&mut program);
    }
    module::edit_funcs(&mut program, |_, view| Some(pack_locals(view.program, view.func)));
    program
}

/// Makes every move that shortens the code, and if `thorough`, every deep move that does so once it is polished.
fn simplify(program: &mut Program, limit: WorkLimit, tools: &mut Toolbox, thorough: bool) {
    let ids: Vec<_> = program.live_funcs().filter(|(_, func)| func.opaque.is_none()).map(|(id, _)| id).collect();
    let total: usize = ids.iter().map(|&id| program.func(id).code.len()).sum();
    for (&id, share) in ids.iter().zip(limit.shares(program, &ids)) {
        let mut func = split_webs(program, program.func(id));
        func.code.iter_mut().for_each(|instr| instr.touched = true);
        let deadline = tools.spent + BUDGET / 4 * func.code.len() as u64 / total as u64;
        let mut writer = Writer::default();
        writer.number(program);
        let draft = tools.tidy(program, func);
        let fast_enough = |func: &Func| {
            share.admits(func.calls.map(|calls| calls * writer.clone().func(program, func, &mut Vec::new())))
        };
        let mut draft = tools.polish(program, draft, deadline, fast_enough);
        if thorough {
            draft = restructured(program, draft, deadline, tools, fast_enough);
        }
        let mut func = draft.func;
        func.forget_touches();
        program.set_func(id, func);
    }
}

/// Tries deep moves while the code is still plain. Once annealing has interleaved it, few of them apply.
fn restructured(
    program: &Program,
    mut draft: Draft,
    deadline: u64,
    tools: &mut Toolbox,
    acceptable: impl Fn(&Func) -> bool + Copy,
) -> Draft {
    const SWEEPS: usize = 3;
    const TRIES: usize = 3;
    /// A form this much longer may still pack smaller, or lead to one that does.
    const LEEWAY: usize = 3;
    let deep = tools.deep();
    for _ in 0..SWEEPS {
        let mut at = 1;
        while at < draft.func.code.len() && tools.spent < deadline {
            let tolerated = length(&draft.func) + if tools.dice.chance(25) { LEEWAY } else { 0 };
            let better = deep.iter().flat_map(|each| [each; TRIES]).find_map(|each| {
                let moved = tools.apply(each, &draft.view(program), at)?;
                let moved = tools.tidy(program, moved);
                let polished = tools.polish(program, moved, deadline, acceptable);
                (length(&polished.func) <= tolerated && acceptable(&polished.func)).then_some(polished)
            });
            draft = better.unwrap_or(draft);
            at += 1;
        }
    }
    draft
}
