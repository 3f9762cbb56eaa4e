//! What an SPU thread asks of the kernel, by a `stop` or by its interrupt mailbox, and the event queues
//! that it sends to and receives from.

use std::collections::BTreeMap;

use super::group::{ALL_THREADS_EXIT, GROUP_EXIT, Group};
use crate::{
    kernel::{
        event_flag::sys_event_flag_set,
        event_queue::{EventQueue, QueueEvent},
    },
    prelude::*,
};

/// The codes of `stop`.
const YIELD: u16 = 0x100;
const EXIT_GROUP: u16 = 0x101;
const EXIT_THREAD: u16 = 0x102;
const RECEIVE: u16 = 0x110;
const TRY_RECEIVE: u16 = 0x111;

/// The top byte of interrupt mail. The first two have a port added.
const SEND: u8 = 0;
const THROW: u8 = 64;
const SET_BIT: u8 = 128;
const THROW_BIT: u8 = 192;

const PORTS: u8 = 64;
const MOST_BINDINGS: usize = 16;
const USER_EVENT: u32 = 1;
const DMA_EVENT: u32 = 2;
const USER_KEY: u64 = 0xffff_ffff_5350_5501;

#[derive(Default)]
pub struct Connections {
    /// The queues that it sends to, by port.
    ports: BTreeMap<u8, u32>,
    /// The queues that it receives from, by the numbers that it knows them by.
    bindings: BTreeMap<u32, u32>,
}

impl System {
    pub(super) fn serve_stop(&mut self, id: u32, code: u16) -> CellResult {
        let group = self.spu_thread(id)?.group;
        let argument = if code == YIELD { Some(0) } else { self.spu_of(id)?.take_mail() };
        match (code, argument) {
            (YIELD, _) => self.requeue_group(group),
            (EXIT_GROUP, Some(status)) => self.end_group(group, GROUP_EXIT, status),
            (EXIT_THREAD, Some(status)) => {
                self.spu_thread(id)?.status = Some(status);
                let mut members = self.group(group)?.members();
                let all = members.all(|member| self.spu_thread(member).is_ok_and(|thread| thread.status.is_some()));
                if all { self.end_group(group, ALL_THREADS_EXIT, 0) } else { Ok(()) }
            }
            (RECEIVE | TRY_RECEIVE, Some(number)) => {
                let bound = self.spu_thread(id)?.connections.bindings.get(&number).copied();
                let busy = self.spu_of(id)?.has_unread_mail();
                match self.live_queue(bound) {
                    _ if busy => self.reply(id, Err(EBUSY))?,
                    None => self.reply(id, Err(EINVAL))?,
                    Some(queue) => match self.receive(id, queue) {
                        Err(EBUSY) if code == RECEIVE => self.group(group)?.receiver = Some((id, queue)),
                        Err(EBUSY) => self.reply(id, Err(EBUSY))?,
                        received => received?,
                    },
                }
                self.assign_spus()
            }
            (EXIT_GROUP | EXIT_THREAD | RECEIVE | TRY_RECEIVE, None) => {
                Err(self.bad_request(id, "spu-stop", "its argument is missing from the outbound mailbox"))
            }
            _ => Err(self.bad_request(id, "spu-stop", "the kernel has no service with this code")),
        }
    }

    pub(super) fn serve_mail(&mut self, id: u32) -> CellResult {
        let spu = self.spu_of(id)?;
        let (Some(mail), Some(argument)) = (spu.take_interrupt_mail(), spu.take_mail()) else {
            return Err(self.bad_request(id, "spu-channel", "its argument is missing from the outbound mailbox"));
        };
        let (service, port, low) = ((mail >> 24) as u8, (mail >> 24) as u8 % PORTS, mail & 0xff_ffff);
        let result = match service {
            SEND..SET_BIT => {
                let data = [id.into(), u64::from(port) << 32 | u64::from(low), argument.into()];
                let queue = self.port(id, port)?.ok_or(ENOTCONN);
                queue.and_then(|queue| self.send_event(queue, QueueEvent { source: USER_KEY, data }))
            }
            SET_BIT | THROW_BIT => ensure(low < 64, EINVAL).and_then(|()| sys_event_flag_set(self, argument, 1 << low)),
            _ => return Err(self.bad_request(id, "spu-channel", &format!("the kernel has no service {service}"))),
        };
        if service & THROW == 0 { self.reply(id, result) } else { Ok(()) }
    }

    /// The started groups that wait for a queue, first come first.
    pub(crate) fn spu_receivers(&self, queue: u32) -> Vec<(u32, u32)> {
        let receiver = |&id| Some((id, self.objects.get::<Group>(id).ok()?.receiver.filter(|it| it.1 == queue)?.0));
        self.spus.started.iter().filter_map(receiver).collect()
    }

