//! A title's menu of saves, from which the user takes the one under the cursor.

use super::{
    BAD_PARAMETER, CANCELLED, NAME_SIZE,
    records::{ListedSave, Menu},
};
use crate::{
    fs::{GuestPath, SAVES},
    prelude::*,
};

const MOST_ENTRIES: u32 = 2048;

/// Where the cursor starts.
const ON_NAMED: u32 = 0;
const ON_FIRST: u32 = 1;
const ON_LAST: u32 = 2;
const ON_NEWEST: u32 = 3;
const ON_OLDEST: u32 = 4;
const ON_NEW: u32 = 5;

pub fn under_the_cursor(system: &mut System, menu: Menu) -> CellResult<Vec<u8>> {
    ensure(menu.count <= MOST_ENTRIES, BAD_PARAMETER)?;
    let name_at = |address: Be32| system.text(Ptr::new(address.get()), NAME_SIZE);
    let entries = Ptr::<ListedSave>::new(menu.entries.get());
    let entry = |index| Ok(before_nul(&system.memory.get(entries.at(index))?.name).to_vec());
    let old: Vec<_> = (0..menu.count.get()).map(entry).collect::<CellResult<_>>()?;
    let (mut names, mut new) = (old.clone(), None);
    if menu.new_save != 0 {
        let [is_last, name] = system.memory.get(Ptr::<[Be32; 2]>::new(menu.new_save.get()))?;
        names.insert(if is_last == 0 { 0 } else { old.len() }, new.insert(name_at(name)?).clone());
    }
    let date = |name: &Vec<u8>| {
        let folder = GuestPath::fixed(SAVES).child(name).ok()?;
        Some(system.files.tree.status(&folder).ok()?.modified)
    };
    let focused = match menu.focus.get() {
        ON_NAMED => Some(name_at(menu.focus_name)?).filter(|name| names.contains(name)),
        ON_FIRST => None,
        ON_LAST => names.last().cloned(),
        ON_NEWEST => old.into_iter().max_by_key(date),
        ON_OLDEST => old.into_iter().min_by_key(date),
        ON_NEW => new,
        _ => return Err(BAD_PARAMETER),
    };
    focused.or(names.into_iter().next()).ok_or(CANCELLED)
}
