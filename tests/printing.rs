//! Text from a cart, a source file or a file name never arrives as control codes.

use std::process::Command;

use crate::support::{Run, Sandbox};

/// Sets the window's title, hides text, opens a C1 sequence, goes back to the line's start, and turns the text round.
const HOSTILE: &str = "\x1b]0;title\x07\x1b[8m\u{9b}2J\rx\u{202e}\u{2066}";

#[track_caller]
fn assert_inert(text: &str) {
    let found = text.chars().find(|&c| c.is_control() && c != '\n' || matches!(c, '\u{202e}' | '\u{2066}'));
    assert_eq!(found, None, "in {text:?}");
}

/// Runs a command as on a terminal, where no escape is stripped, and allows nothing but colours.
#[track_caller]
fn run_inert(command: &mut Command) -> Run {
    let run = Run::of(command.env("CLICOLOR_FORCE", "1"));
    let text = format!("{}{}", run.stdout, run.stderr);
    for (index, piece) in text.split('\x1b').enumerate() {
        assert_inert(piece);
        let parameters =
            piece.strip_prefix('[').and_then(|rest| rest.split_once('m')).map(|(parameters, _)| parameters);
        let is_color = parameters.is_some_and(|it| it != "8" && it.chars().all(|c| c.is_ascii_digit() || c == ';'));
        assert!(index == 0 || is_color, "an escape before {piece:?}");
    }
    run
}

/// [`HOSTILE`] as it is written in a string of WAT or Rust.
fn escaped() -> String {
    HOSTILE.escape_unicode().to_string()
}

#[test]
fn names_in_a_module_and_quoted_wat() {
    let sandbox = Sandbox::empty();
    let name = escaped();
    for (source, cause) in [
        (format!(r#"(import "env" "{name}" (func))"#), "does not provide"),
        (format!(r#"(func (export "{name}") (export "{name}"))"#), "duplicate export"),
        (format!("(func (oops)) {HOSTILE}"), "a.wat:1:"),
    ] {
        sandbox.write("a.wat", source);
        run_inert(&mut sandbox.command("pack a.wat a.uw8")).exits(2).says(cause).says("title\u{fffd}");
    }

    sandbox.write("a.wat", format!(r#"(func (export "upd") (call 1)) (func (@name "{name}") (export "{name}") nop)"#));
    sandbox.write("a.uw8", wat::parse_file(sandbox.path("a.wat")).unwrap());
    run_inert(&mut sandbox.command("explain a.uw8 --html a.html")).succeeds().says("title\u{fffd}");
    assert_inert(&sandbox.text("a.html"));
    sandbox.run("unpack a.uw8 b.wat").succeeds();
    assert_inert(&sandbox.text("b.wat"));
}

#[cfg(unix)]
#[test]
fn file_names() {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    let name = |extension: &str| format!("{HOSTILE}\x1b[35m\nerror: forged.{extension}");
    let (cart, picture) = (name("uw8"), name("png"));
    let run = |line: &str, names: &[&str]| {
        let run = run_inert(sandbox.command(line).args(names).env("GITHUB_STEP_SUMMARY", "summary.md"));
        assert!(!run.stdout.contains("\x1b[35m") && !run.stderr.contains("\x1b[35m"), "{run:?}");
        assert!(!run.stdout.contains("\nerror: forged") && !run.stderr.contains("\nerror: forged"), "{run:?}");
        run.says("forged")
    };
    run("check", &[&cart]).exits(2);
    run("pack --effort 0 stripes.wat", &[&cart]).succeeds();
    run("check", &[&cart]).succeeds();
    run("explain --html a.html", &[&cart]).succeeds();
    run("render stripes.wat --out", &[&picture]).succeeds();
    run("diff stripes.wat stripes.wat", &[&cart]).exits(2).says("unexpected argument");
    assert_inert(&sandbox.text("summary.md"));
    assert_inert(&sandbox.text("a.html"));
    // JSON escapes them, and so keeps the name whole.
    assert_eq!(run("check --json", &[&cart]).json()["carts"][0]["name"], cart);
    assert_eq!(run("explain --json", &[&cart]).json()["name"], cart);
}

#[test]
fn an_intros_source_description_and_compiler_messages() {
    let project = Sandbox::project();
    let description: String = HOSTILE.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect();
    project.replace("Cargo.toml", "[package]\n", &format!("[package]\ndescription = \"{description}\"\n"));
    project.replace("src/lib.rs", "#![no_std]", "#![no_std]\n#![allow(text_direction_codepoint_in_comment)]");
    project.replace("src/lib.rs", "fn upd() {", &format!("fn upd() {{\n    let unused = 1; // {HOSTILE}"));
    // Cargo passes on a build script's words as they are.
    project.write("build.rs", format!(r#"fn main() {{ println!("cargo:warning={}"); }}"#, escaped()));
    run_inert(&mut project.command("explain --html a.html")).succeeds().says("unused variable").says("title\u{fffd}");
    run_inert(&mut project.command("explain --json")).succeeds();
    run_inert(&mut project.command("gallery a.md")).succeeds();
    for page in ["a.html", "a.md"] {
        assert!(project.text(page).contains("title\u{fffd}"));
        assert_inert(&project.text(page));
    }

    project.write("build.rs", format!(r#"fn main() {{ panic!("{}"); }}"#, escaped()));
    run_inert(&mut project.command("build")).exits(2).says("title\u{fffd}");
}
