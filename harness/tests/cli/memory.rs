//! Measuring peak memory, and telling a regression from noise.

use crate::sandbox::{Sandbox, account, assert_contains};
use cellrig::{
    child::Limits,
    driver::{Emulator, Launch, Task},
    history::{Record, Series, review},
    meter::{Meter, PhaseFigures},
    results::{BootResult, CaseResult, Figures, Run},
    suite::{Boot, Case},
    units::Size,
    verdict::Verdict,
};
use std::{hint::black_box, sync::Mutex, time::Duration};

/// The tests that weigh this process take turns.
static SCALES: Mutex<()> = Mutex::new(());

fn ballast(mib: usize) -> Vec<u8> {
    black_box(vec![1; mib << 20])
}

#[test]
fn a_child_does_not_inherit_the_peak_of_a_large_harness() {
    let (_turn, user) = (SCALES.lock(), Sandbox::new());
    let emulator = Emulator::new(Some(crate::checkout::CELLRIG.as_ref()), &Default::default()).unwrap();
    let peak = |folder: &str| {
        let launch = Launch {
            task: Task::Boot,
            spec: &Case::bare(&user.path("hello.elf")).spec,
            engine: cellrig::guest::Engine::Interpreter,
            cache: &user.path("cache"),
            folder: &user.path(folder),
            workers: 1,
            limits: Limits { time: Duration::from_secs(600), memory: Size::mib(1024), output: Size::mib(1) },
        };
        emulator.launch(&launch).unwrap().phases.iter().map(|phase| phase.peak_rss_bytes).max().unwrap()
    };
    let (alone, _held) = (peak("first"), ballast(200));
    let beside = peak("second");
    assert!(beside.abs_diff(alone) < 8 << 20 && beside < 100 << 20, "{alone} and {beside}");
}

#[test]
fn a_short_spike_is_seen_in_its_own_phase_only() {
    let (_turn, mut meter) = (SCALES.lock(), Meter::default());
    meter.start("before");
    let before = meter.start("spike").unwrap().peak_rss_bytes;
    drop(ballast(100));
    let spike = meter.start("after").unwrap().peak_rss_bytes;
    let after = meter.end().unwrap().peak_rss_bytes;
    // Other tests move this process's size by a little.
    assert!(spike > before.max(after) + (70 << 20), "{before}, {spike}, {after}");
}

#[test]
fn a_compile_needs_memory_for_each_worker_and_not_for_the_size_of_the_title() {
    let user = Sandbox::new();
    let peak_mib = |kib: usize, workers: usize| {
        // Functions that each add one to a word of the stack: `lwz r3, 0(r1); addi r3, r3, 1; stw r3, 0(r1); blr`.
        let code = [0x8061_0000, 0x3863_0001, 0x9061_0000, 0x4e80_0020].repeat(kib * 64);
        user.write("large.elf", cellrig::tiny_title::printing_then(b"", &code));
        let case = user.judged(&format!("large.elf --compile-only --workers {workers}"), Verdict::Pass);
        let compile = case.figures.unwrap().phase("compile").unwrap().clone();
        (compile.peak_rss_bytes - compile.file_rss_bytes) >> 20
    };
    let [small, large, eight] = [peak_mib(64, 1), peak_mib(640, 1), peak_mib(640, 8)];
    assert!(large < small + 12 && eight < 8 * large && eight < 256, "{small}, {large} and {eight} MiB");
}

fn compile(peak_mib: f64) -> Figures {
    let phase = PhaseFigures {
        phase: "compile".into(),
        peak_rss_bytes: (peak_mib * 1_048_576.0) as u64,
        ..PhaseFigures::default()
    };
    Figures { phases: vec![phase], ..Figures::default() }
}

/// The first finding of each night that has one, when `measure` gives the figures of that night's build.
fn nights(count: usize, mut measure: impl FnMut(usize) -> Figures) -> Vec<(usize, String)> {
    let (mut records, mut flagged) = (Vec::new(), Vec::new());
    for night in 0..count {
        let run = Run { started: format!("night {night}"), ..Run::default() };
        let boot = BootResult {
            boot: Boot::Cold,
            verdict: Verdict::Pass,
            ending: cellrig::events::Ending::exited(0),
            seconds: 1.0,
            phases: Vec::new(),
            counts: Default::default(),
        };
        let mut case = CaseResult {
            verdict: Verdict::Pass,
            series: Some(Series::new(&run, "00")),
            figures: Some(measure(night)),
            boots: vec![boot],
            ..CaseResult::default()
        };
        review::check_costs(&mut case, &Default::default(), &records, || Ok(Some(measure(night)))).unwrap();
        flagged.extend(case.failure().map(|finding| (night, finding.message.clone())));
        records.push(Record::new(&run, &case).unwrap());
    }
    flagged
}

