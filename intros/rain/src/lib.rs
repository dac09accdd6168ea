//! Rain: two buffers of wave heights take turns, and the water's slope bends and shades the tiles below it.
//!
//! After the article "Oldschool Demo Effects".

#![no_std]
use microw8::*;

intro!(state: [Water; 2] = [Water([0; CELLS]); 2], upd);

/// A cell of water covers two pixels each way.
const ROW: i32 = WIDTH / 2;
const CELLS: usize = 1 << 15;
const DROP: i32 = 1024;
/// Waves lose one part in this many each frame.
const DAMPING: i32 = 24;

/// Wave heights, row after row. Cell numbers wrap round, so there are no edges.
#[derive(Clone, Copy)]
struct Water([i16; CELLS]);

impl Water {
    fn get(&self, cell: i32) -> i32 {
        self.0[cell as usize % CELLS].into()
    }

    fn set(&mut self, cell: i32, height: i32) {
        self.0[cell as usize % CELLS] = height as i16;
    }
}

/// The floor of a pool.
fn texture(u: i32, v: i32) -> i32 {
    if u & 31 < 3 || v & 31 < 3 { 4 } else { 8 + ((u ^ v) >> 4 & 2) }
}

fn upd(buffers: &mut [Water; 2]) {
    let [even, odd] = buffers;
    let (previous, current) = if frame() & 1 == 0 { (even, odd) } else { (odd, even) };
    for cell in 0..CELLS as i32 {
        let around =
            previous.get(cell - 1) + previous.get(cell + 1) + previous.get(cell - ROW) + previous.get(cell + ROW);
        let height = around / 2 - current.get(cell);
        current.set(cell, height - height / DAMPING);
    }
    if frame() & 7 == 0 {
        let cell = random();
        // A drop is a bump of 1, 2, 1 each way. A sharper one would leave grain behind its ring.
        for n in 0..9 {
            let (row, column) = (n / 3, n % 3);
            current.set(cell + row * ROW + column, DROP << (row % 2 + column % 2));
        }
    }
    draw_pixels(|x, y| {
        let cell = y / 2 * ROW + x / 2;
        let slope = |step| (current.get(cell - step) - current.get(cell + step)) / 16;
        let shade = texture(x + slope(1), y + slope(ROW)) + slope(1) / 2;
        ramp::CYAN + shade.clamp(0, 15)
    });
}
