//! What one flow remembers between its steps.

use std::collections::HashMap;

use reqwest::cookie::Jar;
use url::Url;

use super::Options;
use super::trace::Trace;
use super::variables::Scope;
use crate::request::{Client, Response};
use crate::{script, sql};

pub struct State {
    pub scope: Scope,
    /// Whether the variables from outside the flow have been defined.
    pub has_outer_variables: bool,
    /// Started by the first expression that is more than a variable's name.
    pub scripts: Option<script::Engine>,
    pub faker: script::Faker,
    pub client: Client,
    /// The cookies of `request`, unless it shares the browser's.
    pub jar: Jar,
    /// What went into the jar, which cannot be listed.
    pub set_cookies: Vec<(Url, String)>,
    pub trace: Trace,
    /// Whether the `http` of the running step says `shareCookies`.
    pub shares_cookies: bool,
    /// Of the last `request`.
    pub response: Option<Response>,
    pub databases: HashMap<sql::Address, sql::Connection>,
    pub copied_text: Option<String>,
    pub is_recording: bool,
    pub trail: super::trail::Trail,
}

impl State {
    pub fn new(options: &Options) -> Self {
        let (jar, set_cookies) =
            (Jar::default(), options.case.start.as_ref().map(|start| start.cookies.clone()).unwrap_or_default());
        set_cookies.iter().for_each(|(url, cookie)| jar.add_cookie_str(cookie, url));
        Self {
            scope: Scope::new(options),
            has_outer_variables: false,
            scripts: None,
            faker: script::Faker::new(options.case.seed.unwrap_or_else(rand::random)),
            client: Client::new(&options.network),
            jar,
            set_cookies,
            trace: Trace::default(),
            shares_cookies: false,
            response: None,
            databases: HashMap::new(),
            copied_text: None,
            is_recording: false,
            trail: Default::default(),
        }
    }
}
