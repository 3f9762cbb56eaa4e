//! Strings, blocks of memory and sorting.

use cellrig_memory::CHUNK;

use crate::prelude::*;

const NO_LIMIT: u32 = u32::MAX;

fn byte(system: &System, start: u32, index: u32) -> CellResult<u8> {
    Ok(system.memory.get(Ptr::<u8>::new(start).at(index))?)
}

/// Goes through at most `limit` bytes, until `look` finds something at an index. Later ones need not be mapped.
fn scan<T>(
    system: &mut System,
    limit: u32,
    look: impl Fn(&System, u32) -> CellResult<Option<T>>,
) -> CellResult<Option<T>> {
    for index in 0..limit {
        if let Some(found) = look(system, index)? {
            system.charge_for_bytes(index.into());
            return Ok(Some(found));
        }
    }
    system.charge_for_bytes(limit.into());
    Ok(None)
}

fn position(system: &mut System, start: u32, limit: u32, wanted: u8) -> CellResult<Option<u32>> {
    scan(system, limit, |system, index| Ok((byte(system, start, index)? == wanted).then_some(index)))
}

fn length(system: &mut System, text: Ptr<CStr>, limit: u32) -> CellResult<u32> {
    Ok(position(system, text.address(), limit, 0)?.unwrap_or(limit))
}

/// Copies at most `limit` bytes of a string, but not its NUL, and returns the address after the copy.
fn copy_text(system: &mut System, to: u32, from: Ptr<CStr>, limit: u32) -> CellResult<u32> {
    let length = length(system, from, limit)?;
    system.memory.copy(from.address(), to, length as usize)?;
    Ok(to + length)
}

/// The difference of the first bytes that differ once they are folded, up to a byte that `ends` both.
fn compare(
    system: &mut System,
    [a, b]: [u32; 2],
    limit: u32,
    fold: fn(&u8) -> u8,
    ends: Option<u8>,
) -> CellResult<i32> {
    let difference = scan(system, limit, |system, index| {
        let (a, b) = (fold(&byte(system, a, index)?), fold(&byte(system, b, index)?));
        Ok((a != b || Some(a) == ends).then(|| i32::from(a) - i32::from(b)))
    })?;
    Ok(difference.unwrap_or(0))
}

/// An array that is sorted as a heap, which ends whatever the guest's comparison answers.
struct Array {
    start: u32,
    element_size: u32,
    compare: Function,
}

impl Array {
    fn is_before(&self, system: &mut System, pair: [u32; 2]) -> CellResult<bool> {
        let addresses = pair.map(|index| u64::from(self.start + index * self.element_size));
        Ok((system.call_guest(self.compare, &addresses)? as i32) < 0)
    }

    fn swap(&self, system: &mut System, pair: [u32; 2]) -> CellResult {
        for done in (0..self.element_size).step_by(CHUNK) {
            let [a, b] = pair.map(|index| self.start + index * self.element_size + done);
            let first = system.memory.read_vec(a, CHUNK.min((self.element_size - done) as usize))?;
            system.memory.copy(b, a, first.len())?;
            system.memory.write(b, &first)?;
        }
        system.charge_for_bytes(2 * u64::from(self.element_size));
        Ok(())
    }

    fn sift_down(&self, system: &mut System, mut parent: u32, end: u32) -> CellResult {
        while parent < end / 2 {
            let left = 2 * parent + 1;
            let child = left + u32::from(left + 1 < end && self.is_before(system, [left, left + 1])?);
            if !self.is_before(system, [parent, child])? {
                break;
            }
            self.swap(system, [parent, child])?;
            parent = child;
        }
        Ok(())
    }
}

