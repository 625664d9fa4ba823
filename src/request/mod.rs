//! The `request` step.
