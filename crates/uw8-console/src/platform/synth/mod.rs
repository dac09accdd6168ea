//! `sndGes`, the four-voice synthesiser, and `playNote`.
//!
//! It makes 64 stereo samples at a time, in fixed point. All its state lies in the cart's memory, after its
//! registers, wherever the word at [`BASE_POINTER`] says; carts move it to run several or to plot its output.

mod filter;
mod oscillator;

use uw8_cart::api::memory;

use self::filter::Filter;
use self::oscillator::Oscillator;
use super::maths::pow;
use super::{Machine, span};
use crate::{Cause, SAMPLE_RATE};

const BASE_POINTER: usize = memory::SCRATCH.start as usize;
const VOICES: usize = 4;
/// Samples of one channel in a block.
const BLOCK: usize = 64;

// Offsets from the base. A voice has six registers: control, pulse width, note (two bytes), attack and decay,
// sustain and release.
const VOICE_REGISTERS: usize = 6;
const VOLUMES: usize = 24;
const FILTER_MODES: usize = 26;
const FILTER_CUTOFFS: usize = 28;
/// Eight bytes a voice: last control, whether in attack, level (two bytes), phase (four bytes).
const VOICE_STATES: usize = 32;
/// Two words a voice.
const FILTER_STATES: usize = 64;
const MIX: usize = 96;
const WAVE: usize = MIX + 2 * BLOCK * 4;
const END: usize = WAVE + BLOCK * 4;

// Bits of the control register. The top two choose the wave, and bits 2 and 3 the filter.
const GATE: u8 = 1;
const TRIGGER: u8 = 2;
const WIDE: u8 = 16;
const RING: u8 = 32;

/// Each voice's share of the left channel, in sixteenths.
const NARROW_PAN: [i32; VOICES] = [9, 7, 10, 6];
const WIDE_PAN: [i32; VOICES] = [11, 5, 13, 3];

/// The instruments that `playNote` plays until a cart sets its own.
const INSTRUMENTS: [[u8; VOICE_REGISTERS]; VOICES] = [
    [0x80, 0xc0, 0, 81, 0xa0, 0x50],
    [0xc4, 0x00, 0, 69, 0x60, 0x40],
    [0x44, 0xb0, 0, 69, 0x90, 0x43],
    [0x04, 0xf0, 0, 69, 0xa4, 0x44],
];

pub(super) fn boot(bytes: &mut [u8]) {
    bytes[BASE_POINTER..][..4].copy_from_slice(&memory::SOUND_REGISTERS.start.to_le_bytes());
    let registers = &mut bytes[span(memory::SOUND_REGISTERS)];
    registers[..VOLUMES].copy_from_slice(INSTRUMENTS.as_flattened());
    // Full volume, and two low-pass filters at note 100.
    registers[VOLUMES..FILTER_MODES].fill(0xff);
    registers[FILTER_MODES..FILTER_CUTOFFS].fill(1);
    registers[FILTER_CUTOFFS..].copy_from_slice([(100u16 << 8).to_le_bytes(); 2].as_flattened());
}

fn starts_block(index: i32) -> bool {
    index % (2 * BLOCK as i32) == 0
}

/// The work of [`sample`].
pub(super) fn work(index: i32) -> i64 {
    if starts_block(index) { 20_000 } else { 0 }
}

/// One sample: even indices are left and odd ones right.
pub(crate) fn sample(bytes: &mut [u8], index: i32) -> Result<f32, Cause> {
    let base = word(bytes, BASE_POINTER);
    if starts_block(index) {
        let chip = bytes.get_mut(base.cast_unsigned() as usize..).and_then(<[u8]>::first_chunk_mut);
        Chip(chip.ok_or(Cause::OutOfBounds)?).run_block();
    }
    let offset = index.rem_euclid(2 * BLOCK as i32) * 4;
    let rest = bytes.get(base.wrapping_add(offset).cast_unsigned() as usize..).filter(|rest| rest.len() >= MIX + 4);
    Ok(word(rest.ok_or(Cause::OutOfBounds)?, MIX) as f32 / 32768.0)
}

fn word(bytes: &[u8], at: usize) -> i32 {
    i32::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte]))
}

/// The frequency of a MIDI note with eight bits of fraction.
fn hertz(note: u16) -> f32 {
    440.0 * pow(2.0, (f32::from(note) - 69.0 * 256.0) / (12.0 * 256.0))
}

/// The registers, state and buffers.
struct Chip<'a>(&'a mut [u8; END]);

