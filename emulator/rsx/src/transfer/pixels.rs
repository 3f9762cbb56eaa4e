//! The pixel formats of transfers, and the surfaces that they write.

use crate::{
    Fault, Location, argb,
    bits::{Bits, Swizzled},
    error::invalid,
    method::*,
    registers::Registers,
};

/// Where a pixel has its channels. Pixels go unchanged between formats of one layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Grey8,
    Argb1555,
    Rgb565,
    Argb8,
    Abgr8,
}

impl Layout {
    /// Also says whether the format's alpha bits are unused.
    pub fn of_source(format: u32) -> Result<(Self, bool), Fault> {
        let layout = match format {
            1 | 2 => Self::Argb1555,
            3 | 4 => Self::Argb8,
            7 => Self::Rgb565,
            8 | 9 => Self::Grey8,
            0xc | 0xd => Self::Abgr8,
            5 | 6 | 0xa | 0xb => return Err(Fault::Unsupported("a scaled blit from a YUV image")),
            _ => return invalid("format for a blit's source", format),
        };
        Ok((layout, matches!(format, 2 | 4 | 0xd)))
    }

    fn of_surface(format: u32) -> Result<Self, Fault> {
        match format {
            1 => Ok(Self::Grey8),
            2 | 3 => Ok(Self::Argb1555),
            4 | 5 => Ok(Self::Rgb565),
            6..=0xb => Ok(Self::Argb8),
            _ => invalid("format for a transfer's surface", format),
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Grey8 => 1,
            Self::Argb1555 | Self::Rgb565 => 2,
            Self::Argb8 | Self::Abgr8 => 4,
        }
    }

    pub fn decode(self, pixel: u32) -> u32 {
        match self {
            Self::Grey8 => argb::from_grey(pixel),
            Self::Argb1555 => argb::from_1555(pixel),
            Self::Rgb565 => argb::from_565(pixel),
            Self::Argb8 => pixel,
            Self::Abgr8 => swap_red_and_blue(pixel),
        }
    }

    pub fn encode(self, colour: u32) -> u32 {
        match self {
            Self::Grey8 => colour & 0xff,
            Self::Argb1555 => argb::to_1555(colour),
            Self::Rgb565 => argb::to_565(colour),
            Self::Argb8 => colour,
            Self::Abgr8 => swap_red_and_blue(colour),
        }
    }
}

fn swap_red_and_blue(pixel: u32) -> u32 {
    pixel.swap_bytes().rotate_right(8)
}

/// Where an upload or a blit goes.
pub struct Destination {
    pub location: Location,
    pub layout: Layout,
    pub swizzled: Option<Swizzled>,
    offset: u32,
    pitch: u32,
}

impl Destination {
    pub fn linear(registers: &Registers) -> Result<Self, Fault> {
        let [format, pitches, _, offset] = registers.run(LINEAR_FORMAT);
        let location = Location::from_handle(registers[LINEAR_HANDLE])?;
        Ok(Self { location, layout: Layout::of_surface(format)?, swizzled: None, offset, pitch: pitches >> 16 })
    }

    pub fn swizzled(registers: &Registers) -> Result<Self, Fault> {
        let [format, offset] = registers.run(SWIZZLED_FORMAT);
        let location = Location::from_handle(registers[SWIZZLED_HANDLE])?;
        let swizzled = Some(Swizzled::new([format.field(16, 4), format.field(24, 4), 0]));
        Ok(Self { location, layout: Layout::of_surface(format.field(0, 8))?, swizzled, offset, pitch: 0 })
    }

    pub fn offset_of(&self, x: u32, y: u32) -> u32 {
        let bytes = self.layout.bytes() as u32;
        let distance = match self.swizzled {
            Some(order) => (order.part(0, x) | order.part(1, y)).wrapping_mul(bytes),
            None => y.wrapping_mul(self.pitch).wrapping_add(x * bytes),
        };
        self.offset.wrapping_add(distance)
    }
}
