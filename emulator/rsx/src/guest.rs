//! Guest memory as the RSX addresses it: offsets into local memory, or into mapped main memory.

use cellrig_memory::{Access, Memory};
use std::{fmt, ops::Range, sync::Arc};

use crate::{Fault, error::invalid};

/// Where the console's driver puts things.
pub mod address {
    pub const DEVICE: u32 = 0x4000_0000;
    const CONTROL: u32 = 0x4010_0000;
    pub const PUT: u32 = CONTROL + 0x40;
    pub const GET: u32 = CONTROL + 0x44;
    pub const REFERENCE: u32 = CONTROL + 0x48;
    pub const DRIVER_INFO: u32 = 0x4020_0000;
    pub const LABELS: u32 = 0x4030_0000;
    pub const NOTIFIES: u32 = LABELS + 0x1000;
    pub const REPORTS: u32 = LABELS + 0x1400;
    pub const LOCAL: u32 = 0xc000_0000;
    pub const LOCAL_SIZE: u32 = 0x1000_0000;
    /// Offsets into main memory.
    pub const MAIN_REPORTS: u32 = 0x0e00_0000;
    pub const MAIN_NOTIFIES: u32 = 0x0f10_0000;

    pub(crate) const AREAS: [(u32, u32); 5] =
        [(DEVICE, 0x1000), (CONTROL, 0x1000), (DRIVER_INFO, 0x4000), (LABELS, 0x1_0000), (LOCAL, LOCAL_SIZE)];
}

pub const IO_PAGE: u32 = 1 << 20;
pub const IO_PAGES: usize = 512;
const STAMP_PAGE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Local,
    Main,
}

impl Location {
    pub fn from_bit(main: bool) -> Self {
        if main { Self::Main } else { Self::Local }
    }

    pub(crate) fn from_handle(handle: u32) -> Result<Self, Fault> {
        match handle {
            crate::method::handle::LOCAL => Ok(Self::Local),
            crate::method::handle::MAIN => Ok(Self::Main),
            _ => invalid("memory handle", handle),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Local { "local" } else { "main" })
    }
}

/// The guest address of each mapped megabyte of offsets into main memory.
pub type IoMap = [Option<u32>; IO_PAGES];

pub struct Guest {
    pub memory: Arc<Memory>,
    pub io: IoMap,
    /// Counts the events that may change memory. `stamps` has each page's latest write by the RSX.
    clock: u64,
    resumed: u64,
    stamps: Vec<u64>,
}

impl Guest {
    pub fn new(memory: Arc<Memory>) -> Self {
        Self {
            memory,
            io: [None; IO_PAGES],
            clock: 0,
            resumed: 0,
            stamps: vec![0; (u32::MAX / STAMP_PAGE) as usize + 1],
        }
    }

    /// The guest addresses of a range of offsets, which must be all of a piece.
    pub fn resolve(
        &self,
        what: &'static str,
        location: Location,
        offset: u32,
        length: u64,
    ) -> Result<Range<u32>, Fault> {
        let end = u64::from(offset).saturating_add(length);
        let start = match location {
            Location::Local => (end <= address::LOCAL_SIZE.into()).then(|| address::LOCAL + offset),
            Location::Main => {
                let page = |index: u64| self.io.get(index as usize).copied().flatten().map(u64::from);
                let (size, first) = (u64::from(IO_PAGE), u64::from(offset / IO_PAGE));
                let whole = |base: &u64| {
                    (first..end.div_ceil(size)).all(|index| page(index) == Some(base + (index - first) * size))
                };
                page(first).filter(whole).map(|base| base as u32 + offset % IO_PAGE)
            }
        };
        let range = start.and_then(|start| Some(start..start.checked_add(length as u32)?));
        range.ok_or(Fault::Range { what, location, offset, length })
    }

    /// The bytes of a range, last byte first, so that a big-endian number reads as a little-endian one.
    pub fn mirrored(&self, range: &Range<u32>) -> Result<&[u8], Fault> {
        // SAFETY: the range is checked. The guest is stopped while the RSX runs, and the RSX writes only
        // through `&mut self`.
        Ok(unsafe { &*self.memory.mirrored(range.start, range.len(), Access::Read)? })
    }

    /// Lets several threads write to these ranges.
    pub fn writer<'r>(&mut self, ranges: impl Iterator<Item = &'r Range<u32>>) -> Result<Writer<'_>, Fault> {
        for range in ranges {
            self.memory.check(range.start, range.len(), Access::ReadWrite)?;
            self.will_write(range);
        }
        Ok(Writer { memory: &self.memory })
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Fault> {
        self.memory.write(address, bytes)?;
        self.will_write(&(address..address + bytes.len() as u32));
        Ok(())
    }

    fn will_write(&mut self, range: &Range<u32>) {
        self.clock += 1;
        self.stamps[Self::pages(range)].fill(self.clock);
    }

    pub fn anything_may_have_changed(&mut self) {
        self.clock += 1;
        self.resumed = self.clock;
    }

    pub fn clock(&self) -> u64 {
        self.clock
    }

    pub fn unchanged_since(&self, clock: u64, range: &Range<u32>) -> bool {
        self.resumed <= clock && self.stamps[Self::pages(range)].iter().all(|&stamp| stamp <= clock)
    }

    fn pages(range: &Range<u32>) -> Range<usize> {
        (range.start / STAMP_PAGE) as usize..range.end.div_ceil(STAMP_PAGE) as usize
    }
}

/// Access to the ranges that [`Guest::writer`] found writable.
pub struct Writer<'a> {
    memory: &'a Memory,
}

impl Writer<'_> {
    /// Lends out part of a range, last byte first. Threads must keep to parts of their own.
    #[inline]
    pub fn with<T>(&self, address: u32, length: usize, work: impl FnOnce(&mut [u8]) -> T) -> T {
        let bytes = self.memory.mirrored(address, length, Access::ReadWrite).expect("the range was checked");
        // SAFETY: the range is checked, tiles that share a byte are never drawn at the same time, and no
        // slice from `Guest::mirrored` outlives the `&mut Guest` that made this writer.
        work(unsafe { &mut *bytes })
    }
}

pub fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}
