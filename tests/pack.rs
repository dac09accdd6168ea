//! `pack`, `unpack`, `link`, and `check` of files.

use crate::support::{Run, Sandbox};

fn packed_stripes() -> Sandbox {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    sandbox.run("pack stripes.wat stripes.uw8 --effort 0").succeeds().says("format 2").without_warnings();
    sandbox
}

#[test]
fn unpack_gives_the_loaders_module_and_packing_again_never_grows() {
    let sandbox = packed_stripes();
    sandbox.run("unpack stripes.uw8 out/module.wasm").succeeds();
    assert_eq!(sandbox.read("out/module.wasm"), uw8_cart::load(&sandbox.read("stripes.uw8")).unwrap());
    sandbox.run("unpack stripes.uw8 module.WAT").succeeds();
    assert_eq!(wat::parse_str(sandbox.text("module.WAT")).unwrap(), sandbox.read("out/module.wasm"));
    sandbox.run("pack stripes.uw8 again.uw8 --effort 0").succeeds();
    assert!(sandbox.read("again.uw8").len() <= sandbox.read("stripes.uw8").len());
    sandbox.run("pack -u stripes.uw8 plain.uw8 --effort 0").succeeds().says("format 1");
    assert_eq!(sandbox.read("plain.uw8")[0], 1);
}

#[test]
fn a_file_as_windows_saves_it_packs_the_same() {
    let sandbox = packed_stripes();
    sandbox.write("Mes démos/STRIPES.WAT", format!("\u{feff}{}", sandbox.text("stripes.wat").replace('\n', "\r\n")));
    Run::of(sandbox.command("pack --effort 0").args(["Mes démos/STRIPES.WAT", "OUT.UW8"])).succeeds();
    assert_eq!(sandbox.read("OUT.UW8"), sandbox.read("stripes.uw8"));
    sandbox.run("check OUT.UW8").succeeds();
}

