//! `build` of intros: cargo, settings, memory layout, the cache and kept searches.

use std::fs;
use std::time::SystemTime;

use crate::support::{Run, Sandbox};

fn write_intro(sandbox: &Sandbox, code: &str) {
    sandbox.write("src/lib.rs", format!("#![no_std]\nuse microw8::*;\n{code}"));
}

#[test]
fn a_cart_over_budget_is_written_and_fails() {
    let sandbox = Sandbox::project();
    let json = sandbox.run("build --json").succeeds().without_warnings().json();
    assert_eq!(json["carts"][0]["bytes"], sandbox.read("target/uw8/demo.uw8").len());
    fs::remove_file(sandbox.path("target/uw8/demo.uw8")).unwrap();
    sandbox.replace("Cargo.toml", "budget = 256", "budget = 16");
    sandbox.run("build").exits(1).says("over budget");
    assert!(sandbox.path("target/uw8/demo.uw8").exists());
}

#[test]
fn mistakes_get_the_compilers_words_or_the_nearest_name() {
    let sandbox = Sandbox::project();
    sandbox.run("build").succeeds();
    let cart = sandbox.read("target/uw8/demo.uw8");
    sandbox.run("build dmeo").exits(2).says("did you mean `demo`?");
    sandbox.run("build target/uw8/demo.wasm").exits(2).says("cargo uw8 pack");
    for (setting, cause) in [
        ("bugdet = 1", "did you mean `budget`?"),
        ("seed = \"x\"", "`seed = \"x\"`: invalid type"),
        ("slowdown = 0.5", "at least 1"),
    ] {
        sandbox.replace("Cargo.toml", "effort = 0", setting);
        sandbox.run("build").exits(2).says(cause);
        sandbox.replace("Cargo.toml", setting, "effort = 0");
    }
    write_intro(&sandbox, "intro!(upd); fn upd() { cls(0.5) }");
    let failed = sandbox.run("build").exits(2).says("--> src/lib.rs:3");
    assert_eq!(failed.stderr.matches("error[E0308]").count(), 1);
    assert_eq!(sandbox.read("target/uw8/demo.uw8"), cart);
    write_intro(&sandbox, "intro!(upd); fn upd() { let unused = 1; cls(3) }");
    assert_eq!(sandbox.run("build").succeeds().stderr.matches("warning: unused variable").count(), 1);
}

#[test]
fn an_intro_is_searched_again_only_when_its_code_changes() {
    let sandbox = Sandbox::project();
    let cache = || -> Vec<SystemTime> {
        let entries = fs::read_dir(sandbox.path("target/uw8/cache")).unwrap();
        entries.map(|entry| entry.unwrap().metadata().unwrap().modified().unwrap()).collect()
    };
    sandbox.run("build").succeeds();
    let (before, cart) = (cache(), sandbox.read("target/uw8/demo.uw8"));
    sandbox.replace("src/lib.rs", "fn upd", "// A comment.\nfn upd");
    Run::of(sandbox.command("build").env("RUSTFLAGS", "-Coverflow-checks=on")).succeeds();
    assert_eq!((cache(), &sandbox.read("target/uw8/demo.uw8")), (before, &cart));
    sandbox.replace("src/lib.rs", "32.0", "48.0");
    sandbox.run("build").succeeds();
    assert_ne!(sandbox.read("target/uw8/demo.uw8"), cart);
}

#[test]
fn statics_and_stack_that_cannot_fit_are_refused() {
    let sandbox = Sandbox::project();
    let intro = |statics: usize, stack: usize| {
        let code = format!(
            "intro!(state: [u8; {statics}] = [0; {statics}], upd);
             fn upd(state: &mut [u8; {statics}]) {{
                 let local = [1u8; {stack}];
                 cls(core::hint::black_box(&local)[7] as i32 + core::hint::black_box(state)[{statics} - 1] as i32);
             }}"
        );
        write_intro(&sandbox, &code);
        sandbox.run("build")
    };
    intro(170_000, 10_000).succeeds();
    intro(170_000, 11_000).exits(2).says("its stack would overflow");
    intro(190_000, 8).exits(2).says("statics take 190000 bytes");
}

#[test]
fn recursion_that_overflows_the_stack_traps_before_it_reaches_the_statics() {
    let sandbox = Sandbox::project();
    let descend = |levels: i32| {
        let code = format!(
            "intro!(state: [u8; 100_000] = [0; 100_000], upd);
             fn descend(level: i32) -> u8 {{
                 let local = [1u8; 1000];
                 if level > 0 {{ descend(level - 1) ^ core::hint::black_box(&local)[5] }} else {{ 0 }}
             }}
             fn upd(state: &mut [u8; 100_000]) {{
                 cls(descend(core::hint::black_box({levels})) as i32 + core::hint::black_box(state)[99_999] as i32);
             }}"
        );
        write_intro(&sandbox, &code);
        sandbox.run("build")
    };
    descend(75).succeeds();
    descend(85).exits(2).says("`upd` failed in frame 0");
}

#[test]
fn a_kept_search_is_used_until_it_is_stale_or_altered() {
    let sandbox = Sandbox::project();
    sandbox.run("build --time 0.5 --seed 7").succeeds().says("--keep");
    let searched = sandbox.read("target/uw8/demo.uw8");
    sandbox.run("build --keep").succeeds().without_warnings();
    let (kept, cart) = (sandbox.text("kept.json"), sandbox.read("target/uw8/demo.uw8"));
    assert!(cart.len() <= searched.len());

    // A search of this effort would take hours.
    sandbox.replace("Cargo.toml", "effort = 0", "effort = 100000");
    fs::remove_dir_all(sandbox.path("target/uw8/cache")).unwrap();
    sandbox.run("build").succeeds().without_warnings();
    assert_eq!(sandbox.read("target/uw8/demo.uw8"), cart);
    sandbox.replace("Cargo.toml", "effort = 100000", "effort = 0");

    sandbox.replace("kept.json", "\"cart\":\"A", "\"cart\":\"B");
    sandbox.run("build").succeeds().says("kept.json is not used: it was altered");
    sandbox.write("kept.json", kept);
    sandbox.replace("src/lib.rs", "32.0", "48.0");
    sandbox.run("build").succeeds().says("kept.json is not used: it is stale");
    assert_ne!(sandbox.read("target/uw8/demo.uw8"), cart);
}

