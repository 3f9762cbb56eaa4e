//! The Cell's estimates. It looks the leading bits of the operand up in a table and does not
//! interpolate. The figures are those that the console gives.

use super::{
    soft::{Finite, Format},
    status::*,
};

/// The 12 leading fraction bits of a reciprocal, by the 7 of its operand.
#[rustfmt::skip]
const RECIPROCALS: [u16; 128] = [
    4064, 4001, 3939, 3878, 3818, 3758, 3700, 3644, 3584, 3528, 3476, 3420, 3368, 3312, 3264, 3212,
    3160, 3112, 3064, 3016, 2968, 2920, 2872, 2824, 2784, 2736, 2688, 2648, 2608, 2560, 2520, 2480,
    2432, 2400, 2352, 2320, 2280, 2240, 2200, 2160, 2128, 2096, 2048, 2016, 1984, 1952, 1912, 1880,
    1840, 1808, 1776, 1744, 1712, 1680, 1648, 1616, 1584, 1552, 1520, 1496, 1472, 1440, 1408, 1376,
    1344, 1328, 1296, 1264, 1240, 1216, 1184, 1160, 1136, 1104, 1088, 1056, 1024, 1008,  976,  960,
     928,  912,  880,  864,  832,  816,  800,  768,  752,  720,  704,  688,  656,  640,  624,  592,
     576,  560,  528,  512,  496,  480,  448,  432,  416,  400,  368,  352,  336,  320,  304,  288,
     256,  240,  224,  208,  192,  176,  160,  144,  128,  112,   96,   80,   64,   48,   32,    0,
];

/// The 8 leading fraction bits of a reciprocal root, by its operand's lowest exponent bit and 3 fraction bits.
const RECIPROCAL_ROOTS: [[u8; 8]; 2] =
    [[0xf1, 0xd8, 0xc0, 0xa8, 0x98, 0x88, 0x80, 0x70], [0x60, 0x4c, 0x3c, 0x30, 0x20, 0x18, 0x10, 0x08]];

fn leading_fraction(number: Finite, bits: u32) -> usize {
    (number.normalized(127).significand << 1 >> (128 - bits)) as usize
}

/// Of a number that is not zero. An estimate is never called inexact.
pub fn reciprocal(number: Finite, fpscr: u32) -> (u64, u32) {
    if !Format::SINGLE.holds(number) {
        return (number.sign(), 0);
    }
    let significand = (1 << 12 | RECIPROCALS[leading_fraction(number, 7)]).into();
    let estimate = Finite { exponent: -number.magnitude() - 13, significand, ..number };
    let (bits, flags) = estimate.rounded(Format::SINGLE, fpscr);
    (bits, flags & !(XX | FI | FR))
}

/// Of a positive number.
pub fn reciprocal_root(number: Finite) -> u64 {
    let fraction = RECIPROCAL_ROOTS[number.magnitude() as usize & 1][leading_fraction(number, 3)];
    Finite { exponent: -(number.magnitude() >> 1) - 9, significand: 1 << 8 | u128::from(fraction), ..number }.bits()
}
