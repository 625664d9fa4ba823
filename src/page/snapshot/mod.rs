//! The page as an agent reads it.
