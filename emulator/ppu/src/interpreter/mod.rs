//! The interpreter: the primitives of the semantics on plain numbers, and the [`slots`] that run them.
//!
//! Guest accesses are plain host accesses, and a bad one is caught as the host's own fault.

mod forms;
mod slots;

pub use slots::{Assists, Slots, assist};

use crate::{
    DEVICES, FaultKind, Reg, Registers,
    context::Cpu,
    fpu::{self, Operation},
    runtime,
    semantics::{
        Address, Bit, Bytes, Machine, Val, Word,
        float::Sign,
        vector_float::{self, Floats, VectorKind},
    },
};
use cellrig_jit::lanes::{Backend, Lane, Native};
use cellrig_memory::Access;
use std::mem::{transmute, transmute_copy};

/// Why the interpreter or compiled code came back to the dispatcher. `pc` says where to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Stop {
    Continue,
    SlicePoint,
    SystemCall,
    /// Compiled code leaves the instruction at `pc` to the interpreter.
    Interpret,
    /// Compiled code found that the guest has rewritten it.
    Stale,
    Breakpoint,
}

pub struct Interpreter {
    cpu: Cpu,
    pc: u32,
    devices: bool,
}

/// A volatile access of this type may be unaligned.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T>(T);

#[cfg(target_arch = "x86_64")]
type HostVector = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
type HostVector = std::arch::aarch64::uint8x16_t;

/// Whether a lane is a NaN, or is not zero and no greater than the least normal.
#[inline(always)]
fn any_unusual(vectors: [Floats<Native>; 4]) -> bool {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: four floats are a vector, and every x86-64 has SSE2.
    unsafe {
        use std::arch::x86_64::*;
        let (mut found, all) = (_mm_setzero_si128(), _mm_set1_epi32);
        for vector in vectors {
            let size = _mm_and_si128(transmute::<[f32; 4], __m128i>(vector.raw), all(i32::MAX));
            let tiny = _mm_cmplt_epi32(_mm_add_epi32(size, all(i32::MAX)), all(i32::MIN + (1 << 23)));
            found = _mm_or_si128(found, _mm_or_si128(tiny, _mm_cmpgt_epi32(size, all(0x7f80_0000))));
        }
        _mm_movemask_epi8(found) != 0
    }
    #[cfg(not(target_arch = "x86_64"))]
    vectors
        .iter()
        .flat_map(|vector| vector.raw)
        .any(|lane| lane.is_nan() || lane != 0.0 && lane.abs() <= f32::MIN_POSITIVE)
}

impl Interpreter {
    #[inline(always)]
    pub fn registers(&mut self) -> &mut Registers {
        &mut self.cpu.registers
    }

    #[inline(always)]
    fn fault(&mut self, kind: FaultKind, address: u32) -> ! {
        self.cpu.registers.pc = self.pc;
        runtime::fault(self.cpu, kind, address)
    }

    /// The host address of an access, after noting which instruction a fault would belong to.
    #[inline(always)]
    fn host<T>(&mut self, at: Address<Native>) -> *mut T {
        // SAFETY: a field of the context.
        unsafe { (&raw mut self.cpu.registers.pc).write_volatile(self.pc) };
        let (variable, fixed) = (at.mirrored_base(), at.mirrored_offset(size_of::<T>()));
        self.cpu.raw().wrapping_add(variable.get() as usize).wrapping_offset(Cpu::TO_ORIGIN + fixed).cast()
    }

    /// Makes the access through the system if a device is behind it.
    #[inline(always)]
    fn device(&mut self, at: Address<Native>, written: Option<u32>) -> Option<u32> {
        let address = at.sum().get() as u32;
        let is_device =
            self.devices && address >= DEVICES && self.cpu.shared().memory.access(address) == Access::Unmapped;
        is_device.then(|| runtime::access_device(self.cpu, self.pc, address, written))
    }
}

impl Machine for Interpreter {
    type Backend = Native;

    #[inline(always)]
    fn backend(&self) -> Native {
        Native
    }

    #[inline(always)]
    fn pc(&self) -> u32 {
        self.pc
    }

    fn now(&mut self) -> Word<Self> {
        self.word(self.cpu.now() + u64::from(self.pc.wrapping_sub(self.cpu.run_start) / 4))
    }

    #[inline(always)]
    fn get(&mut self, register: Reg) -> Word<Self> {
        // SAFETY: every `Reg` lies in the context, here and in the next three.
        self.word(unsafe { self.cpu.field::<u64>(register.offset()).read() })
    }

    #[inline(always)]
    fn set(&mut self, register: Reg, value: Word<Self>) {
        // SAFETY: see `get`.
        unsafe { self.cpu.field::<u64>(register.offset()).write(value.get()) };
    }

    #[inline(always)]
    fn get_bytes(&mut self, register: Reg) -> Bytes<Self> {
        // SAFETY: see `get`.
        Native.lanes(unsafe { self.cpu.field::<[u8; 16]>(register.offset()).read() })
    }

    #[inline(always)]
    fn set_bytes(&mut self, register: Reg, value: Bytes<Self>) {
        // SAFETY: see `get`.
        unsafe { self.cpu.field::<[u8; 16]>(register.offset()).write(value.raw) };
    }

