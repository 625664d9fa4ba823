//! `load` and `fuzz` on the grid: each free runner takes one share, and all run at once.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use super::dispatch::Heard;
use super::ledger::JobError;
use super::protocol::Task;
use super::{Card, Grid, GridError};
use crate::guard::HostPattern;
use crate::session::Share;
use crate::suite::Stage;
use crate::{fuzz, load};

/// A share that begins much later than the others would not run beside them.
const START_PATIENCE: Duration = Duration::from_secs(10);

impl Grid {
    /// Gives the runners' names too.
    pub async fn load(
        &self,
        stage: &Stage<'_>,
        plan: load::Plan,
        hosts: &[HostPattern],
        tell: &(dyn Fn(String) + Sync),
    ) -> Result<(load::Stats, Vec<String>), GridError> {
        let task = |share| Task::Load { plan, share, hosts: hosts.iter().map(ToString::to_string).collect() };
        let (mut stats, mut names) = (load::Stats::default(), Vec::new());
        for (name, share) in self.share_out(stage, plan.users, task, tell).await? {
            stats.add(share);
            names.push(name);
        }
        stats.hide(&stage.session.secrets);
        Ok((stats, names))
    }

    /// `most` runners take part at most.
    pub async fn fuzz(
        &self,
        stage: &Stage<'_>,
        plan: fuzz::Plan,
        most: usize,
        hosts: &[HostPattern],
        tell: &(dyn Fn(String) + Sync),
    ) -> Result<fuzz::Harvest, GridError> {
        let task = |share| Task::Fuzz { plan, share, hosts: hosts.iter().map(ToString::to_string).collect() };
        let mut harvest = fuzz::Harvest::default();
        self.share_out(stage, most, task, tell).await?.into_iter().for_each(|(_, share)| harvest.add(share));
        harvest.hide(&stage.session.secrets);
        Ok(harvest)
    }

    async fn share_out<T: DeserializeOwned>(
        &self,
        stage: &Stage<'_>,
        most: usize,
        task: impl Fn(Share) -> Task,
        tell: &(dyn Fn(String) + Sync),
    ) -> Result<Vec<(String, T)>, GridError> {
        let free: Vec<_> = self.runners.iter().filter(|card| card.busy < card.slots).take(most).collect();
        // Figures with a share missing would mislead, so its failure ends the others.
        let (stop, taken) = (stage.session.cancel.child_token(), Cell::new(0));
        let one = async |(index, card): (usize, &&Card)| {
            let mut order = self.order(&stage.flow, &stage.session, task(Share { index, of: free.len() }));
            let hear = |heard: Heard| match heard {
                Heard::Taken(_) => taken.set(taken.get() + 1),
                Heard::Progress(progress) => {
                    progress.title.into_iter().for_each(|title| tell(format!("{}: {title}", card.name)))
                }
                Heard::Lost(_) => {}
            };
            order.needs.runner = Some(card.id.clone());
            let outcome = self.dispatch.submit(order, &stop, hear).await.outcome;
            outcome.map(|(outcome, _)| (card.name.clone(), outcome)).inspect_err(|_| stop.cancel())
        };
        let outcomes = tokio::select! {
            outcomes = join_all(free.iter().enumerate().map(one)) => outcomes,
            true = async { sleep(START_PATIENCE).await; taken.get() < free.len() } => return Err(GridError::Busy),
        };
        let (done, failed): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
        match failed.into_iter().filter_map(Result::err).min_by_key(|error| matches!(error, JobError::Interrupted)) {
            Some(cause) => Err(cause.into()),
            None if done.is_empty() => Err(GridError::Busy),
            None => Ok(done.into_iter().flatten().collect()),
        }
    }
}
