//! Turns files into checked images in guest memory: ELF, fake SELF, PRX, PARAM.SFO, title folders and
//! patches. It runs nothing, and knows nothing of what an import does.

mod container;
mod error;
mod image;
mod links;
mod module;
mod patch;
mod relocation;
mod sfo;
pub mod tiny_title;
mod title;
mod yaml;

pub use error::{LoadError, Problem};
pub use image::{Image, Kind, MAX_IMAGE_SIZE, Segment, Tls};
pub use links::{Export, Import, ImportKind, exports, import_id};
pub use module::{CodeMap, Module, PAGE_SIZE, Parameters};
pub use patch::Patches;
pub use relocation::Relocation;
pub use sfo::{Sfo, SfoValue, before_nul};
pub use title::{Layout, Title};