/// Factors of up to `share` either side of 1.
fn noise(seed: u8, share: f64) -> impl FnMut() -> f64 {
    let mut stream = blake3::Hasher::new().update(&[seed]).finalize_xof();
    move || {
        let mut byte = [0];
        stream.fill(&mut byte);
        1.0 + share * (f64::from(byte[0]) / 127.5 - 1.0)
    }
}

#[test]
fn noise_of_15_percent_is_quiet() {
    for seed in 0..40 {
        let mut noise = noise(seed, 0.15);
        assert_eq!(nights(60, |_| compile(100.0 * noise())), [], "seed {seed}");
    }
}

#[test]
fn a_step_of_10_percent_is_flagged_at_once_and_never_becomes_the_norm() {
    for seed in 0..40 {
        let mut noise = noise(seed, 0.01);
        let flagged = nights(30, |night| compile(if night < 10 { 100.0 } else { 110.0 } * noise()));
        assert_eq!(Vec::from_iter(flagged.iter().map(|(night, _)| *night)), Vec::from_iter(10..30), "seed {seed}");
        assert_contains(&flagged[19].1, "last good: night 9");
    }
}

#[test]
fn one_percent_a_night_is_flagged_as_creep() {
    for seed in 0..40 {
        let mut noise = noise(seed, 0.005);
        let flagged = nights(20, |night| compile(100.0 * 1.01_f64.powi(night as i32) * noise()));
        assert_contains(&flagged[0].1, "compile peak RSS crept from");
    }
}

#[test]
fn one_bad_measurement_is_not_reported() {
    let mut calls = 0;
    let once = |_| {
        calls += 1;
        compile(if calls == 8 { 150.0 } else { 100.0 })
    };
    assert_eq!(nights(12, once), []);
}

#[test]
fn one_lucky_measurement_does_not_hide_a_step() {
    let mut peaks = [100.0; 10].into_iter().chain([110.0, 110.0, 104.0]);
    assert_eq!(nights(11, |_| compile(peaks.next().unwrap())).len(), 1);
}

#[test]
fn the_page_cache_neither_makes_nor_hides_a_step() {
    let flagged = nights(12, |night| {
        let (own, mapped) = (if night < 11 { 15 } else { 20 }, if night % 4 == 2 { 45 } else { 35 });
        let mut figures = compile(f64::from(own + mapped));
        figures.phases[0].file_rss_bytes = (mapped as u64) << 20;
        figures
    });
    assert_eq!(flagged, [(11, "compile peak RSS went from 50.0 MiB to 55.0 MiB (+10.0%); last good: night 10".into())]);
}

#[test]
fn idle_cores_are_flagged_unless_the_machine_was_crowded() {
    let serial_from_night_5 = |crowded: bool| {
        nights(6, |night| {
            let mut figures = Figures { crowded: crowded && night == 5, ..compile(100.0) };
            (figures.phases[0].cpu_seconds, figures.phases[0].wall_seconds) =
                (20.0, if night < 5 { 10.0 } else { 20.0 });
            figures
        })
    };
    assert_contains(&serial_from_night_5(false)[0].1, "cores kept busy went from 2.00 to 1.00");
    assert_eq!(serial_from_night_5(true), []);
}

#[test]
fn a_step_is_measured_again_reported_and_accepted() {
    let user = Sandbox::new();
    let night = |commit: &str, verdict| {
        user.judged(&format!("hello.elf --emulator build --boots cold --history h --commit {commit}"), verdict)
    };
    user.stand_in("build", "real; peaks 100");
    assert_contains(&night("a", Verdict::Pass).history_note.unwrap(), "too little history");
    night("b", Verdict::Pass);
    night("c", Verdict::Pass);
    // A crash that is cheap must not lower the baseline.
    user.stand_in("build", "real; peaks 10; [ $task = compile ] || kill -SEGV $$");
    assert_eq!(night("d", Verdict::HostCrash).figures, None);

    user.stand_in("build", "real; peaks 110");
    let told = account(&night("e", Verdict::MemoryRegression));
    assert_contains(&told, "compile peak RSS went from 100.0 MiB to 110.0 MiB (+10.0%); last good: c");
    assert_contains(&told, "measured: 110.0 MiB, 110.0 MiB, 110.0 MiB");
    user.cellrig("accept --memory").exits(2).says("--reason");
    user.cellrig("accept --memory --reason 'a larger table'").exits(0).says("new baseline");
    night("f", Verdict::Pass);
    user.cellrig("history hello --history h").exits(0).says("accepted: a larger table");
    // Another worker count is another series.
    user.stand_in("build", "real; peaks 300");
    night("g --workers 7", Verdict::Pass);
    night("g", Verdict::MemoryRegression);
}
