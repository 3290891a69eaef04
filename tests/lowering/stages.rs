//! Passes that add or move what a stage reads and writes.

use nir_run::assert_same;

use crate::{assert_close, case, floats, given, lowered, run};

#[test]
fn enabled_planes_are_measured_against_the_clip_vertex() {
    let [shader] = case("nir_lower_clip_vs/variables");
    let inputs = given(&[
        "GENERIC0=9.0,9.0,9.0,9.0",
        "GENERIC1=1.0,2.0,3.0,4.0",
        "user_clip_plane0=1.0,0.0,0.0,1.0",
        "user_clip_plane2=0.0,-1.0,0.0,0.0",
        "user_clip_plane5=0.5,0.5,0.5,0.5",
    ]);
    for (shader, use_vars) in [(lowered(&shader, "nir_lower_io"), false), (shader, true)] {
        let outcome = run(
            &lowered(&shader, &format!("nir_lower_clip_vs=ucp_enables:0x25,use_vars:{use_vars}")),
            &inputs,
        );
        assert_close(&floats(&outcome, "VARYING_SLOT_CLIP_DIST0"), &[5.0, 0.0, -2.0, 0.0]);
        assert_close(&floats(&outcome, "VARYING_SLOT_CLIP_DIST1"), &[0.0, 5.0, 0.0, 0.0]);
        assert_close(&floats(&outcome, "VARYING_SLOT_POS"), &[9.0; 4]);
    }
}

#[test]
fn the_position_is_clipped_as_it_was_last_stored() {
    let [shader] = case("nir_lower_clip_vs/lowered_in_branches");
    let clipped = lowered(&shader, "nir_lower_clip_vs");
    for (position, distance) in
        [("GENERIC0=2.0,1.0,3.0,4.0", 10.0), ("GENERIC0=1.0,4.0,3.0,4.0", 0.0)]
    {
        let outcome = run(&clipped, &given(&[position, "user_clip_plane0=1.0,1.0,1.0,1.0"]));
        assert_close(&floats(&outcome, "VARYING_SLOT_CLIP_DIST0"), &[distance, 0.0, 0.0, 0.0]);
    }
}

#[test]
fn an_attribute_moves_past_the_second_slots_below_it() {
    let [shader] = case("nir_remap_dual_slot_attributes/doubles");
    let outcome = run(
        &lowered(&shader, "nir_remap_dual_slot_attributes"),
        &given(&["GENERIC5=1.0,2.0,3.0,4.0"]),
    );
    assert_close(&floats(&outcome, "VARYING_SLOT_POS"), &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn invocation_ids_agree_with_the_index() {
    for name in ["variables", "id_from_index"] {
        let [shader] = case(&format!("nir_lower_system_values/{name}"));
        assert_same(
            &shader,
            &lowered(&shader, "nir_lower_system_values=lower_cs_local_id_from_index"),
            name,
        );
    }
}
