// Bare MicroW8 imports, so that the benchmark programs measure the packer and not the SDK.
#[link(wasm_import_module = "env")]
unsafe extern "C" {
    safe fn sin(x: f32) -> f32;
    safe fn cos(x: f32) -> f32;
    safe fn atan2(y: f32, x: f32) -> f32;
    safe fn pow(x: f32, y: f32) -> f32;
    safe fn exp(x: f32) -> f32;
    safe fn fmod(x: f32, y: f32) -> f32;
    safe fn time() -> f32;
    safe fn random() -> i32;
    safe fn randomf() -> f32;
    safe fn randomSeed(seed: i32);
    safe fn cls(color: i32);
    safe fn setPixel(x: i32, y: i32, color: i32);
    safe fn getPixel(x: i32, y: i32) -> i32;
    safe fn hline(left: i32, right: i32, y: i32, color: i32);
    safe fn rectangle(x: f32, y: f32, w: f32, h: f32, color: i32);
    safe fn circle(x: f32, y: f32, radius: f32, color: i32);
    safe fn circleOutline(x: f32, y: f32, radius: f32, color: i32);
    safe fn line(x1: f32, y1: f32, x2: f32, y2: f32, color: i32);
    safe fn isButtonPressed(button: i32) -> i32;
    safe fn printChar(characters: i32);
    safe fn printInt(number: i32);
    safe fn setTextColor(color: i32);
    safe fn setCursorPosition(x: i32, y: i32);
    safe fn playNote(channel: i32, note: i32);
    fn printString(text: *const u8);
    fn blitSprite(pixels: *const u8, size: i32, x: i32, y: i32, control: i32);
}

fn screen() -> &'static mut [u8; 320 * 240] {
    unsafe { &mut *(120 as *mut _) }
}

fn millis() -> i32 {
    unsafe { *(64 as *const i32) }
}
