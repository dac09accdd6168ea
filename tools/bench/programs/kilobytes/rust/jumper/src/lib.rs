//! A platform game whose levels are JSON, read with serde_json. Run with left and right, jump with A, take every coin
//! and keep off the wasps. Y skips a level.
#![no_std]

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;
use core::f32::consts::TAU;
use core::fmt::{self, Write};

use env::*;
use serde::Deserialize;

/// Left, top, width and height.
#[derive(Clone, Copy, Deserialize)]
struct Area(f32, f32, f32, f32);

impl Area {
    fn overlaps(self, other: Area) -> bool {
        self.0 < other.0 + other.2
            && other.0 < self.0 + self.2
            && self.1 < other.1 + other.3
            && other.1 < self.1 + self.3
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Motion {
    #[default]
    Still,
    Sway {
        reach: f32,
        seconds: f32,
    },
    Wheel {
        radius: f32,
        seconds: f32,
    },
}

#[derive(Clone, Deserialize)]
struct Mover {
    area: Area,
    #[serde(default)]
    motion: Motion,
}

impl Mover {
    fn at(&self, tick: u32) -> Area {
        let angle = |seconds: f32| tick as f32 / 60.0 / seconds * TAU;
        let (dx, dy) = match self.motion {
            Motion::Still => (0.0, 0.0),
            Motion::Sway { reach, seconds } => (sin(angle(seconds)) * reach, 0.0),
            Motion::Wheel { radius, seconds } => (cos(angle(seconds)) * radius, sin(angle(seconds)) * radius),
        };
        Area(self.area.0 + dx, self.area.1 + dy, self.area.2, self.area.3)
    }
}

#[derive(Clone, Deserialize)]
struct Level {
    name: String,
    sky: u8,
    gravity: Option<f32>,
    start: (f32, f32),
    platforms: Vec<Mover>,
    coins: Vec<(f32, f32)>,
    wasps: Vec<Mover>,
}

#[derive(Default)]
struct Game {
    levels: Vec<Level>,
    level: usize,
    coins: Vec<(f32, f32)>,
    /// The middle of the player's soles.
    feet: (f32, f32),
    velocity: (f32, f32),
    standing: bool,
    tick: u32,
    falls: u32,
}

static mut GAME: Option<serde_json::Result<Game>> = None;

impl Game {
    fn load() -> serde_json::Result<Game> {
        let mut game = Game { levels: serde_json::from_str(include_str!("levels.json"))?, ..Game::default() };
        game.enter(0);
        Ok(game)
    }

    fn enter(&mut self, level: usize) {
        self.level = level % self.levels.len();
        self.coins.clone_from(&self.levels[self.level].coins);
        self.feet = self.levels[self.level].start;
        self.velocity = (0.0, 0.0);
        self.tick = 0;
    }

    fn update(&mut self) {
        let level = &self.levels[self.level];
        self.tick += 1;
        self.velocity.0 += (axis(Button::Left, Button::Right) * 2.0 - self.velocity.0) * 0.2;
        self.velocity.1 += level.gravity.unwrap_or(0.2);
        if self.standing && just_pressed(Button::A) {
            self.velocity.1 = -4.6;
            playNote(0, 128 + 60);
        }
        let height_before = self.feet.1;
        self.feet = ((self.feet.0 + self.velocity.0).clamp(5.0, 315.0), self.feet.1 + self.velocity.1);

        self.standing = false;
        for platform in &level.platforms {
            let (was, now) = (platform.at(self.tick - 1), platform.at(self.tick));
            let above = (now.0 - 4.0..now.0 + now.2 + 4.0).contains(&self.feet.0);
            if above && self.velocity.1 > 0.0 && height_before <= was.1 + 0.5 && self.feet.1 >= now.1 - 1.5 {
                self.feet = (self.feet.0 + now.0 - was.0, now.1);
                self.velocity.1 = 0.0;
                self.standing = true;
            }
        }

        let body = Area(self.feet.0 - 4.0, self.feet.1 - 14.0, 8.0, 14.0);
        for _ in self.coins.extract_if(.., |&mut (x, y)| body.overlaps(Area(x - 4.0, y - 4.0, 8.0, 8.0))) {
            playNote(1, 128 + 88);
        }
        if self.feet.1 > 280.0 || level.wasps.iter().any(|wasp| wasp.at(self.tick).overlaps(body)) {
            self.falls += 1;
            playNote(2, 128 + 36);
            self.enter(self.level);
        } else if self.coins.is_empty() || just_pressed(Button::Y) {
            self.enter(self.level + 1);
        }
    }

    fn draw(&self) -> fmt::Result {
        let level = &self.levels[self.level];
        cls(level.sky);
        for hill in 0..5 {
            circle(hill as f32 * 85.0, 270.0, 90.0 + sin(hill as f32 * 2.0) * 25.0, level.sky + 1);
        }
        for Area(x, y, width, height) in level.platforms.iter().map(|platform| platform.at(self.tick)) {
            rectangle(x, y, width, height, 101);
            rectangle(x, y, width, 3.0, 138);
        }
        for &(x, y) in &self.coins {
            circle(x, y + sin(time() * 4.0 + x) * 1.5, 4.0, 110);
        }
        for Area(x, y, width, height) in level.wasps.iter().map(|wasp| wasp.at(self.tick)) {
            circle(x + width / 2.0, y - (self.tick % 4) as f32, 3.0, 190);
            rectangle(x, y, width, height, 109);
            rectangle(x + width / 3.0, y, width / 3.0, height, 176);
        }
        let (x, y) = self.feet;
        let stride = if self.standing { sin(x * 0.3) * 3.0 } else { 4.0 };
        line(x, y - 5.0, x - stride, y, 191);
        line(x, y - 5.0, x + stride, y, 191);
        rectangle(x - 3.0, y - 11.0, 6.0, 7.0, 73);
        circle(x + self.velocity.0 * 0.5, y - 13.0, 3.0, 94);

        setBackgroundColor(level.sky);
        let seconds = self.tick / 60;
        write!(Console, "{:<12} coins {}  falls {:<3} ", level.name, self.coins.len(), self.falls)?;
        write!(Console, "{}:{:02}", seconds / 60, seconds % 60)
    }
}

#[unsafe(no_mangle)]
extern "C" fn start() {
    unsafe { init_heap() }
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    poll_pad();
    match unsafe { (&raw mut GAME).as_mut_unchecked() }.get_or_insert_with(Game::load) {
        Ok(game) => {
            game.update();
            game.draw().unwrap();
        }
        Err(error) => {
            cls(66);
            write!(Console, "levels.json: {error}").unwrap();
        }
    }
}
