//! Puts PRX modules into guest memory, and takes them out.

use cellrig_loader::{self as loader, Image, LoadError, PAGE_SIZE, Problem, import_id};
use std::{ops::Range, path::Path, rc::Rc};

use crate::{Error, Event, address_space::PROGRAMS, fs::GuestPath, prelude::*};

const UNSUPPORTED_TYPE: Failure = Failure::code(0x8001_1148);

/// A module goes where its file's name says, if that is free, and not after whatever was loaded before
/// it. So `compile` and every boot see it at one address, and share its compiled code.
const HOMES: Range<u32> = 0x1800_0000..PROGRAMS.end;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Loaded,
    Started,
    Stopped,
}

pub struct Prx {
    pub state: State,
    /// As the guest wrote it.
    pub path: Vec<u8>,
    pages: Range<u32>,
    payer: Option<u32>,
}

impl System {
    /// Loads the title's modules as a boot would, so that their code can be compiled with the rest.
    pub fn load_all_modules(&mut self) -> Result<(), Error> {
        for path in self.title.modules()? {
            match Image::open(&path) {
                Ok(image) => {
                    let loaded = self.load_prx(&image, &path, Vec::new(), None);
                    if loaded == Err(UNSUPPORTED_TYPE) {
                        return Err(Problem::Malformed("it is not a PRX module".into()).in_file(&path).into());
                    }
                    self.outside_a_call(loaded)?;
                }
                Err(error @ LoadError { problem: Problem::Encrypted, .. }) => {
                    self.emit(Event::Warning(&format!("not compiled: {error}")));
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub(super) fn load_prx_at(&mut self, path: Ptr<CStr>, payer: Option<u32>) -> CellResult<u32> {
        let path = self.path(path)?;
        if !path.is_firmware() {
            return self.load_prx_file(&path, payer);
        }
        // The firmware's libraries are built in, so its modules are empty. What they lack stops the run by name.
        let empty = Prx { state: State::Loaded, path: path.as_bytes().into(), pages: 0..0, payer };
        let id = self.objects.insert(Kind::Prx, empty)?;
        self.modules.loaded.insert(id, Rc::default());
        Ok(id)
    }

    pub(super) fn load_prx_by_fd(&mut self, fd: u32, offset: u64, payer: Option<u32>) -> CellResult<u32> {
        if offset != 0 {
            return Err(self.unsupported("loading a module from the middle of a file"));
        }
        let path = self.files.path_of(fd)?;
        self.load_prx_file(&path, payer)
    }

    pub(super) fn load_prx_list(
        &mut self,
        count: u32,
        paths: Ptr<Be32>,
        payer: Option<u32>,
        ids: Ptr<Be32>,
    ) -> CellResult {
        self.memory.check(ids.address(), count as usize * 4, Access::ReadWrite)?;
        let mut loaded = Vec::new();
        let result = (0..count).try_for_each(|index| {
            let path = Ptr::new(self.memory.get(paths.at(index))?.get());
            self.load_prx_at(path, payer).map(|id| loaded.push(Be32::new(id)))
        });
        match result {
            Ok(()) => Ok(self.memory.write(ids.address(), loaded.as_bytes())?),
            Err(_) => loaded.iter().try_for_each(|id| self.unload_prx(id.get())).and(result),
        }
    }

    fn load_prx_file(&mut self, path: &GuestPath, payer: Option<u32>) -> CellResult<u32> {
        let file = self.fs(|files| files.tree.file(path))?;
        let image = self.host(Image::open(&file))?;
        self.load_prx(&image, &file, path.as_bytes().into(), payer)
    }

    fn load_prx(&mut self, image: &Image, file: &Path, path: Vec<u8>, payer: Option<u32>) -> CellResult<u32> {
        ensure(image.kind == loader::Kind::Prx, UNSUPPORTED_TYPE)?;
        self.objects.ensure_room(Kind::Prx)?;
        let size = image.extent().next_multiple_of(PAGE_SIZE);
        ensure(size <= self.budget(payer)?.left(), ENOMEM)?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let home = HOMES.start + import_id(&name) % (HOMES.end - HOMES.start);
        let free = &mut self.space.free;
        let base = free.take(size, PAGE_SIZE, home..HOMES.end).or_else(|| free.take(size, PAGE_SIZE, PROGRAMS));
        let base = base.ok_or(ENOMEM)?;
        self.budget(payer)?.spend(size)?;
        self.count_bytes(size.into());
        let module = self.in_file(file, image.load(&self.memory, base))?;
        let id = self.objects.insert(Kind::Prx, Prx { state: State::Loaded, path, pages: base..base + size, payer })?;
        self.add_module(id, image, module, file)?;
        Ok(id)
    }

    pub(super) fn unload_prx(&mut self, id: u32) -> CellResult {
        let Prx { pages, payer, .. } = self.objects.remove(id)?;
        self.modules.loaded.remove(&id);
        if pages.is_empty() { Ok(()) } else { self.unmap(pages.start, pages.end - pages.start, payer) }
    }
}
