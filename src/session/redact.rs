//! The one boundary at which secrets are removed from results.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::Options;
use super::event::{Problem, StepResult};
use crate::config::Variables;
use crate::config::yaml::template::is_template;
use crate::flow::{Flow, Late};
use crate::secrets::Secrets;

/// Longer messages, values and log lines are cut, after their secrets have gone.
const MAX_TEXT_BYTES: usize = 4000;
const MAX_TITLE_BYTES: usize = 300;

pub struct Hider {
    secrets: Secrets,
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

    /// Leaves out the title and the nested steps, which were done when they were made.
    pub fn step(&self, step: &mut StepResult) {
        for text in step.log.iter_mut().chain([&mut step.location.source]) {
            self.clean(text, MAX_TEXT_BYTES);
        }
        step.problem.iter_mut().for_each(|problem| self.problem(problem));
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
        for text in texts.chain(candidates).chain(console).chain(requests) {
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
