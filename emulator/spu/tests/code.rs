//! The recompiler: generated programs, code that is replaced, tiers and the cache.

use crate::support::{MEMORY, Rig, dma, in_every_engine};
use cellrig_jit::Cache;
use cellrig_memory::Access;
use cellrig_spu::{Event, LOCAL_STORE_SIZE, LocalStore, Place, Policy, RAW_BASE, Spu, SpuId, Tier, assemble, fuzz};

/// Enough laps for the tiered engine to compile.
const HOT_LOOP: &str = "ila $5,200000; spin: a $3,$3,$5; ai $5,$5,-1; brnz $5,spin; stop 1";

fn code(source: &str) -> Vec<u8> {
    assemble(source).unwrap().segments.remove(0).bytes
}

fn insert_raw(rig: &mut Rig) -> SpuId {
    rig.memory.map(RAW_BASE, LOCAL_STORE_SIZE, Access::ReadWrite).unwrap();
    let store = LocalStore::in_guest_memory(&rig.memory, RAW_BASE).unwrap();
    rig.spus.insert(Spu::new(store, Place { window: RAW_BASE, group: None }))
}

#[test]
fn generated_programs_do_not_diverge() {
    let mut fuzzer = fuzz::Fuzzer::new(1, vec![Tier::Baseline, Tier::Optimized], None);
    while fuzzer.coverage.instructions() < 1_500_000 {
        if let Some(found) = fuzzer.step().unwrap() {
            panic!("{found}\n{}", found.program);
        }
        assert!(fuzzer.coverage.programs < 1000, "too little runs compiled");
    }
}

#[test]
fn a_store_replaces_the_very_next_instruction_of_a_hot_loop() {
    in_every_engine(|rig| {
        let id = rig.start(
            "ila $5,100000; lqr $8,patch; lqr $9,new; br spin; .balign 16
             spin: ceqi $6,$5,10; selb $8,$8,$9,$6; lnop; stqr $8,patch
             patch: ai $3,$3,1; ai $5,$5,-1; lnop; lnop; brnz $5,spin; stop 1; .balign 16
             new: ai $3,$3,101; ai $5,$5,-1; lnop; lnop",
        );
        rig.finish();
        assert_eq!(rig.scalars(id, [3]), [101_000]);
    });
}

#[test]
fn overlays_that_dma_swaps_are_each_compiled_once() {
    let load = |overlay: u32| dma(0x40, 0x1000, MEMORY + 16 * overlay, 16, 0) + "brasl $0,0x1000\n";
    in_every_engine(|rig| {
        rig.memory.write(MEMORY, &code("ai $3,$3,1; bi $0; .balign 16; ai $3,$3,256; bi $0")).unwrap();
        let id = rig.start(&format!("ila $5,60000; more: {} {} ai $5,$5,-1; brnz $5,more; stop 1", load(0), load(1)));
        rig.finish();
        assert_eq!(rig.scalars(id, [3]), [257 * 60_000]);
        assert!(rig.spus.statistics().units_compiled <= 8);
    });
}

#[test]
fn the_ppu_can_replace_a_raw_spus_code_with_plain_stores() {
    in_every_engine(|rig| {
        let id = insert_raw(rig);
        let totals = [1, 2].map(|step| {
            let source =
                format!("again: ila $5,100000; spin: ai $3,$3,{step}; ai $5,$5,-1; brnz $5,spin; stop 1; br again");
            rig.memory.write(RAW_BASE, &code(&source)).unwrap();
            rig.spus[id].start();
            rig.finish();
            rig.scalars(id, [3])[0]
        });
        assert_eq!(totals, [100_000, 300_000]);
    });
}

#[test]
fn a_raw_spu_that_zeroes_its_own_code_runs_the_zeros() {
    let zero = dma(0x89, 0, RAW_BASE + 0x1000, 128, 0);
    let source = format!(
        "ila $5,100000; more: brsl $0,far; ai $5,$5,-1; brnz $5,more; {zero} brsl $0,far; stop 1
         .org 0x1000; far: a $3,$3,$5; bi $0"
    );
    in_every_engine(|rig| {
        let id = insert_raw(rig);
        rig.memory.write(RAW_BASE, &code(&source)).unwrap();
        rig.spus[id].start();
        assert_eq!(rig.run(), Some(Event::Stopped(0)));
    });
}

#[test]
fn a_turn_ends_where_the_pc_wraps() {
    in_every_engine(|rig| {
        let id = rig.start("br last; .org 0x3fff8; last: a $3,$3,$4; start: il $4,1");
        assert_eq!(rig.spus.run(0).unwrap(), None);
        assert_eq!((rig.spus[id].context.pc, rig.scalars(id, [3])), (0, [21_845]));
    });
}

#[test]
fn guards_that_keep_failing_are_given_up() {
    let mut rig = Rig::new(Policy::Always(Tier::Optimized));
    rig.start("ila $5,200000; spin: fa $3,$5,$3; ai $5,$5,-1; brnz $5,spin; stop 1");
    rig.finish();
    assert!((1..1000).contains(&rig.spus.statistics().interpreted_instructions));
}

#[test]
fn a_warm_or_damaged_cache_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let boot = || {
        let mut rig = Rig::with_cache(Policy::Tiered, Cache::new(Some(folder.path()), "v"));
        let id = rig.start(HOT_LOOP);
        rig.finish();
        let statistics = rig.spus.statistics();
        assert!(statistics.interpreted_instructions < statistics.instructions / 5);
        assert_eq!((rig.scalars(id, [3]), statistics.instructions), ([20_000_100_000_u64 as u32], 600_002));
        (statistics.units_compiled, statistics.units_loaded)
    };
    assert_eq!([boot(), boot()], [(1, 0), (0, 1)]);
    std::fs::write(&Cache::list(folder.path()).unwrap()[0].path, "rubbish").unwrap();
    assert_eq!(boot(), (1, 0));
}

#[test]
fn no_precompiled_unit_is_compiled_again() {
    let source = "brsl $0,far; stop 1; .org 0x1000; far: il $3,1; bi $0";
    let folder = tempfile::tempdir().unwrap();
    let [mut first, mut second] =
        [(); 2].map(|()| Rig::with_cache(Policy::Always(Tier::Baseline), Cache::new(Some(folder.path()), "v")));
    first
        .spus
        .precompile(&[assemble(source).unwrap(), assemble(source).unwrap()], 2, &mut blake3::Hasher::new())
        .unwrap();
    second.start(source);
    second.finish();
    assert_eq!([&first, &second].map(|rig| rig.spus.statistics().units_compiled), [2, 0]);
}
