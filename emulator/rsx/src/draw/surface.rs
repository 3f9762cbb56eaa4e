//! The surfaces that are drawn to, and the moving of their pixels to and from a tile's planes.

use std::{array::from_fn, ops::Range};

use super::rect::Rect;
use crate::{
    Fault, Location,
    bits::{Bits, Swizzled, ones},
    error::invalid,
    guest::{Guest, Writer},
    lanes::Native,
    method::*,
    registers::Registers,
    stage::{
        keys::{ColourFormat, DepthFormat},
        layout::{PLANE_BLOCKS, TILE, TILE_BLOCKS},
    },
};

/// Surface 0 holds depth and stencil, and the rest take the program's colours in order.
pub const SURFACES: usize = 5;
const MAX_SIDE: i32 = 4096;

/// What the registers say of all surfaces. Those that a draw does not use may be nonsense.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target {
    /// In samples, as is everything after the viewport transformation.
    pub area: Rect,
    /// Samples for each pixel, across and down.
    pub samples: [i32; 2],
    pub colour_format: ColourFormat,
    pub depth_format: DepthFormat,
    pub colours: usize,
    swizzled: Option<Swizzled>,
    /// Memory handle, offset and pitch.
    places: [[u32; 3]; SURFACES],
}

impl Target {
    pub fn read(registers: &Registers) -> Result<Self, Fault> {
        let format = registers[SURFACE_FORMAT];
        let samples = match format.field(12, 4) {
            0 => [1, 1],
            3 => [2, 1],
            4 | 5 => [2, 2],
            other => return invalid("antialiasing mode", other),
        };
        let mut limit = Rect { start: [0; 2], end: [MAX_SIDE; 2] };
        let swizzled = (format.field(8, 4) == 2).then(|| {
            limit.end = [16, 24].map(|shift| 1 << format.field(shift, 8).min(MAX_SIDE.ilog2()));
            Swizzled::new([(limit.end[0] * samples[0]).ilog2(), (limit.end[1] * samples[1]).ilog2(), 0])
        });
        let area = Rect::from_spans(registers.run(SURFACE_HORIZONTAL))
            .intersection(limit)
            .map(|axis, side| side * samples[axis]);
        let mut places = [[0; 3]; SURFACES];
        let enabled = ones(registers[COLOUR_TARGETS] & 0xf).map(|surface| COLOUR_SURFACES[surface]);
        for (place, methods) in
            places.iter_mut().zip([[DEPTH_HANDLE, DEPTH_OFFSET, DEPTH_PITCH]].into_iter().chain(enabled))
        {
            *place = methods.map(|method| registers[method]);
        }
        Ok(Self {
            area,
            samples,
            colour_format: colour_format(format.field(0, 5))?,
            depth_format: DepthFormat { stencil: format.field(5, 3) != 1, float: registers[DEPTH_CONTROL].bit(12) },
            colours: (registers[COLOUR_TARGETS] & 0xf).count_ones() as usize,
            swizzled,
            places,
        })
    }

    /// A rectangle of the window, such as the scissor, in samples.
    pub fn in_samples(&self, registers: &Registers, rect: Rect) -> Rect {
        let offset = registers[WINDOW_OFFSET].halves();
        rect.map(|axis, side| (side + i32::from(offset[axis] as i16)) * self.samples[axis])
    }

    /// Where a clear or a draw may go.
    pub fn scissored(&self, registers: &Registers) -> Rect {
        self.area.intersection(self.in_samples(registers, Rect::from_spans(registers.run(SCISSOR))))
    }

    pub fn surface(&self, guest: &Guest, index: usize) -> Result<Surface, Fault> {
        let [handle, offset, pitch] = self.places[index];
        let (what, bytes, plane) = match index {
            0 => ("the depth surface", if self.depth_format.stencil { 4 } else { 2 }, 0),
            _ => ("a colour surface", self.colour_format.bytes(), self.colour_format.plane(index - 1)),
        };
        let mut surface =
            Surface { range: 0..0, pitch: pitch & 0x1_ffff, bytes, plane, swizzled: self.swizzled, folds: false };
        let [right, bottom] = self.area.end.map(|side| side as u32);
        surface.folds = self.swizzled.is_none() && surface.pitch < right * bytes as u32;
        let length = u64::from(surface.offset_of(right - 1, bottom - 1)) + bytes as u64;
        Ok(Surface { range: guest.resolve(what, Location::from_handle(handle)?, offset, length)?, ..surface })
    }
}

