//! What a fuzz run leaves: a flow for each finding, a JSON summary, and lines for the console.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::draft::without_in_request;
use super::values::describe;
use super::{Finding, Harvest, Subject};
use crate::config::files::{self, FileError, cannot};
use crate::config::yaml::Node;
use crate::report::one_line;
use crate::secrets::Secrets;

/// Raised when a field of the JSON changes its meaning or goes.
const VERSION: u32 = 1;
const SHOWN_VALUES: usize = 6;
const LONGEST_FAULT: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    version: u32,
    seed: u64,
    cases: usize,
    tried: usize,
    findings: Vec<Entry>,
    unjudged: Vec<Unjudged>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    fault: String,
    /// `None`, as is the value, for a fault that the flow's own values cause.
    input: Option<String>,
    value: Option<String>,
    other_values: Vec<String>,
    repeats: bool,
    flow: PathBuf,
}

#[derive(Serialize)]
struct Unjudged {
    input: String,
    value: String,
    reason: String,
}

impl Subject {
    fn name_of(&self, case: usize) -> String {
        let input = &self.inputs[self.cases[case].0];
        format!("{} at {}:{}", input.name, self.flow.path().display(), input.line)
    }

    fn value_of(&self, case: usize, length: Option<usize>) -> String {
        describe(self.value(case, length).as_ref())
    }

    /// It fails at its last step for as long as the app has the fault.
    fn minimal_flow(&self, finding: &Finding, folder: &Path, secrets: &Secrets) -> String {
        let mut steps = self.steps_of(finding);
        // An error's reply has nothing to extract, and no later step needs it.
        steps.last_mut().into_iter().for_each(|last| *last = without_in_request(last, &["extract"]));
        steps.push(Node::plain("assertNoErrors"));
        self.draft.text_for(&steps, &self.flow, folder, secrets)
    }

    /// Replaces what an earlier run of this flow left in `folder`.
    pub fn publish(&self, harvest: &Harvest, seed: u64, folder: &Path, secrets: &Secrets) -> Result<Report, FileError> {
        std::fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let file = |number: usize| folder.join(format!("{}-{number}.yaml", self.flow.file_stem()));
        _ = (1..).try_for_each(|number| std::fs::remove_file(file(number)));
        let mut findings = Vec::new();
        for (finding, flow) in harvest.findings.iter().zip((1..).map(file)) {
            let entry = Entry {
                fault: finding.fault.chars().take(LONGEST_FAULT).collect(),
                input: finding.case.map(|case| self.name_of(case)),
                value: finding.case.map(|case| self.value_of(case, finding.length)),
                other_values: finding.others.iter().map(|case| self.value_of(*case, None)).collect(),
                repeats: finding.repeats,
                flow,
            };
            let comment = format!("# {}\n# {}\n", one_line(&entry.fault), one_line(&entry.cause()));
            files::replace(&entry.flow, (comment + &self.minimal_flow(finding, folder, secrets)).as_bytes())?;
            findings.push(entry);
        }
        let unjudged = harvest.unjudged.iter().map(|(case, reason)| Unjudged {
            input: self.name_of(*case),
            value: self.value_of(*case, None),
            reason: reason.clone(),
        });
        let (cases, tried) = (self.cases.len(), harvest.tried);
        let report = Report { version: VERSION, seed, cases, tried, findings, unjudged: unjudged.collect() };
        let json = serde_json::to_vec_pretty(&report).map_err(|error| cannot("write", folder)(error.into()))?;
        files::replace(&folder.join(format!("{}.json", self.flow.file_stem())), &json)?;
        Ok(report)
    }
}

impl Entry {
    fn cause(&self) -> String {
        match self.input.as_ref().zip(self.value.as_ref()) {
            Some((input, value)) => format!("when {input} is {value}"),
            None => "with the flow's own values".into(),
        }
    }
}

impl Report {
    /// A run that could not judge every case it tried, or tried none, has shown nothing clean.
    pub fn exit_code(&self) -> u8 {
        match () {
            () if !self.findings.is_empty() => 1,
            () if !self.unjudged.is_empty() || self.tried == 0 => 3,
            () => 0,
        }
    }

    pub fn console(&self) -> String {
        let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
        let [red, yellow, green] = [AnsiColor::Red, AnsiColor::Yellow, AnsiColor::Green].map(AnsiColor::on_default);
        let detail = |text: &str| format!("  {dim}│{dim:#} {}", one_line(text));
        let mut lines = Vec::new();
        for entry in &self.findings {
            lines.push(format!("{red}✗{red:#} {bold}{}{bold:#}", one_line(&entry.fault)));
            lines.push(detail(&entry.cause()));
            let (shown, rest) = entry.other_values.split_at(entry.other_values.len().min(SHOWN_VALUES));
            let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            lines.extend((!shown.is_empty()).then(|| detail(&format!("also {}{rest}", shown.join(", ")))));
            lines.extend(
                (!entry.repeats).then(|| detail("it was seen once, so its flow is not shortened and may pass")),
            );
            lines.push(detail(&format!("flow: {}", entry.flow.display())));
        }
        if let Some(Unjudged { input, value, reason }) = self.unjudged.first() {
            lines.push(format!("{yellow}?{yellow:#} {} of the cases could not be judged", self.unjudged.len()));
            lines.push(detail(&format!("first when {input} is {value}: {reason}")));
        }
        let tone = [green, red, red, yellow][usize::from(self.exit_code())];
        let faults = match self.findings.len() {
            0 => "no fault".into(),
            1 => "1 fault".into(),
            count => format!("{count} faults"),
        };
        let rest = if self.tried < self.cases { "; a longer --duration reaches the rest" } else { "" };
        lines.push(format!("\n{bold}{tone}{faults} in {} of {} cases{bold:#}{rest}", self.tried, self.cases));
        lines.push(format!("{dim}Seed: {}{dim:#}", self.seed));
        lines.join("\n")
    }
}
