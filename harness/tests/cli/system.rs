//! The console's system from outside: what a guest can reach, how its mishaps are told, and that it repeats.

use crate::{
    checkout::{self, rom},
    sandbox::Sandbox,
};
use cellrig::verdict::Verdict;
use cellrig_machine::{Engine, Event, Limit, Machine, Options, Outcome, Title, Until, tiny_title};
use std::{cell::RefCell, collections::BTreeSet, net::TcpListener, rc::Rc};

/// The line that boots a ROM in the interpreter.
fn boot(name: &str) -> String {
    format!("boot '{}' --engine interpreter", rom(name))
}

/// Runs a ROM in this process. Returns what `keep` makes of its events, and its instruction count.
fn watch<T: Default + 'static>(name: &str, options: Options, keep: fn(&mut T, Event)) -> (T, u64) {
    let kept = Rc::new(RefCell::new(T::default()));
    let keeper = kept.clone();
    let observer = Box::new(move |event: Event| keep(&mut keeper.borrow_mut(), event));
    let mut machine = Machine::boot(&Title::open(rom(name).as_ref()).unwrap(), options, observer).unwrap();
    let outcome = machine.run_to_end().unwrap();
    assert!(outcome.is_success(), "{outcome}");
    let instructions = machine.finish().unwrap().instructions;
    (kept.take(), instructions)
}

fn race(options: Options) -> (String, u64) {
    watch("kernel/race.elf", options, |text: &mut String, event| {
        if let Event::Tty(bytes) = event {
            *text += str::from_utf8(bytes).unwrap();
        }
    })
}

#[test]
fn a_race_has_one_result_over_100_runs_in_all_engines() {
    let (cache, engines) = (Sandbox::new(), [Engine::Llvm, Engine::Interpreter, Engine::Baseline, Engine::Optimized]);
    let options = |run: usize| Options {
        engine: engines[run % 4],
        jobs: 1 + run % 3,
        cache: Some(cache.path(if run < 50 { "first" } else { "second" })),
        ..Options::default()
    };
    let results: BTreeSet<_> = (0..100).map(options).map(race).collect();
    assert_eq!(results.len(), 1, "{results:#?}");
    assert!(!results.first().unwrap().0.contains("racy sum 32000"), "no update was lost, so nothing raced");
}

#[test]
fn each_schedule_seed_gives_its_own_interleaving_every_time() {
    let run = |seed| race(Options { engine: Engine::Interpreter, schedule_seed: Some(seed), ..Options::default() });
    assert_eq!([1, 2, 3, 4, 1, 2].map(run).into_iter().collect::<BTreeSet<_>>().len(), 4);
}

#[test]
fn the_mixer_sums_ports_at_their_levels_and_clips() {
    let options = Options { engine: Engine::Interpreter, ..Options::default() };
    let (blocks, _) = watch("libraries/audio.elf", options, |blocks: &mut Vec<Vec<[f32; 2]>>, event| {
        if let Event::Audio(block) = event {
            blocks.push(block.into());
        }
    });
    assert_eq!(blocks.len(), 12);
    // The ramp on the left, -1 on the right and, from the second block, an added 0.25, all at half level.
    assert_eq!([blocks[0][128], blocks[1][128]], [[0.25, -0.5], [0.375, -0.375]]);
    // Block n has a loud sample in channel n of the other port: left, right, centre, bass.
    assert_eq!(
        [0, 1, 2, 3].map(|n| blocks[n][1].map(|sample| sample == 1.0)),
        [[true, false], [false, true], [true; 2], [false; 2]]
    );
}

#[test]
fn a_guest_reaches_nothing_outside_its_mounts_and_never_writes_its_title() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/secret", "secret");
    let plant = format!(
        "cp -r '{}' game; mkdir -p storage/dev_hdd1
        ln -s \"$PWD/outside\" game/USRDIR/link; ln -s ../../outside storage/dev_hdd1/link
        ln -s ../../outside/secret storage/dev_hdd1/file_link",
        rom("titles/files")
    );
    sandbox.shell(&plant).exits(0);
    let survey = || sandbox.shell("find game outside -printf '%p %s %T@\\n' | sort; cat outside/secret; ls").stdout;
    let before = survey();
    sandbox.cellrig("boot game --engine interpreter --storage storage").exits(0).says("59 of 59 checks passed");
    assert_eq!(survey(), before);
    assert_eq!(sandbox.read("storage/app_home/new.txt"), "012abc");
    sandbox.cellrig("boot game --storage outside/secret").exits(2).says("storage");
}

