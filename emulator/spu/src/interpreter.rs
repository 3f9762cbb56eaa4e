//! An SPU in the middle of its turn, and the interpreter that steps it.
//!
//! A turn ends only at a *slice point*: after a taken branch that is backward, indirect or a call, or
//! where the pc wraps. The guest's code alone decides where those are, so every engine stops alike.

use cellrig_memory::Memory;

use crate::{Event, Fault, FaultKind, Spu, Word, idle::Watch, local_store::ADDRESS_MASK, semantics};

/// Why an SPU does not simply go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Blocked,
    Event(Event),
    /// An interrupt may be due, now or at another time than before.
    Reconsider,
    /// It has polled often enough to be worth a closer look.
    Restless,
}

pub struct Core<'a> {
    pub spu: &'a mut Spu,
    pub memory: &'a Memory,
    pub peers: &'a mut [Option<Box<Spu>>],
    pub ppu_reservation: &'a mut Option<u32>,
    /// The cycle at which the budget reaches zero.
    deadline: u64,
    /// Cycles of this turn in which no instruction ran.
    pub stalled: u64,
    /// The address of the instruction that is running; the context's pc is already past it.
    pub at: u32,
    /// That instruction reached a slice point or a pause.
    pub leaving: bool,
    pub pause: Option<Pause>,
    pub watch: Option<Watch>,
}

impl<'a> Core<'a> {
    pub fn new(
        spu: &'a mut Spu,
        memory: &'a Memory,
        peers: &'a mut [Option<Box<Spu>>],
        ppu_reservation: &'a mut Option<u32>,
    ) -> Self {
        spu.context.budget = 0;
        let (deadline, at) = (spu.now, spu.context.pc);
        Self { spu, memory, peers, ppu_reservation, deadline, stalled: 0, at, leaving: false, pause: None, watch: None }
    }

    /// The SPU's clock, which stands still while a loop is being watched.
    pub fn now(&self) -> u64 {
        self.watch.as_ref().map_or(self.deadline.wrapping_add_signed(-self.spu.context.budget), |watch| watch.since)
    }

    pub fn set_deadline(&mut self, deadline: u64) {
        self.spu.context.budget = deadline.wrapping_sub(self.now()) as i64;
        self.deadline = deadline;
    }

    pub fn stall(&mut self, cycles: u64) {
        self.spu.context.budget -= cycles as i64;
        self.stalled += cycles;
    }

    /// The first reason given stands.
    pub fn pause(&mut self, pause: Pause) {
        self.pause.get_or_insert(pause);
        self.leaving = true;
    }

    /// Ends the instruction with nothing done, to be tried again.
    pub fn block(&mut self) {
        self.abandon(Pause::Blocked);
    }

    pub fn fault(&mut self, kind: FaultKind) {
        let fault = Fault { kind, pc: self.at, instruction: self.spu.store.word(self.at) };
        self.abandon(Pause::Event(Event::Fault(fault)));
    }

    fn abandon(&mut self, pause: Pause) {
        self.spu.context.pc = self.at;
        self.spu.context.budget += 1;
        (self.pause, self.leaving) = (Some(pause), true);
    }

    /// The next instruction.
    #[inline]
    pub fn word(&self) -> Word {
        Word(self.spu.store.word(self.spu.context.pc))
    }

    /// Runs to the next slice point or pause.
    pub fn interpret(&mut self) {
        self.run(Until::SlicePoint);
    }

    /// Runs to a pause, or to the first slice point at which the budget is spent.
    pub fn interpret_turn(&mut self) {
        self.run(Until::BudgetSpent);
    }

    /// Runs one instruction. False at a slice point or a pause.
    pub fn step(&mut self) -> bool {
        self.run(Until::NextInstruction);
        !self.leaving
    }

    /// The one copy of the interpreter, with most instructions inlined into it.
    #[inline(never)]
    fn run(&mut self, until: Until) {
        loop {
            let word = self.word();
            let context = &mut self.spu.context;
            self.at = context.pc;
            context.pc = (self.at + 4) & ADDRESS_MASK;
            context.budget -= 1;
            self.leaving = context.pc == 0;
            semantics::interpret(self, word);
            let is_done = match until {
                Until::NextInstruction => true,
                _ if !self.leaving => false,
                Until::SlicePoint => true,
                Until::BudgetSpent => self.pause.is_some() || self.spu.context.budget <= 0,
            };
            if is_done {
                return;
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    NextInstruction,
    SlicePoint,
    BudgetSpent,
}
