//! Runs each test with its options, fixtures and hooks, and writes its flow.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use oxc_ast::ast::BindingPattern;

use super::events::Events;
use super::suite::{Body, Fixtures, Group, Test};
use super::value::{Arguments, Value};
use super::{EXTENSIONS, Interpreter};
use crate::config::yaml::{Node, Source};
use crate::convert::files::slug;
use crate::convert::{Attempt, ConvertError, File, Gap, cannot, one_line, yaml};

/// Options that change what a test meets, and that no header key stands for.
#[rustfmt::skip]
const UNMATCHED_OPTIONS: [&str; 16] = [
    "storageState", "clientCertificates", "geolocation", "permissions", "offline", "isMobile", "hasTouch",
    "userAgent", "javaScriptEnabled", "bypassCSP", "contextOptions", "serviceWorkers", "proxy", "reducedMotion",
    "forcedColors", "contrast",
];

#[derive(Default)]
pub struct Running<'a> {
    options: HashMap<String, Value<'a>>,
    /// By position among the test's fixtures.
    fixtures: HashMap<usize, Value<'a>>,
    teardown: Vec<Node>,
    pub events: Events,
    pub is_skipped: bool,
    has_gaps: bool,
    has_page: bool,
    /// From `context.newPage`, in place of the fixture.
    has_own_page: bool,
    pub uses_base: bool,
    pub uses_screen: bool,
    /// Where the flow will be.
    pub folder: PathBuf,
}

