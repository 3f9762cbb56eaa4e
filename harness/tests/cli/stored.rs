//! What a release wrote opens whole in every later one. `tests/stored` has a folder for each format, never rewritten.

use crate::{checkout::root, sandbox::Sandbox};
use serde_json::Value;

#[test]
fn a_run_of_format_1_is_reported_and_accepted_with_nothing_lost() {
    let user = Sandbox::new();
    cellrig::files::copy_folder(&root().join("harness/tests/stored/format-1"), &user.path("")).unwrap();
    user.cellrig("report run --out again").exits(1).says("1 passed, 1 failed, 1 skipped");
    let [old, new] = ["run", "again"].map(|run| {
        let read = |name| serde_json::from_str::<Value>(&user.read(&format!("{run}/{name}.json"))).unwrap();
        let mut cases = read("results")["cases"].as_array().unwrap().clone();
        cases.sort_by_key(|case| case["name"].to_string());
        (read("results")["run"].clone(), cases, read("charts"))
    });
    assert_eq!(old, new);
    user.cellrig("accept again").exits(0);
    assert!(user.read("hello.txt").starts_with("hello from"));
}
