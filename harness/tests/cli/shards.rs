//! Splitting a run, and merging it again.

use crate::sandbox::Sandbox;

fn twelve_cases() -> Sandbox {
    let user = Sandbox::new();
    let case = |n| format!("name: c{n}, title: hello.elf, boots: interpreter, expect: {{ tty: t{} }}", n / 11);
    let cases: Vec<String> = (0..12).map(case).collect();
    user.suite(&Vec::from_iter(cases.iter().map(String::as_str)));
    user.write("t0", "hello\n");
    user.write("t1", "wrong\n");
    user
}

#[test]
fn shards_cover_each_case_once_and_a_missing_one_is_an_error() {
    let user = twelve_cases();
    for shard in 1..=3 {
        user.cellrig(&format!("run suite.yaml --shard {shard}/3 --out {shard}"));
    }
    for _ in 0..2 {
        user.cellrig("report 1 2 3 --history h").exits(1).says("11 passed, 1 failed");
    }
    assert_eq!(user.junit().len(), 12);
    assert_eq!(user.cellrig("history --history h --format csv").stdout.lines().count(), 13);

    for (shards, cause) in [("1 3", "missing shard 2/3"), ("1 3 crashed", "a run that has finished")] {
        user.cellrig(&format!("report {shards}")).exits(2).says(cause);
        assert!(!user.path("reports/latest/junit.xml").exists(), "the last report could pass for this one");
        user.cellrig("report reports/latest").exits(1).says("11 passed, 1 failed");
    }
    user.cellrig("report 1 2 2 3").exits(2).says("name each shard once");
    user.cellrig("run suite.yaml --shard 2/3 --out 2 --commit other");
    user.cellrig("report 1 2 3").exits(2).says("different builds");
    user.cellrig("run suite.yaml --shard 2/3 --out 2 --filter c1");
    user.cellrig("report 1 2 3").exits(2).says("not shards of one run");
}

#[test]
fn a_merged_run_can_be_accepted() {
    let user = twelve_cases();
    user.shell("for n in 1 2; do cellrig run suite.yaml --shard $n/2 --out $n || true; done");
    user.cellrig("report 1 2").exits(1);
    user.shell("rm -r 1 2; cellrig accept").exits(0);
    assert_eq!(user.read("t1"), "hello\n");
}

#[test]
fn a_case_keeps_its_shard_when_others_come_and_go() {
    let user = twelve_cases();
    let listed = |filter: &str| user.cellrig(&format!("run suite.yaml --list --shard 1/3 {filter}")).exits(0).stdout;
    let (all, some) = (listed(""), listed("-f c1 -f c2 -f c3 -f c4 -f c5"));
    let kept = all.lines().filter(|id| ["c1", "c2", "c3", "c4", "c5"].iter().any(|name| id.contains(name)));
    assert!(!some.is_empty() && some.lines().eq(kept), "{all}against\n{some}");
}

/// The scripts that both nightly workflows call, for two nights, with a bare repository as the origin.
#[test]
fn the_nightly_scripts_keep_a_history() {
    let user = twelve_cases();
    let (scripts, cellrig) = (crate::checkout::root().join("ci/nightly"), crate::checkout::CELLRIG);
    let nights = format!(
        "git init -q --bare origin; mkdir -p target/release cases; ln -s '{cellrig}' target/release
        cp hello.elf suite.yaml t0 t1 cases; tar -cf build.tar target cases; ln -s '{}' nightly
        for night in 1 2; do (
            git clone -q origin $night; cd $night; cp ../build.tar .
            ../nightly/history.sh fetch; ../nightly/shard.sh 1/2; ../nightly/shard.sh 2/2
            git -C history checkout -q . || true; git -C history clean -fq
            ../nightly/merge.sh; ../nightly/history.sh push
        ) done
        git clone -q -b history origin kept",
        scripts.display()
    );
    user.shell(&nights).exits(0);
    assert_eq!(user.read("2/status"), "1\n");
    assert_eq!(user.cellrig("history --history kept --format csv").stdout.lines().count(), 25);
}
