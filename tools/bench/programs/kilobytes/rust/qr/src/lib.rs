//! Types a message on an on-screen keyboard and shows it as a QR code (Masahiro Hara's, at Denso Wave), through Project
//! Nayuki's encoder. A types, B deletes, X changes the error correction and Y the case.
#![no_std]

use core::fmt::{self, Write};

use env::*;
use heapless::String;
use qrcodegen_no_heap::{QrCode, QrCodeEcc, Version};

const LARGEST: Version = Version::new(6);
const KEYS: &[u8; 48] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 .,:/-+*$%?!";
const COLUMNS: usize = 6;
const LEVELS: [(QrCodeEcc, &str); 4] = [
    (QrCodeEcc::Low, "low"),
    (QrCodeEcc::Medium, "medium"),
    (QrCodeEcc::Quartile, "quartile"),
    (QrCodeEcc::High, "high"),
];

struct Editor {
    text: String<76>,
    key: usize,
    level: usize,
    lower_case: bool,
}

static mut EDITOR: Editor = Editor { text: String::new(), key: 0, level: 1, lower_case: false };

impl Editor {
    fn character(&self, key: usize) -> char {
        let character = char::from(KEYS[key]);
        if self.lower_case { character.to_ascii_lowercase() } else { character }
    }

    fn edit(&mut self) {
        let moves = [
            (Button::Up, KEYS.len() - COLUMNS),
            (Button::Down, COLUMNS),
            (Button::Left, KEYS.len() - 1),
            (Button::Right, 1),
        ];
        for (button, step) in moves {
            if just_pressed(button) {
                self.key = (self.key + step) % KEYS.len();
            }
        }
        if just_pressed(Button::A) && self.text.push(self.character(self.key)).is_err() {
            playNote(0, 128 + 40);
        }
        if just_pressed(Button::B) {
            self.text.pop();
        }
        if just_pressed(Button::X) {
            self.level = (self.level + 1) % LEVELS.len();
        }
        self.lower_case ^= just_pressed(Button::Y);
    }

    fn draw_keyboard(&self) {
        for key in 0..KEYS.len() {
            setCursorPosition(27 + (key % COLUMNS * 2) as i32, 4 + (key / COLUMNS * 2) as i32);
            setBackgroundColor(if key == self.key { 72 } else { 21 });
            printChar(self.character(key).into());
        }
        setBackgroundColor(18);
    }

    fn draw(&self) -> fmt::Result {
        cls(18);
        self.draw_keyboard();
        setCursorPosition(0, 25);
        write!(Console, "> {}_", self.text)?;
        setCursorPosition(1, 28);

        let (level, name) = LEVELS[self.level];
        let mut scratch = [0; LARGEST.buffer_len()];
        let mut modules = [0; LARGEST.buffer_len()];
        match QrCode::encode_text(&self.text, &mut scratch, &mut modules, level, Version::MIN, LARGEST, None, false) {
            Ok(code) => {
                draw_code(&code);
                write!(Console, "Version {}, mask {}, {name:>8} ECC", code.version().value(), code.mask().value())
            }
            Err(error) => write!(Console, "{error}"),
        }
    }
}

fn draw_code(code: &QrCode) {
    let scale = 184 / (code.size() + 8);
    let margin = (184 - code.size() * scale) / 2 + 8;
    rectangle(8.0, 8.0, 184.0, 184.0, 191);
    for y in 0..code.size() {
        for x in (0..code.size()).filter(|&x| code.get_module(x, y)) {
            rectangle((margin + x * scale) as f32, (margin + y * scale) as f32, scale as f32, scale as f32, 176);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn start() {
    let editor = unsafe { (&raw mut EDITOR).as_mut_unchecked() };
    editor.text.push_str("HELLO FROM MICROW8").unwrap();
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    poll_pad();
    let editor = unsafe { (&raw mut EDITOR).as_mut_unchecked() };
    editor.edit();
    editor.draw().unwrap();
}
