//! `bisect`, `probe` and `triage`, on scripts that stand in for builds.

use crate::sandbox::{Ran, Sandbox, assert_contains};

const GOOD: &str = "real";
const CRASHES_COLD: &str = "is_clean && kill -SEGV $$; real";
const ABORTS: &str = "kill -ABRT $$";

/// `builds/b1` to `builds/bN`. Each notes its name in `probed` when it compiles.
fn builds<'a>(count: usize, body: impl Fn(usize) -> &'a str) -> Sandbox {
    let user = Sandbox::new();
    for n in 1..=count {
        user.stand_in(&format!("builds/b{n}"), &format!("[ $task != compile ] || echo b{n} >>probed\n{}", body(n)));
    }
    user
}

#[track_caller]
fn ends_with(ran: Ran, status: i32, line: &str) -> Ran {
    assert_eq!(ran.stdout.lines().last(), Some(line), "\n{}{}", ran.stdout, ran.stderr);
    ran.exits(status)
}

#[test]
fn sixteen_builds_take_six_probes_whatever_the_users_cache_holds() {
    for first_bad in [2, 9, 10, 16] {
        let user = builds(16, |n| if n < first_bad { GOOD } else { CRASHES_COLD });
        user.cellrig("compile hello.elf").exits(0);
        let cache = || user.shell("ls -lR --full-time .cache").exits(0).stdout;
        let before = cache();
        ends_with(user.cellrig("bisect hello.elf --builds builds --out o"), 0, &format!("first bad: b{first_bad}"));
        assert!(user.read("probed").lines().count() <= 6);
        assert_eq!(cache(), before);
        let report = user.read("o/bisect.md");
        assert_contains(&report, &format!("| last good | b{} | v", first_bad - 1));
        assert_contains(&report, "Signature: host crash: SIGSEGV");
    }
}

#[test]
fn builds_that_fail_in_another_way_are_skipped_and_may_leave_a_range() {
    let with_aborts = |aborting: &[usize]| {
        let body = |n| if n < 7 { GOOD } else { CRASHES_COLD };
        builds(9, |n| if aborting.contains(&n) { ABORTS } else { body(n) }).cellrig("bisect hello.elf --builds builds")
    };
    ends_with(with_aborts(&[4, 5]), 0, "first bad: b7").says("it fails in another way");
    ends_with(with_aborts(&[5, 6]), 1, "first bad: one of b5, b6, b7");
}

#[test]
fn any_verdict_can_be_bisected() {
    for (good, bad, options) in [
        (GOOD, "real; [ $task = compile ] || echo more", ""),
        (GOOD, "real; [ \"$engine\" != interpreter ] || retell 's/\"instructions\":/&1/'", ""),
        (GOOD, "[ \"$engine\" != llvm ] || mkdir \"$cache/used\" || kill -SEGV $$; real", ""),
        ("real; peaks 100", "real; peaks 110", "--on memory"),
        ("real; peaks 100", "real; peaks 110", "--rss-over 105MiB"),
        ("case $0 in *2) files=9 ;; esac; real; peaks $((100 + ${files:-0})) $files", "real; peaks 110", "--on memory"),
        ("real; version v1", "real; version v2", "--on cache-version"),
    ] {
        let user = builds(4, |n| if n < 3 { good } else { bad });
        ends_with(user.cellrig(&format!("bisect hello.elf --builds builds {options}")), 0, "first bad: b3");
    }
}

#[test]
fn a_title_without_expectations_is_bisected_by_its_output() {
    let user = builds(4, |n| if n < 4 { GOOD } else { "real; echo more" });
    user.suite(&["name: other, title: absent.elf", "name: plain, title: hello.elf"]);
    user.cellrig("bisect suite.yaml --builds builds").exits(2).says("choose one with --case");
    ends_with(user.cellrig("bisect suite.yaml --case plain --builds builds"), 0, "first bad: b4");
}

#[test]
fn the_ends_are_checked_first_and_a_fix_can_be_found() {
    let user = builds(5, |n| if n < 3 { CRASHES_COLD } else { GOOD });
    user.cellrig("bisect hello.elf --builds builds").exits(2).says("add --fix");
    user.cellrig("bisect hello.elf --builds builds --good b3").exits(2).says("the bad end passes");
    user.cellrig("bisect hello.elf --builds builds --bad b2").exits(2).says("the good end fails too");
    ends_with(user.cellrig("bisect hello.elf --builds builds --fix"), 0, "first fixed: b3");
}

