//! What a load run has measured. The figures of several runners add up without loss.

use std::time::Duration;

use hdrhistogram::Histogram;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::secrets::Secrets;
use crate::session::event::{FlowResult, StepStatus};

/// Further reasons are counted together.
const MAX_REASONS: usize = 20;

/// In microseconds, to within 1%.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, u64)>", into = "Vec<(u64, u64)>")]
pub struct Latencies(Histogram<u64>);

impl Default for Latencies {
    fn default() -> Self {
        Self(Histogram::new(2).expect("two digits are allowed"))
    }
}

impl From<Vec<(u64, u64)>> for Latencies {
    fn from(counts: Vec<(u64, u64)>) -> Self {
        let mut latencies = Self::default();
        counts.into_iter().for_each(|(micros, count)| latencies.record(micros, count));
        latencies
    }
}

impl From<Latencies> for Vec<(u64, u64)> {
    fn from(latencies: Latencies) -> Self {
        latencies.counts().collect()
    }
}

impl Latencies {
    fn record(&mut self, micros: u64, count: u64) {
        // The histogram grows to fit any time that a run can last.
        _ = self.0.record_n(micros, count);
    }

    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter_recorded().map(|entry| (entry.value_iterated_to(), entry.count_at_value()))
    }

    /// `None` when nothing was measured, as for the mean.
    pub fn percentile_ms(&self, percent: f64) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_percentile(percent) as f64 / 1000.0)
    }

    pub fn mean_ms(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.mean() / 1000.0)
    }
}

/// Of rounds, or of one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series {
    pub latencies: Latencies,
    pub failed: u64,
}

impl Series {
    pub fn count(&self) -> u64 {
        self.latencies.0.len()
    }

    fn record(&mut self, micros: u64, has_failed: bool) {
        self.latencies.record(micros, 1);
        self.failed += u64::from(has_failed);
    }

    fn add(&mut self, other: &Self) {
        other.latencies.counts().for_each(|(micros, count)| self.latencies.record(micros, count));
        self.failed += other.failed;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stats {
    pub rounds: Series,
    /// The rounds, by when they started.
    pub slices: Vec<Series>,
    /// The top-level steps, with their titles.
    pub steps: Vec<(String, Series)>,
    pub requests: u64,
    /// How many rounds failed for each reason.
    pub reasons: IndexMap<String, u64>,
    /// Rounds of a `--rate` that never started, since every user was busy.
    pub missed: u64,
    pub elapsed: Duration,
}

fn grown<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    list.resize_with(list.len().max(index + 1), T::default);
    &mut list[index]
}

impl Stats {
    pub fn record(&mut self, slice: usize, took: Duration, result: &FlowResult, failure: Option<String>) {
        let micros = took.as_micros() as u64;
        self.rounds.record(micros, failure.is_some());
        grown(&mut self.slices, slice).record(micros, failure.is_some());
        for (index, step) in result.steps.iter().enumerate() {
            let (title, series) = grown(&mut self.steps, index);
            if title.is_empty() {
                title.clone_from(&step.title);
            }
            if step.status != StepStatus::Skipped {
                let has_failed = !matches!(step.status, StepStatus::Passed | StepStatus::Warned);
                series.record((step.duration_ms * 1000.0) as u64, has_failed);
            }
        }
        failure.into_iter().for_each(|reason| self.blame(reason, 1));
    }

    fn blame(&mut self, reason: String, rounds: u64) {
        let has_room = self.reasons.len() < MAX_REASONS || self.reasons.contains_key(&reason);
        *self.reasons.entry(if has_room { reason } else { "other reasons".into() }).or_default() += rounds;
    }

    /// Adds the figures of a runner that ran at the same time.
    pub fn add(&mut self, other: Self) {
        self.rounds.add(&other.rounds);
        other.slices.iter().enumerate().for_each(|(index, slice)| grown(&mut self.slices, index).add(slice));
        for (index, (title, series)) in other.steps.into_iter().enumerate() {
            let own = grown(&mut self.steps, index);
            own.0 = title;
            own.1.add(&series);
        }
        other.reasons.into_iter().for_each(|(reason, rounds)| self.blame(reason, rounds));
        self.requests += other.requests;
        self.missed += other.missed;
        self.elapsed = self.elapsed.max(other.elapsed);
    }

    pub fn hide(&mut self, secrets: &Secrets) {
        self.steps.iter_mut().for_each(|(title, _)| secrets.redact_in_place(title));
        for (reason, rounds) in std::mem::take(&mut self.reasons) {
            *self.reasons.entry(secrets.redact(&reason).into()).or_default() += rounds;
        }
    }

    pub fn per_second(&self, count: u64) -> f64 {
        count as f64 / self.elapsed.as_secs_f64().max(f64::EPSILON)
    }
}
