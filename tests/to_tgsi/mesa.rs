//! Shaders as Mesa 25.0.7 and 26.2 had them on entry and before emission, with the TGSI that it made.

use std::fmt::Write;

use itertools::Itertools;
use nir_ir::Shader;
use nir_passes::pipeline::is_ready_to_emit;
use nir_run::{Trials, Verdict, compare};
use nir_settings::tgsi::{Driver, Start, TgsiSettings};
use nir_tgsi::{Floats, Program};
use strum::IntoEnumIterator;

use crate::{entries, read, translate};

struct Fixture {
    name: String,
    settings: TgsiSettings,
    entry: Shader,
    trivial: Shader,
    mesa: Program,
}

fn fixtures() -> impl Iterator<Item = Fixture> {
    entries("fixtures/to_tgsi").into_iter().map(|folder| {
        let text = |file| std::fs::read_to_string(folder.join(file)).unwrap();
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        Fixture {
            settings: TgsiSettings {
                native_integers: Some(name.ends_with(".int")),
                ..Default::default()
            },
            entry: read(&text("entry.nir")),
            trivial: read(&text("trivial.nir")),
            mesa: nir_tgsi::read(&text("mesa-hex.tgsi")).program,
            name,
        }
    })
}

/// NIR's text does not have the swizzle channels that an instruction does not read.
fn without_unread_channels(mut program: Program) -> String {
    for instruction in &mut program.instructions {
        for n in 0..instruction.srcs.len() {
            for channel in (!instruction.used_channels(n)).channels() {
                instruction.srcs[n].swizzle.0[usize::from(channel)] = 0;
            }
        }
    }
    program.print(Floats::Hex)
}

#[test]
fn trivial_shaders_give_mesas_tgsi() {
    for Fixture { name, settings, entry, trivial, mesa } in fixtures() {
        assert!(is_ready_to_emit(&trivial) && !is_ready_to_emit(&entry), "{name}");
        let own = translate(&trivial, &settings).unwrap();
        assert_eq!(without_unread_channels(own), without_unread_channels(mesa), "{name}");
    }
}

#[test]
fn the_pipeline_computes_what_mesas_tgsi_does_from_either_end() {
    for Fixture { name, settings, entry, trivial, mesa } in fixtures() {
        for (shader, optimize) in [&entry, &trivial].into_iter().cartesian_product([false, true]) {
            let settings = TgsiSettings { optimize, from: Some(Start::Entry), ..settings.clone() };
            let own = translate(shader, &settings)
                .unwrap_or_else(|problems| panic!("{name}: {problems:?}"));
            let verdict = compare(&mesa, &own, &Trials::default());
            // The compute shader reads shared memory that the lanes of one wave leave unwritten.
            let is_open = name.contains(".cs") && matches!(verdict, Verdict::Undefined);
            assert!(is_open || matches!(verdict, Verdict::Same(_)), "{name}: {verdict}\n{own}");
        }
    }
}

#[test]
fn every_instruction_has_the_line_that_it_came_from() {
    for Fixture { name, settings, entry, .. } in fixtures() {
        let program = translate(&entry, &settings).unwrap();
        let (_end, instructions) = program.instructions.split_last().unwrap();
        assert!(instructions.iter().all(|own| own.origin.line().is_some()), "{name}");
    }
}

#[test]
fn each_driver_refuses_only_what_it_lacks() {
    let mut refusals = String::new();
    for (fixture, driver) in fixtures().collect_vec().iter().cartesian_product(Driver::iter()) {
        let problems =
            translate(&fixture.entry, &TgsiSettings { driver: Some(driver), ..Default::default() })
                .err();
        for message in problems.iter().flatten().map(|problem| &problem.message).unique() {
            writeln!(refusals, "{} on {driver}: {message}", fixture.name).unwrap();
        }
    }
    insta::assert_snapshot!(refusals);
}
