//! Bare MicroW8 imports, so that the benchmark programs measure the packer and not an SDK.

pub const Button = enum(u3) { up, down, left, right, a, b, x, y };

pub extern "env" fn random() u32;
pub extern "env" fn cls(color: u32) void;
pub extern "env" fn rectangle(x: f32, y: f32, w: f32, h: f32, color: u32) void;
pub extern "env" fn rectangleOutline(x: f32, y: f32, w: f32, h: f32, color: u32) void;
pub extern "env" fn circle(x: f32, y: f32, radius: f32, color: u32) void;
pub extern "env" fn printChar(characters: u32) void;
pub extern "env" fn printString(text: [*:0]const u8) void;
pub extern "env" fn printInt(number: i32) void;
pub extern "env" fn setTextColor(color: u32) void;
pub extern "env" fn setBackgroundColor(color: u32) void;
pub extern "env" fn setCursorPosition(x: i32, y: i32) void;
pub extern "env" fn playNote(channel: u32, note: u32) void;

const gamepad: *const volatile u8 = @ptrFromInt(0x44);
var held: u8 = 0;
var fresh: u8 = 0;

/// Notes which buttons went down, once a frame.
/// The console's `isButtonTriggered` is no use here: the players overwrite its record of the previous frame.
pub fn pollPad() void {
    const now = gamepad.*;
    fresh = now & ~held;
    held = now;
}

pub fn justPressed(button: Button) bool {
    return (fresh >> @intFromEnum(button)) & 1 != 0;
}
