//! Timers, which send events at set times.

use super::event_queue::{EventQueue, QueueEvent};
use crate::prelude::*;

const SHORTEST_PERIOD: u64 = 100;

/// Times are microseconds of system time.
#[derive(Default)]
struct Timer {
    queue: Option<u32>,
    source: u64,
    data: [u64; 2],
    expiry: u64,
    period: u64,
    running: Option<Alarm>,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct TimerInformation {
    expiry: Be64,
    period: Be64,
    running: Be32,
    _padding: Be32,
}

/// A timer whose last event nobody took is background noise, and no reason to wait out a deadlock.
fn arm(system: &mut System, id: u32, heard: bool) -> CellResult {
    let cycles = clock::micros(system.objects.get::<Timer>(id)?.expiry).saturating_sub(system.now());
    let action = move |system: &mut System| _ = expire(system, id);
    let alarm = if heard { system.after(cycles, action) } else { system.in_background(cycles, action) };
    system.objects.get_mut::<Timer>(id).map(|timer| timer.running = Some(alarm))
}

fn expire(system: &mut System, id: u32) -> CellResult {
    let timer = system.objects.get_mut::<Timer>(id)?;
    let Timer { queue, source, data: [first, second], expiry, period, .. } = *timer;
    (timer.expiry, timer.running) = (expiry.saturating_add(period), None);
    let sent = system.send_event(queue.ok_or(ENOTCONN)?, QueueEvent { source, data: [first, second, expiry] });
    if period == 0 { Ok(()) } else { arm(system, id, sent.is_ok()) }
}

fn connection(system: &System, id: u32) -> CellResult<Option<u32>> {
    Ok(system.live_queue(system.objects.get::<Timer>(id)?.queue))
}

syscalls! {
    70 fn sys_timer_create(system, id: Out<Be32>) -> CellResult {
        let created = system.objects.insert(Kind::Timer, Timer::default())?;
        system.put(id, created)
    }

    71 fn sys_timer_destroy(system, id: u32) -> CellResult {
        ensure(connection(system, id)?.is_none(), EISCONN)?;
        sys_timer_stop(system, id)?;
        system.objects.remove::<Timer>(id).map(drop)
    }

    72 fn sys_timer_get_information(system, id: u32, out: Ptr<TimerInformation>) -> CellResult {
        let (timer, mut information) = (system.objects.get::<Timer>(id)?, TimerInformation::new_zeroed());
        if timer.running.is_some() {
            (information.expiry, information.period) = (timer.expiry.into(), timer.period.into());
            information.running.set(1);
        }
        Ok(system.memory.put(out, information)?)
    }

    73 fn sys_timer_start(system, id: u32, first: u64, period: u64) -> CellResult {
        let now = system.now_micros();
        ensure(period != 0 || first > now, ETIMEDOUT)?;
        ensure(period == 0 || period >= SHORTEST_PERIOD, EINVAL)?;
        connection(system, id)?.ok_or(ENOTCONN)?;
        let timer = system.objects.get_mut::<Timer>(id)?;
        ensure(timer.running.is_none(), EBUSY)?;
        // A period that began in the past keeps its phase.
        timer.expiry = match first {
            0 => now.saturating_add(period),
            _ if first <= now => now.saturating_add(period - (now - first) % period),
            _ => first,
        };
        timer.period = period;
        arm(system, id, true)
    }

    74 fn sys_timer_stop(system, id: u32) -> CellResult {
        if let Some(alarm) = system.objects.get_mut::<Timer>(id)?.running.take() {
            system.cancel(alarm);
        }
        Ok(())
    }

    75 fn sys_timer_connect_event_queue(system, id: u32, queue: u32, name: u64, first: u64, second: u64) -> CellResult {
        system.objects.get::<EventQueue>(queue)?;
        ensure(connection(system, id)?.is_none(), EISCONN)?;
        let timer = system.objects.get_mut::<Timer>(id)?;
        (timer.queue, timer.source, timer.data) =
            (Some(queue), if name == 0 { id.into() } else { name }, [first, second]);
        Ok(())
    }

    76 fn sys_timer_disconnect_event_queue(system, id: u32) -> CellResult {
        sys_timer_stop(system, id)?;
        connection(system, id)?.ok_or(ENOTCONN)?;
        system.objects.get_mut::<Timer>(id).map(|timer| timer.queue = None)
    }
}
