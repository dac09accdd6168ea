//! `gallery`.

use crate::support::Sandbox;

#[test]
fn the_page_links_to_picture_source_and_player() {
    let project = Sandbox::project();
    project.replace("Cargo.toml", "[package]\n", "[package]\ndescription = '<b> | *one*'\n");
    project.run("gallery site/pages/all.md").succeeds();

    let page = project.text("site/pages/all.md");
    let player = project.run("link demo").succeeds().stdout;
    let bytes = project.read("target/uw8/demo.uw8").len();
    let picture = "../../captures/frame-60.png";
    let about = r"**[demo](../../src/lib.rs)**<br>\<b\> \| \*one\*";
    let entry = format!("| [![Play demo]({picture})]({}) | {bytes} of 256 | {about} |", player.trim());
    assert_eq!(page.lines().last(), Some(entry.as_str()));
    assert!(project.path("site/pages").join(picture).is_file());
}

#[test]
fn a_failed_check_leaves_the_page_alone() {
    let project = Sandbox::project();
    project.run("gallery gallery.md").succeeds();
    let page = project.text("gallery.md");
    project.replace("Cargo.toml", "budget = 256", "budget = 8");
    project.run("gallery gallery.md").exits(1).says("over budget");
    assert_eq!(project.text("gallery.md"), page);
    project.run("gallery Cargo.toml").exits(2).says(".md");
}
