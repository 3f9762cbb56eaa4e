//! Jump tables. Compilers for the PPU put one right after its jump, as addresses or as offsets from itself.

use super::FUNCTION_REACH;
use crate::{Instruction, Op, Reg, decode};
use cellrig_memory::Memory;
use std::cmp::Reverse;

const TOC: Reg = Reg::gpr(2);
/// A call through a descriptor loads the callee's TOC at most this many instructions before it jumps.
const TOC_LOAD_DISTANCE: u32 = 8;

/// Where the indirect jump at `pc` goes within its function, ascending: nowhere if it is a tail call, and
/// `None` if that is unknown.
pub fn jump_targets(memory: &Memory, pc: u32) -> Option<Vec<u32>> {
    // Near the bottom of memory a word may do as an address and as an offset. The reading that explains
    // more words is taken, or else the one that stays nearer.
    let farthest = |targets: &[u32]| targets.iter().map(|target| target.abs_diff(pc)).max();
    let readings = [0, pc + 4].map(|origin| read_table(memory, pc, origin));
    let mut targets = readings.into_iter().max_by_key(|targets| (targets.len(), Reverse(farthest(targets))))?;
    targets.sort_unstable();
    targets.dedup();
    (!targets.is_empty() || is_tail_call(memory, pc)).then_some(targets)
}

/// The words after `pc`, each added to `origin`, for as long as they lead to instructions nearby.
fn read_table(memory: &Memory, pc: u32, origin: u32) -> Vec<u32> {
    let table = pc + 4;
    let (mut targets, mut place, mut end) = (Vec::new(), table, table.saturating_add(FUNCTION_REACH));
    while place < end
        && let Ok(target) = memory.read_u32(place).map(|word| origin.wrapping_add(word))
        && target.is_multiple_of(4)
        && target.abs_diff(pc) < FUNCTION_REACH
        && !(table..=place).contains(&target)
        && memory.read_u32(target).ok().and_then(decode).is_some()
    {
        if target > place {
            end = end.min(target);
        }
        targets.push(target);
        place += 4;
    }
    targets
}

fn is_tail_call(memory: &Memory, pc: u32) -> bool {
    let mut before = (1..=TOC_LOAD_DISTANCE).filter_map(|back| memory.read_u32(pc.wrapping_sub(4 * back)).ok());
    before.any(|word| matches!(decode(word), Some(Op::Lwz | Op::Ld)) && Instruction(word).rt() == TOC)
}
