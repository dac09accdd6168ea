//! What each move makes of small programs, and what it must never make of them.
//!
//! The folder `cases` has a file for each file of moves, with a blank line between cases:
//!
//! ```text
//! int_identity: a title
//!    a 8 i32.div_u call $printInt
//! => a 3 i32.shr_u call $printInt
//! ```
//!
//! Some seed and position must give the code after `=>`, up to tidying and the names of locals. With `!=` in its place
//! comes a tempting form that behaves differently. In both kinds of case, whatever the move gives must behave as the
//! first code does, and so must whatever any other move gives.
//!
//! Code is WAT, in which a bare number is a constant and `i`, `=i` and `:i` get, set and tee `$i`. It is either the
//! fields of a module, of which moves edit the first function, or the body of [`SUBJECT`].

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::machine::run;
use super::{assemble, listing, module_of, program_of};
use crate::analysis::{Analyses, View, annotate};
use crate::dice::Dice;
use crate::ir::{Func, Op, Program, read};
use crate::module::{self, Inlining};
use crate::moves::{Kind, MOVES, Move};
use crate::tidy::tidy;

/// The head of the function that holds a case's code. It is called with every pair of [`INTS`] and of [`FLOATS`].
const SUBJECT: &str = "func $f (param $u f32) (param $v f32) (param $a i32) (param $b i32)
    (local $i i32) (local $j i32) (local $k i32) (local $x f32) (local $y f32)";
const INTS: [i32; 8] = [7, 1, 200, -1, 0, -200, i32::MAX, i32::MIN];
const FLOATS: [&str; 8] = ["1.5", "-2.5", "0.0", "-0.0", "3e38", "1e-45", "inf", "nan"];
/// Makes a float part of the outcome, as `$printInt` does an integer.
const SHOW: &str = "func $show (param $x f32) x x x x 0 call $rectangle";

const FUEL: u64 = 3_000_000;
/// Seeds for the move that a case names, and for each other move.
const OWN_SEEDS: u64 = 600;
const OTHER_SEEDS: u64 = 3;

type Pass = fn(&mut Program, &mut Dice);

/// The moves on whole programs.
const PASSES: &[(&str, Pass)] = &[
    ("prune", |program, _| module::prune(program)),
    ("promote_cells", |program, _| _ = module::promote_cells(program)),
    ("trim_data", |program, _| module::trim_data(program, false)),
    ("merge_data", |program, _| module::trim_data(program, true)),
    ("relocate", |program, dice| module::relocate(program, dice).into_iter().for_each(|p| *program = p)),
    ("trim_setup", |program, _| module::trim_setup(program)),
    ("use_start_section", |program, _| module::use_start_section(program)),
    ("localize_globals", |program, _| _ = module::localize_globals(program)),
    ("inline", |program, _| _ = module::inline(program, Inlining::UpTo(0))),
    ("inline_copies", |program, _| _ = module::inline(program, Inlining::UpTo(600))),
    ("trim_signatures", |program, _| module::trim_signatures(program)),
    ("permute_params", |program, dice| module::permute_params(program, dice).into_iter().for_each(|p| *program = p)),
    ("reorder", |program, dice| module::reorder(program, dice).into_iter().for_each(|p| *program = p)),
];

struct Case {
    /// The file, the move and the title.
    heading: String,
    name: String,
    before: String,
    after: String,
    /// Whether `after` is the wrong form.
    never: bool,
}

/// The files in a folder of `src`.
fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for path in files("tests/cases") {
        for text in fs::read_to_string(&path).unwrap().replace('\r', "").split("\n\n") {
            let (title, code) = text.split_once('\n').expect("a title and code");
            let heading = format!("{}, {title}", path.file_name().unwrap().display());
            let name = title.split(':').next().unwrap().into();
            let never = code.contains("\n!=");
            let (before, after) = code.split_once(if never { "\n!=" } else { "\n=>" }).expect(&heading);
            cases.push(Case { heading, name, before: before.into(), after: after.into(), never });
        }
    }
    cases
}

