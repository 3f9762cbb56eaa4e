//! Turns an ELF object into a [`Blob`]. Every relocation is resolved here, at compile time, so that
//! loading is a copy plus one address for each import.

use crate::ir::SITES_SECTION;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, elf, read::elf::ElfFile64,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A jump through the eight bytes that follow it, which reaches any address.
#[cfg(target_arch = "x86_64")]
const STUB: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc]; // jmp [rip + 2]
#[cfg(target_arch = "aarch64")]
const STUB: [u8; 8] = [0x50, 0, 0, 0x58, 0, 2, 0x1f, 0xd6]; // ldr x16, +8; br x16

/// Machine code and its constants. It runs at any aligned address and holds no host address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Blob {
    #[serde(with = "serde_bytes")]
    pub(crate) bytes: Vec<u8>,
    pub(crate) alignment: usize,
    /// Each function's name and offset.
    pub(crate) exports: Vec<(String, u32)>,
    /// Each import's name, and the offset at which the loader puts its address.
    pub(crate) imports: Vec<(String, u32)>,
    /// For each marked access, how far its offset and its site are from the previous one's. Kept apart
    /// and as differences because that compresses best.
    pub(crate) site_steps: (Vec<u32>, Vec<i64>),
}

impl Serialize for Blob {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// A checksum shows that a file is whole, not that what it says of its code is true.
impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let blob = Self::deserialize(deserializer)?;
        let fit = |places: &[(String, u32)], size| places.iter().all(|place| place.1 as usize + size <= blob.size());
        let is_aligned = blob.alignment.is_power_of_two() && blob.alignment <= 4096;
        let is_sound = is_aligned && fit(&blob.exports, 0) && fit(&blob.imports, 8);
        is_sound.then_some(blob).ok_or_else(|| serde::de::Error::custom("a place lies outside the code"))
    }
}

impl Blob {
    /// Bytes of host code and constants.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Equal for equal code.
    pub fn digest(&self) -> blake3::Hash {
        blake3::hash(&crate::entry::serialize(self))
    }

    fn append(&mut self, bytes: &[u8], alignment: usize) -> usize {
        let offset = self.bytes.len().next_multiple_of(alignment);
        self.alignment = self.alignment.max(alignment);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytes);
        offset
    }
}

type Failure = Box<dyn std::error::Error>;

pub(crate) fn link(object: &[u8]) -> Result<Blob, Failure> {
    let file = ElfFile64::<object::LittleEndian>::parse(object)?;
    // AArch64 addresses constants by page, so its code may move only by whole pages.
    let mut blob = Blob { alignment: if cfg!(target_arch = "aarch64") { 4096 } else { 64 }, ..Blob::default() };
    let mut starts = FxHashMap::default();
    for section in file.sections() {
        let wanted =
            matches!(section.kind(), SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString);
        if wanted && section.name()? != SITES_SECTION {
            starts.insert(section.index(), blob.append(section.data()?, section.align().max(1) as usize));
        }
    }

    let mut places = FxHashMap::default();
    for symbol in file.symbols() {
        let place = match symbol.section_index().and_then(|section| starts.get(&section)) {
            Some(start) => start + symbol.address() as usize,
            None if symbol.is_undefined() => blob.append([STUB, [0; 8]].as_flattened(), 16),
            None => continue,
        };
        if symbol.is_undefined() {
            blob.imports.push((symbol.name()?.into(), (place + STUB.len()) as u32));
        } else if symbol.is_global() {
            blob.exports.push((symbol.name()?.into(), place as u32));
        }
        places.insert(symbol.index(), place as i64);
    }

    let mut sites = Vec::new();
    for section in file.sections() {
        let holds_sites = section.name()? == SITES_SECTION;
        let mut marks = Vec::new();
        for (offset, relocation) in
            section.relocations().filter(|_| holds_sites || starts.contains_key(&section.index()))
        {
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                return Err("a relocation has no symbol".into());
            };
            let target = places.get(&symbol).ok_or("code refers to writable data")? + relocation.addend();
            if holds_sites {
                marks.push((offset as usize, target as u32));
            } else {
                relocate(&mut blob.bytes, starts[&section.index()] + offset as usize, r_type, target)?;
            }
        }
        // The accesses that share a site are listed together, and its number follows the last.
        marks.sort_unstable();
        for group in marks.chunk_by(|first, second| first.0 + 4 == second.0) {
            let site = section.data()?[group[group.len() - 1].0 + 4..].first_chunk().ok_or("a site has no number")?;
            sites.extend(group.iter().map(|&(_, access)| (access, u64::from_le_bytes(*site))));
        }
    }
    blob.site_steps = site_steps(sites);
    Ok(blob)
}

/// Each access's offset and site, as differences from the one before.
fn site_steps(mut sites: Vec<(u32, u64)>) -> (Vec<u32>, Vec<i64>) {
    // A mark on what became no code shares the offset of the next access, whose site is the higher and must stand.
    // LLVM lists them in an order that changes from run to run.
    sites.sort_unstable();
    let steps = sites.iter().scan((0, 0), |last, &(offset, site)| {
        let (last_offset, last_site) = std::mem::replace(last, (offset, site));
        Some((offset - last_offset, site.wrapping_sub(last_site) as i64))
    });
    steps.unzip()
}

/// Makes the word at `place` refer to `target`, or fails if it cannot reach.
fn relocate(bytes: &mut [u8], place: usize, kind: u32, target: i64) -> Result<(), Failure> {
    let distance = target - place as i64;
    let word = bytes[place..].first_chunk_mut().ok_or("a relocation is outside its section")?;
    let signed = |value: i64, bits: u32| match value >> (bits - 1) {
        0 | -1 => Ok(value as u32 & (u32::MAX >> (32 - bits))),
        _ => Err(format!("relocation {kind} cannot reach {distance} bytes")),
    };
    let low = |scale: u32| (target as u32 & 0xfff) >> scale << 10;
    let field = match kind {
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 | elf::R_AARCH64_PREL32 => signed(distance, 32)?,
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => signed(distance >> 2, 26)?,
        elf::R_AARCH64_ADR_PREL_PG_HI21 => {
            let pages = signed((target >> 12) - (place as i64 >> 12), 21)?;
            (pages & 3) << 29 | (pages >> 2) << 5
        }
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => low(0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => low(1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => low(2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => low(3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => low(4),
        _ => return Err(format!("relocation {kind} is not position-independent").into()),
    };
    *word = (u32::from_le_bytes(*word) | field).to_le_bytes();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_that_share_an_offset_are_stored_the_same_in_any_order() {
        for sites in [vec![(4, 1), (8, 5), (8, 3)], vec![(8, 3), (8, 5), (4, 1)]] {
            assert_eq!(site_steps(sites), (vec![4, 4, 0], vec![1, 2, 2]));
        }
    }

    #[test]
    fn a_relocation_is_refused_rather_than_truncated() {
        for (kind, reach) in [(elf::R_X86_64_PLT32, 1 << 31), (elf::R_AARCH64_CALL26, 1 << 27)] {
            assert!(relocate(&mut [0; 4], 0, kind, reach - 4).is_ok());
            assert!(relocate(&mut [0; 4], 0, kind, -reach).is_ok());
            assert!(relocate(&mut [0; 4], 0, kind, reach).is_err());
            assert!(relocate(&mut [0; 4], 0, kind, -reach - 4).is_err());
        }
    }
}
