//! Turns the scores of labels into whole spans.

use std::ops::Range;

use crate::privacy::pseudonym::Kind;

/// Added to the score of every private label. A miss leaks, while a harmless word that is masked is merely restored.
/// At twice this, a table's `Pending` became a person.
const CAUTION: f32 = 1.5;

/// A token is outside any span, or at its beginning, inside it, at its end, or all of it.
#[derive(Clone, Copy)]
pub struct Label {
    kind: Option<Kind>,
    opens: bool,
    closes: bool,
}

impl Label {
    /// Reads `O`, or a name such as `B-private_email`.
    pub fn named(name: &str) -> Option<Self> {
        let Some((place, kind)) = name.split_once('-') else {
            return (name == "O").then_some(Self { kind: None, opens: true, closes: true });
        };
        let kind = Some(Kind::named(kind.trim_start_matches("private_").trim_end_matches("_number"))?);
        Some(Self { kind, opens: matches!(place, "B" | "S"), closes: matches!(place, "E" | "S") })
    }

    fn may_follow(self, previous: Self) -> bool {
        if self.opens { previous.closes } else { !previous.closes && previous.kind == self.kind }
    }
}

/// The spans, in tokens, of the best sequence of labels in which every span is opened and closed.
pub fn spans(labels: &[Label], scores: &[f32]) -> Vec<(Range<usize>, Kind)> {
    let sources: Vec<Vec<usize>> =
        labels.iter().map(|label| (0..labels.len()).filter(|from| label.may_follow(labels[*from])).collect()).collect();
    let mut totals: Vec<_> = labels.iter().map(|label| if label.closes { 0.0 } else { f32::NEG_INFINITY }).collect();
    let mut steps = Vec::with_capacity(scores.len());
    for scores in scores.chunks_exact(labels.len()) {
        let start = steps.len();
        steps.extend(sources.iter().map(|sources| best(sources.iter().copied(), &totals)));
        let scores = scores.iter().zip(labels).map(|(score, label)| score + label.kind.map_or(0.0, |_| CAUTION));
        totals = steps[start..].iter().zip(scores).map(|(from, score)| totals[*from] + score).collect();
    }
    let mut at = best((0..labels.len()).filter(|label| labels[*label].closes), &totals);
    let (mut spans, mut end) = (Vec::new(), 0);
    for (token, steps) in steps.chunks_exact(labels.len()).enumerate().rev() {
        let label = labels[at];
        if label.closes {
            end = token + 1;
        }
        spans.extend(label.kind.filter(|_| label.opens).map(|kind| (token..end, kind)));
        at = steps[at];
    }
    spans.reverse();
    spans
}

pub fn best(among: impl Iterator<Item = usize>, scores: &[f32]) -> usize {
    among.max_by(|left, right| scores[*left].total_cmp(&scores[*right])).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_kept_whole_where_the_best_labels_alone_would_break_it() {
        let labels = ["O", "B-secret", "I-secret", "E-secret", "S-secret"].map(|name| Label::named(name).unwrap());
        let scores = [
            [0.0, 5.0, 0.0, 0.0, 0.0],
            [2.0, 0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 0.0, 5.0, 0.0],
            [4.0, 0.0, 5.0, 0.0, 0.0],
            [0.0, 9.0, 0.0, 0.0, 5.0],
        ];
        assert_eq!(spans(&labels, scores.as_flattened()), [(0..3, Kind::Secret), (4..5, Kind::Secret)]);
    }
}
