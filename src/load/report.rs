//! The result of a load run: on the console, as JSON, and as HTML with charts.

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::chart::{LINES, Timeline};
use super::figures::{PERCENTILES, number, share, table_head, table_row, time};
use super::stats::Series;
use super::threshold::Check;
use super::{Plan, Stats};
use crate::report::{PALETTE, one_line};

/// Raised when a field of the JSON changes its meaning or goes.
const VERSION: u32 = 1;
const LONGEST_TITLE: usize = 44;
const SPARKLINE_WIDTH: usize = 60;

pub struct Report {
    pub name: String,
    pub started_at: Timestamp,
    pub plan: Plan,
    /// Empty for a run on this host.
    pub runners: Vec<String>,
    pub stats: Stats,
    pub checks: Vec<Check>,
}

fn escape(text: &str) -> String {
    quick_xml::escape::minimal_escape(one_line(text)).into()
}

impl Plan {
    pub fn describe(&self) -> String {
        let users = format!("{} {}", self.users, if self.users == 1 { "user" } else { "users" });
        let load = self.rate.map_or_else(|| users.clone(), |rate| format!("{rate} rounds a second by up to {users}"));
        let ramp = if self.ramp.is_zero() { String::new() } else { format!(", the first {:?} as a ramp", self.ramp) };
        format!("{load} for {:?}{ramp}", self.duration)
    }
}

impl Report {
    pub fn passed(&self) -> bool {
        self.checks.iter().all(|check| check.passed)
    }

