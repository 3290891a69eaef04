//! What `equiv` says of rewrites that are wrong for rare inputs, and of lowerings.

use nir_debug::{Finding, Log, equiv};
use nir_run::Check;

use crate::dump;

const ALIGNED: &str = "access=none, align_mul=4, align_offset=0";

/// `differs`, `same`, or the reason why neither is known.
pub(crate) fn verdict(before: &str, after: &str) -> String {
    let logs = [before, after].map(Log::of_text);
    match equiv(&logs[0].dumps[0], &logs[1].dumps[0], &Check::default()) {
        Finding::Differs(_) => "differs".into(),
        Finding::Unknown { reason } => reason,
        _ => "same".into(),
    }
}

/// A workgroup in which each lane has its offset in `%3`, loads `%4` and stores `%9`. `%0`, `%1` and
/// `%2` hold their own numbers.
fn kernel(lanes: u32, code: &str) -> String {
    let code = format!(
        "32 %0 = load_const (0x00000000)\n32 %1 = load_const (0x00000001)\n32 %2 = load_const (0x00000002)\n\
         32 %30 = @load_local_invocation_index\n32 %3 = ishl %30, %2\n32 %4 = @load_ssbo (%0, %3) ({ALIGNED})\n\
         {code}\n@store_ssbo (%9, %1, %3) (wrmask=x, {ALIGNED})"
    );
    dump("COMPUTE", &format!("workgroup_size: {lanes}, 1, 1"), &code)
}

fn of_kernels(before: &str, after: &str) -> String {
    verdict(&kernel(64, before), &kernel(64, after))
}

#[test]
fn faults_that_need_rare_inputs_or_a_whole_wave_are_found() {
    let ballot = "1 %5 = ine %4, %0\n64 %6 = @ballot (%5)\n";
    let sum = |size| format!("32 %9 = @reduce (%4) (reduction_op=iadd, cluster_size={size})");
    let above_400 = |op| {
        format!(
            "32 %5 = load_const (0x43c80000)\n1 %6 = flt %5, %4\n32 %7 = {op} %4, %4\n32 %9 = bcsel %6, %7, %4"
        )
    };
    let pairs = [
        (
            format!("{ballot}32 %9 = bit_count %6"),
            format!("{ballot}32 %7 = u2u32 %6\n32 %9 = bit_count %7"),
        ),
        (sum(0), sum(8)),
        (above_400("fadd"), above_400("fmul")),
        ("32 %9 = imul %4, %2".into(), "32 %9 = imul24 %4, %2".into()),
        ("32 %9 = uadd_sat %4, %1".into(), "32 %9 = iadd %4, %1".into()),
        ("1 %5 = fneu! %4, %4\n32 %9 = b2i32 %5".into(), "32 %9 = mov %0".into()),
        (
            "1 %5 = flt! %4, %0\n1 %6 = inot %5\n32 %9 = b2i32 %6".into(),
            "1 %6 = fge! %4, %0\n32 %9 = b2i32 %6".into(),
        ),
    ];
    for (before, after) in pairs {
        assert_eq!(of_kernels(&before, &after), "differs", "{after}");
    }
}

#[test]
fn what_the_first_shader_leaves_open_may_change() {
    let pairs = [
        (
            "1 %5 = flt %4, %0\n1 %6 = inot %5\n32 %9 = b2i32 %6",
            "1 %6 = fge %4, %0\n32 %9 = b2i32 %6",
        ),
        ("32 %9 = fmul %4, %0", "32 %9 = mov %0"),
        ("32 %9 = udiv %4, %4", "32 %9 = mov %1"),
        // These follow from the range of a value.
        ("32 %5 = fsat %4\n32 %9 = fmax %5, %0", "32 %9 = fsat %4"),
        ("32 %9 = imul %30, %2", "32 %9 = imul24 %30, %2"),
    ];
    for (before, after) in pairs {
        assert_eq!(of_kernels(before, after), "same", "{after}");
    }
}

