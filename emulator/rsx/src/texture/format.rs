//! Texel formats, and the conversions between a texel in memory and the one that a program gets.

use std::array::from_fn;

use super::descriptor::Texture;
use crate::{
    Fault,
    bits::Bits,
    error::invalid,
    lanes::{Float, Native, half_to_float, math},
    stage::keys::DepthFormat,
};

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    B8, A1R5G5B5, A4R4G4B4, R5G6B5, A8R8G8B8, G8B8, R6G5B5, R5G5B5A1, D1R5G5B5, D8R8G8B8, Hilo8,
    Dxt1, Dxt3, Dxt5,
    /// Two texels share their green and blue.
    B8R8G8R8, R8B8R8G8,
    Depth(DepthFormat), X16, Y16X16, SignedHilo8, Half2, Half4, Float1, Float4,
}

const OPAQUE: u32 = 0xff00_0000;

impl Format {
    #[rustfmt::skip]
    pub fn from_number(number: u32) -> Result<Self, Fault> {
        use Format::*;
        Ok(match number {
            1 => B8, 2 => A1R5G5B5, 3 => A4R4G4B4, 4 => R5G6B5, 5 => A8R8G8B8, 6 => Dxt1, 7 => Dxt3, 8 => Dxt5,
            11 => G8B8, 13 => B8R8G8R8, 14 => R8B8R8G8, 15 => R6G5B5,
            16..=19 => Depth(DepthFormat { stencil: number < 18, float: number.bit(0) }),
            20 => X16, 21 => Y16X16, 23 => R5G5B5A1, 24 => Hilo8, 25 => SignedHilo8,
            26 => Half4, 27 => Float4, 28 => Float1, 29 => D1R5G5B5, 30 => D8R8G8B8, 31 => Half2,
            _ => return invalid("texture format", number),
        })
    }

    /// The width and height of the smallest piece that is stored whole, and its bytes.
    pub fn block(self) -> ([u64; 2], u64) {
        use Format::*;
        match self {
            Dxt1 => ([4, 4], 8),
            Dxt3 | Dxt5 => ([4, 4], 16),
            B8R8G8R8 | R8B8R8G8 => ([2, 1], 4),
            B8 => ([1, 1], 1),
            A8R8G8B8 | D8R8G8B8 | Y16X16 | Half2 | Float1 | Depth(DepthFormat { stencil: true, .. }) => ([1, 1], 4),
            Half4 => ([1, 1], 8),
            Float4 => ([1, 1], 16),
            _ => ([1, 1], 2),
        }
    }

    pub fn is_compressed(self) -> bool {
        self.block().0 != [1, 1]
    }

    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth(_))
    }

    /// Whether four bytes are too few for its texels.
    pub fn is_wide(self) -> bool {
        use Format::*;
        matches!(self, Depth(_) | X16 | Y16X16 | SignedHilo8 | Half2 | Half4 | Float1 | Float4)
    }

    /// Turns a row of a narrow format's texels into A8R8G8B8.
    pub fn to_argb(self, texels: &mut [u32]) {
        fn each(texels: &mut [u32], convert: impl Fn(u32) -> u32) {
            texels.iter_mut().for_each(|texel| *texel = convert(*texel));
        }
        match self {
            Self::B8 => each(texels, |texel| OPAQUE | (texel * 0x1_0101)),
            Self::A1R5G5B5 => each(texels, argb_from_1555),
            Self::D1R5G5B5 => each(texels, |texel| OPAQUE | argb_from_1555(texel)),
            Self::R5G5B5A1 => each(texels, |texel| argb_from_1555((texel as u16).rotate_right(1).into())),
            Self::A4R4G4B4 => each(texels, |texel| argb(texel, [4, 4, 4, 4])),
            Self::R5G6B5 => each(texels, argb_from_565),
            Self::R6G5B5 => each(texels, |texel| argb(texel, [5, 5, 6, 0])),
            Self::D8R8G8B8 => each(texels, |texel| OPAQUE | texel),
            Self::G8B8 => each(texels, |texel| texel * 0x1_0001),
            Self::Hilo8 => each(texels, |texel| u32::from((texel as u16).swap_bytes()) * 0x1_0001),
            _ => {}
        }
    }

    /// The two texels of a pair.
    pub fn split_pair(self, pair: u32) -> [u32; 2] {
        let [blue, second, green, first] =
            if self == Self::B8R8G8R8 { pair } else { pair.swap_bytes().rotate_left(16) }.to_be_bytes();
        [first, second].map(|red| u32::from_be_bytes([0xff, red, green, blue]))
    }

    /// Red, green, blue and alpha of a wide format's texel, given as one big-endian number.
    fn floats(self, texel: u128, remap: u32) -> [f32; 4] {
        let (low, high) = (texel as u32 & 0xffff, texel as u32 >> 16);
        let unsigned = |bits: u32| bits as f32 / 65535.0;
        let pair = |y: f32, x: f32| if remap.bit(16) { [x, x, y, x] } else { [y, x, y, x] };
        match self {
            Self::Depth(format) => [format.decode(if format.stencil { texel as u32 >> 8 } else { low }); 4],
            Self::X16 => pair(1.0, unsigned(low)),
            Self::Y16X16 => pair(unsigned(high), unsigned(low)),
            Self::Half2 => pair(half_to_float(low), half_to_float(high)),
            Self::SignedHilo8 => pair(signed((low >> 8) as u8), signed(low as u8)),
            Self::Half4 => from_fn(|channel| half_to_float((texel >> (48 - 16 * channel)) as u32)),
            Self::Float4 => from_fn(|channel| f32::from_bits((texel >> (96 - 32 * channel)) as u32)),
            _ => [f32::from_bits(texel as u32); 4],
        }
    }
}

