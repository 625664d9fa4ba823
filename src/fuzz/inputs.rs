//! The places where a flow's own file gives the app a value.

use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::config::yaml::template::{self, Part};
use crate::config::yaml::{Node, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It goes through a keyboard.
    Typed,
    /// A request's body, or a value in the query of an address.
    Sent,
    /// An entry of `query`.
    Field,
    /// An id in the path of an address.
    Segment,
    Json,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// Among the flow's commands.
    pub step: usize,
    /// The index of each item or entry on the way from the step to the value.
    path: Vec<usize>,
    /// For a part of an address.
    part: Option<Range<usize>>,
    pub kind: Kind,
    /// Such as `json.price`.
    pub name: String,
    /// As written.
    pub text: String,
    /// How the flow finds the field that it is typed into.
    pub aimed_at: String,
    pub line: u32,
}

pub fn inputs(steps: &[Node]) -> Vec<Input> {
    let mut finder = Finder { step: 0, aimed_at: String::new(), found: Vec::new() };
    for (index, step) in steps.iter().enumerate() {
        finder.step = index;
        finder.command(step, &[]);
    }
    finder.found
}

struct Finder {
    step: usize,
    aimed_at: String,
    found: Vec<Input>,
}

/// Each item or entry with its key, or its index in brackets, and its path.
fn children<'a>(node: &'a Node, path: &[usize]) -> Vec<(String, &'a Node, Vec<usize>)> {
    let named: Vec<_> = match &node.value {
        Value::Scalar(..) => Vec::new(),
        Value::List(items) => items.iter().enumerate().map(|(index, item)| (format!("[{index}]"), item)).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.key().to_owned(), value)).collect(),
    };
    named.into_iter().enumerate().map(|(index, (key, child))| (key, child, [path, &[index]].concat())).collect()
}

impl Finder {
    fn command(&mut self, step: &Node, path: &[usize]) {
        for (command, params, path) in children(step, path) {
            if command != "inputText" && command != "eraseText" {
                let aims = ["tapOn", "focus", "fill"].contains(&command.as_str());
                self.aimed_at = if aims { params.without(&["with"]).to_string() } else { String::new() };
            }
            let shorthand = params.text().map(|_| (String::new(), params, path.clone()));
            for (key, value, path) in children(params, &path).into_iter().chain(shorthand) {
                match (command.as_str(), key.as_str()) {
                    ("inputText", "" | "text") | ("fill", "with") => self.add(value, &path, Kind::Typed, &command),
                    ("request", "" | "url") | ("openLink", "" | "link") => self.address(value, &path),
                    ("request", "body") => self.add(value, &path, Kind::Sent, "body"),
                    ("request", "query") => self.leaves(value, &path, Kind::Field, "query"),
                    ("request", "json") => self.leaves(value, &path, Kind::Json, "json"),
                    ("runFlow", "env") => self.leaves(value, &path, Kind::Typed, "env"),
                    (_, "commands") => {
                        children(value, &path).iter().for_each(|(_, step, path)| self.command(step, path))
                    }
                    _ => {}
                }
            }
        }
    }

    fn add(&mut self, value: &Node, path: &[usize], kind: Kind, name: &str) {
        if let Some(text) = value.text() {
            let (name, aimed_at, line) = (name.into(), self.aimed_at.clone(), value.span.line);
            self.found.push(Input {
                step: self.step,
                path: path.into(),
                part: None,
                kind,
                name,
                text: text.into(),
                aimed_at,
                line,
            });
        }
    }

    fn leaves(&mut self, value: &Node, path: &[usize], kind: Kind, name: &str) {
        self.add(value, path, kind, name);
        for (key, child, path) in children(value, path) {
            self.leaves(child, &path, kind, &format!("{name}{}{key}", if key.starts_with('[') { "" } else { "." }));
        }
    }

