//! The one boundary at which secrets are removed from results.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::Options;
use super::event::{Problem, StepResult};
use super::run::Run;
use crate::config::Variables;
use crate::config::yaml::template::is_template;
use crate::flow::{Flow, Late};
use crate::guard::Exchange;
use crate::page::Page;
use crate::secrets::{Secrets, is_credential_name};

/// Longer messages, values and log lines are cut, after their secrets have gone.
const MAX_TEXT_BYTES: usize = 4000;
const MAX_TITLE_BYTES: usize = 300;

pub struct Hider {
    pub secrets: Secrets,
    outer: Arc<Variables>,
}

impl Hider {
    pub fn new(options: &Options) -> Self {
        Self { secrets: options.secrets.clone(), outer: options.variables.clone() }
    }

    pub fn note_variable(&self, name: &str, value: &str) {
        self.outer.hide_if_secret(name, value, &self.secrets);
        self.note_address(value);
    }

    /// Hides the password in an address.
    pub fn note_address(&self, address: &str) {
        let Some(url) = address.contains("://").then(|| Url::parse(address.trim()).ok()).flatten() else { return };
        if let Some(password) = url.password() {
            self.secrets.add(&percent_decode_str(password).decode_utf8_lossy());
        }
        for (_, password) in url.query_pairs().filter(|(name, _)| name == "password") {
            self.secrets.add(&password);
        }
    }

    pub fn note_header(&self, name: &str, value: &str) {
        if name.to_lowercase().ends_with("authorization") {
            self.secrets.add(value.trim().split_once(' ').map_or(value, |(_scheme, credentials)| credentials));
        }
        self.secrets.add_variable(name, value);
    }

    /// Hides the cookies, credentials and tokens that went either way.
    pub fn note_exchange(&self, Exchange { url, sent, received, body, .. }: &Exchange) {
        let secrets = &self.secrets;
        let keep = |pair: &str| {
            pair.split_once('=').into_iter().for_each(|(name, value)| secrets.add_kept(name.trim(), value.trim()))
        };
        for (name, value) in sent.0.iter().chain(&received.0) {
            match name.as_str() {
                "cookie" => value.split(';').for_each(keep),
                "set-cookie" => value.split(';').take(1).for_each(keep),
                "location" | "refresh" => secrets.learn(value),
                // Nearly every reply has these, and judging a name takes longer than all the rest.
                "connection" | "content-length" | "content-type" | "date" | "keep-alive" | "server" => {}
                _ if is_credential_name(name) => secrets.add_kept(name, value.rsplit(' ').next().unwrap_or(value)),
                _ => {}
            }
        }
        [url].into_iter().chain(body).for_each(|text| secrets.learn(text));
    }

    /// The same for all that a page has sent, received and stored.
    pub async fn note_page(&self, page: &mut Page) {
        page.with_requests(|all| all.iter().for_each(|request| self.note_exchange(request)));
        if page.is_showing_a_page()
            && let Ok(state) = page.cookies_and_web_storage().await
        {
            state.hide(&self.secrets);
        }
    }

    /// Hides what is written out in a file, since results quote its lines even for steps that never ran.
    pub fn note_flow(&self, flow: &Flow) {
        let in_steps = flow.all_steps().into_iter().filter_map(|step| step.uses().env).flat_map(|env| env.iter());
        for (name, written) in flow.header.env.iter().chain(in_steps).filter(|(_, written)| !is_template(&written.text))
        {
            self.note_variable(name, &written.text);
        }
        if let Some(db) = flow.header.db.as_ref().and_then(Late::ready) {
            self.note_address(db);
        }
    }

    pub fn title(&self, mut title: String) -> String {
        self.clean(&mut title, MAX_TITLE_BYTES);
        title
    }

    /// Leaves out the nested steps, which were done when they were made.
    pub fn step(&self, step: &mut StepResult) {
        step.log.iter().for_each(|line| self.secrets.learn(line));
        self.secrets.redact_in_place(&mut step.title);
        for text in step.log.iter_mut().chain([&mut step.location.source]) {
            self.clean(text, MAX_TEXT_BYTES);
        }
        step.problem.iter_mut().for_each(|problem| self.problem(problem));
    }

    /// At the end of a flow, for a token that a step showed before a later one made it known.
    pub fn again(&self, steps: &mut [StepResult]) {
        for step in steps.iter_mut().filter(|_| self.secrets.has_issued()) {
            self.step(step);
            self.again(&mut step.steps);
        }
    }

    pub fn problem(&self, problem: &mut Problem) {
        let Problem {
            message,
            expected,
            actual,
            candidates,
            url,
            screenshot: _,
            snapshot,
            console,
            requests,
            images: _,
        } = problem;
        let texts = [message].into_iter().chain(expected).chain(actual).chain(url);
        let texts: Vec<_> = texts.chain(candidates).chain(console).chain(requests).collect();
        texts.iter().map(|text| &**text).chain(&*snapshot).for_each(|text| self.secrets.learn(text));
        for text in texts {
            self.clean(text, MAX_TEXT_BYTES);
        }
        snapshot.iter_mut().for_each(|snapshot| self.secrets.redact_in_place(snapshot));
    }

    fn clean(&self, text: &mut String, max_bytes: usize) {
        self.secrets.redact_in_place(text);
        if text.len() > max_bytes {
            *text = format!("{}…", &text[..text.floor_char_boundary(max_bytes)]);
        }
    }
}

impl Run<'_> {
    /// Learns the credentials that the browsers hold, before anything of their pages goes into a result.
    pub async fn hide_what_was_issued(&mut self) {
        for (_, page) in self.screen.pages().collect::<Vec<_>>() {
            self.state.scope.hider.note_page(page).await;
        }
    }
}
