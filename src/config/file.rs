//! `config.yaml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::world::Evaluated;
use super::yaml::record::{Check, Record, record};
use super::yaml::shape::{Entries, OneOrList, Several, Shape};
use super::yaml::word::choice;
use super::yaml::{self, Diagnostic, Diagnostics, Form, Late, Node, Reader, Severity, Source, suggest};
use super::{EngineChoice, Env, EnvShape, Variables, Viewport, World, dotenv};
use crate::guard::HostPattern;

choice! {
    pub enum ReportFormat {
        "junit" => Junit,
        "json" => Json,
        "html" => Html,
    }
}

record! {
    /// Paths are already joined to the config's folder.
    #[derive(Default)]
    pub struct Settings {
        ..world: World,
        /// Globs that choose the flows. `*` stays in one folder, `**` descends and `!` excludes.
        "flows" flows: Vec<String> as OneOrList<String>,
        /// Variables for every flow.
        "env" env: Env as EnvShape,
        /// Named sets of variables, chosen with `--env-set`.
        "environments" environments: Entries<String, Env> as Entries<String, EnvShape>,
        /// The set used without `--env-set`.
        "defaultEnvironment" default_environment: Option<String>,
        /// The report that every run writes.
        "report" report: Report = Report::default(),
        /// The model behind the AI commands.
        "ai" ai: Ai = Ai::default(),
        /// The folder for exported tests.
        "exports" exports: Option<PathBuf>,
        /// The app to serve or start for the run. It sets `BASE`.
        "webServer" web_server: Option<WebServer>,
        /// A flow that runs first, such as a login. The others start with its cookies and storage.
        "setup" setup: Option<PathBuf>,
        /// The only hosts that pages and requests may reach, such as `app.corp`, `*.corp` or `10.0.0.0/8`.
        "allowedHosts" allowed_hosts: Option<Late<Vec<HostPattern>>> as Option<Evaluated<Several<OneOrList<HostPattern>>>>,
        /// The browser engine.
        "engine" engine: Option<EngineChoice>,
        /// The size of the window, such as `1280x800`.
        "viewport" viewport: Option<Viewport>,
        /// How long a step waits for its element, in milliseconds.
        "timeout" timeout: Option<Duration>,
        /// Variables to hide in every output, beside those whose names say password, secret, token or key.
        "secrets" secrets: Vec<String> as OneOrList<String>,
        /// Run only flows with one of these tags.
        "includeTags" include_tags: Vec<String> as OneOrList<String>,
        /// Leave out flows with any of these tags.
        "excludeTags" exclude_tags: Vec<String> as OneOrList<String>,
        /// Flows to run first, one after another.
        "executionOrder" execution_order: ExecutionOrder = ExecutionOrder::default(),
        /// The folder for screenshots and recordings.
        "testOutputDir" test_output_dir: Option<PathBuf>,
        /// `android.disableAnimations` is applied, and the rest is ignored.
        "platform" platform: Option<Node>,
        /// Ignored.
        "notifications" notifications: Option<Node>,
        /// Ignored.
        "baselineBranch" baseline_branch: Option<Node>,
        /// Ignored.
        "disableRetries" disable_retries: Option<Node>,
    }

    #[derive(Default)]
    pub struct Report("format") {
        "format" format: Option<ReportFormat>,
        /// The report's file or folder.
        "output" output: Option<PathBuf>,
    }

    #[derive(Default)]
    pub struct Ai {
        "provider" provider: Option<String>,
        /// The base address of an Anthropic or OpenAI-compatible API.
        "endpoint" endpoint: Option<String>,
        "model" model: Option<String>,
        /// Best written as `${NAME}`, for a variable of `.env` or the process. `sk-ant-…` selects Anthropic's API.
        "key" key: Option<String>,
        /// Mask personal data before it reaches the model.
        "privacy" privacy: Option<bool>,
    }

    /// Has either `dir`, or both `command` and `url`.
    pub struct WebServer where Self::check {
        /// A folder to serve on a free loopback port.
        "dir" dir: Option<PathBuf>,
        /// A shell command that starts the app.
        "command" command: Option<String>,
        /// The address that answers once `command` is ready.
        "url" url: Option<String>,
    }

    pub struct ExecutionOrder {
        /// Flow names.
        "flowsOrder" flows_order: Vec<String>,
        /// Whether the rest of `flowsOrder` still runs after one of them fails.
        "continueOnFailure" continue_on_failure: bool = true,
    }
}

impl WebServer {
    fn check(&mut self, _: &mut Reader) -> Check {
        match (&self.dir, &self.command, &self.url) {
            (Some(_), None, None) | (None, Some(_), Some(_)) => Ok(()),
            _ => Err("needs either `dir`, or both `command` and `url`"),
        }
    }
}

impl Default for ExecutionOrder {
    fn default() -> Self {
        Self { flows_order: Vec::new(), continue_on_failure: true }
    }
}

impl Settings {
    /// Whether a file with these documents holds nothing but config keys.
    pub fn describes(documents: &[Node]) -> bool {
        let [document] = documents else { return false };
        document.entries().is_some_and(|entries| entries.iter().all(|(key, _)| Self::has_key(key.key())))
    }

    fn has_key(key: &str) -> bool {
        Self::fields().iter().any(|field| field.keys.contains(&key))
    }

