include!("env.rs");

#[derive(Clone, Copy)]
struct Spark {
    position: (f32, f32),
    velocity: (f32, f32),
    life: i32,
}

impl Spark {
    fn new() -> Self {
        Spark {
            position: (160.0, 230.0),
            velocity: (randomf() * 3.0 - 1.5, -4.0 - randomf() * 3.0),
            life: random() & 127,
        }
    }

    fn fly(&mut self) {
        self.velocity.1 += 0.125;
        self.position.0 += self.velocity.0;
        self.position.1 += self.velocity.1;
        self.life -= 1;
    }
}

static mut SPARKS: [Spark; 400] = [Spark { position: (0.0, 0.0), velocity: (0.0, 0.0), life: 0 }; 400];

#[unsafe(no_mangle)]
extern "C" fn upd() {
    cls(16);
    for spark in unsafe { &mut *&raw mut SPARKS } {
        if spark.life <= 0 {
            *spark = Spark::new();
        }
        spark.fly();
        circle(spark.position.0, spark.position.1, 2.0, 96 + spark.life / 8);
    }
}
