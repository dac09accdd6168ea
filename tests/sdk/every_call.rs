//! Every platform call through the SDK. `every_import.rs` is the same on bare imports.

#![no_std]
use microw8::*;

intro!(state: [[u8; 4]; 2] = [[0; 4]; 2], upd, snd);

fn upd(sprite: &mut [[u8; 4]; 2]) {
    let t = time();
    let a = pow(sin(cos(tan(t))), asin(acos(atan(t))));
    let b = fmod(atan2(a, log(t)), exp(randomf()));
    random_seed(millis());
    cls(random());
    set_pixel(1, 2, get_pixel(3, frame()));
    hline(4, 5, 6, gamepad());
    rectangle(a, b, 7.0, 8.0, 9);
    rectangle_outline(b, a, 10.0, 11.0, 12);
    circle(a, b, 13.0, 14);
    circle_outline(b, a, 15.0, 16);
    line(a, b, 17.0, 18.0, 19);
    grab_sprite(sprite, 20, 21, Blit::OPAQUE.flip_y(true));
    blit_sprite(sprite, 22, 23, Blit::OPAQUE.transparent(24).flip_x(true));
    set_cursor_position(is_button_pressed(Button::Right).into(), is_button_triggered(Button::Y).into());
    set_text_color(25);
    set_background_color(26);
    set_text_scale(2);
    print_int(int(b));
    print_string(c"text");
    play_note(3, 69);
    PALETTE.set(1, rgb(1, 2, 3));
    FONT.set(random() & 2047, SOUND_REGISTERS.get(register::NOTE));
    draw_pixels(|x, y| x ^ y);
}

fn snd(_: &mut [[u8; 4]; 2], index: i32) -> f32 {
    snd_ges(index)
}
