//! What cellPngDec and cellJpgDec share: decoders, their streams, and writing pixels out. Decoding is the
//! host's work, so the title's allocator and the SPUs are never used.

pub mod jpeg;
pub mod png;

use image::{DynamicImage, ImageBuffer, ImageFormat, Rgba};
use std::marker::PhantomData;

use crate::prelude::*;

const GRAY: u32 = 1;
const RGB: u32 = 2;
const RGBA: u32 = 10;
const ARGB: u32 = 20;
/// More than the console's memory.
const LARGEST_FILE: u64 = 256 << 20;
const MAX_STREAMS: u32 = 64;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Source {
    is_in_memory: Be32,
    path: Be32,
    offset: Be64,
    file_size: Be32,
    address: Be32,
    size: Be32,
}

/// The form in which a title wants its pixels.
#[derive(Clone, Copy)]
struct Output {
    width: u32,
    height: u32,
    /// How many of the file's pixels, each way, make one of these.
    scale: u32,
    /// For each component, its place in a pixel of red, green, blue and alpha, with gray last.
    components: &'static [usize],
    bytes_per_component: u32,
    fixed_alpha: Option<u16>,
    is_bottom_up: bool,
    /// A word that the title sets to stop decoding.
    stop: Ptr<Be32>,
}

struct Decoder<F> {
    streams: u32,
    format: PhantomData<F>,
}

struct Stream<F> {
    decoder: u32,
    bytes: Vec<u8>,
    header: Option<F>,
    output: Option<Output>,
}

impl Output {
    fn row_size(&self) -> u64 {
        u64::from(self.width) * self.components.len() as u64 * u64::from(self.bytes_per_component)
    }

    /// Red, green, blue, alpha and gray, with no floating point for hosts to disagree on.
    fn pixel(&self, image: &ImageBuffer<Rgba<u16>, Vec<u16>>, x: u32, y: u32) -> [u16; 5] {
        let (scale, mut sums, mut count) = (self.scale, [0; 4], 0);
        for pixel in
            (0..scale * scale).filter_map(|at| image.get_pixel_checked(x * scale + at % scale, y * scale + at / scale))
        {
            (sums, count) = (std::array::from_fn(|channel| sums[channel] + u32::from(pixel[channel])), count + 1);
        }
        let [red, green, blue, alpha] = sums.map(|sum| sum / count.max(1));
        let gray = (299 * red + 587 * green + 114 * blue) / 1000;
        [red, green, blue, self.fixed_alpha.map_or(alpha, u32::from), gray].map(|sample| sample as u16)
    }

    fn write(&self, system: &mut System, image: DynamicImage, start: u32, pitch: u32) -> CellResult {
        let image = image.into_rgba16();
        for y in 0..self.height {
            let mut bytes = Vec::with_capacity(self.row_size() as usize);
            for pixel in (0..self.width).map(|x| self.pixel(&image, x, y)) {
                for &at in self.components {
                    bytes.extend(pixel[at].to_be_bytes().into_iter().take(self.bytes_per_component as usize));
                }
            }
            system.memory.write(start + pitch * if self.is_bottom_up { self.height - 1 - y } else { y }, &bytes)?;
            system.charge_for_bytes(64 * bytes.len() as u64);
        }
        Ok(())
    }
}

