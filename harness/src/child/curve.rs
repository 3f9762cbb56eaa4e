//! Resident memory over time, thinned as it grows so that its peaks survive.

use super::Moment;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

const MOST_POINTS: usize = 200;

#[derive(Default)]
pub struct Curve {
    system: System,
    pub samples: u64,
    /// Each point stands for two to this power of samples.
    halvings: u32,
    /// Seconds and resident bytes.
    pub points: Vec<(f64, u64)>,
}

impl Curve {
    /// Adds a sample, and returns it.
    pub fn sample(&mut self, moment: &Moment) -> u64 {
        let pids: Vec<Pid> = moment.processes.iter().copied().map(Pid::from_u32).collect();
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, memory);
        let resident = pids.iter().filter_map(|&pid| Some(self.system.process(pid)?.memory())).sum();
        match self.points.last_mut() {
            Some(last) if !self.samples.is_multiple_of(1 << self.halvings) => last.1 = last.1.max(resident),
            _ => self.points.push((moment.elapsed.as_millis() as f64 / 1e3, resident)),
        }
        self.samples += 1;
        if self.points.len() == MOST_POINTS {
            self.points = self.points.chunks(2).map(|pair| (pair[0].0, pair[0].1.max(pair[1].1))).collect();
            self.halvings += 1;
        }
        resident
    }
}