#[test]
fn a_rewrite_that_is_wrong_for_a_value_no_run_gives_is_not_the_same() {
    let hashed = |op| {
        format!(
            "32 %5 = load_const (0x2c9277b5)\n32 %6 = imul %4, %5\n32 %7 = ixor %6, %5\n32 %8 = imul %7, %5\n32 %9 = {op} %8, %1"
        )
    };
    let found = of_kernels(&hashed("uadd_sat"), &hashed("iadd"));
    assert!(found.starts_with("a rewrite is wrong for some values"), "{found}");
}

/// `code` makes `%10` in a branch that needs one hash of the input.
fn seldom(code: &str) -> String {
    format!(
        "32 %5 = load_const (0x2c9277b5)\n32 %6 = imul %4, %5\n32 %7 = ixor %6, %4\n32 %11 = load_const (0x12345678)\n1 %8 = ieq %7, %11\n\
         if %8 {{\nblock b1:\n{code}\n}} else {{\nblock b2:\n}}\nblock b3:\n32 %9 = phi b1: %10, b2: %4"
    )
}

#[test]
fn code_that_no_run_reaches_is_judged_by_its_rewrites_or_not_at_all() {
    let doubled = seldom("32 %10 = iadd %4, %4");
    assert_eq!(of_kernels(&doubled, &seldom("32 %10 = ishl %4, %1")), "same");
    let found = of_kernels(&doubled, &seldom("32 %10 = ishl %4, %2"));
    assert!(found.starts_with("a rewrite is wrong for some values"), "{found}");
    let found = of_kernels(&doubled, &seldom(&format!("32 %10 = @load_ssbo (%2, %3) ({ALIGNED})")));
    assert_ne!(found, "same");
}

#[test]
fn a_barrier_must_bind_the_waves_that_share_a_word() {
    let exchange = |lanes, scope| {
        let code = format!(
            "@store_shared (%4, %3) (base=0, wrmask=x, align_mul=4, align_offset=0)\n\
             @barrier (execution_scope={scope}, memory_scope={scope}, mem_semantics=ACQ|REL, mem_modes=shared)\n\
             32 %9 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)"
        );
        kernel(lanes, &code)
    };
    let narrowed = |lanes| verdict(&exchange(lanes, "WORKGROUP"), &exchange(lanes, "SUBGROUP"));
    assert_eq!(narrowed(128), "differs");
    assert_eq!(narrowed(16), "runs cannot show the change of a barrier's scope or semantics");
}

#[test]
fn an_offset_may_be_shifted() {
    let load = |offset, shift| {
        format!(
            "32 %5 = load_const ({offset:#010x})\n32 %9 = @load_ssbo (%2, %5) ({ALIGNED}, offset_shift={shift})"
        )
    };
    assert_eq!(of_kernels(&load(16, 0), &load(4, 2)), "same");
    assert_eq!(of_kernels(&load(16, 0), &load(16, 2)), "differs");
}

#[test]
fn any_layout_may_be_the_drivers_but_none_in_which_words_coincide() {
    let member = |name, id: u32| {
        format!(
            "32 %{id} = deref_struct &%5->{name} (push_const uint)\n32 %{} = @load_deref (%{id}) (access=none)\n",
            id + 1
        )
    };
    let members = format!(
        "32 %5 = deref_var &pc (push_const Push)\n{}{}32 %9 = isub %11, %13",
        member("a", 10),
        member("b", 12)
    );
    let declared = |code: &str| {
        kernel(64, code).replace(
            "decl_function",
            "decl_var push_const INTERP_MODE_NONE none Push pc\ndecl_function",
        )
    };
    let lowered = |offsets: [u32; 2]| {
        let [a, b] = offsets.map(|base| {
            format!("@load_push_constant (%0) (base={base}, range=4, align_mul=4, align_offset=0)")
        });
        verdict(
            &declared(&members),
            &declared(&format!("32 %11 = {a}\n32 %13 = {b}\n32 %9 = isub %11, %13")),
        )
    };
    assert!(lowered([0, 4]).starts_with("the text does not say how the two are fed"));
    assert_eq!(lowered([4, 4]), "differs");
    let merged = declared(
        "32 %5 = deref_var &pc (push_const Push)\n32 %6 = deref_struct &%5->a (push_const uint)\n\
         32 %7 = deref_cast (uvec2 *)%6 (push_const uvec2) (ptr_stride=0, align_mul=0, align_offset=0)\n\
         32x2 %8 = @load_deref (%7) (access=none)\n32 %9 = isub %8.x, %8.y",
    );
    assert!(verdict(&declared(&members), &merged).ends_with("the members next to `a`"));
    assert_eq!(verdict(&merged, &merged.replace("isub %8.x, %8.y", "isub %8.y, %8.x")), "differs");
}

