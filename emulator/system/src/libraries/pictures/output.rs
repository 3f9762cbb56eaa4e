//! Writes a decoded picture into guest memory, in the form that a title asks for.

use image::{DynamicImage, ImageBuffer, Rgba};

use crate::prelude::*;

/// The colour spaces that both libraries have.
pub const GRAY: u32 = 1;
pub const RGB: u32 = 2;
pub const RGBA: u32 = 10;
pub const ARGB: u32 = 20;
/// How many bytes a console copies in the time that it takes to decode one.
const DECODING_COST: u64 = 64;

/// The form in which a title wants its pixels.
#[derive(Clone, Copy)]
pub struct Output {
    pub width: u32,
    pub height: u32,
    /// How many of the file's pixels, each way, make one of these.
    pub scale: u32,
    /// For each component, its place in a pixel of red, green, blue and alpha, with gray last.
    pub components: &'static [usize],
    pub bytes_per_component: u32,
    pub fixed_alpha: Option<u16>,
    pub is_bottom_up: bool,
    /// A word that the title sets to stop decoding.
    pub stop: Ptr<Be32>,
}

impl Output {
    pub fn row_size(&self) -> u64 {
        u64::from(self.width) * self.components.len() as u64 * u64::from(self.bytes_per_component)
    }

    /// Red, green, blue, alpha and gray, with no floating point for hosts to disagree on.
    fn pixel(&self, image: &ImageBuffer<Rgba<u16>, Vec<u16>>, x: u32, y: u32) -> [u16; 5] {
        let (scale, mut sums, mut count) = (self.scale, [0; 4], 0);
        let square = (0..scale * scale).map(|at| (x * scale + at % scale, y * scale + at / scale));
        for pixel in square.filter_map(|(x, y)| image.get_pixel_checked(x, y)) {
            sums.iter_mut().zip(pixel.0).for_each(|(sum, sample)| *sum += u32::from(sample));
            count += 1;
        }
        let [red, green, blue, alpha] = sums.map(|sum| sum / count.max(1));
        let gray = (299 * red + 587 * green + 114 * blue) / 1000;
        [red, green, blue, self.fixed_alpha.map_or(alpha, u32::from), gray].map(|sample| sample as u16)
    }

    pub fn write(&self, system: &mut System, image: DynamicImage, start: u32, pitch: u32) -> CellResult {
        let image = image.into_rgba16();
        for y in 0..self.height {
            let mut bytes = Vec::with_capacity(self.row_size() as usize);
            for pixel in (0..self.width).map(|x| self.pixel(&image, x, y)) {
                for &at in self.components {
                    bytes.extend(pixel[at].to_be_bytes().into_iter().take(self.bytes_per_component as usize));
                }
            }
            system.memory.write(start + pitch * if self.is_bottom_up { self.height - 1 - y } else { y }, &bytes)?;
            system.charge_for_bytes(DECODING_COST * bytes.len() as u64);
        }
        Ok(())
    }
}

/// The components of a colour space.
pub fn components(space: u32) -> Option<&'static [usize]> {
    Some(match space {
        GRAY => &[4],
        RGB => &[0, 1, 2],
        RGBA => &[0, 1, 2, 3],
        ARGB => &[3, 0, 1, 2],
        _ => return None,
    })
}
