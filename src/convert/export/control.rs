//! The steps that need no screen: blocks, conditions and scripts.

use std::path::{Path, PathBuf};

use super::keys::{check_condition, check_header, check_keys};
use super::literal::string;
use super::variables::codes_in;
use super::{Target, Writer, known};
use crate::config::Env;
use crate::config::yaml::Source;
use crate::config::yaml::template;
use crate::convert::{Attempt, cannot, one_line};
use crate::flow::{AssertTrue, Command, Condition, Flow, Form, Late, Pair, Platform, Script, Step};

/// Called flows are written out at each call, so their size multiplies.
const MAX_LINES: usize = 100_000;
const MAESTRO_CONDITION_WAIT: &str = ", 7000";

impl<'a> Writer<'a> {
    /// The hooks and commands.
    pub(super) fn file(&mut self, flow: &'a Flow) {
        self.flows.push(flow);
        if let Err(reason) = check_header(&flow.header, self.target, self.flows.len() > 1) {
            self.gap(flow.path(), 1, &format!("in the header, {reason}"));
        }
        let main = |writer: &mut Self| {
            writer.steps(&flow.header.before);
            writer.steps(&flow.steps);
        };
        if flow.header.after.is_empty() {
            main(self);
        } else {
            self.block("try {", "", main);
            self.block("} finally {", "}", |writer| writer.steps(&flow.header.after));
        }
        self.flows.pop();
    }

    fn steps(&mut self, steps: &[Step]) {
        for (at, step) in steps.iter().enumerate() {
            if self.target == Target::Playwright && self.lines.len() <= MAX_LINES {
                self.announce(&steps[at..]);
            }
            self.step(step);
        }
    }

    fn step(&mut self, step: &Step) {
        let start = self.lines.len();
        if start > MAX_LINES {
            if self.gaps.is_empty() {
                self.gap(&step.source.path, step.span.line, &format!("the test is longer than {MAX_LINES} lines"));
            }
            return;
        }
        if let Some(label) = step.label.as_ref().and_then(Late::ready).filter(|_| step.name != "runFlow") {
            self.line(format!("// {}", one_line(label)));
        }
        let written = check_keys(step).and(known(&step.optional)).and_then(|is_optional| {
            if !is_optional {
                return self.command(step);
            }
            let written = self.block("try {", "", |writer| writer.command(step));
            self.block("} catch (error) {", "}", |writer| {
                writer.line("console.warn(`An optional step failed: ${error}`);")
            });
            written
        });
        if let Err(reason) = written {
            self.lines.truncate(start);
            self.gap(&step.source.path, step.span.line, &format!("{}: {reason}", step.name));
        }
    }

    fn command(&mut self, step: &Step) -> Attempt<()> {
        if self.target == Target::Playwright && self.surroundings(step)? {
            return Ok(());
        }
        let command = known(&step.command)?;
        let test = match command.uses().condition.map(|condition| self.condition(condition, step.form)).transpose()? {
            Some(None) => {
                self.line(format!("// Left out: a {} for another platform.", step.name));
                return Ok(());
            }
            test => test.flatten().filter(|test| !test.is_empty()),
        };
        if let Command::Repeat(repeat) = &command {
            let opening = match (repeat.times.as_ref().map(known).transpose()?, test) {
                (Some(times), Some(test)) => format!("for (let round = 0; round < {times} && {test}; round++) {{"),
                (Some(times), None) => format!("for (let round = 0; round < {times}; round++) {{"),
                (None, test) => format!("while ({}) {{", test.as_deref().unwrap_or("true")),
            };
            self.block(opening, "}", |writer| writer.steps(&repeat.commands));
            return Ok(());
        }
        match test {
            Some(test) => self.block(format!("if ({test}) {{"), "}", |writer| writer.perform(&command, step)),
            None => self.perform(&command, step),
        }
    }