fn colour_format(number: u32) -> Result<ColourFormat, Fault> {
    Ok(match number {
        1 | 2 => ColourFormat::X1Rgb5(number == 2),
        3 => ColourFormat::Rgb565,
        4 | 5 => ColourFormat::Xrgb8(number == 5),
        8 => ColourFormat::Argb8,
        9 => ColourFormat::B8,
        10 => ColourFormat::Gb8,
        11 => ColourFormat::Half4,
        12 => ColourFormat::Float4,
        13 => ColourFormat::Float1,
        14 | 15 => ColourFormat::Xbgr8(number == 15),
        16 => ColourFormat::Abgr8,
        _ => return invalid("colour surface format", number),
    })
}

#[derive(Clone)]
pub struct Surface {
    pub range: Range<u32>,
    /// Whether its rows overlap.
    pub folds: bool,
    pitch: u32,
    bytes: usize,
    plane: usize,
    swizzled: Option<Swizzled>,
}

impl Surface {
    fn offset_of(&self, x: u32, y: u32) -> u32 {
        match self.swizzled {
            Some(order) => (order.part(0, x) | order.part(1, y)) * self.bytes as u32,
            None => y * self.pitch + x * self.bytes as u32,
        }
    }

    pub fn planes<'t>(&self, tile: &'t mut [Native]) -> &'t mut [Native] {
        &mut tile[self.plane * PLANE_BLOCKS..][..self.bytes.div_ceil(4) * PLANE_BLOCKS]
    }

    /// Moves `area`, which lies in one tile, from the tile to memory if `STORE`, and else the other way.
    pub fn exchange<const STORE: bool>(&self, writer: &Writer, area: Rect, tile: &mut [Native]) {
        let planes = self.planes(tile);
        let (left, width) = (area.start[0] as u32, area.span(0).len());
        for y in area.span(1).map(|y| y as u32) {
            let (blocks, lane) = (&mut planes[y as usize % TILE / 4 * TILE_BLOCKS..], y as usize % 4 * 4);
            let mut run = |offset: u32, x: usize, pixels: usize| {
                writer.with(self.range.start + offset, pixels * self.bytes, |memory| match self.bytes {
                    1 => exchange_run::<STORE, 1>(memory, blocks, lane, x),
                    2 => exchange_run::<STORE, 2>(memory, blocks, lane, x),
                    4 => exchange_run::<STORE, 4>(memory, blocks, lane, x),
                    8 => exchange_run::<STORE, 8>(memory, blocks, lane, x),
                    _ => exchange_run::<STORE, 16>(memory, blocks, lane, x),
                });
            };
            let x = left as usize % TILE;
            match self.swizzled {
                Some(order) => (x..x + width)
                    .zip(order.row(left, y, 0))
                    .for_each(|(x, index)| run((index * self.bytes) as u32, x, 1)),
                None => run(self.offset_of(left, y), x, width),
            }
        }
    }
}

/// `memory` is mirrored, and holds pixels from `x` on in the row of `blocks` that starts at `lane`.
#[inline]
fn exchange_run<const STORE: bool, const BYTES: usize>(
    mut memory: &mut [u8],
    blocks: &mut [Native],
    lane: usize,
    mut x: usize,
) {
    if BYTES == 4 && x.is_multiple_of(4) {
        let (rest, fours) = memory.as_rchunks_mut::<16>();
        for (bytes, block) in fours.iter_mut().rev().zip(&mut blocks[x / 4..]) {
            let words = &mut block.0.as_chunks_mut::<4>().0[lane / 4];
            let reversed = |words: [u32; 4]| from_fn::<_, 4, _>(|index| words[3 - index]);
            if STORE {
                *bytes = zerocopy::transmute!(reversed(*words))
            } else {
                *words = reversed(zerocopy::transmute!(*bytes))
            }
        }
        (x, memory) = (x + 4 * fours.len(), rest);
    }
    for (x, pixel) in (x..).zip(memory.as_chunks_mut::<BYTES>().0.iter_mut().rev()) {
        for (plane, bytes) in pixel.rchunks_exact_mut(BYTES.min(4)).enumerate() {
            let word = &mut blocks[plane * PLANE_BLOCKS + x / 4].0[lane + x % 4];
            if STORE {
                bytes.copy_from_slice(&word.to_le_bytes()[..BYTES.min(4)]);
            } else {
                *word = u32::from_le_bytes(from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
            }
        }
    }
}
