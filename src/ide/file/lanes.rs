//! A value in each lane of a wave, for inputs that the user can change.

use itertools::Itertools;
use nir_debug::{Culprit, Difference, MAX_EXECUTIONS};
use nir_ir::cancel::Cancel;
use nir_run::{Executable, Given, Inputs, Launch, Options, Row};

use super::{Dump, File, Preview};
use crate::{Counterexample, LaneSetup, PreviewKind, Refusal, counted};

impl LaneSetup {
    /// The inputs on which `culprit` goes wrong, as the dump with this number gets them.
    pub(crate) fn of_culprit(culprit: &Culprit, dump: usize) -> Self {
        let Difference { seed, launch, inputs, inputs_after, .. } = &culprit.difference;
        let later = inputs_after.iter().filter(|_| dump >= culprit.wrong.dump);
        let inputs = inputs.iter().chain(later).cloned().collect();
        let counterexample = Some(Counterexample { launch: *launch, inputs });
        Self { seed: *seed, counterexample, ..Self::default() }
    }

    /// The same, but for one input, which is given as `run --input` takes it.
    pub fn with_input(&self, input: &str) -> Result<Self, String> {
        input.parse::<Given>()?;
        let name = |own: &str| own.rsplit_once('=').map(|(name, _)| name.trim().to_owned());
        let others = self.inputs.iter().filter(|own| name(own) != name(input)).cloned();
        Ok(Self { inputs: others.chain([input.to_owned()]).collect(), ..self.clone() })
    }

    fn origin(&self) -> String {
        let base = match self.counterexample {
            Some(_) => "bisect's counterexample".to_owned(),
            None => format!("seed {}", self.seed),
        };
        let changes = self.inputs.iter().map(|input| format!(", {}", input.escape_debug()));
        format!("inputs from {base}{}", changes.format(""))
    }
}

struct Run<'a> {
    executable: Executable<'a>,
    inputs: Inputs,
    options: Options,
}

impl File {
    /// What the run behind a preview of lanes reads.
    pub fn lane_inputs(
        &self,
        setup: &LaneSetup,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Row>, Refusal> {
        let dump = self.previewed(&PreviewKind::Lanes(setup.clone()), offset);
        let dump = dump.ok_or_else(|| Refusal::new("This document has no shader."))?;
        let Run { executable, inputs, options } = dump.prepare(setup, cancel)?;
        Ok(executable.run(&inputs, &options).map_err(Refusal::new)?.inputs())
    }
}

impl Dump<'_> {
    fn prepare(&self, setup: &LaneSetup, cancel: &Cancel) -> Result<Run<'_>, Refusal> {
        let nir = self.valid()?;
        let executable = Executable::new(nir.shader()).map_err(Refusal::new)?;
        let wave_size = nir.amd().abi.target.wave_size as u8;
        let (launch, reported) = match &setup.counterexample {
            Some(Counterexample { launch, inputs }) => (*launch, &inputs[..]),
            None => (Launch { wave_size, ..Launch::of(wave_size) }, &[][..]),
        };
        let typed = setup.inputs.iter().map(|input| input.parse());
        let given = reported.iter().map(Given::try_from).chain(typed);
        let mut inputs = Inputs::seeded(setup.seed);
        inputs.given =
            given.map_ok(|given| executable.resolve(given)).try_collect().map_err(Refusal::new)?;
        let options = Options { launch, cancel: cancel.clone(), ..Options::default() };
        Ok(Run { executable, inputs, options })
    }

    pub(super) fn lanes(
        &self,
        setup: &LaneSetup,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Preview, Refusal> {
        let Run { executable, inputs, options } = self.prepare(setup, cancel)?;
        let value = self.value_at(offset)?;
        let values = nir_debug::lane_values(&executable, value, &inputs, &options, setup.skip)
            .map_err(Refusal::new)?;
        let outcome = executable.run(&inputs, &options).map_err(Refusal::new)?;

        let unread = inputs.given.iter().filter(|own| !own.is_reported() && !outcome.has_read(own));
        let unread =
            unread.map(|own| format!("The run did not read `{}`.\n", own.name.escape_debug()));
        let nir = self.readable()?;
        let is_excerpt = nir.shader().provenance.is_excerpt;
        let doubts = [
            (is_excerpt, "Lines are missing, and these values are those of the rest alone.\n"),
            (outcome.undefined_at.is_some(), "The run rests on an undefined value.\n"),
        ];
        let doubts =
            doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned());
        let doubts = doubts.chain(unread).collect_vec();
        let origin = nir.shader().functions[value.0].body.as_ref().map(|body| body[value.1].origin);
        let code = origin.map(|line| &nir.text()[nir.reading().map.content(line)]);
        let instruction = code.unwrap_or_default().split_whitespace().join(" ");
        let kind = PreviewKind::Lanes(setup.clone());
        let inputs = Row::merged(outcome.inputs(), outcome.lanes);
        let text = format!(
            "{} in each lane\n{}\n{instruction}\n{values}\nInputs:\n{}",
            self.file.preview_subject(&kind, self.start() + offset),
            doubts.concat(),
            inputs.iter().format_with("", |row, put| put(&format_args!("  {row}\n"))),
        );

        let page = |title: &str, skip| {
            (title.into(), PreviewKind::Lanes(LaneSetup { skip, ..setup.clone() }))
        };
        let next = setup.skip.saturating_add(MAX_EXECUTIONS);
        let reseeded = LaneSetup { seed: setup.seed.wrapping_add(1), ..LaneSetup::default() };
        let variants = [
            (setup.skip > 0)
                .then(|| page("Earlier executions", setup.skip.saturating_sub(MAX_EXECUTIONS))),
            (next < values.count).then(|| page("Later executions", next)),
            Some(("Other random inputs".into(), PreviewKind::Lanes(reseeded))),
        ];
        Ok(Preview {
            text,
            line_map: self.line_map(origin.map(|line| (doubts.len() + 2, line)).into_iter()),
            summary: format!("{} · {}", counted(outcome.lanes, "lane"), setup.origin()),
            variants: variants.into_iter().flatten().collect(),
            ..Preview::default()
        })
    }
}
