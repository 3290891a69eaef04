//! The interpreter for NIR and TGSI.
//!
//! A run is one or more waves, each of lanes in lock-step under an execution mask. TGSI is first
//! translated to NIR. Whatever a shader reads has a [`Place`], whose value is given or follows from
//! a seed, so a shader sees the same inputs however it spells the read. Each value carries a
//! [`Quality`] that says how far a compiler may change it, which is what lets [`compare`] tell a
//! rewrite from a miscompile. [`equivalence`] adds what samples alone cannot decide.

mod arithmetic;
mod compare;
mod equivalence;
mod inputs;
mod memory;
mod nir;
mod outcome;
mod place;
mod seeds;
mod sources;
mod texel;
mod texture;
mod value;

pub use compare::{Mismatch, Trials, Verdict, assert_same, compare};
pub use equivalence::{Check, Doubt, Equivalence, Witness, equivalence, linked_equivalence};
pub use inputs::{Given, Inputs};
pub use nir::{Executable, Lanes, Step, Subject, reads_other_lanes};
use nir_ir::cancel::Cancel;
use nir_ir::{Origin, limits};
pub use outcome::{Hazard, Outcome, Row};
pub use place::{Place, Region, Space};
pub use value::{Quality, Value};

/// The most lanes that a wave has.
pub const MAX_LANES: u8 = 64;

/// Which invocations run, and in what order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Launch {
    /// The lanes of each wave, from 1 to [`MAX_LANES`]. None runs beyond the workgroup.
    pub lanes: u8,
    /// No more than have 256 lanes together.
    pub waves: u8,
    /// What the shader sees as its subgroup size.
    pub wave_size: u8,
    /// Which invocation of its workgroup lane 0 is.
    pub first_invocation: u64,
    /// From one barrier to the next, the waves run in reverse order.
    pub last_wave_first: bool,
}

impl Launch {
    /// The first lanes of one wave.
    pub fn of(lanes: u8) -> Self {
        Self { lanes, waves: 1, wave_size: MAX_LANES, first_invocation: 0, last_wave_first: false }
    }
}

/// How to run a shader.
#[derive(Clone, Debug)]
pub struct Options {
    pub launch: Launch,
    /// A step is one instruction in one lane.
    pub max_steps: u64,
    pub cancel: Cancel,
    /// Unless zero, inexact floats are moved by a few units in the last place, in a way that this
    /// number picks. How far the results move shows how much rounding alone can explain.
    pub jitter: u64,
    /// An instruction that is not modelled gives a made-up result, and does not end the run.
    pub has_stand_ins: bool,
    /// Keep a list of all loads and stores.
    pub logs_accesses: bool,
}

impl Options {
    /// The default options, for a wave of this size.
    pub fn with_lanes(lanes: u8) -> Self {
        Self {
            launch: Launch::of(lanes),
            max_steps: limits::RUN_STEPS,
            cancel: Cancel::default(),
            jitter: 0,
            has_stand_ins: false,
            logs_accesses: false,
        }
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
