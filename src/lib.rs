//! Reads, analyses, transforms and runs Mesa's shader IRs, NIR and TGSI.
//!
//! The library knows nothing of LSP, files or terminals. `docs/architecture.md` describes its layers.

pub mod amd;
pub mod analysis;
pub mod cancel;
pub mod diagnostic;
pub mod ide;
pub mod ir;
pub mod limits;
pub mod log;
pub mod passes;
pub mod run;
pub mod settings;
pub mod text;
pub mod tgsi;
