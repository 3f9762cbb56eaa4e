//! LV2's calls, a family to a file, each with the parts of sysPrxForUser that belong to it.

pub mod event_flag;
pub mod event_queue;
pub mod lock;
pub mod lwmutex;
pub mod memory;
pub mod mmapper;
pub mod mutex;
pub mod process;
pub mod rwlock;
pub mod semaphore;
pub mod spinlock;
pub mod thread;
pub mod time;
pub mod timer;
pub mod vm;

use std::{any::Any, collections::BTreeMap};

use crate::{prelude::*, random::Random};

#[derive(Default)]
pub struct Kernel {
    pub memory: memory::Allocations,
    pub mmapper: mmapper::Mmapper,
    pub vm: vm::Areas,
    /// Called by every thread as it exits.
    pub thread_exit_handlers: Vec<Function>,
    /// The interrupt threads that have not been told to end, and whether each is established on a tag.
    pub interrupt_threads: BTreeMap<u32, bool>,
    /// Microseconds by which the guest has moved the date.
    pub date_shift: i64,
    pub random: Random,
}

/// The attributes of an object that says only how it orders waiters and whether it is shared.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Attributes {
    protocol: Be32,
    shared: Be32,
    key: Be64,
    flags: Be32,
    /// An event flag's number of waiters; padding elsewhere.
    kind: Be32,
    _name: [u8; 8],
}

/// Whether other processes could find an object, and by what key.
struct Sharing {
    shared: Be32,
    key: Be64,
    flags: Be32,
}

/// The wake order that a `protocol` attribute names. Only a mutex can pass priority on.
fn order(protocol: Be32, may_inherit: bool) -> CellResult<Order> {
    match protocol.get() {
        1 => Ok(Order::Fifo),
        2 => Ok(Order::Priority),
        3 if may_inherit => Ok(Order::Inherit),
        _ => Err(EINVAL),
    }
}

impl System {
    /// Creates an object that other processes could find by its key, if there were any.
    fn create_shareable<T: Any>(&mut self, kind: Kind, sharing: Sharing, object: T) -> CellResult<u32> {
        const SHARED: u32 = 0x100;
        const PRIVATE: u32 = 0x200;
        const MUST_BE_NEW: u32 = 1;
        const MUST_EXIST: u32 = 2;
        const EITHER: u32 = 3;
        let (shared, key, flags) = (sharing.shared.get(), sharing.key.get(), sharing.flags.get());
        if shared == PRIVATE {
            return self.objects.insert(kind, object);
        }
        ensure(shared == SHARED && key != 0 && matches!(flags, MUST_BE_NEW | MUST_EXIST | EITHER), EINVAL)?;
        match (self.objects.find(kind, key), flags) {
            (Err(missing), MUST_EXIST) => Err(missing),
            (Err(_), _) | (_, MUST_BE_NEW) => self.objects.insert_keyed(kind, key, object),
            (Ok(_), _) => Err(self.unsupported("attaching to an object that is shared between processes")),
        }
    }
}

impl Attributes {
    fn sharing(&self) -> Sharing {
        Sharing { shared: self.shared, key: self.key, flags: self.flags }
    }
}
