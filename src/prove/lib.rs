//! Proofs about NIR.
//!
//! The opcodes of `nir_ir::eval` run on terms instead of bits, which gives a formula that is true
//! where two computations differ. A [`Solver`] shows that it never is, or finds inputs. Those count
//! only once they have been run.

pub mod rule;
mod solver;
mod term;

pub use solver::{Solver, SolverError};
