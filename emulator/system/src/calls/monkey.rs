//! Makes every call with senseless arguments, as a broken title would. The host must not notice.

use cellrig_jit::Cache;
use cellrig_loader::{Title, tiny_title};
use cellrig_ppu::Engine;
use std::{cell::RefCell, rc::Rc, sync::Arc};

use super::{Call, registry};
use crate::{
    Options, Until,
    prelude::*,
    random::Random,
    scheduler::{Join, NewThread},
};

const SEEDS: u64 = 12;
const CALLS: usize = 4000;
/// Memory that is mapped, and full of the same values as the arguments.
const PLAYGROUND: u32 = 0x2000_0000;
const TEXTS: [&str; 8] = ["/app_home/a", "/app_home/a/b", "/dev_hdd1", "/app_home/../..", "A", "%s%*d%n", "", "1.2"];
const EDGES: [u64; 12] =
    [0x10, 0x20, 0x100, 0x200, 0x1_0000, 1 << 20, 1 << 28, 0x7fff_ffff, 0xffff_ffff, 1 << 32, 1 << 63, !0];

struct Monkey {
    random: Random,
    /// Of the calls that it makes.
    calls: Vec<&'static Call>,
    made: usize,
    succeeded: usize,
    /// What calls have returned or written: ids and addresses.
    learned: Vec<u64>,
}

impl Monkey {
    fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
        choices[random.next() as usize % choices.len()]
    }

    fn value(&mut self) -> u64 {
        match self.random.next() % 10 {
            0..3 => self.random.next() % 4,
            3 => Self::pick(&mut self.random, &EDGES),
            4..6 => Self::pick(&mut self.random, &self.learned),
            6 => u64::from(PLAYGROUND) + self.random.next() % TEXTS.len() as u64 * 32,
            _ => u64::from(PLAYGROUND) + 0x1000 + self.random.next() % 64 * 16,
        }
    }

    fn prepare(&mut self, system: &mut System) -> CellResult<&'static Call> {
        for (place, text) in (PLAYGROUND..).step_by(32).zip(TEXTS) {
            system.put_text(Ptr::new(place), 32, text.as_bytes())?;
        }
        for place in (PLAYGROUND + 0x1000..).step_by(4).take(300) {
            let written = u64::from(system.memory.read_u32(place)?);
            if written >> 24 != 0 && !self.learned.contains(&written) {
                self.learned.push(written);
            }
            system.memory.write_u32(place, self.value() as u32)?;
        }
        self.learned.drain(..self.learned.len().saturating_sub(40));
        system.ppu.registers().gpr[3..11].fill_with(|| self.value());
        self.made += 1;
        Ok(Self::pick(&mut self.random, &self.calls))
    }
}

fn play(system: &mut System, monkey: &RefCell<Monkey>) -> CellResult<u64> {
    system.ppu.registers().gpr[1] -= 256;
    while monkey.borrow().made < CALLS && !system.has_ended() {
        let call = monkey.borrow_mut().prepare(system)?;
        if let Ok(value) = (call.run)(system) {
            let mut monkey = monkey.borrow_mut();
            monkey.learned.extend((value != 0).then_some(value));
            monkey.succeeded += 1;
        }
    }
    Ok(0)
}

#[test]
fn no_arguments_make_a_call_panic_or_blame_the_host() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("idle.elf");
    // `li r3, -1; li r11, 142; sc`: it sleeps.
    std::fs::write(&path, tiny_title::printing_then(b"", &[0x3860_ffff, 0x3960_008e, 0x4400_0002])).unwrap();
    let libraries = registry::LIBRARIES.iter().map(|library| library.calls);
    let families: Vec<_> = registry::SYSCALLS.iter().copied().chain(libraries).collect();
    let seeds = std::env::var("CELLRIG_MONKEY_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let mut succeeded = 0;
    for seed in 0..seeds {
        // A few families at a time, so that one call finds the objects that another made.
        let chosen = families.iter().zip(0..).filter(|(_, index)| (index / 3 + seed) % 6 == 0 || seed % 12 == 11);
        let calls = chosen.flat_map(|(family, _)| *family).collect();
        let monkey =
            Rc::new(RefCell::new(Monkey { random: Random(seed), calls, made: 0, succeeded: 0, learned: vec![0] }));
        let options = Options { engine: Engine::Interpreter, jobs: 1, ..Options::default() };
        let cache = Arc::new(Cache::new(None, "v"));
        let mut system = System::new(&Title::open(&path).unwrap(), options, cache, Box::new(|_| ())).unwrap();
        system.memory.map(PLAYGROUND, 0x1_0000, Access::ReadWrite).unwrap();
        system.space.free.take_at(PLAYGROUND, 0x1_0000).unwrap();
        // Whenever a monkey faults or blocks, another takes over, until memory runs out.
        while monkey.borrow().made < CALLS {
            let (name, priority, monkey) = (Vec::new(), -(monkey.borrow().made as i32), monkey.clone());
            let new = NewThread { name, priority, stack_size: 0x2000, join: Join::Detached, is_service: false };
            if system.spawn(new, move |system| play(system, &monkey)).is_err() {
                break;
            }
            let ran = system.run(Until::Cycles(system.now() + clock::micros(300)));
            assert!(ran.as_ref().err().is_none_or(crate::Error::is_bad_input), "seed {seed}: {ran:?}");
            system.ending = None;
        }
        succeeded += monkey.borrow().succeeded as u64;
    }
    assert!(succeeded > seeds * 200, "only {succeeded} calls got past their checks");
}
