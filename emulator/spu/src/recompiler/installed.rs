//! Loaded units, and which of them one SPU's local store currently holds.

use cellrig_jit::Loaded;
use std::{cell::Cell, rc::Rc};

use super::{entry::FUNCTION, layout::Layout, unit::Unit};
use crate::local_store::{LocalStore, SIZE};

pub struct Compiled {
    pub unit: Unit,
    pub entries: Vec<u32>,
    /// The unit's runs as local store holds them.
    bytes: Vec<(u32, Vec<u8>)>,
    code: Loaded,
    /// Its guards fail too often, so it is not installed again.
    pub retired: Cell<bool>,
}

impl Compiled {
    pub fn new(unit: Unit, layout: &Layout, code: Loaded) -> Self {
        let mirrored = |words: &[u32]| words.iter().rev().flat_map(|word| word.to_le_bytes()).collect();
        let bytes = unit.runs.iter().map(|(address, words)| (*address, mirrored(words))).collect();
        Self { unit, entries: layout.entries.iter().copied().collect(), bytes, code, retired: Cell::new(false) }
    }

    pub fn is_valid_in(&self, store: &LocalStore) -> bool {
        !self.retired.get() && self.bytes.iter().all(|(address, bytes)| store.holds_mirrored(*address, bytes))
    }

    pub fn covers(&self, pc: u32) -> bool {
        self.bytes.iter().any(|(address, bytes)| (pc.wrapping_sub(*address) as usize) < bytes.len())
    }

    fn mark(&self, store: &mut LocalStore) {
        self.bytes.iter().for_each(|(address, bytes)| store.mark_compiled(*address, bytes.len()));
    }
}

#[derive(Default)]
pub struct Installed {
    /// For each word of local store, the function that can be entered there, or zero. Empty until needed.
    table: Vec<usize>,
    units: Vec<Rc<Compiled>>,
}

impl Installed {
    pub fn table(&self) -> &[usize] {
        &self.table
    }

    pub fn units(&self) -> &[Rc<Compiled>] {
        &self.units
    }

    /// Takes those of its entries that are free.
    pub fn install(&mut self, compiled: &Rc<Compiled>, store: &mut LocalStore) {
        if self.table.is_empty() {
            self.table = vec![0; SIZE as usize / 4];
        }
        let function = compiled.code.address(FUNCTION);
        for &entry in &compiled.entries {
            let slot = &mut self.table[entry as usize / 4];
            *slot = if *slot == 0 { function } else { *slot };
        }
        if !self.units.iter().any(|other| Rc::ptr_eq(other, compiled)) {
            compiled.mark(store);
            self.units.push(compiled.clone());
        }
    }

    /// Drops the units whose instructions have been replaced.
    pub fn review(&mut self, store: &mut LocalStore) {
        store.suspect = false;
        let before = self.units.len();
        for stale in self.units.extract_if(.., |compiled| !compiled.is_valid_in(store)) {
            let function = stale.code.address(FUNCTION);
            for &entry in &stale.entries {
                let slot = &mut self.table[entry as usize / 4];
                *slot = if *slot == function { 0 } else { *slot };
            }
        }
        if self.units.len() < before {
            store.clear_marks();
            self.units.iter().for_each(|compiled| compiled.mark(store));
        }
    }
}
