include!("env.rs");

fn rotate((a, b): (f32, f32), angle: f32) -> (f32, f32) {
    (a * cos(angle) - b * sin(angle), a * sin(angle) + b * cos(angle))
}

fn corner(index: i32) -> (f32, f32) {
    let axis = |bit: i32| if index & bit != 0 { 1.0 } else { -1.0 };
    let (x, z) = rotate((axis(1), axis(4)), time());
    let (y, z) = rotate((axis(2), z), time() * 0.7);
    let scale = 240.0 / (z + 4.0);
    (160.0 + x * scale, 120.0 + y * scale)
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    cls(0);
    for from in 0..8 {
        for bit in [1, 2, 4] {
            if from & bit == 0 {
                let (a, b) = (corner(from), corner(from | bit));
                line(a.0, a.1, b.0, b.1, 10 + bit);
            }
        }
    }
}
