//! Every platform call on bare imports. `every_call.rs` is the same through the SDK.

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    fn time() -> f32;
    fn sin(x: f32) -> f32;
    fn cos(x: f32) -> f32;
    fn tan(x: f32) -> f32;
    fn asin(x: f32) -> f32;
    fn acos(x: f32) -> f32;
    fn atan(x: f32) -> f32;
    fn atan2(y: f32, x: f32) -> f32;
    fn pow(x: f32, y: f32) -> f32;
    fn log(x: f32) -> f32;
    fn exp(x: f32) -> f32;
    fn fmod(x: f32, y: f32) -> f32;
    fn random() -> i32;
    fn randomf() -> f32;
    fn randomSeed(seed: i32);
    fn cls(color: i32);
    fn setPixel(x: i32, y: i32, color: i32);
    fn getPixel(x: i32, y: i32) -> i32;
    fn hline(left: i32, right: i32, y: i32, color: i32);
    fn rectangle(x: f32, y: f32, width: f32, height: f32, color: i32);
    fn rectangleOutline(x: f32, y: f32, width: f32, height: f32, color: i32);
    fn circle(x: f32, y: f32, radius: f32, color: i32);
    fn circleOutline(x: f32, y: f32, radius: f32, color: i32);
    fn line(x1: f32, y1: f32, x2: f32, y2: f32, color: i32);
    fn grabSprite(pixels: *mut u8, size: i32, x: i32, y: i32, control: i32);
    fn blitSprite(pixels: *const u8, size: i32, x: i32, y: i32, control: i32);
    fn isButtonPressed(button: i32) -> i32;
    fn isButtonTriggered(button: i32) -> i32;
    fn setCursorPosition(x: i32, y: i32);
    fn setTextColor(color: i32);
    fn setBackgroundColor(color: i32);
    fn printChar(characters: i32);
    fn printInt(number: i32);
    fn printString(text: *const u8);
    fn playNote(channel: i32, note: i32);
    fn sndGes(index: i32) -> f32;
}

static mut SPRITE: [u8; 8] = [0; 8];

#[unsafe(no_mangle)]
extern "C" fn upd() {
    unsafe {
        let t = time();
        let a = pow(sin(cos(tan(t))), asin(acos(atan(t))));
        let b = fmod(atan2(a, log(t)), exp(randomf()));
        randomSeed(*(0x40 as *const i32));
        cls(random());
        setPixel(1, 2, getPixel(3, *(0x48 as *const i32)));
        hline(4, 5, 6, *(0x44 as *const i32));
        rectangle(a, b, 7.0, 8.0, 9);
        rectangleOutline(b, a, 10.0, 11.0, 12);
        circle(a, b, 13.0, 14);
        circleOutline(b, a, 15.0, 16);
        line(a, b, 17.0, 18.0, 19);
        grabSprite((&raw mut SPRITE).cast(), 0x20004, 20, 21, 1024);
        blitSprite((&raw const SPRITE).cast(), 0x20004, 22, 23, 512 + 256 + 24);
        setCursorPosition(isButtonPressed(3), isButtonTriggered(7));
        setTextColor(25);
        setBackgroundColor(26);
        printChar(0x021e);
        printInt(b as i32);
        printString(c"text".as_ptr().cast());
        playNote(3, 69);
        *(0x13004 as *mut i32) = 0x030201;
        let row = (0x13400 + (random() & 2047)) as *mut u8;
        *row = *(0x53 as *const u8);
        for i in 0..76800 {
            *((120 + i) as *mut u8) = ((i % 320) ^ (i / 320)) as u8;
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn snd(index: i32) -> f32 {
    unsafe { sndGes(index) }
}
