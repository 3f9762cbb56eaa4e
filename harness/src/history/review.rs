//! Holds a case's cold boot against its budget and its series.

use super::{
    Record,
    metric::{COMPILE_PEAK, METRICS, Metric},
    trend::{LEAST_RUNS, Trend, median},
};
use crate::{
    results::{CaseResult, Figures, Previous, TrendPoint},
    suite::spec::Budget,
    verdict::{Finding, Verdict},
};
use anyhow::Result;

/// How often a suspect figure is measured again.
const MORE_MEASUREMENTS: usize = 2;
/// The mark in [`Record::flagged`] for code that changed under an unchanged cache version.
const CODE: &str = "code_digest";
const CHART_RUNS: usize = 400;

/// The records that count for one metric, and their values as the machine would give them `today`.
fn trend<'a>(metric: &Metric, records: &'a [Record], today: &Figures) -> (Trend, Vec<&'a Record>) {
    let (mut trend, mut sources) = (Trend::default(), Vec::new());
    for record in records.iter().filter(|record| !record.flagged.iter().any(|key| key == metric.key)) {
        if let Some(value) =
            record.figures.as_ref().and_then(|figures| value(metric, figures, record.passed_cold, today))
        {
            trend.accepted = record.accepted.as_ref().map(|_| trend.values.len()).or(trend.accepted);
            trend.values.push(value);
            sources.push(record);
        }
    }
    (trend, sources)
}

fn value(metric: &Metric, figures: &Figures, passed_cold: bool, today: &Figures) -> Option<f64> {
    let watch = metric.watch.as_ref().filter(|watch| passed_cold || !watch.needs_pass)?;
    Some((metric.read)(figures)? - (watch.incidental)(figures) + (watch.incidental)(today))
}

/// Adds a finding for each figure that regressed, and still does after `measure` has booted the case cold again.
pub fn check_costs(
    case: &mut CaseResult,
    budget: &Budget,
    records: &[Record],
    mut measure: impl FnMut() -> Result<Option<Figures>>,
) -> Result<()> {
    let Some(first) = case.figures.clone() else { return Ok(()) };
    let mut measured = vec![first];
    let regressions = |measured: &[Figures]| {
        let regression = |metric| Some((metric, regression(metric, measured, case.passed_cold, budget, records)?));
        METRICS.iter().filter_map(regression).collect::<Vec<(&Metric, Finding)>>()
    };
    let suspects: Vec<&str> = regressions(&measured).iter().map(|(metric, _)| metric.key).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    for _ in 0..MORE_MEASUREMENTS {
        measured.extend(measure()?);
    }
    let mut confirmed = regressions(&measured);
    confirmed.retain(|(metric, _)| suspects.contains(&metric.key));
    if confirmed.is_empty() {
        // An outlier that was not repeated must not enter the baseline either.
        case.figures = measured.pop();
    }
    for (metric, finding) in confirmed {
        case.flagged.push(metric.key.into());
        case.findings.push(finding);
    }
    Ok(())
}

fn regression(
    metric: &Metric,
    measured: &[Figures],
    passed_cold: bool,
    budget: &Budget,
    records: &[Record],
) -> Option<Finding> {
    let watch = metric.watch.as_ref()?;
    // A figure that a later measurement lacks, such as the cores of a compile that is short again, is not confirmed.
    let values =
        measured.iter().map(|figures| value(metric, figures, passed_cold, &measured[0])).collect::<Option<Vec<_>>>()?;
    let (trend, sources) = trend(metric, records, &measured[0]);
    let typical = median(&values);
    let (kind, account, last_good) = match (watch.budget)(budget).filter(|&limit| typical > limit) {
        Some(limit) => {
            let last_good = trend.values.iter().rposition(|&value| value <= limit);
            let was = last_good.map(|index| format!(", up from {}", metric.show(trend.values[index])));
            let (typical, limit) = (metric.show(typical), metric.show(limit));
            ("over budget", format!("is {typical}{}, over the budget of {limit}", was.unwrap_or_default()), last_good)
        }
        None => {
            let found = trend.judge(metric, &values)?;
            let (kind, verb) = if found.creep { ("creep", "crept") } else { ("step", "went") };
            (kind, format!("{verb} from {}", metric.show_change(found.old, found.new)), Some(found.last_good))
        }
    };
    let last_good = last_good.map(|index| format!("; last good: {}", sources[index].build_name())).unwrap_or_default();
    let all: Vec<String> = values.iter().map(|&value| metric.show(value)).collect();
    let account = format!("{} {account}{last_good}\nmeasured: {}", metric.label, all.join(", "));
    Some(Finding::new(watch.verdict, format!("{}, {kind}", metric.label), account))
}

