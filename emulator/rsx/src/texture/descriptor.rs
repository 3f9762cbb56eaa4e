//! Reads a texture unit's registers.

use std::array::from_fn;

use super::{format::Format, layout::Texture};
use crate::{
    Fault, Location,
    bits::Bits,
    error::invalid,
    method::{TEXTURE_PITCHES, TEXTURES, VERTEX_TEXTURES},
    registers::Registers,
    stage::keys::{Beyond, Comparison, Filter, SamplerKey, Shape, Wrap},
};

/// A bit of the control word.
const ENABLED: u32 = 31;
const IDENTITY_REMAP: u32 = 0xaae4;
const MAX_SIDE: u32 = 4096;
const MAX_VOLUME_SIDE: u32 = 512;
/// Bounds a decoded image, since a pitch of zero lets a few bytes stand for any number of texels.
const MAX_TEXELS: u32 = 1 << 25;

pub struct Unit {
    pub location: Location,
    pub offset: u32,
    pub texture: Texture,
    pub sampler: SamplerKey,
    /// The bias, the lowest and the highest level of detail.
    pub detail: [f32; 3],
}

/// A fragment texture unit's registers.
struct Words {
    offset: u32,
    layout: u32,
    wrap: u32,
    control: u32,
    remap: u32,
    filter: u32,
    sides: u32,
    border: u32,
    depth_and_pitch: u32,
}

impl Unit {
    /// `None` if the unit is off.
    pub fn fragment(registers: &Registers, unit: u32) -> Result<Option<Self>, Fault> {
        let [offset, layout, wrap, control, remap, filter, sides, border] = registers.run(TEXTURES + 32 * unit);
        if control.bit(ENABLED) && !layout.bit(3) {
            return Err(Fault::Unsupported("a texture with its own border texels"));
        }
        let depth_and_pitch = registers[TEXTURE_PITCHES + 4 * unit];
        Self::read(&Words { offset, layout, wrap, control, remap, filter, sides, border, depth_and_pitch })
    }

    /// A vertex texture is never filtered or remapped.
    pub fn vertex(registers: &Registers, unit: u32) -> Result<Option<Self>, Fault> {
        const ANISOTROPY: u32 = 0x70;
        const REPEAT_R: u32 = 1 << 16;
        const NEAREST_TEXEL_AND_LEVEL: u32 = 0x103_0000;
        let [offset, layout, wrap, control, depth_and_pitch, bias, sides, border] =
            registers.run(VERTEX_TEXTURES + 32 * unit);
        Self::read(&Words {
            offset,
            layout,
            wrap: wrap & 0xf0f | REPEAT_R,
            control: control & !ANISOTROPY,
            remap: IDENTITY_REMAP,
            filter: bias.field(0, 13) | NEAREST_TEXEL_AND_LEVEL,
            sides,
            border,
            depth_and_pitch,
        })
    }

    fn read(words: &Words) -> Result<Option<Self>, Fault> {
        let [_, width] = words.sides.halves();
        if !words.control.bit(ENABLED) || width == 0 {
            return Ok(None);
        }
        let texture = words.texture()?;
        let last_level = (texture.levels - 1) as f32;
        let [lowest, highest] = [19, 7].map(|shift| (words.control.field(shift, 12) as f32 / 256.0).min(last_level));
        let bias = ((words.filter << 19) as i32 >> 19) as f32 / 256.0;
        Ok(Some(Self {
            location: Location::from_bit(words.layout.bit(1)),
            offset: words.offset,
            texture,
            sampler: words.sampler(&texture)?,
            detail: [bias, lowest, highest],
        }))
    }
}

impl Words {
    fn texture(&self) -> Result<Texture, Fault> {
        let [height, width] = self.sides.halves();
        let (shape, size) = match (self.layout.field(4, 4), self.layout.bit(2)) {
            (1, _) => (Shape::Line, [width, 1, 1]),
            (2, false) => (Shape::Plane, [width, height, 1]),
            (2, true) => (Shape::Cube, [width, height, 1]),
            (3, _) => (Shape::Volume, [width, height, self.depth_and_pitch >> 20]),
            (other, _) => return invalid("number of texture dimensions", other),
        };
        let longest = size.into_iter().max().unwrap_or(1);
        if size.contains(&0) || longest > if shape == Shape::Volume { MAX_VOLUME_SIDE } else { MAX_SIDE } {
            return invalid("texture size", self.sides);
        }
        let format = Format::from_number(self.layout.field(8, 5))?;
        let wraps = from_fn(|axis| match shape {
            Shape::Cube => Wrap { beyond: Beyond::Edge, mirror_once: false },
            _ => wrap_mode(if axis < shape.coordinates() { self.wrap.field(8 * axis as u32, 4) } else { 1 }),
        });
        let (is_linear, pitch) = (self.layout.bit(13), self.depth_and_pitch.field(0, 20));
        let texture = Texture {
            format,
            shape,
            size,
            levels: self.layout.field(16, 4).clamp(1, longest.ilog2() + 1),
            pitch: (is_linear && (pitch != 0 || !format.is_compressed())).then_some(pitch),
            wraps,
            border: self.border,
            remap: self.remap.field(0, 17),
            signed: self.filter >> 29 | self.filter.field(28, 1) << 3,
            gamma: self.wrap.field(20, 4),
            biased: self.wrap.bit(12),
        };
        if size.iter().product::<u32>() * texture.faces() > MAX_TEXELS {
            return Err(Fault::Unsupported("a texture of more than 33,554,432 texels"));
        }
        Ok(texture)
    }

    fn sampler(&self, texture: &Texture) -> Result<SamplerKey, Fault> {
        let (minify, mipmap) = match self.filter.field(16, 3) {
            1 => (Filter::Nearest, None),
            3 => (Filter::Nearest, Some(Filter::Nearest)),
            4 => (Filter::Linear, Some(Filter::Nearest)),
            5 => (Filter::Nearest, Some(Filter::Linear)),
            6 => (Filter::Linear, Some(Filter::Linear)),
            2 | 7 => (Filter::Linear, None),
            other => return invalid("texture filter", other),
        };
        let anisotropy = [1, 2, 4, 6, 8, 10, 12, 16][self.control.field(4, 3) as usize];
        // The register lists the comparisons with less and greater the other way round.
        let shadow = (self.wrap.field(28, 3) as u8).reverse_bits() >> 5;
        Ok(SamplerKey {
            shape: texture.shape,
            wide: texture.is_wide(),
            normalized: !self.layout.bit(14),
            wraps: texture.wraps,
            minify,
            magnify: if self.filter.field(24, 3) == 1 { Filter::Nearest } else { Filter::Linear },
            mipmap: mipmap.filter(|_| texture.levels > 1),
            anisotropy: if texture.shape == Shape::Plane { anisotropy } else { 1 },
            shadow: (texture.format.is_depth() && shadow != 0).then_some(Comparison(shadow)),
        })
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
