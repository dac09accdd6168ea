include!("env.rs");

fn depth(mut x: u32, mut y: u32) -> u8 {
    let mut level = 0;
    while x > 0 && y > 0 {
        if x % 3 == 1 && y % 3 == 1 {
            return 70 + level;
        }
        x /= 3;
        y /= 3;
        level += 1;
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    let scroll = millis() as u32 / 16;
    for (i, pixel) in screen().iter_mut().enumerate() {
        let (x, y) = (i as u32 % 320, i as u32 / 320);
        *pixel = depth(x + scroll, y + scroll / 2);
    }
}
