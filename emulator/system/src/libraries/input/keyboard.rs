//! cellKb, with no keyboard plugged in. An empty port can still be set up.

use std::collections::BTreeMap;

use super::{MAX_PORTS, Ports};
use crate::prelude::*;

type KeyboardPorts = Ports<0x8012_1000>;

/// Marks a key that has no character, and one of the keypad's.
const RAW: u16 = 0x8000;
const KEYPAD: u16 = 0x4000;
const EITHER_SHIFT: u32 = 0x22;
const NUM_LOCK: u32 = 1;
const CAPS_LOCK: u32 = 2;
/// The keys from USB code 0x04 on a 101-key keyboard, without and with shift. Escape has no character.
const MAIN_KEYS: [&[u8; 53]; 2] = [
    b"abcdefghijklmnopqrstuvwxyz1234567890\n\0\x08\t -=[]\\#;'`,./",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()\n\0\x08\t _+{}|~:\"~<>?",
];
/// The keys from 0x54. Those after the first five need Num Lock.
const KEYPAD_KEYS: &[u8; 16] = b"/*-+\n1234567890.";

#[derive(Default)]
pub struct Keyboards {
    ports: KeyboardPorts,
    /// The layout, read mode and code type of each port that has been set up.
    settings: BTreeMap<usize, [u32; 3]>,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Info {
    ports: Be32,
    _connected_and_intercepted: [Be32; 2],
    _is_connected: [u8; MAX_PORTS],
}

fn settings(system: &mut System, port: u32) -> CellResult<&mut [u32; 3]> {
    let Keyboards { ports, settings } = &mut system.libraries.input.keyboards;
    Ok(settings.entry(ports.index(port)?).or_insert([0, 0, 1]))
}

fn switch(system: &mut System, port: u32, setting: usize, value: u32) -> CellResult {
    let settings = settings(system, port)?;
    ensure(value <= 1, KeyboardPorts::BAD_PARAMETER).map(|()| settings[setting] = value)
}

library! { "sys_io", bad_pointer = KeyboardPorts::BAD_PARAMETER;
    fn cellKbInit(system, ports: u32) -> CellResult {
        system.libraries.input.keyboards.ports.start(ports)
    }

    fn cellKbEnd(system) -> CellResult {
        std::mem::take(&mut system.libraries.input.keyboards).ports.end()
    }

    fn cellKbGetInfo(system, out: Out<Info>) -> CellResult {
        system.put(out, Info { ports: system.libraries.input.keyboards.ports.count()?.into(), ..Info::new_zeroed() })
    }

    fn cellKbSetReadMode(system, port: u32, mode: u32) -> CellResult {
        switch(system, port, 1, mode)
    }

    fn cellKbSetCodeType(system, port: u32, kind: u32) -> CellResult {
        switch(system, port, 2, kind)
    }

    fn cellKbGetConfiguration(system, port: u32, out: Out<[Be32; 3]>) -> CellResult {
        let settings = *settings(system, port)?;
        system.put(out, settings.map(Be32::new))
    }

    fn cellKbClearBuf(system, port: u32) -> CellResult {
        system.libraries.input.keyboards.ports.unplugged(port)
    }

    fn cellKbRead(system, port: u32, _data: Out<u8>) -> CellResult {
        cellKbClearBuf(system, port)
    }

    fn cellKbSetLEDStatus(system, port: u32, _lights: u8) -> CellResult {
        cellKbClearBuf(system, port)
    }

    fn cellKbCnvRawCode(system, layout: u32, modifiers: u32, lights: u32, code: u16) -> CellResult<u32> {
        if layout != 0 {
            return Err(system.unsupported("cellKbCnvRawCode for a layout other than the 101-key one"));
        }
        let is_shifted = (modifiers & EITHER_SHIFT != 0) != (code <= 0x1d && lights & CAPS_LOCK != 0);
        let converted = match usize::from(code) {
            key @ (0x04..=0x28 | 0x2a..=0x38) => MAIN_KEYS[usize::from(is_shifted)][key - 0x04].into(),
            key @ 0x54..=0x63 if key <= 0x58 || lights & NUM_LOCK != 0 => KEYPAD | u16::from(KEYPAD_KEYS[key - 0x54]),
            _ => RAW | code,
        };
        Ok(converted.into())
    }
}
