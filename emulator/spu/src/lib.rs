//! The Cell's synergistic processors: instruction set, interpreter, recompiler, channels and MFC.
//!
//! It knows guest memory and a clock, and nothing of threads, groups or system calls: the system makes
//! [`Spu`]s, puts them in a [`Cluster`], calls [`Cluster::run`] between the PPU's slices and answers the
//! [`Event`]s that come back.

mod channels;
mod cluster;
mod events;
mod fault;
pub mod fuzz;
mod idle;
mod image;
mod interpreter;
mod isa;
mod local_store;
mod mailboxes;
mod mfc;
mod recompiler;
mod registers;
mod semantics;
mod spu;
mod stream;
mod trace;
mod turn;

pub use cellrig_jit::Error;
pub use cluster::{Cluster, SpuId, TURN};
pub use fault::{Event, Fault, FaultKind};
pub use image::{Image, ImageError, Segment};
pub use isa::{AssemblyError, ROWS, Register, Row, Word, assemble, disassemble};
pub use local_store::{LocalStore, SIZE as LOCAL_STORE_SIZE};
pub use mfc::{RAW_BASE, THREAD_BASE, WINDOW_SIZE};
pub use recompiler::{Planted, Policy, Statistics, Tier, Unit};
pub use spu::{Context, Place, Spu};
pub use trace::{Mistake, Stretch};
