//! `render`.

use std::io::Cursor;

use crate::support::{Run, Sandbox};

/// Shows the frame counter, the time, the gamepad and the number of frames so far in its first four pixels, and
/// plays the sample's index in 65536ths.
const PROBE: &str = r#"
    (import "env" "memory" (memory 4))
    (func (export "upd")
      (i32.store8 (i32.const 120) (i32.load (i32.const 72)))
      (i32.store8 (i32.const 121) (i32.load (i32.const 64)))
      (i32.store8 (i32.const 122) (i32.load (i32.const 68)))
      (i32.store8 (i32.const 123) (i32.add (i32.load8_u (i32.const 123)) (i32.const 1))))
    (func (export "snd") (param i32) (result f32) (f32.div (f32.convert_i32_s (local.get 0)) (f32.const 65536)))"#;

fn with_cart(text: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("cart.wat", text);
    sandbox
}

/// The header and the raw pixels of a PNG.
fn png(sandbox: &Sandbox, name: &str) -> (png::OutputInfo, Vec<u8>) {
    let mut reader = png::Decoder::new(Cursor::new(sandbox.read(name))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut pixels).unwrap(), pixels)
}

#[test]
fn frames_see_their_time_and_buttons_and_jump_skips_the_others() {
    let sandbox = with_cart(PROBE);
    sandbox
        .run("render cart.wat --frames 0,7,200ms,210..211 --pad 5:right+a,12: --out all")
        .succeeds()
        .without_warnings();
    sandbox.run("render cart.wat --frames 2,7,205ms --jump --out some").succeeds();
    let probe = |name| png(&sandbox, name).1[..4].to_vec();
    assert_eq!(png(&sandbox, "all/frame-0.png").0.color_type, png::ColorType::Indexed);
    assert_eq!(probe("all/frame-0.png"), [0, 0, 0, 1]);
    assert_eq!(probe("all/frame-7.png"), [7, 116, 0x18, 8]);
    assert_eq!(probe("all/frame-12.png"), [12, 200, 0, 13]);
    assert_eq!(probe("some/frame-7.png"), [7, 116, 0, 2]);
    assert_eq!(probe("some/time-205ms.png"), [12, 205, 0, 3]);
}

#[test]
fn a_png_is_one_frame_or_a_contact_sheet() {
    let sandbox = with_cart(PROBE);
    sandbox.run("render cart.wat --frames 3 --scale 2 --out one.PNG").succeeds();
    let (header, pixels) = png(&sandbox, "one.PNG");
    assert_eq!((header.width, header.height), (640, 480));
    assert_eq!([&pixels[..4], &pixels[640..644]], [[3, 3, 50, 50]; 2]);
    sandbox.run("render cart.wat --seconds 60 --jump --out sheet.png").succeeds();
    let (header, _) = png(&sandbox, "sheet.png");
    assert_eq!((header.width / 320, header.height / 240), (4, 3));
}

#[test]
fn a_wav_holds_the_very_samples_of_its_stretch() {
    let sandbox = with_cart(PROBE);
    sandbox.run("render cart.wat --from 1 --seconds 0.5 --out sound.wav").succeeds();
    let reader = hound::WavReader::open(sandbox.path("sound.wav")).unwrap();
    assert_eq!((reader.spec().channels, reader.spec().sample_rate), (2, 44_100));
    let samples: Vec<f32> = reader.into_samples().map(Result::unwrap).collect();
    assert!(samples.into_iter().eq((88_200..132_300).map(|index| index as f32 / 65536.0)));
}

#[test]
fn a_gif_keeps_time_with_every_second_frame() {
    let sandbox = with_cart(PROBE);
    sandbox.run("render cart.wat --seconds 1 --out loop.gif").succeeds();
    let decoder = gif::Decoder::new(Cursor::new(sandbox.read("loop.gif"))).unwrap();
    let frames: Vec<_> = decoder.into_iter().map(Result::unwrap).collect();
    assert!(frames.iter().map(|frame| frame.buffer[0]).eq((0..60).step_by(2)));
    assert_eq!(frames.iter().map(|frame| frame.delay).sum::<u16>(), 100);
}

