//! Typed guest pointers.

use std::{fmt, marker::PhantomData};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{AccessError, Memory};

pub use zerocopy::big_endian::{F32 as BeF32, U16 as Be16, U32 as Be32, U64 as Be64};

/// A value whose bytes are laid out as the guest lays them out: build it from `u8` and the `Be*` types.
pub trait Plain: FromBytes + IntoBytes + Immutable {}

impl<T: FromBytes + IntoBytes + Immutable> Plain for T {}

/// The guest address of a `T`. It promises nothing about what is mapped there.
pub struct Ptr<T: ?Sized> {
    address: u32,
    target: PhantomData<fn() -> T>,
}

impl<T: ?Sized> Ptr<T> {
    pub const fn new(address: u32) -> Self {
        Self { address, target: PhantomData }
    }

    pub const fn address(self) -> u32 {
        self.address
    }

    pub const fn is_null(self) -> bool {
        self.address == 0
    }
}

impl<T> Ptr<T> {
    /// The element `index` places further on, wrapping as guest addresses do.
    pub const fn at(self, index: u32) -> Self {
        Self::new(self.address.wrapping_add(index.wrapping_mul(size_of::<T>() as u32)))
    }
}

impl<T: ?Sized> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Ptr<T> {}

impl<T: ?Sized> fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#010x}", self.address)
    }
}

impl Memory {
    #[inline]
    pub fn get<T: Plain>(&self, pointer: Ptr<T>) -> Result<T, AccessError> {
        let mut value = T::new_zeroed();
        self.read(pointer.address, value.as_mut_bytes())?;
        Ok(value)
    }

    #[inline]
    pub fn put<T: Plain>(&self, pointer: Ptr<T>, value: T) -> Result<(), AccessError> {
        self.write(pointer.address, value.as_bytes())
    }

    #[inline]
    pub fn read_u32(&self, address: u32) -> Result<u32, AccessError> {
        self.get(Ptr::<Be32>::new(address)).map(Be32::get)
    }

    #[inline]
    pub fn write_u32(&self, address: u32, value: u32) -> Result<(), AccessError> {
        self.put(Ptr::new(address), Be32::new(value))
    }

    /// The bytes before the first NUL, or `limit` bytes if there is none among them.
    pub fn c_str(&self, address: u32, limit: u32) -> Result<Vec<u8>, AccessError> {
        let bytes = (0..limit).map(|index| self.get(Ptr::<u8>::new(address).at(index)));
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }
}
