//! What leads from a difference to its cause: names, the first wrong value, and slices.

use serde_json::json;

use crate::LOG;
use crate::answers::{folder, shader};

const ACCESS: &str = "access=none, align_mul=4, align_offset=0";

/// Stores `%1`, which `code` makes of the lane's index in `%0`, at the offset `%2`.
fn storing(code: &str) -> String {
    let code = format!(
        "32 %9 = load_const (0x00000000)\n32 %0 = @load_local_invocation_index\n{code}\n\
         @store_ssbo (%1, %9, %2) (wrmask=x, {ACCESS})"
    );
    shader("COMPUTE", "workgroup_size: 128, 1, 1", &code)
}

fn line_of(text: &str, part: &str) -> usize {
    text.lines().position(|line| line.contains(part)).unwrap() + 1
}

#[test]
fn a_store_that_moved_parts_at_its_address() {
    let [good, bad] = ["0x00000030", "0x00000028"].map(|stride| {
        storing(&format!("32 %3 = load_const ({stride})\n32 %2 = imul %0, %3\n32 %1 = inot %0"))
    });
    let report = folder(&[("a.nir", &good), ("b.nir", &bad)]).json("equiv a.nir b.nir", 1);
    let line = line_of(&good, "%3 = ");
    assert_eq!(
        report["parting"],
        json!([{"line": line, "value": "48"}, {"line": line, "value": "40"}])
    );
}

#[test]
fn a_lost_store_is_named_by_its_line() {
    let good = storing("32 %3 = load_const (0x00000004)\n32 %2 = imul %0, %3\n32 %1 = inot %0");
    let bad =
        good.lines().filter(|line| !line.starts_with("@store")).collect::<Vec<_>>().join("\n");
    let report = folder(&[("a.nir", &good), ("b.nir", &bad)]).json("equiv a.nir b.nir", 1);
    assert_eq!(report["parting"][0]["line"], line_of(&good, "@store"));
    assert_eq!(report["parting"][1], json!({"line": null, "value": "not written"}));
}

#[test]
fn a_texel_and_an_address_are_named_as_they_are_given() {
    let code = "32 %0 = load_const (0x00000000)\n\
                32x4 %1 = load_const (0x00000003, 0xffffffff, 0x00000000, 0x00000000)\n\
                32x4 %2 = @image_load (%0, %1, %0, %0) (image_dim=2D, image_array=false, format=none, access=none, range_base=0, dest_type=float32)\n\
                64 %3 = load_const (0x0000800000001000)\n\
                32 %4 = @load_global (%3) (access=none, align_mul=4, align_offset=0)";
    let folder = folder(&[("a.nir", &shader("COMPUTE", "", code))]);
    let run = "run a.nir --input image0[3,-1]=1,2,3,4 --input global+0x800000001000=7";
    folder.prints(run, 0, "image0[3,-1] = 1.0, 2.0, 3.0, 4.0\n");
    folder.prints(run, 0, "global+0x800000001000 = 7\n");
}

#[test]
fn the_lanes_of_a_second_wave_go_on_counting() {
    let text = storing("32 %3 = load_const (0x00000006)\n32 %1 = ushr %0, %3\n32 %2 = ishl %0, %3");
    let launch = json!({"launch": {"lanes": 64, "waves": 2, "wave_size": 64, "first_invocation": 0, "last_wave_first": false}, "inputs": []});
    let folder = folder(&[("a.nir", &text), ("inputs.json", &launch.to_string())]);
    folder.prints("run a.nir --inputs inputs.json --value %1", 0, "lanes 64-127: 1\n");
}

#[test]
fn a_slice_drops_the_writes_that_its_value_cannot_see() {
    let store = |value| format!("@store_ssbo ({value}, %9, %9) (wrmask=x, {ACCESS})");
    let code = format!(
        "32 %3 = inot %0\n{}\n32 %4 = @load_ssbo (%9, %0) ({ACCESS})\n\
         32 %5 = @load_ssbo (%0, %9) (access=readonly, align_mul=4, align_offset=0)\n\
         32 %6 = @read_first_invocation (%5)\n32 %1 = iadd %4, %6\n32 %2 = ineg %0",
        store("%3"),
    );
    let folder = folder(&[("a.nir", &storing(&code))]);
    let stores =
        |value| folder.run(&format!("slice a.nir {value}"), 0).matches("@store_ssbo").count();
    assert_eq!([stores("%6"), stores("%1")], [0, 1]);
}

#[test]
fn a_line_that_is_left_out_may_have_defined_what_is_missing() {
    let text = storing("first_ubo_is_def.xyzx\n32 %2 = ineg %0");
    folder(&[("a.nir", &text)]).prints("equiv a.nir a.nir", 2, "is not whole");
}

#[test]
fn a_race_that_a_pass_brings_is_named() {
    let code = "32 %3 = load_const (0x00000002)\n32 %2 = ishl %0, %3\n\
                @store_shared (%0, %2) (base=0, wrmask=x, align_mul=4, align_offset=0)\n\
                @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)\n\
                32 %4 = load_const (0x00000100)\n32 %5 = ixor %2, %4\n\
                32 %1 = @load_shared (%5) (base=0, align_mul=4, align_offset=0)";
    let good = storing(code);
    let bad = good.replace("WORKGROUP", "SUBGROUP");
    folder(&[("a.nir", &good), ("b.nir", &bad)]).prints(
        "equiv a.nir b.nir",
        1,
        "two lanes race for a word",
    );
}

#[test]
fn the_first_wrong_value_lies_behind_a_sound_rewrite() {
    let code = |first, last| {
        storing(&format!(
            "32 %3 = load_const (0x00000002)\n32 %2 = ishl %0, %3\n32 %4 = {first} %0\n\
             32 %5 = ixor %4, %3\n32 %1 = {last}"
        ))
    };
    let (good, bad) = (code("ineg", "imul %3, %5"), code("inot", "iadd %5, %5"));
    let report = folder(&[("a.nir", &good), ("b.nir", &bad)]).json("equiv a.nir b.nir", 1);
    assert_eq!(report["parting"][1]["line"], line_of(&bad, "%4 = inot"));
}

#[test]
fn a_fault_in_a_second_compile_of_a_shader_is_found() {
    let good = LOG.replace("%16.xxxx, %20, %19", "%16.xxxx, %19, %20");
    let report = folder(&[("twice.log", &(good + LOG))]).json("bisect twice.log", 1);
    assert_eq!(report["culprit"]["pass"], "nir_opt_peephole_select");
    assert_eq!(report["culprit"]["dump"], 7);
}
