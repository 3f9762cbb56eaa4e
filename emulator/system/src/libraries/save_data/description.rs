//! What a save's PARAM.SFO says of it and of its files.

use cellrig_loader::{Sfo, SfoValue};

use super::records::Description;
use crate::prelude::*;

/// The kinds of file.
pub const PROTECTED: u32 = 0;
pub const NORMAL: u32 = 1;
const FIRST_MENU_FILE: u32 = 2;
/// The files of the other kinds, which the console's menu shows.
const MENU_FILES: [&[u8]; 4] = [b"ICON0.PNG", b"ICON1.PAM", b"PIC1.PNG", b"SND0.AT3"];
/// The key under which protected files are listed, with `/` between them. They are not encrypted.
const PROTECTED_FILES: &str = "PROTECTED_FILES";

pub fn menu_file(kind: u32) -> Option<&'static [u8]> {
    MENU_FILES.get(kind.checked_sub(FIRST_MENU_FILE)? as usize).copied()
}

pub fn set_protected(sfo: &mut Sfo, name: &[u8], is_protected: bool) {
    let mut names: Vec<_> = protected_files(sfo).filter(|&other| other != name).collect();
    names.extend(is_protected.then_some(name));
    sfo.set_text(PROTECTED_FILES, &names.join(&b'/'));
}

fn protected_files(sfo: &Sfo) -> impl Iterator<Item = &[u8]> {
    sfo.text(PROTECTED_FILES).unwrap_or_default().split(|&byte| byte == b'/').filter(|name| !name.is_empty())
}

pub fn kind_of(sfo: &Sfo, name: &[u8]) -> u32 {
    let usual = if protected_files(sfo).any(|protected| protected == name) { PROTECTED } else { NORMAL };
    MENU_FILES.iter().position(|&known| known == name).map_or(usual, |index| FIRST_MENU_FILE + index as u32)
}

pub fn describe(sfo: &Sfo) -> Description {
    let text = |key| sfo.text(key).unwrap_or_default();
    Description {
        title: padded(text("TITLE")),
        subtitle: padded(text("SUB_TITLE")),
        detail: padded(text("DETAIL")),
        attribute: sfo.number("ATTRIBUTE").unwrap_or(0).into(),
        tag: padded(text("SAVEDATA_LIST_PARAM")),
        ..Description::new_zeroed()
    }
}

pub fn redescribe(sfo: &mut Sfo, name: &[u8], description: Description) {
    let Description { title, subtitle, detail, attribute, tag, .. } = description;
    let keys = ["CATEGORY", "SAVEDATA_DIRECTORY", "TITLE", "SUB_TITLE", "DETAIL", "SAVEDATA_LIST_PARAM"];
    keys.into_iter()
        .zip([b"SD", name, &title, &subtitle, &detail, &tag])
        .for_each(|(key, text)| sfo.set_text(key, text));
    sfo.0.insert("ATTRIBUTE".into(), SfoValue::Number(attribute.get()));
}
