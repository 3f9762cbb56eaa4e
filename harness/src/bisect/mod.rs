//! Finds the build at which something changed.
//!
//! [`builds`] knows the candidates and how to get each one's executable. A [`probe`] boots one and notes what it saw.
//! The two ends fix the [`question`], which sorts every later sighting into old, new or neither.

pub mod builds;
pub mod git;
pub mod journal;
pub mod probe;
pub mod question;
pub mod report;

use anyhow::Result;
use builds::Builds;
use std::collections::HashSet;

/// Which end a build behaves like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
    /// It does not build, or fails in some other way.
    Neither,
}

#[derive(Debug)]
pub struct Answer {
    /// The newest build that is known to behave like the old end.
    pub last_old: String,
    /// Oldest first. More than one if builds that could not be judged hide the change.
    pub first_new: Vec<String>,
}

/// Narrows the builds between two ends that are known to differ. `side` is also told how many suspects are left.
pub fn search(builds: &dyn Builds, mut side: impl FnMut(&str, usize) -> Result<Side>) -> Result<Answer> {
    let (old, mut new) = builds.ends();
    let (mut olds, mut skipped) = (vec![old], HashSet::new());
    let mut skips_in_a_row = 0_u32;
    loop {
        let suspects = builds.suspects(&olds, &new)?;
        let untried: Vec<&String> = suspects.iter().filter(|name| **name != new && !skipped.contains(*name)).collect();
        if untried.is_empty() {
            return builds.answer(&olds, suspects);
        }
        // Builds that cannot be judged come in stretches, so each skip doubles the distance from the middle.
        let next = untried[(2_usize.saturating_pow(skips_in_a_row) - 1) % untried.len()].clone();
        let found = side(&next, suspects.len())?;
        skips_in_a_row = if found == Side::Neither { skips_in_a_row + 1 } else { 0 };
        match found {
            Side::Old => olds.push(next),
            Side::New => new = next,
            Side::Neither => drop(skipped.insert(next)),
        }
    }
}
