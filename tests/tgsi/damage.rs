//! Damaged text never panics, and no answer points outside it.

use fastrand::Rng;
use nir_ide::Features;
use nir_ide::tgsi::TgsiView;
use nir_tests::{cases, seed, steps};
use nir_tgsi::{optimize, read};
use proptest::prelude::*;

use crate::features::apply;
use crate::optimize::target;
use crate::{ALL_FORMS, HANDWRITTEN, generate};

const SPLINTERS: &[&str] = &[
    "\n",
    " ",
    ",",
    "[",
    "]",
    "|",
    "-",
    ".",
    "..",
    ":",
    "(",
    "{",
    "é",
    "\u{a0}",
    "\r\n",
    "9",
    "2147483647",
    "\nELSE\n",
    "\nENDLOOP\n",
    "\nBRK\n",
    "\nEND\n",
    "ADDR[0].x",
    "IMM",
    "OUT",
    "NULL",
    "SAMP",
    "\nDCL ",
    "D",
];

fn damaged((mut text, steps): (String, Vec<u64>)) -> String {
    for mut rng in steps.into_iter().map(Rng::with_seed) {
        let start = rng.usize(..=text.len());
        let longest = rng.choice([0, 1, 4, 60]).unwrap();
        let end = text.len().min(start + rng.usize(..=longest));
        if text.get(start..end).is_some() {
            text.replace_range(
                start..end,
                rng.choice(SPLINTERS).filter(|_| rng.bool()).unwrap_or(&""),
            );
        }
    }
    text
}

fn ask_everything(text: &str, rng: &mut Rng) {
    let view = TgsiView::new(text);
    let mut spans: Vec<_> =
        view.diagnostics().iter().map(|diagnostic| diagnostic.span.clone()).collect();
    spans.extend(view.symbols().into_iter().map(|symbol| symbol.span));
    spans.extend(view.tokens(0..text.len()).into_iter().map(|token| token.span));
    spans.extend(view.hints(0..text.len()).into_iter().map(|hint| hint.offset..hint.offset));
    assert!(view.folds().iter().all(|fold| fold.first_line < fold.last_line));
    for offset in
        (0..12).map(|_| rng.usize(..=text.len())).filter(|&offset| text.is_char_boundary(offset))
    {
        spans.extend(view.hover(offset).map(|hover| hover.span));
        spans.extend(view.definitions(offset).into_iter().chain(view.selection(offset)));
        spans.extend(view.references(offset).into_iter().map(|reference| reference.span));
        spans.extend(view.completions(offset).pop().map(|completion| completion.replaces));
        _ = view.signature(offset);
        view.actions(offset..offset).into_iter().for_each(|action| _ = apply(text, action.edits));
        apply(text, view.rename(offset, "77").unwrap_or_default());
    }
    assert!(spans.into_iter().all(|span| text.get(span).is_some()), "{text}");

    // Formatting changes gaps, case and instruction numbers, and nothing else.
    let letters = |text: &str| {
        text.to_uppercase()
            .replace(|c: char| c.is_whitespace() || c.is_ascii_digit() || c == ':', "")
    };
    assert_eq!(letters(&apply(text, view.format())), letters(text));
}

fn damaged_programs() -> impl Strategy<Value = String> {
    let [all_forms, handwritten] = [ALL_FORMS, HANDWRITTEN].map(|text| Just(text.to_owned()));
    (prop_oneof![all_forms, handwritten, generate::programs(true)], steps(4)).prop_map(damaged)
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn damaged_programs_get_answers(text in damaged_programs(), places in seed()) {
        ask_everything(&text, &mut Rng::with_seed(places));
        let source = read(&text);
        prop_assert!(source.diagnostics.iter().all(|found| text.get(found.span.clone()).is_some()));
        _ = optimize(&mut source.program.clone(), &target(true));
    }
}

#[test]
fn an_empty_text_is_an_empty_program() {
    ask_everything("", &mut Rng::with_seed(0));
    assert_eq!(read("").program.to_string(), "");
}
