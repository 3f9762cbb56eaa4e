//! The executable and its PRX modules in memory, and the links between them and the system libraries.

mod loading;
mod missing;
pub mod prx;
mod stubs;

use cellrig_loader::{CodeMap, Export, Image, ImportKind, Module, Patches, Problem, Relocation};
use cellrig_memory::PAGE_SIZE;
use cellrig_ppu::Code;
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, path::Path, rc::Rc, sync::Arc};

use crate::prelude::*;
use stubs::MAX_IMPORTS;

/// The executable's id among the modules.
const EXECUTABLE: u32 = 0;
/// Of all modules together. A guest can register libraries of its own making without end.
const MAX_EXPORTS: usize = 1 << 19;
/// The work of offering one export, or of linking one import.
const LINK_WORK: u64 = 64;

#[derive(Default)]
pub struct Modules {
    pub stubs: stubs::Stubs,
    pub missing: missing::MissingVariables,
    loaded: BTreeMap<u32, Rc<Module>>,
    /// What guest code offers, by library and id. It takes the place of a system library's function.
    exports: FxHashMap<(Arc<str>, u32), u32>,
}

impl Modules {
    pub fn executable(&self) -> &Module {
        &self.loaded[&EXECUTABLE]
    }

    pub fn all(&self) -> impl Iterator<Item = &Module> {
        self.loaded.values().map(Rc::as_ref)
    }
}

impl System {
    pub(crate) fn load_executable(&mut self, image: &Image) -> CellResult {
        let path = self.title.executable.clone();
        let module = self.in_file(&path, image.load(&self.memory, 0))?;
        let pages = image.pages(0);
        for run in &pages {
            self.space.free.take_at(run.start, run.end - run.start).ok_or(ENOMEM)?;
        }
        self.space.charge_executable(pages.iter().map(|run| run.end - run.start).sum());
        if !self.options.patches.is_empty() {
            let key = self.in_file(&path, image.patch_key())?;
            let apply = |file: &std::path::PathBuf| Patches::apply_file(file, &key, &module, &self.memory);
            self.host(self.options.patches.iter().try_for_each(apply))?;
        }
        self.map_stubs()?;
        self.offer(&module.exports)?;
        self.add_module(EXECUTABLE, image, module, &path)
    }

    /// Links and protects a module that has been loaded, and tells the PPU of its code.
    fn add_module(&mut self, id: u32, image: &Image, module: Module, path: &Path) -> CellResult {
        self.link(&module).or_else(|failure| match failure {
            Failure::BadPointer(error) => self.in_file(path, Err(error.into())),
            ENOMEM => self.in_file(path, Err(Problem::Malformed(format!("it imports over {MAX_IMPORTS} functions")))),
            _ => Err(failure),
        })?;
        self.in_file(path, module.protect(&self.memory))?;
        let CodeMap { ranges, functions, data } = image.code_map(&self.memory, &module);
        // Code that can reach a raw SPU's registers is compiled differently, and had better be from the start.
        if self.ppu.add_code(Code { ranges, functions, data }).contains(&crate::spu::raw::CREATE) {
            self.ppu.enable_devices();
        }
        self.modules.loaded.insert(id, Rc::new(module));
        Ok(())
    }

    /// Makes exports available to every module.
    fn offer(&mut self, exports: &[Export]) -> CellResult {
        ensure(self.modules.exports.len() + exports.len() <= MAX_EXPORTS, ENOMEM)?;
        self.count_work(exports.len() as u64 * LINK_WORK);
        let named = exports.iter().filter(|export| !export.library.is_empty());
        self.modules.exports.extend(named.map(|export| ((export.library.clone(), export.id), export.address)));
        self.relink()
    }

    fn withdraw(&mut self, exports: &[Export]) -> CellResult {
        self.count_work(exports.len() as u64 * LINK_WORK);
        for export in exports {
            let key = (export.library.clone(), export.id);
            if self.modules.exports.get(&key) == Some(&export.address) {
                self.modules.exports.remove(&key);
            }
        }
        self.relink()
    }

    fn relink(&mut self) -> CellResult {
        let modules: Vec<_> = self.modules.loaded.values().cloned().collect();
        modules.iter().try_for_each(|module| self.link(module))
    }

    /// Points each import at a module's export, or else at a stub. One that nothing implements fails when
    /// it is used, since programs import whole libraries.
    fn link(&mut self, module: &Module) -> CellResult {
        for import in &module.imports {
            let export = self.modules.exports.get(&(import.library.clone(), import.id)).copied();
            match &import.kind {
                &ImportKind::Function { slot } => {
                    let target = export.or_else(|| self.modules.stubs.descriptor(&import.library, import.id));
                    self.bind(Relocation::word(slot), target.ok_or(ENOMEM)?)?;
                }
                ImportKind::Variable { uses } => {
                    let address = export.unwrap_or_else(|| self.modules.missing.address(&import.library, import.id));
                    uses.iter().try_for_each(|&place| self.bind(place, address))?;
                }
            }
        }
        Ok(())
    }

    /// Writes an address into a module, even into its code.
    fn bind(&mut self, place: Relocation, target: u32) -> CellResult {
        self.count_work(LINK_WORK);
        if self.memory.access(place.address) != Access::Read {
            return Ok(place.apply(&self.memory, target)?);
        }
        // Every module is linked again whenever one starts or stops, and writing to code discards its translation.
        if place.is_applied(&self.memory, target)? {
            return Ok(());
        }
        let page = place.address & !(PAGE_SIZE - 1);
        self.ppu.forget_code(page..page + PAGE_SIZE);
        self.host(self.memory.protect(page, PAGE_SIZE, Access::ReadWrite))?;
        let applied = place.apply(&self.memory, target);
        self.host(self.memory.protect(page, PAGE_SIZE, Access::Read))?;
        Ok(applied?)
    }

    /// A file that cannot be loaded is the user's to mend, so it ends the run.
    fn in_file<T>(&mut self, path: &Path, result: Result<T, Problem>) -> CellResult<T> {
        self.host(result.map_err(|problem| problem.in_file(path)))
    }
}
