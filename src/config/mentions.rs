//! Which of the process's variables a set of files could use.

use std::path::Path;

use super::Variables;
use super::yaml::Source;

const TEXT_EXTENSIONS: [&str; 5] = ["yaml", "yml", "js", "mjs", "cjs"];

fn mentions(text: &str, name: &str) -> bool {
    let is_of_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_of_name) && !text[at + name.len()..].starts_with(is_of_name))
}

impl Variables {
    /// Leaves out each variable of the process that no flow, script or config among `paths` has as a word.
    pub fn for_files<'a>(&self, paths: impl Iterator<Item = &'a Path>, needs_model: bool) -> Self {
        let is_text = |path: &&Path| {
            path.extension().is_some_and(|own| TEXT_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let sources: Vec<_> = paths.filter(is_text).filter_map(|path| Source::read(path).ok()).collect();
        let is_used = |name: &str| {
            needs_model && (name.starts_with("RUNNER_AI_") || name == "RUNNER_PRIVACY")
                || sources.iter().any(|source| mentions(source.text(), name))
                || self.config.iter().any(|(_, value)| mentions(value, name))
        };
        let mut variables = self.clone();
        variables.process.retain(|(name, _)| is_used(name));
        variables
    }
}
