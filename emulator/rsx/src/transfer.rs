//! The engines that move memory and images: plain copies, uploads through the FIFO, and scaled blits.

use std::{array::from_fn, ops::Range};

use crate::{
    Error, Fault, Location, Rsx,
    bits::{Bits, Swizzled},
    error::invalid,
    method::*,
    texture::format::{argb_from_565, argb_from_1555},
};

const MAX_LINE: u32 = 0x3f_ffff;
const MAX_LINES: u32 = 0x7ff;
const MAX_SIDE: u32 = 4096;
/// The first would apply a colour key, but the driver binds none.
const COPYING_OPERATIONS: [u32; 2] = [0, 3];
/// A position in a blit's source has twenty bits of fraction.
const WHOLE: u32 = 1 << 20;

/// Where a blit goes.
struct Destination {
    location: Location,
    offset: u32,
    bytes: u32,
    pitch: u32,
    swizzled: Option<Swizzled>,
}

/// What a blit reads.
struct Picture {
    bytes: Vec<u8>,
    format: u32,
    pixel_bytes: usize,
    pitch: usize,
    size: [i64; 2],
}

impl Rsx {
    /// A range in which all drawing is finished.
    fn settled(&mut self, location: Location, offset: u32, length: u32) -> Result<Range<u32>, Error> {
        let range = self.guest.resolve("a transfer", location, offset, length.into())?;
        self.renderer.settle(&mut self.guest, &range)?;
        Ok(range)
    }

    fn put(&mut self, location: Location, offset: u32, bytes: &[u8]) -> Result<(), Error> {
        let range = self.settled(location, offset, bytes.len() as u32)?;
        Ok(self.guest.write(range.start, bytes)?)
    }

    pub(crate) fn copy(&mut self) -> Result<(), Error> {
        let [from, to] = self.registers.run(COPY_HANDLES).map(Location::from_handle);
        let (from, to) = (from?, to?);
        let [mut source, mut target, source_pitch, target_pitch, length, lines, steps] =
            self.registers.run(COPY_OFFSETS);
        let [source_step, target_step] = [steps.field(0, 3), steps.field(8, 3)];
        if length > MAX_LINE || lines > MAX_LINES || source_step == 0 || target_step == 0 {
            return Ok(invalid(
                "length, number of lines or step for a copy",
                if lines > MAX_LINES { lines } else { length },
            )?);
        }
        let span = |step: u32| (length - 1) * step + 1;
        for _ in 0..if length == 0 { 0 } else { lines } {
            let (read, written) =
                (self.settled(from, source, span(source_step))?, self.settled(to, target, span(target_step))?);
            let mut line = self.guest.memory.read_vec(read.start, read.len())?;
            if steps != 0x101 {
                let mut merged = self.guest.memory.read_vec(written.start, written.len())?;
                merged
                    .iter_mut()
                    .step_by(target_step as usize)
                    .zip(line.iter().step_by(source_step as usize))
                    .for_each(|(to, from)| *to = *from);
                line = merged;
            }
            self.guest.write(written.start, &line)?;
            (source, target) = (source.wrapping_add(source_pitch), target.wrapping_add(target_pitch));
        }
        Ok(())
    }

    pub(crate) fn upload(&mut self, index: u32, word: u32) -> Result<(), Error> {
        let surface = self.linear_destination()?;
        let [[left, top], [width, height], [row_length, _]] = self.registers.run(UPLOAD_POINT).map(Bits::halves);
        for (pixel, bytes) in (index * 4 / surface.bytes..).zip(word.to_be_bytes().chunks(surface.bytes as usize)) {
            let (x, y) = (pixel % row_length.max(1), pixel / row_length.max(1));
            if x < width && y < height {
                self.put(surface.location, surface.offset_of(left + x, top + y), bytes)?;
            }
        }
        Ok(())
    }

