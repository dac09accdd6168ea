//! Loading, normalizing and packing, through the public interface.

use uw8_cart::libretro::{Obstacle, obstacle};
use uw8_cart::{Compression, Error, Format, base, has_own_memory, load, mend, normalize, pack, sections};
use wasmparser::{Parser, Payload};

const MEMORY: &str = r#"(import "env" "memory" (memory 4))"#;

fn module(fields: &str) -> Vec<u8> {
    wat::parse_str(format!("(module {fields})")).unwrap()
}

fn plain(fields: &str) -> Vec<u8> {
    pack(&module(fields), Compression::None).unwrap().cart
}

/// The ids of the sections that a cart itself holds.
fn section_ids(cart: &[u8]) -> Vec<u8> {
    let sections = sections(cart).unwrap();
    let mut reader = wasmparser::BinaryReader::new(&sections, 0);
    std::iter::from_fn(|| reader.read_u8().ok().inspect(|_| _ = reader.read_reader().unwrap())).collect()
}

/// The name of each operator, without its indices.
fn operators(wasm: &[u8]) -> Vec<String> {
    let bodies = Parser::new(0).parse_all(wasm).filter_map(|payload| match payload.unwrap() {
        Payload::CodeSectionEntry(body) => Some(body.get_operators_reader().unwrap()),
        _ => None,
    });
    bodies.flatten().map(|op| format!("{:?}", op.unwrap()).split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn a_cart_of_one_byte_is_the_base_module() {
    assert_eq!(load(&[1]).unwrap(), base::module());
    assert_eq!(pack(base::module(), Compression::Best).unwrap().cart, [1]);
}

#[test]
fn imports_take_their_base_indices() {
    let cart = plain(r#"(import "env" "cls" (func (param i32))) (func (export "upd") (call 0 (i32.const 7)))"#);
    assert_eq!(cart, [1, 10, 8, 1, 6, 0, 0x41, 7, 0x10, 13, 0x0b]);
}

#[test]
fn carts_hold_only_the_sections_they_need() {
    let upd = r#"(func (export "upd"))"#;
    let cases: [(&str, String, &[u8]); 12] = [
        ("nothing", String::new(), &[3, 7, 10]),
        ("only data", format!(r#"{MEMORY} (data (i32.const 120) "a")"#), &[3, 7, 10, 11]),
        ("leftover exports", format!(r#"{MEMORY} {upd} (export "memory" (memory 0)) (export "x" (func 0))"#), &[]),
        ("custom section", format!(r#"{upd} (@custom "note" "text")"#), &[]),
        ("unused type", format!("(type (func (param f64))) {upd}"), &[]),
        ("unused definitions", format!("(memory 17) (table 1 funcref) (global i32 (i32.const 1)) {upd}"), &[]),
        ("unused import", format!(r#"(import "env" "random64" (func (result i64))) {upd}"#), &[]),
        ("SIMD", r#"(func (export "upd") (drop (f32x4.splat (f32.const 1))))"#.into(), &[10]),
        ("multi-value", format!("{upd} (func (result i32 i32) i32.const 1 i32.const 2)"), &[1, 2, 3, 7, 10]),
        ("own memory", r#"(memory 1) (func (export "upd") (drop (i32.load (i32.const 0))))"#.into(), &[2, 5, 7, 10]),
        (
            "unlisted import",
            r#"(import "env" "logChar" (func (param i32))) (func (export "upd") (call 0 (i32.const 10)))"#.into(),
            &[2, 7, 10],
        ),
        ("declaring export", r#"(func (export "upd") (drop (ref.func 1))) (func (export "f"))"#.into(), &[3, 7, 10]),
    ];
    for (name, fields, ids) in cases {
        let cart = plain(&fields);
        assert_eq!((Format::of(&cart).unwrap(), &section_ids(&cart)[..]), (Format::Sections, ids), "{name}");
        let normal = normalize(&module(&fields)).unwrap();
        assert_eq!(operators(&normal), operators(&module(&fields)), "{name}");
        assert_eq!(normalize(&normal).unwrap(), normal, "{name}");
        assert_eq!(has_own_memory(&normal), name == "own memory");
    }
}

#[test]
fn globals_tables_and_start_are_renumbered() {
    let cart = plain(
        r#"(import "env" "g_reserved3" (global i32)) (global f32 (f32.const 1)) (global (mut i32) (global.get 0))
           (table 1 funcref) (elem (i32.const 0) 1) (start 1)
           (func (export "upd") (call_indirect (global.get 2))) (func)"#,
    );
    let expected: [&[u8]; 7] = [
        &[1],
        &[3, 3, 2, 0, 0],
        &[4, 4, 1, 0x70, 0, 1],
        &[6, 6, 1, 0x7f, 1, 0x23, 3, 0x0b],
        &[8, 1, 65],
        &[9, 7, 1, 0, 0x41, 0, 0x0b, 1, 65],
        &[10, 12, 2, 7, 0, 0x23, 16, 0x11, 0, 0, 0x0b, 2, 0, 0x0b],
    ];
    assert_eq!(cart, expected.concat());
}

#[test]
fn origins_follow_reordered_functions() {
    let wasm = module(r#"(func nop nop) (func (export "upd") call 0)"#);
    let packed = pack(&wasm, Compression::None).unwrap();
    assert_eq!(packed.origins, [3, 4, 0, 1, 2]);
    assert_eq!(operators(&load(&packed.cart).unwrap()), ["Call", "End", "Nop", "Nop", "End"]);
}

#[test]
fn a_needed_data_count_forces_plain_wasm() {
    let wasm = module(&format!(r#"{MEMORY} (data "abc") (func (export "upd") data.drop 0)"#));
    let cart = pack(&wasm, Compression::Best).unwrap().cart;
    assert_eq!(Format::of(&cart).unwrap(), Format::Wasm);
    assert!(cart.len() <= wasm.len());
}

#[test]
fn the_format_depends_on_the_room_that_the_loader_has() {
    let packed = |bytes: usize| {
        let wasm = module(&format!(r#"{MEMORY} (func (export "upd")) (data (i32.const 0) "{}")"#, "a".repeat(bytes)));
        pack(&wasm, Compression::None).map(|packed| Format::of(&packed.cart).unwrap())
    };
    assert_eq!(packed(119_000).unwrap(), Format::Sections);
    assert_eq!(packed(121_000).unwrap(), Format::Wasm);
    assert!(matches!(packed(246_272), Err(Error::TooLarge(_))));
}

#[test]
fn bad_input_names_its_cause() {
    let import = |text: &str| module(&format!("(import {text})"));
    let cases = [
        (vec![], "empty"),
        (b"GIF89a".to_vec(), "0x47"),
        (vec![0, 1], "header"),
        (vec![1, 10, 9, 1], "cut short in the section with id 10"),
        (vec![2, 200], "cut short or damaged"),
        (vec![1, 12, 1, 0, 10, 4, 1, 2, 0, 0x0b], "not valid"),
        (vec![0; 246_273], "the web player loads at most 246272"),
        (import(r#""env" "setpixel" (func)"#), "did you mean `env.setPixel`?"),
        (import(r#""math" "sin" (func (param f32) (result f32))"#), "did you mean `env.sin`?"),
        (import(r#""env" "sin" (func (param f64) (result f64))"#), "provides (func (param f32) (result f32))"),
        (import(r#""env" "memory" (memory 17)"#), "at least 17 pages"),
        (import(r#""env" "memory" (memory 1 2)"#), "1 to 2 pages"),
    ];
    for (cart, cause) in cases {
        let message = load(&cart).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_carts_are_refused_or_pack_again() {
    let stores = "(i32.store8 offset=120 (i32.const 5) (i32.const 9))".repeat(8);
    let wasm = module(&format!(r#"{MEMORY} (func (export "upd") {stores}) (data (i32.const 9) "abc")"#));
    let carts = [Compression::None, Compression::Best].map(|level| pack(&wasm, level).unwrap().cart);
    assert_eq!(load(&carts[0]).unwrap(), load(&carts[1]).unwrap());
    assert!(carts[1].len() < carts[0].len());
    let mut random = fastrand::Rng::with_seed(1);
    for cart in carts.iter().chain([&wasm]).cycle().take(3000) {
        let mut damaged = cart.clone();
        damaged[random.usize(..cart.len())] = random.u8(..);
        damaged.truncate(random.usize(..cart.len() * 4));
        if let Ok(module) = load(&damaged) {
            load(&pack(&module, Compression::None).unwrap().cart).unwrap();
        }
    }
}

#[test]
fn an_entry_point_that_javascript_cannot_call_is_refused_with_the_right_type() {
    let error = mend(&module(r#"(func (export "snd") (param i64) (result f32) (f32.const 0))"#), 0).unwrap_err();
    assert!(error.to_string().contains("declare it as (func (param i32) (result f32))"), "{error}");
}

#[test]
fn what_the_libretro_core_lacks_is_found() {
    let get_pixel = r#"(import "env" "getPixel" (func $get (param i32 i32) (result i32)))"#;
    for (code, expected) in [
        ("(i32.const 1) (block (param i32) drop)", None),
        ("(i32.const 1) (loop (param i32) drop)", Some(Obstacle::LoopParameters)),
        ("(drop (call $get (i32.const 1) (i32.const 1)))", Some(Obstacle::MissingCall)),
        ("(drop (i8x16.splat (i32.const 1)))", Some(Obstacle::Feature)),
        (
            "(call 2 (i32.const 1) (i32.const 1) (i32.const 1) (i32.const 1) (i32.const 1) (i32.const 1))) \
          (func (param i32 i32 i32 i32 i32 i32)",
            Some(Obstacle::WideType),
        ),
    ] {
        let cart = plain(&format!(r#"{get_pixel} (func (export "upd") {code})"#));
        assert_eq!(obstacle(&load(&cart).unwrap()).unwrap(), expected, "{code}");
    }
}
