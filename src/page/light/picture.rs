//! Screenshots: Servo draws a copy of the document, with its form state and without its scripts.

use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::config::{EngineChoice, EngineKind};
use crate::page::scripts::files;
use crate::page::{Page, PageError, StorageState};
use crate::secrets::Secrets;

/// How long the copy's style sheets, images and fonts may take.
const LOAD_PATIENCE: Duration = Duration::from_secs(3);

impl Page {
    /// Boxed, since it ends in another page's `screenshot`.
    pub(in crate::page) fn light_screenshot(
        &mut self,
        whole: bool,
        secrets: Secrets,
    ) -> BoxFuture<'_, Result<Vec<u8>, PageError>> {
        Box::pin(self.draw_copy(whole, secrets))
    }

    async fn draw_copy(&mut self, whole: bool, secrets: Secrets) -> Result<Vec<u8>, PageError> {
        let servo = EngineChoice::Named(EngineKind::Servo);
        let routes = Default::default();
        let opening =
            Self::open(self.context.browsers(), servo, &self.profile, &routes, self.viewport(), self.patience).await;
        let mut easel = opening.map_err(|error| {
            PageError::Failed(format!("the light engine draws no pixels, so a screenshot needs Servo: {error}"))
        })?;
        easel.secrets = secrets;
        let drawing = async {
            let copy: Value = self.call_late_in(None, files!["light/copy"], "copy", json!({})).await?;
            // The page's images may be for signed-in users alone.
            let cookies = self.cookies().await?;
            easel.restore(StorageState { cookies, origins: Vec::new() }).await?;
            let dark = self.settings().dark;
            easel.configure(|settings| settings.dark = dark).await?;
            let args = json!({ "copy": copy, "budget": LOAD_PATIENCE.as_millis() });
            easel.call_late_in::<()>(None, files!["light/replica"], "replicate", args).await?;
            if whole { easel.screenshot_whole().await } else { easel.screenshot().await }
        };
        let png = drawing.await;
        easel.close().await;
        png
    }
}
