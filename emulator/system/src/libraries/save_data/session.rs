//! One save or load: the title chooses a save, is shown its status, and then asks for one file at a time.

use cellrig_loader::Sfo;
use cellrig_memory::Plain;

use super::{
    BAD_PARAMETER, BROKEN, Choice, FAILED, NAME_SIZE, REFUSED_BY_CALLBACK,
    description::{NORMAL, PROTECTED, describe, kind_of, menu_file, redescribe, set_protected},
    menu::under_the_cursor,
    records::*,
};
use crate::{
    fs::{CREATE, FREE_KIB, GuestPath, SAVES, WRITE_ONLY},
    libraries::{content::SFO_NAME, sysutil::is_plain_name},
    prelude::*,
};

const READ: u32 = 0;
const WRITE: u32 = 1;
const DELETE: u32 = 2;
const WRITE_KEEPING_THE_REST: u32 = 3;
/// The modes from this one on start a save afresh.
const RECREATE: u32 = 2;
const LAST_MODE: u32 = 3;

/// A callback's verdicts. The five below 0 are its reasons for refusing.
const GO_ON: i32 = 0;
const FINISHED: i32 = 1;
const FINISHED_QUIETLY: i32 = 2;
const LAST_REFUSAL: i32 = -5;

/// Of a file's name, with its NUL.
const FILE_NAME_SIZE: u32 = 13;

/// What the console's own files add to a save, in KiB.
const SYSTEM_SIZE: u32 = 35;

pub struct Session {
    pub may_write: bool,
    pub buffers: Buffers,
    pub user_data: Be32,
}

impl Session {
    pub fn run(mut self, system: &mut System, choice: Choice, status: Function, file: Option<Function>) -> CellResult {
        let name = match choice {
            Choice::Named(name) => Some(system.text(name, NAME_SIZE)?),
            Choice::FromList(settings, choose) => {
                let listing = self.list_saves(system, settings)?;
                let read_name =
                    |system: &mut System, [name, ..]: [Be32; 3]| system.text(Ptr::new(name.get()), NAME_SIZE);
                self.ask(system, choose.ok_or(BAD_PARAMETER)?, listing, read_name)?
            }
            Choice::FromMenu(settings, offer) => {
                let listing = self.list_saves(system, settings)?;
                self.ask(system, offer.ok_or(BAD_PARAMETER)?, listing, under_the_cursor)?
            }
        };
        let Some(name) = name else { return Ok(()) };
        ensure(name.len() < NAME_SIZE as usize && is_plain_name(&name), BAD_PARAMETER)?;
        let folder = GuestPath::fixed(SAVES).child(&name)?;
        let (Some(mut sfo), Some(file)) = (self.show_status(system, &folder, status)?, file) else { return Ok(()) };
        let (mut done, may_write) = (Some(0), self.may_write);
        while let Some(size) = done {
            let last: [Be32; 17] = std::array::from_fn(|index| if index == 0 { size } else { 0 }.into());
            done = self.ask(system, file, last, |system, request: FileRequest| {
                ensure(may_write || request.operation == READ, BAD_PARAMETER)?;
                serve(system, &folder, &mut sfo, request)
            })?;
        }
        Ok(())
    }

    /// Acts on a callback's answer, unless it says that it has finished.
    fn ask<A: Plain, T>(
        &mut self,
        system: &mut System,
        callback: Function,
        question: impl Plain,
        act: impl FnOnce(&mut System, A) -> CellResult<T>,
    ) -> CellResult<Option<T>> {
        let result = CallbackResult { user_data: self.user_data, ..CallbackResult::new_zeroed() };
        system.ask(callback, result, question, |system, result, answer| {
            self.user_data = result.user_data;
            match result.verdict.get() as i32 {
                GO_ON => act(system, answer).map(Some),
                FINISHED | FINISHED_QUIETLY => Ok(None),
                LAST_REFUSAL..GO_ON => Err(REFUSED_BY_CALLBACK),
                _ => Err(BAD_PARAMETER),
            }
        })
    }

    fn list<T: Plain>(&self, system: &System, entries: &[T], most: Be32) -> CellResult<Listing> {
        let listed = &entries[..entries.len().min(most.get() as usize)];
        ensure(most.get() as usize * size_of::<T>() <= self.buffers.size.get() as usize, BAD_PARAMETER)?;
        system.memory.write(self.buffers.address.get(), listed.as_bytes())?;
        let [total, listed] = [entries, listed].map(|it| Be32::new(it.len() as u32));
        Ok(Listing { total, listed, entries: self.buffers.address, _reserved: [0; 64] })
    }

