include!("env.rs");

fn site(n: i32) -> (i32, i32) {
    randomSeed(n);
    let bounce = |size: i32| ((millis() / 20 + (random() & 0xfff)) % (size * 2) - size).abs();
    (bounce(320), bounce(240))
}

#[unsafe(no_mangle)]
extern "C" fn upd() {
    let sites: [(i32, i32); 10] = core::array::from_fn(|n| site(n as i32));
    for y in 0..240 {
        for x in 0..320 {
            let (distance, nearest) =
                sites.iter().zip(0..).map(|(&(sx, sy), n)| ((x - sx).abs() + (y - sy).abs(), n)).min().unwrap();
            setPixel(x, y, nearest * 16 + (14 - distance / 8).max(1));
        }
    }
}
