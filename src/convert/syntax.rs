//! The TypeScript parser, within limits.

use std::path::Path;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::Parser;
use oxc_span::SourceType;

use super::ConvertError;

const MAX_BYTES: usize = 1 << 20;
const MAX_OPEN_BRACKETS: i32 = 1000;
/// The parser recurses, and only the pages that it touches cost memory.
const STACK_BYTES: usize = 256 << 20;

pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, ConvertError> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        Ok(thread.map_err(ConvertError::Thread)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// An error has its offset in the text.
pub fn parse<'a>(allocator: &'a Allocator, path: &Path, text: &'a str) -> Result<Program<'a>, (u32, String)> {
    if text.len() > MAX_BYTES {
        return Err((0, "this is larger than 1 MiB; split it into several files".into()));
    }
    let mut open = 0;
    for (at, byte) in text.bytes().enumerate() {
        open = (open + i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte))).max(0);
        if open > MAX_OPEN_BRACKETS {
            return Err((at as u32, format!("brackets nest more than {MAX_OPEN_BRACKETS} deep here")));
        }
    }
    let parsed = Parser::new(allocator, text, SourceType::from_path(path).unwrap_or(SourceType::ts())).parse();
    match parsed.diagnostics.first() {
        Some(error) => Err((error.labels.first().map_or(0, |label| label.offset()), error.message.to_string())),
        None => Ok(parsed.program),
    }
}
