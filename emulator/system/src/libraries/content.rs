//! What game data and saved games share: a folder with a PARAM.SFO, and callbacks that are shown it.

use cellrig_loader::Sfo;
use cellrig_memory::Plain;

use crate::{fs::GuestPath, prelude::*};

pub const SFO_NAME: &[u8] = b"PARAM.SFO";

impl System {
    /// A folder's description, or `None` if there is no such folder. One without a sound description is `broken`.
    pub(super) fn read_sfo(&mut self, folder: &GuestPath, broken: Failure) -> CellResult<Option<Sfo>> {
        if !self.files.tree.exists(folder) {
            return Ok(None);
        }
        let path = folder.child(SFO_NAME)?;
        let bytes = self.fs(|files| files.contents(&path, 0, Sfo::MAX_SIZE)).map_err(|failure| failure.or(broken))?;
        Sfo::parse(&bytes).map(Some).map_err(|_| broken)
    }

    pub(super) fn write_sfo(&mut self, folder: &GuestPath, sfo: &Sfo) -> CellResult {
        self.fs(|files| files.set_contents(&folder.child(SFO_NAME)?, &sfo.to_bytes()))
    }

    /// Calls `callback(&result, &question, &answer)`, and then `act` while what the answer points at is still there.
    pub(super) fn ask<R: Plain, Q: Plain, A: Plain, T>(
        &mut self,
        callback: Function,
        result: R,
        question: Q,
        act: impl FnOnce(&mut Self, R, A) -> CellResult<T>,
    ) -> CellResult<T> {
        let room = size_of::<R>().max(size_of::<Q>()).max(size_of::<A>()).next_multiple_of(16) as u32;
        let start = self.allocate(3 * room, 16)?;
        let places = [start, start + room, start + 2 * room];
        let acted = (|| {
            self.memory.put(Ptr::new(places[0]), result).and(self.memory.put(Ptr::new(places[1]), question))?;
            self.call_guest(callback, &places.map(u64::from))?;
            act(self, self.memory.get(Ptr::new(places[0]))?, self.memory.get(Ptr::new(places[2]))?)
        })();
        self.free(start).and(acted)
    }
}
