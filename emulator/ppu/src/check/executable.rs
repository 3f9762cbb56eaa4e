//! A scene as a program that stands alone.

use super::{Scene, scene::PROGRAM_SPACE};
use crate::{Op, Registers};
use cellrig_loader::tiny_title::{LV2, Load, header_size, headers};
use cellrig_memory::{Access, PAGE_SIZE};

pub const XER: u32 = 1;
pub const LR: u32 = 8;
pub const CTR: u32 = 9;
pub const VRSAVE: u32 = 256;
/// The BO of a branch that is always taken.
pub const ALWAYS: u32 = 20;

const PROCESS_EXIT: u32 = 3;
/// A loader protects pages of this size.
const LOADER_PAGE: u32 = 0x1_0000;
/// How far `b` reaches.
const REACH: u32 = 1 << 25;

/// The layout of registers in guest memory.
pub mod image {
    use super::{CTR, LR, VRSAVE, XER};

    pub const GPR: u32 = 0;
    pub const FPR: u32 = 256;
    pub const VR: u32 = 512;
    pub const VSCR: u32 = 1024;
    pub const FPSCR: u32 = 1040;
    /// The condition register, and then the special registers with these numbers.
    pub const CR: u32 = 1048;
    pub const SPECIAL: [u32; 4] = [XER, LR, CTR, VRSAVE];
    pub const SIZE: u32 = 1088;

    pub fn special(spr: u32) -> u32 {
        CR + 8 + 8 * SPECIAL.iter().position(|&known| known == spr).expect("an image has it") as u32
    }
}

pub fn image_of(registers: &Registers) -> Vec<u8> {
    let Registers { gpr, fpr, vr, lr, ctr, vrsave, .. } = registers;
    let others = [registers.fpscr().into(), registers.cr().into(), registers.xer().into(), *lr, *ctr, *vrsave];
    let vectors = vr.iter().copied().chain([registers.vscr().into()]).flat_map(u128::to_be_bytes);
    let words = |words: &[u64]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    [words(gpr), words(fpr), vectors.collect(), words(&others)].concat()
}

/// An `Offset` operand.
pub fn at(base: u32, displacement: u32) -> u32 {
    base << 16 | displacement & 0xffff
}

/// Sets a register to a number below 2^31.
pub fn load_constant(register: u32, value: u32) -> [u32; 2] {
    [Op::Addis.encode(&[register, 0, value >> 16]), Op::Ori.encode(&[register, register, value])]
}

/// Code that takes these special registers, and all others, from the image that `pointer` points to.
pub fn restore(pointer: u32, special: &[u32]) -> Vec<u32> {
    let vector = |register, offset| [Op::Addi.encode(&[3, 0, offset]), Op::Lvx.encode(&[register, pointer, 3])];
    let mut code = Vec::from(vector(0, image::VSCR));
    code.extend([
        Op::Mtvscr.encode(&[0]),
        Op::Lfd.encode(&[0, at(pointer, image::FPSCR)]),
        Op::Mtfsf.encode(&[0xff, 0]),
    ]);
    code.extend([Op::Ld.encode(&[3, at(pointer, image::CR)]), Op::Mtcrf.encode(&[0xff, 3])]);
    for &spr in special {
        code.extend([Op::Ld.encode(&[3, at(pointer, image::special(spr))]), Op::Mtspr.encode(&[spr, 3])]);
    }
    code.extend((0..32).flat_map(|index| vector(index, image::VR + 16 * index)));
    code.extend((0..32).map(|index| Op::Lfd.encode(&[index, at(pointer, image::FPR + 8 * index)])));
    let last_the_pointer = (0..32).filter(|&index| index != pointer).chain([pointer]);
    code.extend(last_the_pointer.map(|index| Op::Ld.encode(&[index, at(pointer, image::GPR + 8 * index)])));
    code
}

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
    code.extend(restore(31, &image::SPECIAL));
    code.push(Op::B.encode(&[pc.wrapping_sub(finish + 4 * code.len() as u32)]));
    scene.put(start, &image_of(&scene.registers), Access::Read);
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
