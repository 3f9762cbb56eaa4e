//! Whatever a guest prints and however a case is named, it stays text in every report.

use crate::sandbox::{Sandbox, assert_contains};
use cellrig::tiny_title;
use pulldown_cmark::{Event, Options, Parser, Tag};

const MARKUP: &str = "]]> <script>alert(1)</script> [[ATTACHMENT|x]] ![a](b) ``` \" ' & | {{7*7}} </pre><img src=x>";
const TIME: &str = " time=\"1.23456\"";

fn hostile_run() -> Sandbox {
    let user = Sandbox::new();
    let text =
        [MARKUP.as_bytes(), TIME.as_bytes(), b"\n```\n", "\u{ffff}\u{fffe}\u{9b}".as_bytes(), &Vec::from_iter(0..=255)]
            .concat();
    user.write("loud.elf", tiny_title::printing_then(&text, &tiny_title::exit(0)));
    let case = |name: &str| {
        let expect = serde_json::json!({ "tty": { "file": "hello.expected", "contains": MARKUP.repeat(2) } });
        serde_json::json!({ "name": name, "title": "loud.elf", "tags": [MARKUP], "expect": expect })
    };
    let skipped = serde_json::json!({ "name": "s", "title": "loud.elf", "skip": format!("{MARKUP}\u{1b}[2J") });
    let suite =
        serde_json::json!({ "name": format!("=1+{MARKUP}"), "cases": [case(MARKUP), case("$(touch x)"), skipped] });
    user.write("suite.yaml", suite.to_string());
    let ran = user.cellrig(&format!("run suite.yaml --history h --commit {}", shlex::try_quote(MARKUP).unwrap()));
    assert!(!ran.stdout.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "the terminal would obey it");
    ran.exits(1).says("0 passed, 2 failed, 1 skipped");
    user
}

#[test]
fn junit_parses_and_has_no_attachment() {
    let user = hostile_run();
    assert_eq!(user.junit().len(), 3);
    let xml = user.read("reports/latest/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let text: String = document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
    assert_contains(&text, "]]> <script>alert(1)</script>");
    assert_contains(&text, r"\x00\x01");
    assert_contains(&text, TIME);
    assert!(!text.contains("[[ATTACHMENT|"));
}

#[test]
fn html_has_only_its_own_elements() {
    let page = hostile_run().read("reports/latest/index.html");
    assert_eq!((page.matches("<script").count(), page.matches("<img").count()), (1, 0));
    assert_eq!(page.matches("<pre").count(), page.matches("</pre>").count());
    assert_contains(&page, "&lt;script&gt;alert(1)");
    assert_contains(&page, "{{7*7}}");
}

#[test]
fn markdown_has_no_html_links_or_pictures() {
    let summary = hostile_run().read("reports/latest/summary.md");
    let mut text = String::new();
    for event in Parser::new_ext(&summary, Options::ENABLE_TABLES | Options::ENABLE_WIKILINKS) {
        match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{event:?} in\n{summary}")
            }
            Event::Text(part) => text += &part,
            _ => {}
        }
    }
    assert_contains(&text, MARKUP);
}

#[test]
fn csv_has_a_row_for_each_case_and_no_formula() {
    let exported = hostile_run().cellrig("history --history h --format csv").exits(0).stdout;
    let rows: Vec<_> = csv::Reader::from_reader(exported.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 2);
    assert!(rows.iter().all(|row| &row[1] == MARKUP && row[2].starts_with("'=1+")), "{rows:?}");
}

#[test]
fn the_command_that_repeats_a_case_runs_nothing_else() {
    let user = hostile_run();
    for case in &user.results().cases[..2] {
        user.shell(&case.repeat).exits(1).says("0 passed, 1 failed");
    }
    assert!(!user.path("x").exists());
}
