//! Hashes of writable memory, by which two runs are compared.

use rustc_hash::FxHasher;
use std::hash::Hasher;

use crate::{Access, Memory, PAGE_SIZE};

/// The bytes that one hash covers.
pub const DIGEST_BLOCK: u32 = 0x1_0000;
const PAGES: usize = (DIGEST_BLOCK / PAGE_SIZE) as usize;
/// The bytes whose residency is asked for at a time.
const SPAN: u32 = 1 << 24;

impl Memory {
    /// The address and hash of each block whose writable pages are not all zero. No guest may run meanwhile.
    pub fn digest(&self) -> Vec<(u32, u64)> {
        let (mut blocks, swaps) = (Vec::new(), host_swaps());
        for span in (0..=u32::MAX).step_by(SPAN as usize) {
            let pages = (span..=span + (SPAN - 1)).step_by(PAGE_SIZE as usize);
            if pages.clone().all(|page| self.access(page) != Access::ReadWrite) {
                continue;
            }
            // Without swap, a page that is not resident has never been written. The list is mirrored, like memory.
            let mut resident = vec![1u8; (SPAN / PAGE_SIZE) as usize];
            if !swaps {
                let host = self.origin().wrapping_add(!(span + (SPAN - 1)) as usize);
                // SAFETY: the span lies in the reservation, and there is a byte for each page. A failure changes none.
                unsafe { libc::mincore(host.cast(), SPAN as usize, resident.as_mut_ptr()) };
            }
            let candidates: Vec<_> = pages.zip(resident.into_iter().rev()).collect();
            blocks.extend(candidates.chunks(PAGES).filter_map(|block| Some((block[0].0, self.hash(block)?))));
        }
        blocks
    }

    fn hash(&self, pages: &[(u32, u8)]) -> Option<u64> {
        let mut hasher: Option<FxHasher> = None;
        for &(page, _) in pages.iter().filter(|(_, resident)| resident & 1 != 0) {
            let Ok(bytes) = self.mirrored(page, PAGE_SIZE as usize, Access::ReadWrite) else { continue };
            // SAFETY: the page was just checked, and nothing writes it meanwhile.
            let bytes = unsafe { &*bytes };
            if bytes != [0; PAGE_SIZE as usize] {
                let hasher = hasher.get_or_insert_default();
                hasher.write_u32(page);
                hasher.write(bytes);
            }
        }
        hasher.map(|hasher| hasher.finish())
    }
}

fn host_swaps() -> bool {
    // SAFETY: the structure is plain integers, and the call only fills it in.
    unsafe {
        let mut info: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&raw mut info) != 0 || info.totalswap != 0
    }
}
