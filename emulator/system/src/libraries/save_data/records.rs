//! The structures that pass between cellSaveData and a title's callbacks.

use crate::prelude::*;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Buffers {
    pub most_folders: Be32,
    pub most_files: Be32,
    _reserved: [Be32; 6],
    pub size: Be32,
    pub address: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ListSettings {
    pub by_subtitle: Be32,
    pub ascending: Be32,
    /// Starts of names, with `|` between them.
    pub prefixes: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct CallbackResult {
    pub verdict: Be32,
    pub _progress_and_complaints: [Be32; 3],
    pub user_data: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ListedSave {
    pub name: [u8; 32],
    pub tag: [u8; 8],
    pub _reserved: [u8; 8],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Menu {
    /// Where the cursor starts.
    pub focus: Be32,
    pub focus_name: Be32,
    pub count: Be32,
    pub entries: Be32,
    /// Points at whether the entry for a new save comes last, and at its name.
    pub new_save: Be32,
    _reserved: Be32,
}

/// Entries in the title's buffer, which may have room for only some.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Listing {
    pub total: Be32,
    pub listed: Be32,
    pub entries: Be32,
    pub _reserved: [u8; 64],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Description {
    pub title: [u8; 128],
    pub subtitle: [u8; 128],
    pub detail: [u8; 1024],
    pub attribute: Be32,
    pub _parental_level: Be32,
    pub tag: [u8; 8],
    pub _reserved: [u8; 256],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ListedFile {
    pub kind: Be32,
    pub _padding: Be32,
    pub size: Be64,
    pub dates: [Be64; 3],
    pub name: [u8; 16],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Status {
    pub free: Be32,
    pub is_new: Be32,
    pub dates: [Be64; 3],
    pub name: [u8; 32],
    pub description: Description,
    /// Bits for a save of another console, disc, title or user.
    pub foreign: Be32,
    pub size: Be32,
    pub system_size: Be32,
    pub files: Listing,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct FileRequest {
    pub operation: Be32,
    _reserved: Be32,
    pub kind: Be32,
    _key: [u8; 16],
    pub name: Be32,
    pub offset: Be32,
    pub size: Be32,
    pub buffer_size: Be32,
    pub buffer: Be32,
}
