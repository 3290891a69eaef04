//! A register is as divergent as its stores make it, whatever it is declared as.

use nir_analysis::divergence::Level::{self, *};

use crate::{dump, levels, why};

const STORE: &str = "@store_reg (%1, %0) (base=0, wrmask=x, legacy_fsat=0)";
const LOAD: &str = "32 %9 = @load_reg (%0) (base=0, legacy_fabs=0, legacy_fneg=0)";

/// In `code`, `%1` is uniform, and `%2` and `%3` are a divergent and a uniform condition.
fn loaded(code: &str) -> Level {
    let code = format!(
        "32 %0 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=0)
32 %1 = load_const (0x00000001)\n1 %2 = @load_helper_invocation\n1 %3 = undefined\n{}",
        code.replace("STORE", STORE).replace("LOAD", LOAD).replace("; ", "\n")
    );
    levels(&dump("FRAGMENT", &code), "", [9])[0]
}

#[test]
fn a_divergent_value_makes_it_divergent() {
    assert_eq!(loaded("STORE; LOAD"), Uniform);
    let store = STORE.replace("%1", "%4");
    assert_eq!(loaded(&format!("32 %4 = b2i32 %2; {store}; LOAD")), Divergent);
}

#[test]
fn a_branch_counts_only_for_a_load_after_it() {
    assert_eq!(loaded("if %2 {; STORE; } else {; }; LOAD"), Divergent);
    assert_eq!(loaded("if %3 {; STORE; } else {; }; LOAD"), Uniform);
    assert_eq!(loaded("if %2 {; STORE; if %3 {; STORE; }; LOAD; }"), Uniform);
    assert_eq!(loaded("if %2 {; STORE; } else {; }; STORE; LOAD"), Uniform);
    assert_eq!(loaded("loop {; LOAD; if %2 {; STORE; }; if %3 {; break; }; }"), Divergent);
}

#[test]
fn a_divergent_break_counts_only_for_a_load_after_the_loop() {
    assert_eq!(loaded("STORE; loop {; LOAD; if %2 {; break; } else {; STORE; }; }"), Uniform);
    assert_eq!(loaded("STORE; loop {; if %2 {; break; }; STORE; }; LOAD"), Divergent);
}

#[test]
fn a_divergent_continue_counts_for_the_stores_after_it() {
    let exit = "if %3 {; break; }";
    assert_eq!(
        loaded(&format!("loop {{; LOAD; {exit}; STORE; if %2 {{; continue; }}; }}")),
        Uniform
    );
    assert_eq!(
        loaded(&format!("loop {{; LOAD; {exit}; if %2 {{; continue; }}; STORE; }}")),
        Divergent
    );
}

#[test]
fn a_branch_counts_from_any_depth() {
    let (open, close) = ("if %3 {; ".repeat(40), "}; ".repeat(40));
    assert_eq!(loaded(&format!("if %2 {{; {open}STORE; {close}}}; LOAD")), Divergent);
}

#[test]
fn a_gap_may_hide_a_store() {
    assert_eq!(loaded("STORE; ...; LOAD"), Unknown);
}

#[test]
fn an_old_register_follows_its_writes() {
    let text = "shader: MESA_SHADER_FRAGMENT\ndecl_function main (0 params)\n\nimpl main {
\tdecl_reg vec1 32 r0\n\tdecl_reg vec1 32 r1\n\tblock block_0:
\tvec1 32 ssa_0 = load_const (0x00000001 /* 0.000000 */)\n\tvec1 1 ssa_1 = intrinsic load_front_face () ()
\tr0 = mov ssa_0\n\tif ssa_1 {\n\tblock block_1:\n\tr1 = mov ssa_0\n\t} else {\n\tblock block_2:\n\t}\n\tblock block_3:
\tvec1 32 ssa_2 = ineg r0\n\tvec1 32 ssa_3 = ineg r1\n\tblock block_4:\n}\n";
    assert_eq!(levels(text, "", [2, 3]), [Uniform, Divergent]);
    let expected = [
        "9: `ssa_1`: `load_front_face` differs when a subgroup holds several primitives; the option `single_prim_per_subgroup` rules that out.",
        "11: Lanes can part at this `if`, which tests `ssa_1`.",
        "6: `r1` is written in a branch of that `if`.",
        "19: `ssa_3` reads `r1`, in `ineg`.",
    ];
    assert_eq!(why(text, 3), expected);
}
