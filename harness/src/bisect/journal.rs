//! The probes of a search that has not finished, so that the same command goes on where it was stopped.

use super::probe::Sighting;
use crate::files;
use anyhow::Result;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

pub struct Journal {
    path: PathBuf,
    sightings: BTreeMap<String, Sighting>,
}

impl Journal {
    /// `search` is everything that a probe's result depends on, apart from the build.
    pub fn open(folder: &Path, search: &str) -> Self {
        let path = folder.join(format!("journal-{}.json", files::short_hash(blake3::hash(search.as_bytes()))));
        // A journal that cannot be read only costs its probes.
        let sightings = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self { path, sightings: sightings.unwrap_or_default() }
    }

    /// The sighting under `key`, made now if it is not known, and whether it was known.
    pub fn recall_or(&mut self, key: String, probe: impl FnOnce() -> Result<Sighting>) -> Result<(Sighting, bool)> {
        if let Some(known) = self.sightings.get(&key) {
            return Ok((known.clone(), true));
        }
        let sighting = probe()?;
        self.sightings.insert(key, sighting.clone());
        files::write(&self.path, serde_json::to_vec(&self.sightings)?)?;
        Ok((sighting, false))
    }

    /// Once a search has ended, asking again probes again.
    pub fn discard(&self) -> Result<()> {
        files::remove(&self.path)
    }
}
