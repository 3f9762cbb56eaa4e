//! Copying between the host's order of bytes and the mirrored order of guest memory.

/// How much to move at a time between a file and guest memory: little enough to stay in the host's cache
/// between being read and being mirrored.
pub const CHUNK: usize = 128 << 10;

/// Copies between slices of one length, last byte first.
#[inline]
pub fn copy_reversed(from: &[u8], to: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    {
        /// A shorter copy is better inlined.
        const LONG: usize = 256;
        if from.len() >= LONG && is_x86_feature_detected!("avx2") {
            // SAFETY: the host has AVX2.
            return unsafe { by_vectors(from, to) };
        }
    }
    by_words(from, to);
}

#[inline]
fn by_words(from: &[u8], to: &mut [u8]) {
    let ((from_words, from_rest), (to_rest, to_words)) = (from.as_chunks::<8>(), to.as_rchunks_mut::<8>());
    for (from, to) in from_words.iter().zip(to_words.iter_mut().rev()) {
        *to = u64::from_le_bytes(*from).to_be_bytes();
    }
    for (from, to) in from_rest.iter().zip(to_rest.iter_mut().rev()) {
        *to = *from;
    }
}

/// Plain x86-64 has no byte shuffle, so the compiler needs this permission to vectorize.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn by_vectors(from: &[u8], to: &mut [u8]) {
    for (from, to) in from.iter().rev().zip(to) {
        *to = *from;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_is_reversed() {
        for length in 0..600 {
            let (from, mut to) = ((0..length).map(|index| (index % 251) as u8).collect::<Vec<_>>(), vec![0; length]);
            super::copy_reversed(&from, &mut to);
            assert!(to.iter().eq(from.iter().rev()), "{length} bytes");
        }
    }
}
