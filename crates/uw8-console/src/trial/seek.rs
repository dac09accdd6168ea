//! Chooses inputs that take a module's comparisons the ways that they have not gone yet, as a fuzzer does.
//!
//! Each comparison that has only had one outcome is a lead. Guesses start from the input under which its operands came
//! closest, and again whenever they come closer. An input that gave any comparison a new outcome is varied too, since
//! the next condition may need the first to hold.

use std::collections::{BTreeMap, HashSet};

use super::guess::{Guess, LAST_TIME, Odds, Sighting, frames_later};
use crate::Input;
use crate::link::{Comparison, Reading};

/// How often guesses are made for one lead, since noise comes closer now and then without leading anywhere.
const MAX_ROUNDS: u8 = 8;
/// Sightings after which operands that have never changed are taken not to depend on the time.
const STEADY_AFTER: u32 = 3;
/// Inputs that are tried at random when there is nothing else to try.
const RANDOM_INPUTS: usize = 48;

/// What is known of one comparison.
#[derive(Clone, Default)]
struct Lead {
    outcomes: [bool; 2],
    sightings: u32,
    closest: Option<Sighting>,
    /// The closest before that, and the latest, each with another gap than the closest.
    others: [Option<Sighting>; 2],
    /// Whether there is a sighting that no guess has been made from.
    has_news: bool,
    rounds: u8,
    drift: Drift,
}

/// How a comparison's gap has changed in the latest steps, which reveals a counter that no input sets.
#[derive(Clone, Copy, Default)]
struct Drift {
    step: u32,
    gap: f64,
    each_step: f64,
    is_steady: bool,
}

impl Lead {
    fn is_open(&self) -> bool {
        self.outcomes[0] != self.outcomes[1]
    }

    fn see(&mut self, sighting: Sighting, step: u32) {
        let gap = sighting.gap();
        let each_step = gap - self.drift.gap;
        let is_steady = self.drift.step + 1 == step && each_step == self.drift.each_step;
        self.drift = Drift { step, gap, each_step, is_steady };
        self.sightings += 1;
        match self.closest {
            Some(closest) if gap == closest.gap() || gap.is_nan() => {}
            Some(closest) if gap.abs() >= closest.gap().abs() => {
                self.has_news |= self.others[1].replace(sighting).is_none();
            }
            _ => {
                self.others[0] = self.closest.replace(sighting);
                self.has_news = true;
            }
        }
    }

    fn guesses(&self, is_equality: bool, reads_gamepad: bool) -> Vec<Guess> {
        let Some(closest) = self.closest else { return Vec::new() };
        let mut guesses = closest.by_substitution(is_equality);
        guesses.extend(self.others.iter().flatten().flat_map(|other| closest.by_secant(other, is_equality)));
        if self.others.iter().any(Option::is_some) {
            guesses.extend(closest.by_offset(is_equality));
        } else if self.sightings < STEADY_AFTER {
            // These give the secant its second point.
            let later = [1, 600].into_iter().filter_map(|frames| frames_later(closest.input, frames));
            guesses.extend(later.map(|input| (Odds::Fair, input)));
        }
        if reads_gamepad && is_equality {
            guesses.extend(closest.by_buttons());
        }
        guesses
    }

    /// Whether its operands meet within so many steps, if they go on as they have up to step `now`.
    fn closes_within(&self, steps: u64, now: u32) -> bool {
        let Drift { step, gap, each_step, is_steady } = self.drift;
        self.is_open() && is_steady && step == now && (0.0..steps as f64).contains(&(-gap / each_step))
    }
}

/// An input that waits to be tried.
struct Pending {
    input: Input,
    /// The lead that it is for. It is not tried once that has had both outcomes.
    lead: Option<usize>,
}

pub(super) struct Seeker<'a> {
    comparisons: &'a [Comparison],
    leads: Vec<Lead>,
    reads_gamepad: bool,
    /// By their odds, and then in the order in which they were guessed.
    pending: BTreeMap<(Odds, usize), Pending>,
    guessed: usize,
    tried: HashSet<Input>,
    last: Input,
    step: u32,
    /// What is tried when there is no guess. The next is the last.
    blind: Vec<Input>,
}

