//! cellSysutil: the console's settings, the system cache, and the notices that a title polls for.

use crate::{fs::GuestPath, prelude::*, scheduler::PendingCalls};

pub const BAD_VALUE: Failure = Failure::code(0x8002_b102);
const BAD_SIZE: Failure = Failure::code(0x8002_b103);
pub const BUSY: Failure = Failure::code(0x8002_b105);
const BAD_CACHE_ID: Failure = Failure::code(0x8002_bc03);
const CACHE_NOT_MOUNTED: Failure = Failure::code(0x8002_bc04);

const REQUEST_EXIT: u64 = 0x101;
const CACHE: &str = "/dev_hdd1";
/// Holds the id of the cache's last user, so that a run on the same storage finds its files again.
const CACHE_OWNER: &str = "/dev_hdd0/tmp/cache-owner";

/// A console that is set to American English and UTC, with no parental control and no account.
const SETTINGS: [(u32, u32); 17] = [
    (0x111, 1), // Language.
    (0x112, 1), // Cross confirms.
    (0x114, 0), // Dates are year, month, day.
    (0x115, 1), // A 24-hour clock.
    (0x116, 0), // Time zone.
    (0x117, 0), // Summer time.
    (0x121, 0), // Parental level,
    (0x123, 0), // its rule for unrated games,
    (0x125, 0), // and for the browser.
    (0x141, 0), // Has a network account.
    (0x151, 0), // The camera's flicker filter.
    (0x152, 1), // Rumble.
    (0x153, 0), // A 101-key keyboard,
    (0x154, 0), // its Japanese entry method,
    (0x155, 0), // and its Chinese.
    (0x156, 0), // Pads switch themselves off.
    (0x157, 0), // Magnetometer.
];
/// The console's nickname and the user's name, each with the size of its buffer.
const NAMES: [(u32, u32, &str); 2] = [(0x113, 128, "PS3"), (0x131, 64, "User")];

#[derive(Default)]
pub struct Sysutil {
    /// Callbacks for every notice, with their user data.
    listeners: [Option<(Function, u32)>; 4],
    /// Calls that wait for `cellSysutilCheckCallback`.
    pending: PendingCalls,
    was_asked_to_exit: bool,
    has_cache: bool,
    allows_music: bool,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct CacheRequest {
    id: [u8; 32],
    path: [u8; 1055],
}

impl Sysutil {
    pub fn call_later(&mut self, function: Function, arguments: &[u64]) {
        self.pending.push(function, arguments);
    }

    pub fn ask_to_exit(&mut self) {
        if !std::mem::replace(&mut self.was_asked_to_exit, true) {
            self.announce(REQUEST_EXIT);
        }
    }

    /// Tells every listener of something that the system did.
    pub fn announce(&mut self, status: u64) {
        for (function, data) in self.listeners.into_iter().flatten() {
            self.call_later(function, &[status, 0, data.into()]);
        }
    }
}

library! { "cellSysutil", bad_pointer = BAD_VALUE;
    fn cellSysutilRegisterCallback(system, slot: u32, callback: Option<Function>, data: u32) -> CellResult {
        let listener = system.libraries.sysutil.listeners.get_mut(slot as usize).ok_or(BAD_VALUE)?;
        *listener = callback.map(|callback| (callback, data));
        Ok(())
    }

    fn cellSysutilUnregisterCallback(system, slot: u32) -> CellResult {
        cellSysutilRegisterCallback(system, slot, None, 0)
    }

    /// What a callback sets off waits for the next check.
    fn cellSysutilCheckCallback(system) -> CellResult {
        let sysutil = &mut system.libraries.sysutil;
        if system.options.pad.has_quit(system.counts.flips) {
            sysutil.ask_to_exit();
        }
        let mut due = std::mem::take(&mut sysutil.pending);
        while let Some((function, arguments)) = due.pop() {
            system.call_guest(function, &arguments)?;
        }
        Ok(())
    }

    fn cellSysutilGetSystemParamInt(system, id: u32, value: Out<Be32>) -> CellResult {
        system.put(value, SETTINGS.iter().find(|setting| setting.0 == id).ok_or(BAD_VALUE)?.1)
    }

    fn cellSysutilGetSystemParamString(system, id: u32, buffer: Ptr<u8>, size: u32) -> CellResult {
        let (_, needed, text) = NAMES.into_iter().find(|name| name.0 == id).ok_or(BAD_VALUE)?;
        ensure(size == needed, BAD_SIZE)?;
        system.put_text(buffer, size, text.as_bytes())
    }

    /// Returns 1 if the cache is as this title left it under this id, and 0 if it has been emptied.
    fn cellSysCacheMount(system, request: Ptr<CacheRequest>) -> CellResult<bool> {
        let CacheRequest { id, .. } = system.memory.get(request).map_err(|_| BAD_CACHE_ID)?;
        let name = before_nul(&id);
        ensure(name.len() < id.len() && (name.is_empty() || is_plain_name(name)), BAD_CACHE_ID)?;
        system.memory.put(request, CacheRequest { id, path: padded(CACHE.as_bytes()) })?;
        let owner = [system.title.sfo.text("TITLE_ID").unwrap_or_default(), b" ", name].concat();
        let record = GuestPath::fixed(CACHE_OWNER);
        let is_kept = !name.is_empty() && system.fs(|files| files.contents(&record, 0, 64)).as_ref() == Ok(&owner);
        system.libraries.sysutil.has_cache = true;
        if !is_kept {
            cellSysCacheClear(system)?;
            system.fs(|files| files.set_contents(&record, &owner))?;
        }
        Ok(is_kept)
    }

    fn cellSysCacheClear(system) -> CellResult {
        ensure(system.libraries.sysutil.has_cache, CACHE_NOT_MOUNTED)?;
        system.fs(|files| files.tree.empty(&GuestPath::fixed(CACHE)))
    }

    fn cellSysutilEnableBgmPlayback(system) -> CellResult {
        system.libraries.sysutil.allows_music = true;
        Ok(())
    }

    fn cellSysutilDisableBgmPlayback(system) -> CellResult {
        system.libraries.sysutil.allows_music = false;
        Ok(())
    }

    fn cellSysutilEnableBgmPlaybackEx(system, _fading: u32) -> CellResult {
        cellSysutilEnableBgmPlayback(system)
    }

    fn cellSysutilDisableBgmPlaybackEx(system, _fading: u32) -> CellResult {
        cellSysutilDisableBgmPlayback(system)
    }

    /// The user's own music is always stopped (1). The second byte is 0 if it would be allowed.
    fn cellSysutilGetBgmPlaybackStatus(system, status: Out<[u8; 32]>) -> CellResult {
        system.put(status, padded::<32>(&[1, (!system.libraries.sysutil.allows_music).into()]))
    }

    fn cellSysutilGetBgmPlaybackStatus2(system, status: Out<[u8; 8]>) -> CellResult {
        system.put(status, padded::<8>(&[1]))
    }

    /// The disc is never changed, so the callbacks are never called.
    fn cellDiscGameRegisterDiscChangeCallback(_system, _ejected: Function, _inserted: Function) -> CellResult {
        Ok(())
    }

    fn cellDiscGameUnregisterDiscChangeCallback(_system) -> CellResult {
        Ok(())
    }
}

/// Whether a name is of the letters, digits, `-` and `_` that the system allows for what it stores.
pub fn is_plain_name(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
}
