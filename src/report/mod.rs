//! Renders the results of a run.
