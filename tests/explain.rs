//! `explain`

use serde_json::Value;

use crate::support::Sandbox;

const ACCIDENTS: &str = "#![no_std]
use microw8::*;
intro!(upd);
static SHADES: [u8; 5] = [3, 40, 77, 100, 180];
fn upd() {
    draw_pixels(|x, y| {
        let stripe = (float(x) + time()) % 7.0;
        let level = (stripe * float(y)) as u8;
        let shade = SHADES[int(stripe * 0.5) as usize];
        let wave = sin(float(y) * 0.123); // <script>&\x1b[2J
        i32::from(level ^ shade) + int(wave)
    });
}
";

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap()
}

fn sum(values: &[Value], key: &str) -> f64 {
    values.iter().map(|value| value[key].as_f64().unwrap()).sum()
}

fn instructions(report: &Value) -> Vec<Value> {
    list(report, "functions").iter().flat_map(|function| list(function, "instructions")).cloned().collect()
}

/// The number of the line that the instruction with this text is charged to.
fn line_of(report: &Value, text: &str) -> Value {
    instructions(report).iter().find(|instruction| instruction["text"] == text).expect(text)["place"]["line"].clone()
}

#[track_caller]
fn assert_adds_up(report: &Value, cart: &[u8]) {
    let parts = list(report, "parts");
    assert_eq!(report["bytes"], cart.len());
    assert!((sum(parts, "cost") - cart.len() as f64).abs() < 1e-6);
    assert!(parts.iter().all(|part| part["cost"].as_f64().unwrap() >= 0.0));
    // Neither the end of the stream nor the code section's own id, length and count may hide what is missing.
    let cost = |name| parts.iter().find(|part| part["name"] == name).map_or(0.0, |part| part["cost"].as_f64().unwrap());
    assert!(cost("end of the stream") < 4.0);
    let listed = sum(list(report, "functions"), "header") + sum(&instructions(report), "cost");
    assert!((1.0..6.0).contains(&(cost("code section") - listed)), "{listed} of {}", cost("code section"));
}

#[test]
fn the_parts_add_up_in_every_format() {
    let sandbox = Sandbox::with_carts(&["stripes.wat", "modern.wat", "passive-data.wat"]);
    for source in ["stripes.wat", "stripes.wat -u", "modern.wat", "passive-data.wat"] {
        sandbox.run(&format!("pack {source} cart.uw8 --effort 0")).succeeds();
        assert_adds_up(&sandbox.run("explain cart.uw8 --json").succeeds().json(), &sandbox.read("cart.uw8"));
    }
}

