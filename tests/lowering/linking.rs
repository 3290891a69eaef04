//! Linked stages, run back to back, give the colours that they gave before.

use nir_ir::cancel::Cancel;
use nir_ir::{Scalar, Shader};
use nir_passes::Runner;
use nir_run::Inputs;
use nir_settings::Settings;

use crate::{apply, assert_valid, case, output, run};

fn linked(stages: &[Shader; 2], passes: &[&str]) -> [Shader; 2] {
    let ([mut producer, mut consumer], settings) = (stages.clone(), Settings::default());
    let mut runner = Runner::new(&settings, &Cancel::default());
    for pass in passes {
        assert!(
            runner.invoke_linked(&pass.parse().unwrap(), &mut producer, &mut consumer).unwrap(),
            "{pass}"
        );
        assert_valid(&producer);
        assert_valid(&consumer);
    }
    [producer, consumer]
}

fn color([producer, consumer]: &[Shader; 2], seed: u64) -> Vec<Scalar> {
    let inputs = Inputs::seeded(seed);
    output(&run(consumer, &inputs.fed_by(&run(producer, &inputs))), "FRAG_RESULT_DATA0")
}

#[test]
fn linking_keeps_the_color_before_and_after_io_lowering() {
    const OPTIMIZE: &[&str] = &["nir_link_opt_varyings"];
    const REMOVE: &[&str] = &["nir_remove_unused_io_vars"];
    for (name, passes) in [
        ("nir_link_opt_varyings/variables", OPTIMIZE),
        ("nir_link_opt_varyings/lowered", &[OPTIMIZE[0], REMOVE[0]]),
        ("nir_remove_unused_io_vars/variables", REMOVE),
        ("nir_remove_unused_io_vars/lowered", REMOVE),
        ("nir_link_xfb_varyings/keeps_captured", &["nir_link_xfb_varyings=captured:3", REMOVE[0]]),
    ] {
        let mut stages = case(name);
        for _ in 0..2 {
            let after = linked(&stages, passes);
            for seed in 0..4 {
                assert!(!color(&stages, seed).is_empty());
                assert_eq!(color(&after, seed), color(&stages, seed), "{name}");
            }
            stages.iter_mut().for_each(|stage| _ = apply(stage, "nir_lower_io"));
        }
    }
}

#[test]
fn a_captured_output_stays_though_nothing_reads_it() {
    let stages = case("nir_link_xfb_varyings/keeps_captured");
    let [producer, _] =
        linked(&stages, &["nir_link_xfb_varyings=captured:3", "nir_remove_unused_io_vars"]);
    let written = run(&producer, &Inputs::seeded(0)).outputs().into_iter().map(|row| row.name);
    assert_eq!(written.collect::<Vec<_>>(), ["VARYING_SLOT_VAR0", "VARYING_SLOT_VAR1"]);
}
