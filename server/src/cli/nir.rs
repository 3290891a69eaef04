//! The NIR that a command works on: a dump, or the translation of one that is TGSI.

use std::sync::Arc;

use anyhow::Context;
use nir_ide::NirView;
use nir_ide::tgsi::{Sources, TgsiView, Translation};
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Body, DefId, Origin, Shader};
use nir_passes::Failure;
use nir_text::log::Language;
use nir_text::read::Entity;

use super::input::{Input, Streamed, UnusableShader};
use super::{output, report};

#[derive(Debug)]
pub(super) struct Nir {
    file: String,
    pub dump: Streamed,
    pub view: NirView,
    /// Of a translation.
    pub sources: Option<Sources>,
}

/// A value that the text defines.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value<'a> {
    /// As written: `%7` or `ssa_7`.
    pub name: &'a str,
    pub function: usize,
    pub body: &'a Body,
    pub def: DefId,
}

impl Nir {
    pub(super) fn read(input: &Input, dump: Streamed) -> Self {
        let view = NirView::read(&dump.text, &dump.region, &input.settings);
        Self { file: input.name(), dump, view, sources: None }
    }

    /// A dump in either language.
    pub(super) fn of(input: &Input, dump: Streamed) -> anyhow::Result<Self> {
        if dump.region.language == Language::Nir {
            return Ok(Self::read(input, dump));
        }
        let (file, settings) = (input.name(), Arc::new(input.settings.clone()));
        match TgsiView::new(&dump.text).with_settings(settings).translate() {
            Ok(Translation { view, sources }) => {
                Ok(Self { file, dump, view, sources: Some(sources) })
            }
            Err(obstacles) => {
                output::aside(&report::render(&report::findings(&file, &dump, &obstacles)));
                Err(not_possible("translation to NIR", &file, &dump))
            }
        }
    }

    /// The dump that the user picked, or else the last that is NIR, or else the last.
    pub(super) fn picked(input: &Input) -> anyhow::Result<Self> {
        Self::of(input, input.last_dump(&[Language::Nir, Language::Tgsi])?)
    }

    /// Like [`Nir::picked`], but it must have no errors.
    pub(super) fn valid(input: &Input) -> anyhow::Result<Self> {
        Self::picked(input)?.checked()
    }

    /// Fails if the dump has errors, and prints them.
    pub(super) fn checked(self) -> anyhow::Result<Self> {
        let obstacles = self.view.obstacles();
        if !obstacles.is_empty() {
            self.report(&obstacles);
            let reason = format!("dump {} of {} has errors", self.dump.number, self.file);
            return Err(UnusableShader(reason).into());
        }
        Ok(self)
    }

    pub(super) fn shader(&self) -> &Shader {
        self.view.shader()
    }

    /// The shader with the marks that the analysis gives.
    pub(super) fn marked(&self) -> Shader {
        let mut shader = self.shader().clone();
        self.view.divergence().write_marks(&mut shader);
        shader
    }

    /// Prints the dump's errors to standard error, and tells whether there are any.
    pub(super) fn report_errors(&self) -> bool {
        let errors: Vec<_> =
            self.view.problems().iter().filter(|found| found.is_error()).cloned().collect();
        self.report(&errors);
        !errors.is_empty()
    }

    /// Prints what stood in the way of `job`, and gives the error that ends the command.
    pub(super) fn refusal(&self, job: &str, failure: Failure) -> anyhow::Error {
        if let Failure::Problems(problems) = failure {
            let placed = problems.into_iter().map(|problem| self.view.reading().place(problem));
            self.report(&placed.collect::<Vec<_>>());
        }
        not_possible(job, &self.file, &self.dump)
    }

    pub(super) fn report(&self, diagnostics: &[Diagnostic]) {
        let placed = diagnostics.iter().cloned().map(|found| match &self.sources {
            Some(sources) => sources.place(&self.view, found),
            None => found,
        });
        let placed: Vec<_> = placed.collect();
        output::aside(&report::render(&report::findings(&self.file, &self.dump, &placed)));
    }

    /// The value that a line defines.
    pub(super) fn value_at(&self, origin: Origin) -> Option<Value<'_>> {
        let map = &self.view.reading().map;
        let Entity::Instr { function, def: Some(def), .. } = map.entity(origin) else {
            return None;
        };
        let body = self.shader().functions[function].body.as_ref()?;
        Some(Value { name: &map.text()[map.def_name(origin)?], function, body, def })
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.view.reading().map.origins().filter_map(|origin| self.value_at(origin))
    }

    /// Finds `%7`, `ssa_7` or `7`, in the entry point first. `7:` is what that instruction of TGSI writes.
    pub(super) fn value_named(&self, name: &str) -> anyhow::Result<Value<'_>> {
        let (dump, file) = (self.dump.number, &self.file);
        if let Some((sources, number)) = self.sources.as_ref().zip(name.strip_suffix(':')) {
            let found =
                number.parse().ok().and_then(|number| self.value_at(sources.result(number)?));
            return found.with_context(|| {
                format!("dump {dump} of {file} has no instruction {number} that writes a register")
            });
        }
        anyhow::ensure!(
            self.sources.is_none() || name.starts_with('%'),
            "in TGSI, write `7:` for what instruction 7 writes, or `%7` for that value of `nir-lsp nir`"
        );
        let number = |name: &str| {
            name.trim_start_matches(['%', 's', 'a', '_']).split('.').next()?.parse::<u32>().ok()
        };
        let (wanted, entry) = (number(name), self.shader().entry_index());
        let alike = self.values().filter(|value| number(value.name) == wanted);
        let found = alike.min_by_key(|value| Some(value.function) != entry);
        found.with_context(|| format!("dump {dump} of {file} does not define {name}"))
    }

    /// The file's line, from 1, for each origin of the dump.
    pub(super) fn file_lines(&self) -> impl Fn(Origin) -> Option<usize> {
        let lines = report::Lines::new(&self.dump);
        move |origin| match &self.sources {
            Some(sources) => {
                Some(self.dump.region.line + sources.origin(origin).line()? as usize + 1)
            }
            None => origin.line().map(|_| lines.number(self.view.reading().map.line(origin).start)),
        }
    }
}

fn not_possible(job: &str, file: &str, dump: &Streamed) -> anyhow::Error {
    UnusableShader(format!("{job} is not possible for dump {} of {file}", dump.number)).into()
}
