//! Random programs must do the same after every move, and after a whole search.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::machine::{Outcome, run};
use super::{assemble, generate, listing, module_of, program_of};
use crate::analysis::{Analyses, View, annotate};
use crate::dice::Dice;
use crate::ir::Program;
use crate::moves::{Kind, MOVES};
use crate::tidy::tidy;
use crate::{Options, module, search};

const FUEL: u64 = 300_000;
/// Moves in the walk from one program.
const STEPS: usize = 300;

/// How often each move has been checked.
type Tally = BTreeMap<&'static str, u64>;

fn assert_same(expected: &Outcome, before: &[u8], after: &Program, context: &str) -> Vec<u8> {
    let module = module_of(after).unwrap_or_else(|error| panic!("{context}: {error}\nbefore:\n{}", listing(before)));
    let same = run(&module, 100 * FUEL).as_ref() == Some(expected);
    assert!(same, "{context}: the outcome changed\nbefore:\n{}after:\n{}", listing(before), listing(&module));
    module
}

/// Makes random moves, good or bad, from the program of this seed and from each start of its search.
fn walk(seed: u64, tally: &mut Tally) {
    let mut module = assemble(&generate::program(seed));
    let Some(expected) = run(&module, FUEL) else { return };
    let mut dice = Dice::new(seed);
    let mut program = program_of(&module);
    assert_same(&expected, &module, &program, &format!("seed {seed}, reading"));
    for start in search::starts_of(program.clone(), &Options { seed, ..Options::default() }) {
        assert_same(&expected, &module, &start, &format!("seed {seed}, a start"));
        program = if dice.chance(20) { start } else { program };
    }
    module = module_of(&program).expect("it was checked");
    for _ in 0..STEPS {
        let is_writable = |next: &Program| next.live_funcs().all(|(_, func)| func.stacking(next).is_some());
        let Some((name, next)) = random_move(&program, &mut dice).filter(|(_, next)| is_writable(next)) else {
            continue;
        };
        module = assert_same(&expected, &module, &next, &format!("seed {seed}, {name}"));
        *tally.entry(name).or_default() += 1;
        program = next;
        if dice.chance(10) {
            annotate(&mut program);
        }
    }
}

fn random_move(program: &Program, dice: &mut Dice) -> Option<(&'static str, Program)> {
    match dice.below(50) {
        0 => return Some(("reorder", module::reorder(program, dice)?)),
        1 => return Some(("permute_params", module::permute_params(program, dice)?)),
        2 => return Some(("relocate", module::relocate(program, dice)?)),
        _ => {}
    }
    let (id, func) = dice.pick(program.live_funcs().filter(|(_, func)| func.opaque.is_none()))?;
    let analyses = Analyses::new(program, func);
    let view = View::new(program, func, &analyses);
    let (each, first) = (&MOVES[dice.below(MOVES.len())], dice.below(view.len()));
    let result =
        (0..view.len() - 1).find_map(|offset| (each.apply)(&view, 1 + (first + offset) % (view.len() - 1), dice))?;
    let mut next = program.clone();
    next.set_func(id, if each.kind == Kind::Cosmetic { result } else { tidy(program, result).func });
    Some((each.name, next))
}

#[test]
fn every_move_keeps_what_random_programs_do() {
    let tally_of = |seed: u64| {
        let mut tally = Tally::new();
        walk(seed, &mut tally);
        tally
    };
    let tallies: Vec<_> = (0..150).into_par_iter().map(tally_of).collect();
    let is_untried = |name: &&str| tallies.iter().all(|tally| !tally.contains_key(name));
    let untried: Vec<_> = MOVES.iter().map(|each| each.name).filter(is_untried).collect();
    assert!(untried.is_empty(), "never applied: {untried:?}");
}

/// Run with `FUZZ_SEED` and `FUZZ_SECONDS` set. It reports the first few failures.
#[test]
#[ignore = "runs for as long as it is told"]
fn fuzz() {
    let setting =
        |name: &str, default: u64| std::env::var(name).map_or(default, |value| value.parse().expect("a number"));
    let (first, deadline) =
        (setting("FUZZ_SEED", 1000), Instant::now() + Duration::from_secs(setting("FUZZ_SECONDS", 60)));
    let (mut tally, mut failed, mut seed) = (Tally::new(), Vec::new(), first);
    while (seed == first || Instant::now() < deadline) && failed.len() < 8 {
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| walk(seed, &mut tally))).is_err() {
            failed.push(seed);
        }
        seed += 1;
    }
    println!("{} programs, {} moves: {tally:?}", seed - first, tally.values().sum::<u64>());
    assert!(failed.is_empty(), "failed seeds: {failed:?}");
}
