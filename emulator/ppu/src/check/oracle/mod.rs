//! Holds the interpreter against QEMU. The engines share their semantics, so only an outsider can fault those.
//!
//! Generated programs run on the interpreter, and each instruction is sampled with the state before it. One Linux
//! program then tries all the samples, each from its own state, under both. So a difference names its
//! instruction, and a case that the Cell treats differently can be left out without spoiling those after it.

mod cell;
mod probe;

pub use cell::checked_elsewhere;

use super::{Blame, Difference, Planted, Step, Subject, bench::Bench, difference::hex, fuzz::Fuzzer};
use crate::{Engine, Error, Exit, Op, decode};
use probe::{Probe, Record};
use std::{
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::Command,
};

/// Samples in one run of QEMU.
const BATCH: usize = 10_000;
/// The oldest processor that QEMU models with all of the Cell's scalar instructions.
const MODEL: &str = "power7";

pub struct Oracle {
    qemu: PathBuf,
    planted: Option<Planted>,
    fuzzer: Fuzzer,
    /// How many samples of each of [`Op::ROWS`] have agreed.
    pub agreed: Vec<u64>,
}

impl Oracle {
    /// `qemu` is `qemu-ppc64`. A planted fault is the interpreter's.
    pub fn new(qemu: PathBuf, seed: u64, planted: Option<Planted>) -> Self {
        Self { qemu, planted, fuzzer: Fuzzer::new(seed, Vec::new()), agreed: vec![0; Op::ROWS.len()] }
    }

    /// The rows that no sample has tried, although nothing else checks them.
    pub fn unchecked_rows(&self) -> Vec<&'static str> {
        let unchecked =
            Op::ROWS.iter().filter(|row| self.agreed[row.op as usize] == 0 && checked_elsewhere(row.op).is_none());
        unchecked.map(|row| row.mnemonic).collect()
    }

    /// Tries one more batch of samples, and returns the first of each row that differed.
    pub fn step(&mut self) -> Result<Vec<Blame>, Error> {
        let mut samples = Vec::new();
        while samples.len() < BATCH {
            samples
                .extend(self.fuzzer.samples()?.into_iter().filter_map(|step| cell::comparable(probe::placed(step)?)));
        }
        let probe = Probe::new(&samples);
        let (ours, theirs) = (self.interpret(&probe)?, self.emulate(&probe).map_err(Error::host("the run of QEMU"))?);
        let (mut blames, mut blamed) = (Vec::new(), Vec::new());
        for ((step, ours), theirs) in samples.into_iter().zip(Record::all(&ours)).zip(Record::all(&theirs)) {
            let op = decode(step.word).expect("samples are instructions");
            match differences(op, &step, ours, theirs) {
                none if none.is_empty() => self.agreed[op as usize] += 1,
                _ if blamed.contains(&op) => {}
                found => {
                    blamed.push(op);
                    blames.push(Blame::of_step("qemu", step, found));
                }
            }
        }
        Ok(blames)
    }

    fn interpret(&self, probe: &Probe) -> Result<Vec<u8>, Error> {
        let mut bench =
            Bench::new(&probe.scene, &Subject { planted: self.planted, ..Subject::new(Engine::Interpreter) })?;
        while !bench.is_over() {
            bench.advance(probe.scene.limit)?;
            if let Exit::Fault(_) = bench.exit {
                // As the probe's signal handler does, which passes over two words.
                bench.ppu.registers().pc += 4;
            }
        }
        Ok(bench.memory.read_vec(probe.records.start, probe.records.len()).expect("the records are mapped"))
    }

    fn emulate(&self, probe: &Probe) -> io::Result<Vec<u8>> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&probe.executable())?;
        file.as_file().set_permissions(PermissionsExt::from_mode(0o700))?;
        let name = self.qemu.display();
        let missing = |error| io::Error::other(format!("cannot start {name}: {error}; install qemu-user"));
        let output = Command::new(&self.qemu).args(["-cpu", MODEL]).arg(file.path()).output().map_err(missing)?;
        if !output.status.success() || output.stdout.len() != probe.records.len() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(format!("{name} gave no results ({}): {}", output.status, said.trim())));
        }
        Ok(output.stdout)
    }
}

fn differences(op: Op, step: &Step, ours: Record, mut theirs: Record) -> Vec<Difference> {
    cell::excuse(op, step, &ours.registers, &mut theirs.registers);
    let way = |taken| String::from(if taken { "taken" } else { "not taken" });
    let mut lines = ours.scratch.chunks(16).zip(theirs.scratch.chunks(16));
    let memory = lines.find_map(|(ours, theirs)| Difference::of("a line of memory", [ours, theirs], hex));
    let branch = Difference::of("branch or trap", [ours.taken, theirs.taken], way);
    Difference::of_registers([&ours.registers, &theirs.registers]).into_iter().chain(branch).chain(memory).collect()
}
