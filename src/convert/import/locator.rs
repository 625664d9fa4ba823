//! Playwright's locators, as the `locator` key.

use std::sync::LazyLock;

use regex::Regex;

use super::Interpreter;
use super::value::{Arguments, Value};
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot, yaml};

const MAX_TEXT: usize = 20_000;
const FILTERS: [&str; 5] = ["hasText", "hasNotText", "has", "hasNot", "visible"];
/// The keys of a part that narrow, in the order in which they apply. All of [`FILTERS`] come before these.
const LATER_KEYS: [&str; 4] = ["and", "or", "nth", "frame"];

#[derive(Clone, Default)]
pub struct Chain(Vec<Vec<(&'static str, Node)>>);

impl Chain {
    pub fn node(&self) -> Node {
        let part = |keys: &Vec<(&'static str, Node)>| match &keys[..] {
            [("css", css)] => css.clone(),
            _ => yaml::map(keys.iter().cloned()),
        };
        if let [only] = &self.0[..] { part(only) } else { yaml::list(self.0.iter().map(part)) }
    }

    fn search(mut self, keys: Vec<(&'static str, Node)>) -> Self {
        self.0.push(keys);
        self
    }

    /// In the last part, if it then still applies after all that the part has.
    pub fn narrow(mut self, key: &'static str, value: Node) -> Self {
        let rank = |key: &str| LATER_KEYS.iter().position(|later| *later == key);
        match self.0.last_mut().filter(|last| last.iter().all(|(own, _)| *own != key && rank(own) <= rank(key))) {
            Some(last) => last.push((key, value)),
            None => self.0.push(vec![(key, value)]),
        }
        self
    }

    fn filter(mut self, options: &Value) -> Attempt<Self> {
        let options = options.options(&FILTERS)?;
        for (key, value) in FILTERS.map(|key| (key, options.field(key))) {
            self = match (key, &value) {
                (_, Value::Undefined) => self,
                // Playwright ignores these when they are empty.
                (_, Value::Text(text)) if text.is_empty() => self,
                ("has" | "hasNot", _) => self.narrow(key, inner(&value)?),
                _ => self.narrow(key, value.pattern()?),
            };
        }
        Ok(self)
    }

    /// A selector string, whose parts are joined by `>>`.
    pub fn select(mut self, selector: &Value) -> Attempt<Self> {
        static JOIN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|>>"#).unwrap());
        static ENGINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)^([\w:*-]+)\s*=(.*)$").unwrap());
        if let Value::Locator(more) = selector {
            // `and` and `or` search from where their own chain starts.
            if more.0.iter().flatten().any(|(key, _)| matches!(*key, "and" | "or")) {
                return cannot("a locator with `and` or `or` inside another has no counterpart");
            }
            self.0.extend(more.0.iter().cloned());
            return Ok(self);
        }
        let written = selector.template()?;
        if written.starts_with("${") {
            return selector.not("");
        }
        let joins = JOIN.find_iter(&written).filter(|token| token.as_str() == ">>").map(|join| join.start());
        let mut start = 0;
        for end in joins.chain([written.len()]) {
            let part = written[std::mem::replace(&mut start, end + 2)..end].trim();
            let (engine, body) = match ENGINE.captures(part).map(|found| found.extract()) {
                Some((_, [engine, body])) => (engine, body),
                None if part.trim_start_matches('(').starts_with("//") || part.starts_with("..") => ("xpath", part),
                None if part.starts_with(['"', '\'']) => ("text", part),
                None => ("css", part),
            };
            let unquoted = ['"', '\'']
                .iter()
                .find_map(|quote| body.strip_prefix(*quote)?.strip_suffix(*quote))
                .filter(|text| !text.contains('\\'));
            self = match (engine, unquoted, body.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))) {
                ("css", ..) => self.search(vec![("css", Node::quoted(check_css(body)?))]),
                ("xpath", ..) => self.search(vec![("xpath", Node::quoted(body))]),
                ("text", Some(text), _) => self.search(vec![("ownText", Node::quoted(text))]),
                ("text", _, Some((source, flags))) => {
                    let flags = Some(("flags", Node::quoted(flags))).filter(|_| !flags.is_empty());
                    self.search(vec![("text", yaml::map([("regex", Node::quoted(source))].into_iter().chain(flags)))])
                }
                ("text", ..) if !body.starts_with(['"', '\'']) => self.search(vec![("text", Node::quoted(body))]),
                ("id" | "data-testid" | "data-test-id" | "data-test", None, _) if !body.contains(['"', '\\']) => {
                    self.search(vec![("css", Node::quoted(&format!("[{engine}=\"{body}\"]")))])
                }
                ("nth", ..) => self.narrow("nth", Node::plain(body)),
                ("visible", ..) => self.narrow("visible", Node::plain(body)),
                _ => return cannot(format!("the selector `{part}` has no counterpart")),
            };
        }
        Ok(self)
    }
}

