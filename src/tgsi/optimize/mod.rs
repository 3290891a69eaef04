//! Shortens a TGSI program: what `--optimize` runs after emission.
//!
//! The program is lifted into a form in which every channel of a temporary is a variable of its
//! own (`body.rs`). The passes of [`SCHEDULE`] rewrite that form. Registers, channels and
//! immediates are then chosen afresh.

mod algebra;
mod allocate;
mod body;
mod branches;
mod coalesce;
mod conditions;
mod dataflow;
mod dead;
mod groups;
mod immediates;
mod lift;
mod lower;
mod outputs;
mod rename;
mod scatter;
mod simplify;
mod vectorize;
mod waste;

pub(crate) use waste::{Remedy, Waste, find_waste};

use body::Body;
use dataflow::Dataflow;
use vectorize::Reach;

use super::{Opcode, Program};
use crate::settings::tgsi::Target;

/// Why a program was left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skipped {
    #[error("the optimizer does not handle {0}")]
    Opcode(Opcode),
    #[error("the optimizer needs indirect addresses in ADDR, and indexed temporaries in an ARRAY")]
    Addressing,
    #[error("the program has errors")]
    Malformed,
    #[error("too many values are live across too many blocks for the optimizer")]
    TooEntangled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pass {
    Rename,
    Simplify,
    Scatter,
    Branches,
    Coalesce,
    Outputs,
    MergeWrites,
    Vectorize,
}

const SCHEDULE: &[Pass] = {
    use Pass::*;
    &[
        Rename,
        Simplify,
        Rename,
        Scatter,
        Simplify,
        Branches,
        Rename,
        Coalesce,
        MergeWrites,
        Rename,
        Simplify,
        Branches,
        Rename,
        Outputs,
        Coalesce,
        Vectorize,
        Vectorize,
        Rename,
        Simplify,
        Branches,
        Coalesce,
    ]
};

/// Shortens a program and keeps what it computes, up to the rounding of ops that are not precise.
/// Every instruction keeps the origin of one that it came from.
pub fn optimize(program: &mut Program, target: &Target) -> Result<(), Skipped> {
    let arrays = lift::Arrays::of(program);
    let mut body = lift::lift(program, &arrays)?;
    for &pass in SCHEDULE {
        run(pass, &mut body, target)?;
    }
    let dataflow = analyze(&mut body)?;
    rename::rename(&mut body, &dataflow);
    let dataflow = Dataflow::of(&mut body)?;
    let allocation = allocate::allocate(&body, &dataflow);
    lower::lower(program, &body, &allocation, &arrays, target);
    Ok(())
}

fn run(pass: Pass, body: &mut Body, target: &Target) -> Result<(), Skipped> {
    let dataflow = &analyze(body)?;
    match pass {
        Pass::Rename => rename::rename(body, dataflow),
        Pass::Simplify => simplify::simplify(body, dataflow, target),
        Pass::Scatter => scatter::scatter(body, dataflow),
        Pass::Branches => branches::shorten_branches(body, dataflow),
        Pass::Coalesce => coalesce::coalesce(body, dataflow),
        Pass::Outputs => outputs::write_outputs_directly(body, dataflow),
        Pass::MergeWrites => vectorize::vectorize(body, Reach::SameDestination),
        Pass::Vectorize => vectorize::vectorize(body, Reach::Anywhere),
    }
    Ok(())
}

/// Removes dead code, and analyses what is left.
fn analyze(body: &mut Body) -> Result<Dataflow, Skipped> {
    let dataflow = Dataflow::of(body)?;
    if dead::remove_dead_lanes(body, &dataflow) { Dataflow::of(body) } else { Ok(dataflow) }
}
