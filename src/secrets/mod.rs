//! Keeps secret values out of everything that airstep prints or stores.