#[test]
fn a_guest_cannot_connect_to_a_port_at_which_the_host_listens() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    Sandbox::new().cellrig(&format!("{} -- {port}", boot("libraries/network.elf"))).exits(0).says("1 of 1 checks");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn a_mishap_is_told_with_its_place_and_its_parties() {
    let sandbox = Sandbox::new();
    let mishap =
        |name| sandbox.cellrig(&format!("{} --max-instructions 1e6 -- {name}", boot("kernel/mishaps.elf"))).exits(1);
    mishap("deadlock")
        .says("waits for mutex 0x85000100, held by thread 0x1000002 \"right\"")
        .says("waits for mutex 0x85000000, held by thread 0x1000001 \"left\"")
        .says("waits for the end of thread 0x1000002");
    mishap("spin").says("the instruction limit was reached").says("\"main\" at 0x0001");
    mishap("recurse").says("stdu r1,").says("(stack overflow)");
    mishap("read").says("guest fault: read, address 0x12345678, pc 0x0001").says("in thread 0x1000000 \"main\": lwz");
    mishap("library_pointer").says("a bad pointer was given to _sys_memcpy");
    mishap("offline").says("waits for the network, which is offline");
    mishap("absent_function").says("unimplemented call: cellSpursInitialize of cellSpurs");
    mishap("unknown_function").says("unimplemented call: function 0xd2d8633f of cellNothing");
    mishap("unknown_syscall").says("unimplemented call: system call 1023");
    sandbox
        .cellrig(&format!("{} -- 1 gone", boot("titles/modules")))
        .exits(1)
        .says("unimplemented call")
        .says("of plugin");
    for engine in ["interpreter", "baseline", "optimized"] {
        let ran = sandbox.cellrig(&format!("boot '{}' --engine {engine} -- 1 variable", rom("titles/modules")));
        ran.exits(1).says("unimplemented call: variable 0x12345678 of sysPrxForUser");
    }
}

#[test]
fn work_that_takes_few_instructions_has_the_same_limit() {
    let title = Title::open(rom("kernel/greed.elf").as_ref()).unwrap();
    for way in ["fill", "compare", "reallocate", "remap", "read", "sleep", "circle"] {
        let (arguments, max_instructions) = (vec![way.into()], Some(1_000_000_000));
        let options = Options { engine: Engine::Interpreter, arguments, max_instructions, ..Options::default() };
        let mut machine = Machine::boot(&title, options, Box::new(|_| ())).unwrap();
        let outcome = machine.run_to_end().unwrap();
        assert!(matches!(outcome, Outcome::Limit { limit: Limit::Instructions, .. }), "{way}: {outcome}");
        assert!(machine.finish().unwrap().instructions < 50_000_000, "{way}");
    }
}

#[test]
fn a_run_pauses_for_work_that_takes_no_guest_time() {
    let title = Title::open(rom("kernel/greed.elf").as_ref()).unwrap();
    let options = Options { engine: Engine::Interpreter, arguments: vec!["read".into()], ..Options::default() };
    let mut machine = Machine::boot(&title, options, Box::new(|_| ())).unwrap();
    assert_eq!(machine.run(Until::CyclesOrWork(10_000_000)).unwrap(), None);
    assert!(machine.system().now() < 100_000);
}

#[test]
fn what_the_host_could_not_hold_stops_the_run_by_name() {
    let greed = |way| Sandbox::new().cellrig(&format!("{} -- {way}", boot("kernel/greed.elf"))).exits(1);
    greed("print").says("unimplemented call: printf of over 1 MiB");
    greed("picture").says("unimplemented call: decoding a picture of over 33554432 pixels");
    greed("pools").says("unimplemented call: memory pools with over 1048576 blocks in use");
}

#[test]
fn spu_headers_that_share_their_bytes_are_not_all_taken_for_programs() {
    const STORED: u32 = 8 << 10;
    let header = [0x7f45_4c46, 0x0102_0100, 0, 0, 2 << 16 | 23, 0, 0, 52, 0, 0, 0, 1 << 16, 0];
    let program = [&header[..], &[1, 0, 0, 0, STORED, STORED, 0, 0]].concat();
    let file: Vec<_> = program.repeat(200).into_iter().flat_map(u32::to_be_bytes).collect();
    let sandbox = Sandbox::new();
    sandbox.write("many.elf", tiny_title::printing_then(&file, &tiny_title::exit(0)));
    let title = Title::open(&sandbox.path("many.elf")).unwrap();
    let mut machine = Machine::boot(&title, Options::default(), Box::new(|_| ())).unwrap();
    assert_eq!(machine.system().spu_images().len(), 2 * file.len() / STORED as usize);
}

