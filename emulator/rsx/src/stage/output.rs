//! Writes a colour to a target: its format, blending or logic operation, and mask.

use std::array::from_fn;

use super::{
    Host, Region,
    blend::blend,
    keys::{ColourFormat, Combine, FragmentKey, TargetKey},
    layout::{FragmentUniforms, word},
};
use crate::{
    argb,
    lanes::{Float, Int, Lanes, Op, math},
};

impl ColourFormat {
    /// The shift and width of red, green, blue and alpha in an integer format.
    fn fields(self) -> [(u32, u32); 4] {
        match self {
            Self::X1Rgb5(_) => [(10, 5), (5, 5), (0, 5), (15, 1)],
            Self::Rgb565 => [(11, 5), (5, 6), (0, 5), (0, 0)],
            Self::Abgr8 | Self::Xbgr8(_) => [(0, 8), (8, 8), (16, 8), (24, 8)],
            Self::B8 => [(0, 0), (0, 0), (0, 8), (0, 0)],
            Self::Gb8 => [(0, 0), (8, 8), (0, 8), (0, 0)],
            _ => argb::SHIFTS.map(|shift| (shift, 8)),
        }
    }

    /// The bits of an integer pixel that belong to the chosen channels.
    pub fn bits_of(self, channels: [bool; 4]) -> u32 {
        let chosen = self.fields().into_iter().zip(channels).filter(|(_, chosen)| *chosen);
        chosen.map(|((shift, width), _)| ((1 << width) - 1) << shift).sum()
    }

    fn narrow<L: Lanes>(self, mut bytes: Int<L>) -> Int<L> {
        if let Self::X1Rgb5(ones) | Self::Xrgb8(ones) | Self::Xbgr8(ones) = self {
            bytes = (bytes & 0xff_ffff) | if ones { argb::OPAQUE } else { 0 };
        }
        if matches!(self, Self::Argb8 | Self::Xrgb8(_)) {
            return bytes;
        }
        let fields = self.fields().into_iter().zip(argb::SHIFTS);
        fields.fold(bytes.constant(0), |pixel, ((shift, width), from)| {
            pixel | (((bytes >> (from + 8 - width)) & ((1 << width) - 1)) << shift)
        })
    }

    fn widen<L: Lanes>(self, pixel: Int<L>) -> Int<L> {
        let opaque = pixel.constant(argb::OPAQUE);
        match self {
            Self::Argb8 => pixel,
            Self::Xrgb8(_) => pixel | opaque,
            _ => {
                let (channels, start) = if self == Self::Abgr8 { (4, pixel.constant(0)) } else { (3, opaque) };
                let fields = self.fields().into_iter().zip(argb::SHIFTS).take(channels);
                fields.fold(start, |bytes, ((shift, width), to)| {
                    let high = ((pixel >> shift) & ((1 << width) - 1)) << (8 - width);
                    bytes | ((high | (high >> width)) << to)
                })
            }
        }
    }
}

pub fn write<H: Host>(
    host: &H,
    key: &FragmentKey,
    target: usize,
    state: &TargetKey,
    colour: [Float<H::Lanes>; 4],
    alive: Int<H::Lanes>,
) {
    let (format, plane) = (key.format, key.format.plane(target));
    let store = |word: usize, new: Int<H::Lanes>, bits: u32| {
        let old = host.load(plane + word);
        host.store(plane + word, alive.select(new.merge(bits, old), old));
    };
    match format {
        ColourFormat::Float4 | ColourFormat::Float1 => {
            (0..format.bytes() / 4)
                .filter(|&channel| state.mask[channel])
                .for_each(|channel| store(channel, colour[channel].bits(), !0));
        }
        ColourFormat::Half4 => {
            let mut colour = colour;
            if let Combine::Blend(equations) = state.combine {
                let old = from_fn(|channel| {
                    Float(host.load(plane + channel / 2).0).map([Op::ReadHigh, Op::ReadLow][channel % 2])
                });
                let constant =
                    from_fn(|channel| host.float(Region::Uniforms, word!(FragmentUniforms, blend_floats) + channel));
                colour = blend(equations, colour, old, constant);
            }
            for (word, first) in [0, 2].into_iter().enumerate() {
                let bits = (u32::from(state.mask[first]) * 0xffff_0000) | (u32::from(state.mask[first + 1]) * 0xffff);
                store(word, (math::half(colour[first]) << 16) | math::half(colour[first + 1]), bits);
            }
        }
        _ => {
            let encoded = |channel: usize| {
                if key.srgb && channel < 3 { math::srgb_from_linear(colour[channel]) } else { colour[channel] }
            };
            let bytes = (0..4).fold(alive.constant(0), |bytes, channel| {
                bytes | (encoded(channel).to_level() << argb::SHIFTS[channel])
            });
            let new = match state.combine {
                Combine::Replace => format.narrow(bytes),
                Combine::Blend(equations) => {
                    let constant = host.word(Region::Uniforms, word!(FragmentUniforms, blend_bytes));
                    format.narrow(blend(equations, bytes, format.widen(host.load(plane)), constant))
                }
                Combine::Logic(table) => logic(table, format.narrow(bytes), host.load(plane)),
            };
            store(0, new, format.bits_of(state.mask));
        }
    }
}

fn logic<L: Lanes>(table: u8, source: Int<L>, target: Int<L>) -> Int<L> {
    let terms = [source & target, source & !target, !source & target, !source & !target];
    crate::bits::ones(table).fold(source.constant(0), |result, term| result | terms[term])
}
