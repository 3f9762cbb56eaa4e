//! cellNetCtl: the state of the connection, which is down and stays down.

use crate::prelude::*;

const NOT_INITIALISED: Failure = Failure::code(0x8013_0101);
const NOT_TERMINATED: Failure = Failure::code(0x8013_0102);
const TOO_MANY_HANDLERS: Failure = Failure::code(0x8013_0103);
const NO_SUCH_HANDLER: Failure = Failure::code(0x8013_0104);
const BAD_ID: Failure = Failure::code(0x8013_0105);
const BAD_CODE: Failure = Failure::code(0x8013_0106);
const BAD_POINTER: Failure = Failure::code(0x8013_0107);
const NOT_CONNECTED: Failure = Failure::code(0x8013_0108);
const BAD_TYPE: Failure = Failure::code(0x8013_010a);
const NO_CABLE: u32 = 0x8013_0186;

const DIALOG_LOADED: u64 = 0x801;
const DIALOG_FINISHED: u64 = 0x802;
const DIALOG_UNLOADED: u64 = 0x803;
const HARDWARE_ADDRESS: u32 = 2;

/// Which of the slots for handlers are taken. The state never changes, so none is called.
#[derive(Default)]
pub struct Control([bool; 4]);

fn control(system: &mut System) -> CellResult<&mut Control> {
    system.libraries.network.control.as_mut().ok_or(NOT_INITIALISED)
}

library! { "cellNetCtl", bad_pointer = BAD_POINTER;
    fn cellNetCtlInit(system) -> CellResult {
        ensure(control(system).is_err(), NOT_TERMINATED)?;
        system.libraries.network.control = Some(Control::default());
        Ok(())
    }

    fn cellNetCtlTerm(system) -> CellResult {
        system.libraries.network.control = None;
        Ok(())
    }

    fn cellNetCtlGetState(system, state: Out<Be32>) -> CellResult {
        control(system)?;
        system.put(state, 0)
    }

    fn cellNetCtlGetInfo(system, code: u32, out: Out<[u8; 6]>) -> CellResult {
        control(system).and(ensure((1..=24).contains(&code), BAD_CODE))?;
        ensure(code == HARDWARE_ADDRESS, NOT_CONNECTED)?;
        system.put(out, [2, 0, 0, 0, 0, 1])
    }

    fn cellNetCtlGetNatInfo(system, _out: Out<Be32>) -> CellResult {
        control(system).and(Err(NOT_CONNECTED))
    }

    fn cellNetCtlAddHandler(system, _handler: Function, _data: u32, id: Out<Be32>) -> CellResult {
        let slots = &mut control(system)?.0;
        let slot = slots.iter().position(|taken| !taken).ok_or(TOO_MANY_HANDLERS)?;
        slots[slot] = true;
        system.put(id, slot as u32)
    }

    fn cellNetCtlDelHandler(system, id: u32) -> CellResult {
        ensure(std::mem::take(control(system)?.0.get_mut(id as usize).ok_or(BAD_ID)?), NO_SUCH_HANDLER)
    }

    /// The dialog that would connect finishes at once.
    fn cellNetCtlNetStartDialogLoadAsync(system, parameters: Ptr<[Be32; 2]>) -> CellResult {
        control(system)?;
        ensure(system.memory.get(parameters)?[1] <= 1, BAD_TYPE)?;
        system.libraries.sysutil.announce(DIALOG_LOADED);
        system.libraries.sysutil.announce(DIALOG_FINISHED);
        Ok(())
    }

    fn cellNetCtlNetStartDialogAbortAsync(system) -> CellResult {
        control(system).map(drop)
    }

    fn cellNetCtlNetStartDialogUnloadAsync(system, result: Out<[Be32; 2]>) -> CellResult {
        control(system)?;
        system.libraries.sysutil.announce(DIALOG_UNLOADED);
        system.put(result, [8, NO_CABLE].map(Be32::new))
    }
}
