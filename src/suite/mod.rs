//! Runs many flows.
