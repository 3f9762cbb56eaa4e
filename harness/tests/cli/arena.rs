//! A run whose code arena fills up, at each point at which it can.

use cellrig_jit::{Cache, Error, Verdict};
use cellrig_memory::{Access, Memory};
use cellrig_ppu::{Code, Engine, Exit, Options, Plan, Ppu, Registers};
use std::{path::Path, sync::Arc};

const START: u32 = 0x10000;
const UNIT: u32 = 0x2000;
const UNITS: u32 = 3;

/// Runs code that adds to r3 in each unit and jumps to the next. Returns r3 and the instruction count.
fn run(cache: &Path, code_limit: usize) -> Result<(u64, u64), Error> {
    let (memory, code) = (Arc::new(Memory::new().unwrap()), START..START + (UNITS + 1) * UNIT);
    memory.map(START, 0x10000, Access::ReadWrite).unwrap();
    for unit in 0..UNITS {
        let (add, jump) = (0x3863_0000 | 1 << unit, 0x4800_0000 | (UNIT - 4));
        memory.write(START + unit * UNIT, [add, jump].map(u32::to_be_bytes).as_flattened()).unwrap();
    }
    memory.write(START + UNITS * UNIT, &0x4400_0002u32.to_be_bytes()).unwrap();
    memory.protect(START, 0x10000, Access::Read).unwrap();

    let options = Options { engine: Engine::Baseline, jobs: 1, code_limit, ..Options::default() };
    let mut ppu = Ppu::new(memory, Arc::new(Cache::new(Some(cache), "v1")), options)?;
    ppu.add_code(Code { ranges: vec![code], ..Code::default() });
    let (thread, mut now) = (ppu.spawn(Registers::default()), 0);
    ppu.select(thread);
    ppu.registers().pc = START;
    assert_eq!(ppu.run(&mut now, u64::MAX >> 1)?, Exit::SystemCall);
    Ok((ppu.registers().gpr[3], now))
}

#[test]
fn a_full_arena_is_named_and_leaves_a_sound_cache() {
    let (mut limit, mut refusals) = (0, 0);
    let clean = loop {
        let folder = tempfile::tempdir().unwrap();
        let needed = match run(folder.path(), limit) {
            Ok(result) => break result,
            Err(Error::ArenaFull { needed, .. }) => needed,
            Err(other) => panic!("{other}"),
        };
        assert!(run(folder.path(), limit + needed - 1).is_err(), "one byte short of an exact fit");
        let cache = Cache::new(None, "v1");
        assert!(
            Cache::list(folder.path())
                .unwrap()
                .iter()
                .all(|entry| cache.verify::<Plan>(entry).unwrap() == Verdict::Sound)
        );
        assert_eq!(run(folder.path(), usize::MAX).unwrap(), (7, 7));
        (limit, refusals) = (limit + needed, refusals + 1);
    };
    assert_eq!((clean, refusals), ((7, 7), UNITS + 1));
}
