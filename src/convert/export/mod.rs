//! Flows as TypeScript tests. The walk over steps is shared; each target spells the screen's steps its own way.

mod control;
mod extester;
mod keys;
mod literal;
mod locators;
mod origins;
mod playwright;
mod request;
mod surroundings;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) use keys::check_keys;
pub(super) use origins::{Access, accesses};
pub(super) use variables::{SecretNames, names_set_by, written_variables};

use self::literal::{arguments, string};
use self::variables::Variables;
use super::files::Names;
use super::{Attempt, Conversion, ConvertError, File, Gap, cannot, one_line, syntax};
use crate::config::Config;
use crate::config::files::relative;
use crate::flow::{Flow, Late};
use crate::page::files;

/// The parts of the page script that find elements and tell when the page has finished reacting.
const RESOLVER: &str = files![
    "basics", "dom", "engine", "activity", "geometry", "text", "aria", "naming", "resolve", "locator", "exported"
];
/// What the support files have where the config's `timeout` goes.
const DEFAULT_TIMEOUT: &str = "10_000";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Playwright,
    ExTester,
}

pub fn exports_folder(config: &Config) -> PathBuf {
    config.settings.exports.clone().unwrap_or_else(|| config.folder().join("exports"))
}

/// A test for each flow, and the files that they share. `folder` is where they will be.
pub fn export(flows: &[&Flow], config: &Config, target: Target, folder: &Path) -> Result<Conversion, ConvertError> {
    syntax::on_large_stack(|| {
        let (mut conversion, mut secrets, mut needed) =
            (Conversion::default(), SecretNames::default(), BTreeSet::new());
        let mut names = Names::default();
        for flow in flows {
            // By the flow's whole path, so that exporting one flow never takes the file of another.
            let within = relative(config.folder(), flow.source.folder());
            let words = within.iter().map(|word| word.to_string_lossy()).filter(|word| word != ".." && word != "flows");
            let prefix: String = words.map(|word| format!("{word}-")).filter(|_| !within.starts_with("..")).collect();
            let extension = if target == Target::Playwright { ".spec.ts" } else { ".test.ts" };
            let path = names.claim(format!("{prefix}{}", flow.file_stem()).as_ref(), extension);

            let mut write = |earlier: Option<Variables>| {
                let variables = Variables::new(flow, config, std::mem::take(&mut secrets), earlier);
                let mut writer = Writer {
                    target,
                    config,
                    folder,
                    variables,
                    flows: Vec::new(),
                    lines: Vec::new(),
                    depth: 0,
                    gaps: Vec::new(),
                    fixtures: BTreeSet::new(),
                    announced: 0,
                };
                let text = writer.test(flow);
                secrets = std::mem::take(&mut writer.variables.secrets);
                (text, writer.gaps, writer.variables)
            };
            // How a variable is declared depends on all its uses, which the first round finds.
            let (_, _, earlier) = write(None);
            let (text, gaps, variables) = write(Some(earlier));
            conversion.files.push(File { path, text });
            conversion.gaps.extend(gaps);
            needed.extend(variables.needed);
        }
        conversion.gaps = BTreeSet::from_iter(conversion.gaps).into_iter().collect();
        if !needed.is_empty() {
            conversion
                .notes
                .push(format!("the tests read these from the environment: {}", Vec::from_iter(needed).join(", ")));
        }
        let server = "the config's `webServer` is not started by the tests; start the app, and set BASE to its address";
        conversion.notes.extend(config.settings.web_server.iter().map(|_| server.to_owned()).chain(secrets.notes()));
        conversion.files.extend(support_files(target, config));
        conversion
    })
}

fn support_files(target: Target, config: &Config) -> [File; 2] {
    let own = match target {
        Target::Playwright => concat!(
            include_str!("support/playwright.ts"),
            "\n",
            include_str!("support/pace.ts"),
            "\n",
            include_str!("support/surroundings.ts")
        ),
        Target::ExTester => include_str!("support/extester.ts"),
    };
    let timeout =
        config.settings.timeout.map_or(DEFAULT_TIMEOUT.into(), |timeout| timeout.as_millis().max(1).to_string());
    let helpers = own.replacen(DEFAULT_TIMEOUT, &timeout, 1) + "\n" + include_str!("support/values.ts");
    let script = RESOLVER.replace('\\', "\\\\").replace('`', "\\`").replace("${", "\\${");
    let resolver = format!(
        "// The script with which airstep finds elements in a page (MIT OR Apache-2.0). It was generated; do not edit it.\n\n\
         export const resolver = `globalThis.__airstep || (function () {{ 'use strict';\n{script}}})();`;\n"
    );
    [
        File { path: format!("{}.ts", target.module()).into(), text: helpers },
        File { path: "airstep-resolver.ts".into(), text: resolver },
    ]
}

impl Target {
    fn module(self) -> &'static str {
        if self == Self::Playwright { "airstep" } else { "airstep-extester" }
    }
}