#[test]
fn an_uncompressed_instruction_costs_its_length_and_a_repeated_one_next_to_nothing() {
    let sandbox = Sandbox::empty();
    let calls = "(call $cls (i32.const 1234567))".repeat(20);
    let wat = format!(r#"(import "env" "cls" (func $cls (param i32))) (func (export "upd") {calls})"#);
    let costs = |compression| {
        sandbox.write("cart.uw8", uw8_cart::pack(&wat::parse_str(&wat).unwrap(), compression).unwrap().cart);
        let listed = instructions(&sandbox.run("explain cart.uw8 --json").succeeds().json());
        assert_eq!([&listed[0]["text"], &listed[1]["text"]], ["i32.const 1234567", "call cls"]);
        [0, 1, 20].map(|at| listed[at]["cost"].as_f64().unwrap())
    };
    assert_eq!(costs(uw8_cart::Compression::None), [5.0, 2.0, 5.0]);
    let [first, _, repeated] = costs(uw8_cart::Compression::Best);
    assert!(first > 4.0 && repeated < 0.25, "{first} and {repeated}");
}

#[test]
fn a_cart_that_carries_its_own_types_is_told_so() {
    let sandbox = Sandbox::empty();
    let wasm = wat::parse_str(r#"(func $wide (param i64)) (func (export "upd") (call $wide (i64.const 1)))"#).unwrap();
    sandbox.write("cart.uw8", uw8_cart::pack(&wasm, uw8_cart::Compression::None).unwrap().cart);
    let accident = &sandbox.run("explain cart.uw8 --json").succeeds().json()["accidents"][0];
    assert_eq!(accident["what"], "types or imports that the base module lacks");
    assert_eq!(accident["cost"], 13.0);
}

#[test]
fn wat_has_its_lines_too() {
    let sandbox = Sandbox::empty();
    let lines = [
        "\u{feff}(import \"env\" \"cls\" (func $cls (param i32)))",
        "(func $fill (call $cls",
        "  (i32.const 1234)))",
        "(func (export \"upd\") (block (call $fill)))",
    ];
    sandbox.write("A.WAT", lines.join("\r\n"));
    let report = sandbox.run("explain A.WAT --effort 0 --json").succeeds().json();
    assert_eq!(line_of(&report, "call cls"), 2);
    assert_eq!(report["files"][0]["lines"][2]["text"], lines[2]);
    assert!(report["files"][0]["lines"][2]["cost"].as_f64() > Some(1.0));
}

#[test]
fn lines_are_carried_through_the_search_of_the_cart_that_build_makes() {
    let sandbox = Sandbox::project();
    let report = sandbox.run("explain --effort 1 --json").succeeds().json();
    sandbox.run("build --effort 1").succeeds();
    assert_adds_up(&report, &sandbox.read("target/uw8/demo.uw8"));

    let [file] = list(&report, "files") else { panic!("the SDK's files are not the user's") };
    assert!((sum(list(file, "lines"), "cost") - sum(&instructions(&report), "cost")).abs() < 1e-6);
    let line = line_of(&report, "call sin").as_u64().unwrap() as usize;
    assert!(file["lines"][line - 1]["text"].as_str().unwrap().contains("sin("));
    assert_eq!(list(&report, "accidents"), [] as [Value; 0]);
}

#[test]
fn accidents_are_named_on_their_lines_and_their_cures_work() {
    let sandbox = Sandbox::project();
    sandbox.write("src/lib.rs", ACCIDENTS);
    let report = sandbox.run("explain --json").succeeds().json();
    let accidents = list(&report, "accidents");
    let mut found: Vec<_> =
        accidents.iter().map(|it| (it["place"]["line"].as_u64().unwrap(), it["what"].as_str().unwrap())).collect();
    found.sort();
    let expected = [
        (7, "a software `%` on floats"),
        (8, "a clamping cast from a float"),
        (9, "a bounds check"),
        (10, "a constant with a long mantissa, 0.123"),
    ];
    assert_eq!(found, expected);
    assert!(accidents[0]["cost"].as_f64().unwrap() > 200.0);

    let text = sandbox.run("explain --html report.html").succeeds().says("0.123046875 is within 0.04%").stdout;
    assert!(!text.contains('\x1b'));
    let html = sandbox.text("report.html");
    assert!(html.contains("// &lt;script&gt;&amp;") && !html.contains("<script"));

    sandbox.replace("src/lib.rs", "(float(x) + time()) % 7.0", "fmod(float(x) + time(), 7.0)");
    sandbox.replace("src/lib.rs", "as u8;", "as i32 as u8;");
    sandbox.replace("src/lib.rs", "as usize]", "as usize & 3]");
    sandbox.replace("src/lib.rs", "0.123", "0.123046875");
    assert_eq!(list(&sandbox.run("explain --json").succeeds().json(), "accidents"), [] as [Value; 0]);
}

#[test]
fn a_module_from_elsewhere_shows_only_source_under_the_current_folder() {
    let mut sandbox = Sandbox::empty();
    let source = "#[unsafe(no_mangle)]\nextern \"C\" fn snd(index: i32) -> f32 {\n    (index as f32).sin()\n}\n";
    sandbox.write("tone.rs", source);
    let flags = "--edition=2024 --target=wasm32-unknown-unknown --crate-type=cdylib -Copt-level=s -Clto -g tone.rs";
    crate::support::Run::of(sandbox.program("rustc").args(flags.split(' '))).succeeds();
    let report = sandbox.run("explain tone.wasm --effort 0 --json").succeeds().json();
    assert_eq!(report["accidents"][0]["what"], "a software `sin` on floats");
    assert_eq!(report["accidents"][0]["place"]["line"], 3);

    sandbox.write("elsewhere/tone.wasm", sandbox.read("tone.wasm"));
    sandbox.enter("elsewhere");
    let report = sandbox.run("explain tone.wasm --effort 0 --json").succeeds().json();
    assert_eq!(list(&report, "files"), [] as [Value; 0]);
    assert_eq!(report["accidents"][0]["what"], "a software `sin` on floats");
}

#[test]
fn bad_input_leaves_the_report_as_it_was() {
    let sandbox = Sandbox::empty();
    sandbox.write("cut.uw8", [2, 77]);
    sandbox.write("report.html", "earlier");
    sandbox.run("explain cut.uw8 --html report.html").exits(2).says("cannot load cut.uw8");
    assert_eq!(sandbox.text("report.html"), "earlier");
}

const SECRET: &str = "#![no_std]
use microw8::*;
intro!(upd);
fn upd() {
    if frame() == 7777 {
        cls(3);
    }
    if random() == 123_456_789 {
        cls(5);
    }
}
";

#[test]
fn only_the_line_that_no_input_reaches_is_marked() {
    let sandbox = Sandbox::project();
    sandbox.write("src/lib.rs", SECRET);
    let report = sandbox.run("explain --json").succeeds().json();
    let lines = list(&list(&report, "files")[0], "lines");
    let untried: Vec<_> = lines.iter().filter(|line| line["untried"] == true).map(|line| &line["text"]).collect();
    assert_eq!(untried, ["        cls(5);"]);
    let percent = report["tried_percent"].as_u64().unwrap();
    assert!((50..100).contains(&percent));
    sandbox.run("explain").succeeds().says("9?         cls(5);").says(&format!("The trial ran {percent}% of the code"));
    assert_eq!(sandbox.run("build --json").succeeds().json()["carts"][0]["tried_percent"], percent);
}
