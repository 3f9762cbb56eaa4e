//! Single precision on the host's own arithmetic, where that is certain to give the SPU's result.
//!
//! The host rounds toward zero here, so the two differ only at the ends of the range and in the sign of
//! zero. A *tame* number is zero or lies in [2^-40, 2^40), and so is a multiple of 2^-63. The product of
//! two is a multiple of 2^-126, and so is any sum of such products: none can underflow, and none can
//! overflow before 47 doublings. So only factors and fresh addends are checked, and no flag is raised.

use cellrig_jit::{
    Ir,
    lanes::{Backend, Value},
};

use super::{entry::Exit, translator::Translator, unit::Guards};
use crate::{
    Register, Word,
    isa::Op,
    semantics::{Machine, Single, Words},
};

const TAME_POWER: u32 = 40;
/// Two terms below this power of two cannot overflow.
const LARGEST_ADDEND: u32 = 126;
/// How far ahead to look for operands that can share a check.
const LOOKAHEAD: usize = 64;

/// What is known of all four numbers in a register.
#[derive(Clone, Copy, Default)]
pub struct Known<'c> {
    tame: bool,
    /// They are multiples of 2^-126, and smaller than this power of two.
    below: Option<u32>,
    /// None is a negative zero.
    is_result: bool,
    /// Each is zero or one of these.
    shuffled: Option<Words<Ir<'c>>>,
}

impl<'c> Translator<'_, 'c> {
    /// Translates `word` if it is arithmetic that gets a guard.
    pub fn guarded(&mut self, word: Word) -> bool {
        let Some(single) = Single::of(word).filter(|_| self.unit.guards.apply(self.layout, self.pc)) else {
            return false;
        };
        if self.unchecked(single).next().is_some() {
            self.check_ahead();
        }
        let ir = self.ir;
        let a = self.get::<f32, 4>(single.a);
        let factor = single.factor.map(|factor| self.get::<f32, 4>(factor));
        let addend = single.addend.map_or(ir.lanes([0.0_f32; 4]), |addend| self.get(addend));
        let addend = ir.wrap::<f32, 4>(self.opaque(addend.raw));
        let addend = if single.negate_addend { -addend } else { addend };
        // A sum is a negative zero only if its addend is one, and adding zero makes that positive.
        let positive = !single.negate_addend && single.addend.is_none_or(|addend| self.known(addend).is_result);
        let addend = if positive { addend } else { addend + 0.0 };
        let a = if single.negate_product { -a } else { a };
        let result = factor.map_or_else(|| a + addend, |factor| a.mul_add(factor, addend));

        let product = if factor.is_some() { Some(2 * TAME_POWER) } else { self.known(single.a).below };
        let below = product.max(single.addend.and_then(|addend| self.known(addend).below)).map(|power| power + 1);
        self.set(single.target, result);
        self.learn(single.target, Known { below, is_result: true, ..Known::default() });
        true
    }

    /// What will be known of the register that `word`, which is no arithmetic, is about to write.
    pub fn known_of_result(&mut self, word: Word) -> Known<'c> {
        let through = self.unit.guards == Guards::ThroughShuffles && word.ra() == word.rb();
        match word.op() {
            Some(Op::ori) if word.i10() == 0 => self.known(word.ra()),
            Some(Op::shufb) if through && self.control(word.rt()).is_some_and(moves_whole_words) => {
                Known { shuffled: Some(self.read(word.ra())), ..Known::default() }
            }
            _ => Known::default(),
        }
    }

    pub fn learn(&mut self, register: Register, known: Known<'c>) {
        self.registers[register.index()].iter_mut().for_each(|held| held.known = known);
    }

    fn known(&self, register: Register) -> Known<'c> {
        self.registers[register.index()].map(|held| held.known).unwrap_or_default()
    }

    /// The operands that need a check.
    fn unchecked(&self, single: Single) -> impl Iterator<Item = Register> {
        let operands = [(Some(single.a), single.factor.is_some()), (single.factor, true), (single.addend, false)];
        operands.into_iter().filter_map(|(register, multiplied)| {
            let known = self.known(register?);
            let safe = known.tame || !multiplied && known.below.is_some_and(|power| power <= LARGEST_ADDEND);
            register.filter(|_| !safe)
        })
    }

    /// Checks, with one branch, every operand of this and the next instructions that has its value already.
    fn check_ahead(&mut self) {
        let (mut wanted, mut overwritten) = (0, 0);
        for word in self.layout.straight_from(self.pc).take(LOOKAHEAD) {
            let operands = Single::of(word).into_iter().flat_map(|single| self.unchecked(single));
            wanted |= operands.fold(0, |set, register| set | register.bit()) & !overwritten;
            overwritten |= word.writes().map_or(0, Register::bit);
        }
        // What a loop never writes is checked apart, so that LLVM can do it once, before the loop.
        let written = self.layout.loop_at(self.pc).map_or(u128::MAX, |inner| inner.written);
        let (mut steady, mut varying) = (Vec::new(), Vec::new());
        for register in Register::among(wanted) {
            let (value, known) = (self.read(register), self.known(register));
            let value = known.shuffled.unwrap_or(value);
            let group = if written & register.bit() == 0 { &mut steady } else { &mut varying };
            if !group.iter().any(|other: &Words<Ir>| other.raw == value.raw) {
                group.push(value);
            }
            self.learn(register, Known { tame: true, below: Some(TAME_POWER), ..known });
        }
        if let Some(failed) = [steady, varying].iter().filter_map(|group| any_wild(group)).reduce(|a, b| a | b) {
            self.leave_if(failed, Exit::Guard);
        }
    }
}

/// Whether any number is not tame.
fn any_wild<B: Backend>(values: &[Words<B>]) -> Option<Value<B, bool>> {
    // Doubling drops the sign, and taking one off then makes zero the largest.
    let sizes = || values.iter().map(|&value| value + value);
    let (least, most) = (sizes().map(|size| size - 1).reduce(Value::min)?, sizes().reduce(Value::max)?);
    Some((least.lt(((127 - TAME_POWER) << 24) - 1) | most.ge((127 + TAME_POWER) << 24)).any())
}

/// Whether each word that a shuffle makes is one of its operand's, or zero.
fn moves_whole_words(control: u128) -> bool {
    [0, 32, 64, 96].map(|shift| (control >> shift) as u32).iter().all(|word| {
        word & 0x8f8f_8f8f == (word >> 24 & 0xc) * 0x0101_0101 + 0x0001_0203 || word & 0xc0c0_c0c0 == 0x8080_8080
    })
}
