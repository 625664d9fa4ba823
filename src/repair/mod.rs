//! Mends flows whose selectors no longer match.