    fn perform(&mut self, command: &Command, step: &Step) -> Attempt<()> {
        match command {
            Command::RunFlow(run) => {
                let title = step.label.as_ref().and_then(Late::ready).map(String::as_str);
                let title =
                    title.or(self.called(&run.file)?.map(Flow::name)).filter(|_| self.target == Target::Playwright);
                let (opening, closing) = match title {
                    Some(title) => (format!("await test.step({}, async () => {{", string(title)), "});"),
                    None if run.file.is_none() && run.env.is_empty() => {
                        return self.group(&None, &run.commands, &run.env, step);
                    }
                    None => ("{".into(), "}"),
                };
                self.block(opening, closing, |writer| writer.group(&run.file, &run.commands, &run.env, step))
            }
            Command::Retry(retry) => {
                let most = known(&retry.max_retries)?.min(if step.form == Form::Maestro { 3 } else { u32::MAX });
                let opening = format!("await {}({most}, async () => {{", self.helper("withRetries"));
                self.block(opening, "});", |writer| writer.group(&retry.file, &retry.commands, &retry.env, step))
            }
            Command::RunScript(run) => {
                let source = Source::read(&known(&run.file)?).or_else(|error| cannot(error.to_string()))?;
                let given: Vec<_> = given(&run.env, &step.source.path).collect();
                self.block("{", "}", |writer| writer.with_variables(&given, |writer| writer.script(source.text())))
            }
            Command::EvalScript(eval) => codes(&eval.script).into_iter().try_for_each(|code| self.script(code)),
            Command::AssertTrue(assertion) => self.assert_true(assertion),
            Command::SetClipboard(set) => {
                let (holder, text) =
                    (self.variables.expression("maestro.copiedText")?, self.variables.text(&set.text)?);
                self.line(format!("{holder} = {text};"));
                Ok(())
            }
            Command::Request(request) if self.target == Target::Playwright => self.request(request),
            _ => {
                let timeout = self.timeout(step)?;
                match self.target {
                    Target::Playwright => self.in_playwright(command, step.form, timeout),
                    Target::ExTester => self.in_extester(command, step.form, timeout),
                }
            }
        }
    }

    pub(super) fn timeout(&self, step: &Step) -> Attempt<Option<String>> {
        Ok(step.timeout.as_ref().map(known).transpose()?.map(|wait| wait.as_millis().max(1).to_string()))
    }

