//! Runs one flow with boundary values in its inputs.
