//! What a model may do, whatever a page has talked it into: work the app's screen, and nothing else.

use std::collections::BTreeSet;

use url::Url;

use crate::config::Variables;
use crate::config::yaml::shape::Shape;
use crate::config::yaml::template::{self, Part};
use crate::flow::{Command, Late, Step};

const ACTIONS: [&str; 19] = [
    "openLink",
    "back",
    "scroll",
    "scrollUntilVisible",
    "swipe",
    "tapOn",
    "doubleTapOn",
    "longPressOn",
    "hover",
    "check",
    "uncheck",
    "selectOption",
    "inputText",
    "eraseText",
    "pressKey",
    "hideKeyboard",
    "assertVisible",
    "assertNotVisible",
    "assertUrl",
];

pub struct Bounds {
    origins: BTreeSet<String>,
    /// The project's own. Those of the process are not the model's to read.
    variables: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("refused: `{0}` is not among the steps that you may use")]
    Command(&'static str),
    #[error("refused: a step may not be optional")]
    Optional,
    #[error("refused: `${{{0}}}` is not one of the listed variables, and scripts are not run")]
    Expression(String),
    #[error("refused: write the address out, with no variable in it")]
    ComputedAddress,
    #[error("refused: {0} is not part of the app under test; the user can add it with --allow-origin")]
    Origin(String),
}

fn origin_of(address: &str) -> Option<String> {
    let url = Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

fn place_of(address: &str) -> String {
    origin_of(address).unwrap_or_else(|| address.split('#').next().unwrap_or_default().into())
}

impl Bounds {
    /// The app is at each web address that stands in one of `texts`.
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>, variables: &Variables) -> Self {
        let words =
            texts.into_iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'`<>(),;".contains(c)));
        let own = variables.dotenv.iter().chain(&variables.config).chain(&variables.overrides);
        Self {
            origins: words.filter_map(|word| origin_of(word.trim_end_matches(['.', ':', '!', '?']))).collect(),
            variables: own.map(|(name, _)| name.clone()).filter(|name| !name.starts_with("RUNNER_")).collect(),
        }
    }

    pub fn knows_an_app(&self) -> bool {
        !self.origins.is_empty()
    }

    /// A package, or the file that an app's window shows, stands for itself.
    pub(super) fn admit(&mut self, address: &str) {
        self.origins.insert(place_of(address));
    }

    pub(super) fn variables_note(&self) -> String {
        let names: Vec<_> = self.variables.iter().map(|name| format!("${{{name}}}")).collect();
        if names.is_empty() { String::new() } else { format!("\nVariables that steps may use: {}", names.join(", ")) }
    }

    /// `here` is the address of the open page.
    pub(super) fn check(&self, step: &Step, here: &str) -> Result<(), Refusal> {
        if !ACTIONS.contains(&step.name) {
            return Err(Refusal::Command(step.name));
        }
        if step.optional != Late::Ready(false) {
            return Err(Refusal::Optional);
        }
        let written = Step::write(step);
        for part in written.scalars().into_iter().flat_map(|scalar| template::split(scalar.key())) {
            if let Part::Code(code) = part
                && !self.variables.contains(code.trim())
            {
                return Err(Refusal::Expression(code.into()));
            }
        }
        let within_app = |address: &str| match place_of(address) {
            place if self.origins.contains(&place) => Ok(()),
            place => Err(Refusal::Origin(place)),
        };
        match (step.name, step.command.ready()) {
            (_, Some(Command::OpenLink(open))) => match Url::parse(here).and_then(|here| here.join(&open.link)) {
                Ok(url) if open.link.starts_with('/') => within_app(url.as_str()),
                _ if origin_of(&open.link).is_none() => Err(Refusal::Origin(open.link.clone())),
                _ => within_app(&open.link),
            },
            ("openLink", _) => Err(Refusal::ComputedAddress),
            // A link may lead elsewhere, but no data is entered there.
            ("inputText" | "pressKey" | "selectOption", _) => within_app(here),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_stays_on_the_screen_of_the_app() {
        let pair = |name: &str| vec![(name.to_owned(), String::new())];
        let variables = Variables { dotenv: pair("PASSWORD"), process: pair("AWS_SECRET"), ..Variables::default() };
        let bounds = Bounds::new(["Log in at (http://app.test:8080/login).", "https://sso.test"], &variables);
        let check = |step: &str, here: &str| bounds.check(&Step::parse(step).unwrap(), here);
        let (app, elsewhere) = ("http://app.test:8080/a", Err(Refusal::Origin("http://other.test".into())));
        for step in ["inputText: ${PASSWORD}", r"inputText: \${x}", "openLink: /b", "openLink: https://sso.test/x"] {
            assert_eq!(check(step, app), Ok(()), "{step}");
        }
        for step in
            ["openLink: http://other.test", "openLink: //other.test", "openLink: http://app.test:8080@other.test"]
        {
            assert_eq!(check(step, app), elsewhere, "{step}");
        }
        assert_eq!(check("inputText: ${PASSWORD}", "http://other.test/"), elsewhere);
        assert_eq!(check("inputText: ${AWS_SECRET}", app), Err(Refusal::Expression("AWS_SECRET".into())));
        assert_eq!(check("tapOn: {text: a, label: '${f()}'}", app), Err(Refusal::Expression("f()".into())));
        assert_eq!(check("openLink: http://other.test/${PASSWORD}", app), Err(Refusal::ComputedAddress));
        assert_eq!(check("evalScript: 1", app), Err(Refusal::Command("evalScript")));
        assert_eq!(check("assertVisible: {text: a, optional: true}", app), Err(Refusal::Optional));
    }
}
