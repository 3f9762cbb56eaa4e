//! One SPU's turn: interrupts, idle loops and pauses, around whichever engine runs its instructions.

use crate::{
    Error, Event, FaultKind,
    idle::Verdict,
    interpreter::{Core, Pause},
    registers::status,
    spu::Activity,
};

/// A delay loop sleeps for this share of the time that it has lasted, which bounds its overshoot.
const DELAY_SHARE: u64 = 8;
const SHORTEST_DELAY: u64 = 40;

impl Core<'_> {
    /// Runs until the first slice point at or after `end`, or until the SPU waits or has an event.
    /// `advance` runs instructions, as `Recompiler::run` does.
    pub fn take_turn(
        &mut self,
        end: u64,
        mut advance: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<Option<Event>, Error> {
        self.spu.store.suspect |= self.spu.store.is_shared();
        self.spu.activity = loop {
            if self.now() >= end {
                self.spu.patience.spent_turn();
                break Activity::Ahead;
            }
            self.take_interrupt();
            let alarm = self.spu.io.events.alarm().filter(|_| self.spu.io.interrupts_enabled);
            self.set_deadline(alarm.map_or(end, |alarm| alarm.min(end)));
            if self.spu.patience.is_exhausted() {
                match self.watch_loop() {
                    Verdict::Busy => {}
                    Verdict::Polling => break Activity::Polling,
                    Verdict::Delaying(so_far) => {
                        self.stall((so_far / DELAY_SHARE).max(SHORTEST_DELAY).min(self.spu.context.budget as u64));
                        continue;
                    }
                }
            }
            while self.pause.is_none() && self.spu.context.budget > 0 {
                advance(self)?;
            }
            self.spu.midway |= self.pause.is_some();
            match self.pause.take() {
                None | Some(Pause::Reconsider | Pause::Restless) => {}
                Some(Pause::Blocked) => break Activity::Blocked,
                Some(Pause::Event(event)) => {
                    self.spu.activity = activity_after(event);
                    return Ok(Some(event));
                }
            }
        };
        Ok(None)
    }

    fn take_interrupt(&mut self) {
        if self.notice_events().signalled && std::mem::take(&mut self.spu.io.interrupts_enabled) {
            self.spu.io.srr0 = std::mem::take(&mut self.spu.context.pc);
            self.spu.midway = false;
        }
    }
}

fn activity_after(event: Event) -> Activity {
    match event {
        Event::InterruptMail => Activity::Ready,
        Event::Stopped(code) => Activity::Stopped(u32::from(code) << 16 | status::STOPPED_BY_STOP),
        Event::Fault(fault) => Activity::Stopped(match fault.kind {
            FaultKind::Halt => status::STOPPED_BY_HALT,
            FaultKind::Instruction => status::INVALID_INSTRUCTION,
            FaultKind::Channel { .. } => status::INVALID_CHANNEL,
            _ => 0,
        }),
    }
}