    fn list_saves(&self, system: &mut System, settings: Ptr<ListSettings>) -> CellResult<Listing> {
        let ListSettings { by_subtitle, ascending, prefixes } = system.memory.get(settings)?;
        ensure(by_subtitle <= 1 && ascending <= 1, BAD_PARAMETER)?;
        let (prefixes, root) = (system.text(Ptr::new(prefixes.get()), 256)?, GuestPath::fixed(SAVES));
        let mut saves = Vec::new();
        for entry in system.fs(|files| files.tree.list(&root))? {
            if prefixes.split(|&byte| byte == b'|').any(|prefix| entry.name.starts_with(prefix))
                && let Ok(Some(sfo)) = system.read_sfo(&root.child(&entry.name)?, BROKEN)
            {
                let Description { subtitle, tag, .. } = describe(&sfo);
                let rank = (Some(subtitle).filter(|_| by_subtitle == 1), entry.status.modified);
                saves.push((rank, ListedSave { name: padded(&entry.name), tag, _reserved: [0; 8] }));
            }
        }
        saves.sort_by(|a, b| if ascending == 1 { a.0.cmp(&b.0) } else { b.0.cmp(&a.0) });
        let saves: Vec<_> = saves.into_iter().map(|(_, save)| save).collect();
        self.list(system, &saves, self.buffers.most_folders)
    }

    /// Returns the save's description if the title wants to go on to its files.
    fn show_status(&mut self, system: &mut System, folder: &GuestPath, callback: Function) -> CellResult<Option<Sfo>> {
        let old = system.read_sfo(folder, BROKEN)?;
        let (is_new, may_write, mut sfo) = (old.is_none(), self.may_write, old.unwrap_or_default());
        let (mut files, mut status) = (Vec::new(), Status::new_zeroed());
        if !is_new {
            let entries = system.fs(|files| files.tree.list(folder))?.into_iter();
            files.extend(entries.filter(|entry| entry.name != SFO_NAME).map(|entry| ListedFile {
                kind: kind_of(&sfo, &entry.name).into(),
                _padding: Be32::ZERO,
                size: entry.status.size.into(),
                dates: [entry.status.modified.into(); 3],
                name: padded(&entry.name),
            }));
            status.dates = [system.fs(|files| files.tree.status(folder))?.modified.into(); 3];
            status.size.set(SYSTEM_SIZE + files.iter().map(|file| file.size.get().div_ceil(1024) as u32).sum::<u32>());
        }
        (status.free, status.system_size) = (FREE_KIB.into(), SYSTEM_SIZE.into());
        (status.is_new, status.name, status.description) =
            (u32::from(is_new).into(), padded(folder.name()), describe(&sfo));
        status.files = self.list(system, &files, self.buffers.most_files)?;
        self.ask(system, callback, status, |system, [description, mode, _]: [Be32; 3]| {
            let mode = mode.get() & 0xffff;
            ensure(mode <= LAST_MODE, BAD_PARAMETER)?;
            if !may_write {
                return Ok(sfo);
            }
            let is_fresh = is_new || mode >= RECREATE;
            if is_fresh || description != 0 {
                redescribe(&mut sfo, folder.name(), system.memory.get(Ptr::new(description.get()))?);
            }
            if is_fresh {
                system.fs(|files| if is_new { files.tree.make_folder(folder) } else { files.tree.empty(folder) })?;
            }
            let seconds = system.date() / 1_000_000;
            system.fs(|files| files.tree.attributes_mut(folder).map(|set| set.dates = Some([seconds; 2])))?;
            system.write_sfo(folder, &sfo).map(|()| sfo)
        })
    }
}

/// Carries out a request, and returns the bytes that it moved.
fn serve(system: &mut System, folder: &GuestPath, sfo: &mut Sfo, request: FileRequest) -> CellResult<u32> {
    let name = match request.kind.get() {
        PROTECTED | NORMAL => system.text(Ptr::new(request.name.get()), FILE_NAME_SIZE)?,
        kind => menu_file(kind).ok_or(BAD_PARAMETER)?.to_vec(),
    };
    ensure(name.len() < FILE_NAME_SIZE as usize && name != SFO_NAME, BAD_PARAMETER)?;
    let path = folder.child(&name).map_err(|_| BAD_PARAMETER)?;
    let (operation, buffer, memory) = (request.operation.get(), request.buffer.get(), system.memory.clone());
    let (offset, size) = (u64::from(request.offset.get()), u64::from(request.size.get()));
    ensure(
        operation == DELETE || (operation <= WRITE_KEEPING_THE_REST && request.size <= request.buffer_size),
        BAD_PARAMETER,
    )?;
    let moved = system.fs(|files| match operation {
        READ => files.with_file(&path, 0, |files, fd| files.read(fd, Some(offset), &memory, buffer, size)),
        DELETE => files.tree.remove(&path).map(|()| 0),
        _ => files.with_file(&path, WRITE_ONLY | CREATE, |files, fd| {
            files.write(fd, Some(offset), &memory, buffer, size)?;
            if operation == WRITE { files.resize(fd, offset + size) } else { Ok(()) }.map(|()| size)
        }),
    });
    let moved = moved.map_err(|failure| failure.or(FAILED))?;
    if operation != READ {
        set_protected(sfo, &name, operation != DELETE && request.kind == PROTECTED);
        system.write_sfo(folder, sfo)?;
    }
    Ok(moved as u32)
}
