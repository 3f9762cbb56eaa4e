//! Double precision. Each of a register's two slots has its own rounding mode and flags.

use super::softfloat::{DOUBLE, Rounding, SINGLE, Slot};
use crate::{Register, Word, interpreter::Core};

/// Runs `operation` on each slot's `ra`, `rb` and `rt`.
#[inline(always)]
fn each_slot(core: &mut Core, i: Word, operation: impl Fn(&mut Slot, [u64; 3]) -> u64) {
    let registers = &mut core.spu.context.registers;
    let (operands, mut result) = ([i.ra(), i.rb(), i.rt()].map(|register| registers[register.index()]), 0);
    let fpscr = &mut registers[Register::FPSCR.index()];
    for (value_shift, mode_shift, flags_shift) in [(64, 106, 64), (0, 104, 32)] {
        let modes = [Rounding::Nearest, Rounding::Zero, Rounding::Up, Rounding::Down];
        let mut slot = Slot { rounding: modes[(*fpscr >> mode_shift) as usize & 3], flags: 0 };
        result |= u128::from(operation(&mut slot, operands.map(|value| (value >> value_shift) as u64))) << value_shift;
        *fpscr |= u128::from(slot.flags) << flags_shift;
    }
    registers[i.rt().index()] = result;
}

fn sum(core: &mut Core, i: Word, subtract: bool) {
    each_slot(core, i, |slot, [a, b, _]| {
        let [a, b] = [a, b].map(|bits| slot.unpack(DOUBLE, bits));
        let sum = slot.add(a, b.negated_if(subtract));
        slot.pack(DOUBLE, sum, false)
    });
}

fn fused(core: &mut Core, i: Word, subtract: bool, negate: bool) {
    each_slot(core, i, |slot, operands| {
        let [a, b, t] = operands.map(|bits| slot.unpack(DOUBLE, bits));
        let product = slot.multiply(a, b);
        let sum = slot.add(product, t.negated_if(subtract));
        slot.pack(DOUBLE, sum, negate)
    });
}

pub fn dfa(core: &mut Core, i: Word) {
    sum(core, i, false);
}

pub fn dfs(core: &mut Core, i: Word) {
    sum(core, i, true);
}

pub fn dfm(core: &mut Core, i: Word) {
    each_slot(core, i, |slot, [a, b, _]| {
        let [a, b] = [a, b].map(|bits| slot.unpack(DOUBLE, bits));
        let product = slot.multiply(a, b);
        slot.pack(DOUBLE, product, false)
    });
}

pub fn dfma(core: &mut Core, i: Word) {
    fused(core, i, false, false);
}

pub fn dfms(core: &mut Core, i: Word) {
    fused(core, i, true, false);
}

pub fn dfnma(core: &mut Core, i: Word) {
    fused(core, i, false, true);
}

pub fn dfnms(core: &mut Core, i: Word) {
    fused(core, i, true, true);
}

/// This and `frds` take the single in a slot's upper word to be an IEEE one.
pub fn fesd(core: &mut Core, i: Word) {
    each_slot(core, i, |slot, [a, ..]| {
        let number = slot.unpack(SINGLE, a >> 32);
        slot.pack(DOUBLE, number, false)
    });
}

pub fn frds(core: &mut Core, i: Word) {
    each_slot(core, i, |slot, [a, ..]| {
        let number = slot.unpack(DOUBLE, a);
        slot.pack(SINGLE, number, false) << 32
    });
}
