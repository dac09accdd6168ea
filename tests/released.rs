//! What released versions made still works, and a kept cart outlives any change of ours.

use std::ops::ControlFlow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cargo_uw8::kept::Kept;
use cargo_uw8::recipe::Setting;
use cargo_uw8::target::{Program, Target};
use cargo_uw8::{compile, pipeline};
use serde_json::Value;
use uw8_shrink::{Limit, Options};

use crate::support::{Run, Sandbox};

const STALE: &str = "kept.json is not used: it is stale";

fn lanterns() -> Sandbox {
    Sandbox::copy_of("tests/released/lanterns")
}

fn kept(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.text("kept.json")).unwrap()
}

/// Runs a command that must give the kept cart, and leave its file alone.
#[track_caller]
fn assert_gives_kept(sandbox: &Sandbox, line: &str, name: &str) -> Run {
    let before = kept(sandbox);
    let run = sandbox.run(line).succeeds();
    assert_eq!(BASE64_STANDARD.encode(sandbox.read(&format!("target/uw8/{name}.uw8"))), before["cart"]);
    assert_eq!(kept(sandbox), before);
    run
}

#[test]
fn lanterns_passes_untouched_and_gives_its_kept_cart() {
    let sandbox = lanterns();
    assert_gives_kept(&sandbox, "check", "lanterns").without_warnings();
    assert_gives_kept(&sandbox, "build --effort 0 --keep", "lanterns").without_warnings();
    // The report has lines only if the origins were read too.
    let report = sandbox.run("explain --json").succeeds().json();
    let lines = report["files"][0]["lines"].as_array().unwrap();
    let glow = lines.iter().find(|line| line["text"].as_str().unwrap().contains("glow +=")).unwrap();
    assert!(glow["cost"].as_f64().unwrap() > 10.0);
}

#[test]
fn a_cart_kept_under_a_package_profile_survives_that_profile_being_overruled() {
    let sandbox = lanterns();
    sandbox.write("kept.json", include_bytes!("released/overridden/kept.json"));
    sandbox.append("Cargo.toml", "[profile.release.package.lanterns]\nopt-level = 1");
    sandbox.replace("Cargo.toml", "budget = 260", "effort = 0");
    assert_gives_kept(&sandbox, "check", "lanterns").says("libretro core cannot play this cart, as it has a loop with");
    let kept_module = sandbox.read("target/uw8/lanterns.wasm");
    sandbox.run("build --effort 0").succeeds().without_warnings();
    assert_ne!(sandbox.read("target/uw8/lanterns.wasm"), kept_module);

    sandbox.replace("src/lib.rs", "gain = 0.75", "gain = 0.5");
    sandbox.run("build").succeeds().says(STALE);
}

#[test]
fn a_cart_kept_with_other_flags_lasts_until_the_code_changes_even_where_no_trial_goes() {
    let sandbox = Sandbox::project();
    sandbox.replace("src/lib.rs", "    });", "    });\n    if get_pixel(frame(), 500) == 77 { cls(1) }");
    let target = Target::find(sandbox.path("").to_str().unwrap()).unwrap();
    let other = Setting { name: "other", opt_level: "s", flags: &["-Copt-level=1"] };
    let program = Program { builds: compile::builds(target.intro().unwrap(), &[other]).unwrap(), cart: None };
    let build = &program.builds[0];
    assert!(target.program().unwrap().builds.iter().all(|today| today.module != build.module));
    let options = Options { limit: Limit::Effort(0), ..Options::default() };
    let shrunk = pipeline::shrink(&program, &options, &mut |_| ControlFlow::Continue(())).unwrap();
    Kept::new(&shrunk, build, other.recipe()).unwrap().write(&sandbox.path("kept.json")).unwrap();

    sandbox.replace("src/lib.rs", "fn upd", "// A comment.\nfn upd");
    assert_gives_kept(&sandbox, "build", "demo").without_warnings();
    assert_eq!(sandbox.read("target/uw8/demo.wasm"), build.module);
    sandbox.replace("src/lib.rs", "cls(1)", "cls(2)");
    sandbox.run("build").succeeds().says(STALE);
}

#[test]
fn a_kept_cart_that_cannot_be_judged_is_never_replaced() {
    let sandbox = Sandbox::project();
    sandbox.run("build --keep").succeeds();
    assert_eq!(kept(&sandbox)["version"], 2);
    sandbox.replace("src/lib.rs", "32.0", "48.0");
    let cases = [
        (r#"{"version":3,"carts":[]}"#.to_owned(), "a newer cargo-uw8 wrote it (version 3"),
        (sandbox.text("kept.json").replace("-Cstrip=none", "-Cgone"), "cannot be compiled as it was then"),
    ];
    for (file, cause) in cases {
        sandbox.write("kept.json", &file);
        sandbox.run("build").succeeds().says("kept.json is not used").says(cause);
        // It is refused before the search, which would take an hour.
        sandbox.run("build --time 3600 --keep").exits(2).says("kept.json is left as it is").says(cause);
        assert_eq!(sandbox.text("kept.json"), file);
    }
}
