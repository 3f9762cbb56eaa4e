//! What a title is made of, and what it would need, without running it.

use cellrig_loader::{Image, ImportKind, Kind, LoadError, Module, PAGE_SIZE, Problem};
use cellrig_memory::Memory;
use cellrig_system::{Support, import_support};
use serde::Serialize;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{Error, Title};

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub id: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
    /// The executable's name in a patch file.
    pub patch_key: String,
    /// The executable, then its PRX modules.
    pub modules: Vec<ModuleReport>,
    /// Why each other module could not be read.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ModuleReport {
    pub path: PathBuf,
    pub segments: Vec<SegmentReport>,
    pub exports: usize,
    pub imports: Vec<ImportReport>,
}

#[derive(Debug, Serialize)]
pub struct SegmentReport {
    /// From the start of the module, in a PRX.
    pub address: u32,
    pub size: u32,
    pub file_size: u32,
    /// Such as `r-x`.
    pub access: String,
}

#[derive(Debug, Serialize)]
pub struct ImportReport {
    pub library: String,
    pub id: u32,
    pub name: Option<&'static str>,
    pub is_variable: bool,
    /// Whether the system or one of the title's own modules provides it.
    pub implemented: bool,
}

pub fn inspect(title: &Title) -> Result<Inspection, Error> {
    let image = Image::open(&title.executable)?;
    let patch_key = image.patch_key().map_err(|problem| problem.in_file(&title.executable))?;
    let (mut modules, mut unreadable) = (vec![load(&image, &title.executable)?], Vec::new());
    for path in if image.kind == Kind::Executable { title.modules()? } else { Vec::new() } {
        match Image::open(&path).and_then(|image| load(&image, &path)) {
            Ok(module) => modules.push(module),
            Err(error) => unreadable.push(error.to_string()),
        }
    }
    let exports = modules.iter().flat_map(|(_, _, module)| &module.exports);
    let exports: BTreeSet<_> = exports.map(|export| (&*export.library, export.id)).collect();
    let modules = modules.iter().map(|(path, base, module)| report(path, *base, module, &exports)).collect();
    let Title { id, name, version, .. } = title.clone();
    Ok(Inspection { id, name, version, patch_key, modules, unreadable })
}

fn load(image: &Image, path: &Path) -> Result<(PathBuf, u32, Module), LoadError> {
    let base = if image.kind == Kind::Prx { PAGE_SIZE } else { 0 };
    let module = Memory::new().map_err(Problem::from).and_then(|memory| image.load(&memory, base));
    Ok((path.into(), base, module.map_err(|problem| problem.in_file(path))?))
}

fn report(path: &Path, base: u32, module: &Module, exports: &BTreeSet<(&str, u32)>) -> ModuleReport {
    let segments = module.segments.iter().map(|segment| SegmentReport {
        address: segment.address - base,
        size: segment.size,
        file_size: segment.file_size,
        access: format!("r{}{}", if segment.writable { 'w' } else { '-' }, if segment.executable { 'x' } else { '-' }),
    });
    let imports = module.imports.iter().map(|import| {
        let (name, built_in) = match import_support(&import.library, import.id) {
            Support::Implemented(name) => (Some(name), true),
            Support::Absent(name) => (Some(name), false),
            Support::Unknown => (None, false),
        };
        let is_variable = matches!(import.kind, ImportKind::Variable { .. });
        let implemented = built_in || exports.contains(&(&*import.library, import.id));
        ImportReport { library: import.library.to_string(), id: import.id, name, is_variable, implemented }
    });
    let (segments, imports) = (segments.collect(), imports.collect());
    ModuleReport { path: path.into(), segments, exports: module.exports.len(), imports }
}
