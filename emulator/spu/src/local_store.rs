//! An SPU's 256 KiB, and the record of which parts of it compiled code was made from.
//!
//! Local store is mirrored as guest memory is: byte `a` is at host offset `!a`. A quadword is one host
//! access, DMA is a plain copy, and a raw SPU's local store can be a piece of guest memory.

use cellrig_memory::{Access, AccessError, Memory};
use std::{ops::Range, ptr::NonNull, sync::Arc};

use crate::{Image, stream::Streams};

pub const SIZE: u32 = 0x4_0000;
/// Wraps an instruction address.
pub const ADDRESS_MASK: u32 = SIZE - 4;
/// Wraps and aligns a quadword's address.
pub const QUADWORD_MASK: u32 = SIZE - 16;
/// One for each quadword, and some to spare because compiled code reads eight at a time.
const MARKS: usize = SIZE as usize / 16 + 8;

/// Four words, the least significant first. As a `u128` it would pass through the host's scalar registers.
pub type Quadword = [u32; 4];
type Bytes = [u8; SIZE as usize];

enum Backing {
    Private { _mapping: memmap2::MmapRaw },
    Guest { _memory: Arc<Memory> },
}

pub struct LocalStore {
    bytes: NonNull<Bytes>,
    backing: Backing,
    /// Nonzero for each quadword, in host order, that installed code was compiled from.
    compiled: Box<[u8; MARKS]>,
    /// Such a quadword may have changed since the installed code was last checked.
    pub(crate) suspect: bool,
    streams: Streams,
}

impl LocalStore {
    pub fn private() -> std::io::Result<Self> {
        let mapping = memmap2::MmapRaw::from(memmap2::MmapMut::map_anon(SIZE as usize)?);
        Ok(Self::at(mapping.as_mut_ptr(), Backing::Private { _mapping: mapping }))
    }

    /// The guest memory at `address`, which must stay mapped while the local store is in use.
    pub fn in_guest_memory(memory: &Arc<Memory>, address: u32) -> Result<Self, AccessError> {
        let bytes = memory.mirrored(address, SIZE as usize, Access::ReadWrite)?;
        Ok(Self::at(bytes.cast(), Backing::Guest { _memory: memory.clone() }))
    }

    fn at(bytes: *mut u8, backing: Backing) -> Self {
        let bytes = NonNull::new(bytes.cast()).expect("a mapping is never null");
        Self { bytes, backing, compiled: Box::new([0; MARKS]), suspect: false, streams: Streams::default() }
    }

    /// Whether the PPU can write it unnoticed.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.backing, Backing::Guest { .. })
    }

    #[inline]
    pub fn word(&self, address: u32) -> u32 {
        u32::from_le_bytes(self.mirror().as_chunks().0[(!address & ADDRESS_MASK) as usize / 4])
    }

    #[inline]
    pub(crate) fn quadword(&self, address: u32) -> Quadword {
        zerocopy::transmute!(self.mirror().as_chunks::<16>().0[(!address & QUADWORD_MASK) as usize / 16])
    }

    #[inline]
    pub(crate) fn set_quadword(&mut self, address: u32, value: Quadword) {
        let index = (!address & QUADWORD_MASK) as usize / 16;
        self.suspect |= self.compiled[index] != 0;
        self.mirror_mut().as_chunks_mut::<16>().0[index] = zerocopy::transmute!(value);
    }

    /// Reads bytes in the guest's order, wrapping at the end.
    pub fn read(&mut self, address: u32, bytes: &mut [u8]) {
        self.read_mirrored(address, bytes);
        bytes.reverse();
    }

    /// Writes bytes in the guest's order, wrapping at the end.
    pub fn write(&mut self, address: u32, bytes: &[u8]) {
        self.write_mirrored(address, &bytes.iter().rev().copied().collect::<Vec<_>>());
    }

    pub fn load(&mut self, image: &Image) {
        for segment in &image.segments {
            let mut bytes = segment.bytes.clone();
            bytes.resize(segment.size as usize, 0);
            self.write(segment.address, &bytes);
        }
    }

    /// Reads bytes, last first.
    pub(crate) fn read_mirrored(&mut self, address: u32, bytes: &mut [u8]) {
        let mut streams = self.streams;
        pieces(address, bytes.len()).for_each(|(here, there)| streams.put(&self.mirror()[here], &mut bytes[there]));
        self.streams = streams;
    }

    pub(crate) fn write_mirrored(&mut self, address: u32, bytes: &[u8]) {
        for (here, there) in pieces(address, bytes.len()) {
            let marks = &self.compiled[here.start / 16..here.end.div_ceil(16)];
            self.suspect |= marks.iter().fold(0, |any, mark| any | mark) != 0;
            let mut streams = self.streams;
            streams.get(&bytes[there], &mut self.mirror_mut()[here]);
            self.streams = streams;
        }
    }

    pub(crate) fn holds_mirrored(&self, address: u32, bytes: &[u8]) -> bool {
        pieces(address, bytes.len()).all(|(here, there)| self.mirror()[here] == bytes[there])
    }

    pub(crate) fn mark_compiled(&mut self, address: u32, length: usize) {
        pieces(address, length).for_each(|(here, _)| self.compiled[here.start / 16..here.end.div_ceil(16)].fill(1));
    }

    pub(crate) fn clear_marks(&mut self) {
        self.compiled.fill(0);
    }

    /// What compiled code needs: the bytes and the marks.
    pub(crate) fn host_addresses(&mut self) -> (*mut u8, *const u8) {
        (self.bytes.as_ptr().cast(), self.compiled.as_ptr())
    }

    /// All of it, last byte first.
    #[inline]
    pub fn mirror(&self) -> &Bytes {
        // SAFETY: the backing keeps the bytes mapped. Guest memory is only touched by the thread that
        // runs the SPUs, and the MFC reaches a raw SPU's local store through this type alone.
        unsafe { self.bytes.as_ref() }
    }

    #[inline]
    fn mirror_mut(&mut self) -> &mut Bytes {
        // SAFETY: as in `mirror`.
        unsafe { self.bytes.as_mut() }
    }
}

/// A range that may wrap, as pairs of host offsets and offsets in a mirrored buffer.
fn pieces(address: u32, length: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let (mut end, mut left) = ((SIZE - address % SIZE) as usize, length);
    std::iter::from_fn(move || {
        let size = left.min(end);
        let piece = (end - size..end, left - size..left);
        (end, left) = (SIZE as usize, left - size);
        (size > 0).then_some(piece)
    })
}
