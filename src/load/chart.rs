//! The charts of a load run, as SVG that needs no script.

use std::fmt::Write;

use super::figures::{number, time};
use super::stats::Series;

const WIDTH: f64 = 1000.0;
const LEFT: f64 = 72.0;
const RIGHT: f64 = 20.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 28.0;
pub const LINES: [(&str, f64); 3] = [("p99", 99.0), ("p95", 95.0), ("p50", 50.0)];

/// The run's time, cut into slices.
pub struct Timeline<'a> {
    pub slices: &'a [Series],
    pub slice_seconds: f64,
    pub seconds: f64,
}

struct Frame {
    height: f64,
    seconds: f64,
    top_value: f64,
    svg: String,
}

/// A step of 1, 2 or 5 times a power of ten that cuts `span` into `parts` at most.
fn round_step(span: f64, parts: f64) -> f64 {
    let least = span.max(1e-3) / parts;
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

impl Frame {
    fn new(name: &str, height: f64, seconds: f64, highest: f64, label: impl Fn(f64) -> String) -> Self {
        let step = round_step(highest, 5.0);
        let lines = (highest / step).ceil().max(1.0);
        let svg = format!(r#"<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{name}">"#);
        let mut frame = Self { height, seconds, top_value: lines * step, svg };
        for value in (0..=lines as u32).map(|line| f64::from(line) * step) {
            let (y, end, at, text) = (frame.y(value), WIDTH - RIGHT, LEFT - 10.0, label(value));
            _ = write!(
                frame.svg,
                r#"<path class="rule" d="M{LEFT} {y:.1}H{end}"/><text x="{at}" y="{y:.1}" class="y">{text}</text>"#
            );
        }
        let (unit, name) = if seconds > 600.0 { (60.0, "min") } else { (1.0, "s") };
        let step = round_step(seconds / unit, 10.0);
        for mark in (0..=(seconds / unit / step + 1e-6) as u32).map(|mark| f64::from(mark) * step) {
            let (x, y, text) = (frame.x(mark * unit), height - 6.0, (mark * 1000.0).round() / 1000.0);
            _ = write!(frame.svg, r#"<text x="{x:.1}" y="{y}" class="x">{text} {name}</text>"#);
        }
        frame
    }

    fn x(&self, seconds: f64) -> f64 {
        LEFT + (WIDTH - LEFT - RIGHT) * (seconds / self.seconds).min(1.0)
    }

    fn y(&self, value: f64) -> f64 {
        self.height - BOTTOM - (self.height - TOP - BOTTOM) * value / self.top_value
    }

    fn bar(&mut self, class: &str, (from, to): (f64, f64), (low, high): (f64, f64), tip: &str) {
        let (x, y) = (self.x(from), self.y(high));
        let (width, height) = (((self.x(to) - x) - 1.0).max(0.5), (self.y(low) - y).max(1.5));
        _ = write!(
            self.svg,
            r#"<rect class="{class}" x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}"><title>{tip}</title></rect>"#
        );
    }
}

impl Timeline<'_> {
    /// The slices in which a round started, each with its start and end.
    fn spans(&self) -> impl Iterator<Item = ((f64, f64), &Series)> {
        let span = |index: usize| (index as f64 * self.slice_seconds, (index + 1) as f64 * self.slice_seconds);
        self.slices
            .iter()
            .enumerate()
            .filter(|(_, slice)| slice.count() > 0)
            .map(move |(index, slice)| (span(index), slice))
    }

    pub fn latency(&self) -> String {
        let ms = |slice: &Series, percent| slice.latencies.percentile_ms(percent).unwrap_or_default();
        let highest = self.slices.iter().map(|slice| ms(slice, LINES[0].1)).fold(0.0, f64::max);
        let mut frame = Frame::new("Latency over time", 280.0, self.seconds, highest, |value| time(Some(value)));
        for (name, percent) in LINES {
            let point = |((from, to), slice)| {
                format!("{:.1} {:.1}", frame.x(f64::midpoint(from, to)), frame.y(ms(slice, percent)))
            };
            // The closing `h0` makes a lone point show as a dot.
            let points = self.spans().map(point).collect::<Vec<_>>().join("L");
            _ = write!(frame.svg, r#"<path class="line {name}" d="M{points}h0"/>"#);
        }
        for (span, slice) in self.spans() {
            let tip = LINES.map(|(name, percent)| format!("{name} {}", time(Some(ms(slice, percent))))).join(", ");
            frame.bar("hover", span, (0.0, frame.top_value), &format!("At {:.1} s: {tip}", span.0));
        }
        frame.svg + "</svg>"
    }

    pub fn throughput(&self) -> String {
        // The last slice may be cut short by the end of the run.
        let rate = |(from, to): (f64, f64), count: u64| {
            count as f64 / (to.min(self.seconds) - from).max(self.slice_seconds / 4.0)
        };
        let highest = self.spans().map(|(span, slice)| rate(span, slice.count())).fold(0.0, f64::max);
        let mut frame = Frame::new("Rounds per second over time", 200.0, self.seconds, highest, number);
        for (span, slice) in self.spans() {
            let (all, failed) = (rate(span, slice.count()), rate(span, slice.failed));
            let tip = format!("At {:.1} s: {} a second, {} failed", span.0, number(all), slice.failed);
            if slice.failed < slice.count() {
                frame.bar("passed", span, (0.0, all - failed), &tip);
            }
            if slice.failed > 0 {
                frame.bar("failed", span, (all - failed, all), &tip);
            }
        }
        frame.svg + "</svg>"
    }
}