/// A fragment shader that has an input in `%2`.
fn fragment(mode: &str, code: &str) -> String {
    let code = format!(
        "32 %0 = load_const (0x00000000)\n32x2 %1 = @load_barycentric_pixel (interp_mode=INTERP_MODE_{mode})\n\
         32x4 %2 = @load_interpolated_input (%1, %0) (base=0, component=0, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)\n{code}"
    );
    dump("FRAGMENT", "", &code)
}

const COLOUR: &str = "@store_output (%2, %0) (base=0, range=1, wrmask=xyzw, component=0, src_type=float32, \
                      io location=FRAG_RESULT_DATA0 slots=1, xfb(), xfb2())";

#[test]
fn perspective_changes_an_input() {
    assert_eq!(verdict(&fragment("NOPERSPECTIVE", COLOUR), &fragment("SMOOTH", COLOUR)), "differs");
}

#[test]
fn an_export_carries_its_output_in_order_and_to_its_target() {
    let export = |order, target| {
        fragment(
            "SMOOTH",
            &format!(
                "32x4 %3 = mov %2.{order}\n@export_amd (%3) (target={target}, enabled_channels=15, flags=0)"
            ),
        )
    };
    let stored = fragment("SMOOTH", COLOUR);
    assert!(verdict(&stored, &export("xyzw", 0)).ends_with("only the second uses `export_amd`"));
    assert_eq!(verdict(&stored, &export("yxwz", 0)), "differs");
    assert_eq!(verdict(&export("xyzw", 0), &export("xyzw", 1)), "differs");
}

#[test]
fn nir_is_held_against_tgsi() {
    let tgsi = |op| {
        format!(
            "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\n  0: {op} OUT[0].x, IN[0].xxxx, IN[0].yyyy\n  1: END\n"
        )
    };
    let nir = crate::comparison::computing("32 %9 = fmul %1.x, %1.y");
    assert_eq!(verdict(&nir, &tgsi("MUL")), "same");
    assert_eq!(verdict(&nir, &tgsi("ADD")), "differs");
    assert_eq!(
        verdict(&tgsi("MUL"), &tgsi("MUL").replace("  1: END\n", "")),
        "dump 1 is not whole"
    );
}

#[test]
fn a_change_that_no_sample_selects_is_not_cleared() {
    let code = |op| {
        format!(
            "32 %5 = load_const (0x9e3779b9)\n32 %6 = imul %4, %4\n32 %7 = imul %6, %5\n\
             32 %11 = load_const (0x9a5b7ea9)\n1 %8 = ieq %7, %11\n32 %10 = {op} %4, %2\n32 %9 = bcsel %8, %10, %4"
        )
    };
    assert_ne!(of_kernels(&code("iadd"), &code("isub")), "same");
}

#[test]
fn a_guard_on_the_invocations_id_is_passed() {
    let code = |op| {
        format!(
            "32x3 %5 = @load_workgroup_id\n32 %6 = load_const (0x00000010)\n32 %7 = ishl %5.x, %6\n32 %8 = iadd %7, %30\n\
             32 %10 = @load_push_constant (%0) (base=0, range=4, align_mul=4, align_offset=0)\n1 %11 = ult %8, %10\n\
             if %11 {{\n32 %12 = {op} %4, %2\n@store_ssbo (%12, %2, %3) (wrmask=x, {ALIGNED})\n}} else {{\n}}\n32 %9 = mov %4"
        )
    };
    assert_eq!(of_kernels(&code("iadd"), &code("isub")), "differs");
}

