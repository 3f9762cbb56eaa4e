//! A history's records as terminal tables, as CSV and as Bencher's JSON.

use super::{
    History, Record,
    metric::{COMPILE_PEAK, METRICS, Metric},
    trend::median,
};
use crate::text;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;

/// The records of a history that a command asks for.
pub struct Query<'a> {
    pub history: &'a History,
    pub wanted: &'a (dyn Fn(&Record) -> bool + Sync),
}

fn values<'a>(metric: &Metric, records: impl IntoIterator<Item = &'a Record>) -> Vec<f64> {
    records.into_iter().filter_map(|record| record.figures.as_ref().and_then(metric.read)).collect()
}

/// The last values as bars, from the lowest to the highest, or over a tenth of the highest if they are closer.
fn sparkline(values: &[f64]) -> String {
    let values = &values[values.len().saturating_sub(30)..];
    let high = values.iter().copied().fold(1.0, f64::max);
    let low = values.iter().copied().fold(0.9 * high, f64::min);
    let bar = |value: &f64| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][((value - low) / (high - low) * 7.0) as usize];
    values.iter().map(bar).collect()
}

/// One line for each series.
pub fn overview(query: &Query) -> Result<String> {
    let mut rows = vec![["case", "runs", "verdict", COMPILE_PEAK.label, "trend", "series"].map(String::from).to_vec()];
    rows.extend(query.history.summarize(query.wanted, |records| {
        let last = &records[records.len() - 1];
        vec![
            last.case.clone(),
            records.iter().filter(|record| record.accepted.is_none()).count().to_string(),
            last.verdict.to_string(),
            COMPILE_PEAK.show_in(last.figures.as_ref()),
            sparkline(&values(COMPILE_PEAK, records)),
            last.series.to_string(),
        ]
    })?);
    Ok(text::table(&rows))
}

/// The last `runs` records of each series.
pub fn detail(query: &Query, runs: usize) -> Result<String> {
    let shown = ["compile_peak_rss_bytes", "compile_cpu_seconds", "compile_cores_busy", "cache_bytes", "modules"];
    let metrics = || METRICS.iter().filter(|metric| shown.contains(&metric.key));
    let section = |records: &[Record]| {
        let heading = ["date", "commit", "cache version", "verdict"].into_iter();
        let mut rows = vec![heading.chain(metrics().map(|metric| metric.label)).map(String::from).collect()];
        for record in &records[records.len().saturating_sub(runs)..] {
            let [commit, version] = [&record.commit, &record.cache_version].map(|name| name.as_deref().unwrap_or("-"));
            let verdict = record.accepted.as_ref().map_or(record.verdict.to_string(), |why| format!("accepted: {why}"));
            let mut row = vec![record.date.clone(), commit.to_owned(), version.to_owned(), verdict];
            row.extend(metrics().map(|metric| metric.show_in(record.figures.as_ref())));
            rows.push(row);
        }
        let (Record { case, series, .. }, trend) = (&records[0], sparkline(&values(COMPILE_PEAK, records)));
        text::printable(format!("{case} ({series})\n{} {trend}\n", COMPILE_PEAK.label)) + &text::table(&rows)
    };
    Ok(query.history.summarize(query.wanted, section)?.join("\n"))
}

/// Whether a record is of the build whose commit starts with `name`, or is the start of it.
pub fn is_of_build(record: &Record, name: &str) -> bool {
    let same = |commit: &str| commit.starts_with(name) || commit.len() >= 7 && name.starts_with(commit);
    record.commit.as_deref().is_some_and(same)
}

/// Two builds side by side, each figure the median of a build's runs.
pub fn comparison(query: &Query, old: &str, new: &str) -> Result<String> {
    let mut rows = vec![vec!["case".into(), "figure".into(), format!("{old} to {new}")]];
    rows.extend(query.history.summarize(query.wanted, |records| changes(records, old, new))?.concat());
    ensure!(rows.len() > 1, "no series has records of both {old} and {new}; `cellrig history TITLE` shows its commits");
    Ok(text::table(&rows))
}

/// The rows of one series in a comparison.
fn changes(records: &[Record], old: &str, new: &str) -> Vec<Vec<String>> {
    let of = |name| records.iter().filter(move |record| is_of_build(record, name));
    let (Some(first), Some(second)) = (of(old).next_back(), of(new).next_back()) else { return Vec::new() };
    let mut rows = Vec::new();
    let mut add = |figure: &str, change: String| rows.push(vec![first.case.clone(), figure.to_owned(), change]);
    add("verdict", format!("{} to {}", first.verdict, second.verdict));
    if let (Some(a), Some(b)) = (&first.cache_version, &second.cache_version) {
        add("cache version", if a == b { format!("{a}, unchanged") } else { format!("{a} to {b}") });
    }
    for metric in METRICS {
        let (before, after) = (values(metric, of(old)), values(metric, of(new)));
        if !before.is_empty() && !after.is_empty() {
            add(metric.label, metric.show_change(median(&before), median(&after)));
        }
    }
    rows
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text.
fn cell(text: &str) -> String {
    let text = text::printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// A row for each record, in parts.
pub fn csv(query: &Query) -> Result<Vec<Vec<u8>>> {
    let heading = "date,commit,case,title_hash,emulator,engine,workers,machine,cache_version,verdict,flagged,accepted";
    let figures: String = METRICS.iter().map(|metric| format!(",{}", metric.key)).collect();
    let rows = query.history.summarize(query.wanted, csv_rows)?;
    [Ok(format!("{heading}{figures}\n").into_bytes())].into_iter().chain(rows).collect()
}

fn csv_rows(records: &[Record]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in records {
        let series = &record.series;
        let texts = [
            record.date.as_str(),
            record.commit.as_deref().unwrap_or_default(),
            &record.case,
            &series.title,
            &series.emulator.to_string(),
            &series.engine.to_string(),
            &series.workers.to_string(),
            &series.machine,
            record.cache_version.as_deref().unwrap_or_default(),
            record.verdict.key(),
            &record.flagged.join(" "),
            record.accepted.as_deref().unwrap_or_default(),
        ];
        let figure = |metric: &Metric| record.figures.as_ref().and_then(metric.read).map(|value| value.to_string());
        let figures = METRICS.iter().map(|metric| figure(metric).unwrap_or_default());
        writer.write_record(texts.map(cell).into_iter().chain(figures))?;
    }
    Ok(writer.into_inner()?)
}

/// The latest figures of each case in the Bencher Metric Format: `{ benchmark: { measure: { value } } }`.
pub fn bencher(query: &Query) -> Result<String> {
    let latest_of = |records: &[Record]| {
        records.iter().filter(|record| record.figures.is_some()).max_by_key(|record| &record.date).cloned()
    };
    let mut measured: Vec<Record> = query.history.summarize(query.wanted, latest_of)?.into_iter().flatten().collect();
    measured.sort_by(|a, b| a.moment().cmp(&b.moment()));
    let latest: BTreeMap<&str, &Record> = measured.iter().map(|record| (record.case.as_str(), record)).collect();
    let measures = |record: &Record| {
        let measure = |metric: &Metric| {
            let value = record.figures.as_ref().and_then(metric.read)?;
            Some((metric.key.replace('_', "-"), serde_json::json!({ "value": value })))
        };
        serde_json::Value::Object(METRICS.iter().filter_map(measure).collect())
    };
    let benchmarks = latest.into_iter().map(|(case, record)| (case.to_owned(), measures(record)));
    Ok(format!("{:#}\n", serde_json::Value::Object(benchmarks.collect())))
}
