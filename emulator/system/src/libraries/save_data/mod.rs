//! cellSaveData. Where the user would choose or confirm, the answer is what the cursor is on.
//! Saves are plain folders in the run's storage.

mod description;
mod menu;
mod records;
mod session;

use records::{Buffers, ListSettings};
use session::Session;

use crate::prelude::*;

/// The user backs out of a menu with nothing in it. It is no error.
const CANCELLED: Failure = Failure::code(1);
const REFUSED_BY_CALLBACK: Failure = Failure::code(0x8002_b401);
const BAD_PARAMETER: Failure = Failure::code(0x8002_b404);
const BROKEN: Failure = Failure::code(0x8002_b406);
const FAILED: Failure = Failure::code(0x8002_b407);
const BUSY: Failure = Failure::code(0x8002_b408);
const NO_USER: Failure = Failure::code(0x8002_b409);

/// Of a save's name, with its NUL.
const NAME_SIZE: u32 = 32;

/// How a call comes by its save.
enum Choice {
    Named(Ptr<CStr>),
    /// A callback names it, having seen a list.
    FromList(Ptr<ListSettings>, Option<Function>),
    /// A callback makes a menu of that list.
    FromMenu(Ptr<ListSettings>, Option<Function>),
}

/// The arguments that every call ends with.
pub struct Callbacks {
    status: Option<Function>,
    file: Option<Function>,
    user_data: u32,
}

impl crate::calls::Argument for Callbacks {
    const SHAPE: crate::calls::Shape = crate::calls::Shape::Rest;

    fn take(system: &mut System, arguments: &mut crate::calls::Arguments) -> CellResult<Self> {
        let mut next = || arguments.next(system).map(|value| value as u32);
        let (status, file, _container, user_data) = (next()?, next()?, next()?, next()?);
        Ok(Self { status: Function::optional(status), file: Function::optional(file), user_data })
    }
}

fn run(
    system: &mut System,
    may_write: bool,
    choice: Choice,
    buffers: Ptr<Buffers>,
    callbacks: Callbacks,
) -> CellResult {
    let (buffers, status) = (system.memory.get(buffers)?, callbacks.status.ok_or(BAD_PARAMETER)?);
    ensure(!std::mem::replace(&mut system.libraries.is_saving, true), BUSY)?;
    let session = Session { may_write, buffers, user_data: callbacks.user_data.into() };
    let result = session.run(system, choice, status, callbacks.file);
    system.libraries.is_saving = false;
    result
}

/// Checks the version of the structures, and the choice of error dialogs.
fn check(version: u32, dialog: u32) -> CellResult {
    ensure(version <= 1 && dialog <= 2, BAD_PARAMETER)
}

/// User 0 is whoever is logged in, and that is user 1.
fn check_user(user: u32) -> CellResult {
    ensure(user <= 1, NO_USER)
}

library! { "cellSysutil", bad_pointer = BAD_PARAMETER;
    fn cellSaveDataAutoSave2(
        system, version: u32, name: Ptr<CStr>, dialog: u32, buffers: Ptr<Buffers>, callbacks: Callbacks,
    ) -> CellResult {
        check(version, dialog).and_then(|()| run(system, true, Choice::Named(name), buffers, callbacks))
    }

    fn cellSaveDataAutoLoad2(
        system, version: u32, name: Ptr<CStr>, dialog: u32, buffers: Ptr<Buffers>, callbacks: Callbacks,
    ) -> CellResult {
        check(version, dialog).and_then(|()| run(system, false, Choice::Named(name), buffers, callbacks))
    }

    /// The first form has no user data.
    fn cellSaveDataAutoSave(
        system, version: u32, name: Ptr<CStr>, dialog: u32, buffers: Ptr<Buffers>, callbacks: Callbacks,
    ) -> CellResult {
        cellSaveDataAutoSave2(system, version, name, dialog, buffers, Callbacks { user_data: 0, ..callbacks })
    }

    fn cellSaveDataAutoLoad(
        system, version: u32, name: Ptr<CStr>, dialog: u32, buffers: Ptr<Buffers>, callbacks: Callbacks,
    ) -> CellResult {
        cellSaveDataAutoLoad2(system, version, name, dialog, buffers, Callbacks { user_data: 0, ..callbacks })
    }

    fn cellSaveDataUserAutoSave(
        system, version: u32, user: u32, name: Ptr<CStr>, dialog: u32, buffers: Ptr<Buffers>, callbacks: Callbacks,
    ) -> CellResult {
        check_user(user).and_then(|()| cellSaveDataAutoSave2(system, version, name, dialog, buffers, callbacks))
    }

    fn cellSaveDataUserAutoLoad(
        system, version: u32, user: u32, name: Ptr<CStr>, dialog: u32, buffers: Ptr<Buffers>, callbacks: Callbacks,
    ) -> CellResult {
        check_user(user).and_then(|()| cellSaveDataAutoLoad2(system, version, name, dialog, buffers, callbacks))
    }

    fn cellSaveDataListAutoSave(
        system, version: u32, dialog: u32, list: Ptr<ListSettings>, buffers: Ptr<Buffers>, choose: Option<Function>,
        callbacks: Callbacks,
    ) -> CellResult {
        check(version, dialog).and_then(|()| run(system, true, Choice::FromList(list, choose), buffers, callbacks))
    }

    fn cellSaveDataListAutoLoad(
        system, version: u32, dialog: u32, list: Ptr<ListSettings>, buffers: Ptr<Buffers>, choose: Option<Function>,
        callbacks: Callbacks,
    ) -> CellResult {
        check(version, dialog).and_then(|()| run(system, false, Choice::FromList(list, choose), buffers, callbacks))
    }

    fn cellSaveDataListSave2(
        system, version: u32, list: Ptr<ListSettings>, buffers: Ptr<Buffers>, offer: Option<Function>,
        callbacks: Callbacks,
    ) -> CellResult {
        check(version, 0).and_then(|()| run(system, true, Choice::FromMenu(list, offer), buffers, callbacks))
    }

    fn cellSaveDataListLoad2(
        system, version: u32, list: Ptr<ListSettings>, buffers: Ptr<Buffers>, offer: Option<Function>,
        callbacks: Callbacks,
    ) -> CellResult {
        check(version, 0).and_then(|()| run(system, false, Choice::FromMenu(list, offer), buffers, callbacks))
    }

    fn cellSaveDataFixedSave2(
        system, version: u32, list: Ptr<ListSettings>, buffers: Ptr<Buffers>, choose: Option<Function>,
        callbacks: Callbacks,
    ) -> CellResult {
        cellSaveDataListAutoSave(system, version, 0, list, buffers, choose, callbacks)
    }

    fn cellSaveDataFixedLoad2(
        system, version: u32, list: Ptr<ListSettings>, buffers: Ptr<Buffers>, choose: Option<Function>,
        callbacks: Callbacks,
    ) -> CellResult {
        cellSaveDataListAutoLoad(system, version, 0, list, buffers, choose, callbacks)
    }

    /// It chooses the background of dialogs, and none is drawn.
    fn cellSaveDataEnableOverlay(_system, _enable: u32) -> CellResult {
        Ok(())
    }
}
