//! A playground for regular expressions, parsed by Andrew Gallant's regex-syntax. It colours the matches and their
//! groups in a text, or shows what is wrong with the pattern. Left and right move the cursor, up and down change the
//! character there, A inserts, B deletes, and X loads the next example.
#![no_std]

extern crate alloc;

mod matcher;

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::{self, Write};

use env::*;
use matcher::{GROUPS, Program};
use regex_syntax::{Error, ParserBuilder};

const PAPER: u8 = 178;
const LONGEST: usize = 38;
const GROUP_COLORS: [u8; GROUPS] = [22, 70, 133, 86, 39];
const EXAMPLES: [&str; 6] = [
    r"(\d\d):(\d\d) ([A-Z]\w+)",
    r"(?i)\b(north|south)(east|west)?\b",
    r"(?P<amount>\d+(\.\d+)?) ?(kn|hPa|m)\b",
    r"(?m)^\S+|\w+[.!]$",
    r#""([^"]*)""#,
    r"[[:alpha:]&&[^aeiou]]{3,}",
];
const TEXT: &str = "\
Log of the Petrel, 14 March

04:10 Fog. Wind northwest, 12 kn.
06:45 Glass at 1003.5 hPa, falling.
08:00 Cook says \"no more onions\".
11:20 Sounded 38 m, sand and shell.
13:05 Whales to the South, five!
15:30 Wind southeast, 27 kn. Reefed.
19:55 Raised a light, bearing north.
22:40 Anchored in 9.5 m. \"All well\".";

/// What a pattern makes of the text.
struct Outcome {
    /// A background for each byte of the text.
    colors: Vec<u8>,
    summary: String,
}

fn search(pattern: &str) -> Result<Outcome, String> {
    let mut parser = ParserBuilder::new().unicode(false).utf8(false).nest_limit(8).build();
    let tree = parser.parse(pattern).map_err(|error| match error {
        Error::Parse(error) => format!("Column {}:\n{}", error.span().start.column, error.kind()),
        Error::Translate(error) => format!("Column {}:\n{}", error.span().start.column, error.kind()),
        _ => "The pattern is not valid.".into(),
    })?;
    let program = Program::new(&tree).ok_or("The pattern repeats too much.")?;
    let mut colors = vec![PAPER; TEXT.len()];
    let mut tally = BTreeMap::<&str, u32>::new();
    let (mut matches, mut from) = (0, 0);
    while let Some(spans) = program.find(TEXT.as_bytes(), from)? {
        for ([start, end], color) in spans.into_iter().zip(GROUP_COLORS) {
            colors[start..end].fill(color);
        }
        let [start, end] = spans[0];
        *tally.entry(&TEXT[start..end]).or_default() += 1;
        matches += 1;
        from = end.max(start + 1);
    }
    let mut summary =
        format!("Read as {:.100}\n\n{matches} matches, {} instructions", tree.to_string(), program.size());
    for (text, count) in tally.iter().take(6) {
        summary += &format!("\n{count:>3} x {:.32}", text.lines().next().unwrap_or_default());
    }
    Ok(Outcome { colors, summary })
}

fn print_lines(text: &str) -> fmt::Result {
    text.lines().try_for_each(|line| write!(Console, "{line}\r\n"))
}

struct Playground {
    pattern: Vec<u8>,
    cursor: usize,
    example: usize,
    outcome: Result<Outcome, String>,
}

static mut PLAYGROUND: Option<Playground> = None;

impl Playground {
    fn new(example: usize) -> Self {
        let pattern = EXAMPLES[example];
        Playground { pattern: pattern.into(), cursor: 0, example, outcome: search(pattern) }
    }

    fn edit(&mut self) {
        let before = self.pattern.clone();
        let length = before.len();
        let character = &mut self.pattern[self.cursor];
        if just_pressed(Button::Up) {
            *character = if *character == b'~' { b' ' } else { *character + 1 };
        } else if just_pressed(Button::Down) {
            *character = if *character == b' ' { b'~' } else { *character - 1 };
        } else if just_pressed(Button::Left) {
            self.cursor = (self.cursor + length - 1) % length;
        } else if just_pressed(Button::Right) {
            self.cursor = (self.cursor + 1) % length;
        } else if just_pressed(Button::A) && length < LONGEST {
            self.pattern.insert(self.cursor, b'.');
        } else if just_pressed(Button::B) && length > 1 {
            self.pattern.remove(self.cursor);
            self.cursor = self.cursor.min(length - 2);
        }
        if self.pattern != before {
            self.outcome = search(&String::from_utf8_lossy(&self.pattern));
        }
    }

    fn draw(&self) -> fmt::Result {
        cls(PAPER);
        setTextColor(191);
        setCursorPosition(1, 1);
        for (index, &byte) in self.pattern.iter().enumerate() {
            setBackgroundColor(if index == self.cursor { 73 } else { 181 });
            printChar(byte.into());
        }
        setCursorPosition(0, 4);
        for (index, byte) in TEXT.bytes().enumerate() {
            setBackgroundColor(self.outcome.as_ref().map_or(PAPER, |outcome| outcome.colors[index]));
            if byte == b'\n' { print("\r\n") } else { printChar(byte.into()) }
        }
        setBackgroundColor(PAPER);
        setCursorPosition(0, 17);
        match &self.outcome {
            Ok(outcome) => print_lines(&outcome.summary),
            Err(message) => {
                setTextColor(92);
                print_lines(message)
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn start() {
    unsafe { init_heap() }
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    poll_pad();
    let playground = unsafe { (&raw mut PLAYGROUND).as_mut_unchecked() }.get_or_insert_with(|| Playground::new(0));
    if just_pressed(Button::X) {
        *playground = Playground::new((playground.example + 1) % EXAMPLES.len());
    }
    playground.edit();
    playground.draw().unwrap();
}
