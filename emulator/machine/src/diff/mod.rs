//! Runs a title on the interpreter and on compiled tiers at once, and finds where they part.
//!
//! Each engine has a host thread, and sends a [`Checkpoint`] at instruction counts that depend only on the run.
//! Nothing is kept for going back: a run is deterministic, so [`replay`] boots it again.

mod checkpoint;
mod replay;
mod runner;

pub use cellrig_ppu::check::{Blame, Difference, Planted, Scene, Subject, executable, fuzz, oracle};

use crate::{Engine, Error, Options, Outcome, Title};
use checkpoint::Checkpoint;
use replay::Parting;
use runner::Runner;
use std::{
    fmt,
    path::PathBuf,
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread,
};

/// How many checkpoints one engine may be ahead of another, as it is while the other compiles.
const LEAD: usize = 2048;
/// LLVM runs on these threads.
const STACK: usize = 8 << 20;

pub struct Diff<'a> {
    pub title: &'a Title,
    /// Each engine writes to a folder of its own below `storage`: see [`Diff::storage`].
    pub options: Options,
    pub engines: Vec<Engine>,
    /// The comparison ends, successfully, at this many instructions.
    pub until: u64,
}

pub enum Verdict {
    Agreed(Agreement),
    Diverged(Box<Divergence>),
    /// The caller asked to stop.
    Abandoned,
}

pub struct Agreement {
    /// Nothing, if the title was still running.
    pub outcome: Option<Outcome>,
    pub instructions: u64,
    /// How many of them each engine ran as compiled code.
    pub compiled: Vec<u64>,
}

pub struct Divergence {
    pub engine: Engine,
    /// The instruction counts of the last agreement and the first difference.
    pub between: [u64; 2],
    pub thread: Option<String>,
    pub blame: Blame,
    /// Whether a second run went wrong too. Tiers that change in the background need not.
    pub repeated: bool,
}

/// How the first run of all the engines ended.
enum Comparison {
    Settled(Verdict),
    Parted(Box<Parting>),
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [agreed, differed] = self.between;
        write!(f, "{}\nbetween instructions {agreed} and {differed}", self.blame)?;
        self.thread.iter().try_for_each(|thread| write!(f, ", in {thread}"))?;
        if !self.repeated {
            write!(f, "\na replay did not go wrong, so it could not be narrowed down")?;
        }
        Ok(())
    }
}

impl Diff<'_> {
    /// `progress` hears the instructions that are checked, and says whether to go on.
    pub fn run(&self, progress: impl FnMut(u64) -> bool) -> Result<Verdict, Error> {
        let comparison = thread::scope(|scope| {
            let mut streams = Vec::new();
            for &engine in [Engine::Interpreter].iter().chain(&self.engines) {
                let (sender, receiver) = sync_channel(LEAD);
                let work = move || self.stream(engine, &sender).map_err(|error| sender.send(Err(error)).ok());
                thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).map_err(Error::Stack)?;
                streams.push(receiver);
            }
            self.compare(&streams, progress)
        })?;
        match comparison {
            Comparison::Settled(verdict) => Ok(verdict),
            Comparison::Parted(parting) => Ok(Verdict::Diverged(Box::new(replay::narrow(self, *parting)?))),
        }
    }

    /// Where an engine's first run leaves what the guest wrote.
    pub fn storage(&self, engine: Engine) -> Option<PathBuf> {
        self.options.storage.as_ref().map(|root| root.join(Subject::new(engine).to_string()))
    }

    /// Takes a checkpoint from each engine in turn, the interpreter first, until two differ or the run ends.
    fn compare(
        &self,
        streams: &[Receiver<Result<Checkpoint, Error>>],
        mut progress: impl FnMut(u64) -> bool,
    ) -> Result<Comparison, Error> {
        // The counts at which everything last agreed, and at which the registers did.
        let (mut wholly, mut lightly) = (0, 0);
        loop {
            // A thread that is gone has panicked, and its scope passes that on.
            let Ok(points) = streams.iter().map(Receiver::recv).collect::<Result<Vec<_>, _>>() else {
                return Ok(Comparison::Settled(Verdict::Abandoned));
            };
            let points = points.into_iter().collect::<Result<Vec<_>, _>>()?;
            let (reference, others) = points.split_first().expect("the interpreter is first");
            if let Some((&engine, other)) = self.engines.iter().zip(others).find(|(_, it)| !reference.agrees(it)) {
                let agreed = if reference.agrees_lightly(other) { wholly } else { lightly };
                let seen = [reference.clone(), other.clone()];
                return Ok(Comparison::Parted(Box::new(Parting { engine, wholly, agreed, seen })));
            }
            lightly = reference.instructions;
            if reference.is_whole() {
                wholly = lightly;
            }
            if reference.is_last() {
                let (outcome, compiled) =
                    (reference.outcome.clone(), others.iter().map(Checkpoint::compiled).collect());
                let agreement = Agreement { outcome, instructions: lightly, compiled };
                return Ok(Comparison::Settled(Verdict::Agreed(agreement)));
            }
            if !progress(lightly) {
                return Ok(Comparison::Settled(Verdict::Abandoned));
            }
        }
    }

    /// Runs one engine to the end, or until nobody listens.
    fn stream(&self, engine: Engine, checkpoints: &SyncSender<Result<Checkpoint, Error>>) -> Result<(), Error> {
        let (mut runner, mut next_whole) = (Runner::boot(self, engine, self.storage(engine))?, 0);
        loop {
            // Dense at first, so that a short title is looked at often too.
            let start = runner.instructions();
            runner.run_to((start + (start / 16).clamp(1, replay::STRIDE)).min(self.until))?;
            let count = runner.instructions();
            if runner.has_ended() || count >= self.until {
                let _ = checkpoints.send(runner.finish());
                return Ok(());
            }
            let checkpoint = runner.checkpoint(count >= next_whole);
            if checkpoint.is_whole() {
                // Hashing then takes a small and fixed share of the time, however much memory is in use.
                next_whole = count + count.min(1 << 24).max(2 * checkpoint.hashed_bytes());
            }
            if checkpoints.send(Ok(checkpoint)).is_err() {
                return Ok(());
            }
        }
    }
}
