//! Regressions of the code cache and its version, each with its own verdict.

use crate::sandbox::{Sandbox, account, assert_contains};
use cellrig::verdict::Verdict;

const NIGHT: &str = "hello.elf --emulator build --history h";

#[test]
fn a_new_version_is_news_unless_the_suite_pins_the_old() {
    let user = Sandbox::new();
    user.stand_in("build", "real; version v1");
    user.judged(NIGHT, Verdict::Pass);
    user.stand_in("build", "real; version v2");
    let news = user.judged(NIGHT, Verdict::Pass).findings.remove(0);
    assert_contains(&news.message, "from v1 to v2");
    assert_contains(&news.message, "again takes");
    assert_eq!(user.junit()[1], ("hello [cache version changed]".into(), None));

    user.suite(&["name: a, title: hello.elf, cache_version: v1"]);
    assert_contains(&account(&user.judged("suite.yaml --emulator build", Verdict::CacheVersionChanged)), "pins v1");
}

#[test]
fn new_code_under_an_old_version_stays_flagged_until_the_version_changes() {
    let user = Sandbox::new();
    user.stand_in("build", "real; version v1");
    user.judged(&format!("{NIGHT} --commit first"), Verdict::Pass);
    let other_code = r#"retell 's/"code_digest":"/&0/'"#;
    user.stand_in("build", &format!("real; version v1; {other_code}"));
    for _ in 0..2 {
        assert_contains(&account(&user.judged(NIGHT, Verdict::CodeChanged)), "last good: first");
    }
    user.stand_in("build", &format!("real; version v2; {other_code}"));
    user.judged(NIGHT, Verdict::Pass);
}

#[test]
fn an_inherited_cache_hides_a_crash_until_the_version_changes() {
    let user = Sandbox::new();
    let night = format!("{NIGHT} --cache kept --inherit-cache kept");
    std::fs::create_dir(user.path("kept")).unwrap();
    user.stand_in("build", "real; version v1");
    user.judged(&night, Verdict::Pass);
    user.stand_in("build", "is_clean && crash=1; real; version v1; [ -z $crash ] || kill -SEGV $$");
    assert_contains(&account(&user.judged(&night, Verdict::HiddenByCache)), "passes on the inherited cache");
    user.stand_in("build", "real; version v2; kill -SEGV $$");
    let case = user.judged(&night, Verdict::HostCrash);
    assert_contains(&case.findings[1].account(), "Now it is exposed");
    assert_eq!(user.junit()[1].1.as_deref(), Some("cache-version-changed"));
}

#[test]
fn the_caches_that_a_run_keeps_are_verified_and_pruned() {
    let user = Sandbox::new();
    user.judged("hello.elf --cache kept", Verdict::Pass);
    user.cellrig("cache list kept").exits(0).says("current");
    user.shell("truncate -s -3 kept/cases/*/*/ppu-baseline-00010000-*").exits(0);
    user.cellrig("cache verify kept").exits(1).says("is damaged");
    user.cellrig("cache prune --all kept").exits(0);
    assert_eq!(cellrig::files::folder_size(&user.path("kept")), 0);
}

/// A build that does `fault` before the second boot of a case.
fn before_the_warm_boot(fault: &str) -> Sandbox {
    let user = Sandbox::new();
    let is_warm = r#"[ "$engine" = llvm ] && ! mkdir booted 2>/dev/null"#;
    user.stand_in("build", &format!("if {is_warm}; then {fault}; fi; real"));
    user
}

#[test]
fn a_crash_on_a_warm_cache_is_told_from_any_other() {
    before_the_warm_boot("kill -SEGV $$").judged("hello.elf --emulator build", Verdict::FailsOnlyWarm);
}

#[test]
fn a_warm_boot_may_not_compile_what_was_cached() {
    before_the_warm_boot(r#"rm -r "$cache""#).judged("hello.elf --emulator build", Verdict::Recompiled);
}

#[test]
fn a_warm_boot_may_finish_what_a_lazy_one_left() {
    let user = Sandbox::new();
    // The lazy boot gets to no unit, as on a crowded machine.
    user.stand_in("build", r#"real; if mkdir first 2>/dev/null; then rm -f "$cache"/*/ppu-*; fi"#);
    assert!(
        user.judged("hello.elf --emulator build --boots lazy,warm", Verdict::Pass).boots[1].counts.modules_compiled > 0
    );
}

#[test]
fn a_damaged_entry_is_named() {
    let user = before_the_warm_boot(r#"find "$cache" -type f -exec truncate -s -3 {} +"#);
    assert_contains(&account(&user.judged("hello.elf --emulator build", Verdict::DamagedCache)), "the warm boot");
}
