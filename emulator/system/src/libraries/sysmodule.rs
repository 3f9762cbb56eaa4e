//! cellSysmodule. The libraries are built in, so loading one only counts; a function that is missing
//! from it stops the run when it is called.

use std::collections::BTreeMap;

use crate::{kernel::memory::container, prelude::*};

const UNKNOWN: Failure = Failure::code(0x8001_2002);
const UNLOADED: Failure = Failure::code(0x8001_2003);
const INVALID_CONTAINER: Failure = Failure::code(0x8001_2004);

/// How often each module is loaded, by its id.
#[derive(Default)]
pub struct Loads(BTreeMap<u16, u64>);

fn loads(system: &mut System, id: u16) -> CellResult<&mut u64> {
    ensure(matches!(id, 0..=0x5f | 0xf000..=0xf0ff), UNKNOWN)?;
    Ok(system.libraries.loads.0.entry(id).or_default())
}

library! { "cellSysmodule";
    fn cellSysmoduleInitialize(_system) -> CellResult {
        Ok(())
    }

    fn cellSysmoduleFinalize(system) -> CellResult {
        system.libraries.loads.0.clear();
        Ok(())
    }

    fn cellSysmoduleLoadModule(system, id: u16) -> CellResult {
        loads(system, id).map(|count| *count += 1)
    }

    fn cellSysmoduleUnloadModule(system, id: u16) -> CellResult {
        cellSysmoduleIsLoaded(system, id)?;
        loads(system, id).map(|count| *count -= 1)
    }

    fn cellSysmoduleIsLoaded(system, id: u16) -> CellResult {
        ensure(*loads(system, id)? > 0, UNLOADED)
    }

    fn cellSysmoduleSetMemcontainer(system, id: u32) -> CellResult {
        system.budget(container(id)).map(drop).map_err(|_| INVALID_CONTAINER)
    }
}
