//! Keeps personal data on this machine.