#[test]
fn an_mp4_needs_ffmpeg_and_has_sixty_frames_a_second_with_sound() {
    let sandbox = with_cart(PROBE);
    let line = "render cart.wat --seconds 0.5 --out party.mp4";
    Run::of(sandbox.command(line).env("PATH", "")).exits(2).says("cannot run ffmpeg");
    assert!(!sandbox.path("party.mp4").exists());
    if sandbox.program("ffprobe").arg("-version").output().is_ok() {
        sandbox.run(line).succeeds().without_warnings();
        let query = "-v error -of csv -show_entries stream=codec_name,width,height,r_frame_rate,nb_frames party.mp4";
        Run::of(sandbox.program("ffprobe").args(query.split(' '))).says("h264,1280,960,60/1,30").says("aac");
        let query =
            "-v error -of csv -show_entries stream=color_range,color_space,color_transfer,color_primaries party.mp4";
        Run::of(sandbox.program("ffprobe").args(query.split(' '))).says("tv,bt709,bt709,bt709");
    }
}

#[test]
fn text_uses_the_stand_in_and_says_so_unless_a_font_is_given() {
    let sandbox =
        with_cart(r#"(import "env" "printChar" (func $p (param i32))) (func (export "upd") (call $p (i32.const 65)))"#);
    sandbox.run("render cart.wat --out a.png").succeeds().says("stand-in glyphs");
    let mut dump = [0; 2048];
    dump[65 * 8] = 0b1010_0000;
    sandbox.write("font.bin", dump);
    sandbox.run("render cart.wat --font font.bin --out dump.png").succeeds().without_warnings();
    assert_eq!(png(&sandbox, "dump.png").1[..4], [15, 0, 15, 0]);

    let mut glyphs = vec![0; 128 * 128];
    glyphs[4 * 8 * 128 + 8..][..3].copy_from_slice(&[255, 0, 255]);
    let mut file = Vec::new();
    png::Encoder::new(&mut file, 128, 128).write_header().unwrap().write_image_data(&glyphs).unwrap();
    sandbox.write("font.png", file);
    sandbox.run("render cart.wat --font font.png --out picture.png").succeeds().without_warnings();
    assert_eq!(sandbox.read("picture.png"), sandbox.read("dump.png"));
    sandbox.run("render cart.wat --font a.png --out b.png").exits(2).says("a.png is no font");
}

#[test]
fn a_trap_names_its_frame_shows_the_log_and_spares_the_old_file() {
    let sandbox = with_cart(
        r#"(import "env" "memory" (memory 4)) (import "env" "printChar" (func $print (param i32)))
           (func (export "upd")
             (if (i32.eq (i32.load (i32.const 72)) (i32.const 9))
               (then (call $print (i32.const 0x1b6b6f06)) unreachable)))"#,
    );
    sandbox.write("old.gif", "precious");
    let run = sandbox.run("render cart.wat --out old.gif").exits(2);
    run.says("cart.wat: `upd` failed in frame 9: it ran `unreachable`").says("ok\u{fffd}");
    assert_eq!(sandbox.text("old.gif"), "precious");
}

#[test]
fn impossible_requests_are_refused_with_their_limit() {
    let sandbox = with_cart(PROBE);
    for (options, complaint) in [
        ("--out a.jpg", "name a .png, .wav, .gif or .mp4"),
        ("--frames 1 --out a.wav", "give --seconds"),
        ("--seconds 4000 --out a.wav", "limit of 3600 seconds"),
        ("--seconds nan --out a.wav", "longer than 0 seconds"),
        ("--frames 300000 --out a", "use `jump`"),
        ("--frames 0..999 --out a.png", "at most 256 frames"),
        ("--pad fire --out a", "`fire` is no button"),
    ] {
        sandbox.run(&format!("render cart.wat {options}")).exits(2).says(complaint);
    }
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 1);
}