    fn address(&mut self, value: &Node, path: &[usize]) {
        for (kind, name, part) in address_parts(value.key()) {
            let (text, line) = (value.key()[part.clone()].into(), value.span.line);
            self.found.push(Input {
                step: self.step,
                path: path.into(),
                part: Some(part),
                kind,
                name,
                text,
                aimed_at: String::new(),
                line,
            });
        }
    }
}

/// The values in the query, and the parts of the path that are numbers or `${…}`. The host is never among them.
fn address_parts(address: &str) -> Vec<(Kind, String, Range<usize>)> {
    let blanked = template::split(address).into_iter().map(|part| match part {
        Part::Text(text) | Part::Unclosed(text) => text.to_owned(),
        Part::Code(code) => "0".repeat(code.len() + "${}".len()),
    });
    let blanked: String = blanked.collect();
    // An escaped `\${` has lost a byte, which would move all that follows.
    let blanked = if blanked.len() == address.len() { blanked.split('#').next().unwrap_or_default() } else { "" };
    let (place, query) = blanked.split_once('?').unwrap_or((blanked, ""));
    let range_of = |part: &str| {
        let start = part.as_ptr().addr() - blanked.as_ptr().addr();
        start..start + part.len()
    };
    let segments = place.split_once("://").map_or(place, |(_, rest)| rest).split('/').skip(1);
    let ids = segments.filter(|segment| !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit()));
    let ids = ids.map(|id| (Kind::Segment, format!("path {}", &address[range_of(id)]), range_of(id)));
    let values = query.split('&').filter_map(|pair| pair.split_once('='));
    ids.chain(values.map(|(name, value)| (Kind::Sent, format!("query.{}", &address[range_of(name)]), range_of(value))))
        .collect()
}

impl Input {
    /// The input's step with `value` in its place. `None` leaves it out.
    pub fn put(&self, step: &Node, value: Option<&Node>) -> Node {
        let change = |old: &Node| match &self.part {
            Some(part) => {
                let mut address = old.key().to_owned();
                address.replace_range(part.clone(), &utf8_percent_encode(value?.key(), NON_ALPHANUMERIC).to_string());
                Some(Node::quoted(&address))
            }
            None => value.cloned(),
        };
        replace(step, &self.path, &change).unwrap_or_else(|| step.clone())
    }
}

fn replace(node: &Node, path: &[usize], change: &impl Fn(&Node) -> Option<Node>) -> Option<Node> {
    let Some((wanted, rest)) = path.split_first() else { return change(node) };
    let child =
        |index: usize, child: &Node| if index == *wanted { replace(child, rest, change) } else { Some(child.clone()) };
    Some(match &node.value {
        Value::Scalar(..) => node.clone(),
        Value::List(items) => {
            Value::List(items.iter().enumerate().filter_map(|(index, item)| child(index, item)).collect()).into()
        }
        Value::Map(entries) => node.with_entries(
            entries.iter().enumerate().filter_map(|(index, (key, value))| Some((key.clone(), child(index, value)?))),
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_query_values_are_inputs_and_the_host_is_not() {
        let parts = |address: &'static str| {
            address_parts(address).into_iter().map(|(.., part)| &address[part]).collect::<Vec<_>>()
        };
        assert_eq!(
            parts("http://10.0.0.1:80/v2/orders/7/${a ? b/c : d}?q=é&empty=#x=1"),
            ["7", "${a ? b/c : d}", "é", ""]
        );
        assert_eq!(parts("${BASE}/orders/${id}"), ["${id}"]);
        assert!(parts("http://${HOST}/").is_empty() && parts("${URL}").is_empty());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_part_of_any_address_lies_in_its_host(rest in r"([/?&=#é1\\]|\$\{[aé/?]?\}?){0,12}") {
            let address = format!("http://host:1/{rest}");
            for (.., part) in address_parts(&address) {
                proptest::prop_assert!(part.start >= "http://host:1/".len() && address.get(part).is_some());
            }
        }
    }
}
