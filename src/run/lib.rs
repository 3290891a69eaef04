//! The interpreter for NIR and TGSI.
//!
//! A run is one wave of lanes in lock-step, under an execution mask. TGSI is first lifted to NIR.
//! Whatever a shader reads has a [`Place`], whose value is given or follows from a seed, so a shader
//! sees the same inputs however it spells the read. Each value carries a [`Quality`] that says how
//! far a compiler may change it, which is what lets [`compare`] tell a rewrite from a miscompile.

mod compare;
mod executable;
mod inputs;
mod memory;
mod nir;
mod outcome;
mod place;
mod texture;
mod value;

pub use compare::{Mismatch, Trials, Verdict, assert_same, compare};
pub use executable::{Executable, Subject};
pub use inputs::{Given, Inputs};
pub use nir::{Lanes, Step};
pub use outcome::{Outcome, Row};
pub use place::{Place, Region, Space};
pub use value::{Quality, Value};

use nir_ir::Origin;
use nir_ir::cancel::Cancel;
use nir_ir::limits;

/// The most lanes that a wave has.
pub const MAX_LANES: u8 = 64;

/// How to run a shader.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many lanes are launched, from 1 to [`MAX_LANES`].
    pub lanes: u8,
    /// What the shader sees as its subgroup size.
    pub wave_size: u8,
    /// Which invocation of its workgroup lane 0 is.
    pub first_invocation: u64,
    /// A step is one instruction in one lane.
    pub max_steps: u64,
    pub cancel: Cancel,
    /// Unless zero, inexact floats are moved by a few units in the last place, in a way that this
    /// number picks. How far the results move shows how much rounding alone can explain.
    pub jitter: u64,
}

impl Options {
    /// The default options, for a wave of this size.
    pub fn with_lanes(lanes: u8) -> Self {
        let (max_steps, cancel) = (limits::RUN_STEPS, Cancel::default());
        Self { lanes, wave_size: MAX_LANES, first_invocation: 0, max_steps, cancel, jitter: 0 }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::with_lanes(1)
    }
}

/// Why a run has no result, and the line at which it stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub reason: Reason,
    pub origin: Origin,
}

/// What stopped a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("the interpreter does not model {0}")]
    NotModelled(String),
    #[error("cannot run {0}")]
    Invalid(String),
    #[error("the run did not end within the limit of {0} steps")]
    StepLimit(u64),
    #[error("the run needs more than the limit of {0} values")]
    SizeLimit(usize),
    #[error("cancelled")]
    Cancelled,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, origin: Origin::NONE }
    }
}

/// The most values that a run holds, in defs and again in memory.
const MAX_VALUES: usize = 1 << 23;

/// A hash that is the same on every machine and in every release, as seeds must be.
fn mix(state: u64, value: u64) -> u64 {
    let mut bits = (state.rotate_left(23) ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
