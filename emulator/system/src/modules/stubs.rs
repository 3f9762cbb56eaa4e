//! The guest code that imports point at. It is one `sc; blr` for all of them, so it is the same whatever has
//! been loaded. A caller sets r2 from the import's descriptor, and that holds the import's number.

use cellrig_loader::{PAGE_SIZE, import_id};
use cellrig_ppu::Code;
use rustc_hash::FxHashMap;
use std::sync::Arc;

use crate::{
    address_space::PROGRAMS,
    calls::{Call, find_import},
    prelude::*,
};

const STUB: [u32; 2] = [0x4400_0002, 0x4e80_0020];
/// Of a stub in the first page, and of a descriptor in the second.
const SIZE: u32 = 8;
const MAX_IMPORTS: u32 = PAGE_SIZE / SIZE;

pub struct Stub {
    pub library: Arc<str>,
    pub id: u32,
    pub call: Option<&'static Call>,
}

/// At the base is the stub to which guest functions return, and after that the one that imports call.
#[derive(Default)]
pub struct Stubs {
    base: u32,
    stubs: Vec<Stub>,
    numbers: FxHashMap<(Arc<str>, u32), u32>,
}

impl Stubs {
    #[inline]
    pub fn return_address(&self) -> u32 {
        self.base
    }

    pub fn contains(&self, address: u32) -> bool {
        address.wrapping_sub(self.base) < 2 * SIZE
    }

    /// Whether the `sc` just before `pc` is the one that imports call.
    #[inline]
    pub fn is_import(&self, pc: u32) -> bool {
        pc == self.base + SIZE + 4
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<&Stub> {
        self.stubs.get(number as usize)
    }

    /// The descriptor of an import, unless there are too many.
    pub fn descriptor(&mut self, library: &Arc<str>, id: u32) -> Option<u32> {
        let number = *self.numbers.entry((library.clone(), id)).or_insert_with(|| {
            self.stubs.push(Stub { library: library.clone(), id, call: find_import(library, id) });
            self.stubs.len() as u32 - 1
        });
        (number < MAX_IMPORTS).then(|| self.base + PAGE_SIZE + number * SIZE)
    }
}

impl System {
    /// A library function that the guest is given a pointer to, though it never imports it.
    pub(crate) fn own_function(&mut self, library: &str, name: &str) -> CellResult<Function> {
        self.modules.stubs.descriptor(&library.into(), import_id(name)).map(Function::new).ok_or(ENOMEM)
    }

    pub(super) fn map_stubs(&mut self) -> CellResult {
        let base = self.map(2 * PAGE_SIZE, PAGE_SIZE, PROGRAMS, None)?;
        let descriptors: Vec<_> = (0..MAX_IMPORTS).map(|number| [base + SIZE, number].map(Be32::new)).collect();
        self.memory.put(Ptr::new(base), [STUB.map(Be32::new); 2])?;
        self.memory.write(base + PAGE_SIZE, descriptors.as_bytes())?;
        self.modules.stubs.base = base;
        self.host(self.memory.protect(base, 2 * PAGE_SIZE, Access::Read))?;
        let ranges = std::iter::once(base..base + 2 * SIZE).collect();
        self.ppu.add_code(Code { ranges, functions: vec![base, base + SIZE], data: Vec::new() });
        Ok(())
    }
}
