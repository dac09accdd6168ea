include!("env.rs");

fn beat(t: u32) -> u8 {
    let melody = t * (3 + (t >> 11 & 3)) >> (t >> 13 & 1);
    let bass = t & t >> 7;
    let drum = 30000 / (t % 4096 + 1);
    ((melody & 63) + (bass & 64) + (drum & 64)) as u8
}

#[unsafe(no_mangle)]
extern "C" fn snd(index: u32) -> f32 {
    beat(index / 11) as f32 / 256.0 - 0.375
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    let now = millis() as u32 * 8;
    for y in 0..240 {
        let width = beat(now + y) as i32;
        hline(0, 320, y as i32, 17);
        hline(160 - width, 160 + width, y as i32, 20 + width / 16);
    }
}