impl<'a> Running<'a> {
    pub fn option(&self, name: &str) -> Value<'a> {
        self.options.get(name).cloned().unwrap_or_default()
    }
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn import(mut self, source: Source, within: &Path, out: &Path) -> Result<(), ConvertError> {
        self.read_config(source.folder());
        self.load(&source)?;
        // What was computed while the tests were declared, each flow computes for itself.
        let preamble = std::mem::take(&mut self.steps);
        let name = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = within.join(name.trim_end_matches(".spec").trim_end_matches(".test"));
        let tests = std::mem::take(&mut self.suite.tests);
        for test in &tests {
            let groups = self.suite.lineage(test.group);
            let titles: Vec<_> = groups.iter().filter_map(|group| group.title.as_deref()).collect();
            let stem = if tests.len() == 1 { stem.clone() } else { stem.join(slug(&titles.join(" "))) };
            let (title, origin) = (titles.join(" › "), self.gap_at(test.body.place, ""));
            let folder = out.join(stem.parent().unwrap_or(&stem));
            self.running = Some(Running { folder, ..Running::default() });
            self.steps.clone_from(&preamble);
            let flow = if groups.iter().any(|group| group.is_skipped) { None } else { self.run(test, &groups, &title) };
            match flow {
                Some(flow) => self.add_flow(&stem, &origin, &flow),
                None => self
                    .tally
                    .conversion
                    .notes
                    .push(format!("{origin}`{}` is skipped in Playwright, so it has no flow", one_line(&title))),
            }
        }
        // A group with a gap and no tests may have lost them there.
        let has_test = |group: usize| {
            tests.iter().any(|test| {
                std::iter::successors(Some(test.group), |&at| self.suite.groups[at].parent).any(|at| at == group)
            })
        };
        let groups =
            self.suite.groups.iter().enumerate().filter(|(at, group)| !group.gaps.is_empty() && !has_test(*at));
        let lost: Vec<_> = groups.flat_map(|(_, group)| group.gaps.clone()).collect();
        if let Some(first) = lost.first() {
            let flow = yaml::map([
                ("device", Node::plain("none")),
                ("commands", yaml::list(lost.iter().map(yaml::failing_step))),
            ]);
            self.add_flow(&stem, first, &flow);
        }
        self.tally.gaps.extend(lost);
        Ok(())
    }

    fn add_flow(&mut self, stem: &Path, origin: &Gap, flow: &Node) {
        let from = one_line(&origin.path.file_name().unwrap_or_default().to_string_lossy());
        let text = format!("# From {from}:{}\n{}", origin.line, yaml::print(flow));
        self.tally.conversion.files.push(File { path: self.tally.names.claim(stem, ".flow.yaml"), text });
    }

    /// Takes the options of playwright.config, and of its project for Chromium.
    fn read_config(&mut self, folder: &Path) {
        let Some(path) = self.nearest(folder, &EXTENSIONS.map(|extension| format!("playwright.config.{extension}")))
        else {
            return;
        };
        self.suite.root = path.parent().unwrap_or(&path).into();
        let exports = self.load_file(&path);
        let config = if exports.field("default").is_nullish() { exports } else { exports.field("default") };
        let projects = config.field("projects").items().unwrap_or_default();
        let named = |project: &Value, part: &str| {
            project.field("name").text().is_ok_and(|name| name.to_lowercase().contains(part))
        };
        let others = || projects.iter().filter(|project| !named(project, "setup") && !named(project, "teardown"));
        let project = others()
            .find(|project| named(project, "chrom") && !named(project, "mobile"))
            .or(others().next())
            .cloned()
            .unwrap_or_default();
        // What the config does beside giving options has no bearing on the tests.
        self.suite.group().gaps.clear();
        for options in [config.field("use"), project.field("use")] {
            match options.fields() {
                Ok(fields) => {
                    for (name, value) in fields {
                        let offset = self.files.first().and_then(|file| file.text.find(&name)).unwrap_or_default();
                        self.suite.group().options.push((name, value, (0, offset as u32)));
                    }
                }
                Err(reason) => self.suite.group().gaps.push(Gap {
                    path: path.clone(),
                    line: 1,
                    reason: format!("its options cannot be read: {reason}"),
                }),
            }
        }
        let note = format!("{} starts a server, or has a global setup; see to that in config.yaml", path.display());
        if ["webServer", "globalSetup"].iter().any(|key| !config.field(key).is_nullish())
            && !self.tally.conversion.notes.contains(&note)
        {
            self.tally.conversion.notes.push(note);
        }
    }

    pub(super) fn running(&mut self) -> Attempt<&mut Running<'a>> {
        self.running.as_mut().map_or_else(|| cannot("this stands outside a test"), Ok)
    }

    /// `context.newPage`, in a test that has no other page.
    pub(super) fn first_page(&mut self) -> Attempt<Value<'a>> {
        let running = self.running()?;
        if running.has_page || std::mem::replace(&mut running.has_own_page, true) {
            return cannot("a second page has no counterpart");
        }
        Ok(Value::api("page"))
    }

    pub(super) fn note_gap(&mut self, gap: Gap) {
        if let Some(running) = self.running.as_mut().filter(|running| !running.is_skipped) {
            running.has_gaps = true;
            self.tally.gaps.insert(gap);
        }
    }

    fn attempt<T>(&mut self, place: (usize, u32), work: impl FnOnce(&mut Self) -> Attempt<T>) -> Option<T> {
        self.place = place;
        work(self).map_err(|reason| self.fail(self.gap_at(place, &reason.0))).ok()
    }

    fn fail(&mut self, gap: Gap) {
        self.steps.push(yaml::failing_step(&gap));
        self.note_gap(gap);
    }

    /// `None` if it skips itself.
    fn run(&mut self, test: &Test<'a>, groups: &[Group<'a>], title: &str) -> Option<Node> {
        groups.iter().flat_map(|group| group.gaps.clone()).for_each(|gap| self.fail(gap));
        let options: indexmap::IndexMap<_, _> = groups
            .iter()
            .flat_map(|group| &group.options)
            .map(|(name, value, place)| (name, (value, *place)))
            .collect();
        let (mut viewport, mut world) = ("1280x720".to_owned(), Vec::new());
        for (name, (value, place)) in options {
            self.running.as_mut()?.options.insert(name.clone(), value.clone());
            let is_plain = value.is_nullish()
                || matches!(
                    (name.as_str(), value),
                    ("javaScriptEnabled", Value::Bool(true))
                        | ("offline" | "isMobile" | "hasTouch" | "bypassCSP", Value::Bool(false))
                )
                || value.text().is_ok_and(|text| text == "en-US");
            self.attempt(place, |interpreter| match name.as_str() {
                _ if is_plain => Ok(()),
                name if matches!(value, Value::Function(_)) => {
                    cannot(format!("`test.use` replaces the fixture `{name}`; do that in `test.extend`"))
                }
                "viewport" => {
                    viewport = format!("{}x{}", value.field("width").text()?, value.field("height").text()?);
                    Ok(())
                }
                "locale" => value.scalar().map(|locale| world.push(("locale", Some(locale)))),
                "timezoneId" => value.scalar().map(|zone| world.push(("timeZone", Some(zone)))),
                "httpCredentials" => interpreter.origins(value).map(|origins| world.push(("origins", Some(origins)))),
                "colorScheme" => interpreter.set_scheme(value),
                name if UNMATCHED_OPTIONS.contains(&name) => cannot(format!("the option `{name}` has no counterpart")),
                _ => Ok(()),
            });
        }
        let is_automatic = |(_, (_, definition)): &(usize, &(String, Value<'a>))| {
            let is_auto = |how: &Value| how.field("auto").truth().unwrap_or(true);
            // One that cannot be read may be, and may hold checks.
            matches!(definition, Value::Unknown(_))
                || definition.items().is_ok_and(|parts| parts.get(1).is_some_and(is_auto))
        };
        for (at, (name, _)) in test.fixtures.iter().enumerate().filter(is_automatic) {
            self.attempt(test.body.place, |interpreter| match interpreter.fixture(name, &test.fixtures, at + 1)? {
                Value::Unknown(reason) => cannot(format!("the fixture `{name}` may run in every test: {reason}")),
                _ => Ok(()),
            });
        }
        let hooks = |name: &'static str| {
            groups.iter().flat_map(|group| &group.hooks).filter(move |(hook, _)| hook == name).map(|(_, body)| body)
        };
        for body in hooks("beforeAll").chain(hooks("beforeEach")).chain([&test.body]) {
            self.run_body(body, &test.fixtures);
        }
        let commands = std::mem::take(&mut self.steps);
        for name in ["afterEach", "afterAll"] {
            let inner_first = groups.iter().rev().flat_map(|group| &group.hooks).filter(|(hook, _)| hook == name);
            inner_first.for_each(|(_, body)| self.run_body(body, &test.fixtures));
        }
        let base = self.attempt(test.body.place, Self::base_parameter).flatten();
        let running = self.running.take().filter(|running| !running.is_skipped)?;
        let after = [std::mem::take(&mut self.steps), running.teardown].concat();
        self.tally.whole_flows += usize::from(!running.has_gaps);

        // A flow needs a step, and a test that does nothing passes.
        let commands =
            if commands.is_empty() { vec![yaml::map([("assertTrue", Node::plain(true))])] } else { commands };
        let tags: Vec<_> = groups.iter().flat_map(|group| &group.tags).map(|tag| yaml::text(tag)).collect();
        let entries = [
            ("name", Some(yaml::text(title)).filter(|_| !title.is_empty())),
            ("tags", (!tags.is_empty()).then(|| yaml::list(tags))),
            ("params", base.clone().map(|base| yaml::map([("BASE", base)]))),
            ("appId", base.filter(|_| running.uses_screen).map(|_| Node::quoted("${BASE}"))),
            ("viewport", running.uses_screen.then(|| Node::plain(viewport))),
            ("device", (!running.uses_screen).then(|| Node::plain("none"))),
        ];
        let steps =
            [("commands", Some(yaml::list(commands))), ("after", (!after.is_empty()).then(|| yaml::list(after)))];
        Some(yaml::map(entries.into_iter().chain(world).chain(steps).filter_map(|(key, value)| Some((key, value?)))))
    }

    /// `httpCredentials`. Without an `origin` they are for that of `baseURL`.
    fn origins(&mut self, credentials: &Value<'a>) -> Attempt<Node> {
        let origin = credentials.options(&["username", "password", "origin", "send"])?.field("origin");
        self.running()?.uses_base |= origin.is_nullish();
        let origin = if origin.is_nullish() { "${BASE}".into() } else { origin.template()? };
        let login = [
            ("username", credentials.field("username").scalar()?),
            ("password", credentials.field("password").scalar()?),
        ];
        Ok(yaml::map([(origin.as_str(), yaml::map([("basicAuth", yaml::map(login))]))]))
    }

    /// `baseURL` becomes the parameter `BASE`, so that `-e` and `webServer` can set it.
    fn base_parameter(&mut self) -> Attempt<Option<Node>> {
        let running = self.running()?;
        Ok(match running.option("baseURL") {
            _ if !running.uses_base => None,
            Value::Text(address) => Some(yaml::map([("default", yaml::text(address.trim_end_matches('/')))])),
            late @ Value::Late { .. } => Some(yaml::map([("default", late.scalar()?)])),
            _ => {
                Some(yaml::map([("required", Node::plain(true)), ("description", yaml::text("Playwright's baseURL"))]))
            }
        })
    }

    fn run_body(&mut self, body: &Body<'a>, fixtures: &Fixtures<'a>) {
        if self.running.as_ref().is_some_and(|running| !running.is_skipped) {
            self.attempt(body.place, |interpreter| interpreter.call_with_fixtures(&body.function, fixtures));
        }
    }

    pub(super) fn call_with_fixtures(&mut self, function: &Value<'a>, fixtures: &Fixtures<'a>) -> Attempt<Value<'a>> {
        let wanted = self.fixtures_for(function, fixtures, None)?;
        self.call(function, Arguments(&[wanted, Value::api("testInfo")]))
    }

    /// What the function's first parameter names. A fixture that names itself gets the one that it replaces.
    fn fixtures_for(
        &mut self,
        function: &Value<'a>,
        fixtures: &Fixtures<'a>,
        own: Option<usize>,
    ) -> Attempt<Value<'a>> {
        let Value::Function(closure) = function else { return function.not("a function") };
        let mut wanted = Vec::new();
        if let Some(BindingPattern::ObjectPattern(pattern)) = closure.params.items.first().map(|param| &param.pattern) {
            for name in pattern.properties.iter().filter_map(|property| property.key.static_name()) {
                let below = own.filter(|&own| fixtures[own].0 == name).unwrap_or(fixtures.len());
                wanted
                    .push((name.to_string(), self.deeper(|interpreter| interpreter.fixture(&name, fixtures, below))?));
            }
        }
        Ok(Value::object(wanted))
    }

    fn fixture(&mut self, name: &str, fixtures: &Fixtures<'a>, below: usize) -> Attempt<Value<'a>> {
        let position = fixtures[..below].iter().rposition(|(own, _)| own == name);
        if let Some(running) = &self.running {
            let known = position
                .and_then(|at| running.fixtures.get(&at))
                .or(running.options.get(name).filter(|_| name != "browserName"));
            if let Some(known) = known.filter(|known| !matches!(known, Value::Function(_))) {
                return Ok(known.clone());
            }
        }
        let Some(at) = position else {
            return Ok(match name {
                "browserName" => Value::Text("chromium".into()),
                "isMobile" => Value::Bool(false),
                "page" if self.running.as_ref().is_some_and(|running| running.has_own_page) => {
                    Value::Unknown("a second page has no counterpart".into())
                }
                "page" => {
                    self.running()?.has_page = true;
                    Value::api(name)
                }
                "baseURL" => {
                    self.running()?.uses_base = true;
                    Value::late("BASE".into())
                }
                _ => Value::api(name),
            });
        };
        let definition = match fixtures[at].1.items().as_deref() {
            Ok([definition, how])
                if ["auto", "option", "scope", "timeout", "box"].iter().any(|key| !how.field(key).is_nullish()) =>
            {
                definition.clone()
            }
            _ => fixtures[at].1.clone(),
        };
        if !matches!(definition, Value::Function(_)) {
            return Ok(definition);
        }
        let (wanted, kept) = (self.fixtures_for(&definition, fixtures, Some(at))?, Rc::default());
        self.call(&definition, Arguments(&[wanted, Value::Use(Rc::clone(&kept)), Value::api("testInfo")]))?;
        let (value, before) =
            kept.take().unwrap_or((Value::Unknown(format!("the fixture `{name}` was not translated")), usize::MAX));
        let teardown = self.steps.split_off(before.min(self.steps.len()));
        let running = self.running()?;
        running.teardown.splice(..0, teardown);
        running.fixtures.insert(at, value.clone());
        Ok(value)
    }
}
