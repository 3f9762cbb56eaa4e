//! The compiled modules in RPCS3's cache: `ppu-HASH-NAME/VERSION-HASH-SETTINGS-CPU.obj.gz`.

use super::rpcs3_log::cache_version;
use crate::files;
use std::{
    fs,
    path::{Path, PathBuf},
};

pub struct Modules {
    /// Of the module that was written last, such as `v8-kusa`.
    pub version: Option<String>,
    /// Of their names, and of their code.
    pub digests: Option<(String, String)>,
}

impl Modules {
    pub fn in_cache(cache: &Path) -> Self {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_module = |path: &PathBuf| name(path).starts_with('v') && name(path).contains(".obj");
        let modules: Vec<PathBuf> = files::below(cache).filter(is_module).collect();
        let (mut names, mut code) = (blake3::Hasher::new(), blake3::Hasher::new());
        for module in &modules {
            names.update(name(module).as_bytes());
            // A gzip file ends with the checksum and the length of its contents, and its start may hold a date.
            let length = if name(module).ends_with(".gz") { 8 } else { u64::MAX };
            code.update(&files::read_end(module, length));
        }
        let newest = modules.iter().max_by_key(|module| fs::metadata(module).and_then(|file| file.modified()).ok());
        Self {
            version: newest.map(|module| cache_version(&name(module))),
            digests: newest.map(|_| (files::short_hash(names.finalize()), files::short_hash(code.finalize()))),
        }
    }
}
