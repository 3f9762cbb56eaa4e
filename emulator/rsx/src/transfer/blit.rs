//! Blits that scale, filter and convert an image.

use std::{array::from_fn, ops::Range};

use super::pixels::{Destination, Layout};
use crate::{Fault, Location, Rsx, argb, bits::Bits, error::invalid, method::*, registers::Registers};

const MAX_SIDE: u32 = 4096;
/// The first would apply a colour key, but the driver binds none.
const COPYING_OPERATIONS: [u32; 2] = [0, 3];
/// The bits of fraction in a position in the source.
const FRACTION: u32 = 20;
const WHOLE: i64 = 1 << FRACTION;

/// Which pixels a blit writes along one axis, and where in the source it finds them.
struct Axis {
    pixels: Range<i64>,
    /// The position for pixel zero, and from one pixel to the next.
    origin: i64,
    step: i64,
}

impl Axis {
    fn read(registers: &Registers, axis: usize, filtered: bool) -> Self {
        let signed = |word: u32| i64::from(word.halves()[axis] as i16);
        let [clip, clip_size, out, out_size] = registers.run(SCALE_CLIP).map(signed);
        let step = i64::from(registers.run::<2>(SCALE_STEPS)[axis] as i32);
        // The start has four bits of fraction.
        let start = i64::from(registers[SCALE].halves()[axis]) << (FRACTION - 4);
        let centred = registers[SCALE_IN_FORMAT].field(16, 8) == 1;
        Self {
            pixels: out.max(clip).max(0)..(out + out_size).min(clip + clip_size).min(MAX_SIDE.into()),
            origin: start - out * step + if centred && !filtered { WHOLE / 2 } else { 0 },
            step,
        }
    }

    fn position(&self, pixel: i64) -> i64 {
        self.origin + pixel * self.step
    }

    /// The furthest source pixel that is read.
    fn reach(&self, filtered: bool) -> i64 {
        let furthest = self.position(self.pixels.start).max(self.position(self.pixels.end - 1));
        (furthest + if filtered { WHOLE - 1 } else { 0 }) >> FRACTION
    }
}

impl Rsx {
    pub(crate) fn scale(&mut self) -> Result<(), Fault> {
        if !COPYING_OPERATIONS.contains(&self.registers[SCALE_OPERATION]) {
            return Err(Fault::Unsupported("a scaled blit that blends or applies a logic operation"));
        }
        let surface = match self.registers[SCALE_SURFACE] {
            handle::LINEAR_SURFACE => Destination::linear(&self.registers)?,
            handle::SWIZZLED_SURFACE => Destination::swizzled(&self.registers)?,
            other => return invalid("surface for a blit", other),
        };
        let filtered = self.registers[SCALE_IN_FORMAT].bit(24);
        let [across, down] = from_fn(|axis| Axis::read(&self.registers, axis, filtered));
        if across.pixels.is_empty() || down.pixels.is_empty() {
            return Ok(());
        }
        let picture = self.picture([across.reach(filtered), down.reach(filtered)], filtered)?;
        let mut line = Vec::new();
        for y in down.pixels.clone() {
            picture.resample(&across, down.position(y), surface.layout, &mut line);
            let run = if surface.swizzled.is_some() { surface.layout.bytes() } else { line.len() };
            for (x, bytes) in (across.pixels.start as u32..).zip(line.chunks(run)) {
                self.put(surface.location, surface.offset_of(x, y as u32), bytes)?;
            }
        }
        Ok(())
    }

    /// Reads the source as far as the last column and row that the blit reaches.
    fn picture(&mut self, reach: [i64; 2], filtered: bool) -> Result<Picture, Fault> {
        let (layout, opaque) = Layout::of_source(self.registers[SCALE_FORMAT])?;
        let declared = self.registers[SCALE_IN_SIZE].halves();
        let size: [_; 2] = from_fn(|axis| (reach[axis] + 1).clamp(1, declared[axis].clamp(1, MAX_SIDE).into()));
        let pitch = self.registers[SCALE_IN_FORMAT].field(0, 16) as usize;
        let length = (size[1] as usize - 1) * pitch + size[0] as usize * layout.bytes();
        let location = Location::from_handle(self.registers[SCALE_HANDLE])?;
        let range = self.settled(location, self.registers[SCALE_IN_OFFSET], length as u32)?;
        Ok(Picture { bytes: self.guest.memory.read_vec(range.start, length)?, layout, opaque, filtered, pitch, size })
    }
}

/// What a blit reads. Its edges go on for ever.
struct Picture {
    bytes: Vec<u8>,
    layout: Layout,
    opaque: bool,
    filtered: bool,
    pitch: usize,
    size: [i64; 2],
}

impl Picture {
    /// Makes `line` a row of the destination, from the position `y` in the source.
    fn resample(&self, across: &Axis, y: i64, layout: Layout, line: &mut Vec<u8>) {
        let unchanged = self.layout == layout && !self.filtered;
        let whole = |at: [i64; 2]| at.map(|position| position >> FRACTION);
        line.clear();
        // Most blits scale nothing, so a row goes across as it is.
        if unchanged && across.step == WHOLE {
            let Range { start, end } = across.pixels;
            line.extend_from_slice(self.row(whole([across.position(start), y]), end - start));
        }
        for x in across.pixels.clone().skip(line.len() / layout.bytes()) {
            let at = [across.position(x), y];
            let pixel = if unchanged {
                self.raw(whole(at))
            } else {
                layout.encode(if self.filtered { self.bilinear(at) } else { self.argb(whole(at)) })
            };
            line.extend_from_slice(&pixel.to_be_bytes()[4 - layout.bytes()..]);
        }
    }

    /// Up to `count` pixels, as far as they are inside.
    fn row(&self, [x, y]: [i64; 2], count: i64) -> &[u8] {
        if !(0..self.size[0]).contains(&x) || !(0..self.size[1]).contains(&y) {
            return &[];
        }
        let bytes = self.layout.bytes();
        &self.bytes[y as usize * self.pitch + x as usize * bytes..][..count.min(self.size[0] - x) as usize * bytes]
    }

    fn raw(&self, at: [i64; 2]) -> u32 {
        let inside = from_fn(|axis| at[axis].clamp(0, self.size[axis] - 1));
        self.row(inside, 1).iter().fold(0, |pixel, &byte| pixel << 8 | u32::from(byte))
    }

    fn argb(&self, at: [i64; 2]) -> u32 {
        self.layout.decode(self.raw(at)) | if self.opaque { argb::OPAQUE } else { 0 }
    }

    fn bilinear(&self, at: [i64; 2]) -> u32 {
        let mix = |a: u32, b: u32, position: i64| {
            let (a, b, weight) = (a.to_le_bytes(), b.to_le_bytes(), (position >> (FRACTION - 8)) as u32 & 0xff);
            u32::from_le_bytes(from_fn(|byte| {
                ((u32::from(a[byte]) * (256 - weight) + u32::from(b[byte]) * weight + 128) >> 8) as u8
            }))
        };
        let [x, y] = at.map(|position| position >> FRACTION);
        let row = |y| mix(self.argb([x, y]), self.argb([x + 1, y]), at[0]);
        mix(row(y), row(y + 1), at[1])
    }
}
