//! Transformations of a shader, by Mesa's names.
//!
//! A pass is a plain function that tells whether it made progress. Its file also holds a [`Pass`],
//! which describes it to users; the registry lists them all.

pub(crate) mod alu;
pub(crate) mod io;
pub(crate) mod opt;
pub mod pipeline;
pub(crate) mod regs;
pub(crate) mod tex;
pub(crate) mod types;
pub(crate) mod vars;

mod admit;
mod invocation;
mod outside;
mod registry;
mod runner;

pub use invocation::{Invocation, InvocationError};
pub(crate) use registry::find;
pub use registry::{Param, ParamKind, Pass, all};
pub use runner::{Failure, Runner};

pub(crate) use admit::admit;
pub(crate) use invocation::Context;
pub(crate) use registry::{Action, Outcome};

use crate::ir::{Body, InstrId, Shader};

/// The invocations, as `NAME=key:value`, of the optional lowerings that would rewrite `instr`.
pub(crate) fn lowerings(shader: &Shader, body: &Body, instr: InstrId) -> Vec<String> {
    [
        alu::lowerings(body, instr),
        io::lowerings(shader, body, instr),
        tex::lowerings(shader, body, instr),
    ]
    .concat()
}
