//! SPU kernels against the same work written natively, and what an idle SPU costs. Each pair is timed in
//! turns in one process, their outputs are compared, and the best CPU time of each counts.

#![cfg_attr(not(target_arch = "x86_64"), allow(unused, reason = "the native kernels are written for x86-64"))]

mod kernels;
#[cfg(target_arch = "x86_64")]
mod native;
#[path = "../support/mod.rs"]
mod support;

use cellrig_jit::Cache;
use cellrig_memory::{Access, Memory};
use cellrig_spu::{Cluster, Event, LocalStore, Place, Policy, Spu, SpuId, THREAD_BASE, TURN, Tier, assemble};
use kernels::{BUFFER, INPUT, OUTPUT};
use std::{hint::black_box, sync::Arc};
use support::cpu_seconds;

const TRIES: usize = 60;
const PASSES: u32 = 250;
const STREAM_BYTES: u32 = 6 * (8 << 20);
const STREAM_FROM: u32 = 0x1000_0000;
const STREAM_TO: u32 = 0x2000_0000;
const GUEST_SECOND: u64 = 3_192_000_000;

struct Rig {
    memory: Arc<Memory>,
    spus: Cluster,
    ids: Vec<SpuId>,
    now: u64,
}

impl Rig {
    fn new(policy: Policy, source: &str, count: usize) -> Self {
        let memory = Arc::new(Memory::new().unwrap());
        let mut spus = Cluster::new(memory.clone(), Arc::new(Cache::new(None, "v")), policy);
        let insert = |_| {
            let mut spu = Spu::new(LocalStore::private().unwrap(), Place { window: THREAD_BASE, group: Some(0) });
            spu.load(&assemble(source).unwrap());
            spus.insert(spu)
        };
        Self { ids: (0..count).map(insert).collect(), memory, spus, now: 0 }
    }

    /// Runs every SPU to its `stop`, with `arguments` in `$3` onwards.
    fn call<const N: usize>(&mut self, arguments: impl Fn(u32) -> [u32; N]) {
        for (index, &id) in (0..).zip(&self.ids) {
            let spu = &mut self.spus[id];
            spu.context.registers[3..][..N].copy_from_slice(&arguments(index).map(|word| u128::from(word) << 96));
            spu.start();
        }
        while let Some(due) = self.spus.next_turn() {
            self.now = self.now.max(due);
            assert!(matches!(self.spus.run(self.now).unwrap(), None | Some((_, Event::Stopped(1)))));
        }
    }
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = cpu_seconds();
    work();
    cpu_seconds() - start
}

/// The best time of each.
fn race(mut ours: impl FnMut(), mut native: impl FnMut()) -> (f64, f64) {
    (0..TRIES).fold((f64::MAX, f64::MAX), |best, _| (best.0.min(seconds(&mut ours)), best.1.min(seconds(&mut native))))
}

fn big_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

#[cfg(target_arch = "x86_64")]
fn kernel(name: &str, source: &str, native: native::Kernel, input: &[u32], same: fn(u32, u32) -> bool) {
    let [mut compiled, mut baseline, mut interpreted] =
        [Policy::Tiered, Policy::Always(Tier::Baseline), Policy::Interpret].map(|policy| {
            let mut rig = Rig::new(policy, source, 1);
            rig.spus[rig.ids[0]].store.write(INPUT, &big_endian(input));
            rig
        });
    let mut output = vec![0; input.len()];
    let (ours, theirs) =
        race(|| compiled.call(|_| [PASSES]), || (0..PASSES).for_each(|_| native(black_box(input), &mut output)));
    let [plain, slow] =
        [&mut baseline, &mut interpreted].map(|rig| race(|| rig.call(|_| [PASSES / 25]), || ()).0 * 25.0 / theirs);
    let [compiled_words, interpreted_words] = [&compiled, &interpreted].map(|rig| {
        (OUTPUT..).step_by(4).take(input.len()).map(|at| rig.spus[rig.ids[0]].store.word(at)).collect::<Vec<_>>()
    });
    assert!(compiled_words == interpreted_words && compiled_words.into_iter().zip(output).all(|(a, b)| same(a, b)));
    let rate = compiled.spus.instructions() as f64 / TRIES as f64 / ours / 1e9;
    println!("{name:<34} {:>8.2} {plain:>9.1} {slow:>12.0} {rate:>16.1}", ours / theirs);
}

