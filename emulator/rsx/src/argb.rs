//! A8R8G8B8, the form in which narrow colours are sampled, blended and blitted.

use crate::bits::Bits;

pub const OPAQUE: u32 = 0xff00_0000;
/// Where red, green, blue and alpha lie.
pub const SHIFTS: [u32; 4] = [16, 8, 0, 24];

/// Widens fields of the given widths, from blue to alpha. A missing alpha is opaque.
#[inline(always)]
pub fn from_fields(pixel: u32, widths: [u32; 4]) -> u32 {
    let mut shift = 0;
    u32::from_le_bytes(widths.map(|width| {
        let field = pixel.field(shift, width);
        shift += width;
        match width {
            0 => 0xff,
            1 => field as u8 * 0xff,
            _ => (field << (8 - width) | field >> (2 * width - 8)) as u8,
        }
    }))
}

#[inline]
pub fn from_1555(pixel: u32) -> u32 {
    from_fields(pixel, [5, 5, 5, 1])
}

#[inline]
pub fn from_565(pixel: u32) -> u32 {
    from_fields(pixel, [5, 6, 5, 0])
}

#[inline]
pub fn from_grey(level: u32) -> u32 {
    OPAQUE | (level * 0x1_0101)
}

pub fn to_1555(argb: u32) -> u32 {
    argb.field(31, 1) << 15 | argb.field(19, 5) << 10 | argb.field(11, 5) << 5 | argb.field(3, 5)
}

pub fn to_565(argb: u32) -> u32 {
    argb.field(19, 5) << 11 | argb.field(10, 6) << 5 | argb.field(3, 5)
}