/// Writes out the shorthands.
fn expanded(text: &str) -> String {
    let mut previous = "";
    let word = |word| {
        let operator = std::mem::replace(&mut previous, word);
        let is_immediate = operator.ends_with(".const") || operator.starts_with("local.");
        let (bare, brackets) = word.split_at(word.trim_end_matches(')').len());
        match bare.as_bytes() {
            _ if is_immediate => word.to_owned(),
            [b'a'..=b'z'] => format!("local.get ${word}"),
            [b'=', name @ b'a'..=b'z'] => format!("local.set ${}{brackets}", char::from(*name)),
            [b':', name @ b'a'..=b'z'] => format!("local.tee ${}{brackets}", char::from(*name)),
            _ if bare.parse::<i64>().is_ok() => format!("i32.const {word}"),
            _ if bare.parse::<f32>().is_ok() => format!("f32.const {word}"),
            _ => word.to_owned(),
        }
    };
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

fn wasm_of(code: &str) -> Vec<u8> {
    if code.contains("(func") {
        return assemble(&expanded(code));
    }
    let call = |n: usize| format!("{} {} {} {} call $f ", FLOATS[n / 8], FLOATS[n % 8], INTS[n / 8], INTS[n % 8]);
    let calls: String = (0..64).map(call).collect();
    assemble(&expanded(&format!(r#"({SUBJECT} {code} ) ({SHOW}) (func (export "upd") {calls})"#)))
}

/// A program that is tidied, and no more.
fn tidied(wasm: &[u8]) -> Program {
    let mut program = read(wasm, None).expect("a valid module").expect("a module that can be searched");
    module::edit_funcs(&mut program, |_, view| Some(view.func.clone()));
    program
}

/// The position of an item among those seen so far, which it joins if it is new.
fn rank<T: PartialEq>(seen: &mut Vec<T>, item: T) -> usize {
    seen.iter().position(|earlier| *earlier == item).unwrap_or_else(|| {
        seen.push(item);
        seen.len() - 1
    })
}

/// A function's operations, with locals, labels, callees and globals numbered as they first appear.
fn operations(func: &Func, funcs: &mut Vec<u32>, globals: &mut Vec<u32>) -> String {
    let (mut vars, mut labels) = ((0..func.params() as u8).collect(), Vec::new());
    let mut text = format!("{:?}:", func.signature.params);
    for mut op in func.code.iter().map(|instr| instr.op) {
        op.var_mut().into_iter().for_each(|var| *var = rank(&mut vars, *var) as u8);
        op.label_mut().into_iter().for_each(|label| *label = rank(&mut labels, *label) as u32);
        match &mut op {
            Op::Call(id) => *id = rank(funcs, *id) as u32,
            Op::GlobalGet(id) | Op::GlobalSet(id) => *id = rank(globals, *id) as u32,
            _ => {}
        }
        text += &match op {
            Op::BrTable(_) => {
                format!(" BrTable{:?}", func.targets(&op).iter().map(|&to| rank(&mut labels, to)).collect::<Vec<_>>())
            }
            Op::Num(opcode) => format!(" {opcode:#x}"),
            _ => op.as_float().map_or_else(|| format!(" {op:?}"), |value| format!(" {value:?}")),
        };
    }
    text
}

/// All of a program but its spellings and its numbering.
fn form(program: &Program) -> String {
    let mut funcs = Vec::new();
    let exports: Vec<_> = program.exports.iter().map(|&(entry, id)| (entry, rank(&mut funcs, id))).collect();
    let start = program.start.map(|id| rank(&mut funcs, id));
    let (mut globals, mut lines) = (Vec::new(), Vec::new());
    while let Some(&id) = funcs.get(lines.len()) {
        lines.push(operations(program.func(id), &mut funcs, &mut globals));
    }
    let inits: Vec<_> = globals.iter().map(|&id| program.globals[id as usize].init).collect();
    format!("{}\n{exports:?}, start {start:?}, globals {inits:?}, {:?}", lines.join("\n"), program.data)
}

/// Whether the result of a move shows only in the written module.
fn shows_in_writing(name: &str) -> bool {
    name == "stack_web" || MOVES.iter().any(|each| each.name == name && each.kind == Kind::Cosmetic)
}

/// What is compared of the result of a move or pass.
fn appearance(name: &str, program: &Program) -> String {
    if shows_in_writing(name) {
        listing(&module_of(program).expect("a valid module"))
    } else if MOVES.iter().any(|each| each.name == name) {
        operations(program.func(0), &mut Vec::new(), &mut Vec::new())
    } else {
        format!("{}, {} functions", form(program), program.func_order.len())
    }
}

/// What a move makes of the first function, at each position and with each seed.
fn moved(program: &Program, each: &Move, seeds: u64) -> Vec<Program> {
    let func = program.func(0);
    let analyses = Analyses::new(program, func);
    let view = View::new(program, func, &analyses);
    let tries = (0..seeds).flat_map(|seed| (1..view.len()).map(move |at| (seed, at)));
    let mut results: Vec<_> = tries.filter_map(|(seed, at)| (each.apply)(&view, at, &mut Dice::new(seed))).collect();
    if each.kind != Kind::Cosmetic {
        results = results.into_iter().map(|func| tidy(program, func).func).collect();
    }
    let installed = |func| {
        let mut result = program.clone();
        result.set_func(0, func);
        result
    };
    results.into_iter().filter(|func| func.stacking(program).is_some()).map(installed).collect()
}

/// What a pass makes of a program with each of a few seeds, once what it has left unused is gone.
fn passed(program: &Program, pass: Pass) -> Vec<Program> {
    let result = |seed| {
        let mut result = program.clone();
        pass(&mut result, &mut Dice::new(seed));
        module::prune(&mut result);
        result
    };
    (0..40).map(result).collect()
}

impl Case {
    fn check(&self) -> Result<(), String> {
        let (before, after) = (wasm_of(&self.before), wasm_of(&self.after));
        let expected = Some(run(&before, FUEL).ok_or("it does not end")?);
        if (run(&after, FUEL) != expected) != self.never {
            return Err(format!("the two forms behave {}", if self.never { "alike" } else { "differently" }));
        }
        let sound = |name: &str, results: Vec<Program>| {
            let distinct: BTreeMap<_, _> = results.into_iter().map(|each| (appearance(name, &each), each)).collect();
            for (text, result) in &distinct {
                let module = module_of(result).map_err(|error| format!("{name} gives\n{text}\nbut {error}"))?;
                if run(&module, FUEL) != expected {
                    return Err(format!("{name} changes the outcome, by giving\n{text}"));
                }
            }
            Ok(distinct.into_keys().collect::<Vec<_>>())
        };
        let mut program = if self.name == "prune" { tidied(&before) } else { program_of(&before) };
        annotate(&mut program);
        // The cases also show the moves that bring in what the libretro core lacks.
        program.suits_libretro = false;
        let results = if let Some(&(_, pass)) = PASSES.iter().find(|pass| pass.0 == self.name) {
            passed(&program, pass)
        } else {
            for other in MOVES.iter().filter(|other| other.kind != Kind::Cosmetic && other.name != self.name) {
                sound(other.name, moved(&program, other, OTHER_SEEDS))?;
            }
            moved(&program, MOVES.iter().find(|each| each.name == self.name).ok_or("there is no such move")?, OWN_SEEDS)
        };
        let results = sound(&self.name, results)?;
        let wanted =
            if shows_in_writing(&self.name) { listing(&after) } else { appearance(&self.name, &tidied(&after)) };
        if wanted == appearance(&self.name, &program) {
            return Err("the two forms are the same once tidied".into());
        }
        if !self.never && !results.contains(&wanted) {
            return Err(format!(
                "no result is\n{wanted}\nbut some are\n{}",
                results[..results.len().min(4)].join("\n\n")
            ));
        }
        Ok(())
    }
}

#[test]
fn every_case_holds() {
    let failure = |case: &Case| case.check().err().map(|why| format!("{}: {why}", case.heading));
    let failures: Vec<_> = cases().par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} cases fail:\n\n{}", failures.len(), failures.join("\n\n"));
}

#[test]
fn every_move_has_a_case() {
    let cases = cases();
    let names = MOVES.iter().map(|each| each.name).chain(PASSES.iter().map(|pass| pass.0));
    let without: Vec<_> = names.filter(|&name| !cases.iter().any(|case| case.name == name && !case.never)).collect();
    assert!(without.is_empty(), "no case shows {without:?}");

    let (sources, own) = ([files("moves"), files("module")].concat(), files("tests/cases"));
    let without: Vec<_> =
        sources.iter().filter(|file| own.iter().all(|own| own.file_stem() != file.file_stem())).collect();
    assert!(without.is_empty(), "there is no file of cases for {without:?}");
}
