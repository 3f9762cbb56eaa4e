//! What cellPngDec and cellJpgDec share: decoders and their streams. Decoding is the host's work, so the
//! title's allocator and the SPUs are never used.

pub mod jpeg;
mod output;
pub mod png;
mod source;

use image::ImageFormat;
use std::marker::PhantomData;

use crate::prelude::*;
use output::{GRAY, Output, RGB, RGBA, components};
use source::{Place, Source};

const MAX_STREAMS: u32 = 64;
/// The host decodes a picture whole, at 16 bits a component, however small the title wants it.
const MAX_PIXELS: u64 = 1 << 25;
/// The work of decoding one pixel.
const PIXEL_WORK: u64 = 16;
const LIBRARY_VERSION: u32 = 0x0042_0000;

struct Decoder<F> {
    streams: u32,
    format: PhantomData<F>,
}

struct Stream<F> {
    decoder: u32,
    place: Place,
    header: Option<F>,
    output: Option<Output>,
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
    fn pixels(&self) -> u64;

    fn create(system: &mut System, id: Out<Be32>, threads: Ptr<[Be32; 7]>, version: Out<Be32>) -> CellResult {
        let [uses_spu, _, _, allocate, _, free, _] = system.memory.get(threads)?;
        ensure(uses_spu <= 1 && allocate != 0 && free != 0, Self::BAD_ARGUMENT)?;
        let created = system.objects.insert(Kind::Library, Decoder::<Self> { streams: 0, format: PhantomData })?;
        system.put(id, created).and(system.put(version, LIBRARY_VERSION))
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
        let place = system.memory.get(source)?.place(system).map_err(|failure| failure.or(Self::CANNOT_OPEN))?;
        let place = place.ok_or(Self::BAD_ARGUMENT)?;
        let opened =
            system.objects.insert(Kind::Library, Stream::<Self> { decoder, place, header: None, output: None })?;
        Self::decoder(system, decoder)?.streams += 1;
        system.put(id, opened).and(system.put_if(used, 0))
    }

    fn close(system: &mut System, decoder: u32, id: u32) -> CellResult {
        Self::stream(system, decoder, id)?;
        Self::decoder(system, decoder)?.streams -= 1;
        system.objects.remove::<Stream<Self>>(id).map(drop)
    }

    fn file(system: &mut System, decoder: u32, id: u32) -> CellResult<Vec<u8>> {
        Self::stream(system, decoder, id)?.place.clone().read(system).map_err(|failure| failure.or(Self::CANNOT_OPEN))
    }

    fn read_header(system: &mut System, decoder: u32, id: u32) -> CellResult<Self> {
        let header = Self::parse(&Self::file(system, decoder, id)?);
        Self::stream(system, decoder, id)?.header = header;
        header.ok_or(Self::BAD_HEADER)
    }

    /// The header of a picture that is to be decoded.
    fn header(system: &mut System, decoder: u32, id: u32) -> CellResult<Self> {
        let header = Self::stream(system, decoder, id)?.header.ok_or(Self::OUT_OF_ORDER)?;
        if header.pixels() > MAX_PIXELS {
            return Err(system.unsupported(format!("decoding a picture of over {MAX_PIXELS} pixels")));
        }
        Ok(header)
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
        // The title may have changed the file since its header was read.
        let (pixels, file) = (Self::header(system, decoder, id)?.pixels(), Self::file(system, decoder, id)?);
        ensure(Self::parse(&file).is_some_and(|header| header.pixels() == pixels), Self::BAD_STREAM)?;
        system.count_work(pixels * PIXEL_WORK);
        let image = image::load_from_memory_with_format(&file, Self::KIND);
        output.write(system, image.map_err(|_| Self::BAD_STREAM)?, start, pitch)?;
        Ok(output.height)
    }
}