/// A file format, as the header of one file.
trait Format: Copy + 'static {
    const KIND: ImageFormat;
    /// What the library's error codes count from.
    const ERRORS: u32;
    const BAD_HEADER: Failure = Failure::code(Self::ERRORS + 1);
    const BAD_STREAM: Failure = Failure::code(Self::ERRORS + 2);
    const BAD_ARGUMENT: Failure = Failure::code(Self::ERRORS + 3);
    const OUT_OF_ORDER: Failure = Failure::code(Self::ERRORS + 4);
    const BUSY: Failure = Failure::code(Self::ERRORS + 5);
    const CANNOT_OPEN: Failure = Failure::code(Self::ERRORS + 7);

    fn parse(bytes: &[u8]) -> Option<Self>;

    fn create(system: &mut System, id: Out<Be32>, threads: Ptr<[Be32; 7]>, version: Out<Be32>) -> CellResult {
        let [uses_spu, _, _, allocate, _, free, _] = system.memory.get(threads)?;
        ensure(uses_spu <= 1 && allocate != 0 && free != 0, Self::BAD_ARGUMENT)?;
        let created = system.objects.insert(Kind::Library, Decoder::<Self> { streams: 0, format: PhantomData })?;
        system.put(id, created).and(system.put(version, 0x0042_0000))
    }

    fn decoder(system: &mut System, id: u32) -> CellResult<&mut Decoder<Self>> {
        system.objects.get_mut(id).map_err(|_| Self::BAD_ARGUMENT)
    }

    fn stream(system: &mut System, decoder: u32, id: u32) -> CellResult<&mut Stream<Self>> {
        system.objects.get_mut::<Stream<Self>>(id).ok().filter(|it| it.decoder == decoder).ok_or(Self::BAD_ARGUMENT)
    }

    fn destroy(system: &mut System, id: u32) -> CellResult {
        ensure(Self::decoder(system, id)?.streams == 0, Self::OUT_OF_ORDER)?;
        system.objects.remove::<Decoder<Self>>(id).map(drop)
    }

    fn open(
        system: &mut System,
        decoder: u32,
        id: Out<Be32>,
        source: Ptr<Source>,
        used: Option<Out<Be32>>,
    ) -> CellResult {
        ensure(Self::decoder(system, decoder)?.streams < MAX_STREAMS, Self::BUSY)?;
        let Source { is_in_memory, path, offset, file_size, address, size } = system.memory.get(source)?;
        let limit = if file_size == 0 { LARGEST_FILE } else { LARGEST_FILE.min(file_size.get().into()) };
        let bytes = match is_in_memory.get() {
            0 => system
                .path(Ptr::new(path.get()))
                .and_then(|path| system.fs(|it| it.contents(&path, offset.get(), limit))),
            1 => Ok(system.memory.read_vec(address.get(), size.get() as usize)?),
            _ => return Err(Self::BAD_ARGUMENT),
        };
        let bytes = bytes.map_err(|failure| failure.or(Self::CANNOT_OPEN))?;
        let opened =
            system.objects.insert(Kind::Library, Stream::<Self> { decoder, bytes, header: None, output: None })?;
        Self::decoder(system, decoder)?.streams += 1;
        system.put(id, opened).and(system.put_if(used, 0))
    }

    fn close(system: &mut System, decoder: u32, id: u32) -> CellResult {
        Self::stream(system, decoder, id)?;
        Self::decoder(system, decoder)?.streams -= 1;
        system.objects.remove::<Stream<Self>>(id).map(drop)
    }

    fn read_header(system: &mut System, decoder: u32, id: u32) -> CellResult<Self> {
        let stream = Self::stream(system, decoder, id)?;
        stream.header = Self::parse(&stream.bytes);
        stream.header.ok_or(Self::BAD_HEADER)
    }

    fn header(system: &mut System, decoder: u32, id: u32) -> CellResult<Self> {
        Self::stream(system, decoder, id)?.header.ok_or(Self::OUT_OF_ORDER)
    }

    /// Returns the rows written, which are none if the title has asked to stop.
    fn decode(system: &mut System, [decoder, id]: [u32; 2], start: u32, pitch: Ptr<Be64>) -> CellResult<u32> {
        let output = Self::stream(system, decoder, id)?.output.ok_or(Self::OUT_OF_ORDER)?;
        let pitch = u32::try_from(system.memory.get(pitch)?.get()).ok().filter(|&it| output.row_size() <= it.into());
        let pitch = pitch.ok_or(Self::BAD_ARGUMENT)?;
        let size = u64::from(pitch) * u64::from(output.height - 1) + output.row_size();
        system.memory.check(start, size as usize, Access::ReadWrite)?;
        if !output.stop.is_null() && system.memory.get(output.stop)? != 0 {
            return Ok(0);
        }
        let image = image::load_from_memory_with_format(&Self::stream(system, decoder, id)?.bytes, Self::KIND);
        output.write(system, image.map_err(|_| Self::BAD_STREAM)?, start, pitch)?;
        Ok(output.height)
    }
}

/// The components of the colour spaces that both libraries have.
fn components(space: u32) -> Option<&'static [usize]> {
    Some(match space {
        GRAY => &[4],
        RGB => &[0, 1, 2],
        RGBA => &[0, 1, 2, 3],
        ARGB => &[3, 0, 1, 2],
        _ => return None,
    })
}