    pub(crate) fn scale(&mut self) -> Result<(), Error> {
        if !COPYING_OPERATIONS.contains(&self.registers[SCALE_OPERATION]) {
            return Err(Fault::Unsupported("a scaled blit that blends or applies a logic operation").into());
        }
        let surface = match self.registers[SCALE_SURFACE] {
            handle::LINEAR_SURFACE => self.linear_destination()?,
            handle::SWIZZLED_SURFACE => self.swizzled_destination()?,
            other => invalid("surface for a blit", other)?,
        };
        let signed = |word: u32| word.halves().map(|half| i64::from(half as i16));
        let [clip, clip_size, out, out_size] = self.registers.run(SCALE_CLIP).map(signed);
        let [columns, rows]: [_; 2] = from_fn(|axis| {
            out[axis].max(clip[axis]).max(0)
                ..(out[axis] + out_size[axis]).min(clip[axis] + clip_size[axis]).min(MAX_SIDE.into())
        });
        if columns.is_empty() || rows.is_empty() {
            return Ok(());
        }

        let (steps, start) = (self.registers.run::<2>(SCALE_STEPS), self.registers[SCALE].halves());
        let format = self.registers[SCALE_IN_FORMAT];
        let (centred, filtered) = (format.field(16, 8) == 1, format.bit(24));
        let position = |axis: usize, pixel: i64| {
            let rounding = if centred && !filtered { 1 << 19 } else { 0 };
            (i64::from(start[axis]) << 16) + (pixel - out[axis]) * i64::from(steps[axis] as i32) + rounding
        };
        let reach = |axis: usize, pixels: &Range<i64>| {
            (position(axis, pixels.start).max(position(axis, pixels.end - 1))
                + if filtered { (1 << 20) - 1 } else { 0 })
                >> 20
        };
        let picture = self.picture([reach(0, &columns), reach(1, &rows)])?;
        let (mut line, is_alike) = (Vec::new(), picture.pixel_bytes == surface.bytes as usize && picture.is_rgb());
        for y in rows {
            line.clear();
            // Most blits scale nothing, so a row goes across as it is.
            if is_alike && steps[0] == WHOLE && !filtered {
                line.extend_from_slice(
                    picture.row([position(0, columns.start) >> 20, position(1, y) >> 20], columns.end - columns.start),
                );
            }
            for x in columns.clone().skip(line.len() / surface.bytes as usize) {
                let at = [position(0, x), position(1, y)];
                let pixel = match (filtered, is_alike) {
                    (false, true) => picture.raw(at.map(|position| position >> 20)),
                    (false, false) => surface.encode(picture.argb(at.map(|position| position >> 20))),
                    (true, _) => surface.encode(picture.filtered(at)),
                };
                line.extend_from_slice(&pixel.to_be_bytes()[4 - surface.bytes as usize..]);
            }
            let run = if surface.swizzled.is_some() { surface.bytes as usize } else { line.len() };
            for (x, bytes) in (columns.start as u32..).zip(line.chunks(run)) {
                self.put(surface.location, surface.offset_of(x, y as u32), bytes)?;
            }
        }
        Ok(())
    }

    /// Reads the source as far as the last column and row that the blit reaches.
    fn picture(&mut self, reach: [i64; 2]) -> Result<Picture, Error> {
        let format = self.registers[SCALE_FORMAT];
        let pixel_bytes = match format {
            8 | 9 => 1,
            1 | 2 | 7 => 2,
            3 | 4 | 0xc | 0xd => 4,
            5 | 6 | 0xa | 0xb => return Err(Fault::Unsupported("a scaled blit from a YUV image").into()),
            _ => invalid("format for a blit's source", format)?,
        };
        let declared = self.registers[SCALE_IN_SIZE].halves();
        let size: [_; 2] = from_fn(|axis| (reach[axis] + 1).clamp(1, declared[axis].clamp(1, MAX_SIDE).into()));
        let pitch = self.registers[SCALE_IN_FORMAT].field(0, 16) as usize;
        let length = (size[1] as usize - 1) * pitch + size[0] as usize * pixel_bytes;
        let range = self.settled(
            Location::from_handle(self.registers[SCALE_HANDLE])?,
            self.registers[SCALE_IN_OFFSET],
            length as u32,
        )?;
        Ok(Picture { bytes: self.guest.memory.read_vec(range.start, length)?, format, pixel_bytes, pitch, size })
    }

