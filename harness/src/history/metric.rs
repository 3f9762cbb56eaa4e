//! The figures that are tracked, and how much each must move before it matters.

use crate::{results::Figures, suite::spec::Budget, units::Size, verdict::Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Seconds,
    /// The one unit of which more is better.
    Cores,
    Count,
}

pub struct Metric {
    /// Its name in files.
    pub key: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    pub read: fn(&Figures) -> Option<f64>,
    /// Nothing for a figure that is only recorded.
    pub watch: Option<Watch>,
}

pub struct Watch {
    pub verdict: Verdict,
    /// The smallest step that is reported however quiet the series, as a share and as an amount.
    pub least_share: f64,
    pub least_amount: f64,
    pub budget: fn(&Budget) -> Option<f64>,
    /// The part of it that the state of the machine decides, and not the build.
    pub incidental: fn(&Figures) -> f64,
    /// Whether it depends on how far the guest gets, and so compares only between boots that pass.
    pub needs_pass: bool,
}

const MIB: f64 = (1 << 20) as f64;

macro_rules! peak_rss {
    ($phase:literal, $budget:ident, $share:expr, $mib:expr, $needs_pass:expr) => {
        Metric {
            key: concat!($phase, "_peak_rss_bytes"),
            label: concat!($phase, " peak RSS"),
            unit: Unit::Bytes,
            read: |figures| Some(figures.phase($phase)?.peak_rss_bytes as f64).filter(|&peak| peak > 0.0),
            watch: Some(Watch {
                verdict: Verdict::MemoryRegression,
                least_share: $share,
                least_amount: $mib * MIB,
                budget: |budget| Some(budget.$budget?.0 as f64),
                incidental: |figures| figures.phase($phase).map_or(0.0, |phase| phase.file_rss_bytes as f64),
                needs_pass: $needs_pass,
            }),
        }
    };
}

const fn cost(least_share: f64, least_amount: f64, budget: fn(&Budget) -> Option<f64>) -> Option<Watch> {
    Some(Watch {
        verdict: Verdict::CompileRegression,
        least_share,
        least_amount,
        budget,
        incidental: |_| 0.0,
        needs_pass: false,
    })
}

pub const COMPILE_PEAK: &Metric = &METRICS[0];

pub const METRICS: &[Metric] = &[
    peak_rss!("compile", compile_peak_rss, 0.05, 2.0, false),
    peak_rss!("analysis", analysis_peak_rss, 0.05, 4.0, false),
    peak_rss!("link", link_peak_rss, 0.10, 8.0, true),
    peak_rss!("run", run_peak_rss, 0.15, 16.0, true),
    Metric {
        key: "compile_cpu_seconds",
        label: "compile CPU time",
        unit: Unit::Seconds,
        read: |figures| Some(figures.phase("compile")?.cpu_seconds),
        watch: cost(0.25, 1.0, |budget| Some(budget.compile_time?.0.as_secs_f64())),
    },
    Metric {
        key: "compile_cores_busy",
        label: "cores kept busy",
        unit: Unit::Cores,
        // A short compile is mostly start-up, and one on a crowded machine shows the crowd.
        read: |figures| {
            let compile = figures.phase("compile").filter(|compile| compile.wall_seconds >= 1.0 && !figures.crowded)?;
            Some(compile.cpu_seconds / compile.wall_seconds)
        },
        watch: cost(0.5, 0.3, |_| None),
    },
    Metric {
        key: "cache_bytes",
        label: "cache size",
        unit: Unit::Bytes,
        read: |figures| Some(figures.cache_bytes as f64),
        watch: cost(0.05, 4096.0, |budget| Some(budget.cache_size?.0 as f64)),
    },
    Metric {
        key: "compile_wall_seconds",
        label: "compile time",
        unit: Unit::Seconds,
        read: |figures| Some(figures.phase("compile")?.wall_seconds),
        watch: None,
    },
    Metric {
        key: "modules",
        label: "modules",
        unit: Unit::Count,
        read: |figures| Some(figures.modules as f64),
        watch: None,
    },
    Metric {
        key: "executable_bytes",
        label: "executable size",
        unit: Unit::Bytes,
        read: |figures| Some(figures.executable_bytes as f64),
        watch: None,
    },
];

impl Metric {
    pub fn show(&self, value: f64) -> String {
        match self.unit {
            Unit::Bytes => Size(value as u64).to_string(),
            Unit::Seconds => format!("{value:.2} s"),
            Unit::Cores => format!("{value:.2}"),
            Unit::Count => format!("{value:.0}"),
        }
    }

    /// Its value in `figures`, or a dash.
    pub fn show_in(&self, figures: Option<&Figures>) -> String {
        figures.and_then(self.read).map_or("-".into(), |value| self.show(value))
    }

    /// `52.0 MiB to 57.2 MiB (+10.0%)`
    pub fn show_change(&self, old: f64, new: f64) -> String {
        let share = if old > 0.0 { format!(" ({:+.1}%)", 100.0 * (new / old - 1.0)) } else { String::new() };
        format!("{} to {}{share}", self.show(old), self.show(new))
    }
}
