//! Reads a display buffer as a frame.

use cellrig_memory::Memory;
use cellrig_rsx::{Fault, Location, half_to_float};

use super::{
    display::{BUFFERS, Buffer},
    table,
};
use crate::{Frame, libraries::video_out::BufferFormat, prelude::*};

const MAX_SIDE: u32 = 4096;

impl System {
    pub(super) fn scan_out(&mut self, id: u32) -> CellResult {
        let buffers: Ptr<Buffer> = table!(self.device()?, buffers);
        let buffer = self.memory.get(buffers.at(id % BUFFERS as u32))?;
        let [offset, pitch, width, height] = [buffer.offset, buffer.pitch, buffer.width, buffer.height].map(Be32::get);
        if id as usize >= BUFFERS || ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(
                self.rsx_failed(Fault::Value { what: "display buffer: set it before flipping to it", value: id })
            );
        }
        let format = self.video.format;
        let row_length = width * if format == BufferFormat::Float { 8 } else { 4 };
        let length = u64::from(height - 1) * u64::from(pitch) + u64::from(row_length);
        let device = self.device()?;
        let cursor = device.cursor.shown;
        let start = device.rsx.resolve(Location::Local, offset, length).map_err(|fault| self.rsx_failed(fault))?;
        self.flip(&|memory: &Memory| {
            let mut frame = Frame { width, height, rgb: vec![0; 3 * (width * height) as usize] };
            let mut row = vec![0; row_length as usize];
            for (y, rgb) in (0..).zip(frame.rgb.chunks_exact_mut(3 * width as usize)) {
                memory.read(start + y * pitch, &mut row).expect("local memory is mapped");
                convert(format, &row, rgb.as_chunks_mut().0);
            }
            cursor.draw(memory, &mut frame);
            frame
        });
        Ok(())
    }
}

fn convert(format: BufferFormat, row: &[u8], rgb: &mut [[u8; 3]]) {
    let level = |high: u8, low: u8| (half_to_float(u16::from_be_bytes([high, low])) * 255.0 + 0.5) as u8;
    match format {
        BufferFormat::Xrgb => rgb.iter_mut().zip(row.as_chunks().0).for_each(|(to, &[_, r, g, b])| *to = [r, g, b]),
        BufferFormat::Xbgr => rgb.iter_mut().zip(row.as_chunks().0).for_each(|(to, &[_, b, g, r])| *to = [r, g, b]),
        BufferFormat::Float => rgb
            .iter_mut()
            .zip(row.as_chunks::<8>().0)
            .for_each(|(to, from)| *to = [0, 2, 4].map(|at| level(from[at], from[at + 1]))),
    }
}
