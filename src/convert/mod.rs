//! Moves tests in from other tools, and out to them.
