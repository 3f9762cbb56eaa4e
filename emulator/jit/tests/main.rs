//! The code arena and the cache's checks, on units that know no guest.

use cellrig_jit::{
    Arena, Blob, Cache, Convention, Error, Ir, Key, Level, Loaded, Recipe, Verdict, compile, inkwell::module::Linkage,
    lanes::Backend,
};
use serde::{Deserialize, Serialize};

/// A function that adds `addend` to what `inner` gives, with `ballast` bytes of constants after it.
#[derive(Serialize, Deserialize)]
struct Adder {
    addend: u64,
    ballast: u32,
}

impl Recipe for Adder {
    const KIND: &'static str = "test";

    fn label(&self) -> String {
        self.addend.to_string()
    }

    fn level(&self) -> Level {
        Level::Baseline
    }

    fn build(&self, ir: Ir) {
        let (context, signature) = (ir.context(), ir.signature(&[], &[ir.context().i64_type().into()]));
        let bytes = context.i8_type().array_type(self.ballast);
        let ballast = ir.module().add_global(bytes, None, "ballast");
        ballast.set_initializer(&bytes.const_zero());
        ballast.set_constant(true);
        ballast.set_linkage(Linkage::Internal);
        ir.function("add", signature, Convention::C);
        let inner = ir.results(ir.call(ir.declare("inner", signature, Convention::C), &[]));
        ir.give(&[(ir.wrap::<u64, 1>(inner[0]) + self.addend).raw]);
    }
}

extern "C" fn zero() -> u64 {
    0
}

/// Loads a unit that calls the last one of a chain.
fn extend(chain: &mut Vec<Loaded>, arena: &mut Arena, blob: &Blob) -> Result<(), Error> {
    let inner = chain.last().map_or(zero as *const () as usize, |last| last.address("add"));
    chain.push(arena.load(blob.clone(), |_| Some(inner))?);
    Ok(())
}

fn run(chain: &[Loaded]) -> u64 {
    // SAFETY: it is an `Adder`, and all that it calls is loaded.
    chain
        .last()
        .map_or(0, |last| unsafe { std::mem::transmute::<usize, extern "C" fn() -> u64>(last.address("add"))() })
}

#[test]
fn a_full_arena_is_an_error_and_spoils_nothing() {
    let blob = compile(&Adder { addend: 1, ballast: 100 }).unwrap();
    for limit in 0..=4 * blob.size() + 1 {
        let (mut arena, mut chain) = (Arena::with_limit(limit), Vec::new());
        let error = std::iter::repeat_with(|| extend(&mut chain, &mut arena, &blob)).find_map(Result::err).unwrap();
        assert!(matches!(error, Error::ArenaFull { .. }), "{error}");
        assert_eq!(run(&chain), (limit / blob.size()) as u64);
        assert!(chain.windows(2).all(|pair| pair[0].range().end <= pair[1].range().start));
    }
}

#[test]
fn an_arena_holds_more_than_512_mib_and_calls_across_it() {
    let (large, small) = (Adder { addend: 1, ballast: 8 << 20 }, Adder { addend: 1000, ballast: 1 });
    let ([large, small], mut arena, mut chain) =
        ([large, small].map(|unit| compile(&unit).unwrap()), Arena::default(), Vec::new());
    (0..65).for_each(|_| extend(&mut chain, &mut arena, &large).unwrap());
    assert!(chain.iter().map(|unit| unit.range().len()).sum::<usize>() > 512 << 20);
    assert_eq!(run(&chain), 65);
    let first = chain[0].address("add");
    assert_eq!(run(&[arena.load(small, |_| Some(first)).unwrap()]), 1001);
}

#[test]
fn code_that_is_loaded_again_and_again_takes_no_more_room() {
    let blob = compile(&Adder { addend: 1, ballast: 1 << 18 }).unwrap();
    let (mut arena, mut kept) = (Arena::with_limit(2 * blob.size()), Vec::new());
    extend(&mut kept, &mut arena, &blob).unwrap();
    let mut places = std::collections::HashSet::new();
    for _ in 0..2000 {
        extend(&mut kept, &mut arena, &blob).unwrap();
        assert_eq!(run(&kept), 2);
        places.extend(kept.pop().map(|unit| unit.range().start));
    }
    // The host gives an address out again only if it got it back.
    assert!(places.len() < 1000, "{} places", places.len());
}

#[test]
fn a_cache_is_listed_while_its_entries_come_and_go() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(Some(folder.path()), "v");
    std::thread::scope(|scope| {
        let churn = scope.spawn(|| {
            for round in 0..20_u32 {
                (0..100).for_each(|n| cache.write(&Key::of(&Adder { addend: n, ballast: 0 }), &round));
                Cache::list(folder.path()).unwrap().iter().for_each(|entry| std::fs::remove_file(&entry.path).unwrap());
            }
        });
        while !churn.is_finished() {
            assert!(Cache::list(folder.path()).unwrap().len() <= 200);
        }
    });
}

#[test]
fn a_wrong_object_under_a_valid_checksum_is_found_by_compiling_again() {
    let (folder, [right, wrong]) = (tempfile::tempdir().unwrap(), [1, 2].map(|addend| Adder { addend, ballast: 1 }));
    let cache = Cache::new(Some(folder.path()), "v1");
    let verdict = || cache.verify::<Adder>(&Cache::list(folder.path()).unwrap()[0]).unwrap();
    cache.obtain(&right).unwrap();
    assert_eq!(verdict(), Verdict::Sound);
    let (_, host, recipe): (Blob, u64, Adder) = cache.read(&Key::of(&right)).unwrap();
    cache.write(&Key::of(&right), &(compile(&wrong).unwrap(), host, recipe));
    assert_eq!(verdict(), Verdict::Differs);
}

#[test]
fn code_that_describes_itself_wrongly_under_a_valid_checksum_is_damaged() {
    let (folder, key) = (tempfile::tempdir().unwrap(), Key::of(&Adder { addend: 1, ballast: 0 }));
    let cache = Cache::new(Some(folder.path()), "v");
    let is_read = |alignment: usize, export: u32, import: u32| {
        let sites: (Vec<u32>, Vec<i64>) = Default::default();
        cache.write(&key, &(vec![0u8; 16], alignment, vec![("add", export)], vec![("inner", import)], sites));
        cache.read::<Blob>(&key).is_some()
    };
    assert!(is_read(64, 0, 8) && cache.take_notices().is_empty());
    assert_eq!([is_read(0, 0, 8), is_read(1 << 40, 0, 8), is_read(64, 17, 8), is_read(64, 0, 9)], [false; 4]);
    assert_eq!(cache.take_notices().len(), 1);
}
