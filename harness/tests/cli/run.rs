//! `cellrig run`: boots, expectations and verdicts.

use crate::sandbox::{READ_NOTHING, Ran, SPIN, Sandbox, account, assert_contains};
use cellrig::{
    suite::Boot,
    tiny_title::{exit, printing, printing_then},
    verdict::{Compatibility, Verdict},
};

#[test]
fn a_case_boots_three_times_and_reports_its_compile() {
    let user = Sandbox::new();
    let case = user.judged("hello.elf", Verdict::Pass);
    let boots = Vec::from_iter(case.boots.iter().map(|boot| boot.boot));
    assert_eq!(boots[..3], [Boot::Cold, Boot::Warm, Boot::Interpreter]);
    let figures = case.figures.unwrap();
    let phases = Vec::from_iter(figures.phases.iter().map(|phase| phase.phase.as_str()));
    assert_eq!(phases, ["analysis", "compile", "link", "run"]);
    assert!(figures.phases.iter().all(|phase| phase.peak_rss_bytes > 1 << 20));
    assert!(figures.modules > 0 && figures.cache_bytes > 0 && case.build.cache_version.is_some());
    let peak = format!("compile_peak_rss_bytes={}", figures.compile_peak().unwrap());
    assert_contains(&user.read("reports/latest/junit.xml"), &peak);
    assert_eq!(cellrig::files::below(&user.path("tmp")).count(), 0, "scratch files are left");
    assert!(!user.path(".cache").exists(), "the user's cache was touched");
}

#[test]
fn a_wrong_text_is_shown_with_a_command_that_repeats_it() {
    let user = Sandbox::new();
    user.write("hello.expected", "goodbye\n");
    user.suite(&["name: it's odd, title: hello.elf, expect: { tty: hello.expected }", "name: fine, title: hello.elf"]);
    let ran = user.cellrig("run suite.yaml").exits(1).says("-goodbye").says("+hello").says("1 passed, 1 failed");
    let repeat = ran.stdout.lines().find_map(|line| line.trim().strip_prefix("repeat: ")).unwrap();
    user.shell(repeat).exits(1).says("0 passed, 1 failed");
}

#[test]
fn a_mask_hides_its_group_on_its_lines_and_no_more() {
    let user = Sandbox::new();
    user.write("two.elf", printing("a=11 b=22\na=33 b=44\n"));
    user.suite(&["name: a, title: two.elf, expect: { tty: { file: t, masks: [{ pattern: 'a=(..)', lines: 1 }] } }"]);
    for (text, verdict) in [
        ("a=99 b=22\na=33 b=44\n", Verdict::Pass),
        ("a=99 b=23\na=33 b=44\n", Verdict::WrongOutput),
        ("a=11 b=22\na=99 b=44\n", Verdict::WrongOutput),
        ("a=11 b=22\n", Verdict::WrongOutput),
    ] {
        user.write("t", text);
        user.judged("suite.yaml --boots interpreter", verdict);
    }
}

#[test]
fn endings_are_checked_and_one_bad_case_stops_no_other() {
    let user = Sandbox::new();
    user.write("three.elf", printing_then(b"", &exit(3)));
    user.write("fault.elf", printing_then(b"", &READ_NOTHING));
    user.write("spin.elf", printing_then(b"", &SPIN));
    user.write("cut.elf", &printing("x")[..70]);
    let cases = [
        ("title: three.elf", Verdict::WrongOutput),
        ("title: three.elf, expect: { exit: 3 }", Verdict::Pass),
        ("title: hello.elf, expect: { exit: 3 }", Verdict::WrongOutput),
        ("title: fault.elf", Verdict::GuestFault),
        ("title: fault.elf, expect: { fault: { kind: read, address: 0x10 } }", Verdict::Pass),
        ("title: fault.elf, expect: { fault: { kind: read, address: 0x20 } }", Verdict::GuestFault),
        ("title: hello.elf, expect: { fault: read }", Verdict::WrongOutput),
        ("title: spin.elf, limits: { instructions: 1e5 }", Verdict::Timeout),
        ("title: spin.elf, until: { time: 1ms }", Verdict::Pass),
        ("title: hello.elf, until: { tty: never }", Verdict::WrongOutput),
        ("title: hello.elf, expect: { tty: { contains: bye } }", Verdict::WrongOutput),
        ("title: hello.elf, expect: { tty: absent.txt }", Verdict::WrongOutput),
        ("title: hello.elf, expect: { files: { /app_home/x: hello.expected } }", Verdict::WrongOutput),
        ("title: three.elf, known_failure: it is known", Verdict::KnownFailure),
        ("title: three.elf, known_failure: { reason: r, verdict: timeout }", Verdict::WrongOutput),
        ("title: hello.elf, known_failure: it is known", Verdict::UnexpectedPass),
        ("title: fault.elf, compile_only: true", Verdict::Pass),
        ("title: '${CORPUS}/x.elf'", Verdict::Skipped),
        ("title: cut.elf", Verdict::BadInput),
        ("title: absent.elf", Verdict::BadInput),
    ];
    let lines: Vec<String> = cases.iter().enumerate().map(|(at, (case, _))| format!("name: c{at}, {case}")).collect();
    user.suite(&Vec::from_iter(lines.iter().map(String::as_str)));
    user.cellrig("run suite.yaml").exits(2).says("cut.elf: is truncated").says("CORPUS is not set");
    let results = user.results();
    for (found, (case, verdict)) in results.cases.iter().zip(cases) {
        assert_eq!(found.verdict, verdict, "{case}: {:?}", found.findings);
    }
    let statuses = [1, 3, 16, 18].map(|at| results.cases[at].compatibility);
    assert_eq!(statuses, [Compatibility::Passes, Compatibility::Runs, Compatibility::Loads, Compatibility::Nothing]);
    assert_eq!(user.junit().len(), cases.len());
}

