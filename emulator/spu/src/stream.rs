//! Copying for large transfers. A program that streams takes turns at getting and putting, and the host
//! would wait for memory in each. So each copy also prefetches where the other direction will go on.

const LINE: usize = 64;

/// The lowest host address of guest memory that the last transfer in each direction touched.
#[derive(Default)]
pub struct Streams {
    pub got: usize,
    pub put: usize,
}

/// Copies in the guest's order, which is the host's reversed, so that one transfer continues the last.
/// Meanwhile it prefetches as many bytes below `other`, unless that is zero.
pub fn copy(from: &[u8], to: &mut [u8], other: usize) {
    #[cfg(target_arch = "x86_64")]
    if from.len() >= 4 * LINE && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(from: &[u8], to: &mut [u8], other: usize) {
            copy_lines(from, to, other);
        }
        // SAFETY: the feature was just detected.
        return unsafe { wide(from, to, other) };
    }
    copy_lines(from, to, other);
}

#[inline(always)]
fn copy_lines(from: &[u8], to: &mut [u8], other: usize) {
    let ((from_rest, from_lines), (to_rest, to_lines)) = (from.as_rchunks::<LINE>(), to.as_rchunks_mut::<LINE>());
    let mut ahead = if other == 0 { from.as_ptr_range().end.addr() } else { other };
    for (from, to) in from_lines.iter().zip(to_lines).rev() {
        ahead = ahead.wrapping_sub(LINE);
        prefetch(ahead);
        *to = *from;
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
