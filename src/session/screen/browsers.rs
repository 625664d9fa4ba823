//! The named browsers of a flow, each with cookies and storage of its own, and their saved states.

use std::mem::replace;
use std::path::Path;

use indexmap::IndexMap;

use super::{Screen, TAPSTEP_WAIT};
use crate::device::Driver;
use crate::engine::Profile;
use crate::guard::{Policy, Route};
use crate::page::{Cookie, Page, PageError, Settle, StateError, StorageState};
use crate::session::{Options, Start, StepError};

/// The browser that a flow starts in.
pub(super) const FIRST: &str = "main";
const MAX_BROWSERS: usize = 8;

/// One person. While it is current, its page is the screen's.
pub(super) struct Person {
    pub name: String,
    pub profile: Profile,
    /// What its browser starts with, until that is opened.
    state: StorageState,
}

impl Person {
    pub fn new(name: &str, profile: &Profile, start: Option<&Start>) -> Self {
        let state = start.and_then(|start| start.browsers.get(name)).cloned().unwrap_or_default();
        Self { name: name.into(), profile: profile.clone(), state }
    }
}

impl Screen {
    /// The page, which is opened if need be.
    pub async fn page(&mut self) -> Result<&mut Page, PageError> {
        let page = match self.page.take() {
            Some(page) => page,
            None => Box::pin(self.open()).await?,
        };
        Ok(self.page.insert(page))
    }

    async fn open(&mut self) -> Result<Page, PageError> {
        if self.driver() != Driver::Web {
            return self.open_window(self.options.timeout.unwrap_or(TAPSTEP_WAIT)).await;
        }
        let Options { browsers, engine, viewport, timeout, .. } = &self.options;
        let wait = timeout.unwrap_or(TAPSTEP_WAIT);
        let mut page = Page::open(browsers, *engine, &self.person.profile, &self.routes, *viewport, wait).await?;
        self.adopt(&mut page);
        let Person { profile, state, .. } = &mut self.person;
        if !self.routes.is_empty() {
            page.enforce(&Policy { access: profile.access.clone(), routes: self.routes.clone() }).await?;
        }
        if *state != StorageState::default() {
            page.restore(state.clone()).await?;
        }
        page.configure(|settings| settings.clock = self.clock.clone()).await?;
        *state = StorageState::default();
        Ok(page)
    }

    /// For a page that has just been opened.
    pub(super) fn adopt(&mut self, page: &mut Page) {
        (self.engine, page.secrets) = (Some(page.engine()), self.options.secrets.clone());
        self.options.observer.iter().for_each(|observer| observer.page_opened(page.camera()));
    }

    /// The current browser's page, if it has been opened.
    pub fn open_page(&mut self) -> Option<&mut Page> {
        self.page.as_mut()
    }

    /// Every page that is open, with its browser's name.
    pub fn pages(&mut self) -> impl Iterator<Item = (&str, &mut Page)> {
        let all = [(&self.person, &mut self.page)]
            .into_iter()
            .chain(self.waiting.iter_mut().map(|(person, page)| (&*person, page)));
        all.filter_map(|(person, page)| Some((person.name.as_str(), page.as_mut()?)))
    }

    pub fn browser_name(&self) -> &str {
        &self.person.name
    }

    pub fn profile(&self) -> &Profile {
        &self.person.profile
    }

    pub fn set_profile(&mut self, profile: Profile) -> Result<(), StepError> {
        if self.page.is_some() && profile != self.person.profile {
            return Err(StepError::failed(format!(
                "the browser `{}` is open already, so its `locale`, `timeZone` and `origins` cannot change; \
                 set them in the header of the flow that runs by itself, or switch to a new browser",
                self.person.name
            )));
        }
        self.person.profile = profile;
        Ok(())
    }

    /// A browser that earlier steps left open under another profile gives way to a new one, with the same login.
    pub async fn begin_flow(&mut self, profile: Profile) -> Result<(), StepError> {
        self.switch_browser(FIRST).await?;
        if profile != self.person.profile {
            self.person.state = self.state().await?;
            if let Some(page) = self.page.take() {
                page.close().await;
            }
        }
        (self.person.profile, self.flow_profile) = (profile.clone(), profile);
        Ok(())
    }

