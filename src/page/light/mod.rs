//! What Lightpanda needs done for it, since it has no layout and draws nothing.

mod events;
mod input;
mod picture;

pub(super) use events::Notes;

use super::scripts::{SHIMS, files};

const PRELUDE: &str = files!["light/prelude"];
const ANSWERS: &str = files![
    "light/conditions",
    "light/sheets",
    "light/selectors",
    "light/properties",
    "light/cascade",
    "light/area",
    "light/sketch",
    "light/reach",
    "light/frames",
    "light/pointer",
    "light/keys",
    "light/motion",
    "light/apis",
    "light/engine",
];
const DOUBTS: &str = files!["light/gaps", "light/doubts"];

/// A user who names the engine accepts what it cannot judge, and is spared the work of noticing it.
pub(super) fn script(named: bool) -> String {
    [PRELUDE, SHIMS, ANSWERS, if named { "" } else { DOUBTS }].concat()
}
