//! The objects that a guest knows by number.

use rustc_hash::FxHashMap;
use std::any::Any;

use crate::prelude::*;

/// The top byte of an object's id. For the kernel's objects it is the console's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    SpuThread = 0x02,
    SpuGroup = 0x04,
    SharedMemory = 0x08,
    InterruptTag = 0x0a,
    InterruptHandler = 0x0b,
    EventPort = 0x0e,
    Timer = 0x11,
    SpuImage = 0x22,
    Prx = 0x23,
    MemoryContainer = 0x3f,
    /// A handle that only a library knows.
    Library = 0x70,
    Mutex = 0x85,
    Cond = 0x86,
    RwLock = 0x88,
    EventQueue = 0x8d,
    LwMutex = 0x95,
    Semaphore = 0x96,
    LwCond = 0x97,
    EventFlag = 0x98,
}

const MAX_OF_A_KIND: u32 = 0x8000;

#[derive(Default)]
pub struct Objects {
    by_id: FxHashMap<u32, Box<dyn Any>>,
    /// The ids of the objects that were given a key, by their kind and key.
    by_key: FxHashMap<(u8, u64), u32>,
    tallies: FxHashMap<u8, Tally>,
}

#[derive(Default)]
struct Tally {
    live: u32,
    /// Counts on, so that the id of a destroyed object stays invalid for as long as it can.
    next: u16,
}

impl Objects {
    pub fn insert<T: Any>(&mut self, kind: Kind, object: T) -> CellResult<u32> {
        let tally = self.tallies.entry(kind as u8).or_default();
        ensure(tally.live < MAX_OF_A_KIND, EAGAIN)?;
        tally.live += 1;
        loop {
            let id = (kind as u32) << 24 | u32::from(tally.next) << 8;
            tally.next = tally.next.wrapping_add(1);
            if let std::collections::hash_map::Entry::Vacant(place) = self.by_id.entry(id) {
                place.insert(Box::new(object));
                return Ok(id);
            }
        }
    }

    /// Like [`insert`](Self::insert), under a key that [`find`](Self::find) answers to. Key 0 is none.
    pub fn insert_keyed<T: Any>(&mut self, kind: Kind, key: u64, object: T) -> CellResult<u32> {
        ensure(self.find(kind, key).is_err(), EEXIST)?;
        let id = self.insert(kind, object)?;
        if key != 0 {
            self.by_key.insert((kind as u8, key), id);
        }
        Ok(id)
    }

    pub fn find(&self, kind: Kind, key: u64) -> CellResult<u32> {
        self.by_key.get(&(kind as u8, key)).copied().ok_or(ESRCH)
    }

    #[inline]
    pub fn get<T: Any>(&self, id: u32) -> CellResult<&T> {
        self.by_id.get(&id).and_then(|object| object.downcast_ref()).ok_or(ESRCH)
    }

    #[inline]
    pub fn get_mut<T: Any>(&mut self, id: u32) -> CellResult<&mut T> {
        self.by_id.get_mut(&id).and_then(|object| object.downcast_mut()).ok_or(ESRCH)
    }

    pub fn remove<T: Any>(&mut self, id: u32) -> CellResult<T> {
        self.get::<T>(id)?;
        self.by_key.retain(|_, keyed| *keyed != id);
        self.tallies.entry((id >> 24) as u8).or_default().live -= 1;
        self.by_id.remove(&id).and_then(|object| object.downcast().ok()).map(|object| *object).ok_or(ESRCH)
    }

    /// How many objects have `kind` as the top byte of their id.
    pub fn count(&self, kind: u8) -> u32 {
        self.tallies.get(&kind).map_or(0, |tally| tally.live)
    }

    /// The ids of the objects of one kind, in ascending order.
    pub fn ids(&self, kind: u8) -> Vec<u32> {
        let mut ids: Vec<_> = self.by_id.keys().copied().filter(|id| id >> 24 == kind.into()).collect();
        ids.sort_unstable();
        ids
    }
}
