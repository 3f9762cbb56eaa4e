//! The objects that a guest knows by number.

use rustc_hash::FxHashMap;
use std::{any::Any, collections::hash_map::Entry};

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

impl Kind {
    /// How many may exist at once.
    fn most(self) -> u32 {
        match self {
            // Each holds a local store's worth of host memory.
            Self::SpuThread | Self::SpuImage => 1024,
            _ => 0x8000,
        }
    }
}

/// An object can be found by a key, unless that is this one.
const NO_KEY: u64 = 0;

struct Object {
    key: u64,
    state: Box<dyn Any>,
}

#[derive(Default)]
pub struct Objects {
    by_id: FxHashMap<u32, Object>,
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
        self.insert_keyed(kind, NO_KEY, object)
    }

    /// Like [`insert`](Self::insert), under a key that [`find`](Self::find) answers to.
    pub fn insert_keyed<T: Any>(&mut self, kind: Kind, key: u64, object: T) -> CellResult<u32> {
        ensure(self.find(kind, key).is_err(), EEXIST)?;
        self.ensure_room(kind)?;
        let tally = self.tallies.entry(kind as u8).or_default();
        tally.live += 1;
        loop {
            let id = (kind as u32) << 24 | u32::from(tally.next) << 8;
            tally.next = tally.next.wrapping_add(1);
            if let Entry::Vacant(place) = self.by_id.entry(id) {
                place.insert(Object { key, state: Box::new(object) });
                if key != NO_KEY {
                    self.by_key.insert((kind as u8, key), id);
                }
                return Ok(id);
            }
        }
    }

    /// Fails as [`insert`](Self::insert) would, for a call that has something to spend before that.
    pub fn ensure_room(&self, kind: Kind) -> CellResult {
        ensure(self.count(kind as u8) < kind.most(), EAGAIN)
    }

    pub fn find(&self, kind: Kind, key: u64) -> CellResult<u32> {
        self.by_key.get(&(kind as u8, key)).copied().ok_or(ESRCH)
    }

    #[inline]
    pub fn get<T: Any>(&self, id: u32) -> CellResult<&T> {
        self.by_id.get(&id).and_then(|object| object.state.downcast_ref()).ok_or(ESRCH)
    }

    #[inline]
    pub fn get_mut<T: Any>(&mut self, id: u32) -> CellResult<&mut T> {
        self.by_id.get_mut(&id).and_then(|object| object.state.downcast_mut()).ok_or(ESRCH)
    }

    pub fn remove<T: Any>(&mut self, id: u32) -> CellResult<T> {
        self.get::<T>(id)?;
        let (kind, Object { key, state }) = ((id >> 24) as u8, self.by_id.remove(&id).ok_or(ESRCH)?);
        self.by_key.remove(&(kind, key));
        self.tallies.entry(kind).or_default().live -= 1;
        state.downcast().map(|state| *state).map_err(|_| ESRCH)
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