/// Widens fields of the given widths, from blue to alpha. A missing alpha is opaque.
#[inline(always)]
fn argb(texel: u32, widths: [u32; 4]) -> u32 {
    let mut shift = 0;
    u32::from_le_bytes(widths.map(|width| {
        let field = texel.field(shift, width);
        shift += width;
        match width {
            0 => 0xff,
            1 => field as u8 * 0xff,
            _ => (field << (8 - width) | field >> (2 * width - 8)) as u8,
        }
    }))
}

pub fn argb_from_1555(texel: u32) -> u32 {
    argb(texel, [5, 5, 5, 1])
}

pub fn argb_from_565(texel: u32) -> u32 {
    argb(texel, [5, 6, 5, 0])
}

fn signed(byte: u8) -> f32 {
    (f32::from(byte as i8) / 127.0).max(-1.0)
}

/// Applies a texture's signs, gamma and remapping.
pub struct Converter {
    format: Format,
    remap: u32,
    /// For red, green, blue and alpha: the channel that it takes, or its constant.
    picks: [Result<usize, u8>; 4],
    /// For each channel, the value of each byte. Only for narrow formats that become floats.
    values: Vec<[f32; 256]>,
}

/// Where red, green, blue and alpha lie in A8R8G8B8.
const SHIFTS: [u32; 4] = [16, 8, 0, 24];

impl Converter {
    pub fn new(texture: &Texture) -> Self {
        let picks = from_fn(|channel| {
            let place = 2 * ((channel as u32 + 1) % 4);
            match texture.remap.field(8 + place, 2) {
                0 => Err(0),
                1 => Err(0xff),
                _ => Ok((texture.remap.field(place, 2) as usize + 3) % 4),
            }
        });
        let values = |channel: u32| {
            from_fn(|byte| match byte as u8 {
                byte if texture.gamma.bit(channel) => f32::from_bits(
                    math::linear_from_srgb(Float(Native::splat((f32::from(byte) / 255.0).to_bits()))).0.0[0],
                ),
                byte if texture.signed.bit(channel) => signed(byte),
                byte if texture.biased => signed(byte ^ 0x80),
                byte => f32::from(byte) / 255.0,
            })
        };
        let channels = if texture.is_wide() && !texture.format.is_wide() { 4 } else { 0 };
        Self { format: texture.format, remap: texture.remap, picks, values: (0..channels).map(values).collect() }
    }

    /// Remaps a row of A8R8G8B8 texels.
    pub fn remap(&self, texels: &mut [u32]) {
        if self.picks == [Ok(0), Ok(1), Ok(2), Ok(3)] {
            return;
        }
        let constant: u32 =
            self.picks.iter().zip(SHIFTS).map(|(pick, shift)| u32::from(pick.err().unwrap_or(0)) << shift).sum();
        let moves = self.picks.map(|pick| pick.map_or((0, 0), |from| (SHIFTS[from], 0xff)));
        for texel in texels {
            *texel =
                moves.iter().zip(SHIFTS).fold(constant, |new, (&(from, mask), to)| new | (*texel >> from & mask) << to);
        }
    }

    fn remap_floats(&self, channels: [f32; 4]) -> [u32; 4] {
        self.picks.map(|pick| pick.map_or_else(|constant| f32::from(constant / 0xff), |from| channels[from]).to_bits())
    }

    pub fn widen_argb(&self, argb: u32) -> [u32; 4] {
        self.remap_floats(from_fn(|channel| {
            let byte = argb.field(SHIFTS[channel], 8);
            self.values.get(channel).map_or(byte as f32 / 255.0, |values| values[byte as usize])
        }))
    }

    pub fn widen(&self, texel: u128) -> [u32; 4] {
        self.remap_floats(self.format.floats(texel, self.remap))
    }
}
