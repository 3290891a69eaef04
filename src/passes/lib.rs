//! Transformations of a shader, by Mesa's names.
//!
//! A pass is a plain function that tells whether it made progress. Its file also holds a [`Pass`],
//! which describes it to users; the registry lists them all.

pub mod alu;
pub mod amd;
pub mod io;
pub mod opt;
pub mod pipeline;
pub mod regs;
pub mod tex;
pub mod types;
pub mod vars;

mod admit;
mod edit;
mod failure;
mod fidelity;
mod invocation;
mod keep;
mod outside;
mod pass;
mod registry;
mod runner;

pub use admit::admit;
pub use failure::Failure;
pub use fidelity::caveats;
pub use invocation::{Invocation, InvocationError};
pub use pass::{Action, Context, Outcome, Param, ParamKind, Pass};
pub use registry::{all, find};
pub use runner::Runner;

use nir_ir::{Body, InstrId, Shader};

/// The invocations, as `NAME=key:value`, of the optional lowerings that would rewrite `instr`.
pub fn lowerings(shader: &Shader, body: &Body, instr: InstrId) -> Vec<String> {
    [
        alu::lowerings(shader, body, instr),
        io::lowerings(shader, body, instr),
        tex::lowerings(shader, body, instr),
    ]
    .concat()
}
