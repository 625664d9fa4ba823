//! One call of the model's server: streamed, bounded, and tried again while the server is busy.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode};
use serde_json::Value;
use sse_stream::SseStream;
use tokio::sync::OnceCell;

use super::message::{Draft, Ending, Request};
use super::{Api, Connection, Delta, Message, Part, SetupError, Veil, anthropic, hide_key, masks, openai};
use crate::config::{Ai, Variables};
use crate::guard::{self, Network, Refusal};
use crate::privacy::PrivacyError;
use crate::secrets::Secrets;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// A whole reply may take this many times as long as the server may be silent.
const SILENCES_IN_A_REPLY: u32 = 5;
const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_COMPLAINT_BYTES: usize = 400;
const UNSEEN_IMAGE: &str = "(An image was left out here, since this model reads only text.)";

#[derive(Debug, thiserror::Error)]
pub enum AiError {
    #[error("nothing was sent to the model, since masking is on and failed: {0}")]
    Privacy(#[from] PrivacyError),
    #[error("the model endpoint is refused: {0}")]
    Guard(#[from] Refusal),
    #[error("cannot reach the model at {0}")]
    Unreachable(String),
    #[error("the model did not answer in time; give it more than {} s with RUNNER_AI_TIMEOUT", .0.as_secs())]
    Late(Duration),
    #[error("the model's server answered {status}: {complaint}{}", advice(*status))]
    Status { status: StatusCode, complaint: String, pause: Option<Duration> },
    #[error("the model's reply broke off: {0}")]
    Broken(String),
    #[error("the endpoint does not answer as a model's API would; check its address, which often ends in /v1")]
    Foreign,
    #[error("the model's reply passed its limit of length; use a model with a longer context")]
    TooLong,
    #[error("the model declined to answer")]
    Declined,
    #[error("the model twice gave no usable answer, last {0:?}; use a model that can answer in JSON")]
    Unusable(String),
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        300..=399 => "; redirects are not followed, so give the final address as the endpoint",
        401 | 403 => "; check `ai.key` or RUNNER_AI_KEY",
        404 => "; check the model's name and the endpoint, which often ends in /v1",
        _ => "",
    }
}

/// Cheap to make and to clone. It connects at its first call.
#[derive(Clone)]
pub struct Model(Arc<Shared>);

struct Shared {
    connection: Connection,
    network: Network,
    secrets: Secrets,
    masks: Arc<AtomicBool>,
    client: OnceCell<Client>,
    /// What the server has turned down, and is not sent again.
    lacks_images: AtomicBool,
    lacks_schemas: AtomicBool,
    lacks_effort: AtomicBool,
}

/// A part of a request that can be left out: whether the server lacks it, and how the words that blame it start.
type Extra<'a> = (&'a AtomicBool, &'static [&'static str]);

/// Whether the complaint is about one of `extras`, which from now on is left out.
fn learn(status: StatusCode, complaint: &str, extras: &[Extra]) -> bool {
    let complaint = complaint.to_lowercase();
    let names =
        |word: &&str| complaint.match_indices(word).any(|(at, _)| !complaint[..at].ends_with(char::is_alphabetic));
    let is_about_the_request = matches!(status.as_u16(), 400 | 404 | 415 | 422 | 500 | 501);
    let blamed = extras.iter().find(|(_, words)| is_about_the_request && words.iter().any(names));
    blamed.inspect(|(lacks, _)| lacks.store(true, Relaxed)).is_some()
}

impl Model {
    pub fn read(ai: &Ai, variables: &Variables, network: &Network, secrets: &Secrets) -> Result<Self, SetupError> {
        Ok(Self::new(Connection::read(ai, variables)?, Arc::new(masks(ai, variables).into()), network, secrets))
    }

    /// `masks` is read at the start of each conversation, so the switch also reaches sessions that are open.
    pub fn new(connection: Connection, masks: Arc<AtomicBool>, network: &Network, secrets: &Secrets) -> Self {
        connection.key.iter().for_each(|key| hide_key(key, secrets));
        Self(Arc::new(Shared {
            connection,
            network: network.clone(),
            secrets: secrets.clone(),
            masks,
            client: OnceCell::new(),
            lacks_images: false.into(),
            lacks_schemas: false.into(),
            lacks_effort: false.into(),
        }))
    }

