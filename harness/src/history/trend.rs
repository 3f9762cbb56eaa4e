//! Tells a regression from noise.
//!
//! Values are compared as logarithms, so that every threshold is a share. Noise is estimated from the differences
//! between neighbouring runs, which neither a slow drift nor one accepted step inflates.

use super::metric::{Metric, Unit};

/// How many runs a series needs before it is judged, unless a baseline was accepted.
pub const LEAST_RUNS: usize = 3;
/// How many runs make up the present level, and the level that creep is measured from.
const LEVEL_RUNS: usize = 5;
const NOISE_RUNS: usize = 30;

/// The values of one metric, oldest first, without crashed and flagged runs.
#[derive(Clone, Debug, Default)]
pub struct Trend {
    pub values: Vec<f64>,
    /// The index of the value that was last accepted.
    pub accepted: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regression {
    pub creep: bool,
    pub old: f64,
    pub new: f64,
    /// The index of the last value that is still of the old level.
    pub last_good: usize,
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

impl Trend {
    pub fn is_long_enough(&self) -> bool {
        self.accepted.is_some() || self.values.len() >= LEAST_RUNS
    }

    /// Whether the median of `measured`, all taken from one build, is worse than the series allows.
    pub fn judge(&self, metric: &Metric, measured: &[f64]) -> Option<Regression> {
        let watch = metric.watch.as_ref().filter(|_| self.is_long_enough())?;
        let sign = if metric.unit == Unit::Cores { -1.0 } else { 1.0 };
        let worsening = |old: f64, new: f64| sign * (new / old).ln();
        let new = median(measured);
        let noise = self.noise(measured);
        let exceeds = |old: f64, share: f64| {
            worsening(old, new) > share.ln_1p().max(noise) && (new - old).abs() >= watch.least_amount
        };

        let start = self.accepted.unwrap_or(0);
        let level = &self.values[start..];
        let recent = median(&level[level.len().saturating_sub(LEVEL_RUNS)..]);
        if exceeds(recent, watch.least_share) {
            return Some(Regression { creep: false, old: recent, new, last_good: self.values.len() - 1 });
        }
        let anchor = median(&level[..level.len().min(LEVEL_RUNS)]);
        let near_anchor = |&value: &f64| worsening(anchor, value) < watch.least_share.ln_1p() / 2.0;
        let last_good = start + level.iter().rposition(near_anchor).unwrap_or(0);
        (exceeds(anchor, 2.0 * watch.least_share) && !near_anchor(&recent)).then_some(Regression {
            creep: true,
            old: anchor,
            new,
            last_good,
        })
    }

    /// How far a value can stray by chance: three standard deviations, and more while the estimate rests on little.
    fn noise(&self, measured: &[f64]) -> f64 {
        let jumps = |values: &[f64]| values.windows(2).map(|pair| (pair[1] / pair[0]).ln().abs()).collect::<Vec<_>>();
        let first = self.values.len().saturating_sub(NOISE_RUNS);
        let (before, since) = self.values[first..].split_at(self.accepted.unwrap_or(0).saturating_sub(first));
        let mut jumps = [jumps(before), jumps(since), jumps(measured)].concat();
        jumps.retain(|jump| jump.is_finite());
        jumps.sort_by(f64::total_cmp);
        // One large jump is an improvement, or a bad night, and not the noise.
        jumps.truncate(jumps.len() - usize::from(jumps.len() >= 8));
        let count = jumps.len().max(1) as f64;
        // The mean difference of two normal samples is 1.128 standard deviations.
        let deviation = jumps.iter().sum::<f64>() / count / 1.128;
        (3.0 + 16.0 / count) * deviation
    }
}
