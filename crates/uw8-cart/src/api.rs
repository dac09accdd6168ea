//! The MicroW8 0.4.1 platform as one table: the memory map, and each call's name, type and effects.
//!
//! A call's position in [`FUNCTIONS`] is its function index in the base module.

use std::ops::Range;

/// Screen width in pixels.
pub const WIDTH: u32 = 320;
/// Screen height in pixels.
pub const HEIGHT: u32 = 240;
/// Function imports of the base module. Those past [`FUNCTIONS`] are named `reserved<index>` and do nothing.
pub const FUNCTION_IMPORTS: u32 = 64;
/// Global imports of the base module: immutable `i32` zeros named `g_reserved<index>`.
pub const GLOBAL_IMPORTS: u32 = 16;
/// The most parameters that a type of the base module has.
pub const MAX_BASE_PARAMS: usize = 7;

/// The memory map.
pub mod memory {
    use super::Range;

    /// Bytes of memory: four pages.
    pub const SIZE: u32 = 0x40000;
    /// User memory below the registers.
    pub const LOW_USER: Range<u32> = 0..0x40;
    /// Milliseconds since the start.
    pub const CLOCK: Range<u32> = 0x40..0x44;
    /// The gamepad word, then the word that holds the frame counter during `upd`.
    pub const INPUT: Range<u32> = 0x44..0x4c;
    /// The gamepad word alone.
    pub const GAMEPAD: Range<u32> = 0x44..0x48;
    /// The registers that are copied to the sound instance after each frame.
    pub const SOUND_REGISTERS: Range<u32> = 0x50..0x70;
    /// One palette index a pixel.
    pub const SCREEN: Range<u32> = 0x78..0x12c78;
    /// Working space of the synthesiser and of text output.
    pub const SCRATCH: Range<u32> = 0x12c78..0x13000;
    /// 256 colours of four bytes: red, green, blue, unused.
    pub const PALETTE: Range<u32> = 0x13000..0x13400;
    /// 256 glyphs of eight rows.
    pub const FONT: Range<u32> = 0x13400..0x13c00;
    /// The main stretch of user memory.
    pub const USER: Range<u32> = 0x14000..SIZE;
    /// Every address.
    pub const ALL: Range<u32> = 0..SIZE;
}

/// A value type that platform calls and base types use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `i32`
    I32,
    /// `f32`
    F32,
}

/// What a platform call takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// An `f32`.
    Float,
    /// An `i32` of which only this many low bits matter.
    Int(u8),
}

impl Param {
    /// The parameter's value type.
    pub fn ty(self) -> Type {
        match self {
            Self::Float => Type::F32,
            Self::Int(_) => Type::I32,
        }
    }
}

/// State that a platform call can read or change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// These addresses.
    Memory(Range<u32>),
    /// The addresses that the call's arguments lead to.
    Pointee(Pointee),
    /// The random generator.
    Random,
    /// Cursor, colours, scale and mode of text output.
    Text,
    /// The debug console.
    Log,
}

/// Memory that a call finds through its arguments. Addresses wrap, so one that is not in memory may lead anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    /// From the first argument up to and including a zero.
    String,
    /// [`sprite_bytes`] from the first argument, or anything if the position is beyond [`SPRITE_RANGE`].
    Sprite,
    /// The [`VOICE_BYTES`] sound registers of the channel in the first argument.
    Voice,
}

/// How far from the screen's corner a sprite can be before its clipping overflows.
pub const SPRITE_RANGE: i32 = 1 << 30;
/// The sound registers of one channel.
pub const VOICE_BYTES: i32 = 6;

/// The bytes of a sprite with this `size` argument, if it is a plain one.
pub fn sprite_bytes(size: i32) -> Option<i32> {
    let (width, height) = (size & 0xffff, size >> 16);
    match height {
        ..0 => None,
        0 => width.checked_mul(width),
        _ => width.checked_mul(height),
    }
}

/// One platform call.
#[derive(Debug)]
pub struct Function {
    /// Its import name in `env`.
    pub name: &'static str,
    /// Its parameters.
    pub params: &'static [Param],
    /// Its result.
    pub result: Option<Type>,
    /// Everything that it may read.
    pub reads: &'static [Place],
    /// Everything that it may change.
    pub writes: &'static [Place],
    /// Whether some arguments make it trap.
    pub traps: bool,
    /// The nominal cost of a call, in the units of [`crate::work`].
    pub work: u32,
}

const F: Param = Param::Float;
const I: Param = Param::Int(32);
const COLOR: Param = Param::Int(8);
const BUTTON: Param = Param::Int(5);
const INT: Option<Type> = Some(Type::I32);
const FLOAT: Option<Type> = Some(Type::F32);

const RANDOM: &[Place] = &[Place::Random];
const TEXT: &[Place] = &[Place::Text];
const SCREEN: &[Place] = &[Place::Memory(memory::SCREEN)];
const INPUT: &[Place] = &[Place::Memory(memory::INPUT)];
const ANY_MEMORY: &[Place] = &[Place::Memory(memory::ALL)];
const VOICE: &[Place] = &[Place::Pointee(Pointee::Voice)];
/// Where clipping overflows, either side of the copy may be any address.
const SPRITE_AND_SCREEN: &[Place] = &[Place::Pointee(Pointee::Sprite), Place::Memory(memory::SCREEN)];
/// Control codes ring the bell, scroll the screen, and are put together in the scratch space.
const PRINTER_MEMORY: Place = Place::Memory(memory::SOUND_REGISTERS.start..memory::FONT.end);
const PRINT_READS: &[Place] = &[Place::Text, PRINTER_MEMORY];
const PRINT_WRITES: &[Place] =
    &[Place::Text, Place::Log, Place::Memory(memory::SOUND_REGISTERS.start..memory::SCRATCH.end)];

