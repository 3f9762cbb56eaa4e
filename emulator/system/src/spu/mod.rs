//! The SPUs as LV2 offers them: images, threads in groups, raw SPUs and their interrupts.
//!
//! The processors themselves are a [`Cluster`], which gets its turns between the PPU's slices.

pub mod group;
pub mod image;
pub mod interrupt;
pub mod mail;
pub mod printf;
pub mod raw;
pub mod thread;

use cellrig_jit::Cache;
use cellrig_memory::Memory;
use cellrig_ppu::Engine;
use cellrig_spu::{Cluster, Event, FaultKind, Policy, SpuId, TURN, Tier, disassemble};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{DeviceValue, Error, Fault, Options, Outcome, ThreadReport, prelude::*};

/// The Cell has eight. One is switched off and one is the system's.
const SPUS: u32 = 6;
const MOST_RAW: u32 = 5;

pub struct Spus {
    pub cluster: Cluster,
    owners: BTreeMap<SpuId, Owner>,
    /// How many are set aside as raw SPUs, once the title has said.
    set_aside: Option<u32>,
    raw: [Option<raw::RawSpu>; MOST_RAW as usize],
    /// The groups that have started and not ended, in the order in which those of one priority get SPUs.
    started: Vec<u32>,
    /// The tables of segments that directly imported images have on the heap.
    segment_tables: BTreeSet<u32>,
    printf: Option<printf::Callbacks>,
    /// The first raw SPU whose DMA met an unmapped page. On a console it waits for the page while the process
    /// goes on, so its fault is held back until the title reads one of its registers, ends or hangs.
    stall: Option<(SpuId, Fault)>,
    /// Ends the PPU's slice when the next turn is due.
    alarm: Option<Alarm>,
    /// The PPU's instruction count at the last turn.
    ppu_instructions: u64,
}

#[derive(Clone, Copy)]
enum Owner {
    Thread(u32),
    Raw(u32),
}

impl Spus {
    pub(crate) fn new(memory: Arc<Memory>, cache: Arc<Cache>, options: &Options) -> Self {
        let policy = match options.engine {
            Engine::Llvm => Policy::Tiered,
            Engine::Interpreter => Policy::Interpret,
            Engine::Baseline => Policy::Always(Tier::Baseline),
            Engine::Optimized => Policy::Always(Tier::Optimized),
        };
        let mut cluster = Cluster::new(memory, cache, policy);
        cluster.plant(options.planted_in_spu);
        Self {
            cluster,
            owners: BTreeMap::new(),
            set_aside: None,
            raw: Default::default(),
            started: Vec::new(),
            segment_tables: BTreeSet::new(),
            printf: None,
            stall: None,
            alarm: None,
            ppu_instructions: 0,
        }
    }

    /// The ending of a run, or else the fault that was held back.
    pub(crate) fn amend(&self, outcome: Outcome) -> Outcome {
        match (&self.stall, &outcome) {
            (Some((_, fault)), Outcome::Exited { .. } | Outcome::Deadlock { .. } | Outcome::Limit { .. }) => {
                Outcome::Fault(fault.clone())
            }
            _ => outcome,
        }
    }

    fn remove(&mut self, spu: SpuId) {
        self.cluster.remove(spu);
        self.owners.remove(&spu);
    }
}

impl System {
    /// Lets the SPUs catch up with the clock, and answers what they ask for.
    pub(crate) fn run_spus(&mut self) {
        if self.spus.owners.is_empty() {
            return;
        }
        self.spus.cluster.end_reservations(self.ppu.take_conditional_stores());
        self.spus.cluster.ppu_reservation = self.ppu.reserved_line();
        while !self.has_ended() {
            match self.spus.cluster.run(self.clock.now) {
                Ok(None) => break,
                // What fails here has ended the run.
                Ok(Some((spu, event))) => _ = self.serve_spu(spu, event),
                Err(error) => _ = self.abort(Error::Device(error.into())),
            }
        }
        if self.spus.cluster.ppu_reservation.is_none() {
            self.ppu.lose_reservation();
        }
        self.raise_raw_interrupts();
        let retired = self.spus.cluster.instructions();
        if std::mem::replace(&mut self.counts.spu_instructions, retired) != retired {
            self.note_progress();
        }
        self.plan_next_turn();
    }

