//! The default palette: eleven ramps of a hue, one of grey, and 64 blends of sixteen fixed colours.

use std::sync::LazyLock;

use super::maths::cos;

/// Red, green, blue and the unused byte.
type Entry = [u8; 4];

const RAMP_LENGTH: usize = 16;
const HUES: usize = 11;
const RAMP_ENTRIES: usize = (HUES + 1) * RAMP_LENGTH;

/// GrafxKid's Sweetie 16.
const SWEETIE: [u32; 16] = [
    0x1a1c2c, 0x5d275d, 0xb13e53, 0xef7d57, 0xffcd75, 0xa7f070, 0x38b764, 0x257179, 0x29366f, 0x3b5dc9, 0x41a6f6,
    0x73eff7, 0xf4f4f4, 0x94b0c2, 0x566c86, 0x333c57,
];

pub(super) static DEFAULT: LazyLock<[Entry; 256]> = LazyLock::new(|| {
    let mut palette = [[0; 4]; 256];
    let (ramps, blends) = palette.split_at_mut(RAMP_ENTRIES);
    fill_ramps(ramps);
    fill_blends(blends);
    palette
});

/// Walks the channels from the last to the first. Each step turns the hue by almost a third, and a running mean
/// keeps neighbouring channels from drifting far apart.
#[expect(clippy::approx_constant, reason = "the colours depend on this very value")]
fn fill_ramps(entries: &mut [Entry]) {
    const PI: f32 = 3.1416;
    const HUE_STEP: f32 = PI / 1.5 - PI / ((HUES * RAMP_LENGTH) as f32 * 1.5);
    let mut mean = 0.0;
    for step in (1..entries.len() * 3).rev() {
        let (entry, channel) = (step / 3, step % 3);
        let light = (step % (RAMP_LENGTH * 3)) as f32 / (RAMP_LENGTH * 3) as f32;
        let wave = 0.4 - cos(step as f32 * HUE_STEP);
        let tint = wave.clamp(mean - 0.8, mean + 0.8) * (light + 0.05);
        let white = light * light * 0.8;
        let screened = (tint + white - tint * white).clamp(0.0, 1.0);
        entries[entry][channel] = (if entry < HUES * RAMP_LENGTH { screened } else { light } * 255.0) as u8;
        mean = (mean + wave) * 0.5;
    }
}

/// The upper half is Sweetie 16 with the means of neighbours between. Each entry below is three quarters of the mean
/// of the two at twice its index, so the colours repeat ever smaller and darker.
fn fill_blends(entries: &mut [Entry]) {
    let sweetie = |index: usize| (SWEETIE[index % 16] << 8).to_be_bytes();
    let mix = |a: Entry, b: Entry, eighths: u32| -> Entry {
        std::array::from_fn(|channel| ((u32::from(a[channel]) + u32::from(b[channel])) * eighths / 8) as u8)
    };
    entries[0] = sweetie(0);
    for index in (0..entries.len()).rev() {
        entries[index] = match index {
            32.. => mix(sweetie(index / 2), sweetie(index.div_ceil(2)), 4),
            _ => mix(entries[index * 2], entries[index * 2 + 1], 3),
        };
    }
}
