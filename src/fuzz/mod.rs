//! `airstep fuzz`: runs a flow with boundary values in its own inputs, and looks for 5xx replies and uncaught errors.

mod draft;
mod inputs;
mod report;
mod search;
mod values;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::yaml::template::{self, Part};
use crate::config::yaml::{Diagnostics, Node};
use crate::flow::Flow;
use crate::secrets::{Secrets, is_secret_name};
use crate::session::Options;
use draft::Draft;
use inputs::Input;

#[derive(Debug, thiserror::Error)]
pub enum FuzzError {
    #[error(
        "{0} has no input to vary; fuzz changes typed text, the `json`, `query` and `body` of requests, \
         ids and query values in addresses, and the `env` of `runFlow`, but no secret"
    )]
    NoInputs(String),
    #[error("the flow must pass with its own values before others are tried: {0}")]
    FailsAsItIs(String),
    #[error("{}", .0.summary())]
    Invalid(#[from] Diagnostics),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub seed: u64,
    /// For all of it, the shortening of flows included.
    pub duration: Duration,
    /// On each host.
    pub workers: usize,
}

/// A flow and its cases. The same flow and seed give the same cases on every host, so a number names one.
pub struct Subject {
    flow: Arc<Flow>,
    draft: Draft,
    inputs: Vec<Input>,
    /// A position in `inputs`, with the value for it. Inputs take turns, so that a short run reaches them all.
    cases: Vec<(usize, Option<Node>)>,
}

/// One fault that one input can cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Of the first case that caused it. `None` if the flow's own values do.
    pub case: Option<usize>,
    input: Option<usize>,
    /// What the faults of one finding have in common.
    kind: String,
    fault: String,
    /// The later cases that caused it too.
    others: Vec<usize>,
    /// The positions of the steps that it takes.
    steps: Vec<usize>,
    /// How many characters of a long value it takes.
    length: Option<usize>,
    /// It happened again with just those.
    repeats: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Harvest {
    pub findings: Vec<Finding>,
    pub tried: usize,
    /// The cases that tell nothing, each with the reason.
    pub unjudged: Vec<(usize, String)>,
}

impl Harvest {
    pub fn add(&mut self, other: Self) {
        other.findings.into_iter().for_each(|finding| self.note(finding));
        self.tried += other.tried;
        self.unjudged.extend(other.unjudged);
        self.unjudged.sort();
    }

    pub fn hide(&mut self, secrets: &Secrets) {
        let faults = self.findings.iter_mut().map(|finding| &mut finding.fault);
        faults.chain(self.unjudged.iter_mut().map(|(_, reason)| reason)).for_each(|text| secrets.redact_in_place(text));
    }

    /// The lowest case stands for a finding, whichever ran first.
    fn note(&mut self, mut finding: Finding) {
        if let Some(index) =
            self.findings.iter().position(|own| (own.input, &own.kind) == (finding.input, &finding.kind))
        {
            let mut other = self.findings.remove(index);
            if other.case <= finding.case {
                std::mem::swap(&mut other, &mut finding);
            }
            finding.others.extend(other.case.filter(|_| other.case != finding.case).into_iter().chain(other.others));
            finding.others.sort_unstable();
        }
        self.findings.push(finding);
        self.findings.sort_by(|one, other| (one.input, &one.kind).cmp(&(other.input, &other.kind)));
    }
}

/// Wrong passwords lock accounts.
fn is_secret(input: &Input, options: &Options) -> bool {
    let is_named = |name: &str| options.variables.is_secret(name.trim());
    let names_one = |part| matches!(part, Part::Code(code) if is_named(code) || code.contains("totp("));
    is_named(&input.name)
        || input.aimed_at.split(|letter: char| !letter.is_alphanumeric()).any(is_secret_name)
        || template::split(&input.text).into_iter().any(names_one)
}

impl Subject {
    pub fn new(flow: Arc<Flow>, seed: u64, options: &Options) -> Result<Self, FuzzError> {
        let draft = Draft::of(&flow).map_err(Diagnostics::from)?;
        let mut inputs = inputs::inputs(&draft.steps);
        inputs.retain(|input| !is_secret(input, options));
        let of_input = |(index, input): (usize, &Input)| {
            let values = values::values(input.kind, seed.wrapping_add(index as u64));
            values.into_iter().enumerate().map(move |(turn, value)| (turn, index, value))
        };
        let mut cases: Vec<_> = inputs.iter().enumerate().flat_map(of_input).collect();
        cases.sort_by_key(|(turn, ..)| *turn);
        if cases.is_empty() {
            return Err(FuzzError::NoInputs(flow.path().display().to_string()));
        }
        Ok(Self { flow, draft, inputs, cases: cases.into_iter().map(|(_, input, value)| (input, value)).collect() })
    }

    pub fn describe(&self) -> String {
        let inputs = self.inputs.len();
        format!("{} cases for {inputs} {}", self.cases.len(), if inputs == 1 { "input" } else { "inputs" })
    }

    /// The value of a case, cut to `length` characters.
    fn value(&self, case: usize, length: Option<usize>) -> Option<Node> {
        let value = self.cases[case].1.as_ref()?;
        Some(length.map_or_else(
            || value.clone(),
            |length| Node::quoted(&value.key().chars().take(length).collect::<String>()),
        ))
    }

    /// The `kept` steps of a case. With no `change` it has the flow's own value, as a control.
    fn steps(&self, input: Option<usize>, change: Option<Option<Node>>, kept: &[usize]) -> Vec<Node> {
        let input = input.map(|input| &self.inputs[input]);
        let step = |index: &usize| {
            let step = &self.draft.steps[*index];
            match (input, &change) {
                (Some(input), _) if *index < input.step => Some(step.clone()),
                (Some(input), Some(value)) if *index == input.step => draft::loosened(&input.put(step, value.as_ref())),
                _ => draft::loosened(step),
            }
        };
        kept.iter().filter_map(step).collect()
    }

    fn steps_of(&self, finding: &Finding) -> Vec<Node> {
        self.steps(finding.input, finding.case.map(|case| self.value(case, finding.length)), &finding.steps)
    }
}
