//! Which frames a command is about.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use serde::Deserialize;
use uw8_console::{FRAME_RATE, Input};

/// The longest stretch that is run frame by frame: an hour.
pub const MAX_RUN: u32 = 3600 * FRAME_RATE;
/// The last frame that can be jumped to: a day in.
pub const MAX_FRAME: u32 = 24 * MAX_RUN;

/// Frames, each with the time that it sees.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<serde_json::Value>")]
pub struct Moments(BTreeMap<u32, u32>);

impl Moments {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// All of them in order, without buttons.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Input> {
        self.0.iter().map(|(&frame, &time_ms)| Input { frame, time_ms, gamepad: 0 })
    }

    /// The one in this frame.
    pub fn get(&self, frame: u32) -> Option<Input> {
        self.0.get(&frame).map(|&time_ms| Input { frame, time_ms, gamepad: 0 })
    }

    /// The frame after the last.
    pub fn end(&self) -> u32 {
        self.iter().next_back().map_or(0, |input| input.frame + 1)
    }

    /// Adds `60`, `2045ms`, `0..60` or `0..600/60`.
    fn add(&mut self, item: &str) -> Result<()> {
        let number = |text: &str| {
            let forms = || format!("`{item}` is not a frame (60), a time (2045ms) or a range (0..60, 0..600/60)");
            text.trim().parse::<u32>().ok().with_context(forms)
        };
        if let Some(time) = item.strip_suffix("ms") {
            return self.insert(Input::at_time(number(time)?));
        }
        let Some((first, rest)) = item.split_once("..") else { return self.insert(Input::at(number(item)?)) };
        let (end, step) = rest.split_once('/').unwrap_or((rest, "1"));
        let (range, step) = (number(first)?..number(end)?, number(step)?);
        ensure!(!range.is_empty() && step > 0, "`{item}` holds no frame; a range stops before its end");
        range.step_by(step as usize).try_for_each(|frame| self.insert(Input::at(frame)))
    }

    fn insert(&mut self, Input { frame, time_ms, .. }: Input) -> Result<()> {
        ensure!(frame <= MAX_FRAME, "frame {frame} is past the limit of {MAX_FRAME} (24 hours)");
        let earlier = self.0.insert(frame, time_ms).unwrap_or(time_ms);
        ensure!(earlier == time_ms, "{earlier} ms and {time_ms} ms both fall in frame {frame}; keep one");
        ensure!(self.count() <= MAX_RUN as usize, "that is more than the limit of {MAX_RUN} frames (an hour)");
        Ok(())
    }
}

impl FromIterator<u32> for Moments {
    fn from_iter<I: IntoIterator<Item = u32>>(frames: I) -> Self {
        Self(frames.into_iter().map(|frame| (frame, Input::at(frame).time_ms)).collect())
    }
}

impl FromStr for Moments {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut moments = Self::default();
        list.split(',').try_for_each(|item| moments.add(item.trim())).map(|()| moments)
    }
}

impl TryFrom<Vec<serde_json::Value>> for Moments {
    type Error = Error;

    fn try_from(items: Vec<serde_json::Value>) -> Result<Self> {
        let mut moments = Self::default();
        let text = |item: &serde_json::Value| item.as_str().map_or_else(|| item.to_string(), Into::into);
        items.iter().try_for_each(|item| moments.add(&text(item))).map(|()| moments)
    }
}

fn is_regular(input: Input) -> bool {
    input.time_ms == Input::at(input.frame).time_ms
}

/// The name of a moment's picture.
pub fn file_name(input: Input) -> String {
    if is_regular(input) { format!("frame-{}.png", input.frame) } else { format!("time-{}ms.png", input.time_ms) }
}

/// A moment in words.
pub fn describe(input: Input) -> String {
    if is_regular(input) {
        format!("frame {} ({:.2} s)", input.frame, f64::from(input.time_ms) / 1000.0)
    } else {
        format!("the time {}ms", input.time_ms)
    }
}

/// The frames from one time to another, in seconds, of which there is at least one.
pub fn frames_between(from: f64, to: f64) -> Result<Range<u32>> {
    ensure!(0.0 <= from && from < to, "a stretch of time must start at 0 or later, and last longer than 0 seconds");
    let [first, end] = [from, to].map(|seconds| (seconds * f64::from(FRAME_RATE)).round() as u32);
    ensure!(end - first <= MAX_RUN, "that is longer than the limit of {} seconds", MAX_RUN / FRAME_RATE);
    ensure!(end <= MAX_FRAME, "that is later than the limit of {} seconds (24 hours)", MAX_FRAME / FRAME_RATE);
    Ok(first..end.max(first + 1))
}

/// The command line's ways to choose frames.
#[derive(clap::Args)]
pub struct Choice {
    /// Frames (0,60), ranges (0..60, or 0..600/60 for every 60th) and times (2045ms)
    #[arg(long, value_name = "LIST", conflicts_with_all = ["seconds", "from"])]
    pub frames: Option<Moments>,
    /// A stretch of this many seconds
    #[arg(long, value_name = "S")]
    pub seconds: Option<f64>,
    /// Where the stretch starts, in seconds
    #[arg(long, value_name = "S")]
    pub from: Option<f64>,
    /// Run only the chosen frames, not those before and between them
    #[arg(long)]
    pub jump: bool,
}

impl Choice {
    /// The stretch of `--from` and `--seconds`.
    pub fn stretch(&self, default_seconds: f64) -> Result<Range<u32>> {
        let from = self.from.unwrap_or(0.0);
        frames_between(from, from + self.seconds.unwrap_or(default_seconds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_mix_frames_ranges_and_times() {
        let moments: Moments = "60, 0..3,100..130/10,2045ms,1000ms".parse().unwrap();
        let names: Vec<_> = moments.iter().map(|input| file_name(input).replace(".png", "")).collect();
        let expected = "frame-0 frame-1 frame-2 frame-60 frame-100 frame-110 frame-120 time-2045ms";
        assert_eq!(names.join(" "), expected);
    }

    #[test]
    fn a_frames_own_time_names_that_frame() {
        (0..200).map(Input::at).for_each(|input| assert_eq!(Input::at_time(input.time_ms), input));
    }

    #[test]
    fn bad_choices_are_refused() {
        for list in ["", "-1", "1.5", "5..5", "0..9/0", "0..4000000000", "99999999", "17ms,18ms"] {
            assert!(list.parse::<Moments>().is_err(), "{list}");
        }
        for (from, to) in [(0.0, 0.0), (-1.0, 1.0), (0.0, f64::NAN), (0.0, 3601.0), (1e30, 2e30)] {
            assert!(frames_between(from, to).is_err(), "{from} to {to}");
        }
    }
}
