//! `test` and its members, as a spec file declares its tests.

use std::path::PathBuf;
use std::rc::Rc;

use super::Interpreter;
use super::value::{Arguments, Value};
use crate::convert::{Attempt, Gap, cannot, yaml};

pub type Fixtures<'a> = Rc<Vec<(String, Value<'a>)>>;

/// A function of the spec file that takes fixtures.
#[derive(Clone)]
pub struct Body<'a> {
    pub function: Value<'a>,
    pub place: (usize, u32),
}

/// The file, or a `describe`.
#[derive(Clone, Default)]
pub struct Group<'a> {
    pub parent: Option<usize>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub is_skipped: bool,
    /// From `test.use`, with the place of that.
    pub options: Vec<(String, Value<'a>, (usize, u32))>,
    /// By the name of the hook.
    pub hooks: Vec<(String, Body<'a>)>,
    /// Each fails every test of the group.
    pub gaps: Vec<Gap>,
}

pub struct Test<'a> {
    /// A group of its own, with its title.
    pub group: usize,
    pub body: Body<'a>,
    pub fixtures: Fixtures<'a>,
}

pub struct Suite<'a> {
    pub groups: Vec<Group<'a>>,
    pub tests: Vec<Test<'a>>,
    current: usize,
    /// The folder of playwright.config, from which Playwright is run.
    pub root: PathBuf,
}

impl<'a> Suite<'a> {
    pub fn new() -> Self {
        Self { groups: vec![Group::default()], tests: Vec::new(), current: 0, root: PathBuf::new() }
    }

    pub fn group(&mut self) -> &mut Group<'a> {
        &mut self.groups[self.current]
    }

    /// The group and those around it, outermost first.
    pub fn lineage(&self, group: usize) -> Vec<Group<'a>> {
        let mut line: Vec<_> = std::iter::successors(Some(group), |&at| self.groups[at].parent)
            .map(|at| self.groups[at].clone())
            .collect();
        line.reverse();
        line
    }
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn call_test(
        &mut self,
        fixtures: &Fixtures<'a>,
        path: &str,
        given: Arguments<'_, 'a>,
    ) -> Attempt<Value<'a>> {
        let words: Vec<_> =
            path.split('.').skip(1).filter(|word| !matches!(*word, "only" | "serial" | "parallel")).collect();
        let last = given.0.last().cloned().unwrap_or_default();
        let has_body = matches!(last, Value::Function(_));
        let declares = has_body && given.0.len() > 1 && self.running.is_none();
        let body = Body { function: last, place: self.place };
        match words[..] {
            ["extend"] => {
                let all = fixtures.iter().cloned().chain(given.at(0).fields()?).collect();
                return Ok(Value::Test { fixtures: Rc::new(all), path: String::new() });
            }
            ["setTimeout" | "slow"] | ["describe", "configure"] => {}
            ["info"] => return Ok(Value::api("testInfo")),
            ["step"] if self.running.is_some() => return self.step_group(given),
            ["skip" | "fixme"] if !declares => {
                let condition = if has_body { self.call_with_fixtures(&body.function, fixtures)? } else { given.at(0) };
                if given.0.is_empty() || condition.truth()? {
                    match &mut self.running {
                        Some(running) => running.is_skipped = true,
                        None => self.suite.group().is_skipped = true,
                    }
                }
            }
            _ if self.running.is_some() => return cannot(format!("`test{path}` has no counterpart inside a test")),
            [] | ["skip" | "fixme" | "fail"] if declares => {
                let group = self.add_group(given, matches!(words[..], ["skip" | "fixme"]))?;
                if words == ["fail"] {
                    let gap = self.gap_at(self.place, "`test.fail` has no counterpart");
                    self.suite.groups[group].gaps.push(gap);
                }
                self.suite.tests.push(Test { group, body, fixtures: fixtures.clone() });
            }
            ["describe"] | ["describe", "skip" | "fixme"] if has_body => {
                let group = self.add_group(given, words.len() > 1)?;
                let outer = (
                    std::mem::replace(&mut self.suite.current, group),
                    std::mem::replace(&mut self.declaring_at, self.calls + 1),
                );
                let outcome = self.call(&body.function, Arguments(&[]));
                (self.suite.current, self.declaring_at) = outer;
                outcome?;
            }
            [hook @ ("beforeAll" | "beforeEach" | "afterEach" | "afterAll")] if has_body => {
                self.suite.group().hooks.push((hook.into(), body))
            }
            ["use"] => self
                .suite
                .group()
                .options
                .extend(given.at(0).fields()?.into_iter().map(|(name, value)| (name, value, body.place))),
            _ => return body.function.truth().and(cannot(format!("this use of `test{path}` has no counterpart"))),
        }
        Ok(Value::Undefined)
    }

    fn add_group(&mut self, given: Arguments<'_, 'a>, is_skipped: bool) -> Attempt<usize> {
        let title = (given.0.len() > 1).then(|| given.at(0).text()).transpose()?;
        let declared = given.at(1).field("tag");
        let declared =
            if declared.is_nullish() { Vec::new() } else { declared.items().unwrap_or_else(|_| vec![declared]) };
        let declared = declared.iter().map(Value::text).collect::<Attempt<Vec<_>>>()?;
        let words = title.iter().flat_map(|title| title.split_whitespace()).chain(declared.iter().map(String::as_str));
        let tags =
            words.filter_map(|word| word.strip_prefix('@')).filter(|tag| !tag.is_empty()).map(str::to_owned).collect();
        self.suite.groups.push(Group { parent: Some(self.suite.current), title, tags, is_skipped, ..Group::default() });
        Ok(self.suite.groups.len() - 1)
    }

    fn step_group(&mut self, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        given.at(2).options(&["box", "location"])?;
        let (label, start) = (given.at(0).scalar()?, self.steps.len());
        let result = self.call(&given.at(1), Arguments(&[Value::api("step")]))?;
        let inner = self.steps.split_off(start);
        self.steps.extend(
            (!inner.is_empty())
                .then(|| yaml::map([("runFlow", yaml::map([("label", label), ("commands", yaml::list(inner))]))])),
        );
        Ok(result)
    }
}
