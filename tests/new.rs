//! `new`.

use std::collections::BTreeSet;

use crate::support::{Run, Sandbox, checkout};

#[test]
fn a_new_project_checks_and_plain_cargo_accepts_it() {
    let mut sandbox = Sandbox::empty();
    sandbox.run("new first-light --budget 128").succeeds();
    sandbox.enter("first-light");
    let json = sandbox.run("check --effort 0 --json").succeeds().without_warnings().json();
    assert_eq!((&json["carts"][0]["name"], &json["carts"][0]["budget"]), (&"first-light".into(), &128.into()));
    assert_eq!(sandbox.text(".gitignore"), "/target\n");
    let workflow = sandbox.text(".github/workflows/check.yml");
    assert!(workflow.contains("run: cargo uw8 check"));
    assert!(!workflow.contains("vars.") && !workflow.contains("secrets."), "a fork's pull request has neither");
    // The first versions that run on Node 24.
    for (action, first) in [("checkout", 5), ("cache", 5), ("upload-artifact", 6)] {
        let (_, version) = workflow.split_once(&format!("actions/{action}@v")).unwrap();
        assert!(version.lines().next().unwrap().parse::<u32>().unwrap() >= first, "{action}");
    }
    assert_eq!(toolchain(&sandbox.text("rust-toolchain.toml")), toolchain(include_str!("../rust-toolchain.toml")));
    for line in ["check --all-targets", "clippy --all-targets -- -D warnings", "fmt --check"] {
        Run::of(sandbox.program(env!("CARGO")).args(line.split(' '))).succeeds();
    }
}

fn toolchain(file: &str) -> &str {
    file.lines().find(|line| line.starts_with("channel")).unwrap()
}

#[test]
fn the_program_carries_every_file_of_the_sdk() {
    let files = std::fs::read_dir(checkout().join("crates/microw8/src")).unwrap();
    let files: BTreeSet<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(files, microw8::source::FILES.iter().map(|(name, _)| name.to_string()).collect());
}

#[test]
fn inside_a_workspace_it_adds_members_that_share_one_sdk() {
    let sandbox = Sandbox::empty();
    sandbox.write("Cargo.toml", "\u{feff}[workspace]\r\nresolver = \"3\"\r\n# ours\r\nmembers = []\r\n");
    sandbox.run("new intros/one").succeeds();
    sandbox.replace("Cargo.toml", "\"intros/one\"", "\"intros/*\"");
    sandbox.run("new intros/two").succeeds();
    sandbox.run("new three").succeeds();
    assert_eq!(
        sandbox.text("Cargo.toml"),
        "[workspace]\r\nresolver = \"3\"\r\n# ours\r\nmembers = [\"intros/*\", \"three\"]\r\n"
    );
    assert!(sandbox.text("three/Cargo.toml").contains(r#"path = "../intros/one/microw8""#));
    sandbox.run("new elsewhere/two").exits(2).says("has a package `two` already");

    let names = |run: Run| -> Vec<String> {
        let json = run.succeeds().json();
        json["carts"].as_array().unwrap().iter().map(|cart| cart["name"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(names(sandbox.run("check --effort 0 --json")), ["one", "three", "two"]);
    assert_eq!(
        names(Run::of(sandbox.command("build --effort 0 --json").current_dir(sandbox.path("three/src")))),
        ["three"]
    );
}

#[test]
fn it_never_overwrites_and_refuses_impossible_names() {
    let sandbox = Sandbox::empty();
    sandbox.write("mine/src/lib.rs", "precious");
    sandbox.run("new mine").exits(2).says("exists already");
    assert_eq!(sandbox.text("mine/src/lib.rs"), "precious");
    for name in ["256b", "a\"b", "microw8", ".."] {
        sandbox.run(&format!("new {name}")).exits(2).says(name);
    }
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 1);
}
