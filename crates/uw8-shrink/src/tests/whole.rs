//! What [`shrink`] promises of a whole search.

use std::ops::ControlFlow;

use wasmparser::{FunctionBody, Operator, Parser, Payload};

use super::assemble;
use super::machine::run;
use crate::{Candidate, Limit, Options, shrink};

const FUEL: u64 = 1_000_000;

/// An `upd` as a compiler leaves it, with room for the search. It ends by calling `$other`.
const UPD: &str = r#"
    (func (export "upd") (local $i i32) (local $t f32)
      (local.set $t (call $sin (call $time)))
      (local.set $i (i32.const 0))
      (block $done (loop $next
        (br_if $done (i32.eq (local.get $i) (i32.const 100)))
        (i32.store8 (i32.add (local.get $i) (i32.const 200))
          (i32.and (i32.add (local.get $i) (i32.trunc_sat_f32_s (f32.mul (local.get $t) (f32.const 40)))) (i32.const 255)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next)))
      (call $other))"#;
const PLAIN: &str = "(func $other (call $printInt (i32.rem_u (call $random) (i32.const 16))))";
const SIMD: &str = "
    (func $other (v128.store (i32.const 400) (i8x16.add (v128.load (i32.const 200)) (i8x16.splat (call $random)))))";
const MULTI_VALUE: &str = "
    (func $other (call $printInt (i32.sub (call $pair))))
    (func $pair (result i32 i32) (call $random) (i32.const 3))";
const INDIRECT: &str = "
    (type $unary (func (param i32)))
    (table funcref (elem $first $second))
    (func $other (call_indirect (type $unary) (i32.const 5) (i32.and (call $random) (i32.const 1))))
    (func $first (param i32) (call $printInt (local.get 0)))
    (func $second (param i32) (call $printChar (local.get 0)))";

fn with_upd(other: &str) -> Vec<u8> {
    assemble(&format!("{UPD} {other}"))
}

fn searched(wasm: &[u8]) -> Vec<Candidate> {
    let options = Options { limit: Limit::Effort(1), ..Options::default() };
    let candidates = shrink(wasm, None, &options, &mut |_| ControlFlow::Continue(())).unwrap();
    assert!(!candidates.is_empty());
    candidates
}

fn bodies(wasm: &[u8]) -> Vec<FunctionBody<'_>> {
    let body = |payload| if let Ok(Payload::CodeSectionEntry(body)) = payload { Some(body) } else { None };
    Parser::new(0).parse_all(wasm).filter_map(body).collect()
}

fn operators(wasm: &[u8]) -> Vec<Operator<'_>> {
    bodies(wasm).iter().flat_map(|body| body.get_operators_reader().unwrap()).map(Result::unwrap).collect()
}

/// Searches [`UPD`] beside other code. Returns the input and the result, in which `upd` must have shrunk.
fn beside(other: &str) -> (Vec<u8>, Vec<u8>) {
    let input = with_upd(other);
    let candidates = searched(&input);
    candidates.iter().for_each(|candidate| assert_origins(&input, candidate));
    let output = uw8_cart::load(&candidates[0].cart).unwrap();
    assert!(operators(&output).len() + 5 < operators(&input).len());
    (input, output)
}

/// Each operator has one origin, and a call to the platform or through the table still points to itself.
fn assert_origins(input: &[u8], candidate: &Candidate) {
    let output = uw8_cart::load(&candidate.cart).unwrap();
    let (before, after) = (operators(input), operators(&output));
    assert_eq!(candidate.origins.len(), after.len());
    let platform = uw8_cart::api::FUNCTIONS.len() as u32;
    for (operator, origin) in after.iter().zip(&candidate.origins) {
        let source = origin.map(|origin| &before[origin as usize]);
        match *operator {
            Operator::Call { function_index } if function_index < platform => assert_eq!(source, Some(operator)),
            Operator::CallIndirect { .. } | Operator::I8x16Add => assert_eq!(source, Some(operator)),
            _ => {}
        }
    }
}

fn assert_same_outcome((input, output): &(Vec<u8>, Vec<u8>)) {
    assert_eq!(run(output, FUEL), Some(run(input, FUEL).expect("it ends")));
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let input = with_upd(PLAIN);
    let [one, four] = [1, 4].map(|threads| {
        let candidates =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| searched(&input));
        candidates.into_iter().map(|candidate| (candidate.cart, candidate.origins)).collect::<Vec<_>>()
    });
    assert_eq!(one, four);
}

#[test]
fn plain_code_shrinks_and_keeps_its_origins() {
    assert_same_outcome(&beside(PLAIN));
}

#[test]
fn simd_passes_through_beside_searched_code() {
    let (input, output) = beside(SIMD);
    assert_eq!(bodies(&output)[1].as_bytes(), bodies(&input)[1].as_bytes());
}

#[test]
fn multiple_values_pass_through_beside_searched_code() {
    let modules = beside(MULTI_VALUE);
    assert_same_outcome(&modules);
    let [before, after] = [&modules.0, &modules.1].map(|wasm| bodies(wasm).split_off(1));
    assert!(after.iter().map(FunctionBody::as_bytes).eq(before.iter().map(FunctionBody::as_bytes)));
}

#[test]
fn calls_through_a_table_keep_their_targets() {
    assert_same_outcome(&beside(INDIRECT));
}
