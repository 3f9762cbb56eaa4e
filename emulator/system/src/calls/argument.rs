//! How arguments come out of registers and results go back in.

use cellrig_memory::{Memory, Plain};

use crate::prelude::*;

const IN_REGISTERS: u32 = 8;
/// From a caller's stack pointer to the slots of its arguments.
const PARAMETER_AREA: u32 = 48;

/// A place among the arguments of the call in progress. As a last parameter it is the `...` of C.
#[derive(Clone, Copy, Default)]
pub struct Arguments {
    slot: u32,
    floats: usize,
}

/// How an argument is shown in a trace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Word,
    Signed,
    Wide,
    Float,
    Text,
    Rest,
}

pub trait Argument: Sized {
    const SHAPE: Shape = Shape::Word;

    fn take(system: &mut System, arguments: &mut Arguments) -> CellResult<Self>;
}

/// The address of a guest function's descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(u32);

/// Where a result goes. It is checked before the call starts, so that a bad pointer leaks nothing.
pub struct Out<T>(Ptr<T>);

impl Arguments {
    #[inline]
    pub fn next(&mut self, system: &mut System) -> CellResult<u64> {
        let (slot, registers) = (self.slot, system.ppu.registers());
        self.slot += 1;
        if slot < IN_REGISTERS {
            return Ok(registers.gpr[3 + slot as usize]);
        }
        let slots = Ptr::<Be64>::new((registers.gpr[1] as u32).wrapping_add(PARAMETER_AREA));
        Ok(system.memory.get(slots.at(slot))?.get())
    }
}

impl Function {
    pub const fn new(descriptor: u32) -> Self {
        Self(descriptor)
    }

    /// `None` for a null pointer.
    pub fn optional(descriptor: impl Into<u32>) -> Option<Self> {
        Some(Self(descriptor.into())).filter(|function| function.0 != 0)
    }

    pub const fn address(self) -> u32 {
        self.0
    }
}

impl<T: Plain> Out<T> {
    #[inline]
    pub fn new(memory: &Memory, address: u32) -> CellResult<Self> {
        memory.check(address, size_of::<T>(), Access::ReadWrite)?;
        Ok(Self(Ptr::new(address)))
    }

    pub fn pointer(self) -> Ptr<T> {
        self.0
    }
}

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

macro_rules! from_register {
    ($($(<$($generic:ident),*>)? for $type:ty: $shape:ident, |$system:pat_param, $value:ident| $convert:expr;)*) => {$(
        impl<$($($generic: Plain),*)?> Argument for $type {
            const SHAPE: Shape = Shape::$shape;

            #[inline]
            fn take(system: &mut System, arguments: &mut Arguments) -> CellResult<Self> {
                let ($value, $system) = (arguments.next(system)?, system);
                Ok($convert)
            }
        }
    )*};
}

from_register! {
    for u8: Word, |_, value| value as u8;
    for u16: Word, |_, value| value as u16;
    for u32: Word, |_, value| value as u32;
    for i32: Signed, |_, value| value as i32;
    for u64: Wide, |_, value| value;
    for i64: Wide, |_, value| value as i64;
    for Function: Word, |_, value| Function(value as u32);
    for Option<Function>: Word, |_, value| Function::optional(value as u32);
    for Ptr<CStr>: Text, |_, value| Ptr::new(value as u32);
    <T> for Ptr<T>: Word, |_, value| Ptr::new(value as u32);
    <T> for Out<T>: Word, |system, value| Out::new(&system.memory, value as u32)?;
    <T> for Option<Out<T>>: Word, |system, value| {
        (value as u32 != 0).then(|| Out::new(&system.memory, value as u32)).transpose()?
    };
}

impl Argument for f32 {
    const SHAPE: Shape = Shape::Float;

    /// A float comes in the next floating-point register, and uses up an integer one.
    fn take(system: &mut System, arguments: &mut Arguments) -> CellResult<Self> {
        (arguments.slot, arguments.floats) = (arguments.slot + 1, arguments.floats + 1);
        Ok(f64::from_bits(system.ppu.registers().fpr[arguments.floats]) as f32)
    }
}

impl Argument for Arguments {
    const SHAPE: Shape = Shape::Rest;

    fn take(_: &mut System, arguments: &mut Arguments) -> CellResult<Self> {
        Ok(*arguments)
    }
}

/// What a call leaves in r3 when it succeeds.
pub trait Returned {
    fn into_register(self) -> u64;
}

macro_rules! into_register {
    ($($type:ty: |$value:pat_param| $convert:expr;)*) => {$(
        impl Returned for $type {
            #[inline]
            fn into_register(self) -> u64 {
                let $value = self;
                $convert
            }
        }
    )*};
}

into_register! {
    (): |()| 0;
    bool: |value| value.into();
    u32: |value| value.into();
    i32: |value| i64::from(value) as u64;
    u64: |value| value;
}
