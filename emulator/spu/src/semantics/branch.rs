//! Branches, halts, and the instructions that do nothing here.

use cellrig_jit::lanes::Backend;

use super::Machine;
use crate::{Word, local_store::ADDRESS_MASK};

#[inline(always)]
pub fn br<M: Machine>(m: &mut M, i: Word) {
    m.jump(i.address(m.pc()), false);
}

#[inline(always)]
pub fn bra<M: Machine>(m: &mut M, i: Word) {
    m.jump(i.address(0), false);
}

#[inline(always)]
pub fn brsl<M: Machine>(m: &mut M, i: Word) {
    link(m, i);
    m.jump(i.address(m.pc()), true);
}

#[inline(always)]
pub fn brasl<M: Machine>(m: &mut M, i: Word) {
    link(m, i);
    m.jump(i.address(0), true);
}

#[inline(always)]
pub fn bi<M: Machine>(m: &mut M, i: Word) {
    let target = m.preferred(i.ra());
    m.jump_indirect(i, target);
}

#[inline(always)]
pub fn bisl<M: Machine>(m: &mut M, i: Word) {
    let target = m.preferred(i.ra());
    link(m, i);
    m.jump_indirect(i, target);
}

#[inline(always)]
pub fn link<M: Machine>(m: &mut M, i: Word) {
    m.set_preferred(i.rt(), m.backend().value((m.pc() + 4) & ADDRESS_MASK));
}

macro_rules! conditional {
    ($($direct:ident $indirect:ident = |$t:ident| $taken:expr;)*) => {$(
        #[inline(always)]
        pub fn $direct<M: Machine>(m: &mut M, i: Word) {
            let $t = m.preferred(i.rt());
            m.jump_if($taken, i.address(m.pc()));
        }

        #[inline(always)]
        pub fn $indirect<M: Machine>(m: &mut M, i: Word) {
            let ($t, target) = (m.preferred(i.rt()), m.preferred(i.ra()));
            m.jump_indirect_if($taken, i, target);
        }
    )*};
}

conditional! {
    brz biz = |t| t.eq(0);
    brnz binz = |t| t.ne(0);
    brhz bihz = |t| (t & 0xffff).eq(0);
    brhnz bihnz = |t| (t & 0xffff).ne(0);
}

macro_rules! halts {
    ($($($name:ident<$lane:ty, $second:ident>)+ => $relation:ident;)*) => {$($(
        #[inline(always)]
        pub fn $name<M: Machine>(m: &mut M, i: Word) {
            let (a, b) = (m.get::<$lane, 4>(i.ra()), super::$second::<M, $lane, 4>(m, i));
            m.halt_if(a.lane(3).$relation(b.lane(3)));
        }
    )+)*};
}

halts! {
    heq<u32, rb> heqi<u32, i10> => eq;
    hgt<i32, rb> hgti<i32, i10> hlgt<u32, rb> hlgti<u32, i10> => gt;
}

pub fn nop<M: Machine>(_: &mut M, _: Word) {}

// Hints only affect timing. Every store and transfer is seen by the next fetch, so `sync` has nothing to wait for.
pub use self::{nop as lnop, nop as hbr, nop as hbra, nop as hbrr, nop as sync, nop as dsync, nop as mtspr};

/// The Cell's SPU has no special registers.
#[inline(always)]
pub fn mfspr<M: Machine>(m: &mut M, i: Word) {
    m.write(i.rt(), m.backend().lanes([0; 4]));
}