#[test]
fn a_link_stands_for_its_cart() {
    let sandbox = packed_stripes();
    let link = sandbox.run("link stripes.uw8").succeeds().stdout.trim_end().to_owned();
    let (player, cart) = link.split_once('#').unwrap();
    assert_eq!(player, "https://exoticorn.github.io/microw8/v0.4.1/");
    let escaped = format!("{player}#{}", cart.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D"));
    for form in [&link, &escaped, link.trim_end_matches('=')] {
        assert_eq!(sandbox.run(&format!("link {form}")).succeeds().stdout.trim_end(), link);
    }
    sandbox.run(&format!("check {player}")).exits(2).says("holds no cart");
    sandbox.run(&format!("check {}", &link[..link.len() - 20])).exits(2).says("cut short");
}

#[test]
fn a_link_to_another_version_is_refused_or_says_what_has_changed() {
    let sandbox = packed_stripes();
    let link = sandbox.run("link stripes.uw8").succeeds().stdout;
    let check = |version: &str| sandbox.run(&format!("check {}", link.replace("v0.4.1/", version)));
    for version in ["v0.1pre1", "v0.1pre2", "v0.1pre3", "v0.1pre4"] {
        check(version).exits(2).says(&format!("MicroW8 {version}, whose carts do not run")).says("port its source");
    }
    check("v0.1pre2/index.html?x=1").exits(2).says("`tic(time)`");
    for (version, change) in [
        ("v0.1pre5", "sound registers"),
        ("v0.1.2", "sound registers"),
        ("v0.2.0-rc1", "`start`"),
        ("v0.2.2", "scales text"),
        ("v0.3.0", "`isButtonTriggered`"),
        ("v0.5.0", "may not do the same"),
    ] {
        check(&format!("{version}/"))
            .succeeds()
            .says(&format!("note: the link is for MicroW8 {version},"))
            .says(change);
    }
    for same in ["v0.4.0/", "v0.4.1", "", "viewer.html"] {
        check(same).succeeds().without_warnings();
    }
}

#[test]
fn check_measures_a_cart_as_it_is() {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    let cart = wat::parse_str(sandbox.text("stripes.wat")).unwrap();
    sandbox.write("a|b.uw8", &cart);
    let size = cart.len();
    let json = sandbox.run(&format!("check a|b.uw8 --budget {size} --json")).succeeds().json();
    assert_eq!((&json["carts"][0]["bytes"], &json["carts"][0]["spare"]), (&size.into(), &0.into()));

    let mut command = sandbox.command(&format!("check a|b.uw8 --budget {}", size - 1));
    Run::of(command.env("GITHUB_STEP_SUMMARY", "summary.md")).exits(1).says("over budget");
    let row = format!("| a\\|b.uw8 | {size} | {size}.00 | {} | -1 | over budget |", size - 1);
    assert!(sandbox.text("summary.md").contains(&row), "{}", sandbox.text("summary.md"));
}

#[test]
fn bad_input_is_named_and_the_output_survives() {
    let sandbox = packed_stripes();
    let cart = sandbox.read("stripes.uw8");
    let cases: [(&str, &[u8], &str); 9] = [
        ("empty.uw8", b"", "is empty"),
        ("empty.wat", b"\n", "is empty"),
        ("cut.uw8", &cart[..cart.len() / 2], "cut short"),
        ("picture.uw8", b"\x89PNG\r\n", "not a MicroW8 cart"),
        ("huge.uw8", &vec![1; 300_000], "at most 246272"),
        ("syntax.wat", b"(module (func (oops)))", "syntax.wat:1:16"),
        ("invalid.wat", b"(module (func i32.add))", "type mismatch"),
        ("unknown.wat", br#"(import "env" "sine" (func))"#, "did you mean `env.sin`?"),
        ("mistyped.wat", br#"(import "env" "sin" (func (param f64) (result f64)))"#, "(param f32)"),
    ];
    for (name, bytes, cause) in cases {
        sandbox.write(name, bytes);
        for command in ["pack", "unpack"] {
            sandbox.run(&format!("{command} {name} stripes.uw8")).exits(2).says(name).says(cause);
        }
    }
    sandbox.run("pack stripe.wat stripes.uw8").exits(2).says("did you mean `stripes.wat`?");
    sandbox.run("pack stripes.wat .").exits(2).says("is a folder");
    sandbox.run("pack stripes.wat stripes.uw8 --time=-1").exits(2).says("from 0 to");
    sandbox.write("source.cwa", "export fn upd() {}");
    Run::of(sandbox.command("pack source.cwa stripes.uw8").env("PATH", "")).exits(2).says("official `uw8` on PATH");
    assert_eq!(sandbox.read("stripes.uw8"), cart);
}

#[test]
fn colour_is_for_terminals_only() {
    let sandbox = packed_stripes();
    let is_coloured = |variables: &[(&str, &str)]| {
        Run::of(sandbox.command("check stripes.uw8").envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn every_command_has_an_example_and_completions() {
    let sandbox = Sandbox::empty();
    let help = sandbox.run("--help").succeeds().stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"build"));
    let completions = sandbox.run("completions bash").succeeds().stdout;
    for command in commands {
        sandbox.run(&format!("{command} --help")).succeeds().says(&format!("\n  cargo uw8 {command} "));
        assert!(completions.contains(command));
    }
}

#[test]
fn a_cart_that_fails_early_is_refused_and_one_that_fails_late_is_packed() {
    let sandbox = Sandbox::empty();
    let pack_failing_from = |seconds: u32| {
        let upd = format!("(if (f32.ge (call 0) (f32.const {seconds})) (then unreachable))");
        sandbox.write("in.wat", format!(r#"(import "env" "time" (func (result f32))) (func (export "upd") {upd})"#));
        sandbox.run("pack in.wat out.uw8 --effort 0")
    };
    pack_failing_from(0).exits(2).says("`upd` failed in frame 0").says("unreachable");
    assert!(!sandbox.path("out.uw8").exists());
    pack_failing_from(100).succeeds().says("warning: in.wat: `upd` failed in frame");
}

#[test]
fn what_the_official_packer_refuses_is_packed() {
    let sandbox = Sandbox::with_carts(&["modern.wat", "passive-data.wat", "own-memory.wat"]);
    sandbox.run("pack modern.wat out.uw8 --effort 1").succeeds().says("format 2").without_warnings();
    sandbox.run("pack passive-data.wat out.uw8 --effort 1").succeeds().says("plain wasm (format 0)");
    sandbox.run("pack own-memory.wat out.uw8 --effort 1").succeeds().says("a memory of its own");
}

#[test]
fn the_search_gives_the_same_smaller_cart_on_any_number_of_cores() {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    let carts = ["1", "3"].map(|cores| {
        let mut command = sandbox.command("pack stripes.wat out.uw8 --effort 1 --seed 5");
        Run::of(command.env("RAYON_NUM_THREADS", cores)).succeeds().without_warnings();
        sandbox.read("out.uw8")
    });
    assert_eq!(carts[0], carts[1]);
    let module = wat::parse_str(sandbox.text("stripes.wat")).unwrap();
    assert!(carts[0].len() < uw8_cart::pack(&module, uw8_cart::Compression::Best).unwrap().cart.len());
    sandbox.run("diff stripes.wat out.uw8").succeeds();
}
