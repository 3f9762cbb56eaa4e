//! An RSX without a title, for the fuzzer, the tests and the benchmark.

mod case;
mod channel;
mod compare;
pub mod encode;
mod programs;
mod random;

pub use case::Case;
pub use channel::Channel;
pub use compare::{Comparer, Divergence};
pub use random::Random;
