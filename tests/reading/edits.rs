//! Any series of edits leaves what opening the final text gives.

use nir_tests::{cases, steps};
use nir_text::document::Document;
use proptest::prelude::*;

use crate::{LOOPS, contents, mixed_log, pasted};

const INSERTIONS: &[&str] = &[
    "",
    "",
    "",
    "\n",
    "\r\n",
    "\r",
    "}",
    "{",
    "é",
    " ",
    "%1",
    "...",
    "-",
    "> ",
    "FRAG\n",
    "END\n",
    "loop {\n",
    "nir_opt_dce\n",
    "shader: MESA_SHADER_VERTEX\n",
    "    32    %7 = fneg %1\n",
    "DCL IN[0]\n",
];

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn random_edits_equal_a_fresh_open(is_log in prop::bool::weighted(0.75), edits in steps(120)) {
        let mut text = if is_log { mixed_log() } else { LOOPS.to_owned() };
        let mut document = Document::new(&text);
        for (step, &seed) in edits.iter().enumerate() {
            let mut random = fastrand::Rng::with_seed(seed);
            let anywhere = random.usize(..=text.len());
            let near_start = random
                .choice(document.dumps())
                .map(|dump| (dump.region.span.start + random.usize(..12)).saturating_sub(6));
            let start =
                text.floor_char_boundary(near_start.filter(|_| random.bool()).unwrap_or(anywhere));
            let longest = random.choice([0, 1, 1, 10, 300]).unwrap();
            let end = text.floor_char_boundary(start + random.usize(..=longest));
            let inserted = random.choice(INSERTIONS).unwrap();
            text.replace_range(start..end, inserted);
            document.edit(start..end, inserted);

            let fresh = Document::new(&text);
            let regions = |document: &Document| {
                document.dumps().iter().map(|dump| dump.region.clone()).collect::<Vec<_>>()
            };
            assert_eq!(regions(&document), regions(&fresh), "step {step} leaves\n{text}");
            if step % 10 == 9 || step + 1 == edits.len() {
                assert_eq!(contents(&document), contents(&fresh), "step {step} leaves\n{text}");
            }
        }
        assert_eq!(document.rope(), &text);
    }
}

#[test]
fn an_edit_leaves_other_dumps_and_older_snapshots_alone() {
    let text = pasted!("nir-debug-passes.nir");
    let mut document = Document::new(text);
    let snapshot = document.clone();

    let offset = text.find("    32    %3").unwrap();
    document.edit(offset..offset, "    32    %4 = ineg %0\n");
    let [first, second] = document.dumps() else { panic!() };
    assert_eq!(document.read(first).def_count(), 5);
    assert_eq!(first.lineage(), snapshot.dumps()[0].lineage());
    assert_eq!(
        (first.id() == snapshot.dumps()[0].id(), second.id() == snapshot.dumps()[1].id()),
        (false, true)
    );
    assert_eq!(contents(&snapshot), contents(&Document::new(text)));
}

#[test]
fn bounds_inside_a_character_or_past_the_end_are_moved_back() {
    let mut document = Document::new("aé");
    document.edit(2..99, "b");
    assert_eq!(document.rope(), "ab");
}