/// A value whose text is still as written, with its `${…}`.
pub(super) fn known<T: Clone>(late: &Late<T>) -> Attempt<T> {
    late.as_written().map_or_else(|| cannot("a number, flag, key or file is computed here; write it out"), Ok)
}

struct Writer<'a> {
    target: Target,
    config: &'a Config,
    folder: &'a Path,
    /// The flow, and those that it is calling.
    flows: Vec<&'a Flow>,
    variables: Variables,
    lines: Vec<String>,
    depth: usize,
    gaps: Vec<Gap>,
    fixtures: BTreeSet<&'static str>,
    /// How many of the next steps answer dialogs that Playwright has been told of.
    announced: usize,
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.lines.push("  ".repeat(self.depth) + line.as_ref());
    }

    fn block<T>(&mut self, opening: impl AsRef<str>, closing: &str, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.line(opening);
        self.depth += 1;
        let outcome = inside(self);
        self.depth -= 1;
        self.lines.extend((!closing.is_empty()).then(|| "  ".repeat(self.depth) + closing));
        outcome
    }

    /// The name of a function of the support file, which is then imported.
    fn helper(&mut self, name: &'static str) -> &'static str {
        self.variables.helpers.insert(name);
        name
    }

    fn fixture(&mut self, name: &'static str) -> &'static str {
        self.fixtures.insert(name);
        name
    }

    fn gap(&mut self, path: &Path, line: u32, reason: &str) {
        let gap = Gap { path: path.into(), line, reason: one_line(reason) };
        self.line(format!("// TODO: {}", one_line(&gap.to_string())));
        self.gaps.push(gap);
    }

    fn test(&mut self, flow: &'a Flow) -> String {
        self.depth = if self.target == Target::Playwright { 1 } else { 2 };
        if let (Some(path), Err(reason)) = (&self.config.path, keys::check_config(self.config, self.target)) {
            self.gap(path, 1, &reason.0);
        }
        let mut options = Vec::new();
        if self.target == Target::Playwright {
            match self.origins(flow).and_then(|()| self.place(flow)) {
                Ok(place) => options.extend(place),
                Err(reason) => self.gap(flow.path(), 1, &reason.0),
            }
        }
        self.file(flow);
        let viewport = flow.header.viewport.as_ref().map(known).transpose().unwrap_or_else(|reason| {
            self.gap(flow.path(), 1, &reason.0);
            None
        });
        if self.target == Target::ExTester && viewport.is_some() {
            self.gap(flow.path(), 1, "`viewport` has no counterpart in ExTester");
        }
        let declarations = self.variables.declarations().unwrap_or_else(|reason| {
            self.gap(flow.path(), 1, &reason.0);
            Vec::new()
        });
        let steps = std::mem::take(&mut self.lines);
        // At the top, where no `catch` or `if` can get round it.
        if !self.gaps.is_empty() {
            let (helper, first) = (self.helper("untranslated"), string(&self.gaps[0].to_string()));
            self.line(format!("{helper}({}, {first});", self.gaps.len()));
        }
        declarations.iter().for_each(|line| self.line(line));
        self.lines.extend((!self.lines.is_empty()).then(String::new));
        self.lines.extend(steps);

        let (name, body) = (string(flow.name()), self.lines.join("\n"));
        if self.target == Target::Playwright {
            self.helper("test");
        }
        let imports = format!(
            "import {{ {} }} from './{}';",
            Vec::from_iter(self.variables.helpers.iter().copied()).join(", "),
            self.target.module()
        );
        if self.target == Target::ExTester {
            return format!(
                "{imports}\n\ndescribe({name}, function () {{\n  this.timeout(600_000);\n\n  it('passes', async () => {{\n{body}\n  }});\n}});\n"
            );
        }
        let size = viewport.or(self.config.settings.viewport).unwrap_or_default();
        let size = flow.needs_screen.then(|| format!("{{ width: {}, height: {} }}", size.width, size.height));
        options.insert(0, ("viewport", size));
        options.push(("setsClock", self.variables.helpers.contains("setClock").then(|| "true".to_owned())));
        let options = arguments(&[], options);
        let setup = if options.is_empty() { options } else { format!("test.use({options});\n\n") };
        let tags: Vec<_> =
            flow.header.tags.iter().map(|tag| string(&format!("@{}", tag.trim_start_matches('@')))).collect();
        let details = if tags.is_empty() { String::new() } else { format!("{{ tag: [{}] }}, ", tags.join(", ")) };
        let fixtures = Vec::from_iter(self.fixtures.iter().copied()).join(", ");
        let fixtures = if fixtures.is_empty() { fixtures } else { format!("{{ {fixtures} }}") };
        format!("{imports}\n\n{setup}test({name}, {details}async ({fixtures}) => {{\n{body}\n}});\n")
    }
}
