//! The primitive operations, in the algebra that the jit crate can both compute and compile.

use cellrig_jit::lanes::{Backend, Value};
use std::array::from_fn;

use super::{LANES, NAN, Op};

pub type Words<B> = Value<B, u32, LANES>;

/// `None` for the conversions that the algebra lacks, and for operations made of others.
#[inline(always)]
pub fn primitive<B: Backend>(op: Op, [a, b, c]: [Words<B>; 3]) -> Option<Words<B>> {
    let signed = |words: Words<B>| words.bits::<i32, LANES>();
    let float = |words: Words<B>| words.bits::<f32, LANES>();
    let pairs = |words: Words<B>| words.bits::<u16, { 2 * LANES }>();
    let bytes = |words: Words<B>| words.bits::<u8, { 4 * LANES }>();
    Some(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ShiftLeft => a << b,
        Op::ShiftRight => a >> b,
        Op::Min => signed(a).min(signed(b)).bits(),
        Op::Max => signed(a).max(signed(b)).bits(),
        Op::MinUnsigned => a.min(b),
        Op::Equal => a.eq(b).mask(),
        Op::Less => signed(a).lt(signed(b)).mask(),
        Op::LessUnsigned => a.lt(b).mask(),
        Op::Select => signed(a).lt(0).select(b, c),
        Op::MulPairs => (pairs(a) * pairs(b)).bits(),
        Op::MulBytes => {
            let rounded = |product: Value<B, u16, { 2 * LANES }>| product + 128 + ((product + 128) >> 8);
            let low = rounded((pairs(a) & 0xff) * (pairs(b) & 0xff));
            let high = rounded((pairs(a) >> 8) * (pairs(b) >> 8));
            ((low >> 8) | (high & 0xff00)).bits()
        }
        Op::AddBytes => bytes(a).saturating_add(bytes(b)).bits(),
        Op::SubBytes => bytes(a).saturating_sub(bytes(b)).bits(),
        Op::MinBytes => bytes(a).min(bytes(b)).bits(),
        Op::MaxBytes => bytes(a).max(bytes(b)).bits(),
        Op::FloatAdd => (float(a) + float(b)).bits(),
        Op::FloatSub => (float(a) - float(b)).bits(),
        Op::FloatMul => (float(a) * float(b)).bits(),
        Op::FloatDiv => (float(a) / float(b)).bits(),
        Op::Sqrt => float(a).sqrt().bits(),
        Op::Floor => float(a).floor().bits(),
        Op::Abs => float(a).abs().bits(),
        Op::Negate => (-float(a)).bits(),
        Op::FloatLess => float(a).lt(float(b)).mask(),
        Op::FloatLessEqual => float(a).le(float(b)).mask(),
        Op::FloatEqual => float(a).eq(float(b)).mask(),
        Op::Lesser => float(a).min(float(b)).bits(),
        Op::Greater => float(a).max(float(b)).bits(),
        Op::ToFloat => signed(a).cast::<f32>().bits(),
        Op::Left => a.shuffle(a, from_fn(|lane| lane & !1)),
        Op::Right => a.shuffle(a, from_fn(|lane| lane | 1)),
        Op::Top => a.shuffle(a, from_fn(|lane| lane & !4)),
        Op::Bottom => a.shuffle(a, from_fn(|lane| lane | 4)),
        Op::Quiet => float(a).eq(float(a)).select(a, NAN),
        _ => return None,
    })
}
