//! Loads, stores, and the shuffle controls that insert a scalar into a quadword.

use cellrig_jit::lanes::{Backend, Lane, Value};

use super::{Bytes, Machine, indexed};
use crate::Word;

type Address<M> = Value<<M as Machine>::B, u32>;

#[inline(always)]
fn displaced<M: Machine>(m: &mut M, i: Word) -> Address<M> {
    m.preferred(i.ra()) + (i.i10() * 16) as u32
}

#[inline(always)]
fn byte_displaced<M: Machine>(m: &mut M, i: Word) -> Address<M> {
    m.preferred(i.ra()) + i.i7() as u32
}

#[inline(always)]
fn summed<M: Machine>(m: &mut M, i: Word) -> Address<M> {
    m.preferred(i.ra()) + m.preferred(i.rb())
}

#[inline(always)]
fn absolute<M: Machine>(m: &mut M, i: Word) -> Address<M> {
    m.backend().value(i.address(0))
}

#[inline(always)]
fn relative<M: Machine>(m: &mut M, i: Word) -> Address<M> {
    m.backend().value(i.address(m.pc()))
}

macro_rules! accesses {
    ($($load:ident $store:ident = $address:ident;)*) => {$(
        #[inline(always)]
        pub fn $load<M: Machine>(m: &mut M, i: Word) {
            let address = $address(m, i);
            let value = m.load(address);
            m.write(i.rt(), value);
        }

        #[inline(always)]
        pub fn $store<M: Machine>(m: &mut M, i: Word) {
            let (address, value) = ($address(m, i), m.read(i.rt()));
            m.store(address, value);
        }
    )*};
}

accesses! {
    lqd stqd = displaced;
    lqx stqx = summed;
    lqa stqa = absolute;
    lqr stqr = relative;
}

macro_rules! controls {
    ($($($name:ident($address:ident))+ = $scalar:expr, $lanes:literal;)*) => {$($(
        #[inline(always)]
        pub fn $name<M: Machine>(m: &mut M, i: Word) {
            let address = $address(m, i);
            m.set(i.rt(), insertion::<_, _, $lanes>(address, $scalar));
        }
    )+)*};
}

controls! {
    cbd(byte_displaced) cbx(summed) = 0x03_u8, 16;
    chd(byte_displaced) chx(summed) = 0x0203_u16, 8;
    cwd(byte_displaced) cwx(summed) = 0x0001_0203_u32, 4;
    cdd(byte_displaced) cdx(summed) = 0x0001_0203_0405_0607_u64, 2;
}

/// Picks `rb` everywhere, except for the bytes `scalar` of `ra` in the lane at `address`.
#[inline(always)]
fn insertion<B: Backend, T: Lane, const N: usize>(address: Value<B, u32>, scalar: T) -> Value<B, T, N> {
    let size = 16 / N;
    let unchanged: Bytes<B> = indexed(address.backend, |lane| 0x1f - lane);
    let offset = (address & (16 - size as u32)).cast::<T>().splat::<N>();
    offset.eq(indexed(address.backend, |lane| (N - 1 - lane) * size)).select(scalar, unchanged.bits::<T, N>())
}
