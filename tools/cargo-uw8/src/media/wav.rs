//! Sound as WAV files of 32-bit floats, which keep every sample as the cart made it.

use std::io::{BufWriter, Cursor, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};
use uw8_console::SAMPLE_RATE;

use crate::files;

const FORMAT: WavSpec =
    WavSpec { channels: 2, sample_rate: SAMPLE_RATE, bits_per_sample: 32, sample_format: SampleFormat::Float };

/// Writes stretches of samples as they come.
pub fn write(file: impl Write + Seek, stretches: impl IntoIterator<Item = Result<Vec<f32>>>) -> Result<()> {
    let mut writer = WavWriter::new(BufWriter::with_capacity(1 << 18, file), FORMAT)?;
    for samples in stretches {
        samples?.into_iter().try_for_each(|sample| writer.write_sample(sample))?;
    }
    Ok(writer.finalize()?)
}

/// Reads a file such as [`write`] makes.
pub fn read(path: &Path) -> Result<Vec<f32>> {
    let decode = |bytes| {
        let reader = WavReader::new(Cursor::new(bytes))?;
        ensure!(reader.spec() == FORMAT, "it must be stereo, {SAMPLE_RATE} Hz, 32-bit float");
        Ok(reader.into_samples().collect::<Result<_, _>>()?)
    };
    decode(files::read(path)?).with_context(|| format!("cannot read {} as a WAV file", path.display()))
}
