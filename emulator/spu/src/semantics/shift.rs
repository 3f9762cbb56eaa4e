//! Shifts and rotates. A "rotate and mask" is a right shift by the negated count.

use cellrig_jit::lanes::{Backend, Lane, Value};

use super::{Bytes, Machine, indexed};
use crate::Word;

lanewise! {
    shl<u32, rb> shli<u32, i7> shlh<u16, rb> shlhi<u16, i7> => |a, b| fits(b).select(a << b, 0);
    rot<u32, rb> roti<u32, i7> roth<u16, rb> rothi<u16, i7> => |a, b| a.rotate_left(b);
    rotm<u32, rb> rotmi<u32, i7> rothm<u16, rb> rothmi<u16, i7> => |a, b| fits(-b).select(a >> -b, 0);
    rotma<i32, rb> rotmai<i32, i7> => |a, b| a >> (-b & 63).min(31);
    rotmah<i16, rb> rotmahi<i16, i7> => |a, b| a >> (-b & 31).min(15);

    shlqby<u8, rb> shlqbyi<u8, i7> => |a, b| bytes_left(a, count(b));
    shlqbybi<u8, rb> => |a, b| bytes_left(a, count(b) >> 3);
    rotqby<u8, rb> rotqbyi<u8, i7> => |a, b| bytes_around(a, count(b));
    rotqbybi<u8, rb> => |a, b| bytes_around(a, count(b) >> 3);
    rotqmby<u8, rb> rotqmbyi<u8, i7> => |a, b| bytes_right(a, -count(b));
    rotqmbybi<u8, rb> => |a, b| bytes_right(a, -(count(b) >> 3));

    shlqbi<u8, rb> shlqbii<u8, i7> => |a, b| bits_left(a.bits(), [2, 0], count(b));
    rotqbi<u8, rb> rotqbii<u8, i7> => |a, b| bits_left(a.bits(), [1, 0], count(b));
    rotqmbi<u8, rb> rotqmbii<u8, i7> => |a, b| bits_right(a.bits(), -count(b));
}

/// A count has one bit more than the lane needs, and with that bit set everything is shifted out.
#[inline(always)]
fn fits<B: Backend, T: Lane, const N: usize>(count: Value<B, T, N>) -> Value<B, bool, N> {
    (count & T::from_bits(T::BITS.into())).eq(T::from_bits(0))
}

/// The low byte of the preferred word, in every lane.
#[inline(always)]
fn count<B: Backend>(operand: Bytes<B>) -> Bytes<B> {
    operand.shuffle(operand, [12; 16])
}

#[inline(always)]
fn bytes_left<B: Backend>(a: Bytes<B>, count: Bytes<B>) -> Bytes<B> {
    a.lookup(indexed(a.backend, |lane| lane) - (count & 31))
}

#[inline(always)]
fn bytes_around<B: Backend>(a: Bytes<B>, count: Bytes<B>) -> Bytes<B> {
    a.lookup((indexed(a.backend, |lane| lane) - count) & 15)
}

/// The bias carries an index past the last lane into the top bit, which selects zero.
#[inline(always)]
fn bytes_right<B: Backend>(a: Bytes<B>, count: Bytes<B>) -> Bytes<B> {
    a.lookup(indexed(a.backend, |lane| 0x70 + lane) + (count & 31))
}

/// `feeding` names the half whose top bits enter each half, or 2 for zeros.
#[inline(always)]
fn bits_left<B: Backend>(a: Value<B, u64, 2>, feeding: [usize; 2], count: Bytes<B>) -> Value<B, u64, 2> {
    let count = count.bits::<u64, 2>() & 7;
    a << count | a.shuffle(0, feeding) >> 56 >> (-count + 8)
}

#[inline(always)]
fn bits_right<B: Backend>(a: Value<B, u64, 2>, count: Bytes<B>) -> Value<B, u64, 2> {
    let count = count.bits::<u64, 2>() & 7;
    a >> count | a.shuffle(0, [1, 2]) << 56 << (-count + 8)
}