    pub fn stills_animations(&self) -> bool {
        let setting =
            self.platform.as_ref().and_then(|platform| platform.get("android")?.get("disableAnimations")?.text());
        setting.is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }
}

/// The default stands for a project with no config file.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub path: Option<PathBuf>,
    pub settings: Settings,
    pub warnings: Diagnostics,
}

impl Config {
    /// Where `init` puts a project when the working folder holds other things.
    pub const SUBFOLDER: &str = "e2e";

    /// The `explicit` config, or else the one that goes with the first of `paths` that has any.
    pub fn find(explicit: Option<&Path>, paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        let of_path = |path: &PathBuf| if path.is_file() { Self::file_above(path) } else { Self::file_in(path) };
        // A config beside a flow file is that flow's, whatever its faults.
        let beside = || paths.iter().filter(|path| path.is_file()).find_map(|file| Self::file_in(file.parent()?));
        let found = match explicit {
            Some(path) => Some(path.into()),
            None if paths.is_empty() => Self::file_of_project(Path::new("")),
            None => paths.iter().find_map(of_path).or_else(beside),
        };
        found.map_or_else(|| Ok(Self::default()), |path| Self::load(&path))
    }

    /// The config in `folder` or in its [`Self::SUBFOLDER`]. The first gives way if it is another program's.
    pub fn file_of_project(folder: &Path) -> Option<PathBuf> {
        match (Self::file_in(folder), Self::file_in(&folder.join(Self::SUBFOLDER))) {
            (Some(own), Some(below)) if !Self::is_ours(&own) => Some(below),
            (own, below) => own.or(below),
        }
    }

    /// The nearest config on the way from a flow file up to the working folder. Another program's ends the search.
    fn file_above(file: &Path) -> Option<PathBuf> {
        let working_folder = std::env::current_dir().ok()?;
        let is_within =
            |folder: &&Path| !folder.ends_with("..") && working_folder.join(folder).starts_with(&working_folder);
        file.ancestors().skip(1).take_while(is_within).find_map(Self::file_in).filter(|path| Self::is_ours(path))
    }

    /// Many programs name a file `config.yaml`. One with a fault is still airstep's if most of its keys are, since to
    /// pass it over would drop its `secrets` and `allowedHosts` in silence.
    pub fn is_ours(path: &Path) -> bool {
        let Ok(source) = Source::read(path) else { return false };
        // By lines, since the fault may be in the YAML itself.
        let lines = source.text().lines().filter(|line| line.starts_with(char::is_alphabetic));
        let keys = lines.filter_map(|line| Some(line.split_once(':')?.0));
        let (known, unknown): (Vec<_>, Vec<_>) = keys.partition(|key| Settings::has_key(key));
        known.len() > unknown.len().max(1) || Self::parse(source).is_ok_and(|config| config.warnings.0.is_empty())
    }

    pub fn file_in(folder: &Path) -> Option<PathBuf> {
        ["config.yaml", "config.yml"].into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
    }

    pub fn load(path: &Path) -> Result<Self, Diagnostics> {
        Self::parse(Source::read(path)?)
    }

    pub fn parse(source: Source) -> Result<Self, Diagnostics> {
        let source = Arc::new(source);
        let mut reader = Reader::new(&source, Form::Tapstep);
        (reader.templates, reader.key, reader.unknown_keys) = (false, "config", Severity::Warning);
        let settings = match &yaml::parse(&source)?[..] {
            [] => Some(Settings::default()),
            [document] => Settings::read(document, &mut reader),
            [_, second, ..] => reader.error(second.span, "a config is one mapping; remove the `---` above this line"),
        };
        let warnings = reader.diagnostics.clone();
        Ok(Self { path: Some(source.path.clone()), settings: reader.finish(settings)?, warnings })
    }

    /// Empty for the working folder.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// Gathers `.env`, the process's variables, the config's and those of `-e`.
    pub fn variables(&self, env_set: Option<&str>, overrides: Vec<(String, String)>) -> Result<Variables, Diagnostics> {
        let chosen = match env_set.or(self.settings.default_environment.as_deref()) {
            Some(name) => &self.environment(name)?[..],
            None => &[],
        };
        let config = self.settings.env.iter().chain(chosen).map(|(name, value)| (name.clone(), value.text.clone()));
        let dotenv = match [self.folder().join(".env"), ".env".into()].iter().find(|path| path.is_file()) {
            Some(path) => dotenv::parse(&Source::read(path)?)?,
            None => Vec::new(),
        };
        let process =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let secret_names = self.settings.secrets.clone();
        Ok(Variables { dotenv, process: process.collect(), config: config.collect(), overrides, secret_names })
    }

    fn environment(&self, name: &str) -> Result<&Env, Diagnostic> {
        let sets = &self.settings.environments;
        sets.iter().find(|(set, _)| set == name).map(|(_, env)| env).ok_or_else(|| {
            let names: Vec<_> = sets.iter().map(|(set, _)| set.as_str()).collect();
            let help = suggest(name, names.iter().copied()).unwrap_or_else(|| match names[..] {
                [] => "add it under `environments` in config.yaml".into(),
                _ => format!("the config has: {}", names.join(", ")),
            });
            Diagnostic::error(format!("there is no environment named `{name}`")).help(help)
        })
    }
}
