//! The one executor: a step goes in, a receipt comes out.

mod call;
mod error;
pub mod event;
mod options;
pub mod screen;

pub use call::Call;
pub use error::StepError;
pub use options::Options;
