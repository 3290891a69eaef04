//! Whatever two passes leave of a shader, its text reads back as the same shader.

use itertools::Itertools;
use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::Runner;
use nir_run::{Trials, Verdict, compare};
use nir_settings::Settings;
use nir_tests::{Features, cases, shaders};
use nir_text::read::read_shader;
use nir_text::{edit, print};
use proptest::prelude::*;
use rayon::prelude::*;

use crate::assert_valid;

/// Most passes find something in it, and each kind of modifier a use.
const MIXED: &str = include_str!("mixed.nir");

fn passes() -> Vec<&'static str> {
    nir_passes::all().filter(|pass| !pass.links_stages()).map(|pass| pass.name).collect()
}

/// `None` if the pass refuses the shader or finds nothing to do.
fn changed(shader: &Shader, pass: &str) -> Option<Shader> {
    let (mut after, settings) = (shader.clone(), Settings::default());
    let outcome =
        Runner::new(&settings, &Cancel::default()).invoke(&pass.parse().unwrap(), &mut after);
    (outcome == Ok(true)).then_some(after)
}

/// The words of the code. A constant has only its bits, since its readings follow its uses.
fn code(shader: &Shader) -> Vec<String> {
    let lines = print::lines(shader).into_iter().map(|line| line.text);
    let exact = |line: String| match line.split_once("load_const") {
        Some((def, readings)) => [def, readings.split([')', '=']).next().unwrap()].concat(),
        None => line,
    };
    lines.map(|line| exact(line).split_whitespace().join(" ")).collect()
}

/// Checks the whole print, the editor's edit and the command line's output.
fn assert_reads_back(text: &str, after: &Shader, passes: [&str; 2]) {
    let reading = read_shader(text);
    let edited = edit::apply(text, &edit::rewrite(text, &reading, after));
    let reprinted = print::join(&edit::reprint(text, &reading, after));
    assert_eq!(edited.trim_end(), reprinted.trim_end(), "{passes:?}");
    for text in [print::shader(after), edited] {
        let mut read = assert_valid(&text);
        let verdict = compare(after, &read, &Trials { count: 2, ..Trials::default() });
        assert!(!matches!(verdict, Verdict::Different(_)), "{passes:?}: {verdict}\n{text}");
        (read.provenance, read.shows_modifiers) = (after.provenance.clone(), after.shows_modifiers);
        assert_eq!(code(&read), code(after), "{passes:?}\n{text}");
    }
}

#[test]
fn every_pair_of_passes() {
    let shader = assert_valid(MIXED);
    let checked = passes().into_par_iter().filter_map(|first| {
        let between = changed(&shader, first)?;
        assert_reads_back(MIXED, &between, [first, "none"]);
        let results =
            passes().into_iter().filter_map(|second| Some((second, changed(&between, second)?)));
        Some(
            results
                .map(|(second, after)| assert_reads_back(MIXED, &after, [first, second]))
                .count(),
        )
    });
    assert!(checked.sum::<usize>() > 100);
}

proptest! {
    #![proptest_config(cases(96))]

    /// Each pass is the first of a random order that has an effect.
    #[test]
    fn pairs_on_generated_shaders(
        shader in shaders(Features { size: 8, ..Features::default() }),
        firsts in Just(passes()).prop_shuffle(),
        seconds in Just(passes()).prop_shuffle(),
    ) {
        let text = print::shader(&shader);
        let step = |shader: &Shader, order: Vec<&'static str>| {
            order.into_iter().find_map(|pass| Some((pass, changed(shader, pass)?)))
        };
        if let Some((first, between)) = step(&assert_valid(&text), firsts)
            && let Some((second, after)) = step(&between, seconds)
        {
            assert_reads_back(&text, &after, [first, second]);
        }
    }
}