fn inner(locator: &Value) -> Attempt<Node> {
    let Value::Locator(chain) = locator else { return locator.not("a locator") };
    Some(chain.node())
        .filter(|node| node.to_string().len() <= MAX_TEXT)
        .map_or_else(|| cannot("this locator is too large"), Ok)
}

/// Refuses those of Playwright's pseudo-classes that a flow lacks, and the others inside brackets.
fn check_css(css: &str) -> Attempt<&str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|:[\w-]+|[()]"#).unwrap());
    let mut depth = 0;
    for token in TOKEN.find_iter(css).map(|token| token.as_str()) {
        match token {
            "(" => depth += 1,
            ")" => depth -= 1,
            ":has-text" | ":text" | ":text-is" | ":visible" if depth == 0 => {}
            ":has-text" | ":text" | ":text-is" | ":visible" | ":text-matches" | ":nth-match" | ":light" | ":near"
            | ":above" | ":below" | ":left-of" | ":right-of" => {
                return cannot(format!("`{token}` has no counterpart in this place of a selector"));
            }
            _ => {}
        }
    }
    Ok(css)
}

impl<'a> Interpreter<'a, '_> {
    /// `None` for a method that gives no locator.
    pub(super) fn derive(&mut self, chain: &Chain, method: &str, given: Arguments<'_, 'a>) -> Option<Attempt<Chain>> {
        let (chain, first, options) = (chain.clone(), given.at(0), given.at(1));
        let with_options = |chain: Chain, key: &'static str, known: &[&'static str]| {
            let (options, mut keys) = (options.options(known)?, vec![(key, first.pattern()?)]);
            for (name, value) in
                known.iter().map(|name| (*name, options.field(name))).filter(|(_, value)| !value.is_nullish())
            {
                keys.push((name, value.pattern()?));
            }
            Ok(chain.search(keys))
        };
        let frame = |chain: Chain| chain.narrow("frame", Node::plain(true));
        let is_frame = chain.0.last().is_some_and(|last| last.iter().any(|(key, _)| *key == "frame"));
        Some(match method {
            "first" | "last" | "nth" if is_frame => cannot("choose the frame before `contentFrame`"),
            "locator" => chain.select(&first).and_then(|chain| chain.filter(&options)),
            "filter" => chain.filter(&first),
            "visible" => Ok(chain.narrow("visible", Node::plain(true))),
            "describe" => Ok(chain),
            "first" => Ok(chain.narrow("nth", Node::plain(0))),
            "last" => Ok(chain.narrow("nth", Node::plain(-1))),
            "nth" => first.scalar().map(|nth| chain.narrow("nth", nth)),
            "and" => inner(&first).map(|other| chain.narrow("and", other)),
            "or" => inner(&first).map(|other| chain.narrow("or", other)),
            "contentFrame" => Ok(frame(chain)),
            "frameLocator" if first.is_nullish() => {
                cannot("`frameLocator` with no selector has no counterpart in a locator")
            }
            "frameLocator" => chain.select(&first).map(frame),
            "getByText" => with_options(chain, "text", &["exact"]),
            "getByLabel" => with_options(chain, "label", &["exact"]),
            "getByPlaceholder" => with_options(chain, "placeholder", &["exact"]),
            "getByAltText" => with_options(chain, "alt", &["exact"]),
            "getByTitle" => with_options(chain, "title", &["exact"]),
            "getByRole" => with_options(
                chain,
                "role",
                &["name", "exact", "level", "checked", "disabled", "expanded", "pressed", "selected", "includeHidden"],
            ),
            "getByTestId" => {
                match self.running.as_ref().map(|running| running.option("testIdAttribute")).unwrap_or_default() {
                    Value::Undefined => with_options(chain, "testId", &[]),
                    attribute => attribute.text().and_then(|attribute| {
                        let id = first.template()?;
                        if id.contains(['"', '\\']) || attribute.contains(',') {
                            return cannot("this test id has no counterpart");
                        }
                        Ok(chain.search(vec![("css", Node::quoted(&format!("[{attribute}=\"{id}\"]")))]))
                    }),
                }
            }
            _ => return None,
        })
    }
}
