//! Blending, for colours that are four bytes and for colours that are four floats.

use std::array::from_fn;

use super::keys::{Blend, Equation, Factor, Weight};
use crate::lanes::{Float, Int, Lanes, Op};

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Mul,
    Add,
    Sub,
    Min,
    Max,
}

pub trait Colour: Copy {
    fn grey(self, level: u8) -> Self;
    fn with(self, arithmetic: Arithmetic, other: Self) -> Self;
    fn complement(self) -> Self;
    /// Alpha in every channel.
    fn alpha(self) -> Self;
    fn with_alpha_of(self, other: Self) -> Self;
}

/// A8R8G8B8.
impl<L: Lanes> Colour for Int<L> {
    fn grey(self, level: u8) -> Self {
        self.constant(u32::from_le_bytes([level; 4]))
    }

    fn with(self, arithmetic: Arithmetic, other: Self) -> Self {
        let op = [Op::MulBytes, Op::AddBytes, Op::SubBytes, Op::MinBytes, Op::MaxBytes][arithmetic as usize];
        Int(self.0.binary(op, other.0))
    }

    fn complement(self) -> Self {
        !self
    }

    fn alpha(self) -> Self {
        let high = (self & 0xff00_0000) | ((self >> 8) & 0xff_0000);
        high | (high >> 16)
    }

    fn with_alpha_of(self, other: Self) -> Self {
        self.merge(0xff_ffff, other)
    }
}

impl<L: Lanes> Colour for [Float<L>; 4] {
    fn grey(self, level: u8) -> Self {
        [self[0].constant(f32::from(level) / 255.0); 4]
    }

    fn with(self, arithmetic: Arithmetic, other: Self) -> Self {
        let op = [Op::FloatMul, Op::FloatAdd, Op::FloatSub, Op::FloatMin, Op::FloatMax][arithmetic as usize];
        from_fn(|channel| Float(self[channel].0.binary(op, other[channel].0)))
    }

    fn complement(self) -> Self {
        self.map(Float::complement)
    }

    fn alpha(self) -> Self {
        [self[3]; 4]
    }

    fn with_alpha_of(self, other: Self) -> Self {
        [self[0], self[1], self[2], other[3]]
    }
}

pub fn blend<C: Colour>([colour, alpha]: [Blend; 2], source: C, target: C, constant: C) -> C {
    use Arithmetic::*;
    let weigh = |value: C, Factor { weight, complement }| {
        let weight = match weight {
            Weight::Zero => return if complement { value } else { value.grey(0) },
            Weight::Source => source,
            Weight::SourceAlpha => source.alpha(),
            Weight::Target => target,
            Weight::TargetAlpha => target.alpha(),
            Weight::Constant => constant,
            Weight::ConstantAlpha => constant.alpha(),
            Weight::SourceAlphaSaturate => source.with(Min, target.complement()).alpha().with_alpha_of(value.grey(255)),
        };
        value.with(Mul, if complement { weight.complement() } else { weight })
    };
    let apply = |blend: Blend| {
        let (new, old) = (weigh(source, blend.source), weigh(target, blend.target));
        let signed = |first, second| {
            let (half, zero) = (source.grey(128), source.grey(0));
            old.with(first, source.with(Sub, half).with(Max, zero)).with(second, half.with(Sub, source).with(Max, zero))
        };
        match blend.equation {
            Equation::Add => new.with(Add, old),
            Equation::Subtract => new.with(Sub, old),
            Equation::ReverseSubtract => old.with(Sub, new),
            Equation::Min => source.with(Min, target),
            Equation::Max => source.with(Max, target),
            Equation::AddSigned => signed(Add, Sub),
            Equation::ReverseSubtractSigned => signed(Sub, Add),
        }
    };
    if colour == alpha { apply(colour) } else { apply(colour).with_alpha_of(apply(alpha)) }
}
