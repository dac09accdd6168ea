//! Scripted gamepad input.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use serde::Deserialize;

/// One pad's buttons, from bit 0.
const BUTTONS: [&str; 8] = ["up", "down", "left", "right", "a", "b", "x", "y"];

/// The buttons held from each frame on, written like `30:right,60:right+a,90:`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Script(BTreeMap<u32, u32>);

impl Script {
    /// The gamepad word in a frame.
    pub fn at(&self, frame: u32) -> u32 {
        self.0.range(..=frame).next_back().map_or(0, |(_, &word)| word)
    }
}

impl FromStr for Script {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut changes = BTreeMap::new();
        for change in text.to_lowercase().split(|c: char| c == ',' || c.is_whitespace()).filter(|part| !part.is_empty())
        {
            let (frame, buttons) = change.split_once(':').unwrap_or(("0", change));
            let frame: u32 =
                frame.parse().ok().with_context(|| format!("`{frame}` is no frame number, as in 60:left+a"))?;
            let mut buttons = buttons.split('+').filter(|name| !name.is_empty());
            let word = buttons.try_fold(0, |word, name| bits(name).map(|bits| word | bits))?;
            ensure!(changes.insert(frame, word).is_none(), "frame {frame} is given twice; join buttons with +");
        }
        Ok(Self(changes))
    }
}

impl TryFrom<String> for Script {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// A button, with its pad's number after it unless that is 1, or a whole word in hexadecimal.
fn bits(name: &str) -> Result<u32> {
    if let Some(word) = name.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
        return Ok(word);
    }
    let on_pad = |(digit, pad)| Some((name.strip_suffix(digit)?, pad));
    let (button, pad) = ('1'..='4').zip(0..).find_map(on_pad).unwrap_or((name, 0));
    match BUTTONS.iter().position(|&known| known == button) {
        Some(bit) => Ok(1 << (pad * BUTTONS.len() + bit)),
        None => {
            bail!("`{name}` is no button; use {} (a2 is A on the second pad), or a word like 0x11", BUTTONS.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buttons_are_held_until_the_next_change() {
        let script: Script = "10:Right, 20:right+a2\r\n30: 40:0xff00".parse().unwrap();
        assert_eq!([9, 10, 19, 20, 30, 99].map(|frame| script.at(frame)), [0, 8, 8, 0x1008, 0, 0xff00]);
        assert_eq!("up+y".parse::<Script>().unwrap().at(0), 0x81);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, complaint) in [("jump", "`jump` is no button"), ("x:a", "no frame number"), ("a,b", "given twice")] {
            assert!(text.parse::<Script>().unwrap_err().to_string().contains(complaint), "{text}");
        }
    }
}
