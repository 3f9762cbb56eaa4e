//! Groups of SPU threads, and which of them have SPUs.
//!
//! A group runs whole or not at all. The best priorities get SPUs first, and a group keeps them against
//! its equals until it yields, waits or ends.

use cellrig_spu::LOCAL_STORE_SIZE;

use super::{SPUS, thread::SpuThread};
use crate::{
    kernel::event_queue::{EventQueue, QueueEvent},
    prelude::*,
};

/// A thread's number in its group is below this.
pub const NUMBERS: usize = 8;
const FROM_CONTAINER: u32 = 0x4;
const NON_CONTEXT: u32 = 0x8;
const EXCLUSIVE: u32 = 0x10;
const SEQUENTIAL: u32 = 0x1;

/// Why a group ended.
pub const GROUP_EXIT: u32 = 1;
pub const ALL_THREADS_EXIT: u32 = 2;
const TERMINATED: u32 = 4;

/// The kinds of event that a group can be connected to: run, exception and system module.
const EVENT_KINDS: [u32; 3] = [1, 2, 4];
const RUN_KEY: u64 = 0xffff_ffff_5350_5500;

pub struct Group {
    pub size: u32,
    pub threads: [Option<u32>; NUMBERS],
    /// The thread that waits for an event, and the queue. The others wait with it.
    pub receiver: Option<(u32, u32)>,
    pub suspended: bool,
    priority: i32,
    /// Its threads have no saved state, so nothing can take their SPUs.
    pinned: bool,
    payer: Option<u32>,
    /// The cause and status of its last end, until it is joined.
    ending: Option<[u32; 2]>,
    queues: [Option<u32>; EVENT_KINDS.len()],
}

impl Group {
    pub fn members(&self) -> impl Iterator<Item = u32> + use<> {
        self.threads.into_iter().flatten()
    }

    pub fn is_complete(&self) -> bool {
        self.members().count() as u32 == self.size
    }
}

fn end_of(group: u32) -> Wait {
    Wait::on("the end of SPU thread group", group)
}

fn check_priority(priority: i32) -> CellResult {
    ensure((16..=255).contains(&priority), EINVAL)
}

impl System {
    pub(super) fn group(&mut self, id: u32) -> CellResult<&mut Group> {
        self.objects.get_mut(id)
    }

    /// A group that has started and not ended.
    pub(super) fn started_group(&mut self, id: u32) -> CellResult<&mut Group> {
        let started = self.spus.started.contains(&id);
        self.group(id).and_then(|group| ensure(started, ESTAT).map(|()| group))
    }

    /// Starts and stops SPUs, so that the groups that should run do.
    pub(super) fn assign_spus(&mut self) -> CellResult {
        let groups = self.spus.started.iter().filter_map(|&id| self.objects.get::<Group>(id).ok());
        let mut groups: Vec<_> = groups.collect();
        groups.sort_by_key(|group| (!group.pinned, group.priority));
        let mut free = SPUS - self.spus.raw.iter().flatten().count() as u32;
        for group in groups {
            let runs = !group.suspended && group.receiver.is_none() && group.size <= free;
            free -= if runs { group.size } else { 0 };
            for thread in group.members() {
                let thread = self.objects.get::<SpuThread>(thread)?;
                let spu = &mut self.spus.cluster[thread.spu];
                if runs && thread.status.is_none() { spu.start() } else { spu.stop() }
            }
        }
        self.scheduler.end_slice_by(0);
        Ok(())
    }

    /// Puts a group behind the others of its priority.
    pub(super) fn requeue_group(&mut self, id: u32) -> CellResult {
        self.spus.started.retain(|&other| other != id);
        self.spus.started.push(id);
        self.assign_spus()
    }

    pub(super) fn end_group(&mut self, id: u32, cause: u32, status: u32) -> CellResult {
        self.spus.started.retain(|&other| other != id);
        let joined = self.wake_one(end_of(id), Ok(u64::from(cause) << 32 | u64::from(status))).is_some();
        let group = self.group(id)?;
        (group.receiver, group.suspended, group.ending) = (None, false, (!joined).then_some([cause, status]));
        for thread in group.members() {
            self.spu_of(thread)?.reset();
        }
        self.assign_spus()
    }

    /// What keeps a thread of a started group from its SPU.
    pub(super) fn why_paused(&self, id: u32) -> Option<String> {
        let thread = self.objects.get::<SpuThread>(id).ok().filter(|thread| thread.status.is_none())?;
        let group =
            self.objects.get::<Group>(thread.group).ok().filter(|_| self.spus.started.contains(&thread.group))?;
        Some(match group.receiver {
            Some((_, queue)) => format!("waits, with its group, for event queue {queue:#x}"),
            None if group.suspended => "is suspended".into(),
            None => "waits for a free SPU".into(),
        })
    }

    /// A group's connection for one kind of event, with the queue that is there now.
    fn group_connection(&mut self, id: u32, kind: u32) -> CellResult<(&mut Option<u32>, Option<u32>)> {
        let queues = self.group(id)?.queues;
        let index = EVENT_KINDS.iter().position(|&known| known == kind).ok_or(EINVAL)?;
        let live = self.live_queue(queues[index]);
        Ok((&mut self.group(id)?.queues[index], live))
    }
}