/// Adds findings for a new cache version, and for new code under an old one. `cost` is that of compiling again.
pub fn check_cache_version(case: &mut CaseResult, records: &[Record], cost: &str) {
    let Some(version) = case.build.cache_version.clone() else { return };
    if let Some((last, old)) = records.iter().rev().find_map(|record| Some((record, record.cache_version.as_ref()?)))
        && *old != version
    {
        let exposed = last.passed_cold && !case.passed_cold;
        let consequence = if exposed { ", and the title, which passed, now fails cold" } else { cost };
        let account =
            format!("the cache version changed from {old} to {version} since {}{consequence}", last.build_name());
        let finding = Finding::new(Verdict::CacheVersionChanged, format!("{old} to {version}"), account);
        let hidden_before = last.verdict == Verdict::HiddenByCache && !case.passed_cold;
        let details =
            if hidden_before { "The old cache hid the failure of the cold boot. Now it is exposed." } else { "" };
        case.findings.push(Finding { fails: exposed || hidden_before, details: details.into(), ..finding });
    }

    let Some((now, digest)) = case.figures.as_ref().and_then(|now| Some((now, now.code_digest.as_ref()?))) else {
        return;
    };
    let comparable = |record: &&Record| {
        record.cache_version.as_ref() == Some(&version) && !record.flagged.iter().any(|key| key == CODE)
    };
    let earlier = records.iter().rev().filter(comparable).find_map(|record| {
        let figures = record.figures.as_ref().filter(|figures| figures.module_set == now.module_set)?;
        Some((record, figures.code_digest.as_ref()?))
    });
    if let Some((record, old)) = earlier.filter(|(_, old)| *old != digest) {
        let account = format!(
            "the generated code changed and the cache version {version} did not, so old caches hold stale code; \
             last good: {}\ndigest {old}, now {digest}",
            record.build_name()
        );
        case.findings.push(Finding::new(Verdict::CodeChanged, format!("under {version}"), account));
        case.flagged.push(CODE.into());
    }
}

/// Adds what the reports show of the past. `date` is this run's.
pub fn recall(case: &mut CaseResult, records: &[Record], date: &str) {
    let runs = || records.iter().filter(|record| record.accepted.is_none());
    case.previous = runs().next_back().map(|last| Previous {
        verdict: last.verdict,
        compatibility: last.compatibility,
        commit: last.commit.clone(),
        last_good: runs().rfind(|record| !record.verdict.is_failure()).map(|record| record.build_name().to_owned()),
    });
    let trend = case.figures.as_ref().map(|today| trend(COMPILE_PEAK, records, today).0);
    if let Some(trend) = trend.filter(|trend| !trend.is_long_enough()) {
        let runs = trend.values.len();
        case.history_note = Some(format!("too little history to judge its figures: {runs} of {LEAST_RUNS} runs"));
    }

    let past = runs().map(|record| (record.date.as_str(), &record.figures, &record.cache_version, &record.flagged));
    let mut version = None;
    let points = past.chain([(date, &case.figures, &case.build.cache_version, &case.flagged)]);
    let points = points.filter_map(|(date, figures, cache_version, flagged)| {
        let figures = figures.as_ref()?;
        let peak = value(COMPILE_PEAK, figures, true, case.figures.as_ref().unwrap_or(figures))? as u64;
        let has_new_version = version.replace(cache_version).is_some_and(|old| old != cache_version);
        let is_flagged = flagged.iter().any(|key| key == COMPILE_PEAK.key);
        Some(TrendPoint { day: date.chars().take(10).collect(), peak, has_new_version, is_flagged })
    });
    let mut points: Vec<TrendPoint> = points.collect();
    case.charts.trend = points.split_off(points.len().saturating_sub(CHART_RUNS));
}
