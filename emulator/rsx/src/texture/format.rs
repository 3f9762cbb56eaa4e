//! Texel formats, and the channels that a texel of each holds.

use std::array::from_fn;

use crate::{
    Fault,
    argb::{self, OPAQUE},
    bits::Bits,
    error::invalid,
    lanes::half_to_float,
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
            Self::B8 => each(texels, argb::from_grey),
            Self::A1R5G5B5 => each(texels, argb::from_1555),
            Self::D1R5G5B5 => each(texels, |texel| OPAQUE | argb::from_1555(texel)),
            Self::R5G5B5A1 => each(texels, |texel| argb::from_1555((texel as u16).rotate_right(1).into())),
            Self::A4R4G4B4 => each(texels, |texel| argb::from_fields(texel, [4, 4, 4, 4])),
            Self::R5G6B5 => each(texels, argb::from_565),
            Self::R6G5B5 => each(texels, |texel| argb::from_fields(texel, [5, 5, 6, 0])),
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
    pub fn floats(self, texel: u128, remap: u32) -> [f32; 4] {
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

/// A byte as a number from -1 to 1.
pub fn signed(byte: u8) -> f32 {
    (f32::from(byte as i8) / 127.0).max(-1.0)
}
