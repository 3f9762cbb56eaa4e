//! The scalar floating-point unit.
//!
//! [`exact`] is the reference. An ordinary operation, one whose operands and result are far from the
//! ends of the range, can set no sticky flag but XX, so the host's arithmetic does for it. Its effect
//! on FR, FI and FPRF is then left as a record of the operation and its operands, and worked out only
//! if somebody reads FPSCR.

mod estimate;
mod exact;
mod host;
mod operation;
mod soft;
pub mod status;

pub use host::HostMode;
pub use operation::{Kind, Operation};

use crate::Registers;
use cellrig_jit::lanes::{Backend, Lane, Native, Value};
use soft::{Finite, INFINITY};
use status::*;

/// Marks `last_compare` as holding a condition code that is newer than the last operation.
pub const COMPARED: u64 = 0x10;

/// From a single's biased exponent to a double's.
pub const REBIAS: u64 = 1023 - 127;

/// FPSCR with the records taken in, and without its summaries.
fn settled(registers: &Registers) -> u32 {
    let mut fpscr = registers.status;
    if let Some((operation, narrow)) = Operation::recorded(registers.last_operation) {
        let operands = registers.last_operands.map(|bits| if narrow { widen(bits as u32) } else { bits });
        let results = FR | FI | FPRF;
        fpscr = fpscr & !results | exact::evaluate(operation, operands, fpscr).1 & results;
    }
    match registers.last_compare {
        0 => fpscr,
        code => fpscr & !FPCC | (code as u32 & 15) << CLASS_SHIFT,
    }
}

pub fn read_status(registers: &Registers) -> u32 {
    with_summaries(settled(registers))
}

pub fn write_status(registers: &mut Registers, fpscr: u32) {
    (registers.status, registers.last_operation, registers.last_compare) = (fpscr & !UNWRITABLE, 0, 0);
}

/// Performs an operation on `a`, `b` and `c`. There is no result if an enabled exception suppresses it.
#[inline(always)]
pub fn execute(registers: &mut Registers, operation: Operation, operands: [u64; 3]) -> Option<u64> {
    if registers.status & (XX | ROUNDING) == XX
        && let Some(result) = ordinary(operation, operands)
    {
        (registers.last_operation, registers.last_operands, registers.last_compare) =
            (operation.record(false), operands, 0);
        return Some(result);
    }
    let [a, b, c] = operands;
    exactly(registers, operation, a, b, c)
}

/// Its operands come one by one, since an array on the stack would cost a handler its closing jump.
#[inline(never)]
fn exactly(registers: &mut Registers, operation: Operation, a: u64, b: u64, c: u64) -> Option<u64> {
    // Only a suppressed result leaves anything of the earlier record to be seen.
    let before = if registers.status & SUPPRESSING != 0 { settled(registers) } else { registers.status };
    let (result, after) = exact::evaluate(operation, [a, b, c], before);
    write_status(registers, after);
    result
}

#[inline(always)]
fn ordinary(operation: Operation, operands: [u64; 3]) -> Option<u64> {
    let (kind, doubles) = (operation.kind, operands.map(f64::from_bits));
    match (kind, kind.integer_result()) {
        (Kind::Reciprocal | Kind::ReciprocalSqrt, _) => None,
        (Kind::FromLong, _) => Some((operands[1] as i64 as f64).to_bits()),
        (_, Some((bits, truncates))) => {
            let whole = if truncates { doubles[1] } else { doubles[1].round_ties_even() };
            (whole.abs() < (1u64 << (bits - 1)) as f64).then_some(whole as i64 as u64)
        }
        _ if !operation.single => in_range(kind, doubles, f64::MIN_POSITIVE),
        _ => {
            let singles = [doubles[0] as f32, doubles[1] as f32, doubles[2] as f32];
            let exact = |index: usize| !kind.reads(index) | (f64::from(singles[index]) == doubles[index]);
            let usable =
                if kind == Kind::Round { singles[1] != 0.0 || exact(1) } else { exact(0) & exact(1) & exact(2) };
            if usable { in_range(kind, singles, f32::MIN_POSITIVE) } else { None }
        }
    }
}

/// The host's result, if it neither overflowed nor underflowed nor is a NaN.
#[inline(always)]
fn in_range<T: Lane>(kind: Kind, operands: [T; 3], least: T) -> Option<u64> {
    let [a, b, c] = operands.map(|operand| Native.value(operand));
    let (result, zero) = (kind.compute([a, b, c]), T::from_integer(0));
    let size = result.abs().get();
    let cannot_underflow = match kind {
        Kind::Div => a.get() == zero,
        _ => !kind.multiplies() || a.get() == zero || c.get() == zero,
    };
    (size <= T::MAX && (size > least || size == zero && cannot_underflow)).then(|| result.cast::<f64>().get().to_bits())
}

/// Compares, and returns the condition code.
#[inline(always)]
pub fn compare(registers: &mut Registers, operands: [u64; 2], ordered: bool) -> u64 {
    let [a, b] = operands.map(f64::from_bits);
    let code =
        u64::from(a < b) << 3 | u64::from(a > b) << 2 | u64::from(a == b) << 1 | u64::from(a.is_nan() | b.is_nan());
    if code == 1 {
        let signalling = operands.into_iter().any(exact::is_signalling);
        let invalid_compare = ordered && !(signalling && registers.status & VE != 0);
        registers.status =
            raise(registers.status, (u32::from(signalling) * VXSNAN) | (u32::from(invalid_compare) * VXVC));
    }
    registers.last_compare = COMPARED | code;
    code
}

/// A single as a load puts it in a register. Unlike the host's conversion, this keeps a NaN signalling.
#[inline(always)]
pub fn widen(single: u32) -> u64 {
    match f32::from_bits(single) {
        number if !number.is_nan() => f64::from(number).to_bits(),
        _ => widen_any(Native.value(single)).get(),
    }
}

/// The same with no branch, and whether or not the host flushes denormals.
pub fn widen_any<B: Backend>(single: Value<B, u32>) -> Value<B, u64> {
    let (sign, magnitude) = ((single.cast::<u64>() >> 31) << 63, (single & 0x7fff_ffff).cast::<u64>());
    let fraction = (magnitude & 0x7f_ffff).cast::<i32>().cast::<f64>();
    let small = (fraction * f64::from_bits((1023 - 149) << 52)).bits::<u64, 1>();
    let large = magnitude.ge(0x7f80_0000).select((magnitude << 29) | INFINITY, (magnitude << 29) + (REBIAS << 52));
    sign | magnitude.lt(0x80_0000).select(small, large)
}

/// [`narrow`] for a number that is zero, or at least the least normal single.
#[inline(always)]
pub fn narrow_normal<B: Backend>(double: Value<B, u64>) -> Value<B, u32> {
    ((double >> 32).cast::<u32>() & 0xc000_0000) | ((double >> 29).cast::<u32>() & 0x3fff_ffff)
}

/// A register as a store of a single writes it: bits are dropped, never rounded.
#[inline(always)]
pub fn narrow(double: u64) -> u32 {
    if double >> 52 & 0x7ff > REBIAS {
        return narrow_normal(Native.value(double)).get();
    }
    // A denormal single counts in units of 2^-149.
    let (sign, number) = ((double >> 32) as u32 & 0x8000_0000, Finite::of(double));
    sign | (number.significand as u64).unbounded_shr((-149 - number.exponent) as u32) as u32
}
