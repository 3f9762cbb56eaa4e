//! The history as files, and what `cellrig history` makes of it.

use crate::sandbox::{Sandbox, assert_contains};
use cellrig::history::{History, Record};

fn only_file(user: &Sandbox) -> String {
    let files: Vec<_> = cellrig::files::below(&user.path("h")).collect();
    assert_eq!(files.len(), 1);
    files[0].strip_prefix(user.path("")).unwrap().display().to_string()
}

#[test]
fn builds_are_compared_and_exported() {
    let user = Sandbox::new();
    for (commit, peak) in [("old", 100), ("new", 104)] {
        user.stand_in("build", &format!("real; peaks {peak}"));
        user.cellrig(&format!("run hello.elf --emulator build --history h --commit {commit}")).exits(0);
    }
    user.cellrig("history --history h").exits(0).says("104.0 MiB");
    user.cellrig("history hello.elf --history h").exits(0).says("100.0 MiB").says("104.0 MiB");
    user.cellrig("history --history h --compare old new").exits(0).says("100.0 MiB to 104.0 MiB (+4.0%)");
    user.cellrig("history --history h --compare old other").exits(2).says("no series has records of both");

    let exported = user.cellrig("history --history h --format csv").exits(0).stdout;
    let mut table = csv::Reader::from_reader(exported.as_bytes());
    let column = table.headers().unwrap().iter().position(|name| name == "compile_peak_rss_bytes").unwrap();
    assert_eq!(Vec::from_iter(table.records().map(|row| row.unwrap()[column].to_owned())), ["104857600", "109051904"]);

    let bencher: serde_json::Value =
        serde_json::from_str(&user.cellrig("history --history h --format bencher").exits(0).stdout).unwrap();
    let (_, measures) = bencher.as_object().unwrap().iter().next().unwrap();
    assert_eq!(measures["compile-peak-rss-bytes"]["value"], 109_051_904.0);
}

#[test]
fn a_renamed_case_keeps_its_series_and_a_new_one_starts_its_own() {
    let user = Sandbox::new();
    let runs_seen = |names: &[&str]| {
        let cases = Vec::from_iter(names.iter().map(|name| format!("name: {name}, title: hello.elf, boots: cold")));
        user.suite(&Vec::from_iter(cases.iter().map(String::as_str)));
        user.cellrig("run suite.yaml --history h").exits(0);
        Vec::from_iter(user.results().cases.iter().map(|case| case.charts.trend.len()))
    };
    assert_eq!([runs_seen(&["a"]), runs_seen(&["b"]), runs_seen(&["c"])], [[1], [2], [3]]);
    assert_eq!(runs_seen(&["c"]), [4]);
    user.shell("rm h/*/suite-[ab]-*").exits(0);
    assert_eq!(runs_seen(&["c", "d"]), [3, 1]);
    assert_eq!(runs_seen(&["d"]), [2]);
}

#[test]
fn runs_that_share_a_history_lose_no_record() {
    let user = Sandbox::new();
    user.shell(
        "for n in 1 2 3 4 5 6 7 8; do cellrig run hello.elf --boots interpreter --history h --out $n & done; wait",
    );
    assert_eq!(user.read(&only_file(&user)).lines().count(), 8);
    user.cellrig("history --history h").exits(0);

    // Runs seldom reach the file at the same moment, and threads that do nothing else do.
    let record: Record = serde_json::from_str(user.read(&only_file(&user)).lines().next().unwrap()).unwrap();
    let history = History::at(&user.path("h")).unwrap();
    let add = |run: u32| history.append(vec![Record { run: run.to_string(), ..record.clone() }]).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || (50 * thread..50 * (thread + 1)).for_each(add));
        }
    });
    assert_eq!(user.read(&only_file(&user)).lines().count(), 8 + 400);
}

#[test]
fn half_a_record_from_a_killed_run_is_dropped() {
    let user = Sandbox::new();
    let run = || user.cellrig("run hello.elf --boots interpreter --history h").exits(0);
    run();
    let (file, record) = (only_file(&user), user.read(&only_file(&user)));
    user.write(&file, format!("{record}{}", &record[..record.len() / 2]));
    run();
    let lines = user.read(&file);
    assert!(lines.starts_with(&record));
    assert_eq!(
        Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())),
        [true; 2]
    );
}

#[test]
fn a_damaged_or_newer_history_is_refused_and_left_as_it_is() {
    let user = Sandbox::new();
    user.cellrig("run hello.elf --boots interpreter --history h").exits(0);
    let (file, record) = (only_file(&user), user.read(&only_file(&user)));
    for (line, words) in [("<<<<<<< HEAD\n", "not a history record"), ("{\"format\":2}\n", "use a newer one")] {
        user.write(&file, format!("{record}{line}"));
        for command in ["run hello.elf --history h", "history --history h"] {
            user.cellrig(command).exits(2).says(&format!("{file}:2")).says(words);
        }
        assert_eq!(user.read(&file), format!("{record}{line}"));
    }
}

#[test]
fn the_reports_start_with_what_changed_and_since_when() {
    let user = Sandbox::new();
    user.cellrig("run hello.elf --history h --commit monday").exits(0);
    user.write("hello.expected", "other\n");
    user.cellrig("run hello.elf --history h --commit tuesday --out two").exits(1).says("last good: monday");
    for report in ["two/index.html", "two/summary.md"] {
        assert_contains(&user.read(report), "pass to wrong output");
    }
}

#[test]
fn the_example_history_can_be_read() {
    let example = crate::checkout::root().join("reports/example/history");
    let compare = format!("history hello --history {example:?} --compare d16e4548764f 9d6294ae6ffb");
    Sandbox::new().cellrig(&compare).exits(0).says("pass to memory regression");
}