    fn linear_destination(&self) -> Result<Destination, Fault> {
        let [format, pitches, _, offset] = self.registers.run(LINEAR_FORMAT);
        let location = Location::from_handle(self.registers[LINEAR_HANDLE])?;
        Ok(Destination { location, offset, bytes: pixel_bytes(format)?, pitch: pitches >> 16, swizzled: None })
    }

    fn swizzled_destination(&self) -> Result<Destination, Fault> {
        let [format, offset] = self.registers.run(SWIZZLED_FORMAT);
        let location = Location::from_handle(self.registers[SWIZZLED_HANDLE])?;
        let swizzled = Some(Swizzled::new([format.field(16, 4), format.field(24, 4), 0]));
        Ok(Destination { location, offset, bytes: pixel_bytes(format & 0xff)?, pitch: 0, swizzled })
    }
}

fn pixel_bytes(format: u32) -> Result<u32, Fault> {
    match format {
        1 => Ok(1),
        2..=5 => Ok(2),
        6..=0xb => Ok(4),
        _ => invalid("format for a transfer's surface", format),
    }
}

impl Destination {
    fn offset_of(&self, x: u32, y: u32) -> u32 {
        let distance = match self.swizzled {
            Some(order) => (order.part(0, x) | order.part(1, y)).wrapping_mul(self.bytes),
            None => y.wrapping_mul(self.pitch).wrapping_add(x * self.bytes),
        };
        self.offset.wrapping_add(distance)
    }

    fn encode(&self, argb: u32) -> u32 {
        if self.bytes == 2 { argb.field(19, 5) << 11 | argb.field(10, 6) << 5 | argb.field(3, 5) } else { argb }
    }
}

impl Picture {
    /// Whether its pixels are already in the order of a surface's.
    fn is_rgb(&self) -> bool {
        !matches!(self.format, 0xc | 0xd)
    }

    /// Up to `count` pixels, as far as they are inside.
    fn row(&self, [x, y]: [i64; 2], count: i64) -> &[u8] {
        if !(0..self.size[0]).contains(&x) || !(0..self.size[1]).contains(&y) {
            return &[];
        }
        &self.bytes[y as usize * self.pitch + x as usize * self.pixel_bytes..]
            [..count.min(self.size[0] - x) as usize * self.pixel_bytes]
    }

    fn raw(&self, at: [i64; 2]) -> u32 {
        let [x, y] = from_fn(|axis| at[axis].clamp(0, self.size[axis] - 1) as usize);
        self.bytes[y * self.pitch + x * self.pixel_bytes..][..self.pixel_bytes]
            .iter()
            .fold(0, |pixel, &byte| pixel << 8 | u32::from(byte))
    }

    fn argb(&self, at: [i64; 2]) -> u32 {
        const OPAQUE: u32 = 0xff00_0000;
        let pixel = self.raw(at);
        let colour = match self.format {
            1 | 2 => argb_from_1555(pixel),
            7 => argb_from_565(pixel),
            8 | 9 => OPAQUE | (pixel * 0x1_0101),
            0xc | 0xd => pixel.swap_bytes().rotate_right(8),
            _ => pixel,
        };
        if matches!(self.format, 2 | 4 | 0xd) { colour | OPAQUE } else { colour }
    }

    fn filtered(&self, at: [i64; 2]) -> u32 {
        let mix = |a: u32, b: u32, position: i64| {
            let (a, b, weight) = (a.to_le_bytes(), b.to_le_bytes(), (position >> 12) as u32 & 0xff);
            u32::from_le_bytes(from_fn(|byte| {
                ((u32::from(a[byte]) * (256 - weight) + u32::from(b[byte]) * weight + 128) >> 8) as u8
            }))
        };
        let [x, y] = at.map(|position| position >> 20);
        let row = |y| mix(self.argb([x, y]), self.argb([x + 1, y]), at[0]);
        mix(row(y), row(y + 1), at[1])
    }
}
