//! Compiles programs before they run.

use cellrig_jit::Key;
use rayon::{ThreadPoolBuilder, prelude::*};
use rustc_hash::FxHashSet;

use super::{Recompiler, Unit, statistics::obtain};
use crate::{Error, Image, LocalStore};

impl Recompiler {
    pub fn precompile(&mut self, images: &[Image], jobs: usize, digest: &mut blake3::Hasher) -> Result<(), Error> {
        let (mut units, mut keys) = (Vec::new(), FxHashSet::default());
        for image in images {
            units.extend(baseline_units(image)?.into_iter().filter(|unit| keys.insert(Key::of(unit))));
        }
        if units.is_empty() {
            return Ok(());
        }
        let pool = ThreadPoolBuilder::new().num_threads(jobs.max(1)).build();
        let pool = pool.map_err(std::io::Error::other).map_err(Error::host("a compile thread"))?;
        let cache = &self.cache;
        let compile = |unit| obtain(cache, unit).map(|(blob, cost)| (blob.digest(), cost));
        for (code, cost) in pool.install(|| units.par_iter().map(compile).collect::<Result<Vec<_>, _>>())? {
            digest.update(code.as_bytes());
            self.statistics.add(&cost);
        }
        Ok(())
    }
}

/// The units that can be reached from an image's entry.
fn baseline_units(image: &Image) -> Result<Vec<Unit>, Error> {
    let mut store = LocalStore::private().map_err(Error::host("a local store"))?;
    store.load(image);
    let (mut units, mut seen, mut queue) = (Vec::new(), FxHashSet::default(), vec![image.entry()]);
    while let Some(pc) = queue.pop() {
        let Some(unit) = seen.insert(pc).then(|| Unit::around(&store, pc)).flatten() else { continue };
        seen.extend(unit.instructions().map(|(at, _)| at));
        queue.extend(unit.successors().filter(|at| !seen.contains(at)));
        units.push(unit);
    }
    Ok(units)
}
