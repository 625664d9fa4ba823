//! The one executor: a step goes in, a receipt comes out.

pub mod event;
