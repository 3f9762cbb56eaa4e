//! Writing addresses into code and data.

use cellrig_memory::{AccessError, Be32, Be64, Memory};
use object::elf;
use zerocopy::{FromBytes, Immutable};

use crate::{Image, Problem, Segment};

const PT_RELOCATIONS: u32 = 0x7000_00a4;
const MAX_TABLE_SIZE: u64 = 96 << 20;
/// In place of a segment's number: the value is not relative to any.
const ABSOLUTE: u8 = 0xff;

/// One place that takes some bits of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub address: u32,
    addend: u64,
    relative: bool,
    shift: u8,
    bytes: u8,
    mask: u64,
}

#[derive(FromBytes, Immutable)]
#[repr(C)]
struct Entry {
    offset: Be64,
    _unused: [u8; 2],
    value_segment: u8,
    place_segment: u8,
    kind: Be32,
    value: Be64,
}

impl Relocation {
    pub(crate) fn new(kind: u32, address: u32, addend: u64) -> Result<Self, Problem> {
        let (bytes, mask, shift, relative, rounding) = match kind {
            elf::R_PPC64_ADDR32 => (4, 0xffff_ffff, 0, false, 0),
            elf::R_PPC64_ADDR16_LO => (2, 0xffff, 0, false, 0),
            elf::R_PPC64_ADDR16_HI => (2, 0xffff, 16, false, 0),
            elf::R_PPC64_ADDR16_HA => (2, 0xffff, 16, false, 0x8000),
            elf::R_PPC64_ADDR16_LO_DS => (2, 0xfffc, 0, false, 0),
            elf::R_PPC64_REL24 => (4, 0x03ff_fffc, 0, true, 0),
            elf::R_PPC64_REL14 => (4, 0xfffc, 0, true, 0),
            elf::R_PPC64_REL32 => (4, 0xffff_ffff, 0, true, 0),
            elf::R_PPC64_ADDR64 => (8, u64::MAX, 0, false, 0),
            elf::R_PPC64_REL64 => (8, u64::MAX, 0, true, 0),
            _ => return Err(Problem::Malformed(format!("it has a relocation of unknown type {kind}"))),
        };
        Ok(Self { address, addend: addend.wrapping_add(rounding), relative, shift, bytes, mask })
    }

    /// A word that takes a whole address.
    pub fn word(address: u32) -> Self {
        Self { address, addend: 0, relative: false, shift: 0, bytes: 4, mask: 0xffff_ffff }
    }

    fn size(&self) -> u32 {
        self.bytes.into()
    }

    pub fn apply(&self, memory: &Memory, target: u32) -> Result<(), AccessError> {
        let [_, new] = self.before_and_after(memory, target)?;
        memory.write(self.address, &new.to_be_bytes()[8 - usize::from(self.bytes)..])
    }

    /// Whether the place holds its bits of `target` already.
    pub fn is_applied(&self, memory: &Memory, target: u32) -> Result<bool, AccessError> {
        self.before_and_after(memory, target).map(|[old, new]| old == new)
    }

    fn before_and_after(&self, memory: &Memory, target: u32) -> Result<[u64; 2], AccessError> {
        let origin = if self.relative { self.address.into() } else { 0 };
        let value = u64::from(target).wrapping_add(self.addend).wrapping_sub(origin) >> self.shift;
        let mut bytes = [0; 8];
        memory.read(self.address, &mut bytes[8 - usize::from(self.bytes)..])?;
        let old = u64::from_be_bytes(bytes);
        Ok([old, old & !self.mask | value & self.mask])
    }
}

/// Relocates a PRX whose segments are in place.
pub(crate) fn apply_all(image: &Image, memory: &Memory, segments: &[Segment]) -> Result<(), Problem> {
    let tables = || image.headers.iter().filter(|header| header.kind == PT_RELOCATIONS);
    let size = tables().fold(0u64, |size, header| size.saturating_add(header.file_size));
    Problem::limit("the size of its relocations in bytes", size, MAX_TABLE_SIZE)?;
    for header in tables() {
        let mut table = Vec::new();
        image.stream(header.index, |bytes| {
            table.extend_from_slice(bytes);
            Ok(())
        })?;
        for (number, bytes) in table.as_chunks::<{ size_of::<Entry>() }>().0.iter().enumerate() {
            let entry: Entry = zerocopy::transmute!(*bytes);
            let outside = || Problem::Malformed(format!("relocation {number} is outside its segments"));
            let segment = |index: u8| segments.iter().find(|it| it.index == usize::from(index)).ok_or_else(outside);
            let place = segment(entry.place_segment)?;
            let address = place.address.wrapping_add(entry.offset.get() as u32);
            let relocation = Relocation::new(entry.kind.get(), address, entry.value.get())?;
            if entry.offset.get().saturating_add(relocation.size().into()) > place.size.into() {
                return Err(outside());
            }
            let base = if entry.value_segment == ABSOLUTE { 0 } else { segment(entry.value_segment)?.address };
            relocation.apply(memory, base)?;
        }
    }
    Ok(())
}