    /// Ends the waits on a queue that has just been given an event, or been destroyed.
    pub(crate) fn wake_spu_receivers(&mut self, queue: u32) -> CellResult {
        for (group, thread) in self.spu_receivers(queue) {
            match self.receive(thread, queue) {
                Err(EBUSY) => break,
                Err(_) => self.reply(thread, Err(ECANCELED))?,
                Ok(()) => {}
            }
            self.group(group)?.receiver = None;
            self.requeue_group(group)?;
        }
        Ok(())
    }

    /// Gives a thread a queue's next event. An empty queue is `EBUSY`.
    fn receive(&mut self, thread: u32, queue: u32) -> CellResult {
        let event = self.objects.get_mut::<EventQueue>(queue)?.events.pop_front().ok_or(EBUSY)?;
        self.reply(thread, Ok(()))?;
        self.spu_of(thread).map(|spu| event.data.iter().for_each(|&word| spu.send_mail(word as u32)))
    }

    fn reply(&mut self, thread: u32, result: CellResult) -> CellResult {
        let code = match result {
            Err(Failure::Code(code)) => code,
            other => other.map(|()| 0)?,
        };
        self.spu_of(thread).map(|spu| spu.send_mail(code))
    }

    /// The instruction that made the request is the one before the pc.
    fn bad_request(&mut self, thread: u32, kind: &str, cause: &str) -> Failure {
        let spu = self.spu_thread(thread).expect("a thread that runs exists").spu;
        let pc = self.spus.cluster[spu].context.pc.wrapping_sub(4) % cellrig_spu::LOCAL_STORE_SIZE;
        self.fault(self.spu_fault(spu, kind, pc, None, cause))
    }

    fn port(&mut self, thread: u32, port: u8) -> CellResult<Option<u32>> {
        let queue = self.spu_thread(thread)?.connections.ports.get(&port).copied();
        Ok(self.live_queue(queue))
    }

    fn check_port(&mut self, kind: u32, port: u8) -> CellResult {
        if kind == DMA_EVENT {
            return Err(self.unsupported("connecting to an SPU thread's DMA events"));
        }
        ensure(kind == USER_EVENT && port < PORTS, EINVAL)
    }
}

syscalls! {
    191 fn sys_spu_thread_connect_event(system, id: u32, queue: u32, kind: u32, port: u8) -> CellResult {
        system.objects.get::<EventQueue>(queue)?;
        system.check_port(kind, port)?;
        ensure(system.port(id, port)?.is_none(), EISCONN)?;
        system.spu_thread(id)?.connections.ports.insert(port, queue);
        Ok(())
    }

    192 fn sys_spu_thread_disconnect_event(system, id: u32, kind: u32, port: u8) -> CellResult {
        system.check_port(kind, port)?;
        system.spu_thread(id)?.connections.ports.remove(&port).map(drop).ok_or(ENOTCONN)
    }

    193 fn sys_spu_thread_bind_queue(system, id: u32, queue: u32, number: u32) -> CellResult {
        ensure(system.objects.get::<EventQueue>(queue)?.for_spu, EINVAL)?;
        let mut bindings = std::mem::take(&mut system.spu_thread(id)?.connections.bindings);
        bindings.retain(|_, bound| system.live_queue(Some(*bound)).is_some());
        let is_new = bindings.iter().all(|(&known, &bound)| known != number && bound != queue);
        let result = ensure(is_new, EBUSY).and(ensure(bindings.len() < MOST_BINDINGS, EAGAIN));
        bindings.extend(result.map(|()| (number, queue)));
        system.spu_thread(id)?.connections.bindings = bindings;
        result
    }

    194 fn sys_spu_thread_unbind_queue(system, id: u32, number: u32) -> CellResult {
        system.spu_thread(id)?.connections.bindings.remove(&number).map(drop).ok_or(ESRCH)
    }

    /// Connects the lowest of the `wanted` ports that is free in every thread.
    251 fn sys_spu_thread_group_connect_event_all_threads(
        system, id: u32, queue: u32, wanted: u64, out: Out<u8>,
    ) -> CellResult {
        ensure(wanted != 0, EINVAL)?;
        system.objects.get::<EventQueue>(queue)?;
        ensure(system.group(id)?.is_complete(), ESTAT)?;
        let members: Vec<_> = system.group(id)?.members().collect();
        let mut ports = (0..PORTS).filter(|port| wanted >> port & 1 != 0);
        let port = ports.find(|&port| members.iter().all(|&member| system.port(member, port) == Ok(None)));
        let port = port.ok_or(EISCONN)?;
        members.iter().try_for_each(|&member| sys_spu_thread_connect_event(system, member, queue, USER_EVENT, port))?;
        system.put(out, port)
    }

    252 fn sys_spu_thread_group_disconnect_event_all_threads(system, id: u32, port: u8) -> CellResult {
        ensure(port < PORTS, EINVAL)?;
        for member in system.group(id)?.members() {
            system.spu_thread(member)?.connections.ports.remove(&port);
        }
        Ok(())
    }
}