#[cfg(target_arch = "x86_64")]
fn stream() {
    let input: Vec<u32> = (0..STREAM_BYTES / 4).collect();
    let (mut rig, mut output) = (Rig::new(Policy::Tiered, &kernels::stream(), 6), vec![0; input.len()]);
    [STREAM_FROM, STREAM_TO].iter().for_each(|&at| rig.memory.map(at, STREAM_BYTES, Access::ReadWrite).unwrap());
    rig.memory.write(STREAM_FROM, &big_endian(&input)).unwrap();
    let share = STREAM_BYTES / 6;
    let arguments = |index| [STREAM_FROM + index * share, share, STREAM_TO + index * share];
    let (ours, theirs) = race(|| rig.call(arguments), || native::stream(black_box(&input), &mut output));
    assert!(rig.memory.read_vec(STREAM_TO, STREAM_BYTES as usize).unwrap() == big_endian(&output));
    println!("{:<34} {:>8.2}", "DMA streaming on six SPUs", ours / theirs);
}

/// The cluster is consulted once a turn, as if the PPU were busy throughout.
fn idle(name: &str, source: &str) {
    let mut rig = Rig::new(Policy::Tiered, source, 6);
    rig.ids.iter().for_each(|&id| rig.spus[id].start());
    let second = |_| {
        seconds(|| {
            (0..GUEST_SECOND / TURN).for_each(|_| {
                rig.now += TURN;
                assert_eq!(rig.spus.run(rig.now).unwrap(), None);
            })
        })
    };
    println!("{name:<34} {:>8.4}", (0..5).map(second).fold(f64::MAX, f64::min) / 6.0);
}

fn main() {
    #[cfg(target_arch = "x86_64")]
    {
        let words: Vec<u32> = (1..=BUFFER as u32 / 4).map(|n| n.wrapping_mul(0x9e37_79b9).rotate_left(n)).collect();
        let floats: Vec<u32> = words.iter().map(|&word| (word as i32 as f32 / 2e7).to_bits()).collect();
        let denormals: Vec<u32> =
            (0..).zip(&floats).map(|(n, &word)| if n % 4 == 3 { word >> 12 } else { word }).collect();
        let close = |a, b| (f32::from_bits(a) - f32::from_bits(b)).abs() < 1e-3;
        println!(
            "{:<34} {:>8} {:>9} {:>12} {:>16}",
            "time over native", "compiled", "baseline", "interpreted", "instructions/ns"
        );
        kernel("shuffles: pixels to planes", &kernels::shuffle(), native::shuffle, &words, |a, b| a == b);
        kernel("integers: hash", &kernels::hash(), native::hash, &words, |a, b| a == b);
        kernel("integers: blend", &kernels::pixels(), native::pixels, &words, |a, b| a == b);
        kernel("floats: matrices", &kernels::matrix(), native::matrix, &floats, close);
        kernel("floats: the same with denormals", &kernels::matrix(), native::matrix, &denormals, close);
        kernel("scalars, branches and calls", &kernels::scalar(), native::scalar, &words, |a, b| a == b);
        stream();
    }
    println!("\nhost seconds for a guest second of an SPU that");
    idle("waits on a channel", "rdch $3,$SPU_RdInMbox");
    idle("polls a channel", "poll: rchcnt $3,$SPU_RdInMbox; brz $3,poll");
    idle("polls the decrementer", "poll: rdch $3,$SPU_RdDec; br poll");
}
