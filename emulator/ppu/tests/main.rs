//! How much the recompiler does for code of awkward shapes, counted in units and instructions.

use cellrig_jit::Cache;
use cellrig_memory::{Access, Memory, PAGE_SIZE};
use cellrig_ppu::{Code, DEVICES, Engine, Exit, Op, Options, Ppu, Registers, Statistics};
use std::{iter::repeat_n, path::Path, sync::Arc};

const START: u32 = 0x1_0000;
const NOP: u32 = 0x6000_0000;
const SC: u32 = 0x4400_0002;
const BLR: u32 = 0x4e80_0020;
const BCTR: u32 = 0x4e80_0420;
const CTR: u32 = 9;

/// `addi r3, r3, number`
fn add(number: u32) -> u32 {
    Op::Addi.encode(&[3, 3, number])
}

fn load(register: u32, value: u32) -> [u32; 2] {
    [Op::Addis.encode(&[register, 0, value >> 16]), Op::Ori.encode(&[register, register, value])]
}

/// Runs a body this often, counting in r9.
fn repeated(count: u32, body: &[u32]) -> Vec<u32> {
    let back = (4 * (body.len() as u32 + 1)).wrapping_neg();
    [&load(9, count), body, &[Op::AddicRecord.encode(&[9, 9, u32::MAX]), Op::Bc.encode(&[4, 2, back])]].concat()
}

/// Jumps through the table that follows it, whose entries count from itself, by the index in r4.
fn jump_by_table(at: u32) -> Vec<u32> {
    let index = [Op::Rlwinm.encode(&[5, 4, 2, 0, 29]), Op::Lwax.encode(&[5, 5, 6]), Op::Add.encode(&[5, 5, 6])];
    [&load(6, at + 28)[..], &index, &[Op::Mtspr.encode(&[CTR, 5]), BCTR]].concat()
}

/// One thread, and a module that is a single function.
struct Title(Ppu);

impl Title {
    fn new(words: &[u32], engine: Engine) -> Self {
        Self::with(words, Access::Read, Options { engine, ..Options::default() }, None)
    }

    /// The default engine on a cache that has seen the title.
    fn warm(words: &[u32], cache: &Path) -> Self {
        let boot = || Self::with(words, Access::Read, Options::default(), Some(cache));
        boot().finish();
        boot()
    }

    fn with(words: &[u32], access: Access, options: Options, cache: Option<&Path>) -> Self {
        let (memory, size) = (Arc::new(Memory::new().unwrap()), 4 * words.len() as u32);
        memory.map(START, size.next_multiple_of(PAGE_SIZE), Access::ReadWrite).unwrap();
        memory.write(START, &Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()))).unwrap();
        memory.protect(START, size.next_multiple_of(PAGE_SIZE), access).unwrap();
        let mut ppu = Ppu::new(memory, Arc::new(Cache::new(cache, "v1")), options).unwrap();
        let ranges = std::iter::once(START..START + size).collect();
        ppu.add_code(Code { ranges, functions: vec![START], data: Vec::new() });
        let thread = ppu.spawn(Registers::default());
        ppu.select(thread);
        ppu.registers().pc = START;
        Self(ppu)
    }

    fn resume(&mut self) -> Exit {
        self.0.run(&mut 0, u64::MAX >> 2).unwrap()
    }

    /// Runs from the start to a system call, with `argument` in r4, and returns r3.
    fn call(&mut self, argument: u64) -> u64 {
        let registers = self.0.registers();
        (registers.pc, registers.gpr[3], registers.gpr[4]) = (START, 0, argument);
        assert_eq!(self.resume(), Exit::SystemCall);
        self.0.registers().gpr[3]
    }

    fn finish(mut self) -> Statistics {
        self.0.finish().unwrap()
    }
}

#[test]
fn freeing_data_does_not_start_a_thread_afresh() {
    let mut title =
        Title::new(&[&load(5, DEVICES)[..], &[Op::Stw.encode(&[3, 5 << 16]), SC]].concat(), Engine::Baseline);
    title.0.enable_devices();
    assert_eq!(title.resume(), Exit::DeviceWrite { address: DEVICES, value: 0 });
    title.0.forget_code(0x3000_0000..0x3010_0000);
    title.0.answer(Some(0));
    assert_eq!(title.resume(), Exit::SystemCall);
}

#[test]
fn a_module_that_loses_a_page_is_still_compiled() {
    let (cache, words) = (tempfile::tempdir().unwrap(), Vec::from_iter(repeat_n(add(1), 2000).chain([SC])));
    let mut title = Title::warm(&words, cache.path());
    title.0.forget_code(START..START + PAGE_SIZE);
    assert_eq!(title.call(0), 2000);
    assert_eq!(title.finish().interpreted_instructions, 0);
}

#[test]
fn a_hot_function_whose_region_was_dropped_is_optimized_again() {
    let (cache, hot) = (tempfile::tempdir().unwrap(), repeated(1_000_000, &[add(1)]));
    let words = Vec::from_iter(repeat_n(NOP, 4096).chain(hot).chain([SC]));
    let mut title = Title::warm(&words, cache.path());
    assert_eq!(title.call(0), 1_000_000);
    title.0.forget_code(START + 4 * 4096..START + 4 * 4096 + PAGE_SIZE);
    assert_eq!(title.call(0), 1_000_000);
    title.finish();
    let entries = Cache::list(cache.path()).unwrap();
    assert!(entries.iter().any(|entry| entry.name.starts_with("ppu-optimized-00010000")), "{entries:?}");
}

