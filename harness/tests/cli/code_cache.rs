//! A cache never changes a result, whatever has happened to it.

use crate::{
    checkout::{build_roms, root},
    sandbox::{Ran, Sandbox, assert_contains},
};
use cellrig_jit::{Blob, Cache, EntryInfo};
use serde_json::Value;
use std::{fs, thread, time::Duration};

/// `li r3, 0x1234`, which `spread.elf` prints.
const CONSTANT: [u8; 4] = [0x38, 0x60, 0x12, 0x34];

/// A title of several units, and what the interpreter makes of it.
struct Spread {
    sandbox: Sandbox,
    clean: (String, Value),
}

impl Spread {
    fn new() -> Self {
        build_roms();
        let sandbox = Sandbox::new();
        sandbox.write("spread.elf", fs::read(root().join("cases/build/recompiler/spread.elf")).unwrap());
        let mut spread = Self { sandbox, clean: Default::default() };
        let (ran, stats) = spread.cellrig("boot", "--engine interpreter");
        spread.clean = (ran.stdout, stats["instructions"].clone());
        spread
    }

    fn compiled() -> Self {
        let spread = Self::new();
        spread.cellrig("compile", "--cache cache");
        spread
    }

    fn cellrig(&self, task: &str, options: &str) -> (Ran, Value) {
        let stats = format!("stats-{:?}.json", thread::current().id());
        let ran = self.sandbox.cellrig(&format!("{task} spread.elf --stats '{stats}' {options}")).exits(0);
        (ran, serde_json::from_str(&self.sandbox.read(&stats)).unwrap())
    }

    /// Boots, and checks that the run is the same as a clean one.
    #[track_caller]
    fn same(&self, options: &str) -> (Ran, Value) {
        let (ran, stats) = self.cellrig("boot", options);
        assert_eq!((&ran.stdout, &stats["instructions"]), (&self.clean.0, &self.clean.1));
        (ran, stats)
    }

    fn units(&self, cache: &str) -> Vec<EntryInfo> {
        let entries = Cache::list(&self.sandbox.path(cache)).unwrap();
        entries.into_iter().filter(|entry| entry.name.contains("baseline")).collect()
    }

    /// Where the constant is in the file. The file is loaded whole at 0x10000.
    fn constant(&self) -> (Vec<u8>, usize) {
        let bytes = fs::read(self.sandbox.path("spread.elf")).unwrap();
        let offset = 4 * bytes.as_chunks().0.iter().position(|word| *word == CONSTANT).unwrap();
        (bytes, offset)
    }
}

