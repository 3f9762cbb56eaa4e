//! sys_io: one scripted pad, and no keyboard or mouse.

pub mod keyboard;
pub mod mouse;
pub mod pad;

use crate::prelude::*;

/// The ports that the older calls have room for.
const MAX_PORTS: usize = 127;

#[derive(Default)]
pub struct Input {
    pads: pad::Pads,
    keyboards: keyboard::Keyboards,
    mice: Ports<{ mouse::ERRORS }>,
}

/// What the three libraries share: how many ports each was started with, and error codes that count from `ERRORS`.
#[derive(Default)]
struct Ports<const ERRORS: u32>(Option<u32>);

/// What is plugged in, as the older calls for pads and mice tell it.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Devices {
    ports: Be32,
    connected: Be32,
    _intercepted: Be32,
    vendors: [Be16; MAX_PORTS],
    products: [Be16; MAX_PORTS],
    is_connected: [u8; MAX_PORTS],
}

impl<const ERRORS: u32> Ports<ERRORS> {
    const BAD_PARAMETER: Failure = Failure::code(ERRORS + 2);
    const ALREADY_INITIALISED: Failure = Failure::code(ERRORS + 3);
    const NOT_INITIALISED: Failure = Failure::code(ERRORS + 4);
    const NO_DEVICE: Failure = Failure::code(ERRORS + 7);

    fn start(&mut self, count: u32) -> CellResult {
        ensure(self.0.is_none(), Self::ALREADY_INITIALISED)?;
        ensure((1..=MAX_PORTS).contains(&(count as usize)), Self::BAD_PARAMETER).map(|()| self.0 = Some(count))
    }

    fn end(&mut self) -> CellResult {
        self.0.take().map(drop).ok_or(Self::NOT_INITIALISED)
    }

    fn count(&self) -> CellResult<u32> {
        self.0.ok_or(Self::NOT_INITIALISED)
    }

    fn index(&self, port: u32) -> CellResult<usize> {
        self.count().and(ensure((port as usize) < MAX_PORTS, Self::BAD_PARAMETER)).map(|()| port as usize)
    }

    /// The failure of a call that needs a device at an empty port.
    fn unplugged(&self, port: u32) -> CellResult {
        self.index(port).and(Err(Self::NO_DEVICE))
    }
}
