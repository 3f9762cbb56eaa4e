//! A history's records as terminal tables, as CSV and as Bencher's JSON.

use super::{
    Record, Series,
    metric::{COMPILE_PEAK, METRICS, Metric},
    trend::median,
};
use crate::text;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;

/// Records by case and series, each oldest first.
fn group(records: &[Record]) -> BTreeMap<(&str, &Series), Vec<&Record>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for record in records {
        groups.entry((record.case.as_str(), &record.series)).or_default().push(record);
    }
    groups
}

fn values(metric: &Metric, records: &[&Record]) -> Vec<f64> {
    records.iter().filter_map(|record| record.figures.as_ref().and_then(metric.read)).collect()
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
pub fn overview(records: &[Record]) -> String {
    let mut rows = vec![["case", "runs", "verdict", COMPILE_PEAK.label, "trend", "series"].map(String::from).to_vec()];
    for ((case, series), records) in group(records) {
        let last = records[records.len() - 1];
        rows.push(vec![
            case.to_owned(),
            records.iter().filter(|record| record.accepted.is_none()).count().to_string(),
            last.verdict.to_string(),
            COMPILE_PEAK.show_in(last.figures.as_ref()),
            sparkline(&values(COMPILE_PEAK, &records)),
            series.to_string(),
        ]);
    }
    text::table(&rows)
}

/// The last `runs` records of each series.
pub fn detail(records: &[Record], runs: usize) -> String {
    let shown = ["compile_peak_rss_bytes", "compile_cpu_seconds", "compile_cores_busy", "cache_bytes", "modules"];
    let metrics = || METRICS.iter().filter(|metric| shown.contains(&metric.key));
    let section = |((case, series), records): ((&str, &Series), Vec<&Record>)| {
        let heading = ["date", "commit", "cache version", "verdict"].into_iter();
        let mut rows = vec![heading.chain(metrics().map(|metric| metric.label)).map(String::from).collect()];
        for record in &records[records.len().saturating_sub(runs)..] {
            let [commit, version] = [&record.commit, &record.cache_version].map(|name| name.as_deref().unwrap_or("-"));
            let verdict = record.accepted.as_ref().map_or(record.verdict.to_string(), |why| format!("accepted: {why}"));
            let mut row = vec![record.date.clone(), commit.to_owned(), version.to_owned(), verdict];
            row.extend(metrics().map(|metric| metric.show_in(record.figures.as_ref())));
            rows.push(row);
        }
        let trend = sparkline(&values(COMPILE_PEAK, &records));
        text::printable(format!("{case} ({series})\n{} {trend}\n", COMPILE_PEAK.label)) + &text::table(&rows)
    };
    group(records).into_iter().map(section).collect::<Vec<_>>().join("\n")
}

/// Whether a record is of the build whose commit starts with `name`, or is the start of it.
pub fn is_of_build(record: &Record, name: &str) -> bool {
    let same = |commit: &str| commit.starts_with(name) || commit.len() >= 7 && name.starts_with(commit);
    record.commit.as_deref().is_some_and(same)
}

/// Two builds side by side, each figure the median of a build's runs.
pub fn comparison(records: &[Record], old: &str, new: &str) -> Result<String> {
    let mut rows = vec![vec!["case".into(), "figure".into(), format!("{old} to {new}")]];
    for ((case, _), records) in group(records) {
        let of = |name| records.iter().copied().filter(|record| is_of_build(record, name)).collect::<Vec<_>>();
        let (before, after) = (of(old), of(new));
        let (Some(first), Some(second)) = (before.last(), after.last()) else { continue };
        let mut add = |figure: &str, change: String| rows.push(vec![case.to_owned(), figure.to_owned(), change]);
        add("verdict", format!("{} to {}", first.verdict, second.verdict));
        if let (Some(a), Some(b)) = (&first.cache_version, &second.cache_version) {
            add("cache version", if a == b { format!("{a}, unchanged") } else { format!("{a} to {b}") });
        }
        for metric in METRICS {
            let (before, after) = (values(metric, &before), values(metric, &after));
            if !before.is_empty() && !after.is_empty() {
                add(metric.label, metric.show_change(median(&before), median(&after)));
            }
        }
    }
    ensure!(rows.len() > 1, "no series has records of both {old} and {new}; `cellrig history TITLE` shows its commits");
    Ok(text::table(&rows))
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text.
fn cell(text: &str) -> String {
    let text = text::printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

pub fn csv(records: &[Record], sink: impl std::io::Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(sink);
    let heading = "date commit case title_hash emulator engine workers machine cache_version verdict flagged accepted";
    writer.write_record(heading.split(' ').chain(METRICS.iter().map(|metric| metric.key)))?;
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
    Ok(writer.flush()?)
}

/// The latest figures of each case in the Bencher Metric Format: `{ benchmark: { measure: { value } } }`.
pub fn bencher(records: &[Record]) -> String {
    let mut measured: Vec<&Record> = records.iter().filter(|record| record.figures.is_some()).collect();
    measured.sort_by_key(|record| &record.date);
    let latest: BTreeMap<&str, &Record> = measured.into_iter().map(|record| (record.case.as_str(), record)).collect();
    let measures = |record: &Record| {
        let measure = |metric: &Metric| {
            let value = record.figures.as_ref().and_then(metric.read)?;
            Some((metric.key.replace('_', "-"), serde_json::json!({ "value": value })))
        };
        serde_json::Value::Object(METRICS.iter().filter_map(measure).collect())
    };
    let benchmarks = latest.into_iter().map(|(case, record)| (case.to_owned(), measures(record)));
    format!("{:#}\n", serde_json::Value::Object(benchmarks.collect()))
}
