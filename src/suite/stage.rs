//! One flow, made ready as for `test`, for a command that runs it many times.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::runner::Runner;
use super::schedule::{self, Job};
use super::{Options, Project, SuiteError, Venue, with_suite};
use crate::flow::{Diagnostic, Diagnostics, Flow};
use crate::report::Console;
use crate::session::{self, Session};

pub struct Stage<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub flow: Arc<Flow>,
    pub session: session::Options,
    setup: Option<Job>,
}

/// The app and the engine run until `work` ends. Gives its exit code, or prints why the run could not be made.
pub async fn with_one_flow(
    options: Options,
    cancel: CancellationToken,
    work: impl AsyncFnOnce(Stage) -> Result<u8, SuiteError>,
) -> u8 {
    let staging = async |suite: &mut super::Suite| {
        if let Some(folder) = suite.options.paths.iter().find(|path| path.is_dir()) {
            return Err(Diagnostics::from(Diagnostic::error(format!(
                "{} is a folder; name one flow",
                folder.display()
            )))
            .into());
        }
        let project = Project::load(&suite.options, &suite.secrets)?;
        let jobs = project.jobs(&suite.options);
        let setup = schedule::setup_job(&project.plan, project.config.folder(), &jobs);
        let (session, _) = suite.set_up(&project, &jobs, setup.as_ref()).await?;
        let flow = project.plan.flows[0].clone();
        work(Stage { project: &project, options: &suite.options, flow, session, setup }).await
    };
    with_suite(options, cancel, staging).await
}

impl Stage<'_> {
    /// The flow, and the setup flow if it starts from one.
    pub fn flows(&self) -> Vec<&Flow> {
        [&*self.flow].into_iter().chain(self.setup.iter().map(|setup| &*setup.flow)).collect()
    }

    /// Runs the setup flow, if there is one, so that the sessions start from it. Says whether they can.
    pub async fn log_in(&mut self, venue: Option<Arc<dyn Venue>>) -> bool {
        let Some(setup) = &self.setup else { return true };
        let runner = Runner {
            session: self.session.clone(),
            console: Console::new(0, false, &[]),
            retries: 0,
            workers: 1,
            continue_on_failure: false,
            seed: rand::random(),
            setup: Arc::default(),
            venue,
        };
        self.session.case.start = runner.log_in(setup, &mut Vec::new()).await;
        self.session.case.start.is_some()
    }

    /// A lock that two workers would both need, so that the flow may not run beside itself.
    pub async fn common_lock(&self) -> Option<String> {
        let mut other = self.session.clone();
        other.case.worker = 1;
        let others = Session::new(other).locks_of(&self.flow).await;
        Session::new(self.session.clone()).locks_of(&self.flow).await.into_iter().find(|lock| others.contains(lock))
    }
}
