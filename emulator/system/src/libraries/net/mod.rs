//! The network, which is always offline: the console has no cable and no address. Nothing here knows of
//! the host's.

pub mod addresses;
pub mod control;
pub mod library;
pub mod sockets;

use std::collections::BTreeMap;

use crate::prelude::*;

/// The kernel returns a BSD error number negated, and the library puts it in `errno`.
const fn error(number: u32) -> Failure {
    Failure::code(number.wrapping_neg())
}

const BAD_SOCKET: Failure = error(9);
const BAD_ADDRESS: Failure = error(14);
const INVALID: Failure = error(22);
const TOO_MANY_SOCKETS: Failure = error(24);
const NO_SPACE: Failure = error(28);
const WOULD_BLOCK: Failure = error(35);
const NO_DESTINATION: Failure = error(39);
const BAD_PROTOCOL: Failure = error(43);
const NOT_SUPPORTED: Failure = error(45);
const BAD_FAMILY: Failure = error(47);
const ADDRESS_IN_USE: Failure = error(48);
const ADDRESS_UNAVAILABLE: Failure = error(49);
const UNREACHABLE: Failure = error(51);
const NOT_CONNECTED: Failure = error(57);
const REFUSED: Failure = error(61);

const INTERNET: u32 = 2;
/// Among the libraries' words in a thread's local storage.
const ERRNO: u32 = 0x2c;
const HOST_ERRNO: u32 = 0x28;

#[derive(Default)]
pub struct Network {
    sockets: BTreeMap<u32, sockets::Socket>,
    control: Option<control::Control>,
    /// Where `inet_ntoa` leaves its text.
    text: Option<u32>,
}

/// A library function's result: -1, with `errno` set, for an error.
fn with_errno<T>(system: &mut System, call: impl FnOnce(&mut System) -> CellResult<T>) -> CellResult<T> {
    let code = match call(system) {
        Err(Failure::BadPointer(_)) => BAD_ADDRESS,
        Err(code @ Failure::Code(_)) => code,
        done => return done,
    };
    set_errno(system, code).and(Err(error(1)))
}

fn set_errno(system: &mut System, failure: Failure) -> CellResult {
    let (Failure::Code(code), place) = (failure, system.current_mut().tls + ERRNO) else { return Err(failure) };
    Ok(system.memory.write_u32(place, code.wrapping_neg())?)
}