    pub async fn switch_browser(&mut self, name: &str) -> Result<(), StepError> {
        if name == self.person.name {
            return Ok(());
        }
        if let Some(page) = &mut self.page {
            // The next person expects to see what this one has just done.
            page.settle(Settle::Receipt, self.options.timeout.unwrap_or(TAPSTEP_WAIT))
                .await
                .or_else(PageError::unless_interrupted)?;
        }
        let (person, page) = match self.waiting.iter().position(|(person, _)| person.name == name) {
            Some(position) => self.waiting.remove(position),
            None if self.waiting.len() + 1 >= MAX_BROWSERS => {
                return Err(StepError::failed(format!("a flow may have at most {MAX_BROWSERS} browsers")));
            }
            None => (Person::new(name, &self.flow_profile, self.options.case.start.as_deref()), None),
        };
        self.waiting.push((replace(&mut self.person, person), replace(&mut self.page, page)));
        if let Some(page) = &mut self.page {
            page.configure(|settings| settings.clock = self.clock.clone())
                .await
                .or_else(PageError::unless_interrupted)?;
        }
        Ok(())
    }

    pub async fn add_route(&mut self, route: Route) -> Result<(), StepError> {
        self.routes.add(route);
        let current = [(&self.person, &mut self.page)].into_iter();
        for (person, page) in
            current.chain(self.waiting.iter_mut().map(|(person, page)| (&*person, page))).collect::<Vec<_>>()
        {
            if let Some(page) = page {
                page.enforce(&Policy { access: person.profile.access.clone(), routes: self.routes.clone() }).await?;
            }
        }
        Ok(())
    }

    /// The cookies and storage, once a login that is under way has finished. It opens no browser.
    async fn state(&mut self) -> Result<StorageState, StepError> {
        let Some(page) = &mut self.page else { return Ok(self.person.state.clone()) };
        if page.is_showing_a_page() {
            page.settle(Settle::Full, self.options.timeout.unwrap_or(TAPSTEP_WAIT)).await?;
        }
        let state = page.storage_state().await?;
        state.hide(&self.options.secrets);
        Ok(state)
    }

    /// The page goes blank, so that it cannot write the old login back.
    async fn replace_state(&mut self, state: StorageState) -> Result<(), StepError> {
        match &mut self.page {
            Some(page) => page.replace_state(state).await?,
            None => self.person.state = state,
        }
        Ok(())
    }

    pub async fn all_states(&mut self) -> Result<IndexMap<String, StorageState>, StepError> {
        let mut states = IndexMap::from([(self.person.name.clone(), self.state().await?)]);
        for name in self.waiting.iter().map(|(person, _)| person.name.clone()).collect::<Vec<_>>() {
            self.switch_browser(&name).await?;
            states.insert(name, self.state().await?);
        }
        Ok(states)
    }

    /// Gives each browser what a setup flow left in its namesake.
    pub async fn start_from(&mut self, start: &Start) -> Result<(), StepError> {
        for (name, state) in &start.browsers {
            self.switch_browser(name).await?;
            self.replace_state(state.clone()).await?;
        }
        self.switch_browser(FIRST).await
    }

    pub async fn save_state(&mut self, path: &Path, log: &mut Vec<String>) -> Result<(), StepError> {
        self.options.fence.check(path)?;
        let state = self.state().await?;
        log.extend(state.omissions());
        state.save(path).map_err(|error| StepError::failed(error.to_string()))
    }

    pub async fn load_state(&mut self, path: &Path) -> Result<(), StepError> {
        self.options.fence.check(path)?;
        let state =
            StorageState::read_file(path).and_then(|text| StorageState::parse(&text)).map_err(|error| match error {
                StateError::File { .. } => StepError::failed(format!("{error}; `saveState` writes one")),
                _ => StepError::failed(format!("cannot load the state {}: {error}", path.display())),
            })?;
        state.hide(&self.options.secrets);
        self.replace_state(state).await
    }

    /// It opens no browser.
    pub async fn cookies(&mut self) -> Result<Vec<Cookie>, StepError> {
        let Some(page) = &mut self.page else { return Ok(self.person.state.cookies.clone()) };
        if page.is_showing_a_page() {
            page.settle(Settle::Receipt, self.options.timeout.unwrap_or(TAPSTEP_WAIT))
                .await
                .or_else(PageError::unless_interrupted)?;
        }
        Ok(page.cookies().await?)
    }

    pub async fn set_cookies(&mut self, cookies: Vec<Cookie>) -> Result<(), StepError> {
        if let Some(page) = &self.page {
            return Ok(page.set_cookies(&cookies).await?);
        }
        let kept = &mut self.person.state.cookies;
        for cookie in cookies {
            kept.retain(|own| (&own.name, &own.domain, &own.path) != (&cookie.name, &cookie.domain, &cookie.path));
            kept.push(cookie);
        }
        Ok(())
    }
}
