//! The lines of a flow for steps that cannot be written as they were run.

use super::doing::{Doing, open_link};
use crate::config::Variables;
use crate::config::yaml::template;
use crate::flow::{self, Command};
use crate::page::Quoted;
use crate::secrets::Secrets;

/// A flow of recorded lines, and the lines that its user should read about it.
pub fn flow_text(lines: &[String], secrets: &Secrets) -> (String, String) {
    let flow = lines.iter().fold("commands:\n".to_owned(), |flow, line| format!("{flow}  {line}\n"));
    let mut note = String::new();
    if flow.contains("${PASSWORD") {
        note += "\nthe flow holds no password; set each ${PASSWORD…} in it through .env or -e";
    }
    note.extend(lines.iter().filter_map(|line| Some(format!("\nleft out {}", line.strip_prefix("# ")?))));
    (secrets.redact(&flow).into(), note)
}

impl Doing<'_> {
    /// The flow's line for going to `link`. The project's app may have another port in the next run.
    pub fn opening(&self, link: &str) -> String {
        let base = self.live.session.options.variables.config.iter().find(|(name, _)| name == "BASE");
        match base.and_then(|(_, base)| link.strip_prefix(base)).filter(|path| path.is_empty() || path.starts_with('/'))
        {
            Some(path) => format!("openLink: {}", Quoted(&format!("${{BASE}}{}", template::escape(path)))),
            None => open_link(link.into()).to_string(),
        }
    }

    /// The flow's line for typing `text`. A secret gives way to its variable, or to one for the user to set.
    pub fn typing(&mut self, text: &str) -> String {
        let options = &self.live.session.options;
        if options.secrets.redact(text) == text {
            return Command::InputText(flow::Text { text: text.into() }).to_string();
        }
        let Variables { config, dotenv, process, .. } = &*options.variables;
        let name = match config.iter().chain(dotenv).chain(process).find(|(_, value)| value == text) {
            Some((name, _)) => name.clone(),
            None => match self.live.passwords_typed.insert_full(text.into()).0
                + usize::from(options.variables.is_set("PASSWORD"))
            {
                0 => "PASSWORD".into(),
                index => format!("PASSWORD_{}", index + 1),
            },
        };
        format!("inputText: \"${{{name}}}\"")
    }
}
