//! What a path on the command line means: a bare executable, a game's folder or a disc's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Image, Kind, LoadError, Problem, Sfo};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    Bare,
    /// An installed game: the folder that holds `USRDIR`.
    Game(PathBuf),
    /// A disc: its `PS3_GAME` folder.
    Disc(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Title {
    pub executable: PathBuf,
    pub layout: Layout,
    /// Empty where the title has no PARAM.SFO.
    pub sfo: Sfo,
    pub id: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
}

impl Title {
    /// Opens a title's folder, or an executable, which brings its folder along if it lies in a `USRDIR`.
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let full = path.canonicalize().map_err(|error| Problem::from(error).in_file(path))?;
        let (executable, content) = if full.is_dir() {
            let (content, executable) = find_content(&full).ok_or_else(|| Problem::NoExecutable.in_file(path))?;
            (executable, Some(content))
        } else {
            let content = full.parent().filter(|folder| is_named(folder, "USRDIR")).and_then(Path::parent);
            (path.into(), content.map(Path::to_path_buf))
        };
        let sfo = content.as_ref().and_then(|content| child(content, "PARAM.SFO"));
        let sfo = sfo.map(|path| Sfo::open(&path)).transpose()?.unwrap_or_default();
        let layout = match content {
            Some(content) if is_named(&content, "PS3_GAME") => Layout::Disc(content),
            Some(content) => Layout::Game(content),
            None => Layout::Bare,
        };
        // A name may span lines on the console's menu. In a report it is one line.
        let text = |key| sfo.text(key).map(|text| String::from_utf8_lossy(text).replace(char::is_control, " "));
        let (id, name, version) = (text("TITLE_ID"), text("TITLE"), text("APP_VER").or_else(|| text("VERSION")));
        Ok(Self { executable, layout, sfo, id, name, version })
    }

    pub fn is_folder(path: &Path) -> bool {
        find_content(path).is_some()
    }

    /// Reads and checks the executable's headers.
    pub fn image(&self) -> Result<Image, LoadError> {
        let image = Image::open(&self.executable)?;
        let module = || Problem::Foreign("a PRX module, which only an executable can load".into());
        if image.kind == Kind::Executable { Ok(image) } else { Err(module().in_file(&self.executable)) }
    }

    pub fn check(&self) -> Result<(), LoadError> {
        self.image().map(drop)
    }

    /// The folder that holds the executable.
    pub fn home(&self) -> &Path {
        self.executable.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    /// The PRX files in the title's folder, or beside a bare executable, in the order of their paths.
    pub fn modules(&self) -> Result<Vec<PathBuf>, LoadError> {
        let (mut modules, mut folders) = (Vec::new(), Vec::new());
        folders.push(match &self.layout {
            Layout::Bare => self.home().into(),
            Layout::Game(content) | Layout::Disc(content) => content.clone(),
        });
        while let Some(folder) = folders.pop() {
            let unreadable = |error| Problem::Io(error).in_file(&folder);
            for entry in fs::read_dir(&folder).map_err(unreadable)? {
                let (path, kind) = entry.and_then(|it| Ok((it.path(), it.file_type()?))).map_err(unreadable)?;
                let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
                if kind.is_dir() && self.layout != Layout::Bare {
                    folders.push(path);
                } else if kind.is_file() && (extension == "prx" || extension == "sprx") {
                    modules.push(path);
                }
            }
        }
        modules.sort();
        Ok(modules)
    }
}

/// The folder that holds `USRDIR`, and the executable in that.
fn find_content(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let content = child(folder, "PS3_GAME").unwrap_or_else(|| folder.into());
    let usrdir = child(&content, "USRDIR")?;
    // Decrypting tools leave EBOOT.ELF beside the encrypted EBOOT.BIN.
    let eboot = child(&usrdir, "EBOOT.BIN");
    let encrypted = |path: &PathBuf| matches!(Image::open(path), Err(LoadError { problem: Problem::Encrypted, .. }));
    let executable = match child(&usrdir, "EBOOT.ELF") {
        Some(decrypted) if eboot.as_ref().is_none_or(encrypted) => decrypted,
        _ => eboot?,
    };
    Some((content, executable))
}

/// A folder's entry, in whatever case it was saved. Upper case sorts first, so it wins a tie.
fn child(folder: &Path, name: &str) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).filter(|path| is_named(path, name)).min()
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}
