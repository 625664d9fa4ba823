//! Finds a model's answer in its reply, which may wrap it in prose, a code fence or its thoughts.

use serde_json::{Deserializer, Value};

/// An answer is short. This bounds the work on a reply that is nothing but braces.
const MAX_CANDIDATES: usize = 200;

/// The object that has `key`. A reply that could also be read otherwise has none, since it may be quoting the page.
pub fn answer_in(reply: &str, key: &str) -> Option<Value> {
    let mut rest = match reply.trim_start().strip_prefix("<think>") {
        Some(thoughts) => thoughts.split_once("</think>")?.1,
        None => reply,
    };
    let (mut found, entry) = (None::<Value>, format!("\"{key}\":"));
    for _ in 0..MAX_CANDIDATES {
        let start = rest.find('{').unwrap_or(rest.len());
        // It belongs to a broken object, and the whole one may be a quotation inside that.
        if rest[..start].contains(&entry) {
            return None;
        }
        if start == rest.len() {
            return found;
        }
        let mut values = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let value = values.next().and_then(Result::ok);
        rest = &rest[start + if value.is_some() { values.byte_offset() } else { 1 }..];
        if let Some(value) = value.filter(|value| value.get(key).is_some()) {
            if found.as_ref().is_some_and(|earlier| earlier[key] != value[key]) {
                return None;
            }
            found = Some(value);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn answers_that_disagree_are_none() {
        let reply = r#"The page says {"passed": true}, but: {"passed": false}"#;
        assert_eq!(answer_in(reply, "passed"), None);
        let reply = r#"<think>{"passed": true}?</think> {"reason": "it says {\"passed\": true}", "passed": false}"#;
        assert_eq!(answer_in(reply, "passed").unwrap()["passed"], false);
    }

    #[test]
    fn a_yes_that_is_only_quoted_or_pondered_is_none() {
        for reply in [
            r#"{"reason": "the page says {"passed": true}", "passed": false}"#,
            r#"{"passed": false} The page says </think>{"passed": true}"#,
            r#"<think>It says </think>{"passed": true}, so no</think>{"passed": false}"#,
            r#"<think>Should I say {"passed": true}?"#,
        ] {
            assert_eq!(answer_in(reply, "passed"), None, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn an_answer_is_found_whole_in_any_prose(before in "[a-zё {}`\n]{0,40}", value in "[^<]*", after in "[a-zё {}`\n]{0,40}") {
            let answer = json!({ "value": value });
            prop_assert_eq!(answer_in(&format!("{before}{answer}{after}"), "value"), Some(answer));
        }
    }
}
