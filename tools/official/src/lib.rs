//! The oracle: runs a cart on the official loader and platform under Node, as the web player does, and the same
//! way on our console. It needs a checkout of <https://github.com/exoticorn/microw8>, of which we keep nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use uw8_console::{Console, Fault, Font, Input, Program, SAMPLES_PER_FRAME, Speaker};

/// What to run.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The frames to report; at least one.
    pub frames: BTreeSet<u32>,
    /// Whether `upd` runs for those frames alone.
    pub jump: bool,
    /// The number of frames, from the first, whose sound is reported.
    pub sound_frames: u32,
    /// The gamepad word, held throughout.
    pub gamepad: u32,
}

/// What a cart did, as [`digest`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Outcome {
    /// Of each frame's indices and palette.
    pub frames: BTreeMap<u32, String>,
    /// Of all samples.
    pub sound: String,
    /// Of the debug output.
    pub log: String,
    /// Whether a trap ended the run.
    pub trapped: bool,
}

/// How long each frame that ran took, in milliseconds.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Times {
    /// Its `upd`.
    pub upd: Vec<f64>,
    /// Its sound.
    pub snd: Vec<f64>,
}

/// The result of a run.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Report {
    /// What the cart did.
    pub outcome: Outcome,
    /// How long it took.
    pub milliseconds: Times,
}

/// The start of a SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:.16x}", Sha256::digest(bytes))
}

/// Runs `work`, and adds the milliseconds that it took to `times`.
pub fn timed<T>(times: &mut Vec<f64>, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    times.push(started.elapsed().as_secs_f64() * 1000.0);
    result
}

impl Request {
    /// The first `count` frames, with their sound.
    pub fn first(count: u32) -> Self {
        Self { frames: (0..count).collect(), sound_frames: count, ..Self::default() }
    }

    /// Runs a cart on the runtime in this checkout of MicroW8.
    pub fn on_official(&self, microw8: &Path, cart: &[u8]) -> Result<Report> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("cart.uw8");
        std::fs::write(&path, cart)?;
        let frames: Vec<_> = self.frames.iter().map(u32::to_string).collect();
        let output = Command::new("node")
            .env("MICROW8", microw8)
            .args([Path::new(env!("CARGO_MANIFEST_DIR")).join("run.mjs"), path])
            .args(["--frames", &frames.join(","), "--pad", &format!("{:x}", self.gamepad)])
            .args(["--samples", &self.samples().to_string()])
            .args(self.jump.then_some("--jump"))
            .output()
            .context("cannot run node, which the official runtime needs")?;
        ensure!(output.status.success(), "the official runtime failed:\n{}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Runs a cart on our console.
    pub fn on_ours(&self, font: &Font, cart: &[u8]) -> Result<Report> {
        let program = Program::compile(&uw8_cart::load(cart)?)?;
        let (mut report, mut sound, mut log) = (Report::default(), Vec::new(), Vec::new());
        let mut run = || -> Result<(), Fault> {
            let (mut console, mut speaker) = (Console::start(&program, font)?, Speaker::start(&program, font)?);
            for frame in 0..self.frames.last().map_or(0, |last| last + 1).max(self.sound_frames) {
                let (input, wanted) =
                    (Input { gamepad: self.gamepad, ..Input::at(frame) }, self.frames.contains(&frame));
                if wanted || !self.jump {
                    let stepped = timed(&mut report.milliseconds.upd, || console.step(input));
                    log.extend(console.take_log());
                    stepped?;
                }
                if wanted {
                    let shown = console.frame();
                    report.outcome.frames.insert(frame, digest([&shown.pixels, shown.palette.as_flattened()].concat()));
                }
                if frame < self.sound_frames {
                    let samples = timed(&mut report.milliseconds.snd, || speaker.play(input, &console.registers()))?;
                    let bits = |sample: f32| if sample.is_nan() { f32::NAN } else { sample }.to_le_bytes();
                    sound.extend(samples.into_iter().flat_map(bits));
                    log.extend(speaker.take_log());
                }
            }
            Ok(())
        };
        let trapped = run().is_err();
        sound.resize(self.samples() * size_of::<f32>(), 0);
        report.outcome = Outcome { sound: digest(sound), log: digest(log), trapped, ..report.outcome };
        Ok(report)
    }

    fn samples(&self) -> usize {
        self.sound_frames as usize * SAMPLES_PER_FRAME
    }
}

impl Outcome {
    /// Names the first thing in which two outcomes of one request differ.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let mut frames = self.frames.keys().chain(other.frames.keys());
        let frame = frames.find(|frame| self.frames.get(frame) != other.frames.get(frame));
        let rest = [
            (self.trapped != other.trapped, "whether it traps"),
            (self.sound != other.sound, "the sound"),
            (self.log != other.log, "the debug output"),
        ];
        let rest = rest.into_iter().find_map(|(differs, what)| differs.then(|| what.to_owned()));
        frame.map(|frame| format!("frame {frame}")).or(rest)
    }
}
