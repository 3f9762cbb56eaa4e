//! Work that the host does for the guest with no instruction to show for it, such as a library's `memset` or a
//! year of vertical blanks. It is reckoned in instructions and has a limit beside theirs, so that a title of
//! a few instructions cannot keep the host busy for ever. The reckoning is the same in every engine.

use crate::System;

const BYTES_PER_INSTRUCTION: u64 = 2;
/// So much work ends a slice, so that the limit is looked at and the run can pause.
const MOST_IN_A_SLICE: u64 = 1 << 24;
/// However few instructions a title is allowed, it may wait for a long time and load its files.
const ALWAYS_ALLOWED: u64 = 1_000_000_000;

impl System {
    pub(crate) fn has_worked_beyond(&self, instruction_limit: u64) -> bool {
        self.work >= instruction_limit.max(ALWAYS_ALLOWED)
    }

    /// Counts work that takes no guest time.
    pub(crate) fn count_work(&mut self, instructions: u64) {
        let before = self.work;
        self.work += instructions;
        if self.work / MOST_IN_A_SLICE != before / MOST_IN_A_SLICE {
            self.scheduler.end_slice_by(0);
        }
    }

    /// Counts the work of moving or making this many bytes, in no guest time.
    pub(crate) fn count_bytes(&mut self, bytes: u64) {
        self.count_work(bytes / BYTES_PER_INSTRUCTION);
    }

    /// Like [`count_bytes`](Self::count_bytes), for what a console's PPU would do itself, so that time passes too.
    pub(crate) fn charge_for_bytes(&mut self, bytes: u64) {
        self.clock.now += bytes / BYTES_PER_INSTRUCTION;
        self.count_bytes(bytes);
    }
}
