//! Moves on the whole program: its functions, globals and data.

mod cells;
mod data;
mod globals;
mod inline;
mod prune;
mod relocate;
mod reshape;
mod setup;

pub use cells::promote_cells;
pub use data::trim_data;
pub use globals::localize_globals;
pub use inline::{Inlining, inline};
pub use prune::prune;
pub use relocate::relocate;
pub use reshape::{permute_params, trim_signatures};
pub use setup::{trim_setup, use_start_section};

use crate::analysis::{Analyses, View};
use crate::dice::Dice;
use crate::ir::{Func, Program};
use crate::tidy::tidy;

/// Replaces each function that the search understands by what `edit` makes of it, tidied. Returns whether any changed.
pub fn edit_funcs(program: &mut Program, edit: impl FnMut(u32, &View<'_>) -> Option<Func>) -> bool {
    let edited = edited_funcs(program, edit);
    let changed = !edited.is_empty();
    install(program, edited);
    changed
}

fn edited_funcs(program: &Program, mut edit: impl FnMut(u32, &View<'_>) -> Option<Func>) -> Vec<(u32, Func)> {
    let understood = program.live_funcs().filter(|(_, func)| func.opaque.is_none());
    understood
        .filter_map(|(id, func)| Some((id, edit(id, &View::new(program, func, &Analyses::new(program, func)))?)))
        .collect()
}

/// Puts functions in place, and only then tidies them, since their signatures may have changed together.
fn install(program: &mut Program, funcs: Vec<(u32, Func)>) {
    funcs.iter().for_each(|(id, func)| program.set_func(*id, func.clone()));
    for (id, func) in funcs {
        let tidied = tidy(program, func).func;
        program.set_func(id, tidied);
    }
}

/// Exchanges two functions, globals, exports or data segments.
pub fn reorder(program: &Program, dice: &mut Dice) -> Option<Program> {
    fn exchange<T>(items: &mut [T], dice: &mut Dice) -> Option<()> {
        let (a, b) = (dice.below(items.len()), dice.below(items.len()));
        (a != b).then(|| items.swap(a, b))
    }
    let mut result = program.clone();
    match dice.below(4) {
        0 => exchange(&mut result.exports, dice)?,
        1 if data::is_disjoint(&program.data) && program.data.len() > 1 => {
            exchange(&mut std::sync::Arc::make_mut(&mut result.data)[..], dice)?
        }
        2 if program.pinned.is_none() => exchange(&mut result.func_order, dice)?,
        3 if program.pinned.is_none() => exchange(&mut result.global_order, dice)?,
        _ => return None,
    }
    Some(result)
}
