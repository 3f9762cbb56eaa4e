//! The interpreter. Each word has a slot that holds its row's handler, and a handler ends by jumping
//! to the next slot's, so straight code runs with no loop around it. A taken branch returns.
//!
//! Guest accesses are plain host accesses, and a bad one is caught as the host's own fault.

use crate::{
    DEVICES, FaultKind, Instruction, Op, Reg, Registers,
    check::Planted,
    context::Cpu,
    decode,
    fpu::{self, Operation},
    isa::{Meaning, Visitor, table::meanings},
    runtime,
    semantics::{Address, Bit, Bytes, Flow, Machine, Val, Word, float::Sign},
};
use cellrig_jit::lanes::{Backend, Lane, Native};
use cellrig_memory::Access;
use std::{cell::Cell, mem::transmute_copy};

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

type Handler = unsafe fn(Cpu, *const Slot) -> Stop;

pub struct Slot {
    handler: Cell<Handler>,
    word: Cell<u32>,
    pc: u32,
}

impl Slot {
    fn new(handler: Handler, word: u32, pc: u32) -> Self {
        Self { handler: Cell::new(handler), word: Cell::new(word), pc }
    }
}

/// The slots of consecutive words, and one more that ends the run.
pub struct Slots(Box<[Slot]>);

impl Slots {
    pub fn new(start: u32, words: u32) -> Self {
        let slot = |index| Slot::new(if index < words { fetch } else { end }, 0, start.wrapping_add(4 * index));
        Self((0..=words).map(slot).collect())
    }

    /// Runs from `pc`, which is word `index`, to the first taken branch, system call or the last slot.
    #[inline(always)]
    pub fn run(&self, mut cpu: Cpu, index: usize) -> Stop {
        let slot = &raw const self.0[index..][0];
        cpu.run_start = cpu.registers.pc;
        // SAFETY: the slots end in `end`, which goes no further.
        unsafe { (*slot).handler.get()(cpu, slot) }
    }
}

/// Performs one instruction that does not branch, for compiled code. `uncharged` instructions before
/// it are not yet in the budget, and it is not charged either.
pub extern "C" fn assist(mut cpu: Cpu, word: u32, pc: u32, uncharged: u32) {
    cpu.restore_host_mode();
    cpu.run_start = pc.wrapping_sub(4 * uncharged);
    let slots = [Slot::new(handler_for(word, false), word, pc), Slot::new(|_, _| Stop::Continue, 0, 0)];
    // SAFETY: the second slot goes no further.
    unsafe { slots[0].handler.get()(cpu, slots.as_ptr()) };
}

/// Every slot starts with this. It decodes the word, and keeps the result if the word cannot change.
unsafe fn fetch(mut cpu: Cpu, slot: *const Slot) -> Stop {
    // SAFETY: handlers are called on their own slot.
    let Slot { handler: kept, word, pc } = unsafe { &*slot };
    let shared = cpu.shared();
    cpu.registers.pc = *pc;
    if shared.breakpoints.contains(pc) {
        return leave(cpu, *pc, *pc, Stop::Breakpoint);
    }
    let fetched = shared.memory.read_u32(*pc).unwrap_or_else(|_| runtime::fault(cpu, FaultKind::Execute, *pc));
    word.set(Planted::misread(shared.planted, fetched));
    let handler = handler_for(word.get(), shared.devices.get());
    if !shared.show_to_watcher(cpu, fetched) && shared.memory.access(*pc) == Access::Read {
        kept.set(handler);
    }
    // SAFETY: as above.
    unsafe { handler(cpu, slot) }
}

unsafe fn end(cpu: Cpu, slot: *const Slot) -> Stop {
    // SAFETY: as in `fetch`.
    let pc = unsafe { (*slot).pc };
    leave(cpu, pc, pc, Stop::Continue)
}

/// Charges the run up to `end`, and goes on at `pc`.
#[inline(always)]
fn leave(mut cpu: Cpu, end: u32, pc: u32, stop: Stop) -> Stop {
    cpu.budget -= i64::from(end.wrapping_sub(cpu.run_start) / 4);
    cpu.registers.pc = pc;
    stop
}

#[inline]
fn handler_for(word: u32, devices: bool) -> Handler {
    struct Handlers;

    impl Visitor for Handlers {
        type Output = Handler;

        fn row<R: Meaning>() -> Handler {
            handler::<R, false>
        }
    }

    let Some(op) = decode(word) else { return handler::<Illegal, false> };
    devices.then(|| device_handler(op)).flatten().unwrap_or_else(|| op.visit::<Handlers>())
}

/// Device registers answer to plain word loads and stores.
fn device_handler(op: Op) -> Option<Handler> {
    macro_rules! among {
        ($($op:ident)*) => {
            match op {
                $(Op::$op => Some(handler::<meanings::$op, true>),)*
                _ => None,
            }
        };
    }
    among!(Lwz Lwzu Lwzx Lwzux Lwa Lwax Lwaux Stw Stwu Stwx Stwux)
}

struct Illegal;

impl Meaning for Illegal {
    fn execute<M: Machine>(_: &mut M, _: Instruction) -> Flow<M::Backend> {
        Flow::Illegal
    }
}

unsafe fn handler<R: Meaning, const DEVICES: bool>(cpu: Cpu, slot: *const Slot) -> Stop {
    // SAFETY: handlers are called on their own slot, and a slot that ends the run follows.
    let (this, next) = unsafe { (&*slot, slot.add(1)) };
    let (pc, after) = (this.pc, this.pc.wrapping_add(4));
    let mut m = Interpreter { cpu, pc, devices: DEVICES };
    match R::execute(&mut m, Instruction(this.word.get())) {
        Flow::Branch { condition, target, .. } if condition.is_none_or(|condition| condition.get()) => {
            let address = target.address(Native).get();
            leave(cpu, after, address, if target.is_slice_point(pc) { Stop::SlicePoint } else { Stop::Continue })
        }
        // SAFETY: as above.
        Flow::Next | Flow::Branch { .. } => unsafe { (*next).handler.get()(cpu, next) },
        Flow::SystemCall => leave(cpu, after, after, Stop::SystemCall),
        Flow::Illegal => m.fault(FaultKind::IllegalInstruction, pc),
    }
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
        let (variable, fixed) = at.mirrored(size_of::<T>());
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

    #[inline(always)]
    fn might(&self, condition: Bit<Self>) -> bool {
        condition.get()
    }
}
