//! Float registers as host singles and doubles, with what is known about how small they can be.

use super::{Raw, V, abi::scalar, held::Held, translator::Translator};
use crate::{Reg, fpu::REBIAS};
use cellrig_jit::lanes::Backend;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number<'c> {
    pub raw: Raw<'c>,
    pub single: bool,
    pub floor: Floor,
}

/// Each floor allows zero and infinity. A number with one is no NaN either, or is under doubt.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Floor {
    /// Any bits.
    None,
    /// No denormal, so it does not matter whether the host flushes those.
    Normal,
    /// A multiple of the least normal number. So is any sum of such numbers, which therefore never underflows.
    Addend,
    /// A multiple of the root of that, as any sum of such is. The exact product of two is an `Addend`.
    Factor,
}

impl Floor {
    /// The least biased exponent that proves it.
    pub fn exponent(self, single: bool) -> u64 {
        let (precision, bias) = if single { (24, 127) } else { (53, 1023) };
        match self {
            Self::None => 0,
            Self::Normal => 1,
            // The number's lowest bit must be worth the least normal number, or the root of that.
            Self::Addend => precision,
            Self::Factor => precision + bias / 2,
        }
    }

    /// The same for a double that is to become a single.
    pub fn exponent_to_narrow(self) -> u64 {
        self.max(Self::Normal).exponent(true) + REBIAS
    }
}

impl<'c> Translator<'c> {
    pub fn number(&mut self, register: Reg) -> Number<'c> {
        match self.read(register) {
            Held::Number(number) => number,
            held => {
                let raw = self.ir.wrap::<u64, 1>(self.plain(held)).bits::<f64, 1>().raw;
                Number { raw, single: false, floor: Floor::None }
            }
        }
    }

    /// Whether a number is not zero and has a lesser biased exponent.
    pub fn is_below(&self, number: Number<'c>, exponent: u64) -> V<'c, bool> {
        match number.single {
            true => ((self.bits_of_single(number) << 1) - 1).lt(((exponent as u32) << 24) - 1),
            false => ((self.double_bits(number) << 1) - 1).lt((exponent << 53) - 1),
        }
    }

    pub fn is_nan(&self, number: Number<'c>) -> V<'c, bool> {
        let value = self.ir.wrap::<f64, 1>(number.raw);
        value.ne(value)
    }

    /// Gives up unless a number has a floor or is a NaN.
    pub fn with_floor(&mut self, number: Number<'c>, floor: Floor) -> Number<'c> {
        if number.floor >= floor {
            return number;
        }
        self.give_up_if(self.is_below(number, floor.exponent(number.single)));
        Number { floor, ..number }
    }

    /// A register's value in one precision and with at least a floor. The caller must give up if it is a NaN.
    pub fn operand(&mut self, register: Reg, single: bool, floor: Floor) -> Number<'c> {
        let number = self.number(register);
        let widens = number.single && !single;
        let number = match (number.single, single) {
            (false, true) => self.narrowed(number, floor),
            _ => self.with_floor(number, if widens { Floor::Normal } else { floor }),
        };
        self.state.hold(register, Held::Number(number));
        if widens { self.widened(number) } else { number }
    }

    fn widened(&self, normal: Number<'c>) -> Number<'c> {
        Number { raw: self.ir.wrap::<f32, 1>(normal.raw).cast::<f64>().raw, single: false, floor: Floor::Factor }
    }

    /// Gives up unless a double is a single. Trying the conversion to find out would raise the host's flags.
    fn narrowed(&mut self, double: Number<'c>, floor: Floor) -> Number<'c> {
        let (magnitude, least, infinity) = (self.double_bits(double) << 1, floor.exponent_to_narrow(), 0x7ff << 53);
        // The bits that a single lacks rotate to the top, so one compare tests them and the exponent.
        let outside = (magnitude - (least << 53)).rotate_left(34).ge((REBIAS + 255 - least) << 23);
        self.give_up_if(outside & magnitude.ne(0) & magnitude.ne(infinity));
        let raw = self.ir.wrap::<f64, 1>(double.raw).cast::<f32>().raw;
        Number { raw, single: true, floor: floor.max(Floor::Normal) }
    }

    fn bits_of_single(&self, number: Number<'c>) -> V<'c, u32> {
        self.ir.wrap::<f32, 1>(number.raw).bits()
    }

    /// What the register holds. This never gives up.
    pub fn double_bits(&self, number: Number<'c>) -> V<'c, u64> {
        let ir = self.ir;
        if !number.single {
            return ir.wrap::<f64, 1>(number.raw).bits();
        }
        let exactly = || self.cpu.call_keeping("widen", &[self.bits_of_single(number).raw], &[scalar::<u64>(ir)])[0];
        match number.floor {
            Floor::None if self.cold => ir.wrap(exactly()),
            Floor::None => {
                let odd = self.is_below(number, 1) | self.is_nan(number);
                ir.wrap(ir.unless(odd, self.double_bits(self.widened(number)).raw, exactly))
            }
            _ => self.double_bits(self.widened(number)),
        }
    }

    /// What a store of a single writes.
    pub fn single_bits(&mut self, register: Reg) -> V<'c, u32> {
        let number = self.number(register);
        if number.single {
            return self.bits_of_single(number);
        }
        self.give_up_if(self.is_below(number, Floor::Normal.exponent_to_narrow()));
        crate::fpu::narrow_normal(self.double_bits(number))
    }
}
