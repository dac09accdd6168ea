//! Guesses, from the operands that a comparison has met, an input that gives it its other outcome.

use crate::{FRAME_RATE, Input, SAMPLES_PER_FRAME};

/// The latest time that is tried, in milliseconds: a day.
pub(super) const LAST_TIME: u32 = 24 * 3600 * 1000;

/// How likely a guess is to work. The likeliest are tried first, which is all that a heavy cart has time for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Odds {
    /// An operand was a clock or the gamepad word itself.
    Sure,
    /// The operands move with the time.
    Good,
    Fair,
    Poor,
}

pub(super) type Guess = (Odds, Input);

/// The operands of a comparison under some input.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub input: Input,
    pub left: f64,
    pub right: f64,
}

/// The units in which carts count time.
#[derive(Clone, Copy)]
enum Clock {
    Frames,
    Milliseconds,
    Seconds,
    Samples,
}

impl Clock {
    const ALL: [Self; 4] = [Self::Frames, Self::Milliseconds, Self::Seconds, Self::Samples];

    fn shows(self, input: Input, value: f64) -> bool {
        match self {
            // Everything is zero then.
            _ if input.frame == 0 => false,
            Self::Frames => value == f64::from(input.frame),
            Self::Milliseconds => value == f64::from(input.time_ms),
            Self::Seconds => value == f64::from(input.time_ms as f32 / 1000.0),
            Self::Samples => (value / SAMPLES_PER_FRAME as f64).floor() == f64::from(input.frame),
        }
    }

    /// The input at which this clock has moved on by so much, unless that is out of range.
    fn moved(self, input: Input, by: f64) -> Option<Input> {
        let frames = |count: f64| (f64::from(input.frame) + count) * 1000.0 / f64::from(FRAME_RATE);
        let time = match self {
            Self::Frames => frames(by.round()).floor(),
            Self::Milliseconds => (f64::from(input.time_ms) + by).round(),
            Self::Seconds => (f64::from(input.time_ms) + by * 1000.0).round(),
            // The sample that was seen is the last of its frame.
            Self::Samples => frames((by / SAMPLES_PER_FRAME as f64).ceil()).floor(),
        };
        let is_in_range = (0.0..=f64::from(LAST_TIME)).contains(&time);
        is_in_range.then(|| Input { gamepad: input.gamepad, ..Input::at_time(time as u32) })
    }
}

/// The input so many frames later.
pub(super) fn frames_later(input: Input, frames: i32) -> Option<Input> {
    Clock::Frames.moved(input, frames.into())
}

/// A guess, and the frames beside it: rounding may have moved it, and a short span of time may begin just there.
fn with_neighbours(odds: Odds, input: Input) -> impl Iterator<Item = Guess> {
    let neighbours = [1, -1].into_iter().filter_map(move |frames| frames_later(input, frames));
    [(odds, input)].into_iter().chain(neighbours.map(|neighbour| (Odds::Fair, neighbour)))
}

impl Sighting {
    pub fn gap(&self) -> f64 {
        self.left - self.right
    }

    /// The changes of the gap that may give the other outcome, the likeliest first.
    fn changes(&self, is_equality: bool) -> Vec<f64> {
        let gap = self.gap();
        match (gap == 0.0, is_equality) {
            (true, _) => vec![1.0, -1.0],
            (false, true) => vec![-gap],
            (false, false) => vec![-gap - gap.signum(), -gap],
        }
    }

    /// Guesses for a comparison that has an input itself as an operand, as `frame == 7777` has.
    pub fn by_substitution(&self, is_equality: bool) -> Vec<Guess> {
        let mut guesses = Vec::new();
        for (operand, sign) in [(self.left, 1.0), (self.right, -1.0)] {
            for change in self.changes(is_equality).into_iter().map(|change| change * sign) {
                let clocks = Clock::ALL.into_iter().filter(|clock| clock.shows(self.input, operand));
                guesses.extend(clocks.filter_map(|clock| clock.moved(self.input, change)));
                if self.input.gamepad != 0 && operand == f64::from(self.input.gamepad.cast_signed()) {
                    guesses.push(Input { gamepad: (operand + change) as i64 as u32, ..self.input });
                }
            }
        }
        guesses.into_iter().flat_map(|input| with_neighbours(Odds::Sure, input)).collect()
    }

    /// Guesses by the secant method, for operands that move steadily with the time, as in `int(time() * 3) > 500`.
    pub fn by_secant(&self, other: &Self, is_equality: bool) -> Vec<Guess> {
        let slope = (self.gap() - other.gap()) / (f64::from(self.input.time_ms) - f64::from(other.input.time_ms));
        if !slope.is_normal() {
            return Vec::new();
        }
        let roots = self.changes(is_equality).into_iter().map(|change| change / slope);
        let roots = roots.filter_map(|by| Clock::Milliseconds.moved(self.input, by));
        roots.flat_map(|root| with_neighbours(Odds::Good, root)).collect()
    }

    /// Guesses for operands that follow a clock only for a while, as in `frame % 1000 == 777`.
    pub fn by_offset(&self, is_equality: bool) -> Vec<Guess> {
        let change = self.changes(is_equality)[0];
        let both_ways =
            Clock::ALL.into_iter().flat_map(|clock| [change, -change].map(|by| clock.moved(self.input, by)));
        both_ways.flatten().map(|input| (Odds::Poor, input)).collect()
    }

    /// Guesses for operands that hold some bits of the gamepad word, as in `pad >> 4 & 15 == 5`.
    pub fn by_buttons(&self) -> Vec<Guess> {
        let wrong_bits = (self.left as i64 ^ self.right as i64) as u32;
        let flipped = |shift: u32| Input { gamepad: self.input.gamepad ^ (wrong_bits << shift), ..self.input };
        [0, 4, 8, 16, 24].map(|shift| (if shift == 0 { Odds::Fair } else { Odds::Poor }, flipped(shift))).into()
    }
}
