//! What tells an element from the rest. `js/snapshot/print.js` makes it.

use serde::{Deserialize, Serialize};

/// 24 bits that stand for a text, and 0 for none. Those of ids are negative.
pub type Digest = i32;

/// It is stored, so a field keeps its meaning for as long as the record keeps its version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Print {
    pub tag: String,
    pub role: String,
    /// Whether it is a button, link or field, by its markup.
    pub control: bool,
    /// The type of an `<input>`.
    pub input: String,
    /// The accessible name of a control.
    pub name: String,
    pub id: String,
    pub test_id: String,
    /// Its label or own text, as `peers` has those of others.
    pub caption: Digest,
    /// Its id and test id, likewise.
    pub handles: Vec<Digest>,
    /// The attributes that say what it does, such as `href` and `name`.
    pub wiring: Vec<Digest>,
    /// All the text inside it.
    pub content: Digest,
    /// Its classes.
    pub look: Digest,
    /// The first words of its row.
    pub row: Digest,
    pub dialog: Digest,
    /// The nearest id around it.
    pub holder: Digest,
    pub parents: Digest,
    /// The nearest text on each side.
    pub before: Digest,
    pub after: Digest,
    /// The path of the address, less its numbers.
    pub page: Digest,
    /// The captions and handles of the other elements of its kind.
    pub peers: Vec<Digest>,
    /// How many of those have its caption.
    pub twins: usize,
    /// There were more others than were noted.
    pub crowded: bool,
}
