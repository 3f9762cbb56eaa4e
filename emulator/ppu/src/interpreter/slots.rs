//! Each word has a slot that holds a handler, and a handler ends by jumping to the next slot's, so code
//! runs with no loop around it.

use super::{Interpreter, Stop, forms};
use crate::{
    FaultKind, Instruction, Op,
    check::Planted,
    context::Cpu,
    decode,
    isa::{Meaning, Visitor, table::meanings},
    runtime::{self, chunk_start, word_index},
    semantics::{Flow, Machine, Target},
};
use cellrig_jit::lanes::Native;
use std::cell::Cell;

/// The most instructions that run before the dispatcher has a turn. It bounds the host's stack, should
/// the compiler turn a handler's closing jump into a call.
const CHAIN: i64 = 2048;

/// A taken branch goes straight on while the budget is above the last argument, and otherwise returns.
pub type Handler = unsafe fn(Cpu, *const Slot, i64) -> Stop;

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

    /// Runs from `pc`, which is word `index`, to a system call, the last slot or a taken branch: the first
    /// one, if there may be compiled code behind it.
    #[inline(always)]
    pub fn run(&self, mut cpu: Cpu, index: usize) -> Stop {
        let floor = if cpu.shared().only_interprets && !cfg!(debug_assertions) {
            (cpu.budget - CHAIN).max(0)
        } else {
            i64::MAX
        };
        cpu.run_start = cpu.registers.pc;
        // SAFETY: the slots end in `end`, which goes no further.
        unsafe { enter(cpu, self.0[index..].as_ptr(), floor) }
    }
}

/// The handlers of the words that compiled code has lately asked to have performed.
pub struct Assists([Cell<(u32, Handler)>; 1 << Assists::BITS]);

impl Default for Assists {
    fn default() -> Self {
        Self([const { Cell::new((0, handler::<Illegal, false> as Handler)) }; 1 << Assists::BITS])
    }
}

impl Assists {
    const BITS: u32 = 10;

    #[inline(always)]
    fn handler(&self, word: u32) -> Handler {
        let entry = &self.0[(word.wrapping_mul(0x9e37_79b9) >> (32 - Self::BITS)) as usize];
        if entry.get().0 != word {
            entry.set((word, forms::handler(word, None).unwrap_or_else(|| handler_for(word, false))));
        }
        entry.get().1
    }
}

/// Performs one instruction that does not branch, for compiled code. `uncharged` instructions before
/// it are not yet in the budget, and it is not charged either.
pub extern "C" fn assist(mut cpu: Cpu, word: u32, pc: u32, uncharged: u32) {
    cpu.restore_host_mode();
    cpu.run_start = pc.wrapping_sub(4 * uncharged);
    let handler = cpu.shared().assists.handler(word);
    let slots = [Slot::new(handler, word, pc), Slot::new(|_, _, _| Stop::Continue, 0, 0)];
    // SAFETY: the second slot goes no further.
    unsafe { enter(cpu, slots.as_ptr(), i64::MAX) };
}

#[inline(always)]
unsafe fn enter(cpu: Cpu, slot: *const Slot, floor: i64) -> Stop {
    // SAFETY: the caller gives a slot, and a slot that ends the run follows it.
    unsafe { (*slot).handler.get()(cpu, slot, floor) }
}

/// Every slot starts with this.
unsafe fn fetch(cpu: Cpu, slot: *const Slot, floor: i64) -> Stop {
    // SAFETY: handlers are called on their own slot, and only `end` has none after it.
    let (this, next) = unsafe { (&*slot, &*slot.add(1)) };
    if cpu.shared().breakpoints.contains(&this.pc) {
        return leave(cpu, this.pc, this.pc, Stop::Breakpoint);
    }
    // SAFETY: as above.
    unsafe { prepare(cpu, this, next)(cpu, slot, floor) }
}

/// Decodes a slot's word. If the word cannot change and nobody watches, it keeps the quickest handler for it.
#[inline(never)]
fn prepare(mut cpu: Cpu, this: &Slot, next: &Slot) -> Handler {
    let (shared, pc) = (cpu.shared(), this.pc);
    cpu.registers.pc = pc;
    let fetched = shared.memory.read_u32(pc).unwrap_or_else(|_| runtime::fault(cpu, FaultKind::Execute, pc));
    let (word, devices) = (Planted::misread(shared.planted, fetched), shared.devices.get());
    let is_fixed = |pc| !shared.memory.may_change(pc);
    this.word.set(word);
    if shared.show_to_watcher(cpu, fetched) || !is_fixed(pc) {
        return handler_for(word, devices);
    }
    let is_plain = |word| !devices || decode(word).and_then(device_handler).is_none();
    let can_join = word_index(next.pc) != 0 && is_fixed(next.pc) && !shared.breakpoints.contains(&next.pc);
    let following = shared.memory.read_u32(next.pc).ok().filter(|_| can_join);
    let following = following.map(|word| Planted::misread(shared.planted, word)).filter(|&word| is_plain(word));
    following.inspect(|&word| next.word.set(word));
    let quick = is_plain(word).then(|| forms::handler(word, following)).flatten();
    this.handler.set(quick.unwrap_or_else(|| handler_for(word, devices)));
    this.handler.get()
}