library! { "sysPrxForUser";
    fn _sys_memmove(system, to: u32, from: u32, size: u32) -> CellResult<u32> {
        system.memory.copy(from, to, size as usize)?;
        system.charge_for_bytes(size.into());
        Ok(to)
    }

    fn _sys_memcpy(system, to: u32, from: u32, size: u32) -> CellResult<u32> {
        _sys_memmove(system, to, from, size)
    }

    fn _sys_memset(system, to: u32, byte: u8, size: u32) -> CellResult<u32> {
        system.memory.fill(to, size as usize, byte)?;
        system.charge_for_bytes(size.into());
        Ok(to)
    }

    fn _sys_memcmp(system, a: u32, b: u32, size: u32) -> CellResult<i32> {
        compare(system, [a, b], size, u8::clone, None)
    }

    fn _sys_memchr(system, start: u32, wanted: u8, size: u32) -> CellResult<u32> {
        Ok(position(system, start, size, wanted)?.map_or(0, |index| start + index))
    }

    fn _sys_strlen(system, text: Ptr<CStr>) -> CellResult<u32> {
        if text.is_null() { Ok(0) } else { length(system, text, NO_LIMIT) }
    }

    fn _sys_strcpy(system, to: u32, from: Ptr<CStr>) -> CellResult<u32> {
        let end = copy_text(system, to, from, NO_LIMIT)?;
        _sys_memset(system, end, 0, 1).map(|_| to)
    }

    fn _sys_strncpy(system, to: u32, from: Ptr<CStr>, size: u32) -> CellResult<u32> {
        let end = copy_text(system, to, from, size)?;
        _sys_memset(system, end, 0, size - (end - to)).map(|_| to)
    }

    fn _sys_strncat(system, to: Ptr<CStr>, from: Ptr<CStr>, limit: u32) -> CellResult<u32> {
        let old_end = to.address() + length(system, to, NO_LIMIT)?;
        let end = copy_text(system, old_end, from, limit)?;
        _sys_memset(system, end, 0, 1).map(|_| to.address())
    }

    fn _sys_strcat(system, to: Ptr<CStr>, from: Ptr<CStr>) -> CellResult<u32> {
        _sys_strncat(system, to, from, NO_LIMIT)
    }

    /// The NUL is part of the string, for this and the next.
    fn _sys_strchr(system, text: Ptr<CStr>, wanted: u8) -> CellResult<u32> {
        let size = length(system, text, NO_LIMIT)? + 1;
        _sys_memchr(system, text.address(), wanted, size)
    }

    fn _sys_strrchr(system, text: Ptr<CStr>, wanted: u8) -> CellResult<u32> {
        let (start, length) = (text.address(), length(system, text, NO_LIMIT)?);
        let found = (0..=length).rfind(|&index| byte(system, start, index) == Ok(wanted));
        Ok(found.map_or(0, |index| start + index))
    }

    fn _sys_strcmp(system, a: Ptr<CStr>, b: Ptr<CStr>) -> CellResult<i32> {
        _sys_strncmp(system, a, b, NO_LIMIT)
    }

    fn _sys_strncmp(system, a: Ptr<CStr>, b: Ptr<CStr>, limit: u32) -> CellResult<i32> {
        compare(system, [a, b].map(Ptr::address), limit, u8::clone, Some(0))
    }

    fn _sys_strncasecmp(system, a: Ptr<CStr>, b: Ptr<CStr>, limit: u32) -> CellResult<i32> {
        compare(system, [a, b].map(Ptr::address), limit, u8::to_ascii_lowercase, Some(0))
    }

    fn _sys_tolower(_system, character: i32) -> CellResult<i32> {
        Ok(u8::try_from(character).map_or(character, |byte| byte.to_ascii_lowercase().into()))
    }

    fn _sys_toupper(_system, character: i32) -> CellResult<i32> {
        Ok(u8::try_from(character).map_or(character, |byte| byte.to_ascii_uppercase().into()))
    }

    fn _sys_qsort(system, start: u32, count: u32, element_size: u32, compare: Function) -> CellResult {
        system.memory.check(start, count as usize * element_size as usize, Access::ReadWrite)?;
        let array = Array { start, element_size, compare };
        (0..count / 2).rev().try_for_each(|parent| array.sift_down(system, parent, count))?;
        (1..count).rev().try_for_each(|end| array.swap(system, [0, end]).and_then(|()| array.sift_down(system, 0, end)))
    }
}
