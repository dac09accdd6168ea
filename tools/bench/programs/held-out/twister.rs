include!("env.rs");

const QUARTER: f32 = core::f32::consts::FRAC_PI_2;

fn edge(angle: f32, side: i32) -> i32 {
    (160.0 + sin(angle + side as f32 * QUARTER) * 60.0) as i32
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    cls(1);
    let t = time();
    for y in 0..240 {
        let angle = t + sin(t * 0.75 + y as f32 / 128.0) * 3.0;
        for side in 0..4 {
            let (left, right) = (edge(angle, side), edge(angle, side + 1));
            hline(left, right, y, 32 + side * 32 + (right - left) / 6);
        }
    }
}
