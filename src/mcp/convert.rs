//! The tools that move tests in and out.

use std::path::{Path, PathBuf};

use super::ToolError;
use super::arguments::bad;
use super::flow::Loaded;
use super::reply::Answer;
use super::server::Call;
use crate::config::yaml::Source;
use crate::convert::{self, Conversion, ConvertError, Specs, Target, curl};
use crate::flow::Loader;

impl Call<'_> {
    pub fn convert_curl(&self) -> Answer {
        let source = Source::new("curl".as_ref(), &self.arguments.required("curl")?).map_err(ConvertError::from)?;
        self.deliver(&curl::to_steps(&source, &self.workspace.options.fence)?, None)
    }

    pub fn request_to_curl(&self) -> Answer {
        let (flow, config) = match self.arguments.yaml("step")? {
            Some(step) => {
                let mut loader = Loader::new(self.workspace.options.fence.clone());
                let flow = loader.load_text("step".as_ref(), &curl::as_flow(&step));
                (loader.finish(flow)?, self.workspace.config_for(None)?)
            }
            None => self.load().map(|Loaded { flow, config, .. }| (flow, config))?,
        };
        self.deliver(&curl::from_flow(&flow, &config)?, None)
    }

    pub fn import_playwright(&self) -> Answer {
        let [path, out] =
            [self.arguments.text("path")?, self.arguments.text("out")?].map(|text| text.map(PathBuf::from));
        let source = self.arguments.text("source")?;
        let specs = match (&path, &source) {
            (path, Some(text)) => Specs::Text(path.as_deref().unwrap_or("source.spec.ts".as_ref()), text),
            (Some(_), None) => Specs::Paths(path.as_slice()),
            (None, None) => return Err(bad("name a spec file or folder in `path`, or give its text in `source`")),
        };
        self.deliver(&convert::import_playwright(specs, out.as_deref(), &self.workspace.options.fence)?, out.as_deref())
    }

    pub fn export(&self, target: Target) -> Answer {
        let Loaded { flow, config, .. } = self.load()?;
        let folder = self.arguments.text("out")?.map_or_else(|| convert::exports_folder(&config), PathBuf::from);
        self.deliver(&convert::export(&[&flow], &config, target, &folder)?, Some(&folder))
    }

    /// A result with gaps is an error, though it is written too.
    fn deliver(&self, conversion: &Conversion, folder: Option<&Path>) -> Answer {
        let text = match folder {
            Some(folder) => {
                let overwrite = self.arguments.flag("overwrite")?.unwrap_or_default();
                conversion.write(folder, overwrite, &self.workspace.options.fence)? + &conversion.account()
            }
            // As comments, so that the whole reply can be pasted.
            None => conversion.account().lines().fold(conversion.text(), |text, line| format!("{text}# {line}\n")),
        };
        if conversion.gaps.is_empty() { Ok(text.into()) } else { Err(ToolError::Verdict(text)) }
    }
}

impl From<ConvertError> for ToolError {
    fn from(error: ConvertError) -> Self {
        Self::Argument(error.to_string())
    }
}
