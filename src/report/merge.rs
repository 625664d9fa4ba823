//! Joins the JSON reports of shards, or of whole runs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Report, ReportError, Shard, json};

pub fn merge(first: &Path, others: &[PathBuf]) -> Result<Report, ReportError> {
    let run = |report: &Report| report.shard.as_ref().map(|part| (part.shard.total, part.selection.clone()));
    // Two reports of one shard are the same part. Whole runs are told apart by their start.
    let part = |report: &Report| report.shard.as_ref().map(|part| part.shard.index).ok_or(report.started_at);

    let read = |path| {
        json::read(path).map(|mut report| {
            report.flows.iter_mut().for_each(|flow| flow.seed = flow.seed.or(report.seed));
            report
        })
    };
    let mut merged = read(first)?;
    let mut seen = HashMap::from([(part(&merged), first)]);
    for path in others {
        let report = read(path)?;
        if run(&report) != run(&merged) {
            return Err(ReportError::DifferentRuns { first: first.into(), second: path.clone() });
        }
        if let Some(earlier) = seen.insert(part(&report), path) {
            return Err(ReportError::Repeated { first: earlier.into(), second: path.clone() });
        }
        merged.started_at = merged.started_at.min(report.started_at);
        // Shards run side by side.
        merged.duration_ms = merged.duration_ms.max(report.duration_ms);
        merged.seed = merged.seed.filter(|_| merged.seed == report.seed);
        let others: Vec<_> =
            report.checksums.into_iter().filter(|checksum| !merged.checksums.contains(checksum)).collect();
        merged.checksums.extend(others);
        merged.flows.extend(report.flows);
    }
    if let Some(total) = merged.shard.take().map(|part| part.shard.total)
        && let Some(index) = (1..=total).find(|index| !seen.contains_key(&Ok(*index)))
    {
        return Err(ReportError::MissingShard {
            shard: Shard { index, total },
            others: total.saturating_sub(seen.len() + 1),
        });
    }
    if merged.seed.is_some() {
        merged.flows.iter_mut().for_each(|flow| flow.seed = None);
    }
    merged.flows.sort_by(|left, right| (&left.info.path, left.info.row).cmp(&(&right.info.path, right.info.row)));
    Ok(merged)
}
