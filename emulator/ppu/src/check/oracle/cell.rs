//! Where the Cell and QEMU may differ: what the architecture leaves undefined, what only the Cell has, and what
//! QEMU does not model. Each entry gives up as little as it can.

use crate::{
    Control, Effects, Instruction, Op, Registers,
    check::{Step, fuzz::SCRATCH, trace::updates},
    decode,
    fpu::{self, status},
    isa::spr,
};

/// For a row that QEMU cannot judge: why, and what does.
pub fn checked_elsewhere(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        Lvlx | Lvlxl | Lvrx | Lvrxl | Stvlx | Stvlxl | Stvrx | Stvrxl => {
            "only the Cell has it; Church's suite tests it"
        }
        Mftb => "the clocks differ; Church's suite tests it",
        Sc => "the systems differ; every recording of a console is printed through it",
        _ => return None,
    })
}

fn is_single(bits: u64) -> bool {
    fpu::widen(fpu::narrow(bits)) == bits
}

/// The sample, if the architecture defines what it does. Float exceptions are disabled, or QEMU would signal them.
pub fn comparable(mut step: Step) -> Option<Step> {
    use Op::*;
    let (op, i, effects) = (decode(step.word)?, Instruction(step.word), Effects::of(step.word & !1, 0));
    let before = &mut step.registers;
    before.set_fpscr(before.fpscr() & !status::ENABLES);
    if !effects.native && before.fpscr() & status::FX == 0 {
        // QEMU sets FX for an exception whose bit was set already.
        before.set_fpscr(before.fpscr() & !status::EXCEPTIONS);
    }
    if matches!(op, Fnmadd | Fnmadds | Fnmsub | Fnmsubs) {
        // QEMU negates before it rounds, which shows in the two modes that have a direction.
        before.set_fpscr(before.fpscr() & !2);
    }
    let (rt, ra, rb) = (i.bits(6, 5), i.bits(11, 5), i.bits(16, 5));
    let loads_over = |count: u32, register: u32| (register + 32 - rt) % 32 < count.div_ceil(4);
    let is_undefined = match op {
        _ if checked_elsewhere(op).is_some() || Effects::of(step.word, 0).control == Control::Illegal => true,
        Mfspr => matches!(i.spr(), spr::TIME_BASE | spr::TIME_BASE_UPPER),
        Lmw => ra >= rt,
        Lswi => loads_over((rb + 31) % 32 + 1, ra),
        Lswx => [ra, rb].into_iter().any(|register| loads_over(before.xer() & 0x7f, register)),
        Lwarx | Stwcx => step.address()? % 4 != 0,
        Ldarx | Stdcx => step.address()? % 8 != 0,
        // QEMU touches the line, so it must be mapped.
        Dcbst | Dcbf | Icbi => {
            before.gpr[ra as usize] = 0;
            before.gpr[rb as usize] = (SCRATCH.start >> u32::from(ra == rb && ra != 0)).into();
            false
        }
        Dst | Dstst => ra == 0,
        Sync => i.bits(9, 2) == 3,
        Mtfsb1 => 1 << (31 - rt) & (status::ENABLES | status::UNWRITABLE) != 0,
        Mtfsfi => {
            i.bits(6, 3) >= 5 && i.bits(16, 4) << (28 - 4 * i.bits(6, 3)) & (status::ENABLES | status::UNWRITABLE) != 0
        }
        Mtfsf => before.fpr[rb as usize] as u32 & (status::ENABLES | status::ABSENT) != 0,
        // QEMU takes the reciprocal of zero to be a half.
        Fres if before.fpr[rb as usize] << 1 == 0 => true,
        // The count must be the same in every byte.
        Vsl | Vsr => {
            let counts = &mut before.vr[rb as usize];
            *counts = u128::from_ne_bytes([*counts as u8; 16]);
            false
        }
        // The operands of single-precision arithmetic must be singles.
        _ if step.word >> 26 == 59 => (0..32)
            .any(|index| effects.reads.contains(crate::Reg::fpr(index)) && !is_single(before.fpr[index as usize])),
        _ => {
            effects.access.is_some_and(|access| !access.write)
                && updates(op)
                && ra == rt
                && !op.row().mnemonic.starts_with("lf")
        }
    };
    (!is_undefined).then_some(step)
}

