//! cellMouse, with no mouse plugged in.

use super::{Devices, Ports};
use crate::prelude::*;

pub const ERRORS: u32 = 0x8012_1200;

library! { "sys_io", bad_pointer = Ports::<ERRORS>::BAD_PARAMETER;
    fn cellMouseInit(system, ports: u32) -> CellResult {
        system.libraries.input.mice.start(ports)
    }

    fn cellMouseEnd(system) -> CellResult {
        system.libraries.input.mice.end()
    }

    fn cellMouseGetInfo(system, out: Out<Devices>) -> CellResult {
        system.put(out, Devices { ports: system.libraries.input.mice.count()?.into(), ..Devices::new_zeroed() })
    }

    fn cellMouseClearBuf(system, port: u32) -> CellResult {
        system.libraries.input.mice.unplugged(port)
    }

    fn cellMouseGetData(system, port: u32, _data: Out<u8>) -> CellResult {
        cellMouseClearBuf(system, port)
    }

    fn cellMouseGetDataList(system, port: u32, _list: Out<u8>) -> CellResult {
        cellMouseClearBuf(system, port)
    }

    fn cellMouseGetRawData(system, port: u32, _data: Out<u8>) -> CellResult {
        cellMouseClearBuf(system, port)
    }

    fn cellMouseGetTabletDataList(system, port: u32, _list: Out<u8>) -> CellResult {
        cellMouseClearBuf(system, port)
    }

    fn cellMouseInfoTabletMode(system, port: u32, _info: Out<u8>) -> CellResult {
        cellMouseClearBuf(system, port)
    }

    fn cellMouseSetTabletMode(system, port: u32, _mode: u32) -> CellResult {
        cellMouseClearBuf(system, port)
    }
}
