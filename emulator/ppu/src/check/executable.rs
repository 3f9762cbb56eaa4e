//! A scene as a program that stands alone.

use super::{Scene, assembly::load_constant, image, scene::PROGRAM_SPACE};
use crate::Op;
use cellrig_loader::tiny_title::{LV2, Load, header_size, headers};
use cellrig_memory::{Access, PAGE_SIZE};

const PROCESS_EXIT: u32 = 3;
/// A loader protects pages of this size.
const LOADER_PAGE: u32 = 0x1_0000;
/// How far `b` reaches.
const REACH: u32 = 1 << 25;

/// A title that sets the registers, runs the scene and exits. There is none if the scene does not fit an executable.
pub fn executable(scene: &Scene) -> Option<Vec<u8>> {
    let (mut scene, pc) = (scene.clone(), scene.registers.pc);
    let is_free = |start: &u32| scene.pages.range(*start..start + LOADER_PAGE).next().is_none();
    let start = (pc & !(LOADER_PAGE - 1)..PROGRAM_SPACE).step_by(LOADER_PAGE as usize).find(is_free)?;
    let (descriptor, finish) = (start + image::SIZE, start + image::SIZE + 16);
    // The exit takes r3 and r11, so they are first mixed into registers that are still compared.
    let mut code = vec![Op::Xor.encode(&[4, 4, 3]), Op::Xor.encode(&[12, 12, 11]), Op::Addi.encode(&[3, 0, 0])];
    code.extend([Op::Addi.encode(&[11, 0, PROCESS_EXIT]), Op::Sc.encode(&[])]);
    let entry = finish + 4 * code.len() as u32;
    code.extend(load_constant(31, start));
    code.extend((scene.registers.reservation != 0).then(|| Op::Lwarx.encode(&[3, 0, 31])));
    code.extend(image::restore(31, &image::SPECIAL));
    code.push(Op::B.encode(&[pc.wrapping_sub(finish + 4 * code.len() as u32)]));
    scene.put(start, &image::of(&scene.registers), Access::Read);
    scene.put_words(descriptor, &[entry, 0], Access::Read);
    scene.put_words(finish, &code, Access::Read);
    for end in scene.ends.clone().into_iter().filter(|end| end.abs_diff(finish) < REACH) {
        scene.put_words(end, &[Op::B.encode(&[finish.wrapping_sub(end)])], Access::Read);
    }
    let fits = start - pc.min(start) < REACH - LOADER_PAGE && scene.pages.keys().all(|&page| page < PROGRAM_SPACE);
    fits.then(|| elf(&scene, descriptor, LV2))
}

/// An ELF for 64-bit PowerPC with a segment for each run of pages, and no sections.
pub fn elf(scene: &Scene, descriptor: u32, system: u8) -> Vec<u8> {
    let mut segments: Vec<(u32, Access, Vec<u8>)> = Vec::new();
    for (&address, page) in &scene.pages {
        match segments.last_mut() {
            Some((start, access, bytes)) if *start + bytes.len() as u32 == address && *access == page.access => {
                bytes.extend(&page.bytes);
            }
            _ => segments.push((address, page.access, page.bytes.clone())),
        }
    }
    let start = header_size(segments.len()).next_multiple_of(PAGE_SIZE);
    let loads = segments.iter().scan(start, |next, (address, access, bytes)| {
        let (size, writable) = (bytes.len() as u32, *access == Access::ReadWrite);
        Some(Load { offset: std::mem::replace(next, *next + size), address: *address, size, writable })
    });
    let mut file = headers(system, descriptor, &loads.collect::<Vec<_>>());
    file.resize(start as usize, 0);
    segments.iter().for_each(|(_, _, bytes)| file.extend(bytes));
    file
}
