//! A texture as it lies in guest memory.

use super::format::Format;
use crate::stage::keys::{Shape, Wrap};

/// All that a decoded image depends on, besides the texture's bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Texture {
    pub format: Format,
    pub shape: Shape,
    pub size: [u32; 3],
    pub levels: u32,
    /// `None` if it is swizzled, or compressed and tightly packed.
    pub pitch: Option<u32>,
    pub wraps: [Wrap; 3],
    pub border: u32,
    pub remap: u32,
    /// Bit sets of channels, from red in bit 0 to alpha in bit 3.
    pub signed: u32,
    pub gamma: u32,
    /// 128 stands for zero.
    pub biased: bool,
}

/// One level of a texture in guest memory.
pub struct Level {
    pub size: [u32; 3],
    /// From the start of a face.
    pub offset: u64,
    /// The bytes from one row of texels or blocks to the next, and the number of rows in a slice.
    pub pitch: u64,
    pub rows: u64,
    /// Up to the end of its last row.
    length: u64,
}

impl Texture {
    pub fn is_wide(&self) -> bool {
        self.format.is_wide() || self.signed != 0 || self.gamma != 0 || self.biased
    }

    pub fn is_swizzled(&self) -> bool {
        self.pitch.is_none() && !self.format.is_compressed()
    }

    pub fn faces(&self) -> u32 {
        if self.shape == Shape::Cube { 6 } else { 1 }
    }

    pub fn each_level(&self) -> impl Iterator<Item = Level> {
        (0..self.levels).scan(0, |next, level| {
            let size = self.size.map(|side| (side >> level).max(1));
            let [width, height, depth] =
                size.map(|side| u64::from(if self.is_swizzled() { side.next_power_of_two() } else { side }));
            let (block, bytes) = self.format.block();
            let (row, rows) = (width.div_ceil(block[0]) * bytes, height.div_ceil(block[1]));
            let pitch = self.pitch.map_or(row, u64::from);
            let offset = std::mem::replace(next, *next + pitch * rows * depth);
            Some(Level { size, offset, pitch, rows, length: pitch * (rows * depth - 1) + row })
        })
    }

    /// The bytes from one face of a cube to the next.
    pub fn face_stride(&self) -> u64 {
        let packed: u64 = self.each_level().map(|level| level.pitch * level.rows).sum();
        if self.pitch.is_some() { packed } else { packed.next_multiple_of(128) }
    }

    pub fn length(&self) -> u64 {
        let face = self.each_level().map(|level| level.offset + level.length).max().unwrap_or(0);
        if self.shape == Shape::Cube { 5 * self.face_stride() + face } else { face }
    }
}
