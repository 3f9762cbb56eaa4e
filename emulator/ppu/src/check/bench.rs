//! Runs a scene on one engine, or on two side by side.

use super::{Difference, Planted, Scene};
use crate::{Code, Engine, Error, Exit, Options, Ppu, TIMEBASE_HZ};
use cellrig_jit::Cache;
use cellrig_memory::{Access, Memory, PAGE_SIZE};
use std::{fmt, sync::Arc};

/// A system call that does no harm in a scene or in a title: it returns the time base's frequency.
pub const HARMLESS_CALL: u32 = 147;

/// An engine under test.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub engine: Engine,
    pub greedy: bool,
    /// Code is compiled as it is once a title has mapped a device.
    pub devices: bool,
    pub planted: Option<Planted>,
}

impl Subject {
    pub fn new(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{:?}", self.engine).to_lowercase())
    }
}

pub struct Bench<'a> {
    scene: &'a Scene,
    pub ppu: Ppu,
    pub memory: Arc<Memory>,
    pub now: u64,
    /// How the last run ended.
    pub exit: Exit,
}

impl<'a> Bench<'a> {
    pub fn new(scene: &'a Scene, subject: &Subject) -> Result<Self, Error> {
        let memory =
            Arc::new(load(scene).map_err(|error| Error::host("a scene's memory")(std::io::Error::other(error)))?);
        let Subject { engine, greedy, planted, .. } = *subject;
        let options = Options { engine, greedy, planted, jobs: 1, ..Options::default() };
        let mut ppu = Ppu::new(memory.clone(), Arc::new(Cache::new(None, "")), options)?;
        if !scene.code.is_empty() {
            ppu.add_code(Code {
                ranges: vec![scene.code.clone()],
                functions: scene.functions.clone(),
                data: Vec::new(),
            });
        }
        if subject.devices {
            ppu.enable_devices();
        }
        ppu.prepare()?;
        let thread = ppu.spawn(scene.registers.clone());
        ppu.select(thread);
        ppu.registers().reservation = scene.registers.reservation;
        Ok(Self { scene, ppu, memory, now: 0, exit: Exit::SliceEnded })
    }

    pub fn reference(scene: &'a Scene) -> Result<Self, Error> {
        Self::new(scene, &Subject::new(Engine::Interpreter))
    }

    pub fn is_over(&mut self) -> bool {
        let call = self.ppu.registers().pc.wrapping_sub(4);
        match self.exit {
            Exit::SystemCall if self.scene.ends.contains(&call) => true,
            Exit::Fault(fault) if fault.instruction.is_none_or(|word| word == 0) => true,
            _ => self.now >= self.scene.limit,
        }
    }

    /// Runs to the next exit, in a slice of `length` instructions. A faulting instruction is passed over.
    pub fn advance(&mut self, length: u64) -> Result<(), Error> {
        match self.exit {
            Exit::SystemCall => self.ppu.registers().gpr[3] = TIMEBASE_HZ,
            Exit::Fault(_) => (self.ppu.registers().pc, self.now) = (self.ppu.registers().pc + 4, self.now + 1),
            _ => {}
        }
        let deadline = self.now + length;
        loop {
            self.exit = self.ppu.run(&mut self.now, deadline)?;
            match self.exit {
                Exit::DeviceRead { .. } | Exit::DeviceWrite { .. } => self.ppu.answer(None),
                _ => return Ok(()),
            }
        }
    }

    /// How `other` differs from this interpreter. After a fault only the interpreter's registers mean
    /// anything, so the other is given them.
    pub fn compare(&mut self, other: &mut Self) -> Vec<Difference> {
        if matches!((self.exit, other.exit), (Exit::Fault(_), Exit::Fault(_))) {
            other.ppu.registers().clone_from(self.ppu.registers());
        }
        let exit = Difference::of("stop", [self.exit, other.exit], |exit| match exit {
            Exit::Fault(fault) => fault.to_string(),
            Exit::SystemCall => "a system call".into(),
            _ => "the end of a time slice".into(),
        });
        let count = Difference::of("instructions", [self.now, other.now], |count| count.to_string());
        let registers = Difference::of_registers([self.ppu.registers(), other.ppu.registers()]);
        let mut written = self.scene.pages.iter().filter(|(_, page)| page.access == Access::ReadWrite);
        let memory =
            written.find_map(|(&at, _)| Difference::of_memory([&self.memory, &other.memory], at..at + PAGE_SIZE));
        exit.into_iter().chain(count).chain(registers).chain(memory).collect()
    }
}

fn load(scene: &Scene) -> Result<Memory, Box<dyn std::error::Error + Send + Sync>> {
    let memory = Memory::new()?;
    for (&address, page) in &scene.pages {
        memory.map(address, PAGE_SIZE, Access::ReadWrite)?;
        memory.write(address, &page.bytes)?;
        memory.protect(address, PAGE_SIZE, page.access)?;
    }
    Ok(memory)
}

/// Runs both in slices of these lengths, until the scene is over or they differ. `agreed` is called after
/// each slice that they agree on.
pub fn side_by_side<'a>(
    [reference, subject]: [&mut Bench<'a>; 2],
    lengths: &[u64],
    mut agreed: impl FnMut(),
) -> Result<Vec<Difference>, Error> {
    for &length in lengths.iter().cycle() {
        reference.advance(length)?;
        subject.advance(length)?;
        let differences = reference.compare(subject);
        if !differences.is_empty() || reference.is_over() {
            return Ok(differences);
        }
        agreed();
    }
    unreachable!("there is at least one length")
}