    /// A fresh set of pseudonyms, if masking is on.
    pub fn veil(&self) -> Veil {
        Veil::new(&self.0.secrets, self.0.masks.load(Relaxed))
    }

    /// True until the server has turned an image down.
    pub fn sees_images(&self) -> bool {
        !self.0.lacks_images.load(Relaxed)
    }

    pub(super) async fn complete(
        &self,
        request: Request<'_>,
        show: &mut (dyn FnMut(Delta) + Send),
    ) -> Result<Draft, AiError> {
        let silence = self.0.connection.silence;
        let mut retries = 0;
        loop {
            let (mut has_spoken, extras) = (false, self.extras_in(request));
            let mut watch = |delta: Delta| {
                has_spoken |= matches!(delta, Delta::Text(text) if !text.is_empty());
                show(delta);
            };
            let attempt = tokio::time::timeout(silence * SILENCES_IN_A_REPLY, self.attempt(request, &mut watch));
            let error = match attempt.await.unwrap_or(Err(AiError::Late(silence))) {
                Ok(draft) => return Ok(draft),
                Err(error) => error,
            };
            let asked_pause = match &error {
                _ if has_spoken => return Err(error),
                AiError::Status { status, complaint, .. } if learn(*status, complaint, &extras) => continue,
                AiError::Status { status, pause, .. } if matches!(status.as_u16(), 408 | 409 | 429 | 500..) => *pause,
                AiError::Unreachable(_) | AiError::Broken(_) => None,
                _ => return Err(error),
            };
            // The random part keeps parallel flows from coming back together.
            let pause = asked_pause.unwrap_or((FIRST_PAUSE * (1 << retries)).mul_f64(rand::random_range(0.75..1.0)));
            if retries == RETRIES || pause > MAX_PAUSE {
                return Err(error);
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }

    /// As of before the request is sent, since a parallel one may be turned down first.
    fn extras_in(&self, request: Request) -> Vec<Extra<'_>> {
        let mut parts = request.messages.iter().flat_map(|(Message::User(parts) | Message::Assistant(parts))| parts);
        let has_image = parts.any(|part| matches!(part, Part::Image { .. }));
        let extras: [(bool, Extra); 3] = [
            (has_image, (&self.0.lacks_images, &["image", "vision", "multimodal", "multi-modal"])),
            (request.schema.is_some(), (&self.0.lacks_schemas, &["response_format", "json_schema"])),
            (request.effort.is_some(), (&self.0.lacks_effort, &["adaptive", "effort"])),
        ];
        let is_sent = |(is_used, extra): &(bool, Extra)| *is_used && !extra.0.load(Relaxed);
        extras.into_iter().filter(is_sent).map(|(_, extra)| extra).collect()
    }

    async fn attempt(&self, request: Request<'_>, show: &mut (dyn FnMut(Delta) + Send)) -> Result<Draft, AiError> {
        let response = self.send(request).await?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let (status, is_stream) =
            (response.status(), header(CONTENT_TYPE).is_some_and(|kind| kind.contains("event-stream")));
        let pause = header(RETRY_AFTER).and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
        let (silence, mut received) = (self.0.connection.silence, 0);
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| failure(&error, silence, AiError::Broken))?;
            received += chunk.len();
            if received > MAX_REPLY_BYTES { Err(AiError::TooLong) } else { Ok(chunk) }
        });
        let mut draft = Draft::default();
        if status.is_success() && is_stream {
            let mut events = std::pin::pin!(SseStream::from_bytes_stream(chunks));
            while let Some(event) = events.try_next().await.map_err(unreadable)? {
                match event.data.as_deref().map(str::trim) {
                    None | Some("") => {}
                    Some("[DONE]") => _ = draft.ending.get_or_insert(Ending::Whole),
                    Some(data) => self.absorb(&mut draft, data.as_bytes(), show)?,
                }
            }
        } else {
            let body = chunks.try_collect::<Vec<_>>().await?.concat();
            if !status.is_success() {
                return Err(AiError::Status { status, complaint: self.complaint(&body), pause });
            }
            self.absorb(&mut draft, &body, show)?;
            if draft.parts.is_empty() && draft.ending.is_none() {
                return Err(AiError::Foreign);
            }
            draft.ending.get_or_insert(Ending::Whole);
        }
        match draft.ending {
            Some(Ending::Whole) => Ok(draft),
            Some(Ending::TooLong) => Err(AiError::TooLong),
            Some(Ending::Declined) => Err(AiError::Declined),
            None => Err(AiError::Broken("the server closed the connection".into())),
        }
    }

    async fn send(&self, mut request: Request<'_>) -> Result<Response, AiError> {
        let Shared { connection: Connection { api, url, model, key, silence }, network, client, .. } = &*self.0;
        network.check_url(url)?;
        // A redirect would carry Anthropic's key header to another host.
        let build =
            async || network.client().redirect(reqwest::redirect::Policy::none()).read_timeout(*silence).build();
        let unreachable = |error| failure(&error, *silence, AiError::Unreachable);
        let post = client.get_or_try_init(build).await.map_err(unreachable)?.post(url.clone());

        let text_only = (!self.sees_images()).then(|| without_images(request.messages));
        request.messages = text_only.as_deref().unwrap_or(request.messages);
        request.schema.take_if(|_| self.0.lacks_schemas.load(Relaxed));
        request.effort.take_if(|_| self.0.lacks_effort.load(Relaxed));
        let post = match api {
            Api::Anthropic => {
                let post = post.header("anthropic-version", anthropic::VERSION).json(&anthropic::body(model, request));
                key.iter().fold(post, |post, key| post.header("x-api-key", key))
            }
            Api::OpenAi => key.iter().fold(post.json(&openai::body(model, request)), |post, key| post.bearer_auth(key)),
        };
        post.send().await.map_err(unreachable)
    }

    fn absorb(&self, draft: &mut Draft, json: &[u8], show: &mut dyn FnMut(Delta)) -> Result<(), AiError> {
        let event: Value = serde_json::from_slice(json).map_err(|_| AiError::Foreign)?;
        if !event["error"].is_null() {
            return Err(AiError::Broken(self.complaint(json)));
        }
        match self.0.connection.api {
            Api::Anthropic => anthropic::absorb(draft, &event, show),
            Api::OpenAi => openai::absorb(draft, &event, show),
        }
        Ok(())
    }

    /// The message in a server's error, on one line.
    fn complaint(&self, body: &[u8]) -> String {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let message = [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
        let whole = String::from_utf8_lossy(body);
        let line = self.0.secrets.redact(message.unwrap_or(&whole)).split_whitespace().collect::<Vec<_>>().join(" ");
        line[..line.floor_char_boundary(MAX_COMPLAINT_BYTES)].into()
    }
}

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Connection { model, url, .. } = &self.0.connection;
        write!(formatter, "{model} at {}", url.origin().ascii_serialization())
    }
}

