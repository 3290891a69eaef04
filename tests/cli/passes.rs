//! What `opt` says of its passes, and that what it prints reads back.

use crate::{Folder, TALLY};

#[test]
fn a_partial_pass_says_so_even_with_no_progress() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    let notes = |pass: &str| folder.run(&format!("opt --pass {pass} a.nir")).ends_with(0);
    notes("nir_opt_algebraic").says("nir_opt_algebraic has only some of Mesa's rules");
    notes("nir_lower_frexp").says("has not been compared");
    assert_eq!(notes("nir_opt_dce").err, "");
}

#[test]
fn an_excerpt_keeps_its_values_and_says_so() {
    let excerpt = "32 %3 = fadd %1, %2\n32 %4 = fneg %3\n...\n";
    let run = Folder::with(&[]).run_with_input("opt --pass nir_opt_dce -", excerpt);
    run.ends_with(0).prints("%3 = fadd").prints("%4 = fneg").says("every value is kept");
}

#[test]
fn a_renamed_pass_has_both_names() {
    let folder = Folder::with(&[]);
    let copy = include_str!("../filetests/nir_copy_prop/swizzles.nir");
    let indirect = include_str!("../filetests/nir_lower_indirect_derefs/load_and_store.nir");
    for (old, new, text) in [
        ("nir_copy_prop", "nir_opt_copy_prop", copy),
        ("nir_lower_indirect_derefs", "nir_lower_indirect_derefs_to_if_else_trees", indirect),
    ] {
        let after =
            |pass| folder.run_with_input(&format!("opt --pass {pass} -"), text).ends_with(0);
        assert_eq!(after(new), after(old));
        assert_ne!(after(new).out, after("nir_lower_frexp").out);
        folder.run("opt --list").prints(new);
    }
}

#[test]
fn modifiers_survive_a_split_into_scalars() {
    let folder = Folder::with(&[("a.nir", include_str!("../editing/mixed.nir"))]);
    let split =
        folder.run("opt --pass nir_lower_to_source_mods --pass nir_lower_alu_to_scalar a.nir");
    folder.write("b.nir", split.ends_with(0).out.as_bytes());
    folder.run("check b.nir").ends_with(0);
    let results =
        |file| folder.run(&format!("run --input a=0.5,-2,3,0.25 {file}")).ends_with(0).out;
    assert_eq!(results("b.nir"), results("a.nir"));
}
