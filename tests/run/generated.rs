//! Properties of generated shaders.

use mesa_nir::analysis::validate;
use mesa_nir::run::{Features, assert_same, generate};

#[test]
fn generated_shaders_are_valid_and_defined() {
    for seed in 0..60 {
        let features = Features {
            integers: seed % 3 > 0,
            uniform_variables: seed % 4 == 0,
            subgroups: seed % 15 == 1,
            ..Features::default()
        };
        let shader = generate(seed, &features);
        assert_eq!(validate(&shader), [], "seed {seed}");
        assert_same(&shader, &shader, format_args!("seed {seed}"));
    }
}
