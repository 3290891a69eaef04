//! The debugger's answers, as previews.

use std::fmt::{Display, Write};

use super::{Direction, Dump, File, Preview, Refusal};
use nir_debug::{Log, LogDump, Request, SizeChart, Stats};
use nir_ir::DefId;
use nir_ir::cancel::Cancel;
use nir_run::{Check, Executable, Inputs, Launch, Options};
use nir_text::log::Language;

impl File {
    fn log(&self) -> Log<'_> {
        Log { dumps: (0..self.regions().len()).map(|index| self.dump(index).as_logged()).collect() }
    }
}

fn report(text: impl Display, summary: impl Into<String>) -> Result<Preview, Refusal> {
    Ok(Preview { text: text.to_string(), summary: summary.into(), ..Preview::default() })
}

impl<'a> Dump<'a> {
    fn as_logged(&self) -> LogDump<'a> {
        let document = &self.file.document;
        LogDump {
            number: self.index + 1,
            shader: self.file.shader_numbers()[self.index],
            region: self.region().clone(),
            text: document.text_of(&document.dumps()[self.index]),
            release: self.file.settings.mesa.release,
        }
    }

    pub(super) fn statistics(&self, cancel: &Cancel) -> Result<Preview, Refusal> {
        let stats = Stats::of_nir(self.readable()?.shader(), &self.file.settings.divergence);
        let mut text = stats.to_string();
        let all = (0..self.file.regions().len()).map(|index| self.file.dump(index));
        let own: Vec<_> = all.filter(|dump| self.is_pass_of(dump.index)).collect();
        if own.len() > 1 {
            let mut sizes = Vec::new();
            for dump in own {
                cancel.check().map_err(Refusal::new)?;
                let read = dump.as_logged().read();
                sizes.push((read.label.clone(), nir_debug::instruction_count(read.shader())));
            }
            _ = write!(text, "\n{}", SizeChart(sizes));
        }
        report(text, "")
    }

    pub(super) fn diff(&self, against: Option<usize>) -> Result<Preview, Refusal> {
        let other = match against {
            None => self.neighbour(Direction::Previous),
            Some(number) => {
                let index =
                    number.checked_sub(1).filter(|&index| index < self.file.regions().len());
                index
                    .map(|it| self.file.dump(it))
                    .filter(|it| it.region().language == Language::Nir)
            }
        };
        let other =
            other.ok_or_else(|| Refusal::new("There is no such NIR dump to compare with."))?;
        let diff = nir_debug::diff(&other.as_logged().read(), &self.as_logged().read());
        let summary = format!("from {} to {}", diff.from, diff.to);
        if diff.changes.is_empty() {
            return report("The two dumps differ in their numbering at most.\n", summary);
        }
        report(diff, summary)
    }

    pub(super) fn bisect(&self, cancel: &Cancel) -> Result<Preview, Refusal> {
        let shader = self.file.shader_numbers()[self.index];
        let wave_size = self.file.settings.amd.wave_size.map(|size| u32::from(size) as u8);
        let check = Check { wave_size, cancel: cancel.clone(), ..Check::default() };
        let request = Request { only: Some(shader), check, ..Request::default() };
        // It keeps every thread of a pool busy, and reading a dump needs the shared one.
        let (pool, log) =
            (rayon::ThreadPoolBuilder::new().build().map_err(Refusal::new)?, self.file.log());
        let found =
            pool.install(|| nir_debug::bisect(&log, &request, |_| ())).map_err(Refusal::new)?;
        let line_map = found.culprit.iter().map(|it| (it.wrong.line as u32 - 1, 0)).collect();
        Ok(Preview { line_map, ..report(found, "")? })
    }

    pub(super) fn history(&self, offset: usize, cancel: &Cancel) -> Result<Preview, Refusal> {
        let (function, def) = self.value_at(offset)?;
        let log = self.file.log();
        let history = nir_debug::history(&log, &log.dumps[self.index], function, def, cancel);
        report(history.map_err(Refusal::new)?, "")
    }

    pub(super) fn slice(&self, offset: usize) -> Result<Preview, Refusal> {
        let nir = self.valid()?;
        let (function, def) = self.value_at(offset)?;
        if nir.shader().entry_index() != Some(function) {
            return Err(Refusal::new("The value is not in the entry point."));
        }
        let sliced = nir_debug::slice(nir.shader(), def);
        let [part, whole] = [&sliced, nir.shader()].map(nir_debug::instruction_count);
        Ok(Preview {
            summary: format!("{part} of {whole} instructions"),
            ..self.printed(&nir_text::print::lines(&sliced))
        })
    }

    pub(super) fn lanes(&self, offset: usize, cancel: &Cancel) -> Result<Preview, Refusal> {
        let nir = self.valid()?;
        let (value, lanes) = (self.value_at(offset)?, nir.amd().abi.target.wave_size);
        let launch = Launch { wave_size: lanes as _, ..Launch::of(lanes as _) };
        let options = Options { launch, cancel: cancel.clone(), ..Options::default() };
        let executable = Executable::new(nir.shader()).map_err(Refusal::new)?;
        let lanes = executable.lanes_of(launch);
        let values = nir_debug::lane_values(&executable, value, &Inputs::seeded(0), &options);
        report(values.map_err(Refusal::new)?, format!("{lanes} lanes · inputs from seed 0"))
    }

    pub(super) fn value_at(&self, offset: usize) -> Result<(usize, DefId), Refusal> {
        let (value, advice) = match self.tgsi_view() {
            Some(tgsi) => (tgsi.value_at(offset), "an instruction that writes a register"),
            None => (self.readable()?.value_at(offset), "a value, or on its line"),
        };
        value.ok_or_else(|| Refusal::new(format!("Put the cursor on {advice}.")))
    }
}
