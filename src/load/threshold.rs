//! The limits that decide whether a load run passes, such as `p95<200ms`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::Serialize;

use super::Stats;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a time; give its unit, as in 250ms, 30s, 5m or 1h30m")]
pub struct NotATime(String);

pub fn parse_time(text: &str) -> Result<Duration, NotATime> {
    let time = text.trim().parse::<jiff::SignedDuration>().ok().and_then(|time| Duration::try_from(time).ok());
    time.ok_or_else(|| NotATime(text.into()))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Measure {
    Percentile(f64),
    Mean,
    FailedRounds,
    FailedPercent,
    Rate,
}

#[derive(Clone, Debug)]
pub struct Threshold {
    text: String,
    measure: Measure,
    comparison: &'static str,
    limit: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum ThresholdError {
    #[error("write it like 'p95<200ms', 'mean<50ms', 'max<2s', 'failed<1%' or 'rate>100', in quotes for the shell")]
    Form,
    #[error(transparent)]
    Time(#[from] NotATime),
}

impl FromStr for Threshold {
    type Err = ThresholdError;

    fn from_str(text: &str) -> Result<Self, ThresholdError> {
        let text = text.split_whitespace().collect::<String>().to_lowercase();
        let split = |comparison| text.split_once(comparison).map(|(name, limit)| (name, comparison, limit));
        let (name, comparison, limit) =
            ["<=", ">=", "<", ">"].into_iter().find_map(split).ok_or(ThresholdError::Form)?;
        let number =
            |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(ThresholdError::Form);
        let ms = || parse_time(limit).map(|time| time.as_secs_f64() * 1000.0);
        let (measure, limit) = match (name, limit.strip_suffix('%')) {
            ("failed", Some(percent)) => (Measure::FailedPercent, number(percent)?),
            ("failed", None) => (Measure::FailedRounds, number(limit)?),
            ("rate", _) => (Measure::Rate, number(limit.trim_end_matches("/s"))?),
            ("mean" | "avg", _) => (Measure::Mean, ms()?),
            ("max", _) => (Measure::Percentile(100.0), ms()?),
            _ => match number(name.strip_prefix('p').unwrap_or_default().trim_matches(['(', ')']))? {
                percent @ 0.0..=100.0 => (Measure::Percentile(percent), ms()?),
                _ => return Err(ThresholdError::Form),
            },
        };
        Ok(Self { text, measure, comparison, limit })
    }
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub threshold: String,
    pub actual: String,
    pub passed: bool,
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (was {})", self.threshold, self.actual)
    }
}

impl Threshold {
    fn check(&self, stats: &Stats) -> Check {
        let (rounds, failed) = (stats.rounds.count(), stats.rounds.failed as f64);
        let time = |ms: Option<f64>| (ms.unwrap_or(f64::NAN), super::figures::time(ms));
        let (value, actual) = match self.measure {
            Measure::Percentile(percent) => time(stats.rounds.latencies.percentile_ms(percent)),
            Measure::Mean => time(stats.rounds.latencies.mean_ms()),
            Measure::FailedRounds => (failed, failed.to_string()),
            Measure::FailedPercent => (100.0 * failed / rounds as f64, super::figures::share(&stats.rounds)),
            Measure::Rate => {
                (stats.per_second(rounds), format!("{}/s", super::figures::number(stats.per_second(rounds))))
            }
        };
        let passed = match self.comparison {
            "<" => value < self.limit,
            "<=" => value <= self.limit,
            ">" => value > self.limit,
            _ => value >= self.limit,
        };
        Check { threshold: self.text.clone(), actual, passed }
    }
}

/// Checks the given thresholds, and those that hold unless one says otherwise: no round fails, and a rate is kept.
pub fn judge(thresholds: &[Threshold], stats: &Stats) -> Vec<Check> {
    let mut checks: Vec<_> = thresholds.iter().map(|threshold| threshold.check(stats)).collect();

    let mut add =
        |threshold: &str, actual: String, passed| checks.push(Check { threshold: threshold.into(), actual, passed });
    let rounds = stats.rounds.count();
    if !thresholds.iter().any(|own| matches!(own.measure, Measure::FailedRounds | Measure::FailedPercent)) {
        add("no round fails", stats.rounds.failed.to_string(), stats.rounds.failed == 0);
    }
    // The last few rounds may be due so near the end that a short wait for a user loses them.
    let sets_a_floor = |own: &Threshold| own.measure == Measure::Rate && own.comparison.starts_with('>');
    if !thresholds.iter().any(sets_a_floor) && stats.missed > rounds / 100 + 1 {
        add(
            "the rate is kept",
            format!("{} rounds short, since every user was busy; see --users", stats.missed),
            false,
        );
    }
    if rounds == 0 {
        add("a round runs", "none".into(), false);
    }
    checks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_is_read_as_people_write_it_and_a_bare_time_is_refused() {
        let read = |text: &str| text.parse::<Threshold>().ok().map(|own| (own.measure, own.comparison, own.limit));
        assert_eq!(read("P99.9 <= 1.5s"), Some((Measure::Percentile(99.9), "<=", 1500.0)));
        assert_eq!(read("p(95)<200ms"), Some((Measure::Percentile(95.0), "<", 200.0)));
        assert_eq!(read("failed<0.5%"), Some((Measure::FailedPercent, "<", 0.5)));
        assert_eq!(read("rate>100/s"), Some((Measure::Rate, ">", 100.0)));
        for text in ["p95<200", "p101<1s", "95<1s", "p95", "failed<nan", "rate=5", "max<-1s"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_threshold_lets_a_run_without_rounds_pass(text in "(p[0-9.]{0,4}|max|mean|failed|rate|.{0,3})[<>=]{1,2}[0-9.e-]{0,4}(ms|s|%|)") {
            let thresholds: Vec<Threshold> = text.parse().into_iter().collect();
            proptest::prop_assert!(judge(&thresholds, &Stats::default()).iter().any(|check| !check.passed));
        }
    }
}
