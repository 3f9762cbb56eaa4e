//! A machine with SPUs and no PPU.

use cellrig_jit::Cache;
use cellrig_memory::{Access, Memory};
use cellrig_spu::{Cluster, Event, LocalStore, Place, Policy, Spu, SpuId, THREAD_BASE, Tier, WINDOW_SIZE, assemble};
use std::sync::Arc;

pub const POLICIES: [Policy; 4] =
    [Policy::Interpret, Policy::Tiered, Policy::Always(Tier::Baseline), Policy::Always(Tier::Optimized)];
/// The start of 64 KiB of guest memory.
pub const MEMORY: u32 = 0x1_0000;

pub struct Rig {
    pub memory: Arc<Memory>,
    pub spus: Cluster,
    pub now: u64,
}

impl Rig {
    pub fn new(policy: Policy) -> Self {
        Self::with_cache(policy, Cache::new(None, "v"))
    }

    pub fn with_cache(policy: Policy, cache: Cache) -> Self {
        let memory = Arc::new(Memory::new().unwrap());
        memory.map(MEMORY, 0x1_0000, Access::ReadWrite).unwrap();
        Self { spus: Cluster::new(memory.clone(), Arc::new(cache), policy), memory, now: 0 }
    }

    /// Starts the next thread of the one group.
    pub fn start(&mut self, source: &str) -> SpuId {
        let window = THREAD_BASE + self.spus.iter().count() as u32 * WINDOW_SIZE;
        let mut spu = Spu::new(LocalStore::private().unwrap(), Place { window, group: Some(1) });
        spu.load(&assemble(source).unwrap());
        spu.start();
        self.spus.insert(spu)
    }

    /// Runs to the next event, or until no SPU can go on.
    pub fn run(&mut self) -> Option<Event> {
        loop {
            if let Some((_, event)) = self.spus.run(self.now).unwrap() {
                return Some(event);
            }
            self.now = self.spus.next_turn()?;
            assert!(self.now < 1 << 36, "the program does not end");
        }
    }

    pub fn finish(&mut self) {
        assert_eq!(self.run(), Some(Event::Stopped(1)));
    }

    pub fn scalars<const N: usize>(&self, id: SpuId, registers: [usize; N]) -> [u32; N] {
        registers.map(|register| (self.spus[id].context.registers[register] >> 96) as u32)
    }
}

/// Runs `test` in every engine, and checks that they agree on the instruction count and the time.
pub fn in_every_engine(test: impl Fn(&mut Rig)) {
    let figures = POLICIES.map(|policy| {
        let mut rig = Rig::new(policy);
        test(&mut rig);
        (rig.spus.instructions(), rig.now)
    });
    assert_eq!(figures, [figures[0]; 4]);
}

/// Code that writes a constant to a channel.
pub fn write(channel: &str, value: impl std::fmt::Display) -> String {
    format!("ilhu $79,({value})>>16&0xffff; iohl $79,({value})&0xffff; wrch ${channel},$79\n")
}

/// Code that issues an MFC command.
pub fn dma(opcode: u32, local: impl std::fmt::Display, address: impl std::fmt::Display, size: u32, tag: u32) -> String {
    write("MFC_LSA", local)
        + &write("MFC_EAL", address)
        + &write("MFC_Size", size)
        + &write("MFC_TagID", tag)
        + &write("MFC_Cmd", opcode)
}
