//! Optimisations.

mod branches;
mod combine_barriers;
mod conditional_discard;
mod constant_folding;
mod copy_prop;
mod cse;
mod dce;
mod dead_cf;
mod effects;
mod load_store_vectorize;
mod loop_unroll;
mod move_instrs;
mod offsets;
mod opt_if;
mod opt_loop;
mod peephole_select;
mod remove_phis;
mod shrink_stores;
mod shrink_vectors;
mod sink;
mod spill;
mod undef;
mod upper_bound;
mod vectorize;

pub use combine_barriers::combine_barriers;
pub use conditional_discard::conditional_discard;
pub use constant_folding::constant_folding;
pub use copy_prop::{copy_prop, propagate};
pub use cse::cse;
pub use dce::dce;
pub use dead_cf::dead_cf;
pub use effects::can_reorder;
pub use load_store_vectorize::load_store_vectorize;
pub use loop_unroll::loop_unroll;
pub use move_instrs::move_instrs;
pub use offsets::offsets;
pub use opt_if::opt_if;
pub use opt_loop::opt_loop;
pub use peephole_select::{SelectOptions, peephole_select};
pub use remove_phis::remove_phis;
pub use shrink_stores::shrink_stores;
pub use shrink_vectors::{is_per_component, shrink_vectors};
pub use undef::undef;
pub use vectorize::vectorize;

use super::Pass;

pub(super) const PASSES: &[Pass] = &[
    copy_prop::PASS,
    dce::PASS,
    cse::PASS,
    constant_folding::PASS,
    remove_phis::PASS,
    undef::PASS,
    dead_cf::PASS,
    opt_if::PASS,
    opt_loop::PASS,
    loop_unroll::PASS,
    peephole_select::PASS,
    conditional_discard::PASS,
    vectorize::PASS,
    load_store_vectorize::PASS,
    shrink_vectors::PASS,
    shrink_stores::PASS,
    offsets::PASS,
    combine_barriers::PASS,
    move_instrs::PASS,
    sink::PASS,
];
