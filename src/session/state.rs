//! What one flow remembers between its steps.

use std::collections::HashMap;

use super::Options;
use super::variables::Scope;
use crate::guard::Network;
use crate::request::{Client, RequestError, Response};
use crate::{script, sql};

pub struct State {
    pub scope: Scope,
    /// Whether the variables from outside the flow have been defined.
    pub has_outer_variables: bool,
    /// Started by the first expression that is more than a variable's name.
    pub scripts: Option<script::Engine>,
    /// By whether they keep cookies.
    clients: [Option<Client>; 2],
    network: Network,
    /// Of the last `request`.
    pub response: Option<Response>,
    pub databases: HashMap<sql::Address, sql::Connection>,
    pub copied_text: Option<String>,
    pub is_recording: bool,
    pub trail: super::trail::Trail,
}

impl State {
    pub fn new(options: &Options) -> Self {
        Self {
            scope: Scope::new(options),
            has_outer_variables: false,
            scripts: None,
            clients: [None, None],
            network: options.network.clone(),
            response: None,
            databases: HashMap::new(),
            copied_text: None,
            is_recording: false,
            trail: Default::default(),
        }
    }

    pub fn client(&mut self, keeps_cookies: bool) -> Result<&Client, RequestError> {
        match &mut self.clients[usize::from(keeps_cookies)] {
            Some(client) => Ok(client),
            empty => Ok(empty.insert(Client::new(&self.network, keeps_cookies)?)),
        }
    }
}
