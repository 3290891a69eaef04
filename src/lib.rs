//! Reads, analyses, transforms and runs Mesa's shader IRs, NIR and TGSI.
//!
//! The library knows nothing of LSP, files or terminals. `docs/architecture.md` describes its layers.
//!
//! ```
//! use mesa_nir::{analysis, cancel::Cancel, passes::Runner, settings::Settings, text, tgsi};
//!
//! let reading = text::read::read_shader(include_str!("../docs/samples/compute.nir"));
//! assert_eq!(reading.report(analysis::validate(&reading.shader)), []);
//!
//! let settings = Settings::default();
//! let mut runner = Runner::new(&settings, &Cancel::default());
//! let program = tgsi::emit::translate(reading.shader, &mut runner).unwrap();
//! assert!(program.print(tgsi::Floats::Decimal).starts_with("COMP"));
//! ```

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
