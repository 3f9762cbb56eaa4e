//! Imported variables that nothing provides. Each is given addresses that can never be mapped, so a use of one faults,
//! and the fault names it.

use std::sync::Arc;

/// The last 64 KiB of the address space.
const BASE: u32 = 0xffff_0000;
/// Room for a structure's fields.
const SIZE: u32 = 256;
const SLOTS: usize = (BASE.wrapping_neg() / SIZE) as usize;

/// Each one's library and id, by its slot. Those that come too late for a slot of their own share the last.
#[derive(Default)]
pub struct MissingVariables(Vec<(Arc<str>, u32)>);

impl MissingVariables {
    pub fn address(&mut self, library: &Arc<str>, id: u32) -> u32 {
        let variable = (library.clone(), id);
        let slot = self.0.iter().position(|known| *known == variable).unwrap_or(self.0.len());
        if slot == self.0.len() && slot < SLOTS {
            self.0.push(variable);
        }
        BASE + SIZE * slot.min(SLOTS - 1) as u32
    }

    pub fn name_at(&self, address: u32) -> Option<String> {
        let slot = (address.checked_sub(BASE)? / SIZE) as usize;
        let (library, id) = self.0.get(slot)?;
        Some(format!("variable {id:#010x} of {library}{}", if slot == SLOTS - 1 { ", or a later one" } else { "" }))
    }
}
