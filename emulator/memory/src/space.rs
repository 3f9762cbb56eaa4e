//! The host reservation, its page permissions and checked access to it.

use memmap2::{MmapOptions, MmapRaw};
use std::{
    io,
    ops::Range,
    os::fd::RawFd,
    ptr::{self, NonNull},
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

use crate::{SharedPages, mirror::copy_reversed};

pub const PAGE_SIZE: u32 = 4096;
/// Host bytes at [`Memory::header`].
pub const HEADER_SIZE: usize = 0x1_0000;
/// The distance from [`Memory::header`] to [`Memory::origin`].
pub const ORIGIN_AFTER_HEADER: usize = HEADER_SIZE + GUARD;

const SPACE: usize = 1 << 32;
/// Inaccessible host bytes on each side of the space. As many guest bytes at each end can never be
/// mapped, so an access whose 16-bit displacement wraps around 4 GiB faults with or without the wrap.
const GUARD: usize = 0x1_0000;
/// Beside a page's [`Access`]: it shows [`SharedPages`].
const SHARED: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Unmapped,
    Read,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot {} guest address {address:#010x}", if *.write { "write" } else { "read" })]
pub struct AccessError {
    /// The first byte that the access may not touch.
    pub address: u32,
    pub write: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error("{length:#x} bytes at {address:#010x} are not whole pages between 0x10000 and 0xffff0000")]
    Range { address: u32, length: u32 },
    #[error("guest address {0:#010x} is mapped already")]
    Mapped(u32),
    #[error("guest address {0:#010x} is not mapped")]
    Unmapped(u32),
    #[error("the host refused to map guest memory: {0}")]
    Host(#[from] io::Error),
}

/// Guest memory. Whoever shares it between host threads keeps them from writing what another reads.
pub struct Memory {
    reservation: MmapRaw,
    pages: Box<[AtomicU8]>,
}

impl Memory {
    pub fn new() -> Result<Self, MapError> {
        // SAFETY: it only reads a constant of the system.
        let host_page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
        if host_page != PAGE_SIZE.into() {
            let problem = format!("its pages are {} KiB, and a kernel with 4 KiB pages is needed", host_page >> 10);
            return Err(io::Error::other(problem).into());
        }
        let size = ORIGIN_AFTER_HEADER + SPACE + GUARD;
        let reservation = MmapOptions::new().len(size).no_reserve_swap().map_anon()?.into();
        // SAFETY: zero is a valid `AtomicU8`.
        let pages = unsafe { Box::new_zeroed_slice(SPACE / PAGE_SIZE as usize).assume_init() };
        let memory = Self { reservation, pages };
        memory.protect_host(HEADER_SIZE..size, Access::Unmapped)?;
        Ok(memory)
    }

    /// Maps zeroed pages. They cost host memory only once they are written.
    pub fn map(&self, address: u32, length: u32, access: Access) -> Result<(), MapError> {
        let mut pages = Self::whole_pages(address, length)?;
        match pages.find(|&page| self.access(page) != Access::Unmapped) {
            Some(page) => Err(MapError::Mapped(page)),
            None => self.set_access(address, length, access),
        }
    }

    /// Maps pages that show part of `shared`, so that every mapping of that part sees the same bytes.
    pub fn map_shared(
        &self,
        address: u32,
        length: u32,
        access: Access,
        shared: &SharedPages,
        offset: u32,
    ) -> Result<(), MapError> {
        self.map(address, length, access)?;
        self.replace(address, length, Some(shared.place(offset, length)))?;
        self.set_access(address, length, access)?;
        self.states(address, length).iter().for_each(|page| _ = page.fetch_or(SHARED, Relaxed));
        Ok(())
    }

    /// Backs mapped pages that are about to be written in full, which is cheaper than a fault for each.
    pub fn populate(&self, address: u32, length: u32) {
        let (start, end) = (address.next_multiple_of(PAGE_SIZE), address.saturating_add(length) & !(PAGE_SIZE - 1));
        let length = end.saturating_sub(start) as usize;
        for advice in [libc::MADV_HUGEPAGE, libc::MADV_POPULATE_WRITE] {
            // SAFETY: the pages lie in the reservation, and neither hint changes them. One may be refused.
            unsafe { libc::madvise(self.host(start, length).cast(), length, advice) };
        }
    }

    /// Changes the permissions of mapped pages and keeps their contents.
    pub fn protect(&self, address: u32, length: u32, access: Access) -> Result<(), MapError> {
        let mut pages = Self::whole_pages(address, length)?;
        match pages.find(|&page| self.access(page) == Access::Unmapped) {
            Some(page) => Err(MapError::Unmapped(page)),
            None => self.set_access(address, length, access),
        }
    }

    /// Unmaps pages and gives their host memory back.
    pub fn unmap(&self, address: u32, length: u32) -> Result<(), MapError> {
        self.protect(address, length, Access::Unmapped)?;
        self.replace(address, length, None)
    }

    #[inline]
    pub fn access(&self, address: u32) -> Access {
        match self.state(address) & !SHARED {
            0 => Access::Unmapped,
            1 => Access::Read,
            _ => Access::ReadWrite,
        }
    }

    /// Whether a mapped page's bytes can change: it is writable, or may be at another address.
    #[inline]
    pub fn may_change(&self, address: u32) -> bool {
        self.state(address) > Access::Read as u8
    }

    #[inline]
    fn state(&self, address: u32) -> u8 {
        self.pages[(address / PAGE_SIZE) as usize].load(Relaxed)
    }

    fn states(&self, address: u32, length: u32) -> &[AtomicU8] {
        &self.pages[(address / PAGE_SIZE) as usize..][..(length / PAGE_SIZE) as usize]
    }

    /// Succeeds if all `length` bytes allow at least `needed`.
    #[inline]
    pub fn check(&self, address: u32, length: usize, needed: Access) -> Result<(), AccessError> {
        let end = u64::from(address).saturating_add(length as u64);
        let mut at = address;
        while u64::from(at) < end {
            if self.access(at) < needed.max(Access::Read) {
                return Err(AccessError { address: at, write: needed == Access::ReadWrite });
            }
            at = (at | (PAGE_SIZE - 1)) + 1; // The last page is never mapped, so this cannot wrap.
        }
        Ok(())
    }

    /// The host bytes behind a checked guest range, last guest byte first. They stay valid until the
    /// range is unmapped or protected.
    #[inline]
    pub fn mirrored(&self, address: u32, length: usize, needed: Access) -> Result<*mut [u8], AccessError> {
        self.check(address, length, needed)?;
        Ok(ptr::slice_from_raw_parts_mut(self.host(address, length), length))
    }

    #[inline]
    pub fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), AccessError> {
        // SAFETY: the range was just checked, and the borrow ends in this function.
        copy_reversed(unsafe { &*self.mirrored(address, bytes.len(), Access::Read)? }, bytes);
        Ok(())
    }

    /// Like [`read`](Self::read), and allocates only if the range is valid.
    pub fn read_vec(&self, address: u32, length: usize) -> Result<Vec<u8>, AccessError> {
        self.check(address, length, Access::Read)?;
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes)?;
        Ok(bytes)
    }

    /// Writes all of the bytes or none.
    #[inline]
    pub fn write(&self, address: u32, bytes: &[u8]) -> Result<(), AccessError> {
        // SAFETY: as in `read`.
        copy_reversed(bytes, unsafe { &mut *self.mirrored(address, bytes.len(), Access::ReadWrite)? });
        Ok(())
    }

    pub fn fill(&self, address: u32, length: usize, byte: u8) -> Result<(), AccessError> {
        // SAFETY: as in `read`.
        unsafe { &mut *self.mirrored(address, length, Access::ReadWrite)? }.fill(byte);
        Ok(())
    }

    /// Copies between ranges that may overlap.
    pub fn copy(&self, from: u32, to: u32, length: usize) -> Result<(), AccessError> {
        let (from, to) = (self.mirrored(from, length, Access::Read)?, self.mirrored(to, length, Access::ReadWrite)?);
        // SAFETY: both ranges were just checked.
        unsafe { ptr::copy(from.cast::<u8>(), to.cast(), length) };
        Ok(())
    }

    /// Writable host bytes at a fixed distance from the space. The PPU keeps its registers there, so
    /// that one host register reaches both.
    pub fn header(&self) -> NonNull<u8> {
        NonNull::new(self.reservation.as_mut_ptr()).expect("a mapping is never null")
    }

    /// The host address of guest byte `0xffff_ffff`. Guest byte `a` is at `origin + !a`, and the
    /// host's page permissions are the guest's.
    #[inline]
    pub fn origin(&self) -> *mut u8 {
        self.reservation.as_mut_ptr().wrapping_add(ORIGIN_AFTER_HEADER)
    }

    /// The guest byte at a host address, if that lies in the space or its guards.
    pub fn guest_address(&self, host: usize) -> Option<u32> {
        let offset = host.wrapping_sub(self.origin() as usize);
        (offset.wrapping_add(GUARD) < SPACE + 2 * GUARD).then_some(!(offset as u32))
    }

    #[inline]
    fn host(&self, address: u32, length: usize) -> *mut u8 {
        self.origin().wrapping_add(SPACE - address as usize - length)
    }

    fn whole_pages(address: u32, length: u32) -> Result<impl Iterator<Item = u32>, MapError> {
        let inside = address as usize >= GUARD && address as usize + length as usize <= SPACE - GUARD;
        if !inside || !(address | length).is_multiple_of(PAGE_SIZE) {
            return Err(MapError::Range { address, length });
        }
        Ok((address..address + length).step_by(PAGE_SIZE as usize))
    }

    fn set_access(&self, address: u32, length: u32, access: Access) -> Result<(), MapError> {
        let end = ORIGIN_AFTER_HEADER + SPACE - address as usize;
        self.protect_host(end - length as usize..end, access)?;
        let kept = if access == Access::Unmapped { 0 } else { SHARED };
        for page in self.states(address, length) {
            page.store(page.load(Relaxed) & kept | access as u8, Relaxed);
        }
        Ok(())
    }

    /// Puts inaccessible host pages, fresh or from a file, behind whole guest pages.
    fn replace(&self, address: u32, length: u32, file: Option<(RawFd, libc::off_t)>) -> Result<(), MapError> {
        let fresh = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let flags = libc::MAP_FIXED | if file.is_some() { libc::MAP_SHARED } else { fresh };
        let ((file, offset), host) = (file.unwrap_or((-1, 0)), self.host(address, length as usize));
        // SAFETY: the pages lie in the reservation, and nothing borrows guest memory.
        let mapped = unsafe { libc::mmap(host.cast(), length as usize, libc::PROT_NONE, flags, file, offset) };
        check((mapped == libc::MAP_FAILED && length > 0).into())
    }

    fn protect_host(&self, offsets: Range<usize>, access: Access) -> Result<(), MapError> {
        let protection = match access {
            Access::Unmapped => libc::PROT_NONE,
            Access::Read => libc::PROT_READ,
            Access::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
        };
        // SAFETY: the offsets lie in the reservation, and nothing borrows guest memory.
        check(unsafe {
            libc::mprotect(self.reservation.as_mut_ptr().add(offsets.start).cast(), offsets.len(), protection)
        })
    }
}

