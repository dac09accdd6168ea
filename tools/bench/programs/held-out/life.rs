include!("env.rs");

const W: usize = 128;
const SIZE: usize = W * 64;

static mut CELLS: [[bool; SIZE]; 2] = [[false; SIZE]; 2];
static mut GENERATION: usize = 0;

fn neighbours(cells: &[bool; SIZE], at: usize) -> usize {
    (0..9).filter(|n| *n != 4 && cells[(at + SIZE + n / 3 * W + n % 3 - W - 1) % SIZE]).count()
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    let cells = unsafe { &mut *&raw mut CELLS };
    let now = unsafe {
        GENERATION += 1;
        GENERATION
    };
    for at in 0..SIZE {
        let old = &cells[now % 2];
        let alive = match (old[at], neighbours(old, at)) {
            _ if now == 1 => random() < 0,
            (true, 2) | (_, 3) => true,
            _ => false,
        };
        cells[(now + 1) % 2][at] = alive;
        rectangle((at % W) as f32 * 2.5, (at / W) as f32 * 3.75, 2.5, 3.75, if alive { 173 } else { 162 });
    }
}