impl Chip<'_> {
    fn half(&self, at: usize) -> u16 {
        u16::from_le_bytes([self.0[at], self.0[at + 1]])
    }

    fn set_words(&mut self, at: usize, words: &[i32]) {
        for (place, word) in self.0[at..].as_chunks_mut().0.iter_mut().zip(words) {
            *place = word.to_le_bytes();
        }
    }

    fn pitch(&self, voice: usize) -> f32 {
        hertz(self.half(voice * VOICE_REGISTERS + 2))
    }

    fn oscillator(&self, voice: usize, pitch: f32) -> Oscillator {
        let step = (pitch * (65536.0 / SAMPLE_RATE as f32)) as i32;
        Oscillator { phase: word(self.0, VOICE_STATES + voice * 8 + 4), step }
    }

    fn run_block(&mut self) {
        let mut mix = [[0i32; 2]; BLOCK];
        for voice in 0..VOICES {
            let (control, pitch) = (self.0[voice * VOICE_REGISTERS], self.pitch(voice));
            let volume = self.0[VOLUMES + voice / 2] >> (voice % 2 * 4) & 15;
            let gain = self.advance_envelope(voice) * i32::from(volume) / 15;
            let wave = self.advance_wave(voice, pitch);
            self.set_words(WAVE, &wave);

            let filter = match usize::from(control >> 2 & 3) {
                0 => Filter::None,
                1 => Filter::gentle(pitch),
                shared => Filter::resonant(
                    self.0[FILTER_MODES + shared - 2],
                    hertz(self.half(FILTER_CUTOFFS + (shared - 2) * 2)),
                ),
            };
            let state_at = FILTER_STATES + voice * 8;
            let mut state = [word(self.0, state_at), word(self.0, state_at + 4)];
            let left = if control & WIDE == 0 { NARROW_PAN[voice] } else { WIDE_PAN[voice] };
            for (pair, level) in mix.iter_mut().zip(wave) {
                let level = filter.pass(&mut state, level.wrapping_mul(gain) >> 18);
                for (sum, share) in pair.iter_mut().zip([left, 16 - left]) {
                    *sum += level.wrapping_mul(share) >> 4;
                }
            }
            self.set_words(state_at, &state);
        }
        self.set_words(MIX, mix.as_flattened());
    }

    /// Moves a voice's level on by a block, and returns it. The attack is linear; decay and release are exponential.
    fn advance_envelope(&mut self, voice: usize) -> i32 {
        let (registers, state) = (voice * VOICE_REGISTERS, VOICE_STATES + voice * 8);
        let (control, attack_decay, sustain_release) =
            (self.0[registers], self.0[registers + 4], self.0[registers + 5]);
        let (changed, held) = (self.0[state] ^ control, control & GATE != 0);
        let (mut attacking, mut level) = (self.0[state + 1], i32::from(self.half(state + 2)));
        if changed & TRIGGER != 0 || held && changed & GATE != 0 {
            (attacking, level) = (1, 0);
        }
        let rate = |base: f32, slowness: u8| pow(base, (15 - slowness).into()) as i32;
        if attacking != 0 {
            level += 12 * rate(1.675, attack_decay & 15);
            if level >= 0xffff {
                (attacking, level) = (0, 0xffff);
            }
        } else {
            let (slowness, floor) = if held {
                (attack_decay >> 4, i32::from(sustain_release & 15) << 12)
            } else {
                (sustain_release >> 4, 0)
            };
            level = floor.max(level - ((8 * rate(1.5625, slowness) * (level + 8192)) >> 16));
        }
        let [low, high] = (level as u16).to_le_bytes();
        self.0[state..state + 4].copy_from_slice(&[control, attacking, low, high]);
        level
    }

    /// A block of a voice's wave, with ring modulation by the voice before it.
    fn advance_wave(&mut self, voice: usize, pitch: f32) -> [i32; BLOCK] {
        let (control, width) = (self.0[voice * VOICE_REGISTERS], self.0[voice * VOICE_REGISTERS + 1]);
        let oscillator = self.oscillator(voice, pitch);
        let mut wave = oscillator.wave(control >> 6, width.into());
        self.set_words(VOICE_STATES + voice * 8 + 4, &[oscillator.later(BLOCK as i32).phase]);
        if control & RING != 0 {
            let source = (voice + VOICES - 1) % VOICES;
            // A voice with a lower number has been advanced already.
            let rewind = if source < voice { -(BLOCK as i32) } else { 0 };
            self.oscillator(source, self.pitch(source)).later(rewind).modulate(&mut wave);
        }
        wave
    }
}

impl Machine<'_> {
    /// Note 0 releases. Notes 1 to 127 start and hold, and from 128 on they start and release at once.
    pub(super) fn play_note(&mut self, channel: i32, note: i32) -> Result<(), Cause> {
        let (voice, registers) = (channel.wrapping_mul(VOICE_REGISTERS as i32), memory::SOUND_REGISTERS.start);
        *self.byte(voice, registers)? &= !GATE;
        if note != 0 {
            *self.byte(voice, registers + 3)? = note as u8 & 127;
            *self.byte(voice, registers)? ^= if (0..128).contains(&note) { TRIGGER | GATE } else { TRIGGER };
        }
        Ok(())
    }
}