pub(crate) fn check(status: libc::c_int) -> Result<(), MapError> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error().into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_pages() -> Memory {
        let memory = Memory::new().unwrap();
        memory.map(0x1_0000, 2 * PAGE_SIZE, Access::ReadWrite).unwrap();
        memory
    }

    #[test]
    fn a_big_endian_word_is_a_native_word_on_the_host() {
        let memory = two_pages();
        memory.write(0x1_0ffb, b"\x01\x02\x03\x04 and the rest\0").unwrap();
        assert_eq!(memory.read_u32(0x1_0ffb), Ok(0x0102_0304));
        assert_eq!(memory.c_str(0x1_1000, 99).unwrap(), b"and the rest");
        let host = memory.mirrored(0x1_0ffb, 4, Access::Read).unwrap();
        // SAFETY: just checked.
        assert_eq!(unsafe { host.cast::<u32>().read_unaligned() }, 0x0102_0304);
        assert_eq!(memory.guest_address(host.addr()), Some(0x1_0ffe));
    }

    #[test]
    fn a_refused_write_names_its_first_bad_byte_and_changes_nothing() {
        let memory = two_pages();
        memory.protect(0x1_1000, PAGE_SIZE, Access::Read).unwrap();
        assert_eq!(memory.write_u32(0x1_0ffe, !0), Err(AccessError { address: 0x1_1000, write: true }));
        assert_eq!(memory.read_u32(0x1_0ffe), Ok(0));
        assert!(memory.read_vec(0x1_0000, usize::MAX).is_err());
    }

    #[test]
    fn shared_pages_show_the_same_bytes_everywhere_and_outlive_their_mappings() {
        let (memory, shared) = (Memory::new().unwrap(), SharedPages::new().unwrap());
        memory.map_shared(0x1_0000, 2 * PAGE_SIZE, Access::ReadWrite, &shared, 0).unwrap();
        memory.write_u32(0x1_1008, 7).unwrap();
        memory.unmap(0x1_0000, 2 * PAGE_SIZE).unwrap();
        memory.map(0x1_0000, 2 * PAGE_SIZE, Access::Read).unwrap();
        memory.map_shared(0x2_0000, PAGE_SIZE, Access::Read, &shared, PAGE_SIZE).unwrap();
        assert_eq!([memory.read_u32(0x1_1008), memory.read_u32(0x2_0008)], [Ok(0), Ok(7)]);
        shared.discard(PAGE_SIZE, PAGE_SIZE).unwrap();
        assert_eq!(memory.read_u32(0x2_0008), Ok(0));
    }

    #[test]
    fn pages_come_back_zeroed_and_never_overlap() {
        let memory = two_pages();
        memory.write_u32(0x1_0000, 7).unwrap();
        assert!(matches!(memory.map(0x1_1000, PAGE_SIZE, Access::Read), Err(MapError::Mapped(0x1_1000))));
        assert!(matches!(memory.map(0, PAGE_SIZE, Access::Read), Err(MapError::Range { .. })));
        memory.unmap(0x1_0000, PAGE_SIZE).unwrap();
        memory.map(0x1_0000, PAGE_SIZE, Access::Read).unwrap();
        assert_eq!(memory.read_u32(0x1_0000), Ok(0));
    }
}
