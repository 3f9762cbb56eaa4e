//! Suites and expected texts as people save them, and as they get them wrong.

use crate::sandbox::Sandbox;
use cellrig::{tiny_title, verdict::Verdict};

const SUITE: &str =
    "cases:\n  - name: 01.10\n    title: two.elf\n    expect:\n      tty: two.txt\n    boots: interpreter\n";

/// A text as different editors save it.
fn variants(text: &str) -> [Vec<u8>; 6] {
    let windows = text.replace('\n', "\r\n");
    [
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{text}").into(),
        windows.into(),
        text.replace('\n', "  \n").into(),
        text.trim_end().into(),
        format!("{text}\n\n").into(),
    ]
}

#[test]
fn line_ends_marks_and_spaces_change_nothing() {
    let user = Sandbox::new();
    user.write("two.elf", tiny_title::printing("één\ntwo\n"));
    for (suite, text) in variants(SUITE).into_iter().zip(variants("één\ntwo\n")) {
        user.write("suite.yaml", suite);
        user.write("two.txt", text);
        assert_eq!(user.judged("suite.yaml", Verdict::Pass).name, "01.10");
    }
    for text in ["één\n\ntwo\n", "één\n two\n", "een\ntwo\n"] {
        user.write("two.txt", text);
        user.judged("suite.yaml", Verdict::WrongOutput);
    }
}

#[test]
fn a_patch_applies_however_it_was_saved() {
    let user = Sandbox::new();
    user.write("hello.expected", "jello\n");
    // The title's text starts after its ten instructions.
    for patch in variants("- [ utf8, 0x100a8, j ]\n").into_iter().skip(1) {
        user.write("patch.yml", patch);
        user.judged("hello.elf --boots interpreter --patch patch.yml", Verdict::Pass);
    }
}

#[test]
fn anchors_merge_keys_and_defaults_reach_the_case() {
    let user = Sandbox::new();
    let suite = "\
common: &common
  title: hello.elf
  expect: { exit: 3 }
defaults:
  boots: [interpreter]
  expect: { tty: hello.expected }
cases:
  - { <<: *common, name: merged }
  - { <<: [*common], name: overridden, expect: { exit: 0 } }
  - { <<: *common, name: own text, expect: { tty: suite.yaml } }
";
    user.write("suite.yaml", suite);
    user.cellrig("run suite.yaml").exits(1);
    assert_eq!(user.verdicts(), [Verdict::WrongOutput, Verdict::Pass, Verdict::WrongOutput]);
}

#[test]
fn paths_may_have_spaces_other_scripts_and_any_case() {
    let user = Sandbox::new();
    user.write("мои игры/ゲーム 1/ps3_game/usrdir/Eboot.bin", tiny_title::printing("hello\n"));
    user.write("мои игры/-dash.elf", tiny_title::printing("hello\n"));
    user.write("мои игры/broken.self", "not a title");
    user.cellrig("init 'мои игры'").exits(0).says("wrote 3 cases").says("broken.self");
    user.cellrig("run 'мои игры'").exits(0).says("2 passed, 0 failed, 1 skipped");
    user.cellrig("init 'мои игры'").exits(2).says("exists");
    user.suite(&[r"name: a, title: 'мои игры\ゲーム 1', expect: { tty: .\hello.expected }"]);
    user.judged("suite.yaml", Verdict::Pass);
}

#[test]
fn a_mistake_gets_its_line_and_a_remedy() {
    let user = Sandbox::new();
    for (lines, place, remedy) in [
        ("    expcet: { exit: 0 }", 4, "did you mean `expect`?"),
        ("    expect:\n      tyy: t", 5, "did you mean `tty`?"),
        ("    title: other.elf", 4, "the key `title` is repeated"),
        ("    expect:\n      frames:\n        1: a.png\n        1: b.png", 7, "the key `1` is repeated"),
        ("    expect:\n      tty:", 5, "found nothing"),
        ("    boots: [cold, wram]", 4, "did you mean `warm`?"),
        ("    budget:\n      compile_peak_rss: lots", 5, "write it like `200 MiB`"),
        ("    expect: { tty: { masks: ['('], file: t } }", 4, "not a regular expression"),
        ("    expect: { files: { ../x: t } }", 4, "not a guest's file"),
        ("  - name: a\n    title: hello.elf", 4, "two cases are named `a`"),
        ("  - name: b", 4, "the case has no `title`"),
        ("\ttags: [x]", 4, "indent with spaces"),
        ("    skip:\u{a0}why: not", 4, "did you mean `skip`?"),
        ("    expect:\u{a0}{ exit: 0, a: b }", 4, "no-break space"),
        ("version: 2", 4, "use a newer cellrig"),
    ] {
        user.write("suite.yaml", format!("cases:\n  - name: a\n    title: hello.elf\n{lines}\n"));
        user.cellrig("run suite.yaml").exits(2).says(&format!("suite.yaml:{place}:")).says(remedy);
    }
}

#[test]
fn what_is_past_a_limit_is_refused_under_a_cap_on_memory() {
    let user = Sandbox::new();
    let laughs = (0..30).map(|n| format!("x-{0}: &a{0} [*a{n}, *a{n}, *a{n}]\n", n + 1)).collect::<String>();
    user.write("laughs.yaml", format!("x-0: &a0 [ha]\n{laughs}cases: *a30\n"));
    let (tags, cases) = ("t,".repeat(5000), "{},".repeat(5000));
    user.write("defaults.yaml", format!("defaults: {{ tags: [{tags}] }}\ncases: [{cases}]\n"));
    user.write("deep.yaml", "[".repeat(100_000));
    user.write("empty.yaml", "");
    user.write("binary.yaml", tiny_title::printing("\u{80}"));
    user.shell("truncate -s 50G huge.yaml huge.elf huge.txt; ln -s /dev/zero endless.elf").exits(0);
    user.suite(&["name: a, title: hello.elf, boots: interpreter, expect: { tty: huge.txt }"]);
    for (path, cause) in [
        ("laughs.yaml", "not valid YAML"),
        ("defaults.yaml", "more than 2000000 values"),
        ("deep.yaml", "nest too deeply"),
        ("empty.yaml", "the file is empty"),
        ("binary.yaml", "not UTF-8"),
        ("huge.yaml", "larger than the limit of 16.0 MiB"),
        ("huge.elf", "larger than the limit of 2.0 GiB"),
        ("endless.elf", "not a regular file"),
    ] {
        user.shell(&format!("ulimit -d 524288; cellrig run {path} --jobs 1")).exits(2).says(path).says(cause);
    }
    user.cellrig("run suite.yaml").exits(2).says("huge.txt is larger than the limit of 64.0 MiB");
}