#[test]
fn memory_levels_off_when_a_module_is_loaded_again_and_again() {
    let (sandbox, title) = (Sandbox::new(), rom("titles/modules"));
    let peak = |rounds: u32| {
        let line = format!("boot '{}' --engine baseline --cache cache --stats stats.json -- {rounds}", title);
        sandbox.cellrig(&line).exits(0).says(&format!("starts at {}", 10 * (rounds - 1)));
        let stats: serde_json::Value = serde_json::from_str(&sandbox.read("stats.json")).unwrap();
        let run = stats["phases"].as_array().unwrap().last().unwrap();
        run["peak_rss_bytes"].as_u64().unwrap() - run["file_rss_bytes"].as_u64().unwrap()
    };
    // The first boot compiles. One page kept from each round would be 8 MiB.
    let [_, few, many] = [1, 200, 2200].map(peak);
    assert!(many < few + (4 << 20), "{few} bytes after 200 rounds, and {many} after 2200");
}

#[test]
fn a_trace_shows_arguments_results_and_waits_and_changes_nothing() {
    let (sandbox, boot) = (Sandbox::new(), boot("titles/files"));
    let traced = sandbox.cellrig(&format!("{boot} --trace --stats traced.json")).exits(0);
    let plain = sandbox.cellrig(&format!("{boot} --stats plain.json")).exits(0);
    let count = |name| {
        serde_json::from_str::<serde_json::Value>(&sandbox.read(name)).unwrap()["instructions"].as_u64().unwrap()
    };
    assert_eq!((&traced.stdout, count("traced.json")), (&plain.stdout, count("plain.json")));
    traced
        .says("\"main\": cellFsOpen(path=\"/app_home/none\", flags=0x0, fd=0x")
        .says(") = 0x80010006 ENOENT")
        .says("sys_timer_usleep(micros=0x7d0) ...")
        .says("... sys_timer_usleep = 0x0");
}

#[test]
fn inspect_tells_imports_that_the_system_or_a_module_provides_from_the_rest() {
    let inspect = |name, flags| Sandbox::new().cellrig(&format!("inspect '{}' {flags}", rom(name))).exits(0);
    inspect("titles/modules", "")
        .says("Id: CRIG00001")
        .says("plugin.sprx: 3 exports")
        .says("r-x")
        .says("(a variable)  UNIMPLEMENTED")
        .says(", 1 unimplemented");
    let missing = inspect("kernel/mishaps.elf", "--unimplemented").says("cellSpursInitialize  UNIMPLEMENTED");
    assert!(!missing.says(", 2 unimplemented").stdout.contains("_sys_qsort"));
}

#[test]
fn a_title_folder_is_named_in_the_report_in_whatever_case_it_was_saved() {
    let sandbox = Sandbox::new();
    let lower = "mkdir -p disc/ps3_game/usrdir; cd disc/ps3_game; cp $from/PARAM.SFO param.sfo; cp ../../hello.elf usrdir/eboot.bin";
    sandbox.shell(&format!("from='{}'; {lower}", rom("titles/files"))).exits(0);
    sandbox.suite(&["name: disc, title: disc, boots: [interpreter], expect: { tty: hello.expected }"]);
    sandbox.judged("suite.yaml", Verdict::Pass);
    let results = sandbox.read("reports/latest/results.json");
    assert!(["CRIG00001", "Bundled title", "01.10"].iter().all(|text| results.contains(text)), "{results}");
}

#[test]
fn a_file_that_cannot_be_booted_is_named_with_the_cause_and_the_remedy() {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp -r '{0}' sfo; cp -r '{0}' prx", rom("titles/modules"))).exits(0);
    sandbox
        .shell("truncate -s 30 sfo/PARAM.SFO; truncate -s 300 prx/USRDIR/plugin.sprx; head -c 150 hello.elf > cut.elf")
        .exits(0);
    sandbox.write("sealed.self", [&b"SCE\0\0\0\0\x02\0\x04\0\x01"[..], &[0x55; 200]].concat());
    sandbox.write("game.pkg", b"\x7fPKG");
    for (title, complaint) in [
        ("none.elf", "none.elf: there is no such file or folder; check the path"),
        ("tmp", "tmp: is a folder with no USRDIR/EBOOT.BIN"),
        ("cut.elf", "cut.elf: is truncated: segment 0 ends at byte"),
        ("sealed.self", "sealed.self: is an encrypted SELF, and cellrig holds no keys: give it a decrypted ELF"),
        ("game.pkg", "game.pkg: is a PKG archive"),
        (checkout::CELLRIG, "is not a PS3 executable but an ELF for"),
        ("/dev/zero", "is not a regular file"),
        ("sfo", "PARAM.SFO: is truncated: the index ends at byte 100, but the file has 30"),
        ("prx", "plugin.sprx: is truncated"),
    ] {
        for command in ["boot --engine interpreter", "compile"] {
            sandbox.cellrig(&format!("{command} '{title}'")).exits(2).says(complaint);
        }
    }
}
