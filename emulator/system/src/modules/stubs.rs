//! The guest code that imports point at: `sc; blr` for each, told apart by its address.

use cellrig_loader::PAGE_SIZE;
use cellrig_ppu::Code;
use rustc_hash::FxHashMap;
use std::sync::Arc;

use crate::{
    address_space::PROGRAMS,
    calls::{Call, find_import},
    prelude::*,
};

const STUB: [u32; 2] = [0x4400_0002, 0x4e80_0020];
/// Of a stub in the first page, and of its descriptor in the second.
const STUB_SIZE: u32 = 8;
const MAX_STUBS: u32 = PAGE_SIZE / STUB_SIZE;

pub struct Stub {
    pub library: Arc<str>,
    pub id: u32,
    pub call: Option<&'static Call>,
}

/// Stub 0 is where guest functions return to the system. The rest are handed out as they are imported.
#[derive(Default)]
pub struct Stubs {
    base: u32,
    stubs: Vec<Stub>,
    numbers: FxHashMap<(Arc<str>, u32), u32>,
    /// How many the PPU has been told of.
    announced: u32,
}

impl Stubs {
    #[inline]
    pub fn return_address(&self) -> u32 {
        self.base
    }

    pub fn contains(&self, address: u32) -> bool {
        address.wrapping_sub(self.base) < PAGE_SIZE
    }

    /// The stub whose `sc` comes just before `pc`.
    #[inline]
    pub fn called_from(&self, pc: u32) -> Option<&Stub> {
        self.stubs.get((pc.wrapping_sub(self.base + STUB_SIZE) / STUB_SIZE) as usize)
    }

    /// The descriptor of an import's stub, unless there are too many.
    pub fn descriptor(&mut self, library: &Arc<str>, id: u32) -> Option<u32> {
        let number = *self.numbers.entry((library.clone(), id)).or_insert_with(|| {
            self.stubs.push(Stub { library: library.clone(), id, call: find_import(library, id) });
            self.stubs.len() as u32
        });
        (number < MAX_STUBS).then(|| self.base + PAGE_SIZE + number * STUB_SIZE)
    }

    /// The stubs handed out since this was last asked.
    pub fn new_code(&mut self) -> Option<Code> {
        let numbers = self.announced..self.stubs.len() as u32 + 1;
        self.announced = numbers.end;
        let address = |number| self.base + number * STUB_SIZE;
        let ranges = Vec::from([address(numbers.start)..address(numbers.end)]);
        (!numbers.is_empty()).then(|| Code { ranges, functions: numbers.map(address).collect(), data: Vec::new() })
    }
}

impl System {
    /// A library function that the guest is given a pointer to, though it never imports it.
    pub(crate) fn own_function(&mut self, library: &str, name: &str) -> CellResult<Function> {
        let descriptor =
            self.modules.stubs.descriptor(&library.into(), cellrig_loader::import_id(name)).ok_or(ENOMEM)?;
        if let Some(code) = self.modules.stubs.new_code() {
            self.ppu.add_code(code);
        }
        Ok(Function::new(descriptor))
    }

    pub(super) fn map_stubs(&mut self) -> CellResult {
        let base = self.map(2 * PAGE_SIZE, PAGE_SIZE, PROGRAMS, None)?;
        let descriptors = (0..MAX_STUBS).map(|number| [base + number * STUB_SIZE, 0]);
        let words: Vec<_> = (0..MAX_STUBS).map(|_| STUB).chain(descriptors).map(|pair| pair.map(Be32::new)).collect();
        self.memory.write(base, words.as_bytes())?;
        self.modules.stubs.base = base;
        self.host(self.memory.protect(base, 2 * PAGE_SIZE, Access::Read))
    }
}
