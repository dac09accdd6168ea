//! Bare MicroW8 imports, so that the benchmark programs measure the packer and not the SDK.
#![no_std]

use core::fmt;

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    pub safe fn sin(x: f32) -> f32;
    pub safe fn cos(x: f32) -> f32;
    pub safe fn fmod(x: f32, y: f32) -> f32;
    pub safe fn time() -> f32;
    pub safe fn random() -> u32;
    pub safe fn randomf() -> f32;
    pub safe fn cls(color: u8);
    pub safe fn setPixel(x: i32, y: i32, color: u8);
    pub safe fn rectangle(x: f32, y: f32, w: f32, h: f32, color: u8);
    pub safe fn circle(x: f32, y: f32, radius: f32, color: u8);
    pub safe fn line(x1: f32, y1: f32, x2: f32, y2: f32, color: u8);
    pub safe fn isButtonPressed(button: Button) -> bool;
    pub safe fn printChar(characters: u32);
    pub safe fn printInt(number: i32);
    pub safe fn setTextColor(color: u8);
    pub safe fn setBackgroundColor(color: u8);
    pub safe fn setCursorPosition(x: i32, y: i32);
    pub safe fn playNote(channel: i32, note: i32);
}

pub const WIDTH: usize = 320;
pub const HEIGHT: usize = 240;
pub const FRAMEBUFFER: *mut [[u8; WIDTH]; HEIGHT] = 120 as *mut _;
const GAMEPAD: *const u8 = 0x44 as *const _;

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Button {
    Up,
    Down,
    Left,
    Right,
    A,
    B,
    X,
    Y,
}

static mut HELD: u8 = 0;
static mut FRESH: u8 = 0;

/// Notes which buttons went down, once a frame.
///
/// The console's `isButtonTriggered` is no use here: the players overwrite its record of the previous frame.
pub fn poll_pad() {
    unsafe {
        let held = *GAMEPAD;
        FRESH = held & !HELD;
        HELD = held;
    }
}

pub fn just_pressed(button: Button) -> bool {
    unsafe { FRESH & (1 << button as u8) != 0 }
}

/// -1, 0 or 1, by which of two opposite buttons is held.
pub fn axis(minus: Button, plus: Button) -> f32 {
    (isButtonPressed(plus) as i32 - isButtonPressed(minus) as i32) as f32
}

pub fn print(text: &str) {
    text.bytes().for_each(|byte| printChar(byte.into()));
}

/// The text cursor, as a target for `write!`.
pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        print(text);
        Ok(())
    }
}

/// Gives the allocator all the memory after the statics.
///
/// # Safety
///
/// Call it once, before anything is allocated.
#[cfg(feature = "heap")]
pub unsafe fn init_heap() {
    use linked_list_allocator::LockedHeap;

    #[global_allocator]
    static HEAP: LockedHeap = LockedHeap::empty();
    unsafe extern "C" {
        static mut __heap_base: u8;
    }
    let base = &raw mut __heap_base;
    unsafe { HEAP.lock().init(base, 0x40000 - base.addr()) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}
