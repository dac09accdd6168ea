include!("env.rs");

const COLUMNS: usize = 32;
const CELLS: usize = COLUMNS * 24;

struct Snake {
    age: [u8; CELLS],
    head: usize,
    step: usize,
    length: u8,
    food: usize,
    ticks: u32,
}

static mut SNAKE: Snake = Snake { age: [0; CELLS], head: 0, step: 1, length: 4, food: 12, ticks: 0 };

impl Snake {
    fn advance(&mut self) {
        let head = (self.head + self.step) % CELLS;
        if self.age[head] > 0 {
            self.length = 4;
        }
        if head == self.food {
            self.length += 2;
            self.food = random() as usize % CELLS;
            playNote(0, 200);
        }
        self.age.iter_mut().for_each(|age| *age = age.saturating_sub(1));
        self.age[head] = self.length;
        self.head = head;
    }
}

fn draw(cell: usize, color: i32) {
    rectangle((cell % COLUMNS * 10) as f32, (cell / COLUMNS * 10) as f32, 9.0, 9.0, color);
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    let snake = unsafe { &mut *&raw mut SNAKE };
    for (button, step) in [CELLS - COLUMNS, COLUMNS, CELLS - 1, 1].into_iter().enumerate() {
        if isButtonPressed(button as i32) != 0 {
            snake.step = step;
        }
    }
    snake.ticks += 1;
    if snake.ticks % 6 == 0 {
        snake.advance();
    }
    cls(145);
    draw(snake.food, 88);
    for cell in (0..CELLS).filter(|&cell| snake.age[cell] > 0) {
        draw(cell, 140);
    }
    printInt(snake.length as i32);
}
