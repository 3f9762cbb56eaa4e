//! What nearly every file of calls needs.

pub(crate) use cellrig_loader::before_nul;
pub(crate) use cellrig_memory::{Access, Be16, Be32, Be64, BeF32, Ptr};
pub(crate) use std::ffi::CStr;
pub(crate) use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

pub(crate) use crate::{
    System,
    calls::{Function, Out, library, syscalls},
    clock::{self, Alarm},
    failure::*,
    objects::Kind,
    scheduler::{Order, Wait},
};

/// Text as a fixed field of a guest structure: cut to leave room for a NUL, and filled with them.
pub(crate) fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| text.get(index).copied().filter(|_| index + 1 < N).unwrap_or(0))
}
