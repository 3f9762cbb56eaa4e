//! The back ends that need no LLVM.

use super::{Backend, Binary, Lane, Relation, Unary, Value};

/// Computes at once. After inlining, a [`Value`] is a plain number or array.
#[derive(Clone, Copy, Debug, Default)]
pub struct Native;

impl<T: Lane> Value<Native, T> {
    #[inline(always)]
    pub fn get(self) -> T {
        self.raw[0]
    }
}

/// `array::from_fn`, but certain to be inlined, so that the operation is known inside the loop.
macro_rules! each_lane {
    ($count:ident, |$index:ident| $lane:expr) => {{
        let mut lanes = [Lane::MIN; $count];
        let mut $index = 0;
        while $index < $count {
            lanes[$index] = $lane;
            $index += 1;
        }
        lanes
    }};
}

impl Backend for Native {
    type Raw<T: Lane, const N: usize> = [T; N];

    #[inline(always)]
    fn constant<T: Lane, const N: usize>(self, lanes: [T; N]) -> [T; N] {
        lanes
    }

    #[inline(always)]
    fn unary<T: Lane, const N: usize>(self, op: Unary, a: [T; N]) -> [T; N] {
        each_lane!(N, |lane| a[lane].unary(op))
    }

    #[inline(always)]
    fn binary<T: Lane, const N: usize>(self, op: Binary, [a, b]: [[T; N]; 2]) -> [T; N] {
        each_lane!(N, |lane| a[lane].binary(op, b[lane]))
    }

    #[inline(always)]
    fn mul_add<T: Lane, const N: usize>(self, [a, b, c]: [[T; N]; 3]) -> [T; N] {
        let result = each_lane!(N, |lane| a[lane].mul_add(b[lane], c[lane]));
        // For the reason given in the other back end: rustc has the same LLVM.
        if cfg!(target_arch = "aarch64") { std::hint::black_box(result) } else { result }
    }

    #[inline(always)]
    fn compare<T: Lane, const N: usize>(self, is: Relation, [a, b]: [[T; N]; 2]) -> [bool; N] {
        each_lane!(N, |lane| match is {
            Relation::Equal => a[lane] == b[lane],
            Relation::NotEqual => a[lane] != b[lane],
            Relation::Less => a[lane] < b[lane],
            Relation::LessOrEqual => a[lane] <= b[lane],
        })
    }

    #[inline(always)]
    fn select<T: Lane, const N: usize>(self, test: [bool; N], [yes, no]: [[T; N]; 2]) -> [T; N] {
        each_lane!(N, |lane| if test[lane] { yes[lane] } else { no[lane] })
    }

    #[inline(always)]
    fn cast<T: Lane, U: Lane, const N: usize>(self, a: [T; N]) -> [U; N] {
        each_lane!(N, |lane| a[lane].cast())
    }

    #[inline(always)]
    fn bits<T: Lane, const N: usize, U: Lane, const M: usize>(self, a: [T; N]) -> [U; M] {
        assert!(size_of::<[T; N]>() == size_of::<[U; M]>() && U::BITS > 1 && cfg!(target_endian = "little"));
        // SAFETY: the sizes agree, and every bit pattern is a number.
        unsafe { std::mem::transmute_copy(&a) }
    }

    #[inline(always)]
    fn shuffle<T: Lane, const N: usize, const M: usize>(self, operands: [[T; N]; 2], picks: [usize; M]) -> [T; M] {
        each_lane!(M, |lane| operands.as_flattened()[picks[lane]])
    }

    #[inline(always)]
    fn lookup(self, table: [u8; 16], indices: [u8; 16]) -> [u8; 16] {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("ssse3") {
            use std::{arch::x86_64::__m128i, mem::transmute};
            // SAFETY: the processor has the instruction, and sixteen bytes are a vector.
            return unsafe {
                let [mut table, indices] = transmute::<[[u8; 16]; 2], [__m128i; 2]>([table, indices]);
                std::arch::asm!("pshufb {}, {}", inout(xmm_reg) table, in(xmm_reg) indices, options(pure, nomem, nostack));
                transmute::<__m128i, [u8; 16]>(table)
            };
        }
        indices.map(|index| if index < 0x80 { table[usize::from(index & 15)] } else { 0 })
    }

    #[inline(always)]
    fn any<const N: usize>(self, a: [bool; N]) -> [bool; 1] {
        [a.iter().fold(false, |any, lane| any | lane)]
    }
}

/// Computes nothing. Semantics that run on it show only which registers they touch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inert;

impl Backend for Inert {
    type Raw<T: Lane, const N: usize> = ();

    fn constant<T: Lane, const N: usize>(self, _: [T; N]) {}
    fn unary<T: Lane, const N: usize>(self, _: Unary, _: ()) {}
    fn binary<T: Lane, const N: usize>(self, _: Binary, _: [(); 2]) {}
    fn mul_add<T: Lane, const N: usize>(self, _: [(); 3]) {}
    fn compare<T: Lane, const N: usize>(self, _: Relation, _: [(); 2]) {}
    fn select<T: Lane, const N: usize>(self, _: (), _: [(); 2]) {}
    fn cast<T: Lane, U: Lane, const N: usize>(self, _: ()) {}
    fn bits<T: Lane, const N: usize, U: Lane, const M: usize>(self, _: ()) {}
    fn shuffle<T: Lane, const N: usize, const M: usize>(self, _: [(); 2], _: [usize; M]) {}
    fn lookup(self, _: (), _: ()) {}
    fn any<const N: usize>(self, _: ()) {}
}
