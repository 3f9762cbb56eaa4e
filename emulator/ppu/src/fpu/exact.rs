//! Each operation as the Cell performs it, for any operands and any FPSCR.

use super::{
    Kind, Operation, estimate,
    soft::{Finite, Format, INFINITY, SIGN},
    status::*,
};

const QUIET: u64 = 1 << 51;
const DEFAULT_NAN: u64 = INFINITY | QUIET;
/// The bits of a double that a single lacks.
pub const BELOW_SINGLE: u64 = (1 << 29) - 1;

/// A result's bits, and the exceptions and rounding flags that it sets.
type Outcome = (u64, u32);

fn is_nan(bits: u64) -> bool {
    bits & !SIGN > INFINITY
}

pub fn is_signalling(bits: u64) -> bool {
    is_nan(bits) && bits & QUIET == 0
}

fn is_infinite(bits: u64) -> bool {
    bits & !SIGN == INFINITY
}

fn is_zero(bits: u64) -> bool {
    bits & !SIGN == 0
}

/// The result, unless an enabled exception suppresses it, and the new FPSCR.
pub fn evaluate(operation: Operation, operands: [u64; 3], fpscr: u32) -> (Option<u64>, u32) {
    let (result, flags, class) = match operation.kind.integer_result() {
        Some((bits, truncates)) => {
            let (result, flags) = to_integer(operands[1], bits, if truncates { TOWARDS_ZERO } else { fpscr });
            (result, flags, 0)
        }
        None => {
            let (result, flags) = to_float(operation, operands, fpscr);
            (result, flags, class(result, format(operation)))
        }
    };
    let raised = raise(fpscr & !(FR | FI), flags);
    match (flags & INVALID != 0 && fpscr & VE != 0) || (flags & ZX != 0 && fpscr & ZE != 0) {
        true => (None, raised),
        false => (Some(result), raised & !FPRF | class << CLASS_SHIFT),
    }
}

fn format(operation: Operation) -> Format {
    if operation.single { Format::SINGLE } else { Format::DOUBLE }
}

fn class(bits: u64, format: Format) -> u32 {
    let sign = if bits & SIGN != 0 { 0b1000 } else { 0b0100 };
    match bits {
        _ if is_nan(bits) => 0b1_0001,
        _ if is_infinite(bits) => sign | 1,
        _ if is_zero(bits) => 0b0010 | (sign & 0b1000) << 1,
        _ if format.is_denormal(Finite::of(bits)) => 0b1_0000 | sign,
        _ => sign,
    }
}

fn to_float(operation: Operation, operands: [u64; 3], fpscr: u32) -> Outcome {
    let (kind, [a, b, c]) = (operation.kind, operands);
    let round = |number: Finite| number.rounded(format(operation), fpscr);
    if kind == Kind::FromLong {
        return round(Finite { negative: b & SIGN != 0, exponent: 0, significand: (b as i64).unsigned_abs().into() });
    }

    let used = || kind.operands().map(|index| operands[index]);
    let zero_times_infinity = kind.multiplies() && (is_zero(a) && is_infinite(c) || is_infinite(a) && is_zero(c));
    let invalid = (u32::from(zero_times_infinity) * VXIMZ) | (u32::from(used().any(is_signalling)) * VXSNAN);
    if let Some(nan) = used().find(|&bits| is_nan(bits)).or(zero_times_infinity.then_some(DEFAULT_NAN)) {
        return ((nan | QUIET) & !(u64::from(operation.single) * BELOW_SINGLE), invalid);
    }

    let too_large = |bits| !is_infinite(bits) && !Format::SINGLE.holds(Finite::of(bits));
    match kind {
        Kind::Div if is_zero(a) && is_zero(b) => (DEFAULT_NAN, VXZDZ),
        Kind::Div if is_infinite(a) && is_infinite(b) => (DEFAULT_NAN, VXIDI),
        Kind::Div if is_infinite(a) => (a ^ b & SIGN, 0),
        Kind::Div if is_infinite(b) => ((a ^ b) & SIGN, 0),
        Kind::Div if is_zero(b) => ((a ^ b) & SIGN | INFINITY, ZX),
        // An operand beyond a single's range makes the divider work in doubles.
        Kind::Div if used().any(too_large) => Finite::of(a).over(Finite::of(b)).rounded(Format::DOUBLE, fpscr),
        Kind::Div => round(Finite::of(a).over(Finite::of(b))),
        Kind::Sqrt | Kind::ReciprocalSqrt if b > SIGN => (DEFAULT_NAN, VXSQRT),
        Kind::Reciprocal | Kind::ReciprocalSqrt if is_zero(b) => (b | INFINITY, ZX),
        Kind::Reciprocal | Kind::ReciprocalSqrt if is_infinite(b) => (b & SIGN, 0),
        Kind::Reciprocal => estimate::reciprocal(Finite::of(b), fpscr),
        Kind::ReciprocalSqrt => (estimate::reciprocal_root(Finite::of(b)), 0),
        Kind::Sqrt | Kind::Round if is_zero(b) || is_infinite(b) => (b, 0),
        Kind::Sqrt => round(Finite::of(b).root()),
        Kind::Round => round(Finite::of(b)),
        // To the single-precision adder and multiplier, a number beyond their range is no number.
        _ if operation.single && used().any(too_large) => (DEFAULT_NAN, 0),
        _ => {
            let addend = if kind.subtracts() { b ^ SIGN } else { b };
            let factor = if kind.multiplies() { c } else { 1.0f64.to_bits() };
            let (result, flags) = multiply_add([a, factor], (kind != Kind::Mul).then_some(addend), fpscr, round);
            (if kind.negates() && !is_nan(result) { result ^ SIGN } else { result }, flags)
        }
    }
}

fn multiply_add([a, c]: [u64; 2], addend: Option<u64>, fpscr: u32, round: impl Fn(Finite) -> Outcome) -> Outcome {
    let infinite_product = (is_infinite(a) || is_infinite(c)).then_some((a ^ c) & SIGN | INFINITY);
    match (infinite_product, addend.filter(|&addend| is_infinite(addend))) {
        (Some(product), Some(addend)) if product != addend => (DEFAULT_NAN, VXISI),
        (Some(infinity), _) | (_, Some(infinity)) => (infinity, 0),
        (None, None) => {
            let product = Finite::of(a).times(Finite::of(c));
            round(addend.map_or(product, |addend| product.plus(Finite::of(addend), fpscr)))
        }
    }
}

/// Converts to a signed integer of `bits` bits, sign-extended.
fn to_integer(b: u64, bits: u32, fpscr: u32) -> Outcome {
    let (least, number) = (-1i128 << (bits - 1), Finite::of(b));
    if is_nan(b) {
        return (least as u64, VXCVI | (u32::from(is_signalling(b)) * VXSNAN));
    }
    let (whole, flags) = number.rounded_to(0, fpscr);
    let magnitude = (whole.significand << whole.exponent.min(64)) as i128;
    let integer = if number.negative { -magnitude } else { magnitude };
    let fitting = integer.clamp(least, !least);
    (fitting as u64, if fitting == integer { flags } else { VXCVI })
}