#[test]
fn a_failure_that_comes_and_goes_is_probed_again() {
    let every_other_time = r#"[ $task = boot ] || mkdir "$0.d" || { rmdir "$0.d"; kill -SEGV $$; }; real"#;
    let user = builds(6, |n| if n < 3 { GOOD } else { every_other_time });
    ends_with(user.cellrig("bisect hello.elf --builds builds --repeat 2"), 0, "first bad: b3");
}

#[test]
fn an_interrupted_search_goes_on_where_it_was() {
    let hangs_once = "if mkdir hanging 2>/dev/null; then sleep 600; fi; real";
    let user = builds(8, |n| [GOOD, GOOD, GOOD, hangs_once, hangs_once].get(n - 1).unwrap_or(&CRASHES_COLD));
    let command = "bisect hello.elf --builds builds";
    user.interrupted(command, "hanging").exits(130).says("the same command resumes");
    ends_with(user.cellrig(command), 0, "first bad: b6").says("resumed: b1");
    assert_eq!(user.read("probed").lines().filter(|name| ["b1", "b8"].contains(name)).count(), 2);
}

/// A repository whose commits are tagged `c1` to `c8`: the fourth and fifth do not build, and the seventh crashes.
fn repository() -> Sandbox {
    let user = builds(8, |n| if n < 7 { GOOD } else { CRASHES_COLD });
    let commits = r#"git init -q project; cd project; git config user.name t; git config user.email t@example.org
        for n in 1 2 3 4 5 6 7 8; do
            cp ../builds/b$n source
            case $n in 4 | 5) echo 'exit 1' ;; *) echo 'echo $PWD >>~/built; cp source program' ;; esac >build.sh
            git add -A; git commit -qm "Commit $n"; git tag c$n
        done"#;
    user.shell(commits).exits(0);
    user
}

#[test]
fn commits_are_built_aside_and_the_builds_kept() {
    let user = repository();
    let state = "cd project; git status --porcelain; git rev-parse HEAD; git worktree list; ls -AR .git; cat source";
    user.write("project/source", "work in progress");
    let before = user.shell(state).stdout;
    let culprit = format!("first bad: {}", user.shell("git -C project rev-parse c7").stdout.trim());
    let command = "bisect hello.elf --repo project --good c1 --bad c8 --build 'sh build.sh' --binary program";
    ends_with(user.cellrig(command), 0, &culprit).says("it does not build");
    assert_eq!(user.shell(state).stdout, before);
    let built = user.read("built");
    ends_with(user.cellrig(command), 0, &culprit);
    assert_eq!(user.read("built"), built);
    user.cellrig("bisect hello.elf --repo project --good c8 --bad c1").exits(2).says("the good commit is the newer");
    user.cellrig("bisect hello.elf --repo project --good c0 --bad c1").exits(2).says("c0 is not a commit");
}

#[test]
fn probe_serves_git_bisect_run() {
    let user = repository();
    let probe = format!("'{}' probe ../hello.elf --build 'sh build.sh' --emulator program", crate::checkout::CELLRIG);
    let search =
        format!("cd project; git bisect start c8 c1; git bisect run {probe}; git log -1 --format=%s bisect/bad");
    ends_with(user.shell(&search), 0, "Commit 7");
    for (arguments, status) in [
        ("hello.elf --emulator builds/b8 --signature SIGSEGV", 1),
        ("hello.elf --emulator builds/b8 --signature SIGABRT", 125),
        ("hello.elf --rss-over 1MiB", 1),
        ("hello.elf --emulator absent", 125),
        ("absent.elf", 125),
        ("--misspelt", 125),
    ] {
        user.cellrig(&format!("probe {arguments}")).exits(status);
    }
}

#[test]
fn triage_says_where_the_fault_lives() {
    let user = builds(1, |_| GOOD);
    for (fault, conclusion) in [
        ("[ \"$engine\" != interpreter ] && is_clean", "code from an older cache hides it"),
        ("[ \"$engine\" = interpreter ]", "the fault is in the interpreter"),
        ("true", "outside the recompiler"),
    ] {
        user.stand_in("build", &format!("{fault} && kill -SEGV $$; real"));
        user.cellrig("triage hello.elf --emulator build --good builds/b1").exits(1).says(conclusion);
    }
    user.cellrig("triage hello.elf").exits(0).says("no boot fails");
}
