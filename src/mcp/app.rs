//! The project's app, which is started when a call is about to reach it.

use super::{ToolError, Workspace};
use crate::config::Config;
use crate::session::live::LiveError;
use crate::suite::{Server, ServerError};

impl Workspace {
    /// The address of the project's app. One that a command starts may not be running yet.
    pub(super) async fn base(&self) -> Option<String> {
        match &self.config.settings.web_server.as_ref()?.url {
            Some(url) => Some(url.trim_end_matches('/').into()),
            None => self.serve(&self.config).await.ok()?,
        }
    }

    /// Completes an address that starts with `${BASE}`, or with `/` when no page is open, and starts the app behind it.
    pub async fn address(&self, written: &str, has_page: bool) -> Result<String, ToolError> {
        let Some(base) = self.base().await else {
            return if written.starts_with('/') && !has_page {
                Err(LiveError::failed(format!(
                    "`{written}` has no host; give a whole address, such as http://localhost:3000{written}"
                ))
                .into())
            } else {
                Ok(written.into())
            };
        };
        let path = written.strip_prefix("${BASE}").or(Some(written).filter(|path| path.starts_with('/') && !has_page));
        let address = path.map_or(written.into(), |path| format!("{base}{path}"));
        if address.starts_with(&base) {
            self.serve(&self.config).await?;
        }
        Ok(address)
    }

    /// Starts the project's app if the step may be about to reach it.
    pub async fn serve_for(&self, step: &crate::flow::Step) -> Result<(), ToolError> {
        let Some(base) =
            self.base().await.filter(|_| matches!(step.name, "launchApp" | "openLink" | "request" | "runFlow"))
        else {
            return Ok(());
        };
        let line = step.to_string();
        if step.name == "runFlow" || line.contains("${") || line.contains(&base) {
            self.serve(&self.config).await?;
        }
        Ok(())
    }

    /// Starts the config's `webServer` unless it runs already, and gives its address.
    pub(super) async fn serve(&self, config: &Config) -> Result<Option<String>, ToolError> {
        let Some(wanted) = &config.settings.web_server else { return Ok(None) };
        let mut servers = self.servers.lock().await;
        if let Some(server) = servers.iter().find(|server| server.serves(wanted)) {
            return Ok(Some(server.base.clone()));
        }
        wanted.dir.iter().try_for_each(|folder| self.options.fence.check(folder))?;
        match Server::start(wanted, config.folder(), &self.options.network).await {
            Ok(server) => {
                let base = server.base.clone();
                servers.push(server);
                Ok(Some(base))
            }
            // Whoever works on an app has it running.
            Err(ServerError::Taken(url)) => Ok(Some(url.as_str().trim_end_matches('/').into())),
            Err(error) => Err(error.into()),
        }
    }
}
