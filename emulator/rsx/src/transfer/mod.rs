//! The engines that move memory and images: plain copies, uploads through the FIFO, and scaled blits.

mod blit;
mod pixels;

use std::ops::Range;

use crate::{Fault, Location, Rsx, bits::Bits, error::invalid, method::*};
use pixels::Destination;

const MAX_LINE_LENGTH: u32 = 0x3f_ffff;
const MAX_LINES: u32 = 0x7ff;

impl Rsx {
    /// A range in which all drawing is finished.
    fn settled(&mut self, location: Location, offset: u32, length: u32) -> Result<Range<u32>, Fault> {
        let range = self.guest.resolve("a transfer", location, offset, length.into())?;
        self.renderer.settle(&mut self.guest, &range)?;
        Ok(range)
    }

    fn put(&mut self, location: Location, offset: u32, bytes: &[u8]) -> Result<(), Fault> {
        let range = self.settled(location, offset, bytes.len() as u32)?;
        self.guest.write(range.start, bytes)
    }

    /// Copies lines of bytes. Each side has a step from one byte to the next.
    pub(crate) fn copy(&mut self) -> Result<(), Fault> {
        let [from, to] = self.registers.run(COPY_HANDLES).map(Location::from_handle);
        let (from, to) = (from?, to?);
        let [mut source, mut target, source_pitch, target_pitch, length, lines, steps] =
            self.registers.run(COPY_OFFSETS);
        let [source_step, target_step] = [steps.field(0, 3), steps.field(8, 3)];
        if length > MAX_LINE_LENGTH {
            return invalid("length for a copy's lines", length);
        } else if lines > MAX_LINES {
            return invalid("number of lines for a copy", lines);
        } else if source_step == 0 || target_step == 0 {
            return invalid("pair of steps for a copy", steps);
        } else if length == 0 {
            return Ok(());
        }
        let span = |step: u32| (length - 1) * step + 1;
        for _ in 0..lines {
            let read = self.settled(from, source, span(source_step))?;
            let written = self.settled(to, target, span(target_step))?;
            let mut line = self.guest.memory.read_vec(read.start, read.len())?;
            if (source_step, target_step) != (1, 1) {
                let mut merged = self.guest.memory.read_vec(written.start, written.len())?;
                let places = merged.iter_mut().step_by(target_step as usize);
                places.zip(line.iter().step_by(source_step as usize)).for_each(|(place, &byte)| *place = byte);
                line = merged;
            }
            self.guest.write(written.start, &line)?;
            (source, target) = (source.wrapping_add(source_pitch), target.wrapping_add(target_pitch));
        }
        Ok(())
    }

    /// Takes word `index` of an image that comes through the FIFO.
    pub(crate) fn upload(&mut self, index: u32, word: u32) -> Result<(), Fault> {
        let surface = Destination::linear(&self.registers)?;
        let [[left, top], [width, height], [row_length, _]] = self.registers.run(UPLOAD_POINT).map(Bits::halves);
        let size = surface.layout.bytes();
        for (pixel, bytes) in (index * 4 / size as u32..).zip(word.to_be_bytes().chunks(size)) {
            let (x, y) = (pixel % row_length.max(1), pixel / row_length.max(1));
            if x < width && y < height {
                self.put(surface.location, surface.offset_of(left + x, top + y), bytes)?;
            }
        }
        Ok(())
    }
}
