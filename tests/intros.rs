//! What every intro of this workspace must do, beyond its budget and its captures.

use cargo_uw8::target::Target;
use rayon::prelude::*;
use uw8_console::{Console, FRAME_RATE, Font, Frame, Input, Program, Speaker};

use crate::support::checkout;

fn program(target: &Target) -> Program {
    Program::compile(&target.module().unwrap()).unwrap()
}

fn intro(name: &str) -> Program {
    program(&Target::find(checkout().join("intros").join(name).to_str().unwrap()).unwrap())
}

/// The pictures at every `interval`th frame of some minutes. Unless the intro's captures jump, all frames are run.
fn pictures(program: &Program, minutes: u32, interval: u32, jump: bool) -> impl Iterator<Item = (u32, Frame)> {
    let mut console = Console::start(program, &Font::stand_in()).unwrap();
    (1..=minutes * 60 * FRAME_RATE).filter_map(move |frame| {
        let is_wanted = frame % interval == 0;
        if is_wanted || !jump {
            console.step(Input::at(frame)).unwrap();
        }
        is_wanted.then(|| (frame, console.frame()))
    })
}

#[test]
#[ignore = "takes a minute"]
fn every_intro_keeps_moving_for_five_minutes() {
    Target::find_all(&[checkout().display().to_string()]).unwrap().par_iter().for_each(|target| {
        let mut previous: Option<Frame> = None;
        for (frame, picture) in pictures(&program(target), 5, 3 * FRAME_RATE, target.settings.captures.jump) {
            let pixels = || picture.pixels.iter();
            let commonest = (0..=255).map(|color| pixels().filter(|&&pixel| pixel == color).count()).max().unwrap();
            assert!(commonest < pixels().len() * 95 / 100, "{} is flat at frame {frame}", target.name);
            if let Some(previous) = previous {
                let moved = previous.colors().zip(picture.colors()).filter(|(old, new)| old != new).count();
                assert!(moved > pixels().len() / 100, "{} stands still at frame {frame}", target.name);
            }
            previous = Some(picture);
        }
    });
}

#[test]
fn desert_drift_has_only_sky_and_sand() {
    for (frame, picture) in pictures(&intro("desert-drift"), 1, 7 * FRAME_RATE, true) {
        let stray = picture.pixels.iter().position(|color| !matches!(color, 32..48 | 96..112));
        assert_eq!(stray, None, "frame {frame}");
    }
}

#[test]
fn shrine_fades_in_and_out_and_never_clips() {
    let mut speaker = Speaker::start(&intro("shrine"), &Font::stand_in()).unwrap();
    let mut peak = |second| {
        let samples = speaker.play(Input::at(second * FRAME_RATE), &Default::default()).unwrap();
        samples.into_iter().map(f32::abs).fold(0.0, f32::max)
    };
    let peaks: Vec<_> = (0..60).map(&mut peak).collect();
    assert!(peaks.iter().all(|&peak| peak < 1.0), "{peaks:?}");
    assert!(peaks[0] < 0.01 && peaks[25] > 0.25 && peaks[50] < 0.02, "{peaks:?}");
}
