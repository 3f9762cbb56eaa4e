//! Reads a texture unit's registers.

use std::array::from_fn;

use super::format::Format;
use crate::{
    Fault, Location,
    bits::Bits,
    error::invalid,
    method::{TEXTURE_PITCHES, TEXTURES, VERTEX_TEXTURES},
    registers::Registers,
    stage::keys::{Beyond, Comparison, Filter, SamplerKey, Shape, Wrap},
};

const IDENTITY_REMAP: u32 = 0xaae4;
const MAX_SIDE: u32 = 4096;
const MAX_VOLUME_SIDE: u32 = 512;
/// Bounds a decoded image, since a pitch of zero lets a few bytes stand for any number of texels.
const MAX_TEXELS: u32 = 1 << 25;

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

pub struct Unit {
    pub location: Location,
    pub offset: u32,
    pub texture: Texture,
    pub sampler: SamplerKey,
    /// The bias, the lowest and the highest level of detail.
    pub detail: [f32; 3],
}

impl Unit {
    /// `None` if the unit is off.
    pub fn fragment(registers: &Registers, unit: u32) -> Result<Option<Self>, Fault> {
        let words: [u32; 8] = registers.run(TEXTURES + 32 * unit);
        if words[3].bit(31) && !words[1].bit(3) {
            return Err(Fault::Unsupported("a texture with its own border texels"));
        }
        Self::read(words, registers[TEXTURE_PITCHES + 4 * unit])
    }

    /// A vertex texture is never filtered or remapped.
    pub fn vertex(registers: &Registers, unit: u32) -> Result<Option<Self>, Fault> {
        let [offset, format, wrap, control, pitch, bias, size, border] = registers.run(VERTEX_TEXTURES + 32 * unit);
        Self::read(
            [
                offset,
                format,
                wrap & 0xf0f | 0x1_0000,
                control & !0x70,
                IDENTITY_REMAP,
                bias & 0x1fff | 0x103_0000,
                size,
                border,
            ],
            pitch,
        )
    }

    fn read(
        [offset, layout, wrap, control, remap, filter, sides, border]: [u32; 8],
        depth_and_pitch: u32,
    ) -> Result<Option<Self>, Fault> {
        let [height, width] = sides.halves();
        if !control.bit(31) || width == 0 {
            return Ok(None);
        }
        let (shape, size) = match (layout.field(4, 4), layout.bit(2)) {
            (1, _) => (Shape::Line, [width, 1, 1]),
            (2, false) => (Shape::Plane, [width, height, 1]),
            (2, true) => (Shape::Cube, [width, height, 1]),
            (3, _) => (Shape::Volume, [width, height, depth_and_pitch >> 20]),
            (other, _) => return invalid("number of texture dimensions", other),
        };
        let longest = size.into_iter().max().unwrap_or(1);
        if size.contains(&0) || longest > if shape == Shape::Volume { MAX_VOLUME_SIDE } else { MAX_SIDE } {
            return invalid("texture size", sides);
        }
        let format = Format::from_number(layout.field(8, 5))?;
        let (minify, mipmap) = match filter.field(16, 3) {
            1 => (Filter::Nearest, None),
            3 => (Filter::Nearest, Some(Filter::Nearest)),
            4 => (Filter::Linear, Some(Filter::Nearest)),
            5 => (Filter::Nearest, Some(Filter::Linear)),
            6 => (Filter::Linear, Some(Filter::Linear)),
            2 | 7 => (Filter::Linear, None),
            other => return invalid("texture filter", other),
        };
        let levels = layout.field(16, 4).clamp(1, longest.ilog2() + 1);
        let wraps = from_fn(|axis| match shape {
            Shape::Cube => Wrap { beyond: Beyond::Edge, mirror_once: false },
            _ => wrap_mode(if axis < shape.coordinates() { wrap.field(8 * axis as u32, 4) } else { 1 }),
        });
        let pitch = depth_and_pitch.field(0, 20);
        let texture = Texture {
            format,
            shape,
            size,
            levels,
            pitch: (layout.bit(13) && (pitch != 0 || !format.is_compressed())).then_some(pitch),
            wraps,
            border,
            remap: remap & 0x1_ffff,
            signed: filter >> 29 | filter.field(28, 1) << 3,
            gamma: wrap.field(20, 4),
            biased: wrap.bit(12),
        };
        if size.iter().product::<u32>() * texture.faces() > MAX_TEXELS {
            return Err(Fault::Unsupported("a texture of more than 33,554,432 texels"));
        }
        // The register lists the comparisons with less and greater the other way round.
        let shadow = (wrap.field(28, 3) as u8).reverse_bits() >> 5;
        let sampler = SamplerKey {
            shape,
            wide: texture.is_wide(),
            normalized: !layout.bit(14),
            wraps,
            minify,
            magnify: if filter.field(24, 3) == 1 { Filter::Nearest } else { Filter::Linear },
            mipmap: mipmap.filter(|_| levels > 1),
            anisotropy: if shape == Shape::Plane {
                [1, 2, 4, 6, 8, 10, 12, 16][control.field(4, 3) as usize]
            } else {
                1
            },
            shadow: (format.is_depth() && shadow != 0).then_some(Comparison(shadow)),
        };
        let [lowest, highest] = [19, 7].map(|shift| (control.field(shift, 12) as f32 / 256.0).min((levels - 1) as f32));
        let bias = ((filter << 19) as i32 >> 19) as f32 / 256.0;
        Ok(Some(Self {
            location: Location::from_bit(layout.bit(1)),
            offset,
            texture,
            sampler,
            detail: [bias, lowest, highest],
        }))
    }
}

fn wrap_mode(number: u32) -> Wrap {
    let beyond = match number {
        2 => Beyond::Mirror,
        3 | 6 => Beyond::Edge,
        4 | 7 => Beyond::Border,
        5 | 8 => Beyond::HalfBorder,
        _ => Beyond::Repeat,
    };
    Wrap { beyond, mirror_once: (6..=8).contains(&number) }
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
