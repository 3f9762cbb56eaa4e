//! The call with which older titles check and make their data, through a callback.

use super::{FREE_KIB, SIZE_UNKNOWN, make_folders, named, new_data};
use crate::{kernel::time::START_DATE, prelude::*};

const REFUSED_BY_CALLBACK: Failure = Failure::code(0x8002_b601);
const BAD_PARAMETER: Failure = Failure::code(0x8002_b604);
const BROKEN: Failure = Failure::code(0x8002_b606);

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Parameters {
    title: [u8; 128],
    _translations: [[u8; 128]; 20],
    id: [u8; 12],
    version: [u8; 8],
    _rest: [u8; 264],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Status {
    free: Be32,
    is_new: Be32,
    content_path: [u8; 1055],
    usrdir: [u8; 1057],
    dates: [Be64; 3],
    parameters: Parameters,
    size: Be32,
    _system_size_and_reserved: [u8; 72],
}

library! { "cellSysutil", bad_pointer = BAD_PARAMETER;
    /// The callback answers 0 to go on, 1 to leave things as they are, and anything else to fail.
    fn cellGameDataCheckCreate2(
        system, version: u32, name: Ptr<CStr>, dialog: u32, callback: Option<Function>,
    ) -> CellResult {
        let (folder, callback) =
            named(system, name).zip(callback).filter(|_| version == 0 && dialog <= 1).ok_or(BAD_PARAMETER)?;
        let old = system.read_sfo(&folder, BROKEN)?;
        let text = |key| old.as_ref().and_then(|sfo| sfo.text(key)).unwrap_or_default();
        let (title, id, version) = (padded(text("TITLE")), padded(text("TITLE_ID")), padded(text("VERSION")));
        let status = Status {
            free: FREE_KIB.into(),
            is_new: u32::from(old.is_none()).into(),
            content_path: padded(folder.as_bytes()),
            usrdir: padded(folder.child(b"USRDIR")?.as_bytes()),
            dates: [START_DATE.into(); 3],
            parameters: Parameters { title, id, version, ..Parameters::new_zeroed() },
            size: SIZE_UNKNOWN.into(),
            ..Status::new_zeroed()
        };
        system.ask(callback, [Be32::ZERO; 4], status, |system, [result, ..], [parameters, _]: [Be32; 2]| {
            ensure(result <= 1, REFUSED_BY_CALLBACK)?;
            if result == 1 || (parameters == 0 && old.is_some()) {
                return Ok(());
            }
            let Parameters { title, id, version, .. } = system.memory.get(Ptr::new(parameters.get()))?;
            if old.is_none() {
                make_folders(system, &folder)?;
            }
            let mut sfo = old.unwrap_or_default();
            sfo.0.extend(new_data(&title, &id, &version).0);
            system.write_sfo(&folder, &sfo)
        })
    }

    fn cellGameDataCheckCreate(
        system, version: u32, name: Ptr<CStr>, dialog: u32, callback: Option<Function>,
    ) -> CellResult {
        cellGameDataCheckCreate2(system, version, name, dialog, callback)
    }
}
