include!("env.rs");

const ROWS: [u8; 8] = [0x18, 0x3c, 0x7e, 0xdb, 0xff, 0x24, 0x5a, 0xa5];

static mut SPRITE: [[u8; 16]; 16] = [[0; 16]; 16];

#[unsafe(no_mangle)]
extern "C" fn start() {
    let sprite = unsafe { &mut *&raw mut SPRITE };
    for (y, row) in sprite.iter_mut().enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            if ROWS[y / 2] >> (x / 2) & 1 != 0 {
                *pixel = 158 - y as u8 / 2;
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    cls(0);
    let march = (millis() / 40 % 128 - 64).abs();
    for row in 0..5 {
        for column in 0..10 {
            let hop = (millis() / 250 + column) % 2;
            unsafe {
                blitSprite((&raw const SPRITE).cast(), 16, 10 + march + column * 24, 30 + row * 28 + hop * 3, 256)
            };
        }
    }
}
