//! Strings, blocks of memory and sorting.

use crate::prelude::*;

/// The bytes from an address on. Only those that are asked for need be mapped.
fn bytes(system: &System, start: u32) -> impl Iterator<Item = CellResult<u8>> {
    (0..).map(move |index| Ok(system.memory.get(Ptr::<u8>::new(start).at(index))?))
}

fn string(system: &mut System, text: Ptr<CStr>, limit: u32) -> CellResult<Vec<u8>> {
    system.text(text, limit).inspect(|text| system.charge_for_bytes(text.len() as u64))
}

/// The difference of the first bytes that differ once they are folded, up to a byte that `ends` both.
fn compare(system: &System, [a, b]: [u32; 2], limit: u32, fold: fn(&u8) -> u8, ends: Option<u8>) -> CellResult<i32> {
    for (a, b) in bytes(system, a).zip(bytes(system, b)).take(limit as usize) {
        let (a, b) = (fold(&a?), fold(&b?));
        if a != b || Some(a) == ends {
            return Ok(i32::from(a) - i32::from(b));
        }
    }
    Ok(0)
}

/// The address of a byte in a string or its NUL, or null.
fn search(system: &mut System, text: Ptr<CStr>, find: impl Fn(&[u8]) -> Option<usize>) -> CellResult<u32> {
    let whole = [string(system, text, u32::MAX)?, vec![0]].concat();
    Ok(find(&whole).map_or(0, |index| text.address() + index as u32))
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

    fn swap(&self, system: &System, pair: [u32; 2]) -> CellResult {
        let ([a, b], size) = (pair.map(|index| self.start + index * self.element_size), self.element_size as usize);
        let first = system.memory.read_vec(a, size)?;
        Ok(system.memory.copy(b, a, size).and(system.memory.write(b, &first))?)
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
        let found = (0..size).zip(bytes(system, start)).find(|(_, byte)| byte.is_err() || *byte == Ok(wanted));
        found.map_or(Ok(0), |(index, byte)| byte.map(|_| start + index))
    }

    fn _sys_strlen(system, text: Ptr<CStr>) -> CellResult<u32> {
        Ok(if text.is_null() { 0 } else { string(system, text, u32::MAX)?.len() as u32 })
    }

    fn _sys_strcpy(system, to: u32, from: Ptr<CStr>) -> CellResult<u32> {
        let text = string(system, from, u32::MAX)?;
        system.put_text(Ptr::new(to), u32::MAX, &text).map(|()| to)
    }

    fn _sys_strncpy(system, to: u32, from: Ptr<CStr>, size: u32) -> CellResult<u32> {
        let text = string(system, from, size)?;
        _sys_memset(system, to, 0, size)?;
        Ok(system.memory.write(to, &text).map(|()| to)?)
    }

    fn _sys_strncat(system, to: Ptr<CStr>, from: Ptr<CStr>, limit: u32) -> CellResult<u32> {
        let (end, text) = (_sys_strchr(system, to, 0)?, string(system, from, limit)?);
        system.put_text(Ptr::new(end), u32::MAX, &text).map(|()| to.address())
    }

    fn _sys_strcat(system, to: Ptr<CStr>, from: Ptr<CStr>) -> CellResult<u32> {
        _sys_strncat(system, to, from, u32::MAX)
    }

    fn _sys_strchr(system, text: Ptr<CStr>, wanted: u8) -> CellResult<u32> {
        search(system, text, |bytes| bytes.iter().position(|&byte| byte == wanted))
    }

    fn _sys_strrchr(system, text: Ptr<CStr>, wanted: u8) -> CellResult<u32> {
        search(system, text, |bytes| bytes.iter().rposition(|&byte| byte == wanted))
    }

    fn _sys_strcmp(system, a: Ptr<CStr>, b: Ptr<CStr>) -> CellResult<i32> {
        _sys_strncmp(system, a, b, u32::MAX)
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
