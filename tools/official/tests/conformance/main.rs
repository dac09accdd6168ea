//! Holds the console against results recorded from the official runtime.
//!
//! Each `carts/*.wat` is a cart, and so is each line of `edges.wat`, after the imports and `prelude.wat`. To record
//! their results again:
//!
//! ```sh
//! MICROW8=path/to/microw8 cargo test --release -p uw8-official -- --ignored record_conformance
//! ```

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use uw8_cart::{api, imports};
use uw8_console::Font;
use uw8_official::{Report, Request, digest};

struct Case {
    name: String,
    cart: Vec<u8>,
    request: Request,
}

fn here(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance").join(name)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// A module with every import of the platform under its own name, the prelude, and `fields`.
fn cart(fields: &str) -> Vec<u8> {
    let listed = api::FUNCTIONS.iter().map(|call| {
        let ty = imports::signature(call);
        (call.name, ty.params().to_vec(), ty.results().to_vec())
    });
    let unlisted = imports::UNLISTED.map(|(name, params, results)| (name, params.to_vec(), results.to_vec()));
    let mut text = String::new();
    for (name, params, results) in listed.chain(unlisted) {
        let [params, results] =
            [params, results].map(|types| types.iter().map(|ty| format!(" {ty}")).collect::<String>());
        writeln!(text, r#"(import "env" "{name}" (func ${name} (param{params}) (result{results})))"#).unwrap();
    }
    wat::parse_str(text + include_str!("prelude.wat") + fields).unwrap_or_else(|error| panic!("{error}"))
}

fn conformance() -> Vec<Case> {
    let mut paths: Vec<_> = fs::read_dir(here("carts")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let carts = paths.iter().map(|path| Case {
        name: path.file_name().unwrap().display().to_string(),
        cart: cart(&read(path)),
        request: Request { gamepad: 0x8421_c35a, ..Request::first(100) },
    });
    let edges = include_str!("edges.wat").lines().filter(|line| line.starts_with('(')).map(|line| Case {
        name: line.into(),
        cart: cart(&format!(r#"(func (export "upd") (call $noise) {})"#, spell_constants(line))),
        request: Request::first(2),
    });
    carts.chain(edges).collect()
}

/// Turns the bare numbers of an edge case into constants: `f32` if they have a point or are `nan` or `inf`.
fn spell_constants(line: &str) -> String {
    let spell = |word: &str| {
        let number = word.trim_end_matches(')');
        let is_float = number.parse::<f32>().is_ok() && number.contains(['.', 'n']);
        let is_int = number.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let ty = if is_float { "f32" } else { "i32" };
        if is_float || is_int { format!("({ty}.const {number}){}", &word[number.len()..]) } else { word.into() }
    };
    line.split(' ').map(spell).collect::<Vec<_>>().join(" ")
}

/// All 2^32 arguments of `sin` and of `cos`.
fn every_angle() -> Vec<Case> {
    let case = |name: &str| Case {
        name: name.into(),
        cart: cart(&include_str!("every_argument.wat").replace("$tested", &format!("${name}"))),
        request: Request { frames: (0..512).collect(), ..Request::default() },
    };
    ["sin", "cos"].map(case).into()
}

/// A line for each case: digests of its frames, sound and debug output, how it ended, and its name.
fn results(cases: &[Case], run: impl Fn(&Case) -> anyhow::Result<Report> + Sync) -> Vec<String> {
    let line = |case: &Case| {
        let outcome = run(case).unwrap_or_else(|error| panic!("{}: {error:#}", case.name)).outcome;
        let frames = digest(outcome.frames.into_values().collect::<String>());
        let end = if outcome.trapped { "traps" } else { "runs" };
        format!("{frames}\t{:.8}\t{:.8}\t{end}\t{}", outcome.sound, outcome.log, case.name)
    };
    cases.par_iter().map(line).collect()
}

fn check(cases: &[Case], file: &str) {
    let (recorded, actual) =
        (read(&here(file)), results(cases, |case| case.request.on_ours(&Font::stand_in(), &case.cart)));
    assert_eq!(recorded.lines().count(), actual.len(), "the cases have changed; record {file} again");
    let wrong = recorded.lines().zip(&actual).filter(|(recorded, actual)| recorded != actual);
    let wrong: Vec<_> = wrong.map(|(recorded, actual)| format!("official {recorded}\nours     {actual}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn record(cases: &[Case], file: &str) {
    let microw8 = PathBuf::from(std::env::var_os("MICROW8").expect("MICROW8 names a checkout of exoticorn/microw8"));
    let lines = results(cases, |case| case.request.on_official(&microw8, &case.cart));
    fs::write(here(file), lines.join("\n") + "\n").unwrap();
}

#[test]
fn every_call_behaves_as_recorded() {
    check(&conformance(), "recorded.tsv");
}

#[test]
fn every_call_has_a_cart() {
    let text: String = fs::read_dir(here("carts")).unwrap().map(|entry| read(&entry.unwrap().path())).collect();
    for name in api::FUNCTIONS.iter().map(|call| call.name).chain(imports::UNLISTED.map(|(name, ..)| name)) {
        assert!([' ', ')', '\n'].iter().any(|end| text.contains(&format!("(call ${name}{end}"))), "{name}");
    }
}

#[test]
#[ignore = "takes minutes"]
fn sin_and_cos_round_as_recorded_for_every_f32() {
    check(&every_angle(), "recorded-angles.tsv");
}

#[test]
#[ignore = "needs node and the official runtime"]
fn record_conformance() {
    record(&conformance(), "recorded.tsv");
}

#[test]
#[ignore = "needs node and the official runtime, and takes minutes"]
fn record_angles() {
    record(&every_angle(), "recorded-angles.tsv");
}