    /// Where each SPU that has not ended stands.
    pub(crate) fn report_spus(&self) -> Vec<ThreadReport> {
        let report = |(&id, &owner): (&SpuId, &Owner)| {
            let spu = &self.spus.cluster[id];
            let state = match owner {
                _ if spu.is_running() => spu.describe(),
                Owner::Thread(thread) => self.why_paused(thread)?,
                Owner::Raw(_) => return None,
            };
            Some(ThreadReport { thread: self.spu_label(id), pc: spu.context.pc, state })
        };
        self.spus.owners.iter().filter_map(report).collect()
    }

    pub(crate) fn spu_values(&self) -> Vec<DeviceValue> {
        let values = |&id| {
            let label = self.spu_label(id);
            let values = self.spus.cluster[id].values();
            values.map(move |(name, value)| DeviceValue { name: format!("{name} of {label}"), value })
        };
        self.spus.owners.keys().flat_map(values).collect()
    }

    /// An SPU that waits is looked at once a turn while the PPU works, because any store may end its wait.
    fn plan_next_turn(&mut self) {
        let (now, cluster) = (self.clock.now, &self.spus.cluster);
        let instructions = self.counts.instructions;
        let ppu_works = std::mem::replace(&mut self.spus.ppu_instructions, instructions) != instructions;
        let look = (ppu_works && cluster.iter().any(|(_, spu)| spu.is_running())).then_some(now + TURN);
        let due = cluster.next_turn().into_iter().chain(look).min();
        if let Some(alarm) = self.spus.alarm.take() {
            self.cancel(alarm);
        }
        self.spus.alarm = due.map(|due| self.in_background(due.saturating_sub(now), |_| {}));
    }

    fn serve_spu(&mut self, spu: SpuId, event: Event) -> CellResult {
        match (self.spus.owners[&spu], event) {
            (Owner::Raw(number), Event::Fault(fault)) if fault.kind == FaultKind::Halt => {
                self.raw(number).map(|raw| raw.raise(raw::HALTED))
            }
            (Owner::Raw(number), Event::Stopped(_)) => self.raw(number).map(|raw| raw.raise(raw::STOPPED)),
            (Owner::Raw(_), Event::InterruptMail) => Ok(()),
            (Owner::Thread(thread), Event::Stopped(code)) => self.serve_stop(thread, code),
            (Owner::Thread(thread), Event::InterruptMail) => self.serve_mail(thread),
            (owner, Event::Fault(fault)) => {
                let kind = match fault.kind {
                    FaultKind::Instruction => "spu-instruction",
                    FaultKind::Halt => "spu-halt",
                    FaultKind::Channel { .. } => "spu-channel",
                    _ => "spu-dma",
                };
                let report = self.spu_fault(spu, kind, fault.pc, fault.kind.address(), &fault.kind.to_string());
                if !matches!((owner, fault.kind), (Owner::Raw(_), FaultKind::Storage(_))) {
                    return Err(self.fault(report));
                }
                if self.spus.stall.is_none() {
                    self.emit(crate::Event::Warning(&format!("the title goes on without an SPU, after a {report}")));
                    self.spus.stall = Some((spu, report));
                }
                Ok(())
            }
        }
    }

    fn spu_fault(&self, spu: SpuId, kind: &str, pc: u32, address: Option<u32>, cause: &str) -> Fault {
        let detail = format!("{} ({cause})", disassemble(self.spus.cluster[spu].store.word(pc), pc));
        Fault { kind: kind.into(), address, pc: Some(pc), thread: self.spu_label(spu), detail }
    }

    pub fn spu_label(&self, spu: SpuId) -> String {
        match self.spus.owners.get(&spu) {
            None => "an SPU that has been destroyed".into(),
            Some(Owner::Raw(number)) => format!("raw SPU {number}"),
            Some(&Owner::Thread(id)) => {
                let name = self.objects.get::<thread::SpuThread>(id).map_or(&[][..], |thread| &thread.name);
                format!("SPU thread {id:#x} \"{}\"", name.escape_ascii())
            }
        }
    }
}

syscalls! {
    /// A retail console gives a title all six, however few it asks for.
    169 fn sys_spu_initialize(system, usable: u32, raw: u32) -> CellResult {
        ensure(usable <= SPUS && raw <= MOST_RAW, EINVAL)?;
        ensure(system.spus.raw.iter().flatten().count() as u32 <= raw, EBUSY)?;
        system.spus.set_aside = Some(raw);
        Ok(())
    }
}
