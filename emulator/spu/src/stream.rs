//! Copying for large transfers. A program that streams takes turns at getting and putting, and the host
//! would wait for memory in each. So each copy also prefetches where the other direction will go on.

const LINE: usize = 64;
/// Puts that have continued each other for this many bytes have outgrown the host's nearer caches.
const LONG_RUN: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
pub struct Streams {
    /// The lowest host address of guest memory that the last transfer in each direction touched.
    got: usize,
    put: usize,
    /// Bytes that have been put without a gap.
    run: usize,
}

impl Streams {
    pub fn get(&mut self, from: &[u8], to: &mut [u8]) {
        copy(from, to, if self.run < LONG_RUN { self.put } else { 0 });
        self.got = from.as_ptr().addr();
    }

    pub fn put(&mut self, from: &[u8], to: &mut [u8]) {
        let continues = to.as_ptr_range().end.addr() == self.put;
        (self.put, self.run) = (to.as_ptr().addr(), if continues { self.run + to.len() } else { 0 });
        #[cfg(target_arch = "x86_64")]
        if self.run >= LONG_RUN && (self.put | to.len()).is_multiple_of(LINE) {
            return copy_past_caches(from, to, self.got);
        }
        copy(from, to, self.got);
    }
}

fn copy(from: &[u8], to: &mut [u8], other: usize) {
    #[cfg(target_arch = "x86_64")]
    if from.len() >= 4 * LINE && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(from: &[u8], to: &mut [u8], other: usize) {
            copy_lines(from, to, other, |from, to| *to = *from);
        }
        // SAFETY: the feature was just detected.
        return unsafe { wide(from, to, other) };
    }
    copy_lines(from, to, other, |from, to| *to = *from);
}

/// Writes whole, aligned lines without reading them first.
#[cfg(target_arch = "x86_64")]
fn copy_past_caches(from: &[u8], to: &mut [u8], other: usize) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
    copy_lines(from, to, other, |from, to| {
        for (from, to) in from.as_chunks::<16>().0.iter().zip(to.as_chunks_mut::<16>().0) {
            // SAFETY: both are 16 bytes, `to` is aligned, and the fence comes before anything reads it.
            unsafe { _mm_stream_si128(to.as_mut_ptr().cast(), _mm_loadu_si128(from.as_ptr().cast())) };
        }
    });
    // SAFETY: every x86-64 processor has SSE.
    unsafe { _mm_sfence() };
}

/// Copies in the guest's order, which is the host's reversed, so that one transfer continues the last.
/// Meanwhile it prefetches as many bytes below `other`, unless that is zero.
#[inline(always)]
fn copy_lines(from: &[u8], to: &mut [u8], other: usize, copy_line: impl Fn(&[u8; LINE], &mut [u8; LINE])) {
    let ((from_rest, from_lines), (to_rest, to_lines)) = (from.as_rchunks::<LINE>(), to.as_rchunks_mut::<LINE>());
    let mut ahead = if other == 0 { from.as_ptr_range().end.addr() } else { other };
    for (from, to) in from_lines.iter().zip(to_lines).rev() {
        ahead = ahead.wrapping_sub(LINE);
        prefetch(ahead);
        copy_line(from, to);
    }
    to_rest.copy_from_slice(from_rest);
}

#[inline(always)]
fn prefetch(address: usize) {
    // SAFETY: a prefetch reads nothing and cannot fault.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetcht1 [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
}
