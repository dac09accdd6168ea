//! Drawing and sprites. Everything is clipped to the screen. A pixel's centre lies halfway between whole coordinates.

use crate::SCREEN;
use crate::imports::imports;

/// The screen's width in pixels.
pub const WIDTH: i32 = 320;
/// The screen's height in pixels.
pub const HEIGHT: i32 = 240;

imports! {
    /// Fills the screen, and resets the text cursor, mode and scale.
    "cls" pub fn cls(color: i32);
    /// Colours one pixel.
    "setPixel" pub fn set_pixel(x: i32, y: i32, color: i32);
    /// A pixel's colour, or 0 outside the screen.
    "getPixel" pub fn get_pixel(x: i32, y: i32) -> i32;
    /// Fills row `y` from `left` up to, but not including, `right`.
    "hline" pub fn hline(left: i32, right: i32, y: i32, color: i32);
    /// Fills a rectangle.
    "rectangle" pub fn rectangle(x: f32, y: f32, width: f32, height: f32, color: i32);
    /// Draws the outermost pixels of a rectangle.
    "rectangleOutline" pub fn rectangle_outline(x: f32, y: f32, width: f32, height: f32, color: i32);
    /// Fills a circle.
    "circle" pub fn circle(x: f32, y: f32, radius: f32, color: i32);
    /// Draws the outermost pixels of a circle.
    "circleOutline" pub fn circle_outline(x: f32, y: f32, radius: f32, color: i32);
    /// Draws a line.
    "line" pub fn line(x1: f32, y1: f32, x2: f32, y2: f32, color: i32);

    [unsafe] "blitSprite" fn blit(pixels: *const u8, size: i32, x: i32, y: i32, control: i32);
    [unsafe] "grabSprite" fn grab(pixels: *mut u8, size: i32, x: i32, y: i32, control: i32);
}

/// Gives every pixel the colour that `color(x, y)` returns, row by row from the top left.
#[inline(always)]
pub fn draw_pixels(mut color: impl FnMut(i32, i32) -> i32) {
    for index in SCREEN.indices() {
        SCREEN.set(index, color(index % WIDTH, index / WIDTH));
    }
}

/// An entry of [`PALETTE`](crate::PALETTE) from channels of 0 to 255.
///
/// ```
/// assert_eq!(microw8::rgb(0x11, 0x22, 0x33), 0x332211);
/// ```
#[inline(always)]
pub const fn rgb(red: i32, green: i32, blue: i32) -> i32 {
    red | green << 8 | blue << 16
}

/// Where the default palette's ramps start. Each has 16 shades from dark to light, so `ramp::SAND + 15` is pale sand.
pub mod ramp {
    /// Teal to sky blue.
    pub const CYAN: i32 = 0;
    /// Blue.
    pub const BLUE: i32 = 16;
    /// Purple.
    pub const PURPLE: i32 = 32;
    /// Magenta.
    pub const MAGENTA: i32 = 48;
    /// Pink.
    pub const PINK: i32 = 64;
    /// Red.
    pub const RED: i32 = 80;
    /// Brown to sand.
    pub const SAND: i32 = 96;
    /// Olive to yellow.
    pub const YELLOW: i32 = 112;
    /// Yellowish green.
    pub const LIME: i32 = 128;
    /// Green.
    pub const GREEN: i32 = 144;
    /// Sea green.
    pub const MINT: i32 = 160;
    /// Grey.
    pub const GREY: i32 = 176;
}

/// How a sprite is copied: `Blit::OPAQUE.transparent(0).flip_x(true)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blit(i32);

impl Blit {
    /// Every pixel, the right way round.
    pub const OPAQUE: Self = Self(0);

    /// Skips the pixels of this colour.
    #[inline(always)]
    pub const fn transparent(self, color: i32) -> Self {
        Self(self.0 & !255 | 256 | color & 255)
    }

    /// Mirrors left and right, if `flip` is true.
    #[inline(always)]
    pub const fn flip_x(self, flip: bool) -> Self {
        Self(self.0 ^ (flip as i32) << 9)
    }

    /// Mirrors top and bottom, if `flip` is true.
    #[inline(always)]
    pub const fn flip_y(self, flip: bool) -> Self {
        Self(self.0 ^ (flip as i32) << 10)
    }
}

/// Draws a sprite, given as rows of colours, with its top left corner at `x`, `y`.
#[inline(always)]
pub fn blit_sprite<const W: usize, const H: usize>(sprite: &[[u8; W]; H], x: i32, y: i32, how: Blit) {
    // SAFETY: the call reads `W * H` bytes and writes the screen.
    unsafe { blit(sprite.as_ptr().cast(), const { size(W, H) }, x, y, how.0) }
}

/// Copies the screen at `x`, `y` into a sprite.
#[inline(always)]
pub fn grab_sprite<const W: usize, const H: usize>(sprite: &mut [[u8; W]; H], x: i32, y: i32, how: Blit) {
    // SAFETY: the call reads the screen and writes `W * H` bytes.
    unsafe { grab(sprite.as_mut_ptr().cast(), const { size(W, H) }, x, y, how.0) }
}

/// The platform's size word. Its clipping overflows when `y` is near `i32::MAX`, and would then let a sprite taller
/// than the screen reach past it.
#[inline(always)]
const fn size(width: usize, height: usize) -> i32 {
    assert!(matches!((width, height), (1..=0xffff, 1..=240)), "a sprite is 1 to 65,535 wide and 1 to 240 high");
    (if width == height { width } else { width | height << 16 }) as i32
}
