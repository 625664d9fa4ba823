//! Runs one flow many times at once, and measures it.
