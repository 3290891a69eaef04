//! What editors and the command line show, as plain data in byte offsets.

pub mod amd;
pub mod debug;
pub mod tgsi;
