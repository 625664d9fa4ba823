//! The hosts that a flow names, which are the only ones that `load` and `fuzz` may reach.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use url::Url;

use super::event::Event;
use super::run::Run;
use super::screen::address;
use super::variables::Giver;
use super::{Call, Options, Session, StepError};
use crate::config::yaml::template::{self, Part};
use crate::config::yaml::{self, Node};
use crate::flow::{Flow, Form, Late, is_web_address};
use crate::guard::HostPattern;

/// The commands that go somewhere, each with the keys that say where. A bare value stands for the first.
const COMMANDS: [(&str, &[&str]); 4] =
    [("request", &["url"]), ("launchApp", &["appId", "url"]), ("openLink", &["link"]), ("openTab", &["link"])];

impl Options {
    /// Narrows the allowed hosts to those that `flow` names and the config allows, with `extra`.
    pub async fn confine_to(&mut self, flow: &Flow, extra: &[HostPattern]) -> Result<(), StepError> {
        let (mut session, mut ignore, mut urls) = (Session::new(self.clone()), |_: Event| {}, Vec::new());
        let mut run = Run::new(&mut session, &mut ignore);
        run.define_all_variables(flow).await?;
        run.gather_addresses(flow, &mut urls).await;

        let access = &mut self.case.profile.access;
        let mut hosts = Vec::new();
        for url in urls.iter().filter(|url| access.check(url).is_ok()) {
            // With no port it may lead from http to https.
            let ports = url.port().map_or(vec![80, 443], |port| vec![port]);
            let named = |port| format!("{}:{port}", url.host_str().unwrap_or_default()).parse::<HostPattern>().ok();
            hosts.extend(ports.into_iter().filter_map(named));
        }
        hosts.extend_from_slice(extra);
        hosts.sort_by_cached_key(ToString::to_string);
        hosts.dedup();
        if hosts.is_empty() {
            return Err(StepError::error(format!(
                "{} names no host that may be reached; write an address in it, or add one with --allow-host",
                flow.path().display()
            )));
        }
        access.allowed_hosts = hosts;
        Ok(())
    }
}

/// Each address in the steps below `node`, and whether it may lack its scheme.
fn written_addresses<'a>(node: &'a Node, found: &mut Vec<(&'a str, bool)>) {
    node.items().into_iter().flatten().for_each(|item| written_addresses(item, found));
    for (key, value) in node.entries().into_iter().flatten() {
        if let Some((command, keys)) = COMMANDS.iter().find(|(command, _)| *command == key.key()) {
            let texts = keys.iter().filter_map(|key| value.get(key)).chain([value]).filter_map(Node::text);
            found.extend(texts.map(|text| (text, *command != "request")));
        } else if value.items().is_some() || value.get("commands").is_some() {
            written_addresses(value, found);
        }
    }
}

impl Run<'_> {
    fn gather_addresses<'s>(&'s mut self, flow: &'s Flow, urls: &'s mut Vec<Url>) -> BoxFuture<'s, ()> {
        async move {
            let (documents, mut written) = (yaml::parse(&flow.source).unwrap_or_default(), Vec::new());
            for document in &documents {
                let header = [
                    document.get("url"),
                    document.get("appId"),
                    document.get("http").and_then(|http| http.get("baseUrl")),
                ];
                written.extend(header.into_iter().flatten().filter_map(Node::text).map(|text| (text, true)));
                written_addresses(document, &mut written);
            }
            for (text, may_lack_scheme) in written {
                let start = self.start_of(text, flow.form).await.filter(|start| is_web_address(start));
                let start = start.filter(|start| may_lack_scheme || start.contains("://"));
                urls.extend(start.and_then(|start| address(&start, &Call::default()).ok()).filter(Url::has_host));
            }
            for uses in flow.all_steps().into_iter().map(|step| step.uses()) {
                let Some(called) = uses.file.and_then(Late::ready).and_then(|path| flow.called.get(path)) else {
                    continue;
                };
                self.state.scope.enter();
                // A variable that only a step can set names no host.
                if let Some(env) = uses.env {
                    _ = self.define_env(env, Giver::Caller, flow.form, &flow.source).await;
                }
                _ = self.define_header_variables(called).await;
                self.gather_addresses(called, urls).await;
                self.state.scope.leave();
            }
        }
        .boxed()
    }

    /// An address, evaluated at least to the end of its host. `None` if that is not known before the flow runs.
    async fn start_of(&mut self, text: &str, form: Form) -> Option<String> {
        let mut start = String::new();
        for part in template::split(text.trim()) {
            if start.split_once("://").map_or(&*start, |(_, rest)| rest).contains(['/', '?']) {
                break;
            }
            match part {
                Part::Text(text) | Part::Unclosed(text) => start += text,
                Part::Code(code) => start += &self.interpolate(&format!("${{{code}}}"), form).await.ok()?,
            }
        }
        Some(start).filter(|start| !start.is_empty())
    }
}
