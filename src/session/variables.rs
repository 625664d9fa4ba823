//! Variables, their scopes, and each form's precedence.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::redact::Hider;
use super::run::Run;
use super::{Options, StepError};
use crate::config::Env;
use crate::config::yaml::Source;
use crate::flow::{Flow, Form};

const WORKER_INDEX: &str = "WORKER_INDEX";

#[derive(Clone, Default)]
struct Layer {
    values: Arc<HashMap<String, String>>,
    /// Set by `-e` or by a caller's `env`, which beat the header in tapstep's form.
    pinned: HashSet<String>,
}

pub struct Scope {
    current: Layer,
    outer: Vec<Layer>,
    /// What steps have set for the rest of the flow.
    pub stored: IndexMap<String, String>,
    pub hider: Hider,
}

impl Scope {
    pub fn new(options: &Options) -> Self {
        Self { current: Layer::default(), outer: Vec::new(), stored: IndexMap::new(), hider: Hider::new(options) }
    }

    pub fn values(&self) -> &Arc<HashMap<String, String>> {
        &self.current.values
    }

    pub fn enter(&mut self) {
        self.outer.push(self.current.clone());
    }

    pub fn leave(&mut self) {
        self.current = self.outer.pop().unwrap_or_default();
    }

    /// Until the scope is left.
    fn define(&mut self, name: &str, value: String) {
        self.hider.note_variable(name, &value);
        Arc::make_mut(&mut self.current.values).insert(name.into(), value);
    }

    fn pin(&mut self, name: &str, value: String) {
        self.define(name, value);
        self.current.pinned.insert(name.into());
    }

    /// For the rest of the flow, in place of any earlier value.
    pub fn store(&mut self, name: &str, value: String) {
        self.stored.insert(name.into(), value.clone());
        for layer in &mut self.outer {
            Arc::make_mut(&mut layer.values).insert(name.into(), value.clone());
        }
        self.define(name, value);
    }
}

/// Who gives an `env`.
#[derive(Clone, Copy, PartialEq)]
pub enum Giver {
    Header,
    Caller,
}

impl Run<'_> {
    /// Defines what comes from `.env`, the process, the config and `-e`.
    pub async fn define_outer_variables(&mut self, form: Form) -> Result<(), StepError> {
        let outer = self.options.variables.clone();
        let scope = &mut self.state.scope;
        for (name, value) in outer.dotenv.iter().chain(&outer.process) {
            scope.define(name, value.clone());
        }
        let worker = (WORKER_INDEX.to_owned(), self.options.case.worker.to_string());
        for (name, value) in [&worker].into_iter().chain(&outer.overrides) {
            scope.pin(name, value.clone());
        }
        // The config belongs to neither form, and its values may use all of the above.
        for (name, text) in &outer.config {
            if !self.state.scope.current.pinned.contains(name) {
                let value = self.interpolate(text, Form::Tapstep).await;
                let value = value.map_err(|error| error.within(&format!("the config's {name}")))?;
                self.state.scope.define(name, value);
            }
        }
        if form == Form::Maestro {
            let scope = &mut self.state.scope;
            let is_given = |name: &String| {
                outer.config.iter().chain(&outer.overrides).chain([&worker]).any(|(given, _)| given == name)
            };
            Arc::make_mut(&mut scope.current.values).retain(|name, _| is_given(name));
            let shard = self.options.shard_index;
            let built_in = [
                ("MAESTRO_DEVICE_UDID".to_owned(), self.screen.used().map_or("web".to_owned(), |used| used.id)),
                ("MAESTRO_SHARD_ID".into(), (shard + 1).to_string()),
                ("MAESTRO_SHARD_INDEX".into(), shard.to_string()),
            ];
            for (name, value) in built_in.iter().chain(&outer.process) {
                if name.starts_with("MAESTRO_") && !scope.current.pinned.contains(name) {
                    scope.define(name, value.clone());
                }
            }
        }
        for (name, value) in self.options.case.start.iter().flat_map(|start| &start.variables) {
            if !self.state.scope.current.pinned.contains(name) {
                self.state.scope.define(name, value.clone());
            }
        }
        self.state.has_outer_variables = true;
        Ok(())
    }

    /// For a flow that runs by itself. Outside a run, one with `data` takes its first row.
    pub async fn define_all_variables(&mut self, flow: &Flow) -> Result<(), StepError> {
        self.state.scope.hider.note_flow(flow);
        self.folder = flow.source.folder().into();
        self.define_outer_variables(flow.form).await?;
        let row = flow.table.as_ref().map(|table| self.options.case.row.as_ref().unwrap_or(&table.rows[0]));
        let scope = &mut self.state.scope;
        if let Some((name, _)) =
            row.iter().flat_map(|row| &row.aliases).find(|(name, _)| scope.values().contains_key(name))
        {
            return Err(StepError::failed(format!(
                "{name} is both a variable and, spelt otherwise, a column of `data`; rename the column, or spell it as the file does"
            )));
        }
        let cells = || row.iter().flat_map(|row| row.cells.iter().chain(&row.aliases));
        cells().for_each(|(name, value)| scope.pin(name, value.clone()));
        self.define_header_variables(flow).await?;
        // In Maestro's form the header has just beaten them.
        cells().for_each(|(name, value)| self.state.scope.define(name, value.clone()));
        Ok(())
    }

    /// Defines a file's parameter defaults and its header's `env`.
    pub async fn define_header_variables(&mut self, flow: &Flow) -> Result<(), StepError> {
        if flow.form == Form::Maestro {
            self.state.scope.define("MAESTRO_FILENAME", flow.file_stem().into());
        }
        for (name, param) in flow.header.params.iter() {
            if let Some(default) = param.default.as_ref().filter(|_| !self.state.scope.values().contains_key(name)) {
                let value = self.interpolate(&default.text, flow.form).await;
                self.state.scope.define(name, value.map_err(|error| error.at(&flow.source, default.span))?);
            }
        }
        let missing = flow.params_unset_by(|name| self.state.scope.values().contains_key(name));
        if missing.has_errors() {
            return Err(missing.into());
        }
        self.define_env(&flow.header.env, Giver::Header, flow.form, &flow.source).await
    }

    pub async fn define_env(&mut self, env: &Env, giver: Giver, form: Form, source: &Source) -> Result<(), StepError> {
        let define = if giver == Giver::Caller { Scope::pin } else { Scope::define };
        let mut together = Vec::new();
        for (name, written) in env.iter() {
            if form == Form::Tapstep && giver == Giver::Header && self.state.scope.current.pinned.contains(name) {
                continue;
            }
            let value = self.interpolate(&written.text, form).await.map_err(|error| error.at(source, written.span))?;
            match form {
                Form::Tapstep => define(&mut self.state.scope, name, value),
                Form::Maestro => together.push((name, value)),
            }
        }
        for (name, value) in together {
            define(&mut self.state.scope, name, value);
        }
        Ok(())
    }
}
