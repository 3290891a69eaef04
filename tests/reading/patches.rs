//! A patched dump, and each analysis that was renewed with it, equal those of a fresh open.

use std::cell::RefCell;
use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;
use nir_analysis::divergence::Fit;
use nir_analysis::{Divergence, Unneeded, Validation};
use nir_ide::File;
use nir_ir::{Release, User};
use nir_settings::Settings;
use nir_tests::{Features, cases, edit_of_a_line, generate, seed, steps};
use nir_text::document::Document;
use nir_text::print;
use nir_text::read::{Reading, read_shader};
use proptest::prelude::*;

use crate::{DUMPS, LOOPS};

/// Dumps with and without marks, loops and `continue`s, of old and new releases.
fn sample(seed: u64, may_have_marks: bool) -> (String, Option<Release>) {
    let mut rng = Rng::with_seed(seed);
    let features =
        Features { size: 14, subgroups: true, continues: rng.u8(..4) == 0, ..Features::default() };
    let mut shader = generate(seed, &features);
    if may_have_marks && rng.bool() {
        Divergence::with_options(&shader, &[]).write_marks(&mut shader);
    }
    let text = match seed % 8 {
        0 if may_have_marks => DUMPS[seed as usize / 8 % DUMPS.len()].to_owned(),
        1 => print::shader(&shader).replace('\n', "\r\n"),
        _ => print::shader(&shader),
    };
    (text, rng.choice([None, Some(Release(25, 0)), Some(Release(26, 2))]).unwrap())
}

struct State {
    reading: Reading,
    validation: Validation,
    divergence: Divergence,
    unneeded: Unneeded,
}

impl State {
    fn new(reading: Reading, fit: Option<&Fit>) -> Self {
        let (shader, settings) = (&reading.shader, Default::default());
        let unneeded = shader.bodies().next().map(|body| Unneeded::new(body, |_| false));
        Self {
            validation: Validation::new(shader),
            divergence: match fit {
                Some(fit) => Divergence::after_edit(shader, &settings, fit),
                None => Divergence::new(shader, &settings),
            },
            unneeded: unneeded.unwrap_or_default(),
            reading,
        }
    }

    /// All that is known, by line and not by id.
    fn describe(&self) -> String {
        let Self { reading, validation, divergence, unneeded } = self;
        let (shader, map) = (&reading.shader, &reading.map);
        let problems = validation.problems().into_iter().chain(divergence.problems(shader));
        let mut text = format!("{}{:?}\n", print::shader(shader), shader.provenance);
        _ = writeln!(text, "{:?}\n{:?}", reading.report(problems), divergence.count_marks());
        _ = writeln!(
            text,
            "{:?}",
            print::lines(shader).iter().map(|line| line.origin.line()).collect_vec()
        );
        for line in map.origins() {
            let is_known =
                map.names(line).map(|name| (map.symbol(line, &name).is_some(), name.span));
            _ = writeln!(
                text,
                "{:?} {:?} {:?}",
                map.line(line),
                map.function_at(line),
                is_known.collect_vec()
            );
        }
        let Some(function) = shader.functions.iter().position(|own| own.body.is_some()) else {
            return text;
        };
        let (body, result) = (shader.bodies().next().unwrap(), divergence.function(function));
        for id in body.instrs().filter(|&id| body[id].def.is_some()) {
            let users = body.uses(id).iter().map(|at| match at.user {
                User::Instr(user) => body[user].origin,
                User::If(user) => body[user].origin,
            });
            _ = writeln!(
                text,
                "{:?} {:?} {:?}",
                result.computed(id),
                users.collect_vec(),
                result.why(shader, body, id)
            );
        }
        _ = writeln!(text, "{:?}", body.blocks().map(|id| result.block(body, id)).collect_vec());
        text + &format!("{:?}", unneeded.iter().map(|id| body[id].origin).sorted().collect_vec())
    }
}

/// How often each step could follow an edit.
#[derive(Debug, Default)]
struct Counts {
    edits: usize,
    patched: usize,
    validated: usize,
    diverged: usize,
}

/// The state after an edit, if the edit can be patched.
fn follow(
    state: State,
    document: &Document,
    old: &str,
    fit: Option<&Fit>,
    counts: &mut Counts,
) -> Option<State> {
    let State { mut reading, validation, divergence, mut unneeded } = state;
    let dump = document.dumps().first()?;
    let patch = reading.patch(&dump.region, &document.replacement(dump, old)?)?;
    let shader = &reading.shader;
    let validation = validation.renewed(shader, &patch);
    let divergence =
        divergence.renewed(shader, &patch).filter(|own| fit.is_some() || own.fit().is_none());
    counts.patched += 1;
    counts.validated += usize::from(validation.is_some());
    counts.diverged += usize::from(divergence.is_some());
    if std::ptr::eq(patch.body(shader), shader.bodies().next()?) {
        unneeded.renew(patch.body(shader), &patch, |_| false);
    }
    let anew = State::new(reading, fit);
    Some(State {
        validation: validation.unwrap_or(anew.validation),
        divergence: divergence.unwrap_or(anew.divergence),
        unneeded,
        reading: anew.reading,
    })
}

