//! One browser page: finding elements, acting on them and waiting.
