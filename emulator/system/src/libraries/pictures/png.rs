//! cellPngDec.

use super::{Format, GRAY, Output, RGB, RGBA, Source, components};
use crate::prelude::*;

const PALETTE: u32 = 4;
const GRAY_AND_ALPHA: u32 = 9;
/// In the order of the bits that tell a title of them.
const CHUNKS: [&[u8]; 5] = [b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS"];
const HAS_TRANSPARENCY: u32 = 0x10;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Png {
    width: Be32,
    height: Be32,
    components: Be32,
    space: Be32,
    depth: Be32,
    is_interlaced: Be32,
    chunks: Be32,
}

impl Format for Png {
    const KIND: image::ImageFormat = image::ImageFormat::Png;
    const ERRORS: u32 = 0x8061_1200;

    fn parse(bytes: &[u8]) -> Option<Self> {
        let start = bytes.strip_prefix(b"\x89PNG\r\n\x1a\n")?;
        let ([width, height], rest) = <[Be32; 2]>::read_from_prefix(start.strip_prefix(b"\0\0\0\x0dIHDR")?).ok()?;
        let [depth, colour, _, _, interlace] = *rest.first_chunk()?;
        let (components, space) = match colour {
            0 => (1, GRAY),
            2 => (3, RGB),
            3 => (1, PALETTE),
            4 => (2, GRAY_AND_ALPHA),
            6 => (4, RGBA),
            _ => return None,
        };
        let chunks =
            std::iter::successors(Some(start), |it| it.get(12 + u32::from_be_bytes(*it.first_chunk()?) as usize..));
        let bits = chunks.filter_map(|chunk| CHUNKS.iter().position(|&name| chunk.get(4..8) == Some(name)));
        let chunks = bits.fold(0, |all, bit| all | 1 << bit);
        let [components, space, depth, is_interlaced, chunks] =
            [components, space, depth.into(), interlace.into(), chunks].map(Be32::new);
        (width != 0 && height != 0).then_some(Self { width, height, components, space, depth, is_interlaced, chunks })
    }

    fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

library! { "cellPngDec", bad_pointer = Png::BAD_ARGUMENT;
    fn cellPngDecCreate(system, id: Out<Be32>, threads: Ptr<[Be32; 7]>, version: Out<Be32>) -> CellResult {
        Png::create(system, id, threads, version)
    }

    fn cellPngDecDestroy(system, id: u32) -> CellResult {
        Png::destroy(system, id)
    }

    fn cellPngDecOpen(
        system, decoder: u32, stream: Out<Be32>, source: Ptr<Source>, used: Option<Out<Be32>>,
    ) -> CellResult {
        Png::open(system, decoder, stream, source, used)
    }

    fn cellPngDecClose(system, decoder: u32, stream: u32) -> CellResult {
        Png::close(system, decoder, stream)
    }

    fn cellPngDecReadHeader(system, decoder: u32, stream: u32, out: Out<Png>) -> CellResult {
        Png::read_header(system, decoder, stream).and_then(|header| system.put(out, header))
    }

    /// A picture with no alpha of its own gets the fixed one, whichever the title asks for.
    fn cellPngDecSetParameter(
        system, decoder: u32, stream: u32, wish: Ptr<[Be32; 7]>, out: Out<[Be32; 9]>,
    ) -> CellResult {
        let png = Png::header(system, decoder, stream)?;
        let [stop, order, space, depth, _packing, is_fixed, alpha] = system.memory.get(wish)?.map(Be32::get);
        if space == PALETTE || matches!(depth, 1 | 2 | 4) {
            return Err(system.unsupported("cellPngDecSetParameter for palette indices or under 8 bits a component"));
        }
        ensure(order <= 1 && matches!(depth, 8 | 16), Png::BAD_ARGUMENT)?;
        let components = if space == GRAY_AND_ALPHA { &[4, 3] } else { components(space).ok_or(Png::BAD_ARGUMENT)? };
        let has_alpha = matches!(png.space.get(), GRAY_AND_ALPHA | RGBA) || png.chunks & HAS_TRANSPARENCY != 0;
        let output = Output {
            width: png.width.get(),
            height: png.height.get(),
            scale: 1,
            components,
            bytes_per_component: depth / 8,
            fixed_alpha: (is_fixed == 1 || !has_alpha).then_some((alpha << (16 - depth)) as u16),
            is_bottom_up: order == 1,
            stop: Ptr::new(stop),
        };
        Png::stream(system, decoder, stream)?.output = Some(output);
        let (row, count) = (output.row_size(), components.len() as u32);
        system.put(
            out,
            [(row >> 32) as u32, row as u32, output.width, output.height, count, depth, order, space, 0].map(Be32::new),
        )
    }

    fn cellPngDecDecodeData(
        system, decoder: u32, stream: u32, pixels: u32, pitch: Ptr<Be64>, out: Out<[Be32; 4]>,
    ) -> CellResult {
        let rows = Png::decode(system, [decoder, stream], pixels, pitch)?;
        let chunks = Png::header(system, decoder, stream)?.chunks.get();
        system.put(out, [chunks, 0, 0, (rows == 0).into()].map(Be32::new))
    }
}
