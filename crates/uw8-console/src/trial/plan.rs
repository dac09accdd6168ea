//! The frames that every trial runs: stretches of consecutive ones from the start to the tenth minute.

use crate::Input;

/// A run of consecutive frames.
pub(super) struct Stretch {
    first: u32,
    /// The frames that even the heaviest cart runs.
    pub least: usize,
    most: u32,
    buttons: bool,
}

/// The first frames are odd numbers of no pattern, so that no period of an effect hits the same phase in each.
pub(super) const STRETCHES: [Stretch; 8] = [
    Stretch { first: 0, least: 2, most: 72, buttons: false },
    Stretch { first: 173, least: 0, most: 64, buttons: true },
    Stretch { first: 449, least: 1, most: 32, buttons: true },
    Stretch { first: 1021, least: 1, most: 16, buttons: false },
    Stretch { first: 1999, least: 0, most: 16, buttons: true },
    Stretch { first: 3517, least: 1, most: 16, buttons: false },
    Stretch { first: 9433, least: 0, most: 12, buttons: true },
    Stretch { first: 35_111, least: 1, most: 12, buttons: false },
];

impl Stretch {
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        (0..self.most).map(|offset| Input { gamepad: self.gamepad(offset), ..Input::at(self.first + offset) })
    }

    /// Every button at first, then changing mixtures, each held for four frames.
    fn gamepad(&self, offset: u32) -> u32 {
        match offset {
            _ if !self.buttons => 0,
            0 => u32::MAX,
            _ => (self.first + offset / 4)
                .wrapping_mul(0x9e37_79b9)
                .rotate_left(13)
                .wrapping_mul(0x85eb_ca6b)
                .rotate_left(11),
        }
    }
}
