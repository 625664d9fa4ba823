//! `--trace`: the screen, snapshot and console after every step, and the flow's requests as a HAR file.

mod har;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::StepError;
use super::live::each_string;
use super::redact::Hider;
use super::run::Run;
use super::screen::output;
use crate::config::{EngineKind, Viewport};
use crate::page::{Page, PageError, Rect};
use crate::secrets::Secrets;

/// Of `trace.json`.
pub const TRACE_VERSION: u32 = 1;
/// Later steps of one flow have no trace, and past the second limit they have no screen.
const MAX_STEPS: usize = 5000;
const MAX_SCREEN_BYTES: usize = 100 << 20;
/// Of the style sheets and images that flows share. Past it they are asked for anew.
const MAX_SHARED_BYTES: usize = 100 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, serde::Deserialize, clap::ValueEnum)]
pub enum TraceScreens {
    /// Copies of the document; screenshots only of what cannot be copied
    Copies,
    /// Screenshots, which take several times longer
    Screenshots,
}

/// What the traces of one run share.
pub struct Tracing {
    screens: TraceScreens,
    /// Those with an address, by name.
    assets: Mutex<HashMap<String, Arc<str>>>,
}

impl Tracing {
    pub fn new(screens: TraceScreens) -> Arc<Self> {
        Arc::new(Self { screens, assets: Mutex::default() })
    }
}

/// One flow's trace so far.
#[derive(Default)]
pub struct Trace {
    steps: Vec<Moment>,
    screens: Vec<Shown>,
    assets: BTreeMap<String, Arc<str>>,
    bytes: usize,
    /// By browser: its mark for the console after the last step.
    marks: HashMap<String, u64>,
    /// The browser and tab of the latest screen.
    last_shown: Option<(String, usize)>,
}

/// How things stood after one step.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Moment {
    end_ms: f64,
    browser: Option<String>,
    /// A position in `screens`.
    screen: Option<usize>,
    /// Why there is no screen.
    note: Option<String>,
    /// Where the element lay that the step acted on, as left, top, width and height.
    target: Option<[f64; 4]>,
    console: Vec<String>,
}

#[derive(Serialize)]
struct Shown {
    url: String,
    viewport: Viewport,
    snapshot: String,
    /// It has this, or else an `image`, which names an asset.
    tree: Value,
    image: Option<String>,
}

impl Trace {
    async fn show(
        &mut self,
        page: &mut Page,
        browser: &str,
        tracing: &Tracing,
        hider: &Hider,
    ) -> Result<usize, PageError> {
        let place = (browser.to_owned(), page.tabs().iter().position(|(_, current)| *current).unwrap_or_default());
        let is_same_tab = self.last_shown.take().as_ref() == Some(&place);
        let wants_pixels = tracing.screens == TraceScreens::Screenshots;
        if let Some(likeness) = page.likeness(is_same_tab && !wants_pixels).await? {
            let snapshot = page.snapshot(None).await?;
            let mut shown = Shown {
                snapshot: snapshot.excerpt(),
                url: snapshot.url,
                viewport: page.viewport(),
                tree: Value::Null,
                image: None,
            };
            if wants_pixels || likeness.lacks && page.engine() != EngineKind::Light {
                // Text is cleaned when the flow ends, but a picture can lose only what is known by now.
                hider.note_page(page).await;
                let image = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(page.screenshot().await?));
                let name = format!("screenshot {}", hex::encode(Sha256::digest(&image)));
                self.keep(shown.image.insert(name).clone(), image.into());
            } else {
                self.gather(page, &likeness.assets, tracing, &hider.secrets).await?;
                self.bytes += likeness.tree.to_string().len();
                shown.tree = likeness.tree;
            }
            self.screens.push(shown);
        }
        self.last_shown = Some(place);
        Ok(self.screens.len().saturating_sub(1))
    }

    fn keep(&mut self, name: String, content: Arc<str>) {
        let size = content.len();
        self.bytes += self.assets.insert(name, content).map_or(size, |_| 0);
    }

    /// Asks the page only for the assets that no flow of this run has met.
    async fn gather(
        &mut self,
        page: &mut Page,
        names: &[String],
        tracing: &Tracing,
        secrets: &Secrets,
    ) -> Result<(), PageError> {
        let mut unknown = Vec::new();
        for name in names {
            let known = self.assets.get(name).cloned().or_else(|| tracing.assets.lock().unwrap().get(name).cloned());
            match known {
                Some(content) => self.keep(name.clone(), content),
                None => unknown.push(name),
            }
        }
        for (name, content) in if unknown.is_empty() { Default::default() } else { page.assets(&unknown).await? } {
            let content = content.as_str().unwrap_or_default();
            let content: Arc<str> =
                if content.starts_with("data:") { content.into() } else { secrets.redact(content).into() };
            let mut shared = tracing.assets.lock().unwrap();
            if shared.values().map(|content| content.len()).sum::<usize>() > MAX_SHARED_BYTES {
                shared.clear();
            }
            shared.extend(name.starts_with("http").then(|| (name.clone(), content.clone())));
            self.keep(name, content);
        }
        Ok(())
    }
}

