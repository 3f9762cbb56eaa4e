//! The same work with the host's 128-bit vectors. The floats are plain IEEE ones, rounded to nearest.

use std::arch::x86_64::*;

use crate::kernels::MATRIX;

pub type Kernel = fn(&[u32], &mut [u32]);

pub fn scalar(input: &[u32], output: &mut [u32]) {
    #[inline(never)]
    fn mix(word: u32) -> u32 {
        (0..(word & 3) + 1).fold(word, |x, _| (if x & 16 == 0 { x } else { x ^ x >> 3 }).wrapping_mul(5))
    }
    input.iter().zip(output).for_each(|(&word, output)| *output = mix(word));
}

/// Builds each kernel for AVX2 and for AVX-512, since the recompiler may use either.
macro_rules! kernels {
    ($($name:ident |$quadwords:pat_param| $results:expr;)*) => {$(
        pub fn $name(input: &[u32], output: &mut [u32]) {
            kernels!(@narrow "avx2,fma" |$quadwords| $results);
            kernels!(@wide "avx512vl,avx512bw,avx512dq" |$quadwords| $results);
            assert!(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"));
            // SAFETY: the features were just detected; a processor with AVX-512 VL has BW and DQ.
            unsafe { if cellrig_jit::host_has("avx512vl") { wide(input, output) } else { narrow(input, output) } }
        }
    )*};
    (@$name:ident $features:literal |$quadwords:pat_param| $results:expr) => {
        #[target_feature(enable = $features)]
        fn $name(input: &[u32], output: &mut [u32]) {
            for (input, output) in input.as_chunks::<16>().0.iter().zip(output.as_chunks_mut::<16>().0) {
                let $quadwords = vectors(input);
                for (output, result) in output.as_chunks_mut::<4>().0.iter_mut().zip($results) {
                    // SAFETY: four words are a vector.
                    unsafe { _mm_storeu_si128(output.as_mut_ptr().cast(), result) };
                }
            }
        }
    };
}

#[inline(always)]
fn vectors(words: &[u32; 16]) -> [__m128i; 4] {
    // SAFETY: sixteen words are four vectors.
    unsafe { std::mem::transmute_copy(words) }
}

/// An expression for each of four vectors.
macro_rules! each {
    ($quadwords:expr, |$x:ident| $result:expr) => {{
        let mut quadwords = $quadwords;
        for quadword in &mut quadwords {
            let $x = *quadword;
            *quadword = $result;
        }
        quadwords
    }};
}

kernels! {
    shuffle |pixels| {
        let planes = _mm_setr_epi8(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
        let [a, b, c, d] = each!(pixels, |x| _mm_shuffle_epi8(x, planes));
        let [e, f] = [_mm_unpacklo_epi32(a, b), _mm_unpackhi_epi32(a, b)];
        let [g, h] = [_mm_unpacklo_epi32(c, d), _mm_unpackhi_epi32(c, d)];
        [_mm_unpacklo_epi64(e, g), _mm_unpackhi_epi64(e, g), _mm_unpacklo_epi64(f, h), _mm_unpackhi_epi64(f, h)]
    };
    hash |words| each!(words, |x| (0..2).fold(x, |x, _| {
        let x = _mm_add_epi32(x, _mm_set1_epi32(0x9e37_79b9_u32 as i32));
        let x = _mm_xor_si128(x, _mm_or_si128(_mm_slli_epi32::<13>(x), _mm_srli_epi32::<19>(x)));
        let product = _mm_mullo_epi32(_mm_and_si128(x, _mm_set1_epi32(0xffff)), _mm_set1_epi32(0x85eb));
        _mm_add_epi32(product, _mm_srli_epi32::<7>(x))
    }));
    pixels |bytes| each!(bytes, |x| {
        let colour = _mm_set1_epi32(0x80c0_40ff_u32 as i32);
        let distance = _mm_sub_epi8(_mm_max_epu8(x, colour), _mm_min_epu8(x, colour));
        let near = _mm_cmpeq_epi8(_mm_min_epu8(distance, _mm_set1_epi8(40)), distance);
        _mm_blendv_epi8(x, _mm_avg_epu8(x, colour), near)
    });
    matrix |rows| each!(rows, |x| {
        let (x, [a, b, c, d]) = (_mm_castsi128_ps(x), MATRIX.map(|[x, y, z, w]| _mm_setr_ps(x, y, z, w)));
        let sum = _mm_fmadd_ps(_mm_permute_ps::<0x55>(x), b, _mm_mul_ps(_mm_permute_ps::<0>(x), a));
        _mm_castps_si128(_mm_fmadd_ps(_mm_permute_ps::<0xff>(x), d, _mm_fmadd_ps(_mm_permute_ps::<0xaa>(x), c, sum)))
    });
    stream |words| each!(words, |x| _mm_add_epi32(x, _mm_set1_epi32(1)));
}
