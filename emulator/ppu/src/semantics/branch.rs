//! Branches and traps.

use super::*;
use crate::Instruction;

#[inline(always)]
pub fn always<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
    branch(m, i, None, Target::Fixed(i.target(6, m.pc())))
}

#[inline(always)]
pub fn conditional<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
    let condition = condition(m, i, !i.bit(8));
    branch(m, i, condition, Target::Fixed(i.target(16, m.pc())))
}

#[inline(always)]
pub fn to_register<M: Machine>(m: &mut M, i: Instruction, register: Reg) -> Flow<M::Backend> {
    let target = Target::Register(register, m.get(register));
    let condition = condition(m, i, !i.bit(8) && register != Reg::CTR);
    branch(m, i, condition, target)
}

#[inline(always)]
fn branch<M: Machine>(
    m: &mut M,
    i: Instruction,
    condition: Option<Bit<M>>,
    target: Target<M::Backend>,
) -> Flow<M::Backend> {
    if i.rc() {
        m.set(Reg::LR, m.word(m.pc().wrapping_add(4).into()));
    }
    Flow::Branch { condition, target, link: i.rc() }
}

/// The test that BO and BI ask for, if any.
#[inline(always)]
fn condition<M: Machine>(m: &mut M, i: Instruction, count: bool) -> Option<Bit<M>> {
    let mut condition = None;
    if !i.bit(6) {
        let bit = m.field_bit(Reg::cr(i.bits(11, 3)), i.bits(14, 2));
        condition = Some(bit ^ !i.bit(7));
    }
    if count {
        let left = m.get(Reg::CTR) - 1;
        m.set(Reg::CTR, left);
        let counted = left.ne(0) ^ i.bit(9);
        condition = Some(condition.map_or(counted, |bit| bit & counted));
    }
    condition
}

#[inline(always)]
pub fn trap<M: Machine, Signed: Lane, Unsigned: Lane>(m: &mut M, i: Instruction, b: impl Source) {
    let (a, b) = (m.get(i.ra()), b.read(m));
    let (signed, unsigned) = ([a, b].map(Value::cast::<Signed>), [a, b].map(Value::cast::<Unsigned>));
    let tests = [
        signed[0].lt(signed[1]),
        signed[0].gt(signed[1]),
        signed[0].eq(signed[1]),
        unsigned[0].lt(unsigned[1]),
        unsigned[0].gt(unsigned[1]),
    ];
    let asked = (6..).zip(tests).filter(|&(bit, _)| i.bit(bit)).map(|(_, test)| test);
    if let Some(trapped) = asked.reduce(|either, test| either | test) {
        m.fault_if(trapped, FaultKind::Trap, m.word(m.pc().into()));
    }
}