#[track_caller]
fn assert_same(edited: &str, fresh: &str, context: impl Fn() -> String) {
    let difference = edited
        .lines()
        .zip_longest(fresh.lines())
        .find(|pair| pair.both().is_none_or(|(a, b)| a != b));
    assert!(difference.is_none(), "{difference:#?}\n{}", context());
}

/// An edit, and the one that takes it back.
fn edit_and_undo(text: &str, rng: &mut Rng) -> [(Range<usize>, String); 2] {
    let (span, new) = edit_of_a_line(text, rng).unwrap();
    let undo = (span.start..span.start + new.len(), text[span.clone()].to_owned());
    [(span, new), undo]
}

#[test]
fn patches_and_renewed_analyses_equal_a_fresh_read() {
    let counts = RefCell::new(Counts::default());
    proptest!(cases(9), |(seed in seed(), edits in steps(50))| {
        let ((mut text, release), mut counts) = (sample(seed, true), counts.borrow_mut());
        let open = |text: &str| {
            let mut document = Document::new(text);
            document.set_release(release);
            document
        };
        let mut document = open(&text);
        let fit = State::new(document.read(&document.dumps()[0]), None).divergence.fit();
        let mut state = State::new(document.read(&document.dumps()[0]), fit.as_ref());
        for mut rng in edits.into_iter().map(Rng::with_seed) {
            for (span, new) in edit_and_undo(&text, &mut rng) {
                let old = document.text_of(&document.dumps()[0]).into_owned();
                let context =
                    format!("seed {seed}: {:?} to {new:?} at {span:?}", &text[span.clone()]);
                text.replace_range(span.clone(), &new);
                document.edit(span, &new);
                let fresh = open(&text);
                let regions = |own: &Document| {
                    own.dumps().iter().map(|dump| dump.region.clone()).collect_vec()
                };
                assert_eq!(regions(&document), regions(&fresh), "{context}");

                counts.edits += 1;
                let fresh = State::new(fresh.read(&fresh.dumps()[0]), fit.as_ref());
                let Some(patched) = follow(state, &document, &old, fit.as_ref(), &mut counts)
                else {
                    // What cannot be patched is taken back, since it may spoil all later patches.
                    state = fresh;
                    continue;
                };
                assert_same(&patched.describe(), &fresh.describe(), || context.clone());
                state = patched;
                if rng.bool() {
                    break;
                }
            }
        }
    });
    let counts = counts.into_inner();
    println!("{counts:?}");
    let Counts { edits, patched, validated, diverged } = counts;
    assert!(
        3 * patched > edits && 10 * validated > 9 * patched && 2 * diverged > patched,
        "{counts:?}"
    );
}

/// What an editor shows of a file.
fn shown(file: &File) -> String {
    let mut text = format!("{:#?}\n", file.diagnostics());
    for dump in file.covered() {
        let (features, all) = (dump.features(), 0..dump.region().span.len());
        for hint in features.hints(all.clone()) {
            _ = writeln!(text, "{hint:?}");
        }
        for token in features.tokens(all).iter().filter(|token| token.is_declaration) {
            let at = token.span.start;
            _ = writeln!(text, "{token:?} {:?} {:?}", features.hover(at), features.references(at));
        }
    }
    text
}

#[test]
fn an_edited_file_and_its_older_snapshots_show_what_a_fresh_one_does() {
    proptest!(cases(3), |(seed in seed(), edits in steps(12))| {
        let (mut text, release) = sample(seed, false);
        let mut settings = Settings::default();
        settings.mesa.release = release;
        let mut file = File::new(&text, settings.clone());
        for mut rng in edits.into_iter().map(Rng::with_seed) {
            let (snapshot, before) = (file.clone(), shown(&file));
            // A request that is still at work keeps the edit from taking over its view.
            let at_work = rng.bool().then(|| snapshot.covered().next()).flatten();
            at_work.iter().for_each(|dump| _ = dump.features());
            for _ in 0..rng.u8(1..3) {
                let (span, new) = edit_of_a_line(&text, &mut rng).unwrap();
                text.replace_range(span.clone(), &new);
                file.edit(span, &new);
            }
            let context = || format!("seed {seed}\n{text}");
            assert_same(&shown(&file), &shown(&File::new(&text, settings.clone())), context);
            assert_same(&shown(&snapshot), &before, context);
        }
    });
}

#[test]
fn instructions_keep_their_ids_when_lines_are_inserted_above_them() {
    let mut document = Document::new(LOOPS);
    let old = document.text_of(&document.dumps()[0]).into_owned();
    let mut reading = document.read(&document.dumps()[0]);
    let ids = |reading: &Reading| {
        let body = reading.shader.entry().unwrap();
        body.instrs().filter_map(|id| Some((body[id].def?.number, id))).collect_vec()
    };
    let before = ids(&reading);
    let first_def = LOOPS.find(" %0 = ").unwrap();
    let offset = first_def + LOOPS[first_def..].find('\n').unwrap() + 1;
    document.edit(offset..offset, "    con 32 %900 = undefined\n");
    let dump = &document.dumps()[0];
    let patch = reading.patch(&dump.region, &document.replacement(dump, &old).unwrap()).unwrap();

    let mut after = ids(&reading);
    assert_eq!((after.remove(1), patch.old.len()), ((900, patch.new[0]), 0));
    assert_eq!(after, before);
    assert_eq!(
        print::shader(&reading.shader),
        print::shader(&read_shader(&document.text_of(dump)).shader)
    );
}
