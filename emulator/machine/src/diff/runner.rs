//! One engine's run of the title.

use std::{cell::RefCell, path::PathBuf, rc::Rc};

use super::{Checkpoint, Diff};
use crate::{Engine, Error, Event, Machine, Options, Outcome, Statistics, Until};

pub struct Runner {
    pub machine: Machine,
    outcome: Option<Outcome>,
    /// Of the TTY, the frames and the sound.
    output: Rc<RefCell<[blake3::Hasher; 3]>>,
}

impl Runner {
    pub fn boot(diff: &Diff, engine: Engine, storage: Option<PathBuf>) -> Result<Self, Error> {
        let output = Rc::new(RefCell::new(<[blake3::Hasher; 3]>::default()));
        let hashers = Rc::clone(&output);
        let observer = move |event: Event| {
            let [tty, frames, sound] = &mut *hashers.borrow_mut();
            match event {
                Event::Tty(bytes) => _ = tty.update(bytes),
                Event::Flip { frame, .. } => _ = frames.update(&frame().rgb),
                Event::Audio(samples) => {
                    samples.as_flattened().iter().for_each(|sample| _ = sound.update(&sample.to_le_bytes()))
                }
                _ => {}
            }
        };
        let planted = diff.options.planted.filter(|_| engine != Engine::Interpreter);
        let options = Options { engine, storage, planted, ..diff.options.clone() };
        Ok(Self { machine: Machine::boot(diff.title, options, Box::new(observer))?, outcome: None, output })
    }

    pub fn instructions(&mut self) -> u64 {
        self.machine.system().instructions()
    }

    pub fn has_ended(&self) -> bool {
        self.outcome.is_some()
    }

    /// Runs to the first pause at or after a count of instructions.
    pub fn run_to(&mut self, count: u64) -> Result<(), Error> {
        self.outcome = self.machine.run(Until::Instructions(count))?;
        Ok(())
    }

    pub fn checkpoint(&mut self, whole: bool) -> Checkpoint {
        let system = self.machine.system();
        let threads = match self.outcome {
            // After a fault, only the interpreter's registers are exact.
            Some(Outcome::Fault(_)) => Vec::new(),
            _ if whole => system.all_threads(),
            _ => system.last_thread().into_iter().collect(),
        };
        Checkpoint {
            instructions: system.instructions(),
            cycles: system.now(),
            outcome: self.outcome.clone(),
            output: self.output.borrow().each_ref().map(blake3::Hasher::finalize),
            threads,
            devices: if whole { system.device_values() } else { Vec::new() },
            memory: whole.then(|| system.memory.digest()),
            interpreted: None,
        }
    }

    pub fn finish(mut self) -> Result<Checkpoint, Error> {
        let last = self.checkpoint(true);
        let Statistics { ppu, spu, .. } = self.machine.finish()?;
        Ok(Checkpoint { interpreted: Some(ppu.interpreted_instructions + spu.interpreted_instructions), ..last })
    }
}
