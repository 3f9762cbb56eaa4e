//! Reads the registers that a clear depends on.

use super::{
    rect::Rect,
    surface::{SURFACES, Target},
};
use crate::{bits::Bits, method::*, registers::Registers};

pub struct Clear {
    pub area: Rect,
    /// For each surface, a word and the bits of it that are written. Every word of a wide pixel takes the same.
    pub fills: [(u32, u32); SURFACES],
}

impl Clear {
    pub fn read(registers: &Registers, target: &Target) -> Self {
        let (which, format) = (registers[CLEAR], target.colour_format);
        let [depth, stencil] = [0, 1].map(|bit| u32::from(which.bit(bit)).wrapping_neg());
        let depth_bits = if target.depth_format.stencil {
            (depth << 8) | (stencil & registers[STENCIL + stencil::WRITE_MASK] & 0xff)
        } else {
            depth
        };
        let channels = [4, 5, 6, 7].map(|bit| which.bit(bit));
        let colour_bits =
            if format.bits_of(channels) == format.bits_of([true; 4]) { !0 } else { format.bits_of(channels) };
        let fills = std::array::from_fn(|surface| match surface {
            0 => (registers[CLEAR_DEPTH] & if target.depth_format.stencil { !0 } else { 0xffff }, depth_bits),
            _ => (registers[CLEAR_COLOUR], if surface <= target.colours { colour_bits } else { 0 }),
        });
        Self { area: target.scissored(registers), fills }
    }

    /// The bit set of those that it changes.
    pub fn surfaces(&self) -> u8 {
        self.fills.iter().enumerate().map(|(surface, (_, bits))| u8::from(*bits != 0) << surface).sum()
    }
}
