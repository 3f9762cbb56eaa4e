//! Textures. Each is decoded once into the one layout that the sampler reads, and decoded again only
//! when its bytes change.

mod converter;
mod descriptor;
mod dxt;
mod format;
mod image;
mod layout;

pub use descriptor::Unit;

use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};

use crate::{Fault, guest::Guest};
use layout::Texture;

/// Past this many bytes of copies and images, the textures that were used longest ago go.
const BUDGET: usize = 384 << 20;

/// An `ImageHeader`, then the levels.
pub type Image = Arc<Vec<u32>>;

struct Entry {
    source: Vec<u8>,
    image: Image,
    /// When `source` was last seen to equal guest memory, by the guest's clock of writes.
    checked: u64,
}

impl Entry {
    fn size(&self) -> usize {
        self.source.len() + 4 * self.image.len()
    }
}

#[derive(Default)]
pub struct Textures {
    entries: FxHashMap<(u32, Texture), Entry>,
    size: usize,
}

impl Textures {
    /// Also says whether the image is new.
    pub fn image(&mut self, guest: &Guest, texture: &Texture, range: &Range<u32>) -> Result<(Image, bool), Fault> {
        let key = (range.start, *texture);
        if let Some(entry) = self.entries.get_mut(&key)
            && (guest.unchanged_since(entry.checked, range) || entry.source == guest.mirrored(range)?)
        {
            entry.checked = guest.clock();
            return Ok((entry.image.clone(), false));
        }
        let source = guest.mirrored(range)?;
        // A changed texture's buffers are reused, unless a draw that is not finished still reads its image.
        let (mut copy, mut words) = self.entries.remove(&key).map_or_else(Default::default, |stale| {
            self.size -= stale.size();
            (stale.source, Arc::into_inner(stale.image).unwrap_or_default())
        });
        source.clone_into(&mut copy);
        image::decode(texture, source, &mut words);
        let entry = Entry { source: copy, image: Arc::new(words), checked: guest.clock() };
        self.size += entry.size();
        if self.size > BUDGET {
            self.evict();
        }
        Ok((self.entries.entry(key).or_insert(entry).image.clone(), true))
    }

    fn evict(&mut self) {
        let mut by_age: Vec<_> = self.entries.iter().map(|(key, entry)| (entry.checked, *key)).collect();
        by_age.sort_unstable_by_key(|(checked, _)| std::cmp::Reverse(*checked));
        while self.size > BUDGET / 2
            && let Some(entry) = by_age.pop().and_then(|(_, key)| self.entries.remove(&key))
        {
            self.size -= entry.size();
        }
    }
}
