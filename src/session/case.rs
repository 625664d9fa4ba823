//! What a flow starts from, beside its file: the config's settings, a setup flow's login, a row of data and a seed.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use url::Url;

use super::frame::Frame;
use super::run::Run;
use super::state::State;
use super::{Options, Session, StepError, Tracing};
use crate::config::{BasicAuth, ClientCertificate, Entrance, Fence, Origin, Settings, World};
use crate::engine::Profile;
use crate::flow::{Flow, Form, Late, Row};
use crate::guard::{Credentials, Identity};
use crate::page::StorageState;
use crate::request::header_map;

/// The default is that of a session which belongs to no run and no config.
#[derive(Clone, Default)]
pub struct Case {
    /// From the config. A flow's header adds to it.
    pub profile: Profile,
    pub start: Option<Arc<Start>>,
    pub row: Option<Arc<Row>>,
    /// Which worker runs it, from 0.
    pub worker: usize,
    /// `None` takes a random one.
    pub seed: Option<u64>,
    /// Those that it holds. `None` where flows do not run side by side.
    pub locks: Option<Vec<String>>,
    pub tracing: Option<Arc<Tracing>>,
}

/// What a setup flow left. It holds credentials, so it is kept in memory.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Start {
    /// By the browser's name.
    pub browsers: IndexMap<String, StorageState>,
    /// Those set by `extract` and `into`.
    pub variables: IndexMap<String, String>,
    /// Each `Set-Cookie` that `request` got, with the address that gave it.
    pub cookies: Vec<(Url, String)>,
}

impl Options {
    /// Takes the config's `allowedHosts`, `origins`, `locale` and `timeZone`, evaluated with these options' variables.
    pub async fn adopt(&mut self, settings: &Settings) -> Result<(), StepError> {
        let mut profile = Profile::default();
        if settings.world != World::default() || settings.allowed_hosts.is_some() {
            // The config is the user's own, so its files may lie anywhere.
            let mut session = Session::new(Options { fence: Fence::default(), ..self.clone() });
            let mut ignore = |_: super::Event| {};
            let mut run = Run::new(&mut session, &mut ignore);
            run.define_outer_variables(Form::Tapstep).await?;
            if let Some(mut hosts) = run.resolve_some(&settings.allowed_hosts).await? {
                let own_app = settings.web_server.as_ref().and(self.variables.config.first());
                hosts.extend(own_app.and_then(|(_, base)| base.parse().ok()));
                profile.access.allowed_hosts = hosts;
            }
            profile = run.profile_in(&settings.world, profile).await?;
        }
        self.case.profile = profile;
        Ok(())
    }
}

impl Session {
    /// For a session that goes on to a flow of another config, or to its first that needs the setup's login.
    pub async fn take_up(&mut self, case: Case) -> Result<(), StepError> {
        let is_new = |start: &&Arc<Start>| self.options.case.start.as_ref().is_none_or(|own| !Arc::ptr_eq(own, start));
        if let Some(start) = case.start.as_ref().filter(is_new) {
            self.screen.start_from(start).await?;
        }
        self.options.case = case;
        Ok(())
    }

    /// What the flow that has just run leaves to those that start from it.
    pub async fn leave_start(&mut self) -> Result<Start, StepError> {
        let State { scope, set_cookies, .. } = &self.state;
        let (variables, cookies) = (scope.stored.clone(), set_cookies.clone());
        Run::new(self, &mut |_| {}).hide_what_was_issued().await;
        Ok(Start { browsers: self.screen.all_states().await?, variables, cookies })
    }

    /// The locks of a flow and of the flows that it names. One that cannot be evaluated fails the flow when it runs.
    pub async fn locks_of(&mut self, flow: &Flow) -> Vec<String> {
        let mut ignore = |_: super::Event| {};
        let mut run = Run::new(self, &mut ignore);
        if flow.header.locks.iter().any(|lock| lock.ready().is_none()) {
            _ = run.define_all_variables(flow).await;
        }
        let called = flow.with_called().into_iter().skip(1).flat_map(|flow| &flow.header.locks);
        let mut locks = Vec::new();
        for lock in flow.header.locks.iter().chain(called.filter(|lock| lock.ready().is_some())) {
            locks.extend(run.lock_name(lock).await);
        }
        locks
    }
}

impl Run<'_> {
    async fn lock_name(&mut self, lock: &Late<String>) -> Result<String, StepError> {
        Ok(self.resolve(lock).await?.trim().to_lowercase())
    }

    /// Applies the header's keys that say who and where the user is, and makes sure of its locks.
    pub async fn enter_world(&mut self, flow: &Flow, caller: Frame<'_>) -> Result<(), StepError> {
        for lock in &flow.header.locks {
            let name = self.lock_name(lock).await?;
            if self.options.case.locks.as_ref().is_some_and(|held| !held.contains(&name)) {
                return Err(StepError::failed(format!(
                    "{} needs the lock `{name}`, which was not known when the flow started; \
                     add it to `locks` in the flow that runs by itself",
                    flow.path().display()
                )));
            }
        }
        if caller.flows().next().is_some() {
            let profile = self.profile_in(&flow.header.world, self.screen.profile().clone()).await?;
            return self.screen.set_profile(profile);
        }
        if flow.with_called().iter().flat_map(|flow| flow.all_steps()).any(|step| step.name == "route") {
            self.screen.routes.expect_some();
        }
        let profile = self.profile_in(&flow.header.world, self.options.case.profile.clone()).await?;
        self.screen.begin_flow(profile).await
    }

    /// `outer`, with what `world` sets.
    pub async fn profile_in(&mut self, world: &World, mut outer: Profile) -> Result<Profile, StepError> {
        let region = &mut outer.region;
        region.locale = self.resolve_some(&world.locale).await?.or(region.locale.take());
        region.time_zone = self.resolve_some(&world.time_zone).await?.or(region.time_zone.take());
        for (origin, entrance) in self.resolve_some(&world.origins).await?.unwrap_or_default().0 {
            let credentials = self.credentials(origin, entrance)?;
            let all = &mut outer.access.credentials;
            match all.iter_mut().find(|own| own.origin.origin() == credentials.origin.origin()) {
                Some(own) => *own = credentials.into(),
                None => all.push(credentials.into()),
            }
        }
        Ok(outer)
    }

    fn credentials(&self, Origin(origin): Origin, entrance: Entrance) -> Result<Credentials, StepError> {
        let Entrance { basic_auth, headers, client_certificate } = entrance;
        headers.iter().for_each(|(name, value)| self.state.scope.hider.note_header(name, value));
        let basic = basic_auth.map(|BasicAuth { username, password }| (username, password));
        basic.iter().for_each(|(_, password)| self.options.secrets.add(password));
        let identify = |ClientCertificate { cert, key }| {
            let key = key.as_ref().unwrap_or(&cert);
            self.options.fence.check(&cert).and(self.options.fence.check(key))?;
            if origin.scheme() != "https" {
                return Err(StepError::failed(format!(
                    "{origin} is not https, so it cannot take a client certificate"
                )));
            }
            Identity::read(&cert, key).map_err(|error| StepError::failed(error.to_string()))
        };
        let identity = client_certificate.map(identify).transpose()?;
        let headers = header_map(headers.iter().map(|(name, value)| (name.as_str(), value.as_str())))?;
        Ok(Credentials { origin, headers, basic, identity })
    }
}