impl Run<'_> {
    /// Gives the step's position in the trace. It lets nothing settle, so that tracing changes no step's timing much.
    pub async fn trace_step(&mut self, tracing: &Tracing, end_ms: f64) -> Option<usize> {
        let trace = &mut self.state.trace;
        if trace.steps.len() == MAX_STEPS {
            return None;
        }
        let target = self
            .screen
            .acted_on
            .take()
            .map(|found| found.rect)
            .map(|Rect { x, y, width, height }| [x, y, width, height]);
        let (mut moment, browser) =
            (Moment { end_ms, target, ..Moment::default() }, self.screen.browser_name().to_owned());
        if let Some(page) = self.screen.open_page() {
            let shown = match page.dialog() {
                Some(dialog) => Err(format!("The {dialog} is open.")),
                None if !page.is_showing_a_page() => Err("No page has loaded yet.".into()),
                None if trace.bytes > MAX_SCREEN_BYTES => {
                    Err(format!("This trace has reached its {} MiB.", MAX_SCREEN_BYTES >> 20))
                }
                None => trace
                    .show(page, &browser, tracing, &self.state.scope.hider)
                    .await
                    .map_err(|error| format!("No screen was kept: {error}.")),
            };
            (moment.screen, moment.note) = (shown.as_ref().ok().copied(), shown.err());
            let since = trace.marks.insert(browser.clone(), page.mark()).unwrap_or_default();
            moment.console =
                page.console().iter().filter(|line| line.serial > since).map(ToString::to_string).collect();
            moment.browser = Some(browser);
        }
        trace.steps.push(moment);
        Some(trace.steps.len() - 1)
    }

    /// Writes the trace and the HAR file, without any of the secrets that the whole flow has come to know.
    pub fn write_trace(&mut self) -> Result<[PathBuf; 2], StepError> {
        let Trace { steps, screens, assets, .. } = std::mem::take(&mut self.state.trace);
        let mut entries: Vec<_> = self
            .state
            .client
            .exchanges
            .iter()
            .map(|exchange| har::entry(exchange, "request", "", self.started))
            .collect();
        for (browser, page) in self.screen.pages() {
            page.with_requests(|all| {
                entries.extend(all.iter().map(|request| har::entry(request, &request.kind, browser, self.started)))
            });
        }
        let mut har = har::log(entries);
        let mut trace = json!({ "version": TRACE_VERSION, "steps": steps, "screens": screens });
        let secrets = &self.options.secrets;
        each_string(&mut trace, &mut |text| secrets.learn(text));
        [&mut trace, &mut har]
            .into_iter()
            .for_each(|file| each_string(file, &mut |text| secrets.redact_in_place(text)));
        trace["assets"] = assets.iter().map(|(name, content)| (secrets.redact(name), &**content)).collect();

        let paths = ["trace.json", "requests.har"].map(|name| self.options.output.join(name));
        for (path, content) in paths.iter().zip([trace, har]) {
            output::write(path, content.to_string().as_bytes())?;
        }
        Ok(paths)
    }
}
