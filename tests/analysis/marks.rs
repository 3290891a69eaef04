//! What printed marks and a driver's traces decide, and what an edit leaves of that.

use nir_analysis::divergence::{Basis, Level::*};
use nir_ide::File;
use nir_ir::{Release, Shader};
use nir_settings::divergence::Driver;

use crate::{analysed, dump, levels, why};

const OLD: &str = "FRAGMENT\ndivergence_analysis_run: true";
const NEW: &str = "COMPUTE\nmax_subgroup_size: 64";

#[test]
fn the_preset_follows_the_marks_and_stale_ones_are_summed_up() {
    let code = "con block b0:\ndiv 1 %0 = @load_front_face\ncon 32 %1 = undefined\ndiv 32 %2 = load_const (0x00000001)
if %0 {\ndiv block b1:\n} else {\ndiv block b2:\n}\ncon block b3:\ncon 32 %3 = phi b1: %1, b2: %2";
    let (shader, result) = analysed(&dump(OLD, code), "");
    assert_eq!(result.assumption.basis, Basis::Marks(Driver::Aco));
    let [summary] = &result.problems(&shader)[..] else { panic!("expected one summary") };
    assert!(summary.message.starts_with("1 of 4 printed marks differs"), "{}", summary.message);
    assert!(summary.message.contains("does not renew"), "{}", summary.message);
    assert_eq!(analysed(&dump(OLD, code), "driver = 'radv'").1.count_marks().differing, 2);
}

#[test]
fn traces_choose_the_driver_before_marks_do() {
    let basis = |line| {
        analysed(
            &dump(NEW, &format!("con block b0:\ndiv 32x3 %0 = @load_workgroup_id\n{line}")),
            "",
        )
        .1
        .assumption
        .basis
    };
    assert_eq!(basis(""), Basis::Marks(Driver::V3d));
    assert_eq!(basis("con 32 %1 = @load_merged_wave_info_amd"), Basis::Traces(Driver::Radv));
}

#[test]
fn a_current_div_stands_and_spreads() {
    let code = "con block b0:\ndiv 32 %0 = @load_draw_id\n32 %1 = ineg %0";
    assert_eq!(levels(&dump(OLD, code), "", [0, 1]), [Uniform; 2]);
    assert_eq!(levels(&dump(NEW, code), "", [0, 1]), [Divergent; 2]);
    assert_eq!(
        why(&dump(NEW, code), 1)[0],
        "7: `%0` is marked `div`, and the text does not show why."
    );
    let (shader, result) = analysed(&dump(NEW, code), "");
    assert!(!result.problems(&shader)[0].message.contains("renew"));
}

#[test]
fn the_release_is_the_one_that_the_marks_fit() {
    let release = |mark| {
        let code = format!(
            "con block b0:\ndiv 1 %0 = @elect\nif %0 {{\ndiv block b1:\ncon loop {{\n{mark} block b2:\nbreak\n}}
div block b3:\n}} else {{\ndiv block b4:\n}}\ncon block b5:"
        );
        let (shader, result): (Shader, _) = analysed(&dump(NEW, &code), "");
        result.fit().unwrap().other_release(&shader)
    };
    assert_eq!([release("div"), release("con")], [None, Some(Release(26, 0))]);
}

fn hints(file: &File) -> Vec<String> {
    let (dump, length) = (file.dump_at(0).unwrap(), file.text().len_bytes());
    dump.features().hints(0..length).into_iter().map(|hint| hint.label).collect()
}

fn replace(file: &mut File, old: &str, new: &str) {
    let start = file.text().to_string().find(old).unwrap();
    file.edit(start..start + old.len(), new);
}

const IDS: &str = "con block b0:\ndiv 32x3 %0 = @load_local_invocation_id\ndiv 32 %1 = ineg %0.x\ndiv 32 %2 = @load_draw_id";

#[test]
fn an_edit_does_not_refit() {
    for is_analysed_first in [false, true] {
        let mut file = File::new(&dump(NEW, IDS), Default::default());
        assert!(!is_analysed_first || hints(&file).is_empty());
        replace(&mut file, "local_invocation", "work");
        replace(&mut file, "load_work", "load_workgroup");
        // These marks alone would now fit `v3d`. The one that had no cause before still stands.
        assert_eq!(hints(&file), ["con ≠", "con ≠"]);
    }
}

#[test]
fn a_dump_that_is_pasted_over_another_has_its_own_fit() {
    let text = dump(NEW, IDS);
    let mut file = File::new(&text, Default::default());
    replace(&mut file, &text, &text.replace("local_invocation", "workgroup"));
    assert_eq!(hints(&file), [""; 0]);
}
