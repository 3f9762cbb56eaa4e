//! cellJpgDec. Decoders round differently, so a pixel may be a level or two from a console's.

use image::{ImageDecoder, codecs::jpeg::JpegDecoder};

use super::{Format, GRAY, Output, Source, components};
use crate::prelude::*;

const YCBCR: u32 = 3;
const AS_IN_THE_FILE: u32 = 11;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Jpeg {
    width: Be32,
    height: Be32,
    components: Be32,
    space: Be32,
}

impl Format for Jpeg {
    const KIND: image::ImageFormat = image::ImageFormat::Jpeg;
    const ERRORS: u32 = 0x8061_1100;

    fn parse(bytes: &[u8]) -> Option<Self> {
        let decoder = JpegDecoder::new(std::io::Cursor::new(bytes)).ok()?;
        let ((width, height), count) = (decoder.dimensions(), u32::from(decoder.color_type().channel_count()));
        let [width, height, components, space] =
            [width, height, count, if count == 1 { GRAY } else { YCBCR }].map(Be32::new);
        (width != 0 && height != 0).then_some(Self { width, height, components, space })
    }

    fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

library! { "cellJpgDec", bad_pointer = Jpeg::BAD_ARGUMENT;
    fn cellJpgDecCreate(system, id: Out<Be32>, threads: Ptr<[Be32; 7]>, version: Out<Be32>) -> CellResult {
        Jpeg::create(system, id, threads, version)
    }

    fn cellJpgDecDestroy(system, id: u32) -> CellResult {
        Jpeg::destroy(system, id)
    }

    fn cellJpgDecOpen(
        system, decoder: u32, stream: Out<Be32>, source: Ptr<Source>, used: Option<Out<Be32>>,
    ) -> CellResult {
        Jpeg::open(system, decoder, stream, source, used)
    }

    fn cellJpgDecClose(system, decoder: u32, stream: u32) -> CellResult {
        Jpeg::close(system, decoder, stream)
    }

    fn cellJpgDecReadHeader(system, decoder: u32, stream: u32, out: Out<Jpeg>) -> CellResult {
        Jpeg::read_header(system, decoder, stream).and_then(|header| system.put(out, header))
    }

    fn cellJpgDecSetParameter(
        system, decoder: u32, stream: u32, wish: Ptr<[Be32; 6]>, out: Out<[Be32; 9]>,
    ) -> CellResult {
        let jpeg = Jpeg::header(system, decoder, stream)?;
        let [stop, scale, _quality, order, space, alpha] = system.memory.get(wish)?.map(Be32::get);
        let space = if space == AS_IN_THE_FILE { jpeg.space.get() } else { space };
        if space == YCBCR {
            return Err(system.unsupported("cellJpgDecSetParameter for YCbCr"));
        }
        ensure(order <= 1 && matches!(scale, 1 | 2 | 4 | 8), Jpeg::BAD_ARGUMENT)?;
        let output = Output {
            width: jpeg.width.get().div_ceil(scale),
            height: jpeg.height.get().div_ceil(scale),
            scale,
            components: components(space).ok_or(Jpeg::BAD_ARGUMENT)?,
            bytes_per_component: 1,
            fixed_alpha: Some((alpha >> 16) as u16),
            is_bottom_up: order == 1,
            stop: Ptr::new(stop),
        };
        Jpeg::stream(system, decoder, stream)?.output = Some(output);
        let (row, count) = (output.row_size() as u32, output.components.len() as u32);
        system.put(out, [0, row, output.width, output.height, count, order, space, scale, 0].map(Be32::new))
    }

    fn cellJpgDecDecodeData(
        system, decoder: u32, stream: u32, pixels: u32, pitch: Ptr<Be64>, out: Out<[Be32; 3]>,
    ) -> CellResult {
        let rows = Jpeg::decode(system, [decoder, stream], pixels, pitch)?;
        system.put(out, [0, rows, (rows == 0).into()].map(Be32::new))
    }
}

#[cfg(test)]
mod tests {
    use zune_jpeg::zune_core::{bytestream::ZCursor, options::DecoderOptions};

    /// `image` lets its decoder choose vector code for the host. That must not show.
    #[test]
    fn the_hosts_vector_code_gives_the_portable_codes_pixels() {
        for file in [
            &include_bytes!("../../../../../cases/libraries/noise-420.jpg")[..],
            include_bytes!("../../../../../cases/libraries/noise-444.jpg"),
        ] {
            let mut portable = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(file), DecoderOptions::new_safe());
            assert!(image::load_from_memory(file).unwrap().as_bytes() == portable.decode().unwrap());
        }
    }
}
