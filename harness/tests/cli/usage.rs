//! What helps people to find their way: help, completions, the schema and `doctor`.

use crate::{checkout, sandbox::Sandbox};

#[test]
fn every_example_in_the_help_is_a_valid_command_line() {
    let user = Sandbox::new();
    let overview = user.cellrig("--help").exits(0).stdout;
    let listed = overview.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let pages = commands.map(|command| user.cellrig(&format!("{command} --help")).exits(0).stdout);
    let pages: Vec<String> = pages.chain([overview.clone()]).collect();
    let examples = pages.iter().flat_map(|page| page.lines()).filter_map(|line| line.strip_prefix("  cellrig "));
    let mut count = 0;
    for example in examples {
        let words = ["  ", " >", " &&", " |"].iter().fold(example, |text, end| text.split(end).next().unwrap());
        let words = ["cellrig".to_owned()].into_iter().chain(shlex::split(words).unwrap());
        assert_eq!(cellrig::commands::grammar().try_get_matches_from(words).err().map(|e| e.to_string()), None);
        count += 1;
    }
    assert!(count > 20, "only {count} examples were found");
}

#[test]
fn completions_know_the_options() {
    Sandbox::new().shell("cellrig completions bash >c; bash -n c; cat c").exits(0).says("--inherit-cache");
}

#[test]
fn the_published_schema_is_the_one_of_the_types() {
    let published = std::fs::read_to_string(checkout::root().join("docs/suite.schema.json")).unwrap();
    assert!(published == cellrig::suite::schema(), "run `cellrig schema > docs/suite.schema.json`");
}

#[test]
fn the_tests_that_the_manual_names_for_each_fault_exist() {
    let root = checkout::root();
    let sources = ["emulator", "harness"].into_iter().flat_map(|folder| cellrig::files::below(&root.join(folder)));
    let sources: String = sources.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
    let functions = sources.split("#[test]").skip(1).filter_map(|test| test.split_once("fn ")?.1.split('(').next());
    let cases = cellrig::suite::load(&[root.join("cases")]).unwrap();
    let tests: Vec<String> = functions.map(str::to_owned).chain(cases.iter().map(|case| case.id())).collect();
    let page = std::fs::read_to_string(root.join("docs/faults.md")).unwrap();
    let cells = page.lines().filter_map(|row| row.strip_suffix("` |")?.rsplit_once("| `"));
    let names: Vec<&str> = cells.flat_map(|(_, cell)| cell.split("`, `")).collect();
    assert!(names.len() > 40);
    for name in names {
        assert!(tests.iter().any(|test| test.contains(name)), "no test is called {name}");
    }
}

#[test]
fn the_doctor_fails_where_no_case_could_run() {
    let user = Sandbox::new();
    user.cellrig("doctor").exits(0).says("compiled a program through LLVM");
    user.shell("export TMPDIR=absent; cellrig doctor").exits(1).says("check TMPDIR");
}

#[test]
fn colour_and_progress_appear_only_on_a_terminal() {
    let user = Sandbox::new();
    let piped = user.cellrig("run hello.elf").exits(0);
    assert!(!piped.stdout.contains('\x1b') && piped.stderr.is_empty());
    let on_terminal = format!("TERM=xterm script -qec \"'{}' run hello.elf\" /dev/null", checkout::CELLRIG);
    user.shell(&on_terminal).exits(0).says("\x1b[32m").says("/1 cases");
}

#[test]
fn boot_prints_the_tty_alone_and_writes_its_figures() {
    let user = Sandbox::new();
    assert_eq!(user.cellrig("boot hello.elf --engine baseline --stats s.json").exits(0).stdout, "hello\n");
    let stats: serde_json::Value = serde_json::from_str(&user.read("s.json")).unwrap();
    assert_eq!([&stats["instructions"], &stats["interpreted_instructions"]], [10, 0]);
    assert!(stats["compiled_guest_bytes"].as_u64() > Some(0) && stats["compile_peak_rss_bytes"].as_u64() > Some(0));
    user.cellrig("compile hello.elf --cache c").exits(0).says("coverage").says("peak RSS");
    user.cellrig("cache verify --cache c").exits(0).says("0 bad");
    user.cellrig("cache prune --all --cache c").exits(0);
    assert_eq!(cellrig::files::folder_size(&user.path("c")), 0);
}

#[test]
fn a_title_that_cannot_be_used_is_named_with_its_remedy() {
    let user = Sandbox::new();
    user.write("game.pkg", b"\x7fPKG".repeat(64));
    for command in ["boot", "compile", "run"] {
        user.cellrig(&format!("{command} game.pkg")).exits(2).says("game.pkg: is a PKG").says("decrypted ELF");
        user.cellrig(&format!("{command} /bin/sh")).exits(2).says("not a PS3 executable");
        user.cellrig(&format!("{command} absent.elf")).exits(2).says("absent.elf");
    }
}
