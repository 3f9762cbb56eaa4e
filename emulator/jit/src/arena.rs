//! Executable memory. It grows by chunks anywhere in the address space, since units reach each other
//! only through full addresses. No byte is handed out twice: a chunk goes back to the host when the
//! last unit in it is dropped.

use crate::{Blob, Error};
use memmap2::{MmapOptions, MmapRaw};
use std::{
    ffi::CString,
    io,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

const CHUNK: usize = 2 << 20;

pub struct Arena {
    chunk: Option<Arc<MmapRaw>>,
    /// Bytes of `chunk` that were handed out.
    used: usize,
    live: Arc<AtomicUsize>,
    limit: usize,
}

/// A unit in executable memory, which stays there until this is dropped.
pub struct Loaded {
    _chunk: Arc<MmapRaw>,
    live: Arc<AtomicUsize>,
    range: Range<usize>,
    exports: Vec<(String, u32)>,
    site_steps: (Vec<u32>, Vec<i64>),
}

impl Default for Arena {
    fn default() -> Self {
        Self::with_limit(usize::MAX)
    }
}

impl Arena {
    /// An arena that holds at most `limit` bytes of code at a time.
    pub fn with_limit(limit: usize) -> Self {
        Self { chunk: None, used: 0, live: Arc::default(), limit }
    }

    /// Copies a unit in. An import that `resolve` does not know may be one of the C library's, since
    /// LLVM calls those for operations that the processor lacks.
    pub fn load(&mut self, blob: Blob, resolve: impl Fn(&str) -> Option<usize>) -> Result<Loaded, Error> {
        let Blob { mut bytes, alignment, exports, imports, site_steps } = blob;
        for (name, offset) in imports {
            let address = resolve(&name).or_else(|| c_library(&name)).ok_or(Error::Import(name))?;
            bytes[offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        if self.live.load(Relaxed).saturating_add(bytes.len()) > self.limit {
            return Err(Error::ArenaFull { needed: bytes.len(), limit: self.limit });
        }
        let (chunk, offset) = self.reserve(bytes.len(), alignment)?;
        let start = chunk.as_mut_ptr().wrapping_add(offset);
        // SAFETY: `reserve` gives these bytes to nobody else.
        unsafe {
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            __clear_cache(start, start.add(bytes.len()));
        }
        self.live.fetch_add(bytes.len(), Relaxed);
        let range = start as usize..start as usize + bytes.len();
        Ok(Loaded { _chunk: chunk, live: self.live.clone(), range, exports, site_steps })
    }

    fn reserve(&mut self, size: usize, alignment: usize) -> Result<(Arc<MmapRaw>, usize), Error> {
        let offset = self.used.next_multiple_of(alignment);
        let (chunk, offset) = match self.chunk.take().filter(|chunk| offset + size <= chunk.len()) {
            Some(chunk) => (chunk, offset),
            None => (Arc::new(map_executable(size.max(CHUNK)).map_err(Error::host("executable memory"))?), 0),
        };
        (self.chunk, self.used) = (Some(chunk.clone()), offset + size);
        Ok((chunk, offset))
    }
}

impl Loaded {
    /// The host addresses that the unit occupies.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The address of a function that the unit defines.
    pub fn address(&self, name: &str) -> usize {
        let export = self.exports.iter().find(|(export, _)| export == name);
        self.range.start + export.unwrap_or_else(|| panic!("the unit defines no {name}")).1 as usize
    }

    /// The site that [`Ir::mark`](crate::Ir::mark) gave the access at this host address.
    pub fn site(&self, address: usize) -> Option<u64> {
        let steps = self.site_steps.0.iter().zip(&self.site_steps.1);
        let sites = steps.scan((self.range.start, 0u64), |(at, site), (&further, &change)| {
            (*at, *site) = (*at + further as usize, site.wrapping_add_signed(change));
            (*at <= address).then_some(*site)
        });
        sites.last().filter(|_| self.range.contains(&address))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.live.fetch_sub(self.range.len(), Relaxed);
    }
}

unsafe extern "C" {
    /// From the compiler's runtime: makes written code visible to instruction fetch.
    fn __clear_cache(start: *mut u8, end: *mut u8);
}

/// Writable as well as executable, because other threads may be running earlier units in the same page.
fn map_executable(size: usize) -> io::Result<MmapRaw> {
    let chunk = MmapRaw::from(MmapOptions::new().len(size).map_anon()?);
    let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    // SAFETY: the mapping is new and unshared.
    match unsafe { libc::mprotect(chunk.as_mut_ptr().cast(), size, access) } {
        0 => Ok(chunk),
        _ => Err(io::Error::last_os_error()),
    }
}

fn c_library(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: a lookup by a valid C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address as usize)
}
