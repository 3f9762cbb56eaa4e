//! The PPU: one instruction table, an interpreter, and a recompiler of two tiers. It knows nothing of
//! executables or of the operating system, which is a plain caller of [`Ppu::run`].
//!
//! Every engine gives the same registers, memory, faults and instruction count.

mod analysis;
pub mod check;
mod context;
mod effects;
mod fault;
mod fpu;
mod interpreter;
mod isa;
mod plan;
mod ppu;
mod registers;
mod runtime;
mod semantics;
mod tiers;
mod translate;

pub use analysis::Code;
pub use cellrig_jit::Error;
pub use fault::{Fault, FaultKind};
pub use isa::{Instruction, Op, Operand, Row, decode, disassemble};
pub use plan::Plan;
pub use ppu::{Engine, Exit, Options, Ppu, ThreadId};
pub use registers::{Reg, RegSet, Registers};
pub use tiers::{Compiled, Statistics};

use effects::{Control, Destination, Effects, MemoryAccess};

/// One retired instruction is one cycle.
pub const CLOCK_HZ: u64 = 3_192_000_000;
pub const TIMEBASE_HZ: u64 = 79_800_000;
/// Bytes in a cache line, which is also what a reservation covers.
pub const CACHE_LINE: u32 = 128;
/// Where device registers may be: see [`Ppu::enable_devices`].
pub const DEVICES: u32 = 0xe000_0000;
