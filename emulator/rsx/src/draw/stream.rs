//! Where one attribute of a draw's vertices comes from, and the reading of it.

use std::ops::Range;

use super::attribute::{DEFAULT, Kind};
use crate::{
    Fault, Location,
    bits::Bits,
    guest::Guest,
    lanes::{LANES, Native},
    method::*,
    registers::Registers,
};

pub struct Stream<'a> {
    pub attribute: usize,
    pub source: Source<'a>,
    kind: Kind,
    components: usize,
    stride: usize,
    /// Turns a vertex's index into its element's.
    frequency: Frequency,
}

pub enum Source<'a> {
    /// Guest addresses, from element 0.
    Array(Range<u32>),
    /// Little-endian, from element 0.
    Words(&'a [u8]),
}

#[derive(Clone, Copy)]
enum Frequency {
    Every,
    Divide(u32),
    Modulo(u32),
}

/// What a format register says of an attribute's array.
pub struct ArrayFormat {
    kind: Kind,
    components: usize,
    stride: u32,
    /// Of its frequency.
    period: u32,
}

impl ArrayFormat {
    pub fn is_enabled(registers: &Registers, attribute: usize) -> bool {
        registers[ARRAY_FORMATS + 4 * attribute as u32].field(4, 4) != 0
    }

    pub fn read(registers: &Registers, attribute: usize) -> Result<Self, Fault> {
        let word = registers[ARRAY_FORMATS + 4 * attribute as u32];
        let kind = Kind::from_number(word.field(0, 4))?;
        let components = if kind == Kind::Packed { 3 } else { word.field(4, 4).min(4) as usize };
        Ok(Self { kind, components, stride: word.field(8, 8), period: word >> 16 })
    }

    /// Of one element.
    pub fn bytes(&self) -> usize {
        if self.kind == Kind::Packed { 4 } else { self.components * self.kind.bytes() }
    }
}

impl<'a> Stream<'a> {
    /// From vertices that each hold every attribute as four floats.
    pub fn floats(attribute: usize, vertices: &'a [u8], stride: usize) -> Self {
        let source = Source::Words(&vertices[attribute * size_of::<[f32; 4]>()..]);
        Self { attribute, source, kind: Kind::Float, components: 4, stride, frequency: Frequency::Every }
    }

    /// `bytes` start with the attribute of the first vertex.
    pub fn inline(registers: &Registers, attribute: usize, bytes: &'a [u8], stride: usize) -> Result<Self, Fault> {
        let ArrayFormat { kind, components, .. } = ArrayFormat::read(registers, attribute)?;
        Ok(Self { attribute, source: Source::Words(bytes), kind, components, stride, frequency: Frequency::Every })
    }

    /// From guest memory, for indices below `end`, which is not zero.
    pub fn array(guest: &Guest, registers: &Registers, attribute: usize, end: u32) -> Result<Self, Fault> {
        let format @ ArrayFormat { kind, components, stride, period } = ArrayFormat::read(registers, attribute)?;
        let (frequency, last) = match (period, registers[FREQUENCY_MODULO].bit(attribute as u32)) {
            (0, _) | (1, false) => (Frequency::Every, end - 1),
            (_, false) => (Frequency::Divide(period), (end - 1) / period),
            (_, true) => (Frequency::Modulo(period), end.min(period) - 1),
        };
        let place = registers[ARRAY_OFFSETS + 4 * attribute as u32];
        let offset = place.wrapping_add(registers[ARRAY_BASE_OFFSET]).field(0, 29);
        let length = u64::from(last * stride) + format.bytes() as u64;
        let range = guest.resolve("a vertex array", Location::from_bit(place.bit(31)), offset, length)?;
        Ok(Self { attribute, source: Source::Array(range), kind, components, stride: stride as usize, frequency })
    }

    /// `wanted` is a bit set of components.
    pub fn fetch(&self, bytes: &[u8], indices: [u32; LANES], wanted: u64, planes: &mut [Native]) {
        let mut starts = indices;
        match self.frequency {
            Frequency::Every => {}
            Frequency::Divide(period) => starts.iter_mut().for_each(|index| *index /= period),
            Frequency::Modulo(period) => starts.iter_mut().for_each(|index| *index %= period),
        }
        // Guest memory is mirrored, so its arrays run backwards.
        let backwards = matches!(self.source, Source::Array(_));
        let stride = if backwards { (self.stride as u32).wrapping_neg() } else { self.stride as u32 };
        starts.iter_mut().for_each(|element| *element = element.wrapping_mul(stride));
        for (component, plane) in planes.iter_mut().enumerate().filter(|(component, _)| wanted >> component & 1 != 0) {
            if component >= self.components {
                *plane = Native::splat(DEFAULT[component].to_bits());
                continue;
            }
            let offset = if self.kind == Kind::Packed { 0 } else { component * self.kind.bytes() };
            let first = if backwards { bytes.len() - offset - self.kind.bytes() } else { offset } as u32;
            match self.kind.bytes() {
                1 => read::<1>(bytes, first, &starts, plane),
                2 => read::<2>(bytes, first, &starts, plane),
                _ => read::<4>(bytes, first, &starts, plane),
            }
            if self.kind != Kind::Float {
                plane.0.iter_mut().for_each(|number| *number = self.kind.value(*number, component).to_bits());
            }
        }
    }
}

#[inline]
fn read<const BYTES: usize>(bytes: &[u8], first: u32, starts: &[u32; LANES], numbers: &mut Native) {
    for (number, start) in numbers.0.iter_mut().zip(starts) {
        let (place, mut word) = (first.wrapping_add(*start) as usize, [0; 4]);
        word[..BYTES].copy_from_slice(&bytes[place..place + BYTES]);
        *number = u32::from_le_bytes(word);
    }
}
