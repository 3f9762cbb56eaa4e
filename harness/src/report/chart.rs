//! The geometry of the report's two charts. The page's template turns it into SVG.

use crate::{
    results::{Charts, TrendPoint},
    units::Size,
};
use serde::Serialize;

/// The plot's place in the picture, which the template sizes to match.
const LEFT: f64 = 70.0;
const WIDTH: f64 = 440.0;
const TOP: f64 = 22.0;
const HEIGHT: f64 = 130.0;

#[derive(Serialize)]
pub struct Chart {
    /// SVG paths.
    line: String,
    version_changes: String,
    flagged: String,
    /// Each with its height in the picture.
    levels: Vec<(String, i32)>,
    from: String,
    to: String,
    bands: Vec<Band>,
}

/// A phase: where it lies, and how high the kernel says that it went.
#[derive(Serialize)]
struct Band {
    name: String,
    peak: String,
    x: i32,
    width: i32,
    y: i32,
}

struct Scale {
    right: f64,
    top: f64,
}

impl Scale {
    /// Memory is drawn from zero to a round number of MiB, so that noise looks as small as it is.
    fn new(right: f64, highest: u64) -> Self {
        let mib = (highest as f64 / Size::mib(1).0 as f64 * 1.05).max(1.0);
        let step = 10_f64.powf(mib.log10().floor()) / 2.5;
        Self { right: right.max(1e-3), top: (mib / step).ceil() * step * Size::mib(1).0 as f64 }
    }

    fn x(&self, across: f64) -> i32 {
        (LEFT + WIDTH * (across / self.right).min(1.0)) as i32
    }

    fn y(&self, bytes: u64) -> i32 {
        (TOP + HEIGHT * (1.0 - bytes as f64 / self.top)).round() as i32
    }

    fn chart(&self, points: impl Iterator<Item = (f64, u64)>, from: String, to: String) -> Chart {
        let corners: Vec<String> =
            points.map(|(across, bytes)| format!("{} {}", self.x(across), self.y(bytes))).collect();
        let level = |share: f64| (self.top * share) as u64;
        Chart {
            line: if corners.is_empty() { String::new() } else { format!("M{}h0", corners.join(" ")) },
            version_changes: String::new(),
            flagged: String::new(),
            levels: [0.0, 0.5, 1.0].map(|share| (Size(level(share)).to_string(), self.y(level(share)))).to_vec(),
            from,
            to,
            bands: Vec::new(),
        }
    }
}

/// The compile's peak, run by run.
pub fn trend(points: &[TrendPoint]) -> Option<Chart> {
    let [first, .., last] = points else { return None };
    let scale = Scale::new((points.len() - 1) as f64, points.iter().map(|point| point.peak).max()?);
    let placed = || points.iter().enumerate().map(|(index, point)| (index as f64, point));
    let changes =
        placed().filter(|(_, point)| point.has_new_version).map(|(at, _)| format!("M{} {TOP}v{HEIGHT}", scale.x(at)));
    let flagged = placed()
        .filter(|(_, point)| point.is_flagged)
        .map(|(at, point)| format!("M{} {}h0", scale.x(at), scale.y(point.peak)));
    Some(Chart {
        version_changes: changes.collect(),
        flagged: flagged.collect(),
        ..scale.chart(placed().map(|(at, point)| (at, point.peak)), first.day.clone(), last.day.clone())
    })
}

/// Resident memory through the compile, over its phases.
pub fn curve(charts: &Charts) -> Option<Chart> {
    let ends = charts.curve_phases.iter().map(|phase| (phase.start_seconds + phase.wall_seconds, phase.peak_rss_bytes));
    let (right, highest) = ends.chain(charts.curve.iter().copied()).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
    let scale = Scale::new(right, highest);
    let bands = charts.curve_phases.iter().map(|phase| Band {
        name: phase.phase.clone(),
        peak: Size(phase.peak_rss_bytes).to_string(),
        x: scale.x(phase.start_seconds),
        width: (scale.x(phase.start_seconds + phase.wall_seconds) - scale.x(phase.start_seconds)).max(1),
        y: scale.y(phase.peak_rss_bytes),
    });
    Some(Chart {
        bands: bands.collect(),
        ..scale.chart(charts.curve.iter().copied(), "0 s".into(), format!("{right:.2} s"))
    })
}
