//! Shaders for proptest. One is made of statements with a seed each, so a failure shrinks to the few
//! that it needs.

use std::fmt;
use std::ops::Deref;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Features, assemble};
use nir_ir::Shader;

/// The same cases on every run. `PROPTEST_CASES` overrides their number, and `PROPTEST_RNG_SEED`
/// chooses others.
pub fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// A seed for each of up to `most` random steps. A failure shrinks by leaving steps out.
pub fn steps(most: usize) -> impl Strategy<Value = Vec<u64>> {
    vec(seed(), 0..=most)
}

/// A smaller seed is no simpler, so it does not shrink.
pub fn seed() -> impl Strategy<Value = u64> {
    any::<u64>().no_shrink()
}

/// A shader that a failure shows as its text.
#[derive(Clone)]
pub struct Generated(pub Shader);

impl Deref for Generated {
    type Target = Shader;

    fn deref(&self) -> &Shader {
        &self.0
    }
}

impl fmt::Debug for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", nir_text::print::shader(self))
    }
}

/// How many statements an `if` or loop may have before no more are nested in it.
const MOST_NESTED: usize = 12;

pub fn shaders(features: Features) -> impl Strategy<Value = Generated> {
    let statements = vec((seed(), 1..=MOST_NESTED), 0..=features.size);
    (seed(), statements).prop_map(move |(seed, statements)| {
        Generated(assemble(seed, &features, |generator| {
            for (seed, budget) in statements {
                generator.rng.seed(seed);
                generator.budget = budget;
                generator.statement(0);
            }
        }))
    })
}
