//! The small C library in sysPrxForUser, which modules use in place of one of their own. Like any, it
//! faults on a bad pointer.

pub mod heap;
pub mod mempool;
pub mod printf;
pub mod strings;