syscalls! {
    170 fn sys_spu_thread_group_create(
        system, id: Out<Be32>, size: u32, priority: i32, attributes: Ptr<[Be32; 4]>,
    ) -> CellResult {
        let [name_size, _name, kind, container] = system.memory.get(attributes)?.map(Be32::get);
        if kind & !(SEQUENTIAL | FROM_CONTAINER | NON_CONTEXT | EXCLUSIVE) != 0 {
            return Err(system.unsupported(format!("sys_spu_thread_group_create with type {kind:#x}")));
        }
        let pinned = kind & NON_CONTEXT != 0;
        ensure((1..=SPUS).contains(&size) && name_size <= 0x80, EINVAL)?;
        ensure(pinned || check_priority(priority).is_ok(), EINVAL)?;
        ensure(size <= SPUS - system.spus.set_aside.unwrap_or(0), EBUSY)?;
        system.objects.ensure_room(Kind::SpuGroup)?;
        let payer = (kind & FROM_CONTAINER != 0).then_some(container);
        system.budget(payer)?.spend(if pinned { 0 } else { size * LOCAL_STORE_SIZE })?;
        let (threads, receiver, ending, queues) = Default::default();
        let group = Group { size, threads, receiver, suspended: false, priority, pinned, payer, ending, queues };
        let created = system.objects.insert(Kind::SpuGroup, group)?;
        system.put(id, created)
    }

    171 fn sys_spu_thread_group_destroy(system, id: u32) -> CellResult {
        ensure(!system.spus.started.contains(&id) && !system.is_awaited(end_of(id)), EBUSY)?;
        let group = system.objects.remove::<Group>(id)?;
        for thread in group.members() {
            let thread = system.objects.remove::<SpuThread>(thread)?;
            system.spus.remove(thread.spu);
        }
        system.budget(group.payer)?.used -= if group.pinned { 0 } else { group.size * LOCAL_STORE_SIZE };
        Ok(())
    }

    173 fn sys_spu_thread_group_start(system, id: u32) -> CellResult {
        ensure(system.group(id)?.is_complete() && !system.spus.started.contains(&id), ESTAT)?;
        system.group(id)?.members().try_for_each(|thread| system.load_thread(thread))?;
        let group = system.group(id)?;
        group.ending = None;
        if let Some(queue) = group.queues[0] {
            // A queue that is full or gone misses the event, and the group still starts.
            let _ = system.send_event(queue, QueueEvent { source: RUN_KEY, data: [id.into(), 0, 0] });
        }
        system.requeue_group(id)
    }

    174 fn sys_spu_thread_group_suspend(system, id: u32) -> CellResult {
        ensure(!system.group(id)?.pinned, EINVAL)?;
        system.started_group(id)?.suspended = true;
        system.assign_spus()
    }

    175 fn sys_spu_thread_group_resume(system, id: u32) -> CellResult {
        ensure(!system.group(id)?.pinned, EINVAL)?;
        ensure(std::mem::take(&mut system.started_group(id)?.suspended), ESTAT)?;
        system.requeue_group(id)
    }

    176 fn sys_spu_thread_group_yield(system, id: u32) -> CellResult {
        system.started_group(id)?;
        system.requeue_group(id)
    }

    177 fn sys_spu_thread_group_terminate(system, id: u32, status: u32) -> CellResult {
        system.started_group(id)?;
        system.end_group(id, TERMINATED, status)
    }

    /// The group is joined even if a pointer is bad.
    178 fn sys_spu_thread_group_join(system, id: u32, cause: Ptr<Be32>, status: Ptr<Be32>) -> CellResult {
        ensure(system.group(id)?.is_complete(), ESTAT)?;
        ensure(!system.is_awaited(end_of(id)), EBUSY)?;
        let ending = match system.group(id)?.ending.take() {
            Some(ending) => ending,
            None => system.wait(end_of(id), 0).map(|ending| [(ending >> 32) as u32, ending as u32])?,
        };
        Ok(system.memory.put(cause, ending[0].into()).and(system.memory.put(status, ending[1].into()))?)
    }

    179 fn sys_spu_thread_group_set_priority(system, id: u32, priority: i32) -> CellResult {
        ensure(!system.group(id)?.pinned, EINVAL).and(check_priority(priority))?;
        system.group(id)?.priority = priority;
        system.assign_spus()
    }

    180 fn sys_spu_thread_group_get_priority(system, id: u32, out: Out<Be32>) -> CellResult {
        let group = system.group(id)?;
        let priority = if group.pinned { 0 } else { group.priority };
        system.put(out, priority as u32)
    }

    /// Only run events are ever sent: an exception ends the run as a fault, and there is no system module.
    185 fn sys_spu_thread_group_connect_event(system, id: u32, queue: u32, kind: u32) -> CellResult {
        system.objects.get::<EventQueue>(queue)?;
        let (connection, live) = system.group_connection(id, kind)?;
        ensure(live.is_none(), EBUSY).map(|()| *connection = Some(queue))
    }

    186 fn sys_spu_thread_group_disconnect_event(system, id: u32, kind: u32) -> CellResult {
        system.group_connection(id, kind)?.0.take().map(drop).ok_or(EINVAL)
    }
}
