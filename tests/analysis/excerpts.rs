//! No value is called uniform because lines are missing or not understood.

use std::collections::BTreeSet;

use nir_analysis::Divergence;
use nir_analysis::divergence::Level::{self, *};
use nir_ir::Shader;
use nir_passes::Runner;
use nir_tests::{Features, cases, shaders};
use nir_text::document::regions;
use nir_text::print;
use nir_text::read::read_shader;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{dump, levels, why};

const COUNTER: &str = "block b0:\n32 %0 = load_const (0x00000001)\nloop {\nblock b1:
32 %1 = phi b0: %0, b4: %2\n32 %5 = ineg %0\n...\nblock b4:\n32 %2 = iadd %1, %0\n}\nblock b5:
32 %3 = ineg %1\n32 %4 = ineg %5";

#[test]
fn a_gap_in_a_loop_may_hide_a_divergent_break() {
    let text = dump("COMPUTE", COUNTER);
    assert_eq!(levels(&text, "", [1, 3, 4]), [Unknown, Unknown, Uniform]);
    assert_eq!(
        why(&text, 2)[0],
        "11: Lines are missing here, which may hold a jump or the end of a loop."
    );
}

#[test]
fn a_printed_mark_stands_where_a_gap_leaves_doubt() {
    let text =
        dump("COMPUTE", &COUNTER.replace("32 %3", "div 32 %3").replace("32 %2", "con 32 %2"));
    assert_eq!(levels(&text, "", [2, 3]), [Uniform, Divergent]);
}

#[test]
fn a_gap_may_end_a_loop_that_began_before_the_text() {
    let text = "32 %0 = load_const (0x00000001)\n32 %1 = @first_invocation\n32 %2 = ineg %1\n...\n32 %3 = ineg %1\n32 %4 = ineg %0\n";
    assert_eq!(levels(text, "", [2, 3, 4]), [Uniform, Unknown, Uniform]);
}

#[test]
fn what_is_not_understood_is_not_uniform() {
    let lines = [
        "32 %2 = inge %0",
        "32 %2 = imull %0, %0",
        "32 %2 = @load_nothing (%0)",
        "32 %2 = iadd %0",
        "32 %2 = iadd %0, ...",
        "32 %2 = @load_ubo (%0)",
        "32 %2 = @reduce (%0) (...)",
        "32 %2 = phi b7: %0",
        "32x4 %2 = (float32)txl %0 (lod), 0 (texture), 0 (sampler)",
        "32x4 %2 = (float32)txl %0 (coord), ...",
    ];
    for line in lines {
        let text = format!("32 %0 = load_const (0x00000001)\n{line}\n32 %3 = ineg %2\n");
        assert_eq!(levels(&text, "", [2, 3]), [Unknown; 2], "{line}");
    }
}

#[test]
fn a_constant_in_place_keeps_the_other_sources() {
    let text = "32 %1 = @load_sample_id\n32 %2 = fmul 0.5, %1\n32 %3 = @load_ubo (0, %1)\n";
    assert_eq!(levels(text, "", [2, 3]), [Divergent; 2]);
}

/// The numbers of the values of this level, in every dump of a text.
fn numbers(text: &str, level: Level) -> BTreeSet<u32> {
    let of_shader = |shader: Shader| {
        let result = Divergence::with_options(&shader, &[]);
        let Some(body) = shader.entry() else { return Vec::new() };
        let defs = body.instrs().filter(|&id| result.function(0).computed(id) == level);
        defs.filter_map(|id| Some(body[id].def?.number)).collect()
    };
    regions(text.as_bytes())
        .flat_map(|region| of_shader(read_shader(&text[region.span]).shader))
        .collect()
}

fn whole_shader(mut shader: Shader, has_registers: bool) -> String {
    if !has_registers {
        return print::shader(&shader);
    }
    let (settings, cancel) = Default::default();
    Runner::new(&settings, &cancel)
        .invoke(&"nir_convert_from_ssa".parse().unwrap(), &mut shader)
        .unwrap();
    print::shader(&shader).replace("divergent=1", "divergent=0")
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn cuts_and_snips_make_no_divergent_value_uniform(
        shader in shaders(Features { subgroups: true, ..Features::default() }),
        has_registers: bool,
        snips in prop::collection::vec((any::<Index>(), 1..60usize), 0..4),
        cut_bytes in 0..12usize,
        [start, end]: [Option<Index>; 2],
    ) {
        let whole = whole_shader(shader.0, has_registers);
        let mut lines: Vec<&str> = whole.split_inclusive('\n').collect();
        for (place, length) in snips {
            let first = place.index(lines.len());
            lines.splice(first..lines.len().min(first + length), ["...\n"]);
        }
        lines.drain(..start.map_or(0, |start| start.index(lines.len())));
        lines.truncate(end.map_or(usize::MAX, |end| end.index(lines.len()) + 1));
        let mut excerpt = lines.concat();
        if excerpt.contains("impl main") {
            excerpt.truncate(excerpt.len().saturating_sub(cut_bytes));
        }
        let wrong = &numbers(&excerpt, Uniform) & &numbers(&whole, Divergent);
        prop_assert!(wrong.is_empty(), "{wrong:?} in\n{excerpt}\nof\n{whole}");
    }
}

#[test]
fn a_flag_that_is_left_out_may_be_set() {
    let text = "32 %0 = @load_sample_id\n32 %1 = @resource_intel (%0, %0, %0) (...)\n32 %2 = @load_ubo (%0, %0) (...)\n";
    assert_eq!(levels(text, "[mesa]\nrelease = '25.0'", [1, 2]), [Divergent; 2]);
}