    fn verdict(&self) -> &'static str {
        if self.passed() { "passed" } else { "failed" }
    }

    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let steps = self.stats.steps.iter().filter(|_| self.stats.steps.len() > 1);
        std::iter::once(table_row("the whole flow", &self.stats.rounds))
            .chain(steps.map(|(title, step)| table_row(title, step)))
    }

    fn reasons(&self) -> Vec<(String, &str)> {
        let mut reasons: Vec<_> = self.stats.reasons.iter().collect();
        reasons.sort_by_key(|(_, rounds)| std::cmp::Reverse(**rounds));
        reasons.into_iter().map(|(reason, rounds)| (format!("{} ×", number(*rounds as f64)), reason.as_str())).collect()
    }

    /// The p95 over time, from nothing to its peak.
    fn sparkline(&self) -> Option<String> {
        let Stats { slices, .. } = &self.stats;
        let highest =
            |slices: &[Series]| slices.iter().filter_map(|slice| slice.latencies.percentile_ms(95.0)).reduce(f64::max);
        let peak = highest(slices)?;
        let block = |ms: f64| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(7.0 * ms / peak).round() as usize];
        let line: String = slices
            .chunks(slices.len().div_ceil(SPARKLINE_WIDTH))
            .map(|part| highest(part).map_or(' ', block))
            .collect();
        Some(format!("p95 over time {line} peak {}", time(Some(peak))))
    }

    pub fn console(&self) -> String {
        let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
        let tone = |passed| if passed { AnsiColor::Green.on_default() } else { AnsiColor::Red.on_default() };
        let shorten = |title: &String| match one_line(title) {
            title if title.chars().count() > LONGEST_TITLE => {
                title.chars().take(LONGEST_TITLE - 1).chain(['…']).collect()
            }
            title => title,
        };
        let rows: Vec<_> = std::iter::once(table_head()).chain(self.rows()).collect();
        let width = rows.iter().map(|row| shorten(&row[0]).chars().count()).max().unwrap_or_default();
        let mut lines = vec![String::new()];
        for row in &rows {
            let figures: String = row[1..].iter().map(|figure| format!(" {figure:>9}")).collect();
            lines.push(format!("  {:width$}{figures}", shorten(&row[0])));
        }
        lines.extend(self.sparkline().map(|line| format!("\n  {line}")));
        lines.push(String::new());
        lines.extend(
            self.reasons().iter().map(|(count, reason)| format!("  {dim}│{dim:#} {count} {}", one_line(reason))),
        );
        for check in &self.checks {
            let (tone, mark) = (tone(check.passed), if check.passed { '✓' } else { '✗' });
            lines.push(format!("{tone}{mark}{tone:#} {check}"));
        }
        let (stats, tone) = (&self.stats, tone(self.passed()));
        let [rounds, rate, requests] =
            [stats.rounds.count() as f64, stats.per_second(stats.rounds.count()), stats.per_second(stats.requests)]
                .map(number);
        let (verdict, failed, seconds) = (self.verdict(), share(&stats.rounds), stats.elapsed.as_secs_f64());
        lines.push(format!(
            "\n{bold}{tone}{verdict}: {rounds} rounds in {seconds:.1} s, {failed} failed; {rate} rounds and {requests} requests a second{bold:#}"
        ));
        lines.join("\n")
    }

    pub fn json(&self) -> String {
        let figures = |mut object: Json, series: &Series| {
            let percentiles = PERCENTILES.map(|(name, percent)| (name, series.latencies.percentile_ms(percent)));
            (object["count"], object["failed"]) = (series.count().into(), series.failed.into());
            object["latencyMs"] = percentiles.into_iter().chain([("mean", series.latencies.mean_ms())]).collect();
            object
        };
        let Self { stats, plan, .. } = self;
        let start_ms = |index: usize| (plan.slice() * index as u32).as_millis() as u64;
        let document = json!({
            "version": VERSION,
            "airstep": env!("CARGO_PKG_VERSION"),
            "name": self.name,
            "passed": self.passed(),
            "startedAt": self.started_at,
            "durationMs": stats.elapsed.as_secs_f64() * 1000.0,
            "users": plan.users,
            "rate": plan.rate,
            "runners": self.runners,
            "checks": self.checks,
            "rounds": figures(json!({ "perSecond": stats.per_second(stats.rounds.count()), "missed": stats.missed }), &stats.rounds),
            "requests": { "count": stats.requests, "perSecond": stats.per_second(stats.requests) },
            "steps": stats.steps.iter().map(|(title, step)| figures(json!({ "title": title }), step)).collect::<Json>(),
            "reasons": stats.reasons,
            "timeline": stats.slices.iter().enumerate().map(|(index, slice)| figures(json!({ "startMs": start_ms(index) }), slice)).collect::<Json>(),
        });
        format!("{document:#}\n")
    }

    pub fn html(&self) -> String {
        let Self { stats, plan, .. } = self;
        let rounds = &stats.rounds;
        let seconds = plan.duration.min(stats.elapsed).as_secs_f64().max(1e-3);
        let timeline = Timeline { slices: &stats.slices, slice_seconds: plan.slice().as_secs_f64(), seconds };
        let (name, verdict, style) = (escape(&self.name), self.verdict(), include_str!("report.css"));
        let place = if self.runners.is_empty() {
            String::new()
        } else {
            format!(" · on {}", escape(&self.runners.join(", ")))
        };
        let about = format!("{}{place} · {}", plan.describe(), self.started_at.strftime("%Y-%m-%d %H:%M UTC"));

        let tile = |name: &str, class: &str, value: String| {
            format!(r#"<div class="{class}"><dt>{name}<dd>{}</div>"#, escape(&value))
        };
        let mut tiles = tile("Rounds/s", "", number(stats.per_second(rounds.count())));
        tiles += &tile("Requests/s", "", number(stats.per_second(stats.requests)));
        tiles += &tile("Failed", if rounds.failed > 0 { "failed" } else { "" }, share(rounds));
        tiles.extend(
            LINES.iter().rev().map(|(name, percent)| tile(name, "", time(rounds.latencies.percentile_ms(*percent)))),
        );

        let item =
            |class: &str, mark: &str, text: &str| format!(r#"<li class="{class}"><b>{mark}</b>{}"#, escape(text));
        let check = |check: &Check| {
            if check.passed {
                item("passed", "✓", &check.to_string())
            } else {
                item("failed", "✗", &check.to_string())
            }
        };
        let checks: String = self.checks.iter().map(check).collect();
        let mut reasons: String = self.reasons().iter().map(|(count, reason)| item("failed", count, reason)).collect();
        if !reasons.is_empty() {
            reasons = format!("<section><h2>Why rounds failed</h2><ul>{reasons}</ul></section>");
        }
        let row = |tag: &str, cells: Vec<String>| {
            cells.iter().fold("<tr>".to_owned(), |row, cell| format!("{row}<{tag}>{}", escape(cell)))
        };
        let table = row("th", table_head()) + &self.rows().map(|cells| row("td", cells)).collect::<String>();
        let legend: String =
            LINES.iter().rev().map(|(name, _)| format!(r#"<span class="{name}">{name}</span>"#)).collect();
        let (latency, throughput) = (timeline.latency(), timeline.throughput());
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Load of {name}: {verdict} · airstep</title>
<link rel="icon" href="data:,">
<style>{PALETTE}{style}</style>
<header><h1>Load of {name} <b class="{verdict}">{verdict}</b></h1><p>{about}</p></header>
<dl class="tiles">{tiles}</dl>
<section><h2>Thresholds</h2><ul>{checks}</ul></section>
<section><h2>Latency of a round {legend}</h2>{latency}</section>
<section><h2>Rounds a second <span class="passed">passed</span><span class="failed">failed</span></h2>{throughput}</section>
<section><table>{table}</table></section>
{reasons}
</html>
"#
        )
    }
}