/// Makes the parts of QEMU's result that prove nothing equal to ours.
pub fn excuse(op: Op, step: &Step, ours: &Registers, theirs: &mut Registers) {
    use Op::*;
    let (i, before) = (Instruction(step.word), &step.registers);
    let (target, a, b) =
        (i.bits(6, 5) as usize, before.gpr[i.bits(11, 5) as usize], before.gpr[i.bits(16, 5) as usize]);
    let blend = |theirs: &mut u64, ours: u64, mask: u64| *theirs = *theirs & !mask | ours & mask;
    // QEMU has no FR, and tells whether a single is denormal as if it were a double.
    let is_tiny = (i.0 >> 26 == 59 || op == Frsp) && f64::from_bits(ours.fpr[target]).abs() < f32::MIN_POSITIVE.into();
    let class = status::FPRF & !status::FPCC;
    let mut fpscr =
        if Effects::of(step.word & !1, 0).may_write.is_empty() { 0 } else { status::FR | (u32::from(is_tiny) * class) };
    match op {
        // The upper half of a word's result is undefined, and so is all of a quotient that does not exist.
        Mulhw | Mulhwu | Divw | Divwu | Divd | Divdu => {
            let undefined = match op {
                Divw | Divwu if b as u32 == 0 || op == Divw && (a as i32, b as i32) == (i32::MIN, -1) => !0,
                Divd | Divdu if b == 0 || op == Divd && (a as i64, b as i64) == (i64::MIN, -1) => !0,
                Divd | Divdu => return,
                _ => !0 << 32,
            };
            blend(&mut theirs.gpr[target], ours.gpr[target], undefined);
            blend(&mut theirs.cr[0], ours.cr[0], if i.rc() { 14 } else { 0 });
        }
        // QEMU changes bits that a compare leaves alone.
        Fcmpu | Fcmpo => fpscr |= class | status::FI,
        Mtfsb1 => {
            fpscr |= status::FX;
            blend(&mut theirs.cr[1], ours.cr[1], if i.rc() { 8 } else { 0 });
        }
        // QEMU keeps 64 bits of VRSAVE.
        Mtspr => theirs.vrsave &= u64::from(u32::MAX),
        Mffs => blend(&mut theirs.fpr[target], ours.fpr[target], !0 << 32),
        Fctiw | Fctiwz | Fctid | Fctidz => {
            blend(&mut theirs.fpr[target], ours.fpr[target], if matches!(op, Fctiw | Fctiwz) { !0 << 32 } else { 0 });
            fpscr |= status::FPRF;
        }
        // Only one element is defined.
        Lvebx | Lvehx | Lvewx => {
            let size = match op {
                Lvebx => 1,
                Lvehx => 2,
                _ => 4,
            };
            let element = !(u128::MAX >> (8 * size)) >> (8 * (step.address().unwrap_or(0) & 15 & !(size - 1)));
            theirs.vr[target] = theirs.vr[target] & element | ours.vr[target] & !element;
        }
        // QEMU's estimates are exact, and the Cell's only within the architecture's bounds.
        Fres | Frsqrte => {
            let [estimate, exact] = [ours, theirs].map(|registers| f64::from_bits(registers.fpr[target]));
            if is_within(estimate, exact, if op == Fres { 1.0 / 256.0 } else { 1.0 / 32.0 }) {
                theirs.fpr[target] = ours.fpr[target];
            }
            // Whether an estimate is inexact is undefined, and so whether a tiny one underflows.
            fpscr |= status::FI | status::XX | status::FX | (u32::from(is_tiny) * status::UX);
            blend(&mut theirs.cr[1], ours.cr[1], if i.rc() { 8 } else { 0 });
        }
        Vrefp | Vrsqrtefp | Vexptefp | Vlogefp => {
            if op == Vexptefp {
                // QEMU sums a short series, which holds only near zero. The host's library stands in for it.
                let input = before.vr[i.bits(16, 5) as usize];
                let lanes =
                    (0..128).step_by(32).map(|shift| u128::from(exp2((input >> shift) as u32, before)) << shift);
                theirs.vr[target] = lanes.sum();
            }
            for shift in (0..128).step_by(32) {
                let [estimate, exact] =
                    [ours, theirs].map(|registers| f32::from_bits((registers.vr[target] >> shift) as u32));
                let is_next = exact.is_subnormal() && estimate.to_bits().abs_diff(exact.to_bits()) <= 1;
                if is_next || is_within(estimate.into(), exact.into(), 1.0 / 4096.0) {
                    theirs.vr[target] ^= u128::from(estimate.to_bits() ^ exact.to_bits()) << shift;
                }
            }
        }
        _ => {}
    }
    theirs.set_fpscr(theirs.fpscr() & !fpscr | ours.fpscr() & fpscr);
}

/// `exact` has itself been rounded to a single.
fn is_within(estimate: f64, exact: f64, bound: f64) -> bool {
    (estimate / exact - 1.0).abs() <= bound + f64::from(f32::EPSILON)
}

fn exp2(bits: u32, before: &Registers) -> u32 {
    match f32::from_bits(bits).exp2() {
        nan if nan.is_nan() => bits | 1 << 22,
        tiny if tiny.is_subnormal() && before.non_java != 0 => 0,
        power => power.to_bits(),
    }
}