impl<'a> Seeker<'a> {
    pub fn new(comparisons: &'a [Comparison], reads_gamepad: bool) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let first_pad = (0..=u8::MAX).filter(|_| reads_gamepad);
        let mut blind: Vec<_> = first_pad.map(|buttons| Input { gamepad: buttons.into(), ..Input::at(61) }).collect();
        blind.extend((0..RANDOM_INPUTS).map(|_| {
            let (time, gamepad) = (random.u32(..=LAST_TIME) >> random.u32(..12), random.u32(..) & random.u32(..));
            Input { gamepad: if reads_gamepad { gamepad } else { 0 }, ..Input::at_time(time) }
        }));
        Self {
            comparisons,
            leads: vec![Lead::default(); comparisons.len()],
            reads_gamepad,
            pending: BTreeMap::new(),
            guessed: 0,
            tried: HashSet::new(),
            last: Input::default(),
            step: 0,
            blind,
        }
    }

    /// Takes note of a step, given each comparison's reading. Returns whether any had a new outcome.
    pub fn observe(&mut self, input: Input, readings: Vec<(usize, Reading)>) -> bool {
        self.tried.insert(input);
        (self.last, self.step) = (input, self.step + 1);
        let mut is_new = false;
        for &(index, Reading { left, right, outcomes }) in &readings {
            let lead = &mut self.leads[index];
            let all = [0, 1].map(|outcome| lead.outcomes[outcome] || outcomes[outcome]);
            is_new |= std::mem::replace(&mut lead.outcomes, all) != all;
            lead.see(Sighting { input, left, right }, self.step);
        }
        if is_new {
            self.vary(input, &readings);
        }
        is_new
    }

    /// Takes note of an input that is not to be tried again.
    pub fn give_up(&mut self, input: Input) {
        self.tried.insert(input);
    }

    /// Plans to change one thing at a time about an input that has reached something new.
    fn vary(&mut self, input: Input, readings: &[(usize, Reading)]) {
        let mut guesses: Vec<Guess> = frames_later(input, 1).map(|next| (Odds::Fair, next)).into_iter().collect();
        for &(index, Reading { left, right, .. }) in readings {
            let (sighting, is_equality) = (Sighting { input, left, right }, self.comparisons[index].is_equality);
            guesses.extend(sighting.by_substitution(is_equality).into_iter().map(|(_, input)| (Odds::Fair, input)));
            if self.reads_gamepad && is_equality && right != 0.0 {
                guesses.push((Odds::Poor, sighting.by_buttons()[0].1));
            }
        }
        for button in (0..u32::BITS).filter(|_| self.reads_gamepad) {
            let odds = if button < u8::BITS { Odds::Fair } else { Odds::Poor };
            guesses.push((odds, Input { gamepad: input.gamepad ^ (1 << button), ..input }));
        }
        self.plan(guesses, None);
    }

    fn plan(&mut self, guesses: Vec<Guess>, lead: Option<usize>) {
        for (odds, input) in guesses {
            self.pending.insert((odds, self.guessed), Pending { input, lead });
            self.guessed += 1;
        }
    }

    /// The next input to try, given that there is time for about so many steps. With time for none, only a guess with
    /// good odds is given.
    pub fn next(&mut self, steps_left: u64) -> Option<Input> {
        if !self.leads.iter().any(Lead::is_open) {
            return None;
        }
        self.follow_news();
        let worst = if steps_left == 0 { Odds::Good } else { Odds::Fair };
        if let Some(input) = self.take_guess(worst) {
            return Some(input);
        }
        if steps_left == 0 {
            return None;
        }
        if self.leads.iter().any(|lead| lead.closes_within(steps_left, self.step)) {
            return frames_later(self.last, 1).or(Some(self.last));
        }
        self.take_guess(Odds::Poor).or_else(|| self.blind.pop())
    }

    fn follow_news(&mut self) {
        for index in 0..self.leads.len() {
            let lead = &mut self.leads[index];
            if std::mem::take(&mut lead.has_news) && lead.is_open() && lead.rounds < MAX_ROUNDS {
                lead.rounds += 1;
                let guesses = lead.guesses(self.comparisons[index].is_equality, self.reads_gamepad);
                self.plan(guesses, Some(index));
            }
        }
    }

    fn take_guess(&mut self, worst: Odds) -> Option<Input> {
        while let Some(entry) = self.pending.first_entry().filter(|entry| entry.key().0 <= worst) {
            let Pending { input, lead } = entry.remove();
            if !self.tried.contains(&input) && lead.is_none_or(|lead| self.leads[lead].is_open()) {
                return Some(input);
            }
        }
        None
    }
}
