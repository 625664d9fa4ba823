//! YAML as users write it: one tree with spans and scalars as typed, read into types that also give the schema.

mod diagnostic;
mod late;
mod node;
mod parse;
mod reader;
pub mod record;
pub mod shape;
mod source;
pub mod template;
pub mod word;

pub use diagnostic::{Diagnostic, Diagnostics, Severity, suggest};
pub use late::Late;
pub use node::{Node, Style, Value};
pub use parse::parse;
pub use reader::{FileKind, Form, MAX_DIAGNOSTICS, Reader, Reference};
pub use source::{ReadError, Source, Span};
