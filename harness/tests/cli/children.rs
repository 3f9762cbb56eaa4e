//! Emulators that misbehave. Each way has a verdict of its own, and no process is left.

use crate::sandbox::{Sandbox, account, assert_contains};
use cellrig::verdict::Verdict;

#[test]
fn each_way_to_die_has_its_verdict() {
    let user = Sandbox::new();
    // The real build gets as far as the compile phase.
    let in_compile = r#"real; retell '/phase_started.*compile/q'"#;
    for (death, verdict, words) in [
        ("kill -SEGV $$", Verdict::HostCrash, "SIGSEGV in the compile phase"),
        ("echo 'LLVM ERROR: cannot select' >&2; kill -ABRT $$", Verdict::HostCrash, "phase: LLVM ERROR: cannot select"),
        ("echo 'memory allocation of 8 bytes failed' >&2; kill -ABRT $$", Verdict::OutOfMemory, "compile phase"),
        ("kill -KILL $$", Verdict::OutOfMemory, "SIGKILL"),
        ("exit 0", Verdict::HostCrash, "exit status 0 without a result"),
    ] {
        user.stand_in("build", &format!("{in_compile}; {death}"));
        let case = user.judged("hello.elf --emulator build", verdict);
        assert_contains(&account(&case), words);
        assert_eq!(case.figures, None);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_abort_inside_llvm_names_the_phase_and_the_unit() {
    let user = Sandbox::new();
    // LLVM gives up on 64-bit code for a 32-bit processor.
    user.stand_in("build", "export CELLRIG_HOST_CPU=i386; real");
    // With more workers, the unit of the import stubs could fail first.
    let told = account(&user.judged("hello.elf --emulator build --workers 1", Verdict::HostCrash));
    assert_contains(&told, "SIGABRT in the compile phase: LLVM ERROR while compiling ppu-baseline-00010");
}

#[test]
fn a_crash_after_the_result_is_still_a_crash() {
    let user = Sandbox::new();
    user.stand_in("build", "real; kill -SEGV $$");
    user.judged("hello.elf --emulator build", Verdict::HostCrash);
}

#[test]
fn a_child_that_ignores_sigterm_is_killed_with_its_group() {
    let user = Sandbox::new();
    user.stand_in("build", "trap '' TERM; sleep 600 & echo $! >grandchild; wait");
    user.judged("hello.elf --emulator build --timeout 1s", Verdict::Timeout);
    assert!(user.has_ended("grandchild"));
}

#[test]
fn a_process_that_is_left_behind_is_named_and_ended() {
    let user = Sandbox::new();
    user.stand_in("build", "real; sleep 600 & echo $! >grandchild");
    user.judged("hello.elf --emulator build", Verdict::StrayProcess);
    assert!(user.has_ended("grandchild"));
}

#[test]
fn a_flood_is_stopped_and_its_log_capped() {
    let user = Sandbox::new();
    user.suite(&["name: a, title: hello.elf, limits: { output: 1 MiB }"]);
    for flood in ["yes", "yes >&2", "head -c 1048577 /dev/zero"] {
        user.stand_in("build", flood);
        user.judged("suite.yaml --emulator build", Verdict::OutputFlood);
        assert!(cellrig::files::folder_size(&user.path("reports")) < 200 << 10);
    }
}

#[test]
fn the_memory_limit_counts_descendants() {
    let user = Sandbox::new();
    user.stand_in("build", "dd if=/dev/zero of=/dev/null bs=64M");
    let case = user.judged("hello.elf --emulator build --max-memory 32MiB", Verdict::OutOfMemory);
    assert_contains(&account(&case), "over the memory limit (32.0 MiB)");
}

#[test]
fn ctrl_c_leaves_a_valid_partial_report() {
    let user = Sandbox::new();
    // The longest title runs first.
    user.write("long.elf", cellrig::tiny_title::printing(&"x".repeat(100)));
    user.write("short.elf", cellrig::tiny_title::printing(""));
    user.stand_in(
        "build",
        "case $title in *hello.elf) sleep 600 & echo $! >pid; mv pid grandchild; wait ;; esac; real",
    );
    let ran = user.interrupted("run short.elf hello.elf long.elf --emulator build --jobs 1 --history h", "grandchild");
    ran.exits(130);
    assert_eq!(user.verdicts(), [Verdict::Interrupted, Verdict::Interrupted, Verdict::Pass]);
    assert_eq!(user.junit().len(), 3);
    assert!(user.has_ended("grandchild"));
    assert_eq!(user.cellrig("history --history h --format csv").stdout.lines().count(), 2);
}

#[test]
fn a_retry_starts_from_an_empty_cache() {
    let user = Sandbox::new();
    // The crash leaves a full cache, on which a second attempt would pass.
    user.stand_in("build", "if is_clean; then real; kill -SEGV $$; fi; real");
    assert_eq!(user.judged("hello.elf --emulator build --boots cold --retries 2", Verdict::HostCrash).attempts, 3);
    user.stand_in("build", "if [ ! -e once ]; then touch once; kill -SEGV $$; fi; real");
    assert_eq!(user.judged("hello.elf --emulator build --retries 2", Verdict::Flaky).attempts, 2);
}

#[test]
fn cases_that_do_not_fit_in_memory_together_take_turns() {
    let user = Sandbox::new();
    user.suite(&["name: a, title: hello.elf", "name: b, title: hello.elf"]);
    user.stand_in("build", "mkdir alone || exit; sleep 0.1; real; rmdir alone");
    user.cellrig("run suite.yaml --emulator build --boots cold --jobs 2 --memory 300MiB").exits(0);
}

#[test]
fn a_newer_build_may_add_events_but_not_change_the_protocol() {
    let user = Sandbox::new();
    user.stand_in("build", r#"real; retell '1a {"event":"novelty","of":[1]}' ; retell 's/"flips":/"more":1,&/'"#);
    user.judged("hello.elf --emulator build", Verdict::Pass);
    user.stand_in("build", r#"real; retell 's/"protocol":1/"protocol":2/'"#);
    assert_contains(&account(&user.judged("hello.elf --emulator build", Verdict::BadInput)), "too new");
}
