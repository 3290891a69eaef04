//! Shortens a TGSI program: what `--optimize` runs after emission.
//!
//! The program is lifted into a form in which every channel of a temporary is a variable of its
//! own (`body.rs`). The passes in [`optimize`] rewrite that form. Registers, channels and
//! immediates are then chosen afresh.

mod addresses;
mod allocate;
mod body;
mod branches;
mod coalesce;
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

pub use waste::{Remedy, Waste, find_waste};

use body::Body;
use dataflow::Dataflow;
use vectorize::Reach;

use super::{Opcode, Program};
use nir_settings::tgsi::Target;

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

/// Shortens a program and keeps what it computes, up to the rounding of ops that are not precise.
/// Every instruction keeps the origin of one that it came from.
pub fn optimize(program: &mut Program, target: &Target) -> Result<(), Skipped> {
    let arrays = lift::Arrays::of(program);
    let mut state = State { body: lift::lift(program, &arrays)?, dataflow: None };
    let simplify =
        |body: &mut Body, dataflow: &Dataflow| simplify::simplify(body, dataflow, target);
    let branches =
        |body: &mut Body, dataflow: &Dataflow| branches::shorten_branches(body, dataflow, target);

    state.rename()?;
    state.run(addresses::fold_addresses)?;
    state.run(simplify)?;
    state.run(scatter::scatter)?;
    state.run(simplify)?;
    state.run(branches)?;
    state.rename()?;
    state.run(coalesce::coalesce)?;
    state.vectorize(target, Reach::SameDestination);
    // Arms that were too long to flatten may now be short enough.
    state.run(branches)?;
    state.rename()?;
    state.run(simplify)?;
    state.run(outputs::write_outputs_directly)?;
    state.run(coalesce::coalesce)?;
    state.vectorize(target, Reach::Anywhere);
    state.rename()?;

    let (body, dataflow) = state.analyzed()?;
    lower::lower(program, body, &allocate::allocate(body, dataflow), &arrays, target);
    Ok(())
}

struct State {
    body: Body,
    /// `None` once a pass has made it stale.
    dataflow: Option<Dataflow>,
}

impl State {
    /// The body without dead code, and its analysis.
    fn analyzed(&mut self) -> Result<(&mut Body, &mut Dataflow), Skipped> {
        let body = &mut self.body;
        let dataflow = match self.dataflow.take() {
            Some(dataflow) => dataflow,
            None => match Dataflow::of(body)? {
                first if dead::remove_dead_lanes(body, &first) => Dataflow::of(body)?,
                first => first,
            },
        };
        Ok((body, self.dataflow.insert(dataflow)))
    }

    /// Runs a pass that says whether it changed anything.
    fn run(&mut self, pass: impl Fn(&mut Body, &Dataflow) -> bool) -> Result<(), Skipped> {
        let (body, dataflow) = self.analyzed()?;
        if pass(body, dataflow) {
            self.dataflow = None;
        }
        Ok(())
    }

    fn rename(&mut self) -> Result<(), Skipped> {
        self.analyzed().map(|(body, dataflow)| rename::rename(body, dataflow))
    }

    fn vectorize(&mut self, target: &Target, reach: Reach) {
        vectorize::vectorize(&mut self.body, target, reach);
        self.dataflow = None;
    }
}
