//! Float arithmetic against references that share nothing with the semantics.

use crate::support::{POLICIES, Rig};
use cellrig_spu::{Policy, Register, SpuId};
use proptest::{prelude::*, test_runner::RngSeed};
use std::cell::RefCell;

/// Runs code on `$1`, `$2` and `$3`, and gives `$3` and the FPSCR.
struct Calculator(RefCell<Rig>, SpuId);

impl Calculator {
    fn new(policy: Policy, code: &str) -> Self {
        let mut rig = Rig::new(policy);
        let id = rig.start(&format!("again: {code}; stop 1; br again"));
        Self(rig.into(), id)
    }

    fn run(&self, operands: [u128; 3], fpscr: u128) -> (u128, u128) {
        let mut rig = self.0.borrow_mut();
        let spu = &mut rig.spus[self.1];
        spu.context.registers[1..4].copy_from_slice(&operands);
        spu.context.registers[Register::FPSCR.index()] = fpscr;
        spu.start();
        rig.finish();
        let registers = &rig.spus[self.1].context.registers;
        (registers[3], registers[Register::FPSCR.index()])
    }

    fn single(&self, operands: [u32; 3]) -> (u32, u32) {
        let (result, fpscr) = self.run(operands.map(|word| u128::from(word) << 96), 0);
        ((result >> 96) as u32, (fpscr >> 96) as u32)
    }
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// `a * b + c` in integers. A term far below the other counts as one unit, which truncates alike.
fn reference_fma(operands: [u32; 3]) -> (u32, u32) {
    let exponent = |x: u32| (x >> 23 & 255) as i32;
    let digits =
        |x: u32| i128::from(exponent(x) != 0) * i128::from(x & 0x7f_ffff | 0x80_0000) * [1, -1][x as usize >> 31];
    let [a, b, c] = operands;
    let terms = [(digits(a) * digits(b), exponent(a) + exponent(b) - 300), (digits(c), exponent(c) - 150)];
    let unit = terms.iter().filter(|term| term.0 != 0).map(|term| term.1 - 76).max().unwrap_or(0);
    let sum: i128 =
        terms.iter().map(|&(n, power)| if n == 0 || power < unit { n.signum() } else { n << (power - unit) }).sum();
    let different = operands.iter().any(|&x| exponent(x) == 255 || exponent(x) == 0 && x << 1 != 0).into();
    let Some(top) = sum.unsigned_abs().checked_ilog2() else { return (0, different) };
    let (sign, fraction) = (u32::from(sum < 0) << 31, (sum.unsigned_abs() << (127 - top) >> 104) as u32 & 0x7f_ffff);
    match top as i32 + unit + 127 {
        ..=0 => (0, 3),
        256.. => (sign | 0x7fff_ffff, 5),
        biased => (sign | (biased as u32) << 23 | fraction, different | u32::from(biased == 255)),
    }
}

#[test]
fn single_precision_truncates_saturates_and_flags_in_every_engine() {
    let exponent = prop_oneof![0..256u32, 120..135u32, 0..3u32, 253..256u32, 60..68u32, 188..195u32];
    let fraction = prop_oneof![any::<u32>(), any::<u32>().prop_map(|bits| bits & 0x8040_0001), Just(0x7f_ffff)];
    let single = (exponent, fraction).prop_map(|(exponent, bits)| exponent << 23 | bits & 0x807f_ffff).boxed();
    for policy in POLICIES {
        let fma = Calculator::new(policy, "fma $3,$1,$2,$3");
        proptest!(config(), |(operands in [single.clone(), single.clone(), single.clone()])| {
            prop_assert_eq!(fma.single(operands), reference_fma(operands));
        });
    }
}

#[test]
fn constants_are_not_folded_with_the_wrong_rounding() {
    for policy in POLICIES {
        let product = Calculator::new(policy, "ilhu $1,0x3fc0; ilhu $2,0x3fd5; iohl $2,0x5555; fm $3,$1,$2");
        let difference = Calculator::new(policy, "ilhu $1,0x3f80; ilhu $2,0x0080; fs $3,$1,$2");
        for _ in 0..2 {
            assert_eq!([product.single([0; 3]), difference.single([0; 3])], [(0x401f_ffff, 0), (0x3f7f_ffff, 0)]);
        }
    }
}

#[test]
fn estimates_are_good_to_twelve_bits() {
    let reciprocal = Calculator::new(Policy::Interpret, "frest $3,$1; fi $3,$1,$3");
    let root = Calculator::new(Policy::Interpret, "frsqest $3,$1; fi $3,$1,$3");
    for bits in (0x3f00_0000..0x4080_0000).step_by(0x1357) {
        let x = f64::from(f32::from_bits(bits));
        let [reciprocal, root] = [&reciprocal, &root].map(|it| f64::from(f32::from_bits(it.single([bits, 0, 0]).0)));
        assert!((reciprocal * x - 1.0).abs() < 2f64.powi(-12) && (root * x.sqrt() - 1.0).abs() < 2f64.powi(-12), "{x}");
    }
}

#[test]
fn doubles_round_as_the_host_does_and_the_other_modes_bracket_that() {
    const INEXACT: u128 = 0x800 << 64;
    let exponent = prop_oneof![1..2047u64, 1000..1050u64, 1..60u64, 490..540u64];
    let fraction = prop_oneof![any::<u64>(), any::<u64>().prop_map(|bits| bits & 0x800c_0000_1000_0003)];
    let double = (exponent, fraction).prop_map(|(exponent, bits)| exponent << 52 | bits & !(0x7ff << 52)).boxed();
    let [fma, narrow] = ["dfma $3,$1,$2", "frds $3,$1"].map(|code| Calculator::new(Policy::Interpret, code));
    proptest!(config(), |(operands in [double.clone(), double.clone(), double.clone()])| {
        let ([a, b, c], registers) = (operands.map(f64::from_bits), operands.map(|bits| u128::from(bits) << 64));
        let runs = [0, 1, 2, 3].map(|mode| fma.run(registers, mode << 106));
        let [nearest, zero, up, down] = runs.map(|(result, _)| f64::from_bits((result >> 64) as u64));
        prop_assert_eq!(nearest.to_bits(), a.mul_add(b, c).to_bits());
        prop_assert_eq!(up, if runs[0].1 & INEXACT == 0 { down } else { down.next_up() });
        prop_assert!((nearest == up || nearest == down) && zero.abs() == up.abs().min(down.abs()));
        prop_assert_eq!(narrow.run(registers, 0).0, u128::from((a as f32).to_bits()) << 96);
    });
}
