//! Constants, integer arithmetic and integer comparisons.

use cellrig_jit::lanes::{Backend, Value};

use super::{Machine, Words};
use crate::Word;

macro_rules! constants {
    ($($name:ident = |$i:ident| $word:expr;)*) => {$(
        #[inline(always)]
        pub fn $name<M: Machine>(m: &mut M, $i: Word) {
            m.write($i.rt(), m.backend().lanes([$word; 4]));
        }
    )*};
}

constants! {
    il = |i| i.i16() as i16 as u32;
    ilh = |i| u32::from(i.i16()) * 0x1_0001;
    ilhu = |i| u32::from(i.i16()) << 16;
    ila = |i| i.i18();
}

#[inline(always)]
pub fn iohl<M: Machine>(m: &mut M, i: Word) {
    let upper = m.read(i.rt());
    m.write(i.rt(), upper | u32::from(i.i16()));
}

lanewise! {
    a<u32, rb> ah<u16, rb> ai<u32, i10> ahi<u16, i10> => |a, b| a + b;
    sf<u32, rb> sfh<u16, rb> sfi<u32, i10> sfhi<u16, i10> => |a, b| b - a;
    cg<u32, rb> => |a, b| (a + b).lt(a).cast::<u32>();
    bg<u32, rb> => |a, b| b.ge(a).cast::<u32>();

    mpy<i32, rb> mpyi<i32, i10> => |a, b| low_half(a) * low_half(b);
    mpyu<u32, rb> mpyui<u32, i10> => |a, b| (a & 0xffff) * (b & 0xffff);
    mpyh<u32, rb> => |a, b| ((a >> 16).bits::<u16, 8>() * b.bits::<u16, 8>()).bits::<u32, 4>() << 16;
    mpys<i32, rb> => |a, b| (low_half(a) * low_half(b)) >> 16;
    mpyhh<i32, rb> mpyhhu<u32, rb> => |a, b| (a >> 16) * (b >> 16);

    clz<u32, none> => |a, _| a.leading_zeros();
    cntb<u8, none> => |a, _| a.count_ones();
    avgb<u8, rb> => |a, b| (a | b) - ((a ^ b) >> 1);
    absdb<u8, rb> => |a, b| a.max(b) - a.min(b);
    sumb<u32, rb> => |a, b| sum_of_bytes(b) << 16 | sum_of_bytes(a);
    xsbh<i16, none> => |a, _| a << 8 >> 8;
    xshw<i32, none> => |a, _| low_half(a);
    xswd<i64, none> => |a, _| a << 32 >> 32;

    ceq<u32, rb> ceqi<u32, i10> => |a, b| a.eq(b).mask::<u32>();
    ceqh<u16, rb> ceqhi<u16, i10> => |a, b| a.eq(b).mask::<u16>();
    ceqb<u8, rb> ceqbi<u8, i10> => |a, b| a.eq(b).mask::<u8>();
    cgt<i32, rb> cgti<i32, i10> clgt<u32, rb> clgti<u32, i10> => |a, b| a.gt(b).mask::<u32>();
    cgth<i16, rb> cgthi<i16, i10> clgth<u16, rb> clgthi<u16, i10> => |a, b| a.gt(b).mask::<u16>();
    cgtb<i8, rb> cgtbi<i8, i10> clgtb<u8, rb> clgtbi<u8, i10> => |a, b| a.gt(b).mask::<u8>();
}

/// Instructions that read `rt` as a third operand.
macro_rules! merging {
    ($($($name:ident<$lane:ty>)+ => |$a:ident, $b:ident, $t:ident| $result:expr;)*) => {$($(
        #[inline(always)]
        pub fn $name<M: Machine>(m: &mut M, i: Word) {
            let ($a, $b, $t) = (m.get::<$lane, 4>(i.ra()), m.get::<$lane, 4>(i.rb()), m.get::<$lane, 4>(i.rt()));
            m.set(i.rt(), $result);
        }
    )+)*};
}

merging! {
    addx<u32> => |a, b, t| a + b + (t & 1);
    sfx<u32> => |a, b, t| b + !a + (t & 1);
    cgx<u32> => |a, b, t| carry_out(a, b, t);
    bgx<u32> => |a, b, t| carry_out(!a, b, t);
    mpyhha<i32> mpyhhau<u32> => |a, b, t| (a >> 16) * (b >> 16) + t;
}

#[inline(always)]
pub fn mpya<M: Machine>(m: &mut M, i: Word) {
    let (a, b, c) = (m.get(i.ra()), m.get(i.rb()), m.get::<i32, 4>(i.rt()));
    m.set(i.rt4(), low_half(a) * low_half(b) + c);
}

#[inline(always)]
fn low_half<B: Backend>(words: Value<B, i32, 4>) -> Value<B, i32, 4> {
    words << 16 >> 16
}

#[inline(always)]
fn carry_out<B: Backend>(a: Words<B>, b: Words<B>, carry: Words<B>) -> Words<B> {
    (a & b | (a | b) & !(a + b + (carry & 1))) >> 31
}

#[inline(always)]
fn sum_of_bytes<B: Backend>(words: Words<B>) -> Words<B> {
    let pairs = (words & 0x00ff_00ff) + (words >> 8 & 0x00ff_00ff);
    (pairs & 0xffff) + (pairs >> 16)
}