#[test]
fn a_leaf_that_is_rewritten_again_and_again_is_not_copied_each_time() {
    const LEAF: u32 = START + 0x4000;
    // The leaf becomes `addi r3, r3, COUNT` before each call.
    let rewrite = [Op::Oris.encode(&[5, 9, add(0) >> 16]), Op::Stw.encode(&[5, 8 << 16])];
    let body = [&rewrite[..], &[Op::B.encode(&[LEAF, 1, 1])]].concat();
    let mut words = [&load(8, LEAF)[..], &repeated(100, &body), &[SC]].concat();
    words.resize((LEAF - START) as usize / 4, 0);
    words.extend([NOP, BLR]);
    let options = Options { engine: Engine::Optimized, ..Options::default() };
    let mut title = Title::with(&words, Access::ReadWrite, options, None);
    assert_eq!(title.call(0), 100 * 101 / 2);
    let compiled = title.finish().optimized_units_compiled;
    assert!(compiled < 20, "{compiled}");
}

#[test]
fn regions_inside_a_function_do_not_hold_it_many_times_over() {
    // With an exception enabled no region runs, so every loop stays hot.
    let part = [repeated(400_000, &[add(1)]), vec![NOP; 200]].concat();
    let words = [vec![Op::Mtfsb1.encode(&[24])], part.repeat(30), vec![SC]].concat();
    let cache = tempfile::tempdir().unwrap();
    let mut title = Title::warm(&words, cache.path());
    assert_eq!(title.call(0), 30 * 400_000);
    title.finish();
    // Now the function's own region is there from the start.
    let mut title = Title::with(&words, Access::Read, Options::default(), Some(cache.path()));
    assert_eq!(title.call(0), 30 * 400_000);
    title.finish();
    let entries = Cache::list(cache.path()).unwrap();
    let regions = entries.iter().filter(|entry| entry.name.contains("optimized")).count();
    assert!((2..15).contains(&regions), "{regions}");
}

#[test]
fn a_region_holds_fewer_instructions_that_are_dear_to_compile() {
    let never = Op::Bc.encode(&[12, 0, 8]);
    for (dear, most) in [(Op::Lmw.encode(&[0, 1 << 16]), 400), (Op::Mffs.encode(&[0]), 1500)] {
        let leave = Op::B.encode(&[4 * 2001]);
        let words = Vec::from_iter([never, leave].into_iter().chain(repeat_n(dear, 2000)).chain([SC]));
        let mut title = Title::new(&words, Engine::Optimized);
        title.call(0);
        assert!((4 * most / 2..4 * most).contains(&title.finish().compiled_guest_bytes));
    }
}

#[test]
fn a_loop_that_no_region_holds_is_not_compiled_again_for_each_round() {
    // Regions that start inside a function are short.
    let words = [vec![SC], repeated(100, &[add(1); 999]), vec![SC]].concat();
    let mut title = Title::new(&words, Engine::Optimized);
    title.0.registers().pc = START + 4;
    assert_eq!((title.resume(), title.0.registers().gpr[3]), (Exit::SystemCall, 99_900));
    let compiled = title.finish().compiled_guest_bytes;
    assert!(compiled < 2 * 4 * 1000, "{compiled}");
}

#[test]
fn a_jump_with_a_huge_table_leaves_its_region() {
    const CASES: u32 = 5000;
    let table = (0..CASES).map(|case| 4 * CASES + 12 * case);
    let cases = (0..CASES).flat_map(|case| [add(case), SC, 0]);
    let words = Vec::from_iter(jump_by_table(START).into_iter().chain(table).chain(cases));
    let mut title = Title::new(&words, Engine::Optimized);
    assert_eq!([title.call(7), title.call(4999)], [7, 4999]);
    assert_eq!(title.finish().compiled_guest_bytes, 4 * (7 + 2 + 2));
}

#[test]
fn an_offset_in_a_table_is_not_taken_for_an_address() {
    // The second offset is also the address of an instruction, and of a nearer one.
    let (table, far) = (START + 28, START + 0x100);
    let mut words = [jump_by_table(START), vec![8, far, add(1), SC, 0]].concat();
    words.resize((far - START) as usize / 4, 0);
    words.extend([add(100), SC]);
    words.resize((table + far - START) as usize / 4, 0);
    words.extend([add(2), SC]);
    let mut title = Title::new(&words, Engine::Optimized);
    assert_eq!([title.call(0), title.call(1)], [1, 2]);
    assert_eq!(title.finish().optimized_units_compiled, 1);
}

#[test]
fn a_planted_fault_that_makes_a_word_illegal_leaves_it_to_the_interpreter() {
    let planted = Some("add=mtspr".parse().unwrap());
    let options = Options { engine: Engine::Optimized, planted, ..Options::default() };
    let mut title = Title::with(&[Op::Add.encode(&[3, 4, 4]), SC], Access::Read, options, None);
    assert_eq!(title.call(21), 42);
}