    fn called(&self, file: &Option<Late<PathBuf>>) -> Attempt<Option<&'a Flow>> {
        let Some(file) = file else { return Ok(None) };
        match self.flows.last().and_then(|&flow| flow.called.get(file.ready()?)) {
            Some(flow) => Ok(Some(flow)),
            None => cannot("the file's name is computed"),
        }
    }

    fn group(&mut self, file: &Option<Late<PathBuf>>, steps: &[Step], env: &Env, step: &Step) -> Attempt<()> {
        let mut all: Vec<_> = given(env, &step.source.path).collect();
        let Some(flow) = self.called(file)? else {
            return self.with_variables(&all, |writer| {
                writer.steps(steps);
                Ok(())
            });
        };
        if flow.header.viewport.is_some() {
            return cannot("the called flow has a `viewport` of its own");
        }
        for own in given(&flow.header.env, flow.path()) {
            if flow.form == Form::Maestro {
                all.retain(|(name, ..)| *name != own.0);
            }
            all.extend(all.iter().all(|(name, ..)| *name != own.0).then_some(own));
        }
        let defaults = flow
            .header
            .params
            .iter()
            .filter_map(|(name, param)| Some((&**name, &*param.default.as_ref()?.text, true, flow.path())));
        let defaults: Vec<_> = defaults
            .filter(|(name, ..)| !self.variables.is_defined(name) && all.iter().all(|(set, ..)| set != name))
            .collect();
        self.with_variables(&[defaults, all].concat(), |writer| {
            writer.file(flow);
            Ok(())
        })
    }

    fn with_variables(
        &mut self,
        given: &[(&str, &str, bool, &Path)],
        inside: impl FnOnce(&mut Self) -> Attempt<()>,
    ) -> Attempt<()> {
        let outer = self.variables.scoped.len();
        let written = self.variables.enter(given).and_then(|lines| {
            lines.iter().for_each(|line| self.line(line));
            inside(self)
        });
        self.variables.scoped.truncate(outer);
        written
    }

    fn script(&mut self, code: &str) -> Attempt<()> {
        let code = self.variables.statements(code)?;
        if code.starts_with("output.") && !code.contains(['\n', ';']) {
            self.line(format!("{code};"));
        } else {
            // Not indented line by line, which would change its template literals.
            self.block("{", "}", |writer| writer.line(code));
        }
        Ok(())
    }

    fn truth(&mut self, script: &Script) -> Attempt<String> {
        let value = match (script, &codes(script)[..]) {
            (Script::Code(code), _) => self.variables.expression(code)?,
            (Script::Template(text), [code]) if template::split(text.trim()).len() == 1 => {
                self.variables.expression(code)?
            }
            (Script::Template(text), _) => self.variables.text(text)?,
        };
        Ok(format!("{}({value})", self.helper("isTrue")))
    }

    /// `None` if it never holds on the web, and empty if it always does.
    fn condition(&mut self, condition: &Condition, form: Form) -> Attempt<Option<String>> {
        check_condition(condition)?;
        if condition.platform.as_ref().map(known).transpose()?.is_some_and(|platform| platform != Platform::Web) {
            return Ok(None);
        }
        let mut tests = Vec::from_iter(condition.script.as_ref().map(|script| self.truth(script)).transpose()?);
        for (selector, helper) in [(&condition.visible, "isShown"), (&condition.not_visible, "isGone")] {
            let Some(selector) = selector.as_ref().map(known).transpose()? else { continue };
            let target = match self.target {
                Target::Playwright => self.found(&selector, form)?,
                Target::ExTester => self.query(&selector, form)?,
            };
            let wait = if form == Form::Maestro { MAESTRO_CONDITION_WAIT } else { "" };
            tests.push(format!("await {}({target}{wait})", self.helper(helper)));
        }
        Ok(Some(tests.join(" && ")))
    }

    fn assert_true(&mut self, AssertTrue { condition, equals, contains }: &AssertTrue) -> Attempt<()> {
        let mut checks = Vec::new();
        if let Some(script) = condition {
            checks.push((self.truth(script)?, "true".to_owned(), false));
        }
        for (pair, is_part) in [(equals, false), (contains, true)] {
            if let Some(Pair(actual, expected)) = pair.as_ref().map(known).transpose()? {
                checks.push((self.variables.text(&actual)?, self.variables.text(&expected)?, is_part));
            }
        }
        for (actual, expected, is_part) in checks {
            let line = match (self.target, is_part) {
                (Target::Playwright, false) => format!("{}({actual}).toBe({expected});", self.helper("expect")),
                (Target::Playwright, true) => format!("{}({actual}).toContain({expected});", self.helper("expect")),
                (Target::ExTester, false) => format!("{}({actual}, {expected});", self.helper("assertEqual")),
                (Target::ExTester, true) => format!("{}({actual}, {expected});", self.helper("assertContains")),
            };
            self.line(line);
        }
        Ok(())
    }

    /// What the step types, if it is one that does.
    pub(super) fn typed(&mut self, command: &Command) -> Attempt<Option<String>> {
        let mut random = |alphabet: &str, length: u32| format!("{}('{alphabet}', {length})", self.helper("randomText"));
        Ok(Some(match command {
            Command::InputRandomText(text) => random("abcdefghijklmnopqrstuvwxyz", text.length),
            Command::InputRandomNumber(number) => random("123456789", number.length),
            Command::InputRandomEmail => format!("{} + '@example.com'", random("abcdefghijklmnopqrstuvwxyz", 10)),
            Command::InputText(input) => self.variables.text(&input.text)?,
            Command::PasteText => self.variables.text("${maestro.copiedText}")?,
            _ => return Ok(None),
        }))
    }

    /// Stores what `copyText` read.
    pub(super) fn copy(&mut self, into: Option<&str>, text: &str) -> Attempt<()> {
        let mut holders = Vec::from_iter(into.map(|name| self.variables.store(name)).transpose()?.map(str::to_owned));
        if into.is_none() || self.variables.is_read_by_code("maestro") {
            holders.push(self.variables.expression("maestro.copiedText")?);
        }
        self.line(format!("{} = {text};", holders.join(" = ")));
        Ok(())
    }
}

fn given<'e>(env: &'e Env, file: &'e Path) -> impl Iterator<Item = (&'e str, &'e str, bool, &'e Path)> {
    env.iter().map(move |(name, value)| (name.as_str(), value.text.as_str(), false, file))
}

/// The parts of a script that run.
fn codes(script: &Script) -> Vec<&str> {
    match script {
        Script::Code(code) => vec![code],
        Script::Template(text) => codes_in(text).collect(),
    }
}
