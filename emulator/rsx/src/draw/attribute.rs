//! The formats of vertex attributes, in arrays and in the methods that set one at a time.

use crate::{
    Fault,
    error::invalid,
    lanes::half_to_float,
    method::*,
    registers::{ATTRIBUTES, Registers},
};

pub const DEFAULT: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    ScaledShort,
    Float,
    Half,
    ScaledByte,
    Short,
    /// Three signed fractions of 11, 11 and 10 bits in one word.
    Packed,
    Byte,
}

impl Kind {
    pub fn from_number(number: u32) -> Result<Self, Fault> {
        use Kind::*;
        let kind = [ScaledShort, Float, Half, ScaledByte, Short, Packed, Byte].get((number as usize).wrapping_sub(1));
        kind.map_or_else(|| invalid("vertex attribute type", number), |&kind| Ok(kind))
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Float | Self::Packed => 4,
            Self::ScaledShort | Self::Short | Self::Half => 2,
            Self::ScaledByte | Self::Byte => 1,
        }
    }

    /// `number` is the component's bits, or for `Packed` the whole word.
    #[inline(always)]
    pub fn value(self, number: u32, component: usize) -> f32 {
        let scaled = |short: i16| (f32::from(short) + 0.5) / 32767.5;
        match self {
            Self::Float => f32::from_bits(number),
            Self::Half => half_to_float(number),
            Self::ScaledShort => scaled(number as i16),
            Self::Short => f32::from(number as i16),
            Self::ScaledByte => f32::from(number as u8) / 255.0,
            Self::Byte => f32::from(number as u8),
            Self::Packed => scaled([number << 5, number >> 11 << 5, number >> 22 << 6][component] as i16),
        }
    }
}

/// If `method` sets part of an attribute, takes its word. Gives the attribute, and whether that word was its last.
pub fn set(registers: &mut Registers, method: u32) -> Option<(usize, bool)> {
    // The first method, the words from one attribute to the next, and the format.
    const FAMILIES: [(u32, u32, Kind, usize); 8] = [
        (ATTRIBUTES_4F, 4, Kind::Float, 4),
        (ATTRIBUTES_3F, 4, Kind::Float, 3),
        (ATTRIBUTES_2F, 2, Kind::Float, 2),
        (ATTRIBUTES_1F, 1, Kind::Float, 1),
        (ATTRIBUTES_4B, 1, Kind::ScaledByte, 4),
        (ATTRIBUTES_2S, 1, Kind::Short, 2),
        (ATTRIBUTES_4S, 2, Kind::Short, 4),
        (ATTRIBUTES_4_SCALED, 2, Kind::ScaledShort, 4),
    ];
    let (first, stride, kind, count) = FAMILIES
        .into_iter()
        .find(|&(first, stride, ..)| (first..first + 4 * stride * ATTRIBUTES as u32).contains(&method))?;
    let (number, word) = (((method - first) / 4 / stride) as usize, registers[method]);
    let per_word = 4 / kind.bytes();
    let start = ((method - first) / 4 % stride) as usize * per_word;
    let attribute = &mut registers.attributes[number];
    for (part, value) in attribute.iter_mut().enumerate().take(count).skip(start).take(per_word) {
        *value = kind.value(word >> (8 * kind.bytes() * (part - start)), part);
    }
    attribute[count..].copy_from_slice(&DEFAULT[count..]);
    Some((number, start + per_word == count))
}
