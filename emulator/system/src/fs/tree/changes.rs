//! Changes to the tree. They land in storage, or else hide something of the title's.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{Attributes, GAMES, Tree, at, from_root, is_writable};
use crate::{
    fs::{FsResult, GuestPath},
    prelude::*,
};

/// Empty files and folders take none of the free space, but each takes room on the host.
const MAX_ADDED: u32 = 1 << 16;

impl Tree {
    /// The host's path to a file that is to be written. One of the title's is copied first, if `keep`.
    pub fn writable_file(&mut self, path: &GuestPath, keep: bool) -> FsResult<PathBuf> {
        let host = self.make_room(path)?;
        if let (None, Some(original), true) = (self.in_storage(path), self.in_title(path), keep) {
            // Not `fs::copy`, which would carry a read-only mode over.
            let mut original = at(&original, fs::File::open(&original))?;
            at(&host, fs::File::create(&host).and_then(|mut copy| io::copy(&mut original, &mut copy)))?;
        }
        Ok(host)
    }

    pub fn make_folder(&mut self, path: &GuestPath) -> FsResult {
        ensure(!self.exists(path), EEXIST)?;
        let host = self.make_room(path)?;
        at(&host, fs::create_dir(&host))
    }

    pub fn link(&mut self, existing: &GuestPath, new: &GuestPath) -> FsResult {
        self.file(existing)?;
        self.check_second_name(existing, new)?;
        let (file, link) = (self.writable_file(existing, true)?, self.make_room(new)?);
        at(&link, fs::hard_link(file, &link))
    }

    /// The mode and dates of a file or folder, to be changed.
    pub fn attributes_mut(&mut self, path: &GuestPath) -> FsResult<&mut Attributes> {
        self.status(path)?;
        self.check_writable(path)?;
        Ok(self.attributes.entry(path.clone()).or_default())
    }

    /// Removes a file, or a folder with all that is in it.
    pub fn remove(&mut self, path: &GuestPath) -> FsResult {
        self.status(path)?;
        ensure(!self.standard.contains(path), EPERM)?;
        let (host, removed) = (self.make_room(path)?, self.walk(path)?.len());
        if self.in_storage(path).is_some() {
            at(&host, if host.is_dir() { fs::remove_dir_all(&host) } else { fs::remove_file(&host) })?;
        }
        self.added = self.added.saturating_sub(removed as u32);
        self.forget(path);
        Ok(())
    }

    /// Removes all that is in a folder.
    pub fn empty(&mut self, folder: &GuestPath) -> FsResult {
        self.list(folder)?.iter().try_for_each(|entry| self.remove(&folder.child(&entry.name)?))
    }

    pub fn rename(&mut self, from: &GuestPath, to: &GuestPath) -> FsResult {
        self.status(from)?;
        ensure(!self.standard.contains(from), EPERM)?;
        self.check_second_name(from, to)?;
        ensure(to.within(from).is_none(), EINVAL)?;
        let mut attributes = Vec::new();
        for (path, status) in self.walk(from)? {
            // Nothing may end up with a path too long to be named.
            let moved = path.moved(from, to)?;
            attributes.extend(self.attributes.get(&path).map(|&set| (moved, set)));
            let host = self.writable_file(&path, !status.is_folder)?;
            if status.is_folder {
                at(&host, fs::create_dir_all(&host))?;
            }
        }
        let (source, target) = (self.make_room(from)?, self.make_room(to)?);
        at(&source, fs::rename(&source, target))?;
        self.added -= 1;
        self.forget(from);
        self.attributes.extend(attributes);
        Ok(())
    }

    /// Makes sure that nothing shows at a path that has gone from storage, or under it.
    fn forget(&mut self, gone: &GuestPath) {
        if self.in_title(gone).is_some() {
            self.hidden.insert(gone.clone());
        }
        // Paths sort name by name, so what is under a folder comes straight after it.
        let under = self.attributes.range(gone..).map(|(path, _)| path).take_while(|path| path.within(gone).is_some());
        for path in under.cloned().collect::<Vec<_>>() {
            self.attributes.remove(&path);
        }
    }

    fn check_second_name(&self, existing: &GuestPath, new: &GuestPath) -> FsResult {
        ensure(!self.exists(new), EEXIST)?;
        self.check_writable(new)?;
        Ok(ensure(existing.device() == new.device(), EXDEV)?)
    }

    fn check_writable(&self, path: &GuestPath) -> FsResult {
        let folder = path.parent().ok_or(EPERM)?;
        ensure(self.may_be_installed_in(&folder) || self.status(&folder)?.is_folder, ENOTDIR)?;
        Ok(ensure(is_writable(path), if folder.parent().is_none() { EPERM } else { EROFS })?)
    }

    /// Checks that `path` may be written, counts it if it is new, and returns its place in storage.
    fn make_room(&mut self, path: &GuestPath) -> FsResult<PathBuf> {
        self.check_writable(path)?;
        let new = std::iter::successors(Some(path.clone()), GuestPath::parent).take_while(|it| !self.exists(it));
        let added = self.added + new.count() as u32;
        ensure(added <= MAX_ADDED, ENOSPC)?;
        self.place_in_storage(path).inspect(|_| self.added = added)
    }

    /// Where a writable path lies in storage. Its folder is made.
    fn place_in_storage(&mut self, path: &GuestPath) -> FsResult<PathBuf> {
        if self.storage.is_none() {
            let temporary = at(&std::env::temp_dir(), tempfile::tempdir())?;
            self.storage = Some(at(temporary.path(), temporary.path().canonicalize())?);
            self.temporary = Some(temporary);
        }
        let storage = self.storage.as_deref().expect("it was just made");
        let host = storage.join(from_root(path));
        // A guest makes no symbolic links, so any in storage is the user's, and may lead anywhere.
        ensure(!host.ancestors().take_while(|it| *it != storage).any(Path::is_symlink), EACCES)?;
        let folder = host.parent().expect("it lies in storage");
        at(folder, fs::create_dir_all(folder))?;
        Ok(host)
    }

    /// A bare executable has lost its title id, so a game's USRDIR that it writes to is taken for its own.
    fn may_be_installed_in(&self, folder: &GuestPath) -> bool {
        let game = folder.parent().filter(|game| game.parent() == Some(GuestPath::fixed(GAMES)));
        self.content.is_none() && folder.name() == b"USRDIR" && game.is_some_and(|game| !self.exists(&game))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::FsError;
    use cellrig_loader::Title;

    #[test]
    fn only_so_many_files_and_folders_are_added_at_once() {
        let folder = tempfile::tempdir().unwrap();
        let executable = folder.path().join("title.elf");
        fs::write(&executable, b"").unwrap();
        let mut tree = Tree::new(&Title::open(&executable).unwrap(), None).unwrap();
        let [outer, inner, other] = ["/dev_hdd1/a", "/dev_hdd1/a/b", "/dev_hdd1/c"].map(GuestPath::fixed);
        tree.added = MAX_ADDED - 2;
        for _ in 0..2 {
            assert!(tree.make_folder(&other).is_ok() && tree.rename(&other, &outer).is_ok());
            assert!(tree.make_folder(&inner).is_ok());
            assert!(matches!(tree.writable_file(&other, true), Err(FsError::Guest(ENOSPC))));
            assert!(tree.remove(&outer).is_ok());
        }
    }
}
