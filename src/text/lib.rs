//! NIR as text. This is the only layer that knows how each release prints it.

pub mod dialect;
pub mod document;
pub mod edit;
pub mod log;
pub mod print;
pub mod read;

mod layout;
mod releases;
