//! A first-person maze, ray cast in the manner of id Software's Wolfenstein 3D. The rays cross the grid by the method
//! of John Amanatides and Andrew Woo. Walk with the pad, hold A for the map, and find the green door.
#![no_std]

use env::*;

const SIZE: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Floor,
    Brick,
    Stone,
    Door,
}

struct Maze {
    cells: [[Cell; SIZE]; SIZE],
    x: f32,
    y: f32,
    heading: f32,
    level: i32,
}

static mut MAZE: Maze = Maze { cells: [[Cell::Floor; SIZE]; SIZE], x: 0.0, y: 0.0, heading: 0.0, level: 0 };

impl Maze {
    /// Every room opens to the north or to the west, so all of them are connected.
    fn next_level(&mut self) {
        for cell in self.cells.as_flattened_mut() {
            *cell = if randomf() < 0.7 { Cell::Brick } else { Cell::Stone };
        }
        for y in (1..SIZE).step_by(2) {
            for x in (1..SIZE).step_by(2) {
                self.cells[y][x] = Cell::Floor;
                if y > 1 && (x == 1 || randomf() < 0.5) {
                    self.cells[y - 1][x] = Cell::Floor;
                } else if x > 1 {
                    self.cells[y][x - 1] = Cell::Floor;
                }
            }
        }
        self.cells[SIZE - 2][SIZE - 1] = Cell::Door;
        (self.x, self.y, self.heading) = (1.5, 1.5, 0.2);
        self.level += 1;
    }

    fn at(&self, x: i32, y: i32) -> Cell {
        *self.cells.get(y as usize).and_then(|row| row.get(x as usize)).unwrap_or(&Cell::Stone)
    }

    fn walk(&mut self, dx: f32, dy: f32) {
        match self.at((self.x + dx * 5.0) as i32, (self.y + dy * 5.0) as i32) {
            Cell::Floor => (self.x, self.y) = (self.x + dx, self.y + dy),
            Cell::Door => self.next_level(),
            _ => {}
        }
    }

    /// The wall that a ray hits, its distance, and how far along the wall it hits.
    fn cast(&self, dx: f32, dy: f32) -> (Cell, f32, f32) {
        let (mut x, mut y) = (self.x as i32, self.y as i32);
        loop {
            let to_x = (((x + (dx > 0.0) as i32) as f32 - self.x) / dx).abs();
            let to_y = (((y + (dy > 0.0) as i32) as f32 - self.y) / dy).abs();
            let (distance, along) = if to_x < to_y {
                x += if dx > 0.0 { 1 } else { -1 };
                (to_x, self.y + to_x * dy)
            } else {
                y += if dy > 0.0 { 1 } else { -1 };
                (to_y, self.x + to_y * dx)
            };
            if self.at(x, y) != Cell::Floor {
                return (self.at(x, y), distance, along);
            }
        }
    }

    fn draw_map(&self) {
        for (y, row) in self.cells.iter().enumerate() {
            for (x, &cell) in row.iter().enumerate() {
                rectangle(x as f32 * 4.0, y as f32 * 4.0, 4.0, 4.0, texel(cell, 4, 4));
            }
        }
        circle(self.x * 4.0, self.y * 4.0, 2.0, 191);
    }
}

fn texel(cell: Cell, u: i32, v: i32) -> u8 {
    match cell {
        Cell::Floor => 176,
        Cell::Brick if v % 8 == 0 || (u + v / 8 * 8) % 16 == 0 => 183,
        Cell::Brick => 88,
        Cell::Stone => 24 + ((u ^ v) >> 3 & 3) as u8,
        Cell::Door => 138 + (u % 4) as u8,
    }
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    let maze = unsafe { (&raw mut MAZE).as_mut_unchecked() };
    if maze.level == 0 {
        maze.next_level();
    }
    maze.heading += axis(Button::Left, Button::Right) * 0.04;
    let (ahead_x, ahead_y) = (cos(maze.heading), sin(maze.heading));
    let speed = axis(Button::Down, Button::Up) * 0.05;
    maze.walk(ahead_x * speed, 0.0);
    maze.walk(0.0, ahead_y * speed);

    for column in 0..320 {
        let side = (column - 160) as f32 / 240.0;
        let (cell, distance, along) = maze.cast(ahead_x - ahead_y * side, ahead_y + ahead_x * side);
        let fog = (distance as u8).min(6);
        for row in -120..120 {
            let height = row as f32 * distance / 240.0 + 0.5;
            let color = if (0.0..1.0).contains(&height) {
                texel(cell, (along * 32.0) as i32, (height * 32.0) as i32) - fog
            } else if row < 0 {
                176 + (-row / 24) as u8
            } else {
                96 + (row / 16) as u8
            };
            setPixel(column, row + 120, color);
        }
    }
    if isButtonPressed(Button::A) {
        maze.draw_map();
    }
    setCursorPosition(31, 0);
    print("Level ");
    printInt(maze.level);
}