unsafe fn end(cpu: Cpu, slot: *const Slot, _: i64) -> Stop {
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

/// What one instruction asks for.
enum Then {
    Next,
    Branch { address: u32, stop: Stop, is_fixed: bool },
    SystemCall,
}

#[inline(always)]
fn perform<R: Meaning>(cpu: Cpu, slot: &Slot, devices: bool) -> Then {
    let mut m = Interpreter { cpu, pc: slot.pc, devices };
    match R::execute(&mut m, Instruction(slot.word.get())) {
        Flow::Branch { condition, target, .. } if condition.is_none_or(|condition| condition.get()) => {
            let stop = if target.is_slice_point(slot.pc) { Stop::SlicePoint } else { Stop::Continue };
            Then::Branch { address: target.address(Native).get(), stop, is_fixed: matches!(target, Target::Fixed(_)) }
        }
        Flow::Next | Flow::Branch { .. } => Then::Next,
        Flow::SystemCall => Then::SystemCall,
        Flow::Illegal => m.fault(FaultKind::IllegalInstruction, slot.pc),
    }
}

#[inline(always)]
unsafe fn go_on(mut cpu: Cpu, slot: *const Slot, floor: i64, then: Then) -> Stop {
    // SAFETY: handlers are called on their own slot, and a slot that ends the run follows.
    let (pc, next) = unsafe { ((*slot).pc, slot.add(1)) };
    let after = pc.wrapping_add(4);
    let (address, stop, is_fixed) = match then {
        // SAFETY: as above.
        Then::Next => return unsafe { enter(cpu, next, floor) },
        Then::SystemCall => return leave(cpu, after, after, Stop::SystemCall),
        Then::Branch { address, stop, is_fixed } => (address, stop, is_fixed),
    };
    leave(cpu, after, address, stop);
    if cpu.budget <= floor {
        return stop;
    }
    let target = if is_fixed && chunk_start(address ^ pc) == 0 {
        slot.wrapping_byte_offset(address.wrapping_sub(pc) as i32 as isize * (size_of::<Slot>() / 4) as isize)
    } else if let Some(Slots(slots)) = cpu.shared().chunks.slots_at(address) {
        slots.as_ptr().wrapping_add(word_index(address))
    } else {
        return stop;
    };
    cpu.run_start = address;
    // SAFETY: the slots of a chunk cover all of it.
    unsafe { enter(cpu, target, floor) }
}

unsafe fn handler<R: Meaning, const DEVICES: bool>(cpu: Cpu, slot: *const Slot, floor: i64) -> Stop {
    // SAFETY: handlers are called on their own slot.
    unsafe { go_on(cpu, slot, floor, perform::<R>(cpu, &*slot, DEVICES)) }
}

/// A handler that needs a recent host: see [`forms`].
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt"))]
pub unsafe fn single<R: Meaning>(cpu: Cpu, slot: *const Slot, floor: i64) -> Stop {
    // SAFETY: as in `handler`.
    unsafe { go_on(cpu, slot, floor, perform::<R>(cpu, &*slot, false)) }
}

/// The same for two instructions, which saves a jump that is hard to predict.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,bmi1,bmi2,fma,lzcnt"))]
pub unsafe fn pair<First: Meaning, Second: Meaning>(cpu: Cpu, slot: *const Slot, floor: i64) -> Stop {
    // SAFETY: as in `handler`, and `prepare` has put the second word in the next slot.
    unsafe {
        match half::<First>(cpu, &*slot) {
            Then::Next => go_on(cpu, slot.add(1), floor, half::<Second>(cpu, &*slot.add(1))),
            then => go_on(cpu, slot, floor, then),
        }
    }
}

/// Not forced inline, so that the compiler simplifies it once, and not once for every pair.
#[inline]
fn half<R: Meaning>(cpu: Cpu, slot: &Slot) -> Then {
    perform::<R>(cpu, slot, false)
}
