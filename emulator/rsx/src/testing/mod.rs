//! An RSX without a title, for the fuzzer, the tests and the benchmark.

mod channel;
pub mod encode;
mod fuzz;

pub use channel::Channel;
pub use fuzz::{Case, Comparer, Divergence, Random};
