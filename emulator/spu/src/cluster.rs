//! All of a machine's SPUs, on its one clock.
//!
//! They run one at a time, between the PPU's slices. Each has a clock of its own, so that they do not slow
//! one another or the PPU down, and takes turns that bring it at most [`TURN`] cycles ahead of the system.

use cellrig_jit::Cache;
use cellrig_memory::Memory;
use std::{
    ops::{Index, IndexMut},
    sync::Arc,
};

use crate::{
    Error, Event, Fault, Image, Planted, Policy, Spu, Statistics, Stretch, interpreter::Core, mfc::LINE,
    recompiler::Recompiler, spu::Activity,
};

/// About 20 microseconds.
pub const TURN: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpuId(usize);

pub struct Cluster {
    /// An address in the line that the PPU has reserved. An SPU's write to the line clears it.
    pub ppu_reservation: Option<u32>,
    /// Grows with everything that the SPUs run, if it is there.
    pub trace: Option<Vec<Stretch>>,
    memory: Arc<Memory>,
    spus: Vec<Option<Box<Spu>>>,
    pub(crate) recompiler: Recompiler,
    instructions: u64,
}

impl Cluster {
    pub fn new(memory: Arc<Memory>, cache: Arc<Cache>, policy: Policy) -> Self {
        let recompiler = Recompiler::new(cache, policy);
        Self { ppu_reservation: None, trace: None, memory, spus: Vec::new(), recompiler, instructions: 0 }
    }

    pub fn plant(&mut self, fault: Option<Planted>) {
        self.recompiler.planted = fault;
    }

    pub fn insert(&mut self, spu: Spu) -> SpuId {
        let index = self.spus.iter().position(Option::is_none).unwrap_or(self.spus.len());
        self.spus.resize_with(self.spus.len().max(index + 1), || None);
        self.spus[index] = Some(Box::new(spu));
        SpuId(index)
    }

    pub fn remove(&mut self, id: SpuId) {
        self.spus[id.0] = None;
    }

    pub fn iter(&self) -> impl Iterator<Item = (SpuId, &Spu)> {
        self.spus.iter().enumerate().filter_map(|(index, spu)| Some((SpuId(index), spu.as_deref()?)))
    }

    /// Gives turns to the SPUs that can use one at cycle `now`, until one has an event or none can.
    /// Call it whenever the rest of the machine may have changed something, and at [`Self::next_turn`].
    pub fn run(&mut self, now: u64) -> Result<Option<(SpuId, Event)>, Error> {
        loop {
            let before = self.instructions;
            for index in 0..self.spus.len() {
                let Some(mut spu) = self.spus[index].take_if(|spu| wants_turn(spu, now)) else { continue };
                let event = self.give_turn(SpuId(index), &mut spu, now);
                self.spus[index] = Some(spu);
                if let Some(event) = event? {
                    return Ok(Some((SpuId(index), event)));
                }
            }
            if self.instructions == before {
                return Ok(None);
            }
        }
    }

    /// Tells of the PPU's conditional stores: bit `n` stands for every line whose number is `n` modulo 64.
    pub fn end_reservations(&mut self, lines: u64) {
        let spus = self.spus.iter_mut().flatten().filter(|_| lines != 0);
        spus.for_each(|spu| spu.lose_reservation_if(|line| lines >> (line / LINE % 64) & 1 != 0));
    }

    /// When [`Self::run`] next has work, if nothing outside the SPUs changes before then.
    pub fn next_turn(&self) -> Option<u64> {
        let due = |spu: &Spu| match spu.activity {
            Activity::Stopped(_) => None,
            Activity::Ready | Activity::Ahead => Some(spu.now),
            Activity::Blocked | Activity::Polling => spu.io.events.alarm(),
        };
        self.iter().filter_map(|(_, spu)| due(spu)).min()
    }

    /// Instructions retired by all SPUs.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    pub fn statistics(&self) -> Statistics {
        Statistics { instructions: self.instructions, ..self.recompiler.statistics() }
    }

    /// Compiles the code that can be reached from the images' entries at the baseline tier, without running it.
    pub fn precompile(&mut self, images: &[Image], jobs: usize, digest: &mut blake3::Hasher) -> Result<(), Error> {
        self.recompiler.precompile(images, jobs, digest)
    }

    fn give_turn(&mut self, id: SpuId, spu: &mut Spu, now: u64) -> Result<Option<Event>, Error> {
        spu.now = spu.now.max(now);
        let mut core = Core::new(spu, &self.memory, &mut self.spus, &mut self.ppu_reservation);
        let start = core.now();
        let event = if let Err(kind) = core.drain_proxy() {
            core.spu.stop();
            let pc = core.spu.context.pc;
            Some(Event::Fault(Fault { kind, pc, instruction: core.spu.store.word(pc) }))
        } else if core.spu.is_running() {
            core.pause = None;
            core.take_turn(now + TURN, |core| match &mut self.trace {
                None => self.recompiler.run(core),
                Some(trace) => core.run_stretch(id, &mut self.recompiler).map(|stretch| trace.push(stretch)),
            })?
        } else {
            None
        };
        let retired = core.now() - start - core.stalled;
        (self.instructions, spu.now) = (self.instructions + retired, core.now());
        if retired > 0 {
            spu.extend_trail();
        }
        Ok(event)
    }
}

fn wants_turn(spu: &Spu, now: u64) -> bool {
    !spu.io.proxy.is_idle() || spu.is_running() && (spu.activity != Activity::Ahead || spu.now <= now)
}

impl Index<SpuId> for Cluster {
    type Output = Spu;

    fn index(&self, id: SpuId) -> &Spu {
        self.spus[id.0].as_ref().expect("an id is not used after its SPU is removed")
    }
}

impl IndexMut<SpuId> for Cluster {
    fn index_mut(&mut self, id: SpuId) -> &mut Spu {
        self.spus[id.0].as_mut().expect("an id is not used after its SPU is removed")
    }
}
