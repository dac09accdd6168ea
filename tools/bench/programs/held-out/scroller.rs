include!("env.rs");

const TEXT: &[u8] = b"GREETINGS TO ALL SIZECODERS *** ";

#[unsafe(no_mangle)]
extern "C" fn upd() {
    cls(0);
    printChar(0x021e05);
    let offset = millis() / 10;
    for column in 0..22 {
        let letter = column + offset / 16;
        let x = column * 16 - offset % 16;
        let y = 112.0 + 40.0 * sin(x as f32 / 50.0 + time() * 2.0);
        setCursorPosition(x, y as i32);
        setTextColor(letter % 11 * 16 + 12);
        printChar(TEXT[letter as usize % TEXT.len()] as i32);
    }
}
