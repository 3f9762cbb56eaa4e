//! Bitwise operations, select masks and the byte shuffle.

use cellrig_jit::lanes::{Backend, Lane, Value};

use super::{Bytes, Machine, indexed};
use crate::Word;

lanewise! {
    and<u32, rb> andi<u32, i10> andhi<u16, i10> andbi<u8, i10> => |a, b| a & b;
    or<u32, rb> ori<u32, i10> orhi<u16, i10> orbi<u8, i10> => |a, b| a | b;
    xor<u32, rb> xori<u32, i10> xorhi<u16, i10> xorbi<u8, i10> => |a, b| a ^ b;
    andc<u32, rb> => |a, b| a & !b;
    orc<u32, rb> => |a, b| a | !b;
    nand<u32, rb> => |a, b| !(a & b);
    nor<u32, rb> => |a, b| !(a | b);
    eqv<u32, rb> => |a, b| !(a ^ b);

    fsm<u32, none> => |a, _| spread_bits::<_, u32, 4>(a.lane(3));
    fsmh<u32, none> => |a, _| spread_bits::<_, u16, 8>(a.lane(3));
    fsmb<u32, none> => |a, _| spread_bits::<_, u8, 16>(a.lane(3));
    gb<u32, none> gbh<u16, none> gbb<u8, none> => |a, _| gather_bits(a).shuffle(0, [1, 1, 1, 0]);
}

#[inline(always)]
pub fn fsmbi<M: Machine>(m: &mut M, i: Word) {
    m.set(i.rt(), spread_bits::<_, u8, 16>(m.backend().value(i.i16().into())));
}

#[inline(always)]
pub fn orx<M: Machine>(m: &mut M, i: Word) {
    let words = m.read(i.ra());
    let pairs = words | words.shuffle(words, [2, 3, 0, 1]);
    m.set_preferred(i.rt(), (pairs | pairs.shuffle(pairs, [1, 0, 3, 2])).lane(3));
}

#[inline(always)]
pub fn selb<M: Machine>(m: &mut M, i: Word) {
    let (a, b, mask) = (m.read(i.ra()), m.read(i.rb()), m.read(i.rt()));
    m.write(i.rt4(), a & !mask | b & mask);
}

/// A control byte below 0x80 picks a byte of `ra` or `rb`. The others stand for constants.
#[inline(always)]
pub fn shufb<M: Machine>(m: &mut M, i: Word) {
    const CONSTANTS: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0x80, 0x80];
    let (a, b, control): (Bytes<_>, Bytes<_>, Bytes<_>) = (m.get(i.ra()), m.get(i.rb()), m.get(i.rt()));
    let lanes = control ^ 15;
    let from_b = control << 3 & 0x80;
    let picked =
        if i.ra() == i.rb() { a.lookup(lanes) } else { a.lookup(lanes | from_b) | b.lookup(lanes | from_b ^ 0x80) };
    m.set(i.rt4(), picked | m.backend().lanes(CONSTANTS).lookup(control >> 4));
}

/// Lane `n` is all ones if bit `n` is set.
#[inline(always)]
fn spread_bits<B: Backend, T: Lane, const N: usize>(bits: Value<B, u32>) -> Value<B, T, N> {
    (bits.cast::<u16>().splat::<N>() & indexed(bits.backend, |lane| 1 << lane)).ne(0).mask()
}

/// Bit `n` is the lowest bit of lane `n`.
#[inline(always)]
fn gather_bits<B: Backend, T: Lane, const N: usize>(lanes: Value<B, T, N>) -> Value<B, u32> {
    let bytes: Bytes<B> = (lanes.cast::<u8>() & 1).shuffle(0, std::array::from_fn(|lane| lane.min(N)));
    // The product has the eight bytes' bits side by side in its top byte.
    let [low, high] = [0, 1].map(|half| (bytes.bits::<u64, 2>().lane(half) * 0x0102_0408_1020_4080) >> 56);
    (high << 8 | low).cast()
}