/// `NIR_SOLVER` names the program. Without one, nothing may be called proved.
#[test]
fn a_solver_proves_rewrites_and_finds_the_one_wrong_input() {
    let solver =
        std::env::var_os("NIR_SOLVER").map(|name| nir_prove::Solver::new(name.into()).into());
    let check = Check { solver, ..Check::default() };
    let finding = |before: &str, after: &str| {
        let logs = [before, after].map(|code| Log::of_text(&kernel(1, code)));
        equiv(&logs[0].dumps[0], &logs[1].dumps[0], &check)
    };
    let branch = "1 %5 = ilt %4, %0\nif %5 {\nblock b1:\n32 %6 = ineg %4\n} else {\nblock b2:\n}\nblock b3:\n32 %9 = phi b1: %6, b2: %4";
    let right = finding(branch, "32 %9 = iabs %4");
    assert!(right.is_same(), "{right}");
    assert_eq!(matches!(right, Finding::Proved), check.solver.is_some(), "{right}");

    // Only one input in four billion has this product.
    let product =
        "32 %5 = load_const (0x9e3779b9)\n32 %6 = imul %4, %5\n32 %7 = load_const (0x12345678)";
    let wrong =
        finding(&format!("{product}\n32 %8 = ixor %6, %7\n32 %9 = umin %8, %1"), "32 %9 = mov %1");
    assert!(!matches!(wrong, Finding::Proved), "{wrong}");
    assert_eq!(matches!(wrong, Finding::Differs(_)), check.solver.is_some(), "{wrong}");
}

#[test]
fn a_difference_that_a_race_hides_for_most_inputs_is_not_the_same() {
    let code = |value: &str| {
        format!(
            "32 %5 = @load_ubo (%0, %0) ({ALIGNED})\n1 %6 = ieq %5, %0\n32 %7 = {value}\n\
             32 %8 = bcsel %6, %3, %0\n32 %10 = @reduce (%4) (reduction_op=iadd, cluster_size=0)\n\
             @store_ssbo (%30, %2, %8) (wrmask=x, {ALIGNED})\n32 %9 = bcsel %6, %10, %7"
        )
    };
    let found = of_kernels(&code("mov %4"), &code("@load_subgroup_invocation"));
    assert!(found.contains("rest on undefined values"), "{found}");
}

#[test]
fn a_store_that_is_never_defined_is_not_cleared_by_another_that_is() {
    let code = |value: &str| {
        format!(
            "32 %5 = udiv %4, %0\n32 %6 = {value}\n32 %9 = iadd %5, %6\n@store_ssbo (%4, %2, %3) (wrmask=x, {ALIGNED})"
        )
    };
    let found = of_kernels(&code("mov %4"), &code("@load_subgroup_invocation"));
    assert!(found.contains("`ssbo1` rests on undefined values"), "{found}");
}

#[test]
fn a_rewrite_behind_many_selections_is_not_the_same_unless_one_let_it_through() {
    let selections = (10..24).map(|n| {
        format!(
            "32 %{n}1 = load_const ({:#010x})\n32 %{n}2 = @load_ubo (%0, %{n}1) ({ALIGNED})\n\
             1 %{n}3 = ieq %{n}2, %{n}1\n32 %{}0 = bcsel %{n}3, %{n}0, %4\n",
            4 * n,
            n + 1
        )
    });
    let code = format!("32 %100 = iadd %4, %1\n{}32 %9 = mov %240", selections.collect::<String>());
    let by_sign =
        code.replace("\n1 %", "\n32 %").replace("ieq", "ixor").replace("bcsel", "i32csel_gt");
    for code in [code, by_sign] {
        let found = of_kernels(&code, &code.replace("iadd", "isub"));
        assert!(found == "differs" || found.contains("a rewrite is wrong"), "{found}");
    }
}
