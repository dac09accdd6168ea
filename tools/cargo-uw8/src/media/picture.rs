//! Pictures as PNG files.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use png::{ColorType, Compression, Transformations};
use uw8_cart::api;
use uw8_console::{Frame, Rgb};

use crate::{files, output};

/// The screen's width.
pub const WIDTH: usize = api::WIDTH as usize;
/// The screen's height.
pub const HEIGHT: usize = api::HEIGHT as usize;
/// The most that a picture may be enlarged, when written or read.
pub const MAX_SCALE: usize = 16;

/// A picture in true colour.
#[derive(Clone)]
pub struct Bitmap {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// Row by row.
    pub pixels: Vec<Rgb>,
}

impl From<&Frame> for Bitmap {
    fn from(frame: &Frame) -> Self {
        Self { width: WIDTH, height: HEIGHT, pixels: frame.colors().collect() }
    }
}

impl Bitmap {
    /// Decodes a PNG of any colour type, and ignores its transparency.
    pub fn decode(png: &[u8]) -> Result<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        let (max_width, max_height) = (WIDTH * MAX_SCALE, HEIGHT * MAX_SCALE);
        ensure!(width <= max_width && height <= max_height, "it is {width}x{height}, past {max_width}x{max_height}");
        let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
        let channels = reader.next_frame(&mut bytes)?.color_type.samples();
        let color = |pixel: &[u8]| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]);
        Ok(Self { width, height, pixels: bytes.chunks_exact(channels).map(color).collect() })
    }

    /// Reads a picture of the screen at any whole-number scale, and returns it at scale 1.
    pub fn read_screen(path: &Path) -> Result<Self> {
        let Self { width, height, pixels } =
            Self::decode(&files::read(path)?).with_context(|| format!("cannot read {} as a PNG", path.display()))?;
        let scale = width / WIDTH;
        ensure!(
            (width, height) == (WIDTH * scale, HEIGHT * scale),
            "{} is {width}x{height}; crop it to the screen, which is {WIDTH}x{HEIGHT} or a whole multiple of that",
            path.display()
        );
        let rows = pixels.chunks(width).skip(scale / 2).step_by(scale);
        let pixels = rows.flat_map(|row| row.iter().skip(scale / 2).step_by(scale)).copied().collect();
        Ok(Self { width: WIDTH, height: HEIGHT, pixels })
    }

    /// Writes a PNG.
    pub fn write(&self, path: &Path, scale: usize) -> Result<()> {
        let pixels = enlarge(&self.pixels, self.width, scale);
        write_png(path, [self.width * scale, self.height * scale], None, pixels.as_flattened(), Compression::default())
    }
}

/// Writes a frame as an indexed PNG with the cart's whole palette.
pub fn write_frame(frame: &Frame, path: &Path, scale: usize) -> Result<()> {
    write_frame_with(frame, path, scale, Compression::default())
}

/// The same, with a choice between a small file and a quick one.
pub fn write_frame_with(frame: &Frame, path: &Path, scale: usize, compression: Compression) -> Result<()> {
    let pixels = enlarge(&frame.pixels, WIDTH, scale);
    write_png(path, [WIDTH * scale, HEIGHT * scale], Some(frame.palette.as_flattened()), &pixels, compression)
}

fn write_png(
    path: &Path,
    [width, height]: [usize; 2],
    palette: Option<&[u8]>,
    bytes: &[u8],
    compression: Compression,
) -> Result<()> {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width as u32, height as u32);
    encoder.set_compression(compression);
    encoder.set_color(if palette.is_some() { ColorType::Indexed } else { ColorType::Rgb });
    if let Some(palette) = palette {
        encoder.set_palette(palette);
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()?;
    output::PNG.write(path, png)
}

/// Makes each pixel a square of `scale` pixels.
pub fn enlarge<T: Copy>(pixels: &[T], width: usize, scale: usize) -> Vec<T> {
    if scale == 1 {
        return pixels.to_vec();
    }
    let mut large = Vec::with_capacity(pixels.len() * scale * scale);
    for row in pixels.chunks(width) {
        let start = large.len();
        large.extend(row.iter().flat_map(|&pixel| std::iter::repeat_n(pixel, scale)));
        (1..scale).for_each(|_| large.extend_from_within(start..start + width * scale));
    }
    large
}
