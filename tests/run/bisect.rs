//! `bisect` on logs in which something other than a pass changes the results too.

use nir_debug::{Log, Request, bisect};

use crate::comparison::computing;
use crate::dump;

/// The culprit, and each pass that was not checked with the reason.
fn verdict(dumps: &[(&str, String)]) -> (Option<String>, Vec<String>) {
    let text: String = dumps.iter().map(|(pass, dump)| format!("{pass}\n{dump}\n")).collect();
    let found = bisect(&Log::of_text(&text), &Request::default(), |_| ()).unwrap();
    let unchecked = found
        .unchecked
        .iter()
        .map(|own| format!("{}: {}", own.label.pass.as_ref().unwrap(), own.reason));
    (found.culprit.map(|culprit| culprit.wrong.pass.unwrap().to_string()), unchecked.collect())
}

/// Writes two attributes, or with `y` as `%0` one and a constant, to components of a varying.
fn producer(y: &str, components: [u8; 2]) -> String {
    let store = |value, component| {
        format!(
            "@store_output ({value}, %0) (base=1, range=1, wrmask=x, component={component}, \
             src_type=float32, io location=VARYING_SLOT_VAR0 slots=1, xfb(), xfb2())"
        )
    };
    let stores = [store("%9", components[0]), store("%2", components[1])].join("\n");
    computing(&format!("32 %9 = fneg %1.x\n32 %2 = fabs {y}\n{stores}"))
}

/// Subtracts one component of a varying from another, or a constant from the first.
fn consumer(first: u8, second: Option<u8>) -> String {
    let load = |component| {
        format!(
            "@load_input (%0) (base=0, range=1, component={component}, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)"
        )
    };
    let code = format!(
        "32 %0 = load_const (0x00000000)\n32 %1 = {}\n32 %2 = {}\n32 %3 = fsub %1, %2\n\
         @store_output (%3, %0) (base=0, range=1, wrmask=x, component=0, src_type=float32, \
         io location=FRAG_RESULT_DATA0 slots=1, xfb(), xfb2())",
        load(first),
        second.map_or("mov %0".into(), load)
    );
    dump("FRAGMENT", "", &code)
}

fn linked(y: &str, later: [String; 2]) -> (Option<String>, Vec<String>) {
    let [vertex, fragment] = later;
    let first = [("glsl_to_nir", producer(y, [0, 1])), ("glsl_to_nir", consumer(0, Some(1)))];
    verdict(&[&first[..], &[("nir_opt_cse", vertex), ("nir_opt_dce", fragment)]].concat())
}

#[test]
fn varyings_that_move_in_both_stages_are_the_linkers_work() {
    let (culprit, unchecked) = linked("%1.y", [producer("%1.y", [1, 0]), consumer(1, Some(0))]);
    assert_eq!((culprit, unchecked), (None, vec![]));
}

#[test]
fn varyings_that_move_in_one_stage_are_a_fault() {
    assert_eq!(
        linked("%1.y", [producer("%1.y", [1, 0]), consumer(0, Some(1))]).0.unwrap(),
        "nir_opt_cse"
    );
    assert_eq!(
        linked("%1.y", [producer("%1.y", [0, 1]), consumer(1, Some(0))]).0.unwrap(),
        "nir_opt_dce"
    );
}

#[test]
fn an_input_may_go_only_if_its_producer_makes_it_needless() {
    assert_eq!(linked("%0", [producer("%0", [0, 1]), consumer(0, None)]).0, None);
    assert_eq!(
        linked("%1.y", [producer("%1.y", [0, 1]), consumer(0, None)]).0.unwrap(),
        "nir_opt_dce"
    );
}

#[test]
fn a_dump_that_cannot_run_is_named_and_the_search_goes_on() {
    let (good, clock) =
        (computing("32 %9 = fneg %1.x"), "32x2 %2 = @shader_clock (memory_scope=NONE)");
    let (culprit, unchecked) = verdict(&[
        ("glsl_to_nir", computing(&format!("{clock}\n32 %9 = fneg %2.x"))),
        ("nir_opt_dce", good),
        ("nir_opt_if", computing("32 %9 = fneg %1.x\nloop {\nblock b1:\n}\nblock b2:")),
    ]);
    assert_eq!(culprit.unwrap(), "nir_opt_if");
    assert_eq!(
        unchecked,
        ["nir_opt_dce: the results differ, but the interpreter does not model `shader_clock`"]
    );
}

