//! System calls and library functions. A function's signature is its registration: its import id, the
//! marshalling of its registers and its trace line all follow from it.

mod absent;
mod argument;
mod dispatch;
mod manual;
#[cfg(test)]
mod monkey;
mod registry;
mod trace;

pub use argument::{Argument, Arguments, Function, Out, Returned, Shape};
pub use manual::manual;
pub use registry::{Support, find_import, import_support};

use crate::prelude::*;

pub struct Call {
    pub name: &'static str,
    /// A system call's number.
    pub number: u16,
    pub parameters: &'static [(&'static str, Shape)],
    /// The code that a bad pointer gives. Without one it is a fault, as in code that checks nothing.
    pub bad_pointer: Option<Failure>,
    pub run: fn(&mut System) -> CellResult<u64>,
}

/// Some of a library's functions. Several files can add to one library.
pub struct Library {
    pub name: &'static str,
    pub calls: &'static [Call],
}

/// Defines a function, and the `Call` that reaches it from the guest.
macro_rules! call {
    (function $(#[$attribute:meta])* $name:ident($system:ident $(, $argument:ident: $type:ty)*) -> $result:ty $body:block) => {
        $(#[$attribute])*
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #[inline]
        pub(crate) fn $name($system: &mut $crate::System $(, $argument: $type)*) -> $result $body
    };
    (entry $number:expr, $bad_pointer:expr, $name:ident($($argument:ident: $type:ty),*)) => {
        $crate::calls::Call {
            name: stringify!($name),
            number: $number,
            parameters: &[$((stringify!($argument), <$type as $crate::calls::Argument>::SHAPE)),*],
            bad_pointer: $bad_pointer,
            run: |system| {
                let _arguments = &mut $crate::calls::Arguments::default();
                $(let $argument = <$type as $crate::calls::Argument>::take(system, _arguments)?;)*
                self::$name(system $(, $argument)*).map($crate::calls::Returned::into_register)
            },
        }
    };
}

/// Defines library functions and `LIBRARY`, which `registry.rs` lists. `"name", bad_pointer = CODE;` makes
/// a bad pointer an error code instead of a fault.
macro_rules! library {
    ($library:literal $(, bad_pointer = $code:expr)?; $(
        $(#[$attribute:meta])*
        fn $name:ident($system:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block
    )*) => {
        $($crate::calls::call! { function $(#[$attribute])* $name($system $(, $argument: $type)*) -> $result $body })*

        pub(crate) const LIBRARY: $crate::calls::Library = {
            const ON_BAD_POINTER: Option<$crate::failure::Failure> = [$(Some($code),)? None][0];
            $crate::calls::Library {
                name: $library,
                calls: &[$($crate::calls::call!(entry 0, ON_BAD_POINTER, $name($($argument: $type),*))),*],
            }
        };
    };
}

/// Defines system calls, each after its number, and `SYSCALLS`, which `registry.rs` lists.
macro_rules! syscalls {
    ($(
        $(#[$attribute:meta])*
        $number:literal fn $name:ident($system:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block
    )*) => {
        $($crate::calls::call! { function $(#[$attribute])* $name($system $(, $argument: $type)*) -> $result $body })*

        pub(crate) const SYSCALLS: &[$crate::calls::Call] = &[
            $($crate::calls::call!(entry $number, Some($crate::failure::EFAULT), $name($($argument: $type),*))),*
        ];
    };
}

pub(crate) use {call, library, syscalls};