#[test]
fn a_search_is_written_and_kept_though_the_cache_cannot_be() {
    let sandbox = Sandbox::project();
    // Unlike a folder without permissions, a file in the folder's place stops root too.
    sandbox.write("target/uw8/cache", "");
    sandbox.run("build").succeeds().says("the result is not cached");
    sandbox.run("build --time 0.3 --keep").succeeds().says("the result is not cached");
    let cart = sandbox.read("target/uw8/demo.uw8");
    sandbox.replace("Cargo.toml", "effort = 0", "effort = 100000");
    sandbox.run("build").succeeds();
    assert_eq!(sandbox.read("target/uw8/demo.uw8"), cart);
}

#[test]
fn a_profile_for_one_package_changes_nothing() {
    let sandbox = Sandbox::project();
    sandbox.run("build --keep").succeeds();
    let (manifest, module) = (sandbox.text("Cargo.toml"), sandbox.read("target/uw8/demo.wasm"));
    let settings = "opt-level = 0\noverflow-checks = true\ndebug-assertions = true\ncodegen-units = 8\nstrip = true";
    let table = |package: &str| format!("[profile.release.package.{package}]\n{settings}\ndebug = false\n");
    sandbox.write("Cargo.toml", manifest + &table("demo") + &table("microw8") + &table("'*'"));
    sandbox.run("build").succeeds().without_warnings();
    sandbox.run("build --effort 0").succeeds().without_warnings();
    assert_eq!(sandbox.read("target/uw8/demo.wasm"), module);
    sandbox.run("explain").succeeds().says("draw_pixels(|x, y| {");
}

#[test]
fn the_intros_toolchain_builds_it_and_not_the_callers() {
    let mut sandbox = Sandbox::project();
    sandbox.enter("..");
    let build = |source: &str| {
        // As rustup and cargo leave them for a subcommand.
        let caller = [("CARGO", "/absent/cargo"), ("RUSTUP_TOOLCHAIN", "absent"), ("RUSTUP_TOOLCHAIN_SOURCE", source)];
        Run::of(sandbox.command("build demo").envs(caller))
    };
    build("default").succeeds().without_warnings();
    build("cli").exits(2).says("absent");
}

#[cfg(unix)]
#[test]
fn a_missing_wasm_target_is_added_with_rustup() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::project();
    let script = |name: &str, body: &str| {
        sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    };
    script("bin/rustc-without-target", r#"[ "$1" = --print=target-libdir ] && echo missing || exec rustc "$@""#);
    let build = || {
        let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
        Run::of(sandbox.command("build").env("PATH", path).env("RUSTC", sandbox.path("bin/rustc-without-target")))
    };
    script("bin/rustup", "echo no network >&2; exit 1");
    build().exits(2).says("cannot add the wasm32-unknown-unknown target").says("no network");
    script("bin/rustup", r#"echo "$@" > asked"#);
    build().succeeds().says("adding it");
    assert_eq!(sandbox.text("asked"), "target add wasm32-unknown-unknown\n");
}

#[cfg(unix)]
#[test]
fn ctrl_c_writes_the_best_cart_so_far() {
    let sandbox = Sandbox::project();
    interrupt_search(&sandbox, "build --time 3600").succeeds().says("the search was stopped");
    sandbox.run("diff demo target/uw8/demo.uw8").succeeds();
}

#[cfg(unix)]
#[test]
fn ctrl_c_in_the_search_of_a_check_blesses_nothing() {
    let sandbox = Sandbox::project();
    fs::remove_dir_all(sandbox.path("captures")).unwrap();
    assert_eq!(interrupt_search(&sandbox, "check --bless --time 3600 --json").exits(130).json()["passed"], false);
    assert!(!sandbox.path("captures").exists());
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_recording_of_captures() {
    let sandbox = Sandbox::project();
    fs::remove_dir_all(sandbox.path("captures")).unwrap();
    sandbox.replace("Cargo.toml", "frames = [0, 60]", "frames = [0, 200000]");
    let mut check = start(&sandbox, "check --bless");
    while !sandbox.path("captures/frame-0.png").exists() {
        assert_eq!(check.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    interrupt(&sandbox, check).exits(130).says("stopped");
    assert_eq!(fs::read_dir(sandbox.path("captures")).unwrap().count(), 1);
}

#[cfg(unix)]
fn start(sandbox: &Sandbox, line: &str) -> std::process::Child {
    use std::process::Stdio;

    sandbox.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[cfg(unix)]
fn interrupt(sandbox: &Sandbox, child: std::process::Child) -> Run {
    Run::of(sandbox.program("sh").args(["-c", &format!("kill -INT {}", child.id())])).succeeds();
    child.wait_with_output().unwrap().into()
}

#[cfg(unix)]
fn interrupt_search(sandbox: &Sandbox, line: &str) -> Run {
    use std::io::Read;

    // The compiler's warnings are printed once Ctrl-C is caught, so this one tells when to press it.
    sandbox.replace("src/lib.rs", "fn upd", "fn unused() {}\nfn upd");
    let mut child = start(sandbox, line);
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    interrupt(sandbox, child)
}
