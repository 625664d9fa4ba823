//! Tells an app's own error from one that Servo causes by lacking a web API.

use std::sync::LazyLock;

use regex::Regex;

use super::Page;
use crate::config::EngineKind;

/// The globals and members that Chromium has and Servo lacks. `tests/servo_lacks.rs` writes it.
const SERVO_LACKS: &str = include_str!("servo-lacks.txt");

/// The lacking name that an error message complains of.
fn lacked_name(message: &str) -> Option<&str> {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\.?[A-Za-z_]+) is (?:not defined|not a function|not a constructor|undefined)").unwrap()
    });
    let name = COMPLAINT.captures(message)?.get(1)?.as_str();
    let global = message.contains("not defined") || message.contains(&format!("window{name}"));
    let name = if global { name.trim_start_matches('.') } else { name };
    SERVO_LACKS.split_ascii_whitespace().any(|lacked| lacked == name).then(|| name.trim_start_matches('.'))
}

impl Page {
    /// A page that broke on such an API proves nothing by what it then fails to show.
    pub fn lacked_api(&self) -> Option<String> {
        let state = self.shared.state();
        let errors = state.console.iter().filter(|line| self.engine() == EngineKind::Servo && line.level == "error");
        errors
            .filter_map(|line| lacked_name(&line.text))
            .next()
            .map(|name| format!("the page uses `{name}`, which it lacks"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_chromium_has_are_servos_fault() {
        assert_eq!(lacked_name("Uncaught TypeError: line.getTotalLength is not a function"), Some("getTotalLength"));
        assert_eq!(lacked_name("can't access property \"request\", navigator.locks is undefined"), Some("locks"));
        assert_eq!(lacked_name("ReferenceError: CloseWatcher is not defined"), Some("CloseWatcher"));
        assert_eq!(lacked_name("ReferenceError: saveOrder is not defined"), None);
        assert_eq!(lacked_name("TypeError: order.total is undefined"), None);
    }
}
