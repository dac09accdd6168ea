//! A walk of moves that are taken whatever they cost, for a fuzzer to check.
//!
//! A search keeps few of the moves that it tries, and hands out only its best carts. This makes the same starts and
//! proposals, draws moves with no regard to their weights, and hands out programs along the way.

use uw8_cart::Format;

use super::chain::module_move;
use super::finish::sections;
use super::propose::propose;
use super::starts::starts;
use crate::Options;
use crate::analysis::{Analyses, View, annotate};
use crate::ir::Program;
use crate::moves::{Kind, MOVES, Move, Toolbox};

/// Moves in a hundred that are on the whole program, and after which the proofs are renewed.
const MODULE_MOVES: usize = 6;
const RENEWALS: usize = 8;

/// A program on a walk.
#[derive(Clone, Debug)]
pub struct Stop {
    /// The program as a cart of format 1.
    pub cart: Vec<u8>,
    /// The move that led to it from the stop before, or none for a program that a search would start from.
    pub last_move: Option<&'static str>,
}

/// The name of every move on a function.
pub fn move_names() -> impl Iterator<Item = &'static str> {
    MOVES.iter().map(|each| each.name)
}

pub fn wander(program: Program, seed: u64, attempts: usize) -> Vec<Stop> {
    let stop = |program: &Program, last_move| Stop {
        cart: [&[Format::Sections as u8], &sections(program)[..]].concat(),
        last_move,
    };
    let mut tools = Toolbox::new(seed, |_| true);
    let mut starts = starts(program, [f32::MAX; 3], 1, &Options::default(), &mut tools);
    tools.dice.shuffle(&mut starts);
    let mut stops: Vec<_> = starts.iter().map(|start| stop(start, None)).collect();
    let mut program = starts.pop().expect("the input itself is a start");
    annotate(&mut program);
    // With few moves to choose from, a walk comes upon sequences of them that it otherwise never would.
    let mut moves: Vec<_> = MOVES.iter().collect();
    tools.dice.shuffle(&mut moves);
    moves.truncate(tools.dice.one_of(&[MOVES.len(), MOVES.len() / 2, MOVES.len() / 4]));
    for _ in 0..attempts {
        let Some((name, next)) = any_move(&program, &moves, &mut tools) else { continue };
        stops.push(stop(&next, Some(name)));
        program = next;
        if tools.dice.chance(RENEWALS) {
            annotate(&mut program);
        }
    }
    stops
}

/// Draws a move, and makes it at the first place from a random one where it applies.
fn any_move(program: &Program, moves: &[&'static Move], tools: &mut Toolbox) -> Option<(&'static str, Program)> {
    if tools.dice.chance(MODULE_MOVES) {
        return Some(("a move on the module", module_move(program, tools)?));
    }
    let (id, func) = tools.dice.pick(program.live_funcs().filter(|(_, func)| func.opaque.is_none()))?;
    let analyses = Analyses::new(program, func);
    let view = View::new(program, func, &analyses);
    let (each, first) = (tools.dice.one_of(moves), 1 + tools.dice.below(view.len() - 1));
    let mut func = (first..view.len()).chain(1..first).find_map(|at| propose(tools, each, &view, at))?.func;
    if each.kind != Kind::Cosmetic {
        func.forget_touches();
    }
    let mut next = program.clone();
    next.set_func(id, func);
    Some((each.name, next))
}
