//! The differential check of a case: a `diff` child that holds both tiers against the interpreter.

use super::Trial;
use crate::{
    check,
    driver::{Observation, Task},
    events::EndKind,
    verdict::{Finding, Verdict},
};
use anyhow::Result;

/// The most instructions of a title that hangs which are checked, in case a divergence is the cause.
const OF_A_HANG: u64 = 1_000_000_000;

impl Trial<'_> {
    /// Checks as far as the first boot got, if that can be done.
    pub(super) fn check_in_lockstep(&self) -> Result<Option<Observation>> {
        let (first, until) = (&self.first().seen, &self.case.spec.until);
        let was_cut_short = until.tty.is_some() || until.log.is_some() || until.time.is_some();
        // Real time decides where a boot is stopped from outside, so there is no count to go to.
        let Some(count) = first.counts.instructions else { return Ok(None) };
        let until = match first.ending.kind {
            EndKind::Timeout => Some(count.min(OF_A_HANG)),
            _ if self.first().broke_down() => return Ok(None),
            _ => was_cut_short.then_some(count),
        };
        let seen = self.launch(Task::Diff { until }, self.setup.engine, &self.cache())?;
        // A script that stands in for a build need not know the command.
        Ok(Some(seen).filter(|seen| !seen.build.version.is_empty() || seen.ending.kind == EndKind::Interrupted))
    }
}

pub fn finding(seen: &Observation) -> Option<Finding> {
    let found = check::failed_ending(&seen.ending).filter(|found| found.verdict != Verdict::UnimplementedCall)?;
    let lead = if found.verdict == Verdict::Divergence { "" } else { "lockstep check: " };
    Some(Finding { message: format!("{lead}{}", found.message), ..found })
}
