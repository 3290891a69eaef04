//! TGSI.

pub mod emit;
