//! Event queues, and the ports that send to them.

use std::collections::VecDeque;

use super::process::PROCESS_ID;
use crate::prelude::*;

const FOR_PPU: u32 = 1;
const FOR_SPU: u32 = 2;
const FORCE: u32 = 1;
const LOCAL_PORT: u32 = 1;
const KEYED_PORT: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueEvent {
    pub source: u64,
    pub data: [u64; 3],
}

pub struct EventQueue {
    pub events: VecDeque<QueueEvent>,
    /// Whether SPU threads receive from it, and PPU threads may not.
    pub for_spu: bool,
    capacity: usize,
    order: Order,
}

struct Port {
    kind: u32,
    name: u64,
    /// A queue that has been destroyed counts as none.
    queue: Option<u32>,
}

impl QueueEvent {
    fn words(self) -> [u64; 4] {
        [self.source, self.data[0], self.data[1], self.data[2]]
    }
}

fn receivers(id: u32) -> Wait {
    Wait::on("event queue", id)
}

impl System {
    pub(crate) fn create_event_queue(
        &mut self,
        key: u64,
        capacity: u32,
        order: Order,
        for_spu: bool,
    ) -> CellResult<u32> {
        ensure((1..=127).contains(&capacity), EINVAL)?;
        let queue = EventQueue { events: VecDeque::new(), for_spu, capacity: capacity as usize, order };
        self.objects.insert_keyed(Kind::EventQueue, key, queue)
    }

    /// Gives an event to the queue's first receiver, or queues it. A full queue is `EBUSY`, a destroyed
    /// one `ENOTCONN`.
    pub(crate) fn send_event(&mut self, queue: u32, event: QueueEvent) -> CellResult {
        if let Some(thread) = self.wake_one(receivers(queue), Ok(0)) {
            self.thread(thread)?.message = event.words();
            return Ok(());
        }
        let EventQueue { events, capacity, .. } = self.objects.get_mut(queue).map_err(|_| ENOTCONN)?;
        ensure(events.len() < *capacity, EBUSY)?;
        events.push_back(event);
        self.wake_spu_receivers(queue)
    }

    /// The queue that something was connected to, if that still exists.
    pub(crate) fn live_queue(&self, queue: Option<u32>) -> Option<u32> {
        queue.filter(|&id| self.objects.get::<EventQueue>(id).is_ok())
    }

    fn ppu_queue(&mut self, id: u32) -> CellResult<&mut EventQueue> {
        self.objects.get_mut::<EventQueue>(id).and_then(|queue| ensure(!queue.for_spu, EINVAL).map(|()| queue))
    }

    fn connection(&self, port: u32) -> CellResult<Option<u32>> {
        Ok(self.live_queue(self.objects.get::<Port>(port)?.queue))
    }

    fn connect(&mut self, port: u32, kind: u32, queue: u32) -> CellResult {
        self.objects.get::<EventQueue>(queue)?;
        ensure(self.objects.get::<Port>(port)?.kind == kind, EINVAL)?;
        ensure(self.connection(port)?.is_none(), EISCONN)?;
        self.objects.get_mut::<Port>(port).map(|port| port.queue = Some(queue))
    }
}

syscalls! {
    128 fn sys_event_queue_create(
        system, id: Out<Be32>, attributes: Ptr<[Be32; 2]>, key: u64, size: u32,
    ) -> CellResult {
        let [protocol, kind] = system.memory.get(attributes)?;
        ensure(kind == FOR_PPU || kind == FOR_SPU, EINVAL)?;
        let created = system.create_event_queue(key, size, super::order(protocol, false)?, kind == FOR_SPU)?;
        system.put(id, created)
    }

    129 fn sys_event_queue_destroy(system, id: u32, mode: u32) -> CellResult {
        ensure(mode <= FORCE, EINVAL)?;
        ensure(mode == FORCE || !system.is_awaited(receivers(id)) && system.spu_receivers(id).is_empty(), EBUSY)?;
        system.objects.remove::<EventQueue>(id)?;
        system.wake_all(receivers(id), Err(ECANCELED));
        system.wake_spu_receivers(id)
    }

    /// The event comes back in r4 to r7, and the caller stores it.
    130 fn sys_event_queue_receive(system, id: u32, _event: u32, timeout: u64) -> CellResult {
        let queue = system.ppu_queue(id)?;
        let words = match (queue.events.pop_front(), queue.order) {
            (Some(event), _) => event.words(),
            (None, order) => system.wait(receivers(id).in_order(order), timeout).map(|_| system.current_mut().message)?,
        };
        system.ppu.registers().gpr[4..8].copy_from_slice(&words);
        Ok(())
    }

    131 fn sys_event_queue_tryreceive(system, id: u32, events: u32, room: i32, count: Out<Be32>) -> CellResult {
        let waiting = system.ppu_queue(id)?.events.iter().take(room.max(0) as usize);
        let taken: Vec<_> = waiting.map(|event| event.words().map(Be64::new)).collect();
        system.memory.write(events, taken.as_bytes())?;
        system.ppu_queue(id)?.events.drain(..taken.len());
        system.put(count, taken.len() as u32)
    }

    133 fn sys_event_queue_drain(system, id: u32) -> CellResult {
        system.objects.get_mut::<EventQueue>(id).map(|queue| queue.events.clear())
    }

    134 fn sys_event_port_create(system, id: Out<Be32>, kind: u32, name: u64) -> CellResult {
        ensure(kind == LOCAL_PORT || kind == KEYED_PORT, EINVAL)?;
        let created = system.objects.insert(Kind::EventPort, Port { kind, name, queue: None })?;
        system.put(id, created)
    }

    135 fn sys_event_port_destroy(system, id: u32) -> CellResult {
        ensure(system.connection(id)?.is_none(), EISCONN)?;
        system.objects.remove::<Port>(id).map(drop)
    }

    136 fn sys_event_port_connect_local(system, id: u32, queue: u32) -> CellResult {
        system.connect(id, LOCAL_PORT, queue)
    }

    140 fn sys_event_port_connect_ipc(system, id: u32, key: u64) -> CellResult {
        ensure(key != 0, EINVAL)?;
        system.connect(id, KEYED_PORT, system.objects.find(Kind::EventQueue, key)?)
    }

    137 fn sys_event_port_disconnect(system, id: u32) -> CellResult {
        system.connection(id)?.ok_or(ENOTCONN)?;
        system.objects.get_mut::<Port>(id).map(|port| port.queue = None)
    }

    138 fn sys_event_port_send(system, id: u32, first: u64, second: u64, third: u64) -> CellResult {
        let &Port { name, queue, .. } = system.objects.get(id)?;
        let source = if name == 0 { u64::from(PROCESS_ID) << 32 | u64::from(id) } else { name };
        system.send_event(queue.ok_or(ENOTCONN)?, QueueEvent { source, data: [first, second, third] })
    }
}
