//! Builds LLVM IR from plans. Both tiers share one [`Translator`](translator::Translator), which runs the
//! instructions' semantics on IR values and keeps guest registers out of memory for as long as it can.
//! They differ in what happens between blocks.
//!
//! Whatever is unusual, such as a trap, a device or a NaN, makes compiled code *give up*: it writes the
//! registers back as they were at an earlier instruction, and the interpreter goes on from there.

mod abi;
mod baseline;
mod calls;
mod floats;
mod graph;
mod held;
mod merge;
mod needs;
mod numbers;
mod optimized;
mod primitives;
mod translator;

pub use abi::{ENTRY, GLUE, IN_GLUE, glue};
pub use baseline::baseline;
pub use optimized::optimized;

use cellrig_jit::{Ir, inkwell::values::BasicValueEnum as Raw, lanes::Value};

type V<'c, T, const N: usize = 1> = Value<Ir<'c>, T, N>;

/// Names an access by its guest address and the instructions before it that are not yet charged. In
/// straight code only the low bits change, which keeps the table of sites small.
fn site(pc: u32, uncharged: u32) -> u64 {
    u64::from(pc.wrapping_sub(4 * uncharged)) << 16 | u64::from(uncharged)
}

pub fn read_site(site: u64) -> (u32, u32) {
    let uncharged = u32::from(site as u16);
    (((site >> 16) as u32).wrapping_add(4 * uncharged), uncharged)
}
