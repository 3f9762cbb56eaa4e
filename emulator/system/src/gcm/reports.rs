//! Where labels, reports and notifications are.

use cellrig_rsx::{Location, address};

use crate::prelude::*;

const LOCAL_REPORTS: u32 = 2048;
const MAIN_REPORTS: u32 = 1 << 20;
const MAIN: u32 = 1;
const REPORT_SIZE: u32 = 16;

/// The address of a place in main memory, or null if it is not mapped.
fn in_main_memory(system: &mut System, offset: u32) -> CellResult<u32> {
    Ok(system.device()?.rsx.resolve(Location::Main, offset, REPORT_SIZE.into()).unwrap_or(0))
}

library! { "cellGcmSys";
    fn cellGcmGetLabelAddress(system, index: u8) -> CellResult<u32> {
        system.device().map(|_| address::LABELS + 16 * u32::from(index))
    }

    fn cellGcmGetReportDataAddressLocation(system, index: u32, location: u32) -> CellResult<u32> {
        system.device()?;
        match location {
            MAIN if index < MAIN_REPORTS => in_main_memory(system, address::MAIN_REPORTS + REPORT_SIZE * index),
            _ if index < LOCAL_REPORTS => Ok(address::REPORTS + REPORT_SIZE * index),
            _ => Ok(0),
        }
    }

    fn cellGcmGetReportDataAddress(system, index: u32) -> CellResult<u32> {
        cellGcmGetReportDataAddressLocation(system, index, 0)
    }

    fn cellGcmGetReportDataLocation(system, index: u32, location: u32) -> CellResult<u32> {
        let report = cellGcmGetReportDataAddressLocation(system, index, location)?;
        Ok(system.memory.read_u32(report + 8)?)
    }

    fn cellGcmGetReport(system, _kind: u32, index: u32) -> CellResult<u32> {
        cellGcmGetReportDataLocation(system, index, 0)
    }

    /// In nanoseconds.
    fn cellGcmGetTimeStampLocation(system, index: u32, location: u32) -> CellResult<u64> {
        let report = cellGcmGetReportDataAddressLocation(system, index, location)?;
        Ok(system.memory.get(Ptr::<Be64>::new(report))?.get())
    }

    fn cellGcmGetTimeStamp(system, index: u32) -> CellResult<u64> {
        cellGcmGetTimeStampLocation(system, index, 0)
    }

    fn cellGcmGetNotifyDataAddress(system, index: u32) -> CellResult<u32> {
        if index < 8 { in_main_memory(system, address::MAIN_NOTIFIES + 64 * index) } else { Ok(0) }
    }
}
