//! The interpreter's primitives.

use cellrig_jit::lanes::{Backend, Native, Value};

use super::{Doubles, Machine, Words};
use crate::{
    FaultKind, Register, Word,
    interpreter::{Core, Pause},
    local_store::ADDRESS_MASK,
};

impl Machine for Core<'_> {
    type B = Native;

    #[inline(always)]
    fn backend(&self) -> Native {
        Native
    }

    #[inline(always)]
    fn pc(&self) -> u32 {
        self.at
    }

    #[inline(always)]
    fn read(&mut self, register: Register) -> Words<Native> {
        Native.lanes(*zerocopy::transmute_ref!(&self.spu.context.registers[register.index()]))
    }

    #[inline(always)]
    fn write(&mut self, register: Register, value: Words<Native>) {
        *zerocopy::transmute_mut!(&mut self.spu.context.registers[register.index()]) = value.raw;
    }

    #[inline(always)]
    fn load(&mut self, address: Value<Native, u32>) -> Words<Native> {
        Native.lanes(self.spu.store.quadword(address.get()))
    }

    #[inline(always)]
    fn store(&mut self, address: Value<Native, u32>, value: Words<Native>) {
        if let Some(watch) = &mut self.watch {
            watch.note_write(&self.spu.store, address.get(), 16);
        }
        self.spu.store.set_quadword(address.get(), value.raw);
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, call: bool) {
        self.spu.context.pc = target;
        self.leaving = call || target <= self.at;
    }

    #[inline(always)]
    fn jump_if(&mut self, taken: Value<Native, bool>, target: u32) {
        if taken.get() {
            self.jump(target, false);
        }
    }

    #[inline]
    fn jump_indirect(&mut self, word: Word, target: Value<Native, u32>) {
        (self.spu.context.pc, self.leaving) = (target.get() & ADDRESS_MASK, true);
        if word.switches_interrupts() {
            self.spu.io.interrupts_enabled = word.0 & Word::DISABLE_INTERRUPTS == 0;
            self.pause(Pause::Reconsider);
        }
    }

    #[inline(always)]
    fn jump_indirect_if(&mut self, taken: Value<Native, bool>, word: Word, target: Value<Native, u32>) {
        if taken.get() {
            self.jump_indirect(word, target);
        }
    }

    #[inline(always)]
    fn halt_if(&mut self, condition: Value<Native, bool>) {
        if condition.get() {
            self.fault(FaultKind::Halt);
        }
    }

    /// Rounds to nearest, then steps back where that went away from zero. One of the two differences is
    /// exact, and the other cannot be rounded across the term that it is compared with.
    #[inline(always)]
    fn truncated_sum(&mut self, a: Doubles<Native>, b: Doubles<Native>) -> Doubles<Native> {
        let sum = a + b;
        let sign = sum.bits::<u64, 4>() & (1 << 63);
        let [size, a, b] = [sum, a, b].map(|value| (value.bits::<u64, 4>() ^ sign).bits::<f64, 4>());
        let too_large = (size - a).gt(b) | (size - b).gt(a);
        (sum.bits::<u64, 4>() - too_large.cast::<u64>()).bits()
    }

    #[inline(always)]
    fn with_doubles(&mut self, word: Word, instruction: impl FnOnce(&mut Self, Word)) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn wide<M>(machine: &mut M, word: Word, instruction: impl FnOnce(&mut M, Word)) {
                instruction(machine, word);
            }
            // SAFETY: the feature was just detected.
            return unsafe { wide(self, word, instruction) };
        }
        instruction(self, word);
    }

    #[inline(always)]
    fn look_up(&mut self, table: &'static [u32], indices: Words<Native>) -> Words<Native> {
        Native.lanes(indices.raw.map(|index| table[index as usize]))
    }
}
