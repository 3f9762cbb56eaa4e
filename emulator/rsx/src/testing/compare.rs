//! Makes a draw interpreted and compiled, and compares every bit.

use cellrig_jit::Cache;
use cellrig_memory::MapError;
use std::{cell::RefCell, fmt, rc::Rc, sync::Arc};

use super::{
    Case, Channel,
    case::{DEPTH, PITCH, SURFACE_SIZE},
};
use crate::{Error, Options, Planted, ShaderEvent};

/// A case on which the engines disagree, made as small as it would go.
#[derive(Debug)]
pub struct Divergence {
    pub case: Case,
    pub difference: String,
    /// Its programs, decoded.
    pub listing: String,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "in the draw of seed {}, {}\nits programs shrink to:\n{}",
            self.case.seed, self.difference, self.listing
        )
    }
}

/// An interpreting and a compiling RSX, side by side.
pub struct Comparer {
    channels: [Channel; 2],
    listings: Rc<RefCell<Vec<String>>>,
}

impl Comparer {
    pub fn new(planted: Option<Planted>) -> Result<Self, MapError> {
        let cache = Arc::new(Cache::new(None, "v"));
        let mut channels =
            [Channel::new(Options::default())?, Channel::new(Options { cache: Some(cache), jobs: 1, planted })?];
        let listings = Rc::new(RefCell::new(Vec::new()));
        let seen = listings.clone();
        channels[0].rsx.watch_shaders(Box::new(move |event| {
            if let ShaderEvent::Met(unit) = event {
                seen.borrow_mut().push(unit.verified_listing());
            }
        }));
        Ok(Self { channels, listings })
    }

    /// The number of shaders that were compiled so far.
    pub fn compiled(&self) -> u64 {
        self.channels[1].rsx.statistics().shaders_compiled
    }

    /// The error is the host's or the generator's.
    pub fn check(&mut self, case: &Case) -> Result<Option<Divergence>, Error> {
        let Some(mut difference) = self.difference(case)? else { return Ok(None) };
        let (mut case, mut listing) = (case.clone(), self.listings.take());
        for index in 0..case.fragment.len() + case.vertex.len() {
            // Both kinds of instruction do nothing once their opcodes are zero.
            let mut smaller = case.clone();
            match index.checked_sub(case.fragment.len()) {
                Some(index) => smaller.vertex[index][1] &= !(0x1f << 22),
                None if case.fragment[index][2] >> 31 == 0 => smaller.fragment[index][0] &= !(0x3f << 24),
                None => continue,
            }
            if let Ok(Some(still)) = self.difference(&smaller) {
                (case, difference) = (smaller, still);
                let changed = self.listings.take();
                listing.retain(|old| changed.iter().all(|new| new.lines().next() != old.lines().next()));
                listing.extend(changed);
            }
        }
        Ok(Some(Divergence { case, difference, listing: listing.concat() }))
    }

    fn difference(&mut self, case: &Case) -> Result<Option<String>, Error> {
        self.listings.borrow_mut().clear();
        let [interpreted, compiled] = self.channels.each_mut().map(|channel| {
            case.submit(channel);
            channel.run()?;
            let counted = channel.memory.read_u32(crate::address::REPORTS + 8)?;
            Ok::<_, Error>((channel.load(0, (DEPTH + SURFACE_SIZE) as usize / 4), counted))
        });
        let ((interpreted, expected_count), (compiled, count)) = (interpreted?, compiled?);
        let differing = (0..).step_by(4).zip(interpreted.iter().zip(&compiled)).find(|(_, (a, b))| a != b);
        let pixels = differing.map(|(offset, (a, b)): (u32, _)| {
            let (surface, row, byte) = (offset / SURFACE_SIZE, offset % SURFACE_SIZE / PITCH, offset % PITCH);
            format!("surface {surface}, row {row}, byte {byte} is {a:#010x} interpreted and {b:#010x} compiled")
        });
        Ok(pixels.or_else(|| {
            (count != expected_count).then(|| format!("{expected_count} pixels pass interpreted and {count} compiled"))
        }))
    }
}
