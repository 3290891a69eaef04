//! What must hold for any text. `cargo fuzz` and `seeded.rs` both call these.

use itertools::Itertools;
use nir_analysis::validate;
use nir_ide::tgsi::TgsiView;
use nir_ide::{Features, File};
use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Severity;
use nir_passes::{Invocation, ParamKind, Runner};
use nir_settings::Settings;
use nir_settings::tgsi::Driver;
use nir_text::document::{Document, regions};
use nir_text::log;
use nir_text::read::{Reading, read_shader};
use nir_text::{edit, print};
use nir_tgsi::{Floats, emit};
use strum::IntoEnumIterator;

/// Regions are in order, masking keeps offsets, and a text that is typed in two halves has the
/// regions of one that is opened whole.
pub fn scanner(text: &str) {
    let found: Vec<_> = regions(text.as_bytes()).collect();
    assert!(found.is_sorted_by(|a, b| a.span.end <= b.span.start || b.may_overlap));
    for region in &found {
        assert_eq!(
            log::mask(&text[region.span.clone()], region.language).text.len(),
            region.span.len()
        );
    }
    let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let mut document = Document::new(tail);
    document.edit(0..0, head);
    assert!(document.dumps().iter().map(|dump| &dump.region).eq(&found));
}

/// Every editor feature answers for each dump, and the shader prints.
pub fn nir(text: &str) {
    let file = File::new(text, Settings::default());
    for dump in file.covered() {
        ask_everything(dump.features(), &text[dump.region().span.clone()]);
    }
    print::shader(&read_shader(text).shader);
}

/// Every editor feature answers, and a program with no errors prints and runs.
pub fn tgsi(text: &str) {
    let view = TgsiView::new(text);
    ask_everything(&view, text);
    if !view.diagnostics().iter().any(|found| found.is_error()) {
        view.program().print(Floats::Hex);
        briefly_run(nir_run::Executable::new(view.program()));
    }
}

/// A valid shader goes through some passes, the whole pipeline and the interpreter. With debug
/// assertions, each pass's result is validated.
pub fn pipeline(text: &str) {
    let Some(reading) = valid(text) else { return };
    let mut settings = Settings::default();
    settings.tgsi.optimize = true;
    settings.tgsi.driver = Driver::iter().nth(text.len() % 11);
    settings.tgsi.native_integers = text.len().is_multiple_of(3).then_some(false);
    let mut runner = Runner::new(&settings, &Cancel::default());
    for pass in some_passes(text.len()) {
        let mut shader = reading.shader.clone();
        if runner.invoke(&pass, &mut shader) == Ok(true) {
            edit::apply(text, &edit::rewrite(text, &reading, &shader));
        }
    }
    if let Ok(program) = emit::translate(reading.shader.clone(), &mut runner) {
        program.print(Floats::Decimal);
    }
    briefly_run(nir_run::Executable::new(&reading.shader));
}

pub(crate) fn valid(text: &str) -> Option<Reading> {
    let reading = read_shader(text);
    let is_valid = validate(&reading.shader).iter().all(|found| found.severity != Severity::Error);
    (is_valid && !reading.diagnostics.iter().any(|found| found.is_error())).then_some(reading)
}

/// An eighth of them, so that an input is quick. For half of the choices their flags are flipped.
pub(crate) fn some_passes(choice: usize) -> impl Iterator<Item = Invocation> {
    nir_passes::all().skip(choice % 8).step_by(8).map(move |pass| {
        let flags = pass.params.iter().filter(|own| matches!(own.kind, ParamKind::Flag));
        let flipped = flags
            .filter(|_| choice / 8 % 2 == 1)
            .map(|own| format!("{}:{}", own.name, own.default != "true"));
        format!("{}={}", pass.name, flipped.format(",")).trim_end_matches('=').parse().unwrap()
    })
}

fn briefly_run<Refusal>(executable: Result<nir_run::Executable, Refusal>) {
    if let Ok(executable) = executable {
        _ = executable.run(
            &nir_run::Inputs::seeded(1),
            &nir_run::Options { max_steps: 2_000, ..Default::default() },
        );
    }
}

fn ask_everything(features: &dyn Features, text: &str) {
    let whole = 0..text.len();
    assert!(features.diagnostics().iter().all(|found| text.get(found.span.clone()).is_some()));
    assert!(
        features
            .tokens(whole.clone())
            .windows(2)
            .all(|pair| pair[0].span.end <= pair[1].span.start)
    );
    features.hints(whole.clone());
    features.actions(whole);
    features.symbols();
    features.folds();
    edit::apply(text, &features.format());
    for offset in (0..=16).map(|sixteenth| text.floor_char_boundary(text.len() * sixteenth / 16)) {
        features.hover(offset);
        features.definitions(offset);
        features.references(offset);
        features.selection(offset);
        features.signature(offset);
        _ = features.rename(offset, "%77");
    }
    features.completions(text.floor_char_boundary(text.len() / 2));
}
