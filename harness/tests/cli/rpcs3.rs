//! Driving RPCS3, for which `rpcs3.sh` stands in.

use crate::sandbox::{Sandbox, account, assert_contains};
use cellrig::verdict::Verdict;

const RUN: &str = "hello.elf --emulator rpcs3";

fn install(user: &Sandbox, name: &str, part: &str) {
    user.script(name, &include_str!("rpcs3.sh").replace("# THE TEST'S PART", part));
}

fn with_rpcs3(part: &str) -> Sandbox {
    let user = Sandbox::new();
    install(&user, "rpcs3", part);
    user
}

#[test]
fn a_boot_is_private_and_offline_with_the_users_firmware() {
    let user = with_rpcs3("");
    user.write(".config/rpcs3/config.yml", "the user's own");
    user.write(".config/rpcs3/dev_flash/liblv2.sprx", "");
    let case = user.judged(RUN, Verdict::Pass);
    assert_eq!((case.build.cache_version.unwrap(), case.build.commit.unwrap()), ("v8-kusa".into(), "0123abcd".into()));
    assert_eq!(Vec::from_iter(case.boots.iter().map(|boot| boot.counts.modules_compiled)), [1, 0]);
    for setting in ["Internet enabled: Disconnected", "GDB Server: \"\""] {
        assert_contains(&user.read("config.yml"), setting);
    }
    assert!(user.read("arguments").starts_with("--headless --config "));
    assert_eq!(user.read("firmware"), "liblv2.sprx\n");
    assert_eq!(user.read(".config/rpcs3/config.yml"), "the user's own");
    assert!(!user.path(".cache").exists() && user.path(".config/rpcs3/dev_flash/liblv2.sprx").exists());
    user.write("hello.expected", "other");
    user.judged(RUN, Verdict::WrongOutput);
}

#[test]
fn the_kernel_gives_each_phase_its_peak() {
    // The shell holds 40 MB for long enough to be seen on a busy machine, and the game then runs without it.
    let user = with_rpcs3("while_compiling() { sleep 0.5; held=$(printf %40000000s); unset held; sleep 0.5; }");
    let figures = user.judged(&format!("{RUN} --boots cold"), Verdict::Pass).figures.unwrap();
    assert!(figures.compile_peak().unwrap() > 40_000_000);
    assert!(figures.phase("analysis").unwrap().peak_rss_bytes < 20_000_000);
    assert_eq!(figures.phase("compile").unwrap().wall_seconds, 2.0, "times are the log's");
}

#[test]
fn a_fatal_error_ends_the_frozen_program() {
    let user = with_rpcs3("play() { freeze 'VM: Access violation reading location 0x10 (unmapped memory)'; }");
    assert_eq!(user.judged(RUN, Verdict::GuestFault).findings[0].signature, "guest fault: read at pc 0x10198");
    install(&user, "rpcs3", "while_compiling() { freeze 'JIT: Out of memory (size=0x2000)'; }");
    assert_contains(&account(&user.judged(RUN, Verdict::OutOfMemory)), "JIT: Out of memory");
}

#[test]
fn a_game_ends_at_a_line_or_a_time() {
    let user = with_rpcs3("play() { tty hello; log W 'cellGame: menu'; exec sleep 600; }");
    for until in ["--until-tty hello", "--until-log 'cellGame: menu'", "--until-time 0.3s", "--compile-only"] {
        user.judged(&format!("{RUN} --boots cold {until}"), Verdict::Pass);
    }
    user.judged(&format!("{RUN} --until-tty never --timeout 0.3s"), Verdict::Timeout);
    user.cellrig("compile hello.elf --emulator rpcs3").exits(0).says("v8-kusa");
}

#[test]
fn checks_that_it_cannot_serve_are_skipped_and_never_pass() {
    let user = with_rpcs3("");
    user.suite(&["name: a, title: hello.elf, expect: { tty: hello.expected, frames: { 1: a.png } }"]);
    user.judged("suite.yaml --emulator rpcs3", Verdict::Pass);
    let skipped = |name: &str| (name.to_owned(), Some("skipped".to_owned()));
    assert_eq!(user.junit()[1..], [skipped("a [frames]"), skipped("a [lockstep]")]);
    for ending in ["", ", until: { tty: hello }"] {
        user.suite(&[&format!("name: a, title: hello.elf, expect: {{ frames: {{ 1: a.png }} }}{ending}")]);
        user.judged("suite.yaml --emulator rpcs3", Verdict::Skipped);
    }
}

#[test]
fn the_history_sees_its_cache_version_change() {
    let user = with_rpcs3("");
    user.judged(&format!("{RUN} --history h"), Verdict::Pass);
    install(&user, "rpcs3", "version=v9-kusa");
    user.cellrig(&format!("run {RUN} --history h")).exits(0).says("v8-kusa to v9-kusa");
}

#[test]
fn appimages_are_bisected_for_a_clean_cache_crash() {
    let user = Sandbox::new();
    for n in 8..=12 {
        let part = if n < 11 { "" } else { "while_compiling() { freeze 'LLVM: Segfault in 0x1234'; }" };
        install(&user, &format!("builds/0.0.42-{n}.AppImage"), part);
    }
    user.cellrig("bisect hello.elf --builds builds").exits(0).says("first bad: 0.0.42-11.AppImage");
}
