include!("env.rs");

use core::f32::consts::TAU;

fn dial(turns: f32, radius: f32) -> (f32, f32) {
    (160.0 + sin(turns * TAU) * radius, 120.0 - cos(turns * TAU) * radius)
}

fn hand(turns: f32, length: f32, color: i32) {
    let (x, y) = dial(turns, length);
    line(160.0, 120.0, x, y, color);
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    cls(178);
    circleOutline(160.0, 120.0, 110.0, 191);
    for mark in 0..60 {
        let (x, y) = dial(mark as f32 / 60.0, 100.0);
        circle(x, y, if mark % 5 == 0 { 3.0 } else { 1.0 }, 188);
    }
    let seconds = millis() / 1000;
    hand(seconds as f32 / 60.0, 90.0, 88);
    hand(seconds as f32 / 3600.0, 70.0, 191);
    unsafe { printString(c"Uptime: ".as_ptr().cast()) };
    printInt(seconds);
}