#[test]
fn any_number_of_workers_writes_the_same_cache() {
    let spread = Spread::new();
    // Vector code takes LLVM's other instruction selector.
    spread.sandbox.write("vectors.elf", fs::read(root().join("cases/build/ppu/pitfalls.elf")).unwrap());
    let [one, two, eight] = [1, 2, 8].map(|jobs| {
        spread.cellrig("compile", &format!("--cache {jobs} --jobs {jobs}"));
        spread.sandbox.cellrig(&format!("compile vectors.elf --cache {jobs} --jobs {jobs}")).exits(0);
        Vec::from_iter(
            spread.units(&jobs.to_string()).into_iter().map(|unit| (fs::read(unit.path).unwrap(), unit.name)),
        )
    });
    assert!(one.len() >= 4 && one == two && one == eight);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn permutes_compile_for_any_processor_that_is_named() {
    build_roms();
    let sandbox = Sandbox::new();
    sandbox.write("vectors.elf", fs::read(root().join("cases/build/ppu/pitfalls.elf")).unwrap());
    for cpu in ["x86-64-v2", "x86-64-v4", "haswell", "''"] {
        sandbox.shell(&format!("CELLRIG_HOST_CPU={cpu} cellrig compile vectors.elf --cache cache")).exits(0);
    }
}

#[test]
fn nothing_is_compiled_twice_and_by_the_third_boot_nothing_at_all() {
    let spread = Spread::compiled();
    let boots = [(); 3].map(|()| spread.same("--cache cache").1);
    assert!(boots.iter().all(|stats| stats["details"]["ppu"]["baseline_units_compiled"] == 0), "{boots:?}");
    assert_eq!(boots[2]["compiled_guest_bytes"], 0);
    assert_eq!(boots[2]["interpreted_instructions"], 0);
    assert!(Cache::list(&spread.sandbox.path("cache")).unwrap().iter().any(|entry| entry.name.contains("optimized")));
}

#[test]
fn what_compile_could_not_foresee_is_compiled_by_the_first_boot_however_short() {
    // Once it has made a raw SPU, its code must be compiled to reach devices.
    let (user, title) = (Sandbox::new(), crate::checkout::rom("kernel/mishaps.elf"));
    user.cellrig(&format!("compile '{title}'")).exits(0);
    let [first, second] = [(); 2].map(|()| {
        user.cellrig(&format!("boot '{title}' --stats s -- stuck_handler")).exits(1);
        serde_json::from_str::<Value>(&user.read("s")).unwrap()
    });
    assert!(first["modules_compiled"] != 0 && second["modules_compiled"] == 0);
    assert_eq!(first["interpreted_instructions"], second["interpreted_instructions"]);
}

#[test]
fn cold_warm_and_half_deleted_caches_give_the_same_run() {
    let spread = Spread::new();
    for half in 0..4 {
        spread.same("--cache cache");
        let entries = Cache::list(&spread.sandbox.path("cache")).unwrap();
        entries
            .iter()
            .skip(half)
            .step_by(2)
            .filter(|_| half > 0)
            .for_each(|entry| fs::remove_file(&entry.path).unwrap());
    }
}

#[test]
fn damaged_entries_are_named_and_built_again() {
    let spread = Spread::compiled();
    let units = spread.units("cache");
    let whole: Vec<_> = units.iter().map(|unit| fs::read(&unit.path).unwrap()).collect();
    let mut flipped = whole[2].clone();
    flipped[whole[2].len() / 2] ^= 4;
    let damaged = [whole[0][..whole[0].len() / 2].to_vec(), vec![0; whole[1].len()], flipped, whole[0].clone()];
    units.iter().zip(&damaged).for_each(|(unit, bytes)| fs::write(&unit.path, bytes).unwrap());
    let (ran, _) = spread.same("--cache cache --engine baseline");
    for (unit, bytes) in units.iter().zip(&whole).take(damaged.len()) {
        assert_contains(&ran.stderr, &unit.name);
        assert!(fs::read(&unit.path).unwrap() == *bytes);
    }
}

#[test]
fn verify_names_a_wrong_object_under_a_valid_checksum() {
    let spread = Spread::compiled();
    spread.sandbox.cellrig("cache verify --cache cache").exits(0);
    let units = spread.units("cache");
    let cache = Cache::new(Some(&spread.sandbox.path("cache")), &units[0].version);
    let read = |unit: &EntryInfo| cache.read::<(Blob, u64, cellrig_ppu::Plan)>(&unit.key()).unwrap();
    let ((_, host, plan), (other, ..)) = (read(&units[0]), read(&units[1]));
    cache.write(&units[0].key(), &(other, host, plan));
    spread.sandbox.cellrig("cache verify --cache cache").exits(1).says(&units[0].name);
}

#[test]
fn a_cache_that_cannot_be_written_is_one_warning() {
    let spread = Spread::new();
    let (ran, _) = spread.same("--cache hello.elf/cache --engine baseline");
    assert_eq!(ran.stderr.matches("cannot write to the cache").count(), 1, "{}", ran.stderr);

    // As on a full disk, each write fails part of the way through.
    let ran = spread.sandbox.shell("trap '' XFSZ; ulimit -f 1; cellrig boot spread.elf --cache full --engine baseline");
    assert_eq!((ran.status, &ran.stdout, ran.stderr.lines().count()), (0, &spread.clean.0, 1), "{}", ran.stderr);
    assert_eq!(spread.same("--cache full --engine baseline").0.stderr, "");
}

#[test]
fn a_killed_compile_leaves_each_entry_whole_or_absent() {
    let spread = Spread::new();
    for delay in (10..100).step_by(15) {
        let mut child = spread
            .sandbox
            .command("compile spread.elf --cache cache")
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(Duration::from_millis(delay));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    assert_eq!(spread.same("--cache cache --engine baseline").0.stderr, "");
}

#[test]
fn eight_cold_boots_and_a_prune_share_a_cache() {
    let spread = Spread::new();
    fs::create_dir(spread.sandbox.path("cache")).unwrap();
    thread::scope(|scope| {
        let boots = [(); 8].map(|()| scope.spawn(|| spread.same("--cache cache --engine baseline")));
        while !boots.iter().all(|boot| boot.is_finished()) {
            spread.sandbox.cellrig("cache prune --all --cache cache").exits(0);
        }
    });
}

#[test]
fn an_edit_that_keeps_name_size_and_time_compiles_one_unit() {
    let spread = Spread::compiled();
    let ((mut bytes, offset), path) = (spread.constant(), spread.sandbox.path("spread.elf"));
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    bytes[offset + 2] = 0x56;
    fs::write(&path, bytes).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    let (ran, stats) = spread.cellrig("boot", "--cache cache --engine baseline");
    assert_contains(&ran.stdout, "constant 5634");
    assert_eq!(stats["modules_compiled"], 1);
}

#[test]
fn a_patch_compiles_one_unit_and_leaves_the_others_for_the_plain_title() {
    let spread = Spread::compiled();
    spread.sandbox.write("patch.yml", format!("- [be32, {:#x}, 0x38600042]\n", 0x10000 + spread.constant().1));
    let (ran, stats) = spread.cellrig("boot", "--cache cache --engine baseline --patch patch.yml");
    assert_contains(&ran.stdout, "constant 42");
    assert_eq!(stats["modules_compiled"], 1);
    assert_eq!(spread.same("--cache cache --engine baseline").1["modules_compiled"], 0);
}

#[test]
fn a_breakpoint_stops_compiled_code_with_the_interpreters_registers() {
    let spread = Spread::new();
    assert_eq!(spread.same("--greedy").1["interpreted_instructions"], 0);
    let after_constant = 0x10004 + spread.constant().1;
    let [(compiled, stats), (interpreted, _)] = ["llvm", "interpreter"]
        .map(|engine| spread.cellrig("boot", &format!("--engine {engine} --break {after_constant:#x}")));
    assert_contains(&compiled.stderr, "r3     0x0000000000001234");
    assert_eq!(compiled.stderr, interpreted.stderr);
    assert_eq!(stats["interpreted_instructions"], 0);
}

#[test]
fn the_perf_map_names_code_by_guest_address() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command("boot hello.elf --engine baseline --perf-map")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    assert_contains(&fs::read_to_string(&path).unwrap(), " ppu-baseline-00010000\n");
    fs::remove_file(path).unwrap();
}
