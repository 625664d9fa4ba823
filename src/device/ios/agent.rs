//! The HTTP client of WebDriverAgent.

use std::time::Duration;

use reqwest::{Client, Method};
use serde_json::{Value, json};
use url::Url;

use crate::device::DeviceError;

/// It waits for an app to start, and for each action's animations.
const PATIENCE: Duration = Duration::from_secs(120);
const STATUS_PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Agent {
    client: Client,
    address: String,
    /// Such as `/session/1F2E`. Empty before there is one.
    session: String,
}

/// The protocol's name for an error, such as `no such element`, and the agent's own words.
pub(super) struct Refusal {
    pub error: String,
    message: String,
}

impl Agent {
    pub fn new(address: &str) -> Result<Self, DeviceError> {
        let unusable = |cause: String| DeviceError::NoAgent { address: address.into(), cause };
        if !Url::parse(address).is_ok_and(|url| url.scheme() == "http") {
            return Err(unusable("that is no address such as http://127.0.0.1:8100".into()));
        }
        let client =
            Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none()).build();
        let client = client.map_err(|error| unusable(error.to_string()))?;
        Ok(Self { client, address: address.trim_end_matches('/').into(), session: String::new() })
    }

    pub async fn status(&self) -> Result<Value, DeviceError> {
        Ok(self.send(Method::GET, "/status", None, STATUS_PATIENCE).await??)
    }

    /// With no app named, the session follows whichever is in front, and its end stops none.
    pub async fn begin_session(&mut self) -> Result<(), DeviceError> {
        let created = self.post_outside_session("/session", json!({ "capabilities": { "alwaysMatch": {} } })).await?;
        let id = created["sessionId"].as_str().ok_or_else(|| DeviceError::Garbled("it named no session".into()))?;
        self.session = format!("/session/{id}");
        Ok(())
    }

    pub async fn end_session(&self) {
        let _ = self.send(Method::DELETE, &self.session, None, STATUS_PATIENCE).await;
    }

    pub async fn try_get(&self, path: &str) -> Result<Result<Value, Refusal>, DeviceError> {
        self.send(Method::GET, &format!("{}{path}", self.session), None, PATIENCE).await
    }

    pub async fn get(&self, path: &str) -> Result<Value, DeviceError> {
        Ok(self.try_get(path).await??)
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value, DeviceError> {
        self.post_outside_session(&format!("{}{path}", self.session), body).await
    }

    pub async fn post_outside_session(&self, path: &str, body: Value) -> Result<Value, DeviceError> {
        Ok(self.send(Method::POST, path, Some(body), PATIENCE).await??)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        patience: Duration,
    ) -> Result<Result<Value, Refusal>, DeviceError> {
        let lost = |cause: String| DeviceError::NoAgent { address: self.address.clone(), cause };
        let mut request = self.client.request(method, format!("{}{path}", self.address)).timeout(patience);
        if let Some(body) = body {
            request = request.json(&body);
        }
        let answering = async { request.send().await?.json::<Value>().await };
        let value = answering.await.map_err(|error| lost(crate::guard::explain(&error.without_url())))?["value"].take();
        let words = |key: &str| value[key].as_str().unwrap_or_default().to_owned();
        match words("error") {
            error if error.is_empty() => Ok(Ok(value)),
            error if error == "invalid session id" => {
                Err(lost("it was restarted, or another tool took it over".into()))
            }
            error => Ok(Err(Refusal { error, message: words("message") })),
        }
    }
}

impl Refusal {
    pub fn first_line(&self) -> &str {
        self.message.lines().next().unwrap_or(&self.error)
    }
}

impl From<Refusal> for DeviceError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(format!("WebDriverAgent refused: {}", refusal.first_line()))
    }
}