    #[inline(always)]
    fn load_if<T: Lane, const N: usize>(
        &mut self,
        condition: Option<Bit<Self>>,
        at: Address<Native>,
    ) -> Val<Self, T, N> {
        if condition.is_some_and(|condition| !condition.get()) {
            return Native.lanes([T::from_bits(0); N]);
        }
        if let Some(word) = self.device(at, None) {
            return Native.lanes([T::from_bits(word.into()); N]);
        }
        // SAFETY: any guest address lies in the reservation, where an access succeeds or is caught.
        // Several lanes are always 16 aligned bytes.
        Native.lanes(unsafe {
            match N {
                1 => [self.host::<Unaligned<T>>(at).read_volatile().0; N],
                _ => transmute_copy(&self.host::<HostVector>(at).read_volatile()),
            }
        })
    }

    #[inline(always)]
    fn store_if<T: Lane, const N: usize>(
        &mut self,
        condition: Option<Bit<Self>>,
        at: Address<Native>,
        value: Val<Self, T, N>,
    ) {
        if condition.is_some_and(|condition| !condition.get())
            || self.device(at, Some(value.raw[0].to_bits() as u32)).is_some()
        {
            return;
        }
        // SAFETY: as in `load_if`.
        unsafe {
            match N {
                1 => self.host::<Unaligned<T>>(at).write_volatile(Unaligned(value.raw[0])),
                _ => self.host::<HostVector>(at).write_volatile(transmute_copy(&value.raw)),
            }
        }
    }

    #[inline(always)]
    fn fault_if(&mut self, condition: Bit<Self>, kind: FaultKind, address: Word<Self>) {
        if condition.get() {
            self.fault(kind, address.get() as u32);
        }
    }

    #[inline(always)]
    fn natively(&mut self, body: impl FnOnce(&mut Self)) {
        // Out of line, so that a handler's usual path saves no registers for it.
        #[inline(never)]
        fn call(cpu: Cpu, pc: u32, body: impl FnOnce(&mut Interpreter)) {
            body(&mut Interpreter { cpu, pc, devices: false });
        }
        call(self.cpu, self.pc, body);
    }

    #[inline(always)]
    fn float(&mut self, operation: Operation, target: Reg, [a, b, c]: [Reg; 3]) {
        let operands = [self.get(a).get(), self.get(b).get(), self.get(c).get()];
        if let Some(result) = fpu::execute(self.registers(), operation, operands) {
            self.set(target, self.word(result));
        }
    }

    #[inline(always)]
    fn compare_floats(&mut self, field: Reg, [a, b]: [Reg; 2], ordered: bool) {
        let operands = [self.get(a).get(), self.get(b).get()];
        let code = fpu::compare(self.registers(), operands, ordered);
        self.set(field, self.word(code));
    }

    #[inline(always)]
    fn copy_float(&mut self, target: Reg, source: Reg, sign: Sign) {
        let value = sign.apply(self.get(source).bits::<f64, 1>());
        self.set(target, value.bits());
    }

    #[inline(always)]
    fn select_float(&mut self, target: Reg, [test, yes, no]: [Reg; 3]) {
        let value = self.get(test).bits::<f64, 1>().ge(0.0).select(self.get(yes), self.get(no));
        self.set(target, value);
    }

    #[inline(always)]
    fn load_single(&mut self, target: Reg, at: Address<Native>) {
        let single = self.load::<u32, 1>(at).get();
        self.set(target, self.word(fpu::widen(single)));
    }

    #[inline(always)]
    fn store_single(&mut self, source: Reg, at: Address<Native>) {
        let single = fpu::narrow(self.get(source).get());
        self.store(at, Native.value(single));
    }

    /// The host's result stands unless a lane of it or of an operand is a NaN, a denormal or the least normal.
    #[inline(always)]
    fn vector_float(&mut self, kind: VectorKind, operands: [Floats<Native>; 3]) -> Floats<Native> {
        // Its operands come in host registers, since an array on the stack would cost a handler its closing jump.
        #[inline(never)]
        #[allow(improper_ctypes_definitions, reason = "only this convention passes vectors in registers")]
        extern "C" fn exactly(cpu: Cpu, kind: VectorKind, a: HostVector, b: HostVector, c: HostVector) -> HostVector {
            // SAFETY: four floats are a vector, here and below.
            let operands = [a, b, c].map(|vector| Native.lanes(unsafe { transmute::<HostVector, [f32; 4]>(vector) }));
            let result = vector_float::exactly(&mut Interpreter { cpu, pc: 0, devices: false }, kind, operands);
            // SAFETY: see above.
            unsafe { transmute(result.raw) }
        }
        let ([a, b, c], result) = (operands, kind.plainly(operands));
        if !any_unusual([a, b, c, result]) {
            return result;
        }
        // SAFETY: see above.
        unsafe {
            let [a, b, c] = transmute::<[[f32; 4]; 3], [HostVector; 3]>([a.raw, b.raw, c.raw]);
            Native.lanes(transmute::<HostVector, [f32; 4]>(exactly(self.cpu, kind, a, b, c)))
        }
    }

    #[inline(always)]
    fn might(&self, condition: Bit<Self>) -> bool {
        condition.get()
    }
}