#[test]
fn a_known_failure_that_is_not_booted_is_no_unexpected_pass() {
    let user = Sandbox::new();
    user.suite(&["name: a, title: hello.elf, expect: { exit: 3 }, known_failure: it exits with 0"]);
    user.judged("suite.yaml --compile-only", Verdict::Pass);
    user.suite(&["name: a, title: hello.elf, compile_only: true, known_failure: it does not compile"]);
    user.judged("suite.yaml --compile-only", Verdict::UnexpectedPass);
}

#[test]
fn the_interpreted_boots_of_a_case_run_side_by_side_where_jobs_allow() {
    let user = Sandbox::new();
    // Each of the two waits until the other has started.
    let meet = "touch $1; until [ -e $2 ]; do sleep 0.01; done";
    let roles = "case $task$engine in diff) meet a b ;; bootinterpreter) meet b a ;; esac";
    user.stand_in("build", &format!("meet() {{ {meet}; }}; {roles}; real"));
    user.judged("hello.elf --emulator build --jobs 2 --memory 1GiB --timeout 1m", Verdict::Pass);
    user.stand_in("build", "mkdir alone || exit; sleep 0.1; real; rmdir alone");
    user.judged("hello.elf --emulator build --jobs 1", Verdict::Pass);
}

#[test]
fn a_spinning_guest_is_placed_when_real_time_runs_out() {
    let user = Sandbox::new();
    user.write("spin.elf", printing_then(b"", &SPIN));
    let ran = user.cellrig("boot spin.elf --engine interpreter --timeout 0.05 --max-instructions 0");
    ran.exits(1).says("still running after 50ms").says("0x0001009c");
}

