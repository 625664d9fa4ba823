//! Steps and selectors as typed data, with spans.
