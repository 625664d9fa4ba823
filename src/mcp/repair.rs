//! The tools that mend flows.

use std::path::{Path, PathBuf};

use super::ToolError;
use super::arguments::bad;
use super::reply::Answer;
use super::server::Call;
use crate::repair::{self, Operation, Patch, Subject, Verdict};
use crate::session::Options;
use crate::session::live::Target;

impl Call<'_> {
    pub async fn suggest(&self) -> Answer {
        let element = self.arguments.reference("ref")?.map(|reference| Ok(Target::Ref(reference).into()));
        let subject = element.or(self.arguments.yaml("selector")?.as_deref().map(Subject::parse)).transpose()?;
        let suggestions = match (subject, self.arguments.text("path")?.map(PathBuf::from)) {
            (Some(subject), None) => repair::suggest_on_screen(&mut *self.screen().await?, &subject).await?,
            (None, Some(path)) => {
                let options = self.options_for(&path).await?;
                repair::suggest_for_flow(&path, &options, &mut |title| self.tell(title)).await?
            }
            _ => return Err(bad("give one of `ref`, `selector` (a step or a selector) and `path` (a flow file)")),
        };
        let text = suggestions.to_string();
        if suggestions.is_empty() { Err(ToolError::Verdict(text)) } else { Ok(text.into()) }
    }

    pub fn patch_flow(&self) -> Answer {
        let path = PathBuf::from(self.arguments.required("path")?);
        let patch = Patch {
            operation: self.arguments.choice("op", &Operation::NAMES)?.unwrap_or(Operation::Replace),
            at: self.arguments.required("at")?,
            steps: self.arguments.yaml("step")?,
            was: self.arguments.yaml("was")?,
        };
        let write = !self.arguments.flag("dryRun")?.unwrap_or_default();
        let Options { fence, secrets, .. } = &self.workspace.options;
        Ok(repair::patch_flow(&path, &patch, write, fence, secrets)?.to_string().into())
    }

    pub async fn heal(&self) -> Answer {
        let path = PathBuf::from(self.arguments.required("path")?);
        let write = self.arguments.flag("write")?.unwrap_or_default();
        let options = self.options_for(&path).await?;
        let healing = repair::heal(&path, &options, write, &mut |title| self.tell(title)).await?;
        match healing.verdict {
            Verdict::Healed if !write => Ok(format!("{healing}\nnext: call again with write: true").into()),
            Verdict::Healed | Verdict::Passing => Ok(healing.to_string().into()),
            _ => Err(ToolError::Verdict(healing.to_string())),
        }
    }

    async fn options_for(&self, flow: &Path) -> Result<Options, ToolError> {
        self.workspace.options.fence.check(flow)?;
        let config = self.workspace.config_for(Some(flow))?;
        let options = self.workspace.options_for(&config, self.variables(&config).await?, &self.cancel);
        self.workspace.equip(options, &config, flow).await
    }

    fn tell(&self, step: &str) {
        self.progress.send_replace(step.into());
    }
}
