//! Applies a texture's signs, gamma and remapping to its texels.

use std::array::from_fn;

use super::{
    format::{Format, signed},
    layout::Texture,
};
use crate::{
    argb::SHIFTS,
    bits::Bits,
    lanes::{Float, Native, math},
};

/// Where a channel's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pick {
    Zero,
    One,
    Channel(usize),
}

pub struct Converter {
    format: Format,
    remap: u32,
    /// For red, green, blue and alpha.
    picks: [Pick; 4],
    /// For each channel, the value of each byte. Only for narrow formats that become floats.
    values: Vec<[f32; 256]>,
}

impl Converter {
    pub fn new(texture: &Texture) -> Self {
        let picks = from_fn(|channel| {
            // The register has alpha first.
            let place = 2 * ((channel as u32 + 1) % 4);
            match texture.remap.field(8 + place, 2) {
                0 => Pick::Zero,
                1 => Pick::One,
                _ => Pick::Channel((texture.remap.field(place, 2) as usize + 3) % 4),
            }
        });
        let values = |channel: u32| {
            from_fn(|byte| match byte as u8 {
                byte if texture.gamma.bit(channel) => linear_from_srgb(f32::from(byte) / 255.0),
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
        if self.picks == [0, 1, 2, 3].map(Pick::Channel) {
            return;
        }
        let ones = self.picks.into_iter().zip(SHIFTS).filter(|&(pick, _)| pick == Pick::One);
        let constant: u32 = ones.map(|(_, shift)| 0xff << shift).sum();
        let moves = self.picks.map(|pick| if let Pick::Channel(from) = pick { (SHIFTS[from], 0xff) } else { (0, 0) });
        for texel in texels {
            *texel =
                moves.iter().zip(SHIFTS).fold(constant, |new, (&(from, mask), to)| new | (*texel >> from & mask) << to);
        }
    }

    fn remap_floats(&self, channels: [f32; 4]) -> [u32; 4] {
        let value = |pick| match pick {
            Pick::Zero => 0.0,
            Pick::One => 1.0,
            Pick::Channel(from) => channels[from],
        };
        self.picks.map(|pick| f32::to_bits(value(pick)))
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

fn linear_from_srgb(value: f32) -> f32 {
    let Float(Native(lanes)) = math::linear_from_srgb(Float(Native::splat(value.to_bits())));
    f32::from_bits(lanes[0])
}
