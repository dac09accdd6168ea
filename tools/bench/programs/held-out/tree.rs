include!("env.rs");

fn branch(x: f32, y: f32, angle: f32, depth: i32) {
    if depth == 0 {
        circle(x, y, 2.0, 74);
        return;
    }
    let length = depth as f32 * 4.5;
    let (tip_x, tip_y) = (x + sin(angle) * length, y - cos(angle) * length);
    line(x, y, tip_x, tip_y, 108 - depth);
    let wind = sin(time() + depth as f32) / 16.0;
    branch(tip_x, tip_y, angle + wind - 0.4, depth - 1);
    branch(tip_x, tip_y, angle + wind + 0.3, depth - 1);
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    for y in 0..240 {
        hline(0, 320, y, 2 + y / 24);
    }
    branch(160.0, 240.0, 0.0, 9);
}
