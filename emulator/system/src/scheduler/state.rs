//! The state of the processors, for `cellrig diff` to compare.

use cellrig_ppu::Registers;

use crate::prelude::*;

/// A register, a count or a hash of a processor other than the PPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceValue {
    pub name: String,
    pub value: u128,
}

impl System {
    /// The label and registers of the thread that ran last, unless it is gone.
    pub fn last_thread(&self) -> Option<(String, Registers)> {
        self.thread_state(self.scheduler.current)
    }

    pub fn all_threads(&self) -> Vec<(String, Registers)> {
        self.scheduler.threads.keys().filter_map(|&id| self.thread_state(id)).collect()
    }

    fn thread_state(&self, id: u32) -> Option<(String, Registers)> {
        let thread =
            self.scheduler.threads.get(&id).filter(|thread| !matches!(thread.state, super::State::Exited(_)))?;
        Some((self.thread_label(id), self.ppu.registers_of(thread.core).clone()))
    }

    /// What the other processors hold outside guest memory, at a pause. It must be the same in every engine,
    /// and asking must change nothing that the guest can see.
    pub fn device_values(&mut self) -> Vec<DeviceValue> {
        [self.spu_values(), self.rsx_values()].concat()
    }
}
