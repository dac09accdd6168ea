//! Chooses the frames of a trial, by the work that they turn out to take.

use super::run::{Action, Event, Run};
use crate::Input;

/// A run of consecutive frames.
struct Stretch {
    first: u32,
    /// The frames that even the heaviest cart runs.
    least: u32,
    most: u32,
    buttons: bool,
}

const fn stretch(first: u32, least: u32, most: u32, buttons: bool) -> Stretch {
    Stretch { first, least, most, buttons }
}

/// The first frames are odd numbers of no pattern, so that no period of an effect hits the same phase in each.
const STRETCHES: [Stretch; 8] = [
    stretch(0, 2, 72, false),
    stretch(173, 0, 64, true),
    stretch(449, 1, 32, true),
    stretch(1021, 0, 16, false),
    stretch(1999, 0, 16, true),
    stretch(3517, 1, 16, false),
    stretch(9433, 0, 12, true),
    stretch(35_111, 0, 12, false),
];

/// The work after which an instance runs only the least frames. Each takes about a tenth of a second.
const PICTURE_BUDGET: u64 = 2_000_000_000;
const SOUND_BUDGET: u64 = 400_000_000;

/// Every button at first, then changing mixtures, each held for four frames.
fn gamepad(stretch: &Stretch, offset: u32) -> u32 {
    match offset {
        _ if !stretch.buttons => 0,
        0 => u32::MAX,
        _ => (stretch.first + offset / 4)
            .wrapping_mul(0x9e37_79b9)
            .rotate_left(13)
            .wrapping_mul(0x85eb_ca6b)
            .rotate_left(11),
    }
}

/// Runs each stretch for as long as each instance is within its share of the budget, and has not failed.
pub(super) fn explore(run: &mut Run) -> Vec<(Action, Event)> {
    let mut events = Vec::new();
    let (mut drawing, mut playing) = (true, true);
    let at_start = run.work();
    for (stretch, shares) in STRETCHES.iter().zip(1..) {
        let allowance = |budget: u64| budget / STRETCHES.len() as u64 * shares;
        for offset in 0..stretch.most {
            let input = Input { gamepad: gamepad(stretch, offset), ..Input::at(stretch.first + offset) };
            let work = run.work();
            let steps = [
                (&mut drawing, Action::Draw(input), work.picture - at_start.picture < allowance(PICTURE_BUDGET)),
                (&mut playing, Action::Play(input), work.sound - at_start.sound < allowance(SOUND_BUDGET)),
            ];
            for (alive, action, affordable) in steps {
                if *alive && (affordable || offset < stretch.least) {
                    let event = run.perform(action);
                    *alive = event.output.is_ok();
                    events.push((action, event));
                }
            }
        }
    }
    events
}
