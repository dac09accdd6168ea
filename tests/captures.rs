//! The capture half of `check`.

use std::fs;

use crate::support::{Run, Sandbox, checkout};

/// A project that holds a copy of one of our intros, with its settings and references but no budget.
fn copy_of(intro: &str) -> Sandbox {
    let (sandbox, original) = (Sandbox::project(), checkout().join("intros").join(intro));
    for folder in ["src", "captures"] {
        fs::remove_dir_all(sandbox.path(folder)).unwrap();
        for file in fs::read_dir(original.join(folder)).unwrap().map(Result::unwrap) {
            sandbox.write(&format!("{folder}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }
    let manifest = fs::read_to_string(original.join("Cargo.toml")).unwrap();
    let is_capture = |line: &&str| ["frames", "jump", "sound"].iter().any(|key| line.starts_with(key));
    let settings: Vec<_> = manifest.lines().filter(is_capture).collect();
    sandbox.replace("Cargo.toml", "frames = [0, 60]", &settings.join("\n"));
    sandbox.replace("Cargo.toml", "budget = 256", "");
    sandbox
}

#[test]
fn one_changed_constant_fails_shrine_and_desert_drift() {
    for (intro, constant) in [("shrine", "const THICKNESS: f32 = "), ("desert-drift", "const RIPPLES: f32 = ")] {
        let sandbox = copy_of(intro);
        sandbox.run("check").succeeds().without_warnings();
        sandbox.replace("src/lib.rs", constant, &format!("{constant}1.01 * "));
        sandbox.run("check").exits(1).says("pixels differ, by").says("frame-0.png");
        assert!(sandbox.path("target/uw8/demo-diff/frame-0.png").exists());
    }
}

#[test]
fn references_are_missing_then_blessed_then_held_within_a_tolerance() {
    let sandbox = Sandbox::project();
    sandbox.write(
        "src/lib.rs",
        "#![no_std]\nuse microw8::*;\nintro!(upd, snd);\n\
         fn upd() { set_pixel(3, 4, 190); }\nfn snd(_: i32) -> f32 { 0.5 }\n",
    );
    fs::remove_dir_all(sandbox.path("captures")).unwrap();
    sandbox.run("check").exits(1).says("frame-60.png is missing").says("sound.wav is missing").says("3 failed");
    sandbox.run("check --bless").succeeds().says("3 recorded");
    assert_eq!(sandbox.run("check --json").succeeds().json()["carts"][0]["captures"]["passed"], true);

    sandbox.replace("src/lib.rs", "190", "191");
    sandbox.replace("src/lib.rs", "0.5", "0.0");
    let run = Run::of(sandbox.command("check").env("GITHUB_STEP_SUMMARY", "summary.md")).exits(1);
    run.says("1 pixel differs, by 16 of 255, at (3, 4)").says("8820 of 8820 samples differ, by up to 0.5");
    assert!(
        sandbox.text("summary.md").contains("| 3 failed |") && sandbox.text("summary.md").contains("1 pixel differs")
    );

    sandbox.replace("Cargo.toml", "frames =", "tolerance = { color = 16, sample = 0.5 }\nframes =");
    sandbox.run("check").succeeds();
    assert!(!sandbox.path("target/uw8/demo-diff/frame-0.png").exists());
    sandbox.replace("Cargo.toml", "color = 16", "color = 15");
    sandbox.run("check").exits(1).says("2 failed");
    sandbox.replace("Cargo.toml", "color = 15", "colour = 15");
    sandbox.run("check").exits(2).says("unknown field `colour`");
}