#[test]
fn engines_that_disagree_are_a_divergence() {
    let user = Sandbox::new();
    user.suite(&["name: a, title: hello.elf"]);
    for (fault, what) in [
        ("echo more", "the TTY"),
        (r#"retell 's/"instructions":/&1/'"#, "the instruction count"),
        (r#"mkdir -p "$storage/app_home"; echo 1 >"$storage/app_home/save""#, "/app_home/save"),
    ] {
        user.stand_in("build", &format!("real; if [ \"$engine\" = interpreter ]; then {fault}; fi"));
        assert_contains(&account(&user.judged("suite.yaml --emulator build", Verdict::Divergence)), what);
    }
}

#[test]
fn a_folder_without_suites_is_read_like_ps3autotests() {
    let user = Sandbox::new();
    for name in ["tty", "file", "unchecked"] {
        user.write(&format!("corpus/{name}/{name}.ppu.elf"), printing("hello\n"));
    }
    user.write("corpus/tty/tty.expected", "hello\r\n");
    user.write("corpus/file/file.expected", "written\r\n");
    let write = r#"mkdir -p "$storage/app_home"; echo written >"$storage/app_home/output.txt""#;
    user.stand_in("build", &format!("real; case $task$title in boot*file.ppu.elf) {write} ;; esac"));
    user.cellrig("run corpus --emulator build").exits(0).says("2 passed, 0 failed");
    user.cellrig("run corpus").exits(1).says("-written");
}

#[test]
fn failures_are_grouped_and_unimplemented_calls_ranked() {
    let user = Sandbox::new();
    // `li r11, number; sc`
    let calling = |text: &[u8], number: u32| printing_then(text, &[0x3960_0000 | number, 0x4400_0002]);
    user.write("a.elf", calling(b"a", 1020));
    user.write("b.elf", calling(b"b", 1021));
    user.write("c.elf", calling(b"c", 1021));
    let ran = user.cellrig("run a.elf b.elf c.elf").exits(1).says("likewise");
    assert_eq!(user.verdicts(), [Verdict::UnimplementedCall; 3]);
    let ranked: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("unimplemented: ")).collect();
    assert!(ranked[0].contains("1021") && ranked[0].ends_with("stops 2 titles"), "{ranked:?}");
    assert!(ranked[1].contains("1020") && ranked[1].ends_with("stops 1 title"), "{ranked:?}");
}

#[test]
fn a_run_that_checks_nothing_does_not_pass() {
    let user = Sandbox::new();
    user.suite(&["name: later, title: hello.elf, skip: not yet, tags: [cpu]"]);
    user.cellrig("run suite.yaml").exits(2).says("nothing was checked");
    user.cellrig("run suite.yaml --filter latr").exits(2).says("did you mean `later`");
    user.cellrig("run suite.yaml --skip-tag cpu").exits(2).says("match none");
    user.cellrig("run tmp").exits(2).says("holds no suite");
    user.cellrig("run hello.elf --boots inherited").exits(2).says("--inherit-cache");
}

#[test]
fn a_budget_fails_as_a_test_of_its_own_or_is_shown_as_skipped() {
    let user = Sandbox::new();
    user.suite(&["name: a, title: hello.elf, budget: { compile_peak_rss: 1 MiB }"]);
    assert_contains(&account(&user.judged("suite.yaml", Verdict::MemoryRegression)), "over the budget of 1.0 MiB");
    let regression = ("a [memory regression]".into(), Some("memory-regression".into()));
    assert_eq!(user.junit(), [("a".into(), None), regression]);
    user.judged("suite.yaml --engine interpreter", Verdict::Pass);
    assert_eq!(user.junit()[1], ("a [budget]".into(), Some("skipped".into())));
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let user = Sandbox::new();
    user.cellrig("run hello.elf --out hello.expected/out").exits(2).says("cannot create the folder");
    user.write("out/junit.xml/in the way", "");
    user.cellrig("run hello.elf --out out").exits(2).says("cannot write out/junit.xml");
}

#[test]
fn a_full_disk_is_an_error_and_damages_nothing() {
    let user = Sandbox::new();
    user.write("hello.elf", printing(&"long\n".repeat(1000)));
    user.cellrig("run hello.elf --history h").exits(1);
    user.cellrig("run hello.elf --out again").exits(1);
    let kept = || user.shell("cat hello.expected h/*/*; ls -A . h/*").exits(0).stdout;
    let before = kept();
    for (command, cause) in [("accept", "cannot write"), ("report again --out tmp/out --history h", "cannot add to")] {
        // Files may grow to 1.5 KiB, which ends inside the new text and inside the second record.
        user.shell(&format!("trap '' XFSZ; ulimit -f 3; cellrig {command}")).exits(2).says(cause);
        assert_eq!(kept(), before);
    }
}

#[test]
fn a_hundred_boots_are_the_same_whatever_the_cores_time_zone_and_locale() {
    crate::checkout::build_roms();
    let (user, title) = (Sandbox::new(), crate::checkout::root().join("cases/build/kernel/race.elf"));
    let boot = |n: usize| {
        let engine = ["llvm", "interpreter", "baseline"][n % 3];
        let mut command = user.command(&format!("boot {title:?} --engine {engine} --jobs {} --stats s", 1 << (n % 4)));
        command.env("TZ", ["UTC", "Asia/Kathmandu"][n % 2]).env("LC_ALL", ["C", "tr_TR.UTF-8"][n / 2 % 2]);
        let tty = Ran::from(command.output().unwrap()).exits(0).stdout;
        let stats: serde_json::Value = serde_json::from_str(&user.read("s")).unwrap();
        (tty, stats["instructions"].as_u64().unwrap())
    };
    let first = boot(0);
    (1..100).for_each(|n| assert_eq!(boot(n), first, "boot {n}"));
}
