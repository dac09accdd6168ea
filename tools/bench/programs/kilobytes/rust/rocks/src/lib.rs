//! A shooter after Atari's Asteroids, by Lyle Rains and Ed Logg. Left and right turn, up thrusts and A fires.
#![no_std]

use core::f32::consts::TAU;

use env::*;

#[derive(Clone, Copy)]
struct Body {
    x: f32,
    y: f32,
    dx: f32,
    dy: f32,
    angle: f32,
    radius: f32,
}

impl Body {
    const SHIP: Body = Body { x: 160.0, y: 120.0, dx: 0.0, dy: 0.0, angle: 0.0, radius: 8.0 };

    fn launch(&self, angle: f32, speed: f32, radius: f32) -> Body {
        Body { dx: cos(angle) * speed, dy: sin(angle) * speed, angle, radius, ..*self }
    }

    fn drift(&mut self) {
        self.x = fmod(self.x + self.dx, 320.0);
        self.y = fmod(self.y + self.dy, 240.0);
    }

    fn touches(&self, other: &Body) -> bool {
        let (x, y, reach) = (self.x - other.x, self.y - other.y, self.radius + other.radius);
        x * x + y * y < reach * reach
    }

    /// Draws a polygon, given as the distance of each corner in tenths of the radius.
    fn draw(&self, outline: &[u8], color: u8) {
        let corner = |index: usize| {
            let angle = self.angle + index as f32 * TAU / outline.len() as f32;
            let distance = self.radius * f32::from(outline[index % outline.len()]) / 10.0;
            (self.x + cos(angle) * distance, self.y + sin(angle) * distance)
        };
        for index in 0..outline.len() {
            let (from, to) = (corner(index), corner(index + 1));
            line(from.0, from.1, to.0, to.1, color);
        }
    }
}

struct Game {
    ship: Body,
    rocks: [Option<Body>; 32],
    shots: [(Body, u32); 4],
    shield: u32,
    lives: i32,
    score: i32,
    wave: u32,
}

static mut GAME: Game = Game::NEW;

impl Game {
    const NEW: Game = Game {
        ship: Body::SHIP,
        rocks: [None; 32],
        shots: [(Body::SHIP, 0); 4],
        shield: 0,
        lives: 3,
        score: 0,
        wave: 0,
    };

    fn add_rock(&mut self, origin: &Body, radius: f32) {
        if let Some(slot) = self.rocks.iter_mut().find(|slot| slot.is_none()) {
            *slot = Some(origin.launch(randomf() * TAU, 0.2 + 8.0 / radius, radius));
        }
    }

    fn fly(&mut self) {
        let ship = &mut self.ship;
        ship.angle += axis(Button::Left, Button::Right) * 0.08;
        let thrust = if isButtonPressed(Button::Up) { 0.08 } else { 0.0 };
        ship.dx = ship.dx * 0.99 + cos(ship.angle) * thrust;
        ship.dy = ship.dy * 0.99 + sin(ship.angle) * thrust;
        ship.drift();
        if just_pressed(Button::A)
            && let Some(shot) = self.shots.iter_mut().find(|(_, life)| *life == 0)
        {
            *shot = (ship.launch(ship.angle, 4.0, 1.5), 45);
            playNote(0, 128 + 84);
        }
        self.shield = self.shield.saturating_sub(1);
        ship.draw(&[13, 5, 10, 3, 10, 5], 191 - (self.shield & 8) as u8);
    }

    fn move_rock(&mut self, index: usize) {
        let Some(mut rock) = self.rocks[index].take() else { return };
        rock.drift();
        rock.angle += rock.dx * 0.02;
        rock.draw(&[10, 11, 7, 10, 9, 11, 10, 6, 10], 108);
        if self.lives > 0 && self.shield == 0 && rock.touches(&self.ship) {
            (self.ship, self.shield) = (Body::SHIP, 120);
            self.lives -= 1;
            playNote(1, 128 + 30);
        }
        match self.shots.iter_mut().find(|(shot, life)| *life > 0 && shot.touches(&rock)) {
            Some((_, life)) => {
                *life = 0;
                self.score += (240.0 / rock.radius) as i32;
                if rock.radius > 8.0 {
                    self.add_rock(&rock, rock.radius / 2.0);
                    self.add_rock(&rock, rock.radius / 2.0);
                }
            }
            None => self.rocks[index] = Some(rock),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    poll_pad();
    let game = unsafe { (&raw mut GAME).as_mut_unchecked() };
    cls(176);
    print("Score ");
    printInt(game.score);
    print("  Ships ");
    printInt(game.lives);

    if game.rocks.iter().all(Option::is_none) {
        game.wave += 1;
        for _ in 0..game.wave + 3 {
            game.add_rock(&Body { x: randomf() * 320.0, y: 0.0, ..Body::SHIP }, 24.0);
        }
    }
    for (shot, life) in game.shots.iter_mut().filter(|(_, life)| *life > 0) {
        shot.drift();
        *life -= 1;
        circle(shot.x, shot.y, shot.radius, 78);
    }
    for index in 0..game.rocks.len() {
        game.move_rock(index);
    }
    if game.lives > 0 {
        game.fly();
    } else {
        setCursorPosition(11, 14);
        print("GAME OVER, press B");
        if just_pressed(Button::B) {
            *game = Game::NEW;
        }
    }
}
