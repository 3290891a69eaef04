//! Facts about a shader, in side tables.

pub mod dominance;
pub mod loops;

mod names;
mod validate;

pub use dominance::Dominance;
pub(crate) use names::Names;
pub use validate::validate;
