//! Questions about the page that change nothing in it, and the user's own scripts.

use std::time::Duration;

use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::snapshot::{READING_BUDGET, SCRIPT};
use super::{Found, Page, PageError, Query};
use crate::flow::Selector;

/// The converter recurses, and no real document nests its lists and quotes this deep.
const MAX_MARKDOWN_DEPTH: usize = 100;
const SCRIPT_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReadMode {
    Text,
    Markdown,
    Html,
}

/// An element with a selector that matches it alone.
#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub selector: String,
    pub text: String,
}

#[derive(Default, Deserialize)]
pub struct Matches {
    pub count: usize,
    /// The first few, described.
    pub lines: Vec<String>,
}

#[derive(Deserialize)]
pub struct Facts {
    /// A field's value; for a select also the chosen labels. Empty for what is no field.
    pub values: Vec<String>,
    pub password: bool,
    /// A date, colour or the like, which is not typed.
    #[serde(default)]
    pub picked: bool,
    pub enabled: bool,
    pub attribute: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Naming {
    test_id: Option<String>,
    id: Option<String>,
    text: Option<String>,
    role: Option<String>,
    name: Option<String>,
    css: Option<String>,
}

impl From<Naming> for Selector {
    fn from(Naming { test_id, id, text, role, name, css }: Naming) -> Self {
        Self { test_id, id, text, role, name, css, ..Self::default() }
    }
}

#[derive(Deserialize)]
struct Evaluated {
    #[serde(default)]
    value: Value,
    thrown: Option<String>,
}

impl Page {
    /// The content of each match, or of the page and then of each frame of another origin.
    pub async fn read(&mut self, query: Option<&Query>, mode: ReadMode) -> Result<Vec<String>, PageError> {
        let contents = self.gather::<Vec<String>>("read", json!({ "query": query, "mode": mode })).await?.concat();
        if mode != ReadMode::Markdown {
            return Ok(contents);
        }
        let options = Options {
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            pad_table_cells: false,
            bare_pre_as_code_block: true,
            nesting_depth_limit: NestingDepthLimit::Error(MAX_MARKDOWN_DEPTH),
            ..Options::default()
        };
        let converter = htmd::HtmlToMarkdown::builder().options(options).build();
        let too_deep = |_| PageError::Failed("the page nests too deeply for Markdown; read it as text".into());
        contents.iter().map(|html| converter.convert(html.as_str()).map_err(too_deep)).collect()
    }

    pub async fn find_all(&mut self, query: &Query) -> Result<Vec<Listed>, PageError> {
        Ok(self.gather::<Vec<Listed>>("findAll", json!({ "query": query })).await?.into_iter().flatten().collect())
    }

    /// What an action with this query would have to choose between.
    pub async fn matches(&mut self, query: &Query, limit: usize) -> Result<Matches, PageError> {
        let mut all = Matches::default();
        for Matches { count, lines } in self.gather("matches", json!({ "query": query, "limit": limit })).await? {
            all.count += count;
            all.lines.extend(lines);
        }
        Ok(all)
    }

    pub async fn facts(&mut self, found: &Found, attribute: Option<&str>) -> Result<Facts, PageError> {
        let args = json!({ "ref": found.reference, "attribute": attribute });
        self.call_late_in(found.frame.as_ref(), SCRIPT, "facts", args).await
    }

    /// A selector by which a flow would find the element again, if there is one.
    pub async fn selector_for(&mut self, found: &Found) -> Result<Option<Selector>, PageError> {
        let args = json!({ "ref": found.reference, "budget": READING_BUDGET });
        let naming: Option<Naming> = self.call_late_in(found.frame.as_ref(), SCRIPT, "selectorFor", args).await?;
        Ok(naming.map(Selector::from))
    }

    /// What the password fields hold.
    pub async fn passwords(&mut self) -> Result<Vec<String>, PageError> {
        Ok(self.gather::<Vec<String>>("passwords", json!({})).await?.concat())
    }

    /// Runs an expression, a function or statements in the page, and awaits the result.
    pub async fn run_script(&mut self, script: &str) -> Result<Value, PageError> {
        self.shared.state().acted = true;
        let expression = script.trim_end().trim_end_matches(';');
        // Each form that does not fit fails to parse, so the script runs at most once.
        // A static block parses only statements with no `return` or `await`, whose last value `eval` gives.
        let forms = [
            format!("return ({expression}\n)"),
            format!("if (false) (class {{ static {{ {script}\n}} }}); return (0, eval)({})", json!(script)),
            format!("{script}\n"),
        ];
        let mut fault = String::new();
        for body in forms {
            let (outcome, seconds) = (include_str!("js/snapshot/outcome.js"), SCRIPT_LIMIT.as_secs());
            let call = format!("({outcome})({seconds}, async () => {{ {body} }})");
            let answer = match self.evaluate(&call, SCRIPT_LIMIT).await {
                Err(PageError::Script(message)) => {
                    fault = message;
                    continue;
                }
                other => other?.unwrap_or_default(),
            };
            return match serde_json::from_str(&answer).map_err(|error| PageError::Script(error.to_string()))? {
                Evaluated { thrown: Some(error), .. } => Err(PageError::Failed(format!("the script threw {error}"))),
                Evaluated { value, .. } => Ok(value),
            };
        }
        Err(PageError::Failed(format!("the script does not parse: {}", fault.lines().next().unwrap_or_default())))
    }

    /// Asks the page, and then each frame of another origin.
    async fn gather<T: DeserializeOwned>(&mut self, command: &str, mut args: Value) -> Result<Vec<T>, PageError> {
        args["budget"] = READING_BUDGET.into();
        let mut answers = vec![self.call_late_in(None, SCRIPT, command, args.clone()).await?];
        for frame in self.foreign_frames().await {
            match self.call_late_in(Some(&frame), SCRIPT, command, args.clone()).await {
                Err(PageError::Navigated) => {}
                answer => answers.push(answer?),
            }
        }
        Ok(answers)
    }
}