#[test]
fn a_variable_that_gets_its_location_is_followed_by_name() {
    let shader = |top: &str, op: &str| {
        let code = format!(
            "32 %0 = deref_var &a (shader_in vec4)\n32x4 %1 = @load_deref (%0) (access=none)\n32x4 %2 = {op} %1\n\
             32 %3 = deref_var &b (shader_out vec4)\n@store_deref (%3, %2) (wrmask=xyzw, access=none)"
        );
        dump("VERTEX", top, &code)
    };
    let placed = "decl_var shader_in INTERP_MODE_NONE none vec4 a (VERT_ATTRIB_GENERIC3.xyzw, 0, 0)\n\
                  decl_var shader_out INTERP_MODE_NONE none vec4 b (VARYING_SLOT_VAR2.xyzw, 0, 0)";
    let after =
        |op| verdict(&[("glsl_to_nir", shader("", "fneg")), ("nir_copy_prop", shader(placed, op))]);
    assert_eq!(after("fneg"), (None, vec![]));
    assert_eq!(after("fabs").0.unwrap(), "nir_copy_prop");
}

#[test]
fn a_second_variant_is_no_step_of_the_first() {
    let variant = |op: &str| {
        [
            ("nir_opt_if", computing(&format!("32 %2 = {op} %1.x\n32 %9 = mov %2"))),
            ("nir_copy_prop", computing(&format!("32 %9 = {op} %1.x"))),
        ]
    };
    let (culprit, unchecked) = verdict(&[variant("fneg"), variant("fabs")].concat());
    assert_eq!(culprit, None);
    assert_eq!(unchecked, ["nir_opt_if: it starts another variant, which is closest to dump 1"]);
}

#[test]
fn a_pass_may_be_wrong_while_it_runs_others_but_not_when_it_has_finished() {
    let nested = |last: &str| {
        let dumps = ["32 %9 = fneg %1.x", "32 %9 = fabs %1.y", last].map(computing);
        verdict(
            &["nir_opt_cse", "nir_opt_dce", "nir_outer (finished)"]
                .into_iter()
                .zip(dumps)
                .collect::<Vec<_>>(),
        )
        .0
    };
    assert_eq!(nested("32 %2 = fneg %1.x\n32 %3 = fneg %2\n32 %9 = fneg %3"), None);
    assert_eq!(nested("32 %9 = fabs %1.y").unwrap(), "nir_opt_dce");
}

#[test]
fn the_producer_does_not_clear_a_rare_fault_of_the_fragment_shader() {
    let testing = |test: &str| {
        consumer(0, Some(1)).replace("32 %3 = fsub %1, %2", &format!(
        "32 %4 = @load_push_constant (%0) (base=0, range=4, align_mul=4, align_offset=0)\n1 %5 = {test}\n32 %3 = bcsel %5, %1, %2"
    ))
    };
    let (culprit, _) = verdict(&[
        ("glsl_to_nir", producer("%1.y", [0, 1])),
        ("glsl_to_nir", testing("fneu! %4, %4")),
        ("nir_opt_algebraic", testing("load_const (false)")),
    ]);
    assert_eq!(culprit.unwrap(), "nir_opt_algebraic");
}

#[test]
fn the_translation_to_tgsi_is_a_step() {
    let culprit = |op| {
        let nir = computing("32 %9 = fmul %1.x, %1.y");
        let tgsi = format!(
            "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\n  0: {op} OUT[0].x, IN[0].xxxx, IN[0].yyyy\n  1: END\n"
        );
        verdict(&[
            ("NIR before translation to TGSI:", nir),
            ("TGSI after translation from NIR:", tgsi),
        ])
    };
    assert_eq!(culprit("MUL"), (None, vec![]));
    assert_eq!(culprit("ADD").0.unwrap(), "nir_to_tgsi");
}

#[test]
fn a_product_that_moves_to_the_producer_gives_the_consumer_other_inputs() {
    let interpolating = |dump: String| {
        let barycentrics = "32x2 %8 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)";
        dump.replace("32 %1 = @", &format!("{barycentrics}\n32 %1 = @")).replace(
            "@load_input (%0) (base=0, range=1",
            "@load_interpolated_input (%8, %0) (base=0",
        )
    };
    let fragment = interpolating(consumer(0, Some(1))).replace("fsub", "fmul");
    let product = producer("%1.y", [0, 1]).replace(
        "@store_output (%9, %0) (base=1",
        "32 %7 = fmul %9, %2\n@store_output (%7, %0) (base=1",
    );
    let moved = interpolating(consumer(0, None)).replace("fsub %1, %2", "mov %1");
    let text = [producer("%1.y", [0, 1]), fragment, product, moved]
        .map(|dump| format!("nir_opt_dce\n{dump}\n"));
    let found = bisect(&Log::of_text(&text.concat()), &Request::default(), |_| ()).unwrap();
    let culprit = found.culprit.unwrap();
    assert_eq!(culprit.wrong.dump, 4);
    assert_eq!(culprit.difference.inputs_after[0].name, "VARYING_SLOT_VAR0");
    assert!(culprit.difference.parting.is_some());
}
