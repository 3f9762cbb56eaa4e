//! The guest code that imports point at. It is one `sc; blr` for nearly all, so it is the same whatever has
//! been loaded. A caller sets r2 from the import's descriptor, and that holds the import's number.

use cellrig_loader::{PAGE_SIZE, import_id};
use cellrig_ppu::Code;
use rustc_hash::FxHashMap;
use std::sync::Arc;

use crate::{
    address_space::PROGRAMS,
    calls::{Call, find_import},
    kernel::lwmutex::SHORTCUTS,
    prelude::*,
};

const STUB: [u32; 2] = [0x4400_0002, 0x4e80_0020];
/// Of a stub in the first page, and of a descriptor in the second.
const SIZE: u32 = 8;
pub const MAX_IMPORTS: u32 = PAGE_SIZE / SIZE;

pub struct Stub {
    pub library: Arc<str>,
    pub id: u32,
    pub call: Option<&'static Call>,
}

/// At the base is the stub to which guest functions return. After it come the one that imports call, and
/// those that have a shortcut before them.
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

    #[inline]
    pub fn contains(&self, address: u32) -> bool {
        address.wrapping_sub(self.base) < PAGE_SIZE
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
        let mut descriptors: Vec<_> = (0..MAX_IMPORTS).map(|number| [base + SIZE, number].map(Be32::new)).collect();
        let (mut code, mut functions) = ([STUB, STUB].concat(), vec![base, base + SIZE]);
        for ((name, shortcut), [entry, _]) in SHORTCUTS.into_iter().zip(&mut descriptors) {
            self.own_function("sysPrxForUser", name)?;
            entry.set(base + 4 * code.len() as u32);
            functions.push(entry.get());
            code.extend([shortcut, &STUB].concat());
        }
        self.memory.write(base, code.iter().copied().map(Be32::new).collect::<Vec<_>>().as_bytes())?;
        self.memory.write(base + PAGE_SIZE, descriptors.as_bytes())?;
        self.modules.stubs.base = base;
        self.host(self.memory.protect(base, 2 * PAGE_SIZE, Access::Read))?;
        let ranges = std::iter::once(base..base + 4 * code.len() as u32).collect();
        self.ppu.add_code(Code { ranges, functions, data: Vec::new() });
        Ok(())
    }
}
