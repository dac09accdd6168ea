//! No command replaces a file of another kind than it writes.

use crate::support::Sandbox;

/// Runs a command that must refuse, and leave the file that it names last as it is.
#[track_caller]
fn assert_spares(sandbox: &Sandbox, line: &str, cause: &str) {
    let file = line.rsplit(' ').next().unwrap();
    let contents = || std::fs::read(sandbox.path(file)).ok();
    let before = contents();
    sandbox.run(line).exits(2).says(file).says(cause);
    assert_eq!(contents(), before);
}

fn with_cart() -> Sandbox {
    let sandbox = Sandbox::with_carts(&["stripes.wat"]);
    sandbox.run("pack stripes.wat a.uw8 --effort 0").succeeds();
    sandbox
}

#[test]
fn a_name_of_another_kind_is_refused_whether_or_not_it_exists() {
    let sandbox = with_cart();
    sandbox.write("src/lib.rs", "// mine");
    sandbox.run("unpack a.uw8 a.wasm").succeeds();
    // The searches would take an hour, so the refusal comes first.
    for (line, cure) in [
        ("pack --time 3600 a.uw8 src/lib.rs", ".uw8"),
        ("pack a.uw8 a.html", ".uw8"),
        ("pack a.uw8 a.zip", ".uw8"),
        ("pack a.wasm a.wasm", ".uw8"),
        ("pack stripes.wat stripes.wat", ".uw8"),
        ("unpack a.uw8 a.uw8", ".wasm"),
        ("unpack a.uw8 src/lib.rs", ".wasm"),
        ("explain --time 3600 stripes.wat --html src/lib.rs", ".html"),
        ("explain a.uw8 --html a.uw8", ".html"),
        ("diff a.uw8 stripes.wat --out a.uw8", ".png"),
        ("render a.uw8 --out src/lib.rs", ".png"),
        ("gallery src/lib.rs", ".md"),
    ] {
        assert_spares(&sandbox, line, &format!("name a {cure}"));
    }
}

#[test]
fn a_name_without_an_extension_goes_by_what_is_there() {
    let sandbox = with_cart();
    sandbox.write("Makefile", "all:");
    for command in ["pack --effort 0 a.uw8", "unpack a.uw8", "explain a.uw8 --html"] {
        assert_spares(&sandbox, &format!("{command} Makefile"), "is left as it is");
        let own = command.split(' ').next().unwrap();
        for _ in 0..2 {
            sandbox.run(&format!("{command} {own}")).succeeds();
        }
    }
    assert_spares(&sandbox, "pack a.uw8 unpack", "another kind");
}

#[test]
fn text_is_replaced_only_if_it_is_our_own() {
    let sandbox = with_cart();
    sandbox.write("index.html", "<!doctype html>\n<p>mine");
    assert_spares(&sandbox, "explain a.uw8 --html index.html", "not written by this command");
    assert_spares(&sandbox, "unpack a.uw8 stripes.wat", "not written by this command");
    for line in
        ["explain a.uw8 --html a.html", "unpack a.uw8 a.wat", "unpack a.uw8 a.wasm", "pack a.uw8 a.uw8 --effort 0"]
    {
        for _ in 0..2 {
            sandbox.run(line).succeeds();
        }
    }
    sandbox.replace("a.wat", "\n", "\r\n");
    sandbox.run("unpack a.uw8 a.wat").succeeds();
    sandbox.replace("a.wat", "i32.const ", "i32.const 1");
    assert_spares(&sandbox, "unpack a.uw8 a.wat", "has been edited since");
}

#[test]
fn a_projects_own_pages_and_json_are_spared() {
    let project = Sandbox::project();
    project.write("README.md", "# Gallery\n\nMine.\n");
    assert_spares(&project, "gallery README.md", "not written by this command");
    project.write("gallery.md", include_str!("../docs/gallery.md"));
    project.run("gallery gallery.md").succeeds();
    project.append("gallery.md", "Greetings to all.");
    assert_spares(&project, "gallery gallery.md", "has been edited since");

    project.write("kept.json", r#"{"scores":[1,2]}"#);
    project.run("build --time 3600 --keep").exits(2).says("not written by this command");
    assert_eq!(project.text("kept.json"), r#"{"scores":[1,2]}"#);
}

#[test]
fn a_picture_that_is_read_is_not_written() {
    let sandbox = with_cart();
    sandbox.run("render a.uw8 --frames 99 --out shot.png").succeeds();
    assert_spares(&sandbox, "diff a.uw8 shot.png --frames 0 --out ./shot.png", "is an input too");
    assert_spares(&sandbox, "render a.uw8 --font shot.png --out shot.png", "is an input too");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_does_not_disguise_a_source() {
    let project = Sandbox::project();
    std::fs::remove_file(project.path("captures/frame-0.png")).unwrap();
    let source = project.read("src/lib.rs");
    for (link, line) in [
        ("a.uw8", "pack demo a.uw8"),
        ("a.gif", "render demo --out a.gif"),
        ("captures/frame-0.png", "render demo --out captures"),
    ] {
        std::os::unix::fs::symlink(project.path("src/lib.rs"), project.path(link)).unwrap();
        project.run(line).exits(2).says("another kind");
    }
    project.run("check --bless").exits(2).says("another kind");
    assert_eq!(project.read("src/lib.rs"), source);
}

#[cfg(unix)]
#[test]
fn the_standard_output_gets_the_file_and_nothing_else() {
    let sandbox = with_cart();
    let piped = |line: &str| sandbox.command(line).output().unwrap().stdout;
    assert_eq!(piped("pack stripes.wat /dev/stdout --effort 0"), sandbox.read("a.uw8"));
    assert_eq!(piped("unpack a.uw8 /dev/stdout"), uw8_cart::load(&sandbox.read("a.uw8")).unwrap());
    assert!(piped("explain a.uw8 --html /dev/stdout").ends_with(b"</html>\n"));

    let redirected = std::fs::File::create(sandbox.path("b.uw8")).unwrap();
    assert!(
        sandbox
            .command("pack stripes.wat /dev/stdout --effort 0")
            .stdout(redirected)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(sandbox.read("b.uw8"), sandbox.read("a.uw8"));
}
