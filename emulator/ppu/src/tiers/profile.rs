//! What earlier boots learned of a module: which of its code is worth optimizing.

use crate::analysis::Module;
use cellrig_jit::{Cache, Key};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The first boot finds what is hot, and the second what only shows once that is optimized.
const LEARNING_BOOTS: u8 = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// Earlier boots, counted no further than matters.
    boots: u8,
    /// Where regions start.
    pub hot: BTreeSet<u32>,
}

impl Profile {
    fn key(module: &Module) -> Key {
        Key::new("profile", &format!("{:08x}", module.ranges.first().map_or(0, |range| range.start)), module.hash)
    }

    pub fn load(cache: &Cache, module: &Module) -> Self {
        cache.read(&Self::key(module)).unwrap_or_default()
    }

    /// Stores it for the next boot, unless that would learn nothing.
    pub fn store(&self, cache: &Cache, module: &Module) {
        let stored = Self::load(cache, module);
        let next = Self { boots: (self.boots + 1).max(stored.boots).min(LEARNING_BOOTS), hot: &self.hot | &stored.hot };
        if next != stored {
            cache.write(&Self::key(module), &next);
        }
    }

    pub fn is_warm(&self) -> bool {
        self.boots > 0
    }

    /// Samples fall a little differently in each mix of tiers. Later boots ask for twice the evidence,
    /// so that repeating a run compiles nothing more.
    pub fn caution(&self) -> u32 {
        if self.boots < LEARNING_BOOTS { 1 } else { 2 }
    }
}
