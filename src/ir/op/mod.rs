//! The opcode tables. `alu.tsv` and `intrinsics.tsv` have a row for each signature that a name has
//! had; a name's rows are adjacent. `renew.py` adds a release to both.

mod alu;
mod divergence;
mod intrinsic;
mod table;

pub use alu::{AluInfo, AluOperand};
pub use divergence::{DivergenceRule, DivergenceRules, Variation};
pub use intrinsic::{IntrinsicInfo, Width};
pub use table::could_apply;

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