const fn call(name: &'static str, params: &'static [Param], result: Option<Type>, work: u32) -> Function {
    Function { name, params, result, reads: &[], writes: &[], traps: false, work }
}

impl Function {
    /// The memory that it finds through its arguments.
    pub fn pointee(&self) -> Option<Pointee> {
        self.reads.iter().chain(self.writes).find_map(|place| match place {
            Place::Pointee(pointee) => Some(*pointee),
            _ => None,
        })
    }

    const fn reading(self, reads: &'static [Place]) -> Self {
        Self { reads, ..self }
    }

    const fn writing(self, writes: &'static [Place]) -> Self {
        Self { writes, ..self }
    }

    const fn trapping(self) -> Self {
        Self { traps: true, ..self }
    }
}

/// Every named platform call, in the order of the base module's imports.
pub const FUNCTIONS: [Function; 36] = [
    call("sin", &[F], FLOAT, 100),
    call("cos", &[F], FLOAT, 100),
    call("tan", &[F], FLOAT, 140),
    call("asin", &[F], FLOAT, 100),
    call("acos", &[F], FLOAT, 100),
    call("atan", &[F], FLOAT, 100),
    call("atan2", &[F, F], FLOAT, 160),
    call("pow", &[F, F], FLOAT, 200),
    call("log", &[F], FLOAT, 100),
    call("fmod", &[F, F], FLOAT, 28),
    call("random", &[], INT, 30).reading(RANDOM).writing(RANDOM),
    call("randomf", &[], FLOAT, 40).reading(RANDOM).writing(RANDOM),
    call("randomSeed", &[I], None, 60).writing(RANDOM),
    call("cls", &[COLOR], None, 20_000).writing(&[Place::Text, Place::Memory(memory::SCREEN)]),
    call("setPixel", &[I, I, COLOR], None, 28).writing(SCREEN),
    call("getPixel", &[I, I], INT, 28).reading(SCREEN),
    call("hline", &[I, I, I, COLOR], None, 150).writing(SCREEN),
    call("rectangle", &[F, F, F, F, COLOR], None, 600).writing(SCREEN).trapping(),
    call("circle", &[F, F, F, COLOR], None, 600).writing(SCREEN).trapping(),
    call("line", &[F, F, F, F, COLOR], None, 800).writing(SCREEN).trapping(),
    call("time", &[], FLOAT, 20).reading(&[Place::Memory(memory::CLOCK)]),
    call("isButtonPressed", &[BUTTON], INT, 16).reading(INPUT),
    call("isButtonTriggered", &[BUTTON], INT, 20).reading(INPUT),
    call("printChar", &[I], None, 3000).reading(PRINT_READS).writing(PRINT_WRITES),
    call("printString", &[I], None, 20_000)
        .reading(&[Place::Text, PRINTER_MEMORY, Place::Pointee(Pointee::String)])
        .writing(PRINT_WRITES)
        .trapping(),
    call("printInt", &[I], None, 9000).reading(PRINT_READS).writing(PRINT_WRITES),
    call("setTextColor", &[COLOR], None, 10).writing(TEXT),
    call("setBackgroundColor", &[COLOR], None, 10).writing(TEXT),
    call("setCursorPosition", &[I, I], None, 20).reading(TEXT).writing(TEXT),
    call("rectangleOutline", &[F, F, F, F, COLOR], None, 800).writing(SCREEN).trapping(),
    call("circleOutline", &[F, F, F, COLOR], None, 1000).writing(SCREEN).trapping(),
    call("exp", &[F], FLOAT, 100),
    call("playNote", &[I, I], None, 30).reading(VOICE).writing(VOICE).trapping(),
    call("sndGes", &[I], FLOAT, 300).reading(ANY_MEMORY).writing(ANY_MEMORY).trapping(),
    call("blitSprite", &[I, I, I, I, Param::Int(11)], None, 3000)
        .reading(SPRITE_AND_SCREEN)
        .writing(SPRITE_AND_SCREEN)
        .trapping(),
    call("grabSprite", &[I, I, I, I, Param::Int(11)], None, 3000)
        .reading(SPRITE_AND_SCREEN)
        .writing(SPRITE_AND_SCREEN)
        .trapping(),
];

/// The base module's index of the call with this import name.
pub const fn index_of(name: &str) -> Option<u32> {
    let mut index = 0;
    while index < FUNCTIONS.len() {
        let (known, name) = (FUNCTIONS[index].name.as_bytes(), name.as_bytes());
        let mut same = 0;
        while same < known.len() && same < name.len() && known[same] == name[same] {
            same += 1;
        }
        if same == known.len() && same == name.len() {
            return Some(index as u32);
        }
        index += 1;
    }
    None
}

/// The index of the base type that takes `floats` `f32`s and then `ints` `i32`s, if there is one.
pub fn base_type(floats: usize, ints: usize, result: Option<Type>) -> Option<u32> {
    let params = floats + ints;
    let result = match result {
        None => 0,
        Some(Type::I32) => 1,
        Some(Type::F32) => 2,
    };
    (params <= MAX_BASE_PARAMS).then(|| ((params * (params + 1) / 2 + floats) * 3 + result) as u32)
}
