//! All that a run reads before it starts anything.

use super::output::OutputFolder;
use super::schedule::{self, Job};
use super::{Options, SuiteError};
use crate::config::{Config, EngineChoice, Variables};
use crate::flow::{self, Plan};
use crate::report::{self, Destination};
use crate::secrets::Secrets;

pub struct Project {
    pub config: Config,
    pub plan: Plan,
    pub variables: Variables,
    pub engine: EngineChoice,
    pub reports: Vec<Destination>,
    pub output: OutputFolder,
}

impl Project {
    /// Invalid flows are left for [`Project::check`], so that `--watch` still learns what to watch.
    pub fn load(options: &Options, secrets: &Secrets) -> Result<Self, SuiteError> {
        let config = Config::find(options.config.as_deref(), &options.paths)?;
        let settings = &config.settings;
        let variables = config.variables(options.env_set.as_deref(), options.variables.clone())?;
        variables.hide(secrets);
        let plan = flow::select(&options.paths, &config, &options.tags)?;
        let engine = match options.engine.or(settings.engine) {
            Some(engine) => engine,
            None => engine_from_environment()?,
        };
        let reports = report::destinations(&options.formats, options.report_path.as_deref(), &settings.report)?;
        let output = OutputFolder::new(options.output_folder.as_deref().or(settings.test_output_dir.as_deref()))?;
        Ok(Self { config, plan, variables, engine, reports, output })
    }

    pub fn jobs(&self, options: &Options) -> Vec<Job> {
        schedule::jobs(&self.plan, self.config.folder(), options.shard)
    }

    /// Refuses a run in which any flow is invalid, and otherwise prints the warnings.
    pub fn check(&self, secrets: &Secrets) -> Result<(), SuiteError> {
        let mut variables = self.variables.clone();
        if self.config.settings.web_server.is_some() {
            variables.set_base("");
        }
        let mut diagnostics = self.plan.diagnostics.clone();
        diagnostics
            .0
            .extend(self.plan.flows.iter().chain(&self.plan.setup).flat_map(|flow| flow.missing_params(&variables).0));
        if diagnostics.has_errors() {
            return Err(diagnostics.into());
        }
        diagnostics.print(secrets);
        Ok(())
    }
}

fn engine_from_environment() -> Result<EngineChoice, SuiteError> {
    let named = std::env::var("RUNNER_ENGINE").ok().filter(|name| !name.trim().is_empty());
    named.map_or(Ok(EngineChoice::Auto), |name| name.parse().map_err(SuiteError::EngineVariable))
}