fn failure(error: &reqwest::Error, silence: Duration, otherwise: fn(String) -> AiError) -> AiError {
    if error.is_timeout() && !error.is_connect() { AiError::Late(silence) } else { otherwise(guard::explain(error)) }
}

fn unreadable(error: sse_stream::Error) -> AiError {
    match error {
        sse_stream::Error::Body(cause) => cause.downcast().map_or(AiError::Foreign, |ours| *ours),
        _ => AiError::Foreign,
    }
}

fn without_images(messages: &[Message]) -> Vec<Message> {
    let mut messages = messages.to_vec();
    let parts = messages.iter_mut().flat_map(|(Message::User(parts) | Message::Assistant(parts))| parts);
    parts.filter(|part| matches!(part, Part::Image { .. })).for_each(|part| *part = Part::Text(UNSEEN_IMAGE.into()));
    messages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_parallel_request_that_sent_an_image_is_tried_again_without_it() {
        let connection = Connection::new(Api::Anthropic, None, Some("m".into()), None).unwrap();
        let model = Model::new(connection, Arc::default(), &Network::from_env().unwrap(), &Secrets::default());
        let messages = [Message::User(vec![Part::png(b"")])];
        let request = Request { system: "", messages: &messages, tools: &[], schema: None, effort: None };
        let refused = |complaint, extras: &[Extra]| learn(StatusCode::BAD_REQUEST, complaint, extras);
        let (first, second) = (model.extras_in(request), model.extras_in(request));
        assert!(!refused("no such revision", &first) && model.sees_images());
        assert!(refused("Images are not supported", &first) && refused("unknown `input_image`", &second));
        assert!(!model.sees_images() && !refused("Images are not supported", &model.extras_in(request)));
    }
}
