//! Compiled code that is in memory, and the table through which optimized code is found.

use crate::{
    Error,
    context::Cpu,
    interpreter::Stop,
    plan::{Piece, Plan},
    runtime::{Shared, chunk_start, helper},
    translate::{self, ENTRY},
};
use cellrig_jit::{Arena, Blob, Loaded, Recipe};
use memmap2::{MmapMut, MmapOptions};
use rustc_hash::FxHashMap;
use std::{fs::File, io::Write, ops::Range, rc::Rc};

pub struct BaselineUnit {
    code: Loaded,
    /// Ascending, as the unit numbers them.
    pub entries: Vec<u32>,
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
    pub units: FxHashMap<u32, BaselineUnit>,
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

    /// Drops the code that was made from a range. Every thread then abandons its host frames.
    pub fn forget(&mut self, range: &Range<u32>) {
        let touched = |chunk: u32| (chunk_start(range.start)..range.end).contains(&chunk);
        self.shared.epoch.update(|epoch| epoch + 1);
        // SAFETY: the epoch has just changed.
        unsafe { self.shared.chunks.forget(touched) };
        self.units.retain(|&start, _| !touched(start));
        let dropped = self.regions.extract_if(|_, region| overlap(&region.span, range)).map(|(entry, _)| entry);
        for entry in dropped.collect::<Vec<_>>() {
            *self.slot(entry) = self.cpu.bridge;
        }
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

pub fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}
