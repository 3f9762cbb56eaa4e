//! The values that programs load. They lie in memory, so LLVM cannot fold them.

use crate::{Registers, fpu::status};
use proptest::{
    prelude::*,
    test_runner::{RngAlgorithm, TestRng},
};
use std::ops::Range;

/// A frame holds one round's operands, by kind, and then room for its results.
pub const FRAME: u32 = 2048;
pub const INTEGERS: Range<u32> = 0..256;
pub const DOUBLES: Range<u32> = 256..512;
pub const SINGLES: Range<u32> = 512..768;
pub const VECTORS: Range<u32> = 768..1024;
pub const STATUSES: Range<u32> = 1024..1088;
pub const RESULTS: Range<u32> = 1088..FRAME;

/// Expands a seed that proptest chose.
pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::XorShift, &blake3::hash(&seed.to_le_bytes()).as_bytes()[..16]))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.bits() % u64::from(limit)) as u32
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// An aligned place for `size` bytes.
    pub fn place(&mut self, area: Range<u32>, size: u32) -> u32 {
        area.start + size * self.below(area.len() as u32 / size)
    }

    /// A number of `width` bits, most often one at which a carry, a sign or a shift count changes.
    pub fn integer(&mut self, width: u32) -> u64 {
        let nudge = self.pick(&[0, 0, 1, u64::MAX, u64::MAX - 1]);
        let value = match self.below(8) {
            0 => nudge,
            1 => (1u64 << (width - 1)).wrapping_add(nudge),
            2 => (1u64 << (self.pick(&[7, 8, 15, 16, 31, 32]) % width)).wrapping_add(nudge),
            3 => (u64::MAX << (self.pick(&[7, 15, 31, 31, 32]) % width)).wrapping_add(nudge),
            4 => (1u64 << self.below(width)).wrapping_add(nudge),
            5 => self.below(130).into(),
            6 if width == 64 => self.integer(32) << 32 | self.integer(32),
            _ => self.bits(),
        };
        value & u64::MAX >> (64 - width)
    }
}

/// Values of every kind, of which `edges` percent of the floats are edge values.
pub struct Operands {
    pub dice: Dice,
    pub edges: u32,
}

impl Operands {
    /// A float with this many bits of exponent and of fraction.
    fn float(&mut self, exponent_bits: u32, fraction_bits: u32) -> u64 {
        let dice = &mut self.dice;
        let (bias, all) = ((1i64 << (exponent_bits - 1)) - 1, (1u64 << fraction_bits) - 1);
        let (random, cut) = (dice.bits() & all, dice.below(fraction_bits + 1));
        let (exponent, fraction) = if dice.percent(self.edges) {
            // The ends of both formats, their squares and roots, and the limits of integers.
            let near = dice.pick(&[0, 23, 31, 52, 63, 127, -126, -149, -63, bias, 1 - bias, bias / 2, -bias / 2]);
            // Or where the optimized tier stops trusting the host: the least factors and addends.
            let near = if dice.percent(20) { dice.pick(&[-40, -51, -103, -459, -969]) } else { near };
            let (near, anywhere) = (near + i64::from(dice.below(3)) - 1, i64::from(dice.below(2 * bias as u32)) - bias);
            let exponent = dice.pick(&[-bias, -bias, bias + 1, near, near, near, near, anywhere]);
            (
                exponent,
                dice.pick(&[0, 0, 0, 1, all, all, all / 2 + 1, all >> cut, all << cut & all, 1 << cut & all, random]),
            )
        } else if dice.percent(6) {
            (-bias, 0)
        } else {
            // Short fractions make exact results, ties and equal operands.
            (i64::from(dice.below(9)) - 3, dice.pick(&[random, random, random >> cut << cut, random & !(all >> 2)]))
        };
        let sign = u64::from(dice.percent(35)) << exponent_bits;
        (sign | (exponent + bias).clamp(0, 2 * bias + 1) as u64) << fraction_bits | fraction
    }

    fn single(&mut self) -> u32 {
        self.float(8, 23) as u32
    }

    fn double(&mut self) -> u64 {
        match self.dice.below(8) {
            0 | 1 => crate::fpu::widen(self.single()),
            2 if self.dice.percent(self.edges) => self.dice.integer(64),
            _ => self.float(11, 52),
        }
    }

    fn vector(&mut self) -> u128 {
        let (width, splat) = (self.dice.pick(&[8, 16, 32]), self.dice.percent(15));
        let first = self.dice.integer(width);
        (0..128 / width)
            .fold(0, |all, _| all << width | u128::from(if splat { first } else { self.dice.integer(width) }))
    }

    fn floats(&mut self) -> u128 {
        (0..4).fold(0, |all, _| all << 32 | u128::from(self.single()))
    }

    /// A value for FPSCR. Enabled exceptions are rare, since they keep optimized code from running.
    fn status(&mut self) -> u32 {
        let dice = &mut self.dice;
        let enables = status::ENABLES | 4;
        let writable = dice.pick(&[0, 0, status::XX, status::XX | status::ROUNDING, status::ROUNDING, !enables]);
        dice.bits() as u32 & (writable | if dice.percent(self.edges / 4) { enables } else { 0 })
    }

    pub fn frame(&mut self) -> Vec<u8> {
        let mut frame = Vec::new();
        INTEGERS.step_by(8).for_each(|_| frame.extend(self.dice.integer(64).to_be_bytes()));
        DOUBLES.step_by(8).for_each(|_| frame.extend(self.double().to_be_bytes()));
        SINGLES.step_by(4).for_each(|_| frame.extend(self.single().to_be_bytes()));
        VECTORS.step_by(16).for_each(|_| frame.extend(self.vector().to_be_bytes()));
        STATUSES.step_by(8).for_each(|_| frame.extend(u64::from(self.status()).to_be_bytes()));
        frame.resize(FRAME as usize, 0);
        frame
    }

    pub fn registers(&mut self) -> Registers {
        let mut registers = Registers::default();
        registers.gpr.fill_with(|| self.dice.integer(64));
        registers.fpr.fill_with(|| self.double());
        registers.vr.fill_with(|| if self.dice.percent(50) { self.vector() } else { self.floats() });
        (registers.lr, registers.ctr) = (self.dice.integer(64), self.dice.integer(64));
        registers.set_cr(self.dice.bits() as u32);
        registers.set_xer(self.dice.bits() as u32 & !(1 << 31));
        registers.set_vscr(u32::from(self.dice.percent(60)) << 16);
        registers.set_fpscr(self.status());
        registers
    }
}
