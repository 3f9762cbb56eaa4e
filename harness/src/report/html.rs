//! One static page. The template escapes every text, and the page's policy lets it load nothing but its own pictures.

use super::{chart, overview};
use crate::{
    history::metric::{COMPILE_PEAK, METRICS},
    results::{CaseResult, Results},
    units::Size,
    verdict::Verdict,
};
use anyhow::Result;
use minijinja::{Environment, Value, context};
use std::collections::BTreeMap;

const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("page/page.html")),
    ("case.html", include_str!("page/case.html")),
    ("page.css", include_str!("page/page.css")),
    ("page.js", include_str!("page/page.js")),
];

/// The figures that have a column in the matrix.
const COLUMNS: [&str; 4] = ["compile_peak_rss_bytes", "compile_cpu_seconds", "cache_bytes", "modules"];

pub fn render(results: &Results) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_auto_escape_callback(|name| {
        if name.ends_with(".html") { minijinja::AutoEscape::Html } else { minijinja::AutoEscape::None }
    });
    environment.add_filter("size", |bytes: u64| Size(bytes).to_string());
    environment.add_filter("seconds", |seconds: f64| format!("{seconds:.2} s"));
    environment.add_filter("words", |key: &str| key.replace('-', " "));
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }

    let changes = overview::changes(results).into_iter().map(|change| {
        let message = change.case.failure().map_or("", |finding| &finding.message);
        let row = context! { worse => change.worse, what => change.what, ..link(change.case) };
        match message.rsplit_once("; last good: ") {
            Some((message, last_good)) => context! { message, last_good, ..row },
            None => context! { message, ..row },
        }
    });
    let groups = overview::failure_groups(results).into_iter().map(|group| {
        context! { signature => group.finding.signature, cases => Value::from_iter(group.cases.into_iter().map(link)) }
    });
    let (mut verdicts, mut statuses) = (BTreeMap::new(), BTreeMap::new());
    for case in &results.cases {
        *verdicts.entry(case.verdict).or_insert(0) += 1;
        *statuses.entry(case.compatibility).or_insert(0) += usize::from(!case.boots.is_empty());
    }
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by_key(|case| (!case.verdict.is_failure(), case.verdict == Verdict::Skipped));
    let labels = METRICS.iter().filter(|metric| COLUMNS.contains(&metric.key)).map(|metric| metric.label);
    Ok(environment.get_template("page.html")?.render(context! {
        run => results.run,
        tally => overview::tally(results),
        subject => overview::subject(results),
        failed => results.count(Verdict::is_failure) > 0,
        has_previous => results.cases.iter().any(|case| case.previous.is_some()),
        cache_news => overview::cache_news(results),
        history_note => overview::history_note(results),
        changes => Value::from_iter(changes),
        groups => Value::from_iter(groups),
        calls => overview::unimplemented_calls(results),
        verdicts => Vec::from_iter(verdicts),
        statuses => Vec::from_iter(statuses.into_iter().rev().filter(|(_, count)| *count > 0)),
        columns => Vec::from_iter(labels),
        cases => Value::from_iter(cases.into_iter().map(row)),
    })?)
}

fn link(case: &CaseResult) -> Value {
    context! { id => case.id(), anchor => crate::files::slug(&case.id()), last_good => overview::last_good(case) }
}

fn row(case: &CaseResult) -> Value {
    let figures = case.figures.as_ref();
    let cells = METRICS.iter().filter(|metric| COLUMNS.contains(&metric.key));
    let cells = cells.map(|metric| (metric.show_in(figures), figures.and_then(metric.read).unwrap_or(-1.0)));
    let earlier = case.charts.trend.iter().rev().skip(1).find(|point| !point.is_flagged).map(|point| point.peak as f64);
    let drift = earlier.zip(figures.and_then(COMPILE_PEAK.read)).map(|(old, new)| 100.0 * (new / old - 1.0));
    let known = METRICS.iter().filter_map(|metric| Some((metric.label, metric.show(figures.and_then(metric.read)?))));
    context! {
        case,
        tone => match case.verdict {
            Verdict::Pass => "good",
            verdict if verdict.is_failure() => "bad",
            _ => "neutral",
        },
        rank => case.compatibility as u8,
        cells => Vec::from_iter(cells),
        drift => drift.map(|drift| (format!("{drift:+.1}%"), drift)),
        metrics => Vec::from_iter(known),
        trend => chart::trend(&case.charts.trend),
        curve => chart::curve(&case.charts),
        ..link(case)
    }
}
