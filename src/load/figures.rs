//! How the console and the HTML report write the figures of a load run.

use super::stats::Series;

pub const PERCENTILES: [(&str, f64); 5] = [("p50", 50.0), ("p90", 90.0), ("p95", 95.0), ("p99", 99.0), ("max", 100.0)];

/// With three digits or more, and commas between thousands.
pub fn number(value: f64) -> String {
    match value {
        _ if value.fract() == 0.0 && value < 1000.0 => format!("{value:.0}"),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => {
            let mut text = format!("{value:.0}");
            (1..text.len()).rev().skip(2).step_by(3).for_each(|index| text.insert(index, ','));
            text
        }
    }
}

pub fn time(ms: Option<f64>) -> String {
    match ms {
        None => "none".into(),
        Some(ms @ ..999.5) => format!("{} ms", number(ms)),
        Some(ms) => format!("{} s", number(ms / 1000.0)),
    }
}

/// The share that failed. It is never rounded down to nothing.
pub fn share(series: &Series) -> String {
    match 100.0 * series.failed as f64 / series.count().max(1) as f64 {
        percent if percent > 0.0 && percent < 0.01 => "<0.01%".into(),
        percent => format!("{}%", number(percent)),
    }
}

pub fn table_head() -> Vec<String> {
    ["", "runs", "failed"].into_iter().chain(PERCENTILES.map(|(name, _)| name)).map(Into::into).collect()
}

pub fn table_row(title: &str, series: &Series) -> Vec<String> {
    let times = PERCENTILES.map(|(_, percent)| time(series.latencies.percentile_ms(percent)));
    [title.into(), number(series.count() as f64), number(series.failed as f64)].into_iter().chain(times).collect()
}
