//! Compiled code that is in memory, and the table through which optimized code is found.

use crate::{
    Error,
    analysis::overlap,
    context::Cpu,
    interpreter::Stop,
    plan::{Piece, Plan},
    runtime::{Shared, Way, chunk_starts, helper},
    translate::{self, ENTRY},
};
use cellrig_jit::{Arena, Blob, Loaded, Recipe};
use memmap2::{MmapMut, MmapOptions};
use rustc_hash::FxHashMap;
use std::{fs::File, io::Write, ops::Range, rc::Rc};

struct BaselineUnit {
    code: Loaded,
    /// Ascending, as the unit numbers them.
    entries: Vec<u32>,
}

struct OptimizedRegion {
    code: Loaded,
    /// The guest addresses that it was made from lie within this.
    span: Range<u32>,
}

pub struct Installed {
    cpu: Cpu,
    shared: Rc<Shared>,
    arena: Arena,
    /// A word for each guest word. Only pages that are written cost memory.
    table: MmapMut,
    glue: Option<Loaded>,
    units: FxHashMap<u32, BaselineUnit>,
    regions: FxHashMap<u32, OptimizedRegion>,
    perf_map: Option<File>,
}

impl Installed {
    pub fn new(mut cpu: Cpu, shared: Rc<Shared>, code_limit: usize, perf_map: bool) -> Result<Self, Error> {
        let table = MmapOptions::new().len(size_of::<usize>() << 30).no_reserve_swap().map_anon();
        let mut table = table.map_err(Error::host("the table of code"))?;
        cpu.entries = table.as_mut_ptr().cast();
        // `perf` looks for the file at this path and no other. Anybody could have left a link there.
        let perf_map = perf_map.then(|| {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            _ = std::fs::remove_file(&path);
            File::create_new(path)
        });
        let perf_map = perf_map.transpose().map_err(Error::host("the perf map"))?;
        let (arena, units, regions) = (Arena::with_limit(code_limit), FxHashMap::default(), FxHashMap::default());
        let mut installed = Self { cpu, shared: shared.clone(), arena, table, glue: None, units, regions, perf_map };
        shared.breakpoints.iter().for_each(|&address| *installed.slot(address) = Stop::Breakpoint as usize);
        Ok(installed)
    }

    pub fn has_glue(&self) -> bool {
        self.glue.is_some()
    }

    pub fn has_unit(&self, start: u32) -> bool {
        self.units.contains_key(&start)
    }

    /// The way into the unit at `start`, if that is installed and has an entry at `pc`.
    pub fn way_in(&self, start: u32, pc: u32) -> Option<Way> {
        self.units.get(&start)?.entries.binary_search(&pc).ok().map(|entry| Way::Baseline(entry as u16))
    }

    pub fn has_region(&self, entry: u32) -> bool {
        self.regions.contains_key(&entry)
    }

    /// Makes code reachable. Optimized code needs the glue first.
    pub fn install(&mut self, plan: &Plan, blob: Blob) -> Result<(), Error> {
        let in_glue = |name: &str| Some(self.glue.as_ref()?.address(name.strip_prefix(translate::IN_GLUE)?));
        let code = self.arena.load(blob, |name| helper(name).or_else(|| in_glue(name)))?;
        if let Some(file) = &mut self.perf_map {
            let line = format!("{:x} {:x} ppu-{}\n", code.range().start, code.range().len(), plan.label());
            file.write_all(line.as_bytes()).map_err(Error::host("the perf map"))?;
        }
        match &plan.0 {
            Piece::Glue => {
                [self.cpu.enter, self.cpu.bridge, self.cpu.pause] = translate::GLUE.map(|name| code.address(name));
                self.glue = Some(code);
            }
            Piece::Baseline(unit) => {
                // No thread is ever suspended inside a baseline unit, so an earlier one can go at once.
                let chunk = self.shared.chunks.at(unit.start);
                chunk.forget_ways();
                chunk.baseline.set(code.address(ENTRY));
                self.units.insert(unit.start, BaselineUnit { code, entries: unit.entries().collect() });
            }
            Piece::Optimized(region) if self.has_region(region.entry()) => {}
            Piece::Optimized(region) => {
                let bridge = self.cpu.bridge;
                for &exit in &region.exits {
                    let slot = self.slot(exit);
                    *slot = if *slot == 0 { bridge } else { *slot };
                }
                *self.slot(region.entry()) = code.address(ENTRY);
                self.regions.insert(region.entry(), OptimizedRegion { code, span: region.span() });
            }
        }
        Ok(())
    }

    /// Drops the code that was made from a range, and returns the entries of the regions among it. If there
    /// was any, every thread abandons its host frames. Mostly there is none: the guest is freeing data.
    pub fn forget(&mut self, range: &Range<u32>) -> Vec<u32> {
        // SAFETY: if a chunk is dropped, the epoch changes below.
        let had_chunks = unsafe { self.shared.chunks.forget(range) };
        if had_chunks {
            self.units.retain(|start, _| !chunk_starts(range).contains(start));
        }
        let regions = self.regions.extract_if(|_, region| overlap(&region.span, range));
        let entries: Vec<_> = regions.map(|(entry, _)| entry).collect();
        for &entry in &entries {
            *self.slot(entry) = self.cpu.bridge;
            self.shared.chunks.at(entry).set_way(entry, Way::Unknown);
        }
        if had_chunks || !entries.is_empty() {
            self.shared.epoch.update(|epoch| epoch + 1);
        }
        entries
    }

    /// For an access in compiled code: its guest address, and the instructions before it that are not yet charged.
    pub fn site(&self, host_pc: usize) -> Option<(u32, u32)> {
        let mut code =
            self.units.values().map(|unit| &unit.code).chain(self.regions.values().map(|region| &region.code));
        code.find(|code| code.range().contains(&host_pc))?.site(host_pc).map(translate::read_site)
    }

    fn slot(&mut self, address: u32) -> &mut usize {
        // SAFETY: the mapping is aligned and has a word for every guest word.
        unsafe { &mut *self.table.as_mut_ptr().cast::<usize>().add(address as usize / 4) }
    }
}
