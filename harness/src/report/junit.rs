//! JUnit XML. A case is one test; each regression of its cost or its cache, and each skipped check, is one more.

use super::overview;
use crate::{
    files,
    history::metric::METRICS,
    results::{CaseResult, Results},
    text,
    verdict::{Aspect, Finding, Verdict},
};
use anyhow::Result;
use junit_report::{Duration, Report, TestCase, TestResult, TestSuite};
use std::{
    collections::{BTreeMap, HashSet},
    fmt::Write,
    path::Path,
};

const TEXT_LIMIT: usize = 32 << 10;

/// Text with only legal XML characters, in which no CI system finds an attachment.
fn plain(text: &str) -> String {
    text::excerpt(text, TEXT_LIMIT).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
}

/// The same for a CDATA section, which junit-report writes as it is.
fn cdata(text: &str) -> String {
    plain(text).replace("]]>", "]]]]><![CDATA[>")
}

pub fn render(results: &Results, out: &Path) -> Result<String> {
    let mut suites: BTreeMap<&str, TestSuite> = BTreeMap::new();
    let mut names = HashSet::new();
    for case in &results.cases {
        let suite = suites.entry(&case.suite).or_insert_with(|| TestSuite::new(&plain(&case.suite)));
        for mut test in tests(case, out) {
            while !names.insert((&case.suite, test.name.clone())) {
                test.name.push('\'');
            }
            test.set_classname(&plain(&case.suite));
            suite.add_testcase(test);
        }
    }
    let started = humantime::parse_rfc3339(&results.run.started).unwrap_or(std::time::UNIX_EPOCH);
    let mut report = Report::new();
    report.add_testsuites(suites.into_values().map(|suite| TestSuite { timestamp: started.into(), ..suite }));
    let mut xml = Vec::new();
    report.write_xml(&mut xml)?;
    // Jenkins's schema allows three decimals, and junit-report prints 1.118 as 1.1179999999999999.
    let long_time = regex_lite::Regex::new(r#"( time="\d+\.\d{3})\d+""#)?;
    let xml = String::from_utf8(xml)?;
    let pieces = xml.split_inclusive("]]>").map(|piece| {
        let (markup, text) = piece.split_at(piece.find("<![CDATA[").unwrap_or(piece.len()));
        long_time.replace_all(markup, "$1\"") + text
    });
    Ok(pieces.chain(["\n".into()]).collect())
}

fn tests(case: &CaseResult, out: &Path) -> Vec<TestCase> {
    let mut own = Vec::new();
    let mut apart: BTreeMap<Verdict, Vec<&Finding>> = BTreeMap::new();
    for finding in &case.findings {
        match finding.verdict.aspect() {
            Aspect::Behaviour => own.push(finding),
            Aspect::Cost | Aspect::Cache => apart.entry(finding.verdict).or_default().push(finding),
        }
    }
    let mut main = test(&case.name, &own, case);
    main.time = Duration::milliseconds((case.seconds * 1e3) as i64);
    if matches!(case.verdict, Verdict::Skipped | Verdict::KnownFailure) {
        main.result = skipped(case.verdict, case.reason.as_deref().unwrap_or_default());
    }
    // CI systems show the first attachment only.
    let picture = case.frames.iter().find(|frame| !frame.matches).map(|frame| {
        let path = files::from_here(&out.join(frame.composite.as_ref().unwrap_or(&frame.actual)));
        format!("[[ATTACHMENT|{}]]\n", cdata(&path.to_string_lossy()))
    });
    let output = picture.unwrap_or_default() + &cdata(&figures(case));
    main.system_out = Some(output).filter(|output| !output.is_empty());
    main.system_err = Some(cdata(&case.log)).filter(|log| !log.is_empty());

    let regressions =
        apart.iter().map(|(verdict, findings)| test(&format!("{} [{verdict}]", case.name), findings, case));
    let unserved = case.skipped_checks.iter().map(|check| TestCase {
        result: skipped(Verdict::Skipped, "the emulator or the chosen boots cannot serve this check"),
        ..test(&format!("{} [{check}]", case.name), &[], case)
    });
    [main].into_iter().chain(regressions).chain(unserved).collect()
}

fn skipped(verdict: Verdict, reason: &str) -> TestResult {
    TestResult::SkippedWithCause { type_: verdict.key().into(), message: plain(reason), cause: None }
}

/// A test that fails if one of `findings` does.
fn test(name: &str, findings: &[&Finding], case: &CaseResult) -> TestCase {
    let mut test = TestCase::success(&plain(name), Duration::ZERO);
    let accounts: String =
        findings.iter().map(|finding| format!("{}: {}\n", finding.verdict, finding.account())).collect();
    let Some(failure) = findings.iter().find(|finding| finding.fails) else {
        test.system_out = Some(cdata(&accounts)).filter(|accounts| !accounts.is_empty());
        return test;
    };
    let last_good = overview::last_good(case).map(|build| format!("last good: {build}\n")).unwrap_or_default();
    let cause = Some(cdata(&format!("{accounts}{last_good}repeat: {}\n", case.repeat)));
    let (type_, message) =
        (failure.verdict.key().to_owned(), plain(&format!("{}: {}", failure.verdict, failure.message)));
    test.result = match failure.verdict {
        Verdict::BadInput | Verdict::Interrupted => TestResult::Error { type_, message, cause },
        _ => TestResult::Failure { type_, message, cause },
    };
    test
}

fn figures(case: &CaseResult) -> String {
    let mut lines = String::new();
    if let Some(figures) = &case.figures {
        for (metric, value) in METRICS.iter().filter_map(|metric| Some((metric, (metric.read)(figures)?))) {
            let _ = writeln!(lines, "{}: {} ({}={value})", metric.label, metric.show(value), metric.key);
        }
    }
    lines.extend(case.build.cache_version.iter().map(|version| format!("cache version: {version}\n")));
    lines.extend(case.history_note.iter().map(|note| format!("{note}\n")));
    lines.extend(
        case.boots.iter().map(|boot| format!("{} boot: {} in {:.2} s\n", boot.boot, boot.verdict, boot.seconds)),
    );
    lines.extend((!case.tty.is_empty()).then(|| format!("TTY:\n{}\n", case.tty)));
    lines
}
