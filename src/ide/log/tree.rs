//! A log as a tree: its shaders, and under each its dumps.

use itertools::Itertools;
use nir_debug::{LogDump, ReadDump, StepVerdict, instruction_count};
use nir_ir::cancel::Cancel;
use nir_text::log::{self, Language};
use serde::Serialize;

use super::LogView;
use crate::{Refusal, lock};

/// A shader of a log.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShaderRow {
    pub shader: usize,
    /// No two shaders have the same.
    pub label: String,
    /// Of its first dump, from 0.
    pub line: usize,
    pub first_dump: usize,
    pub dumps: usize,
    /// The worst of its steps.
    #[serde(flatten)]
    pub verdict: Option<StepVerdict>,
}

/// A dump of a shader.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DumpRow {
    pub number: usize,
    /// From 0.
    pub line: usize,
    pub language_id: String,
    pub label: String,
    pub instructions: usize,
    /// In instructions, since the shader's previous NIR dump.
    pub change: Option<isize>,
    pub has_diff: bool,
    #[serde(flatten)]
    pub verdict: Option<StepVerdict>,
}

impl LogView {
    /// This reads no dump.
    pub fn shaders(&self) -> Vec<ShaderRow> {
        let verdicts = lock(&self.verdicts);
        let row = |shader| {
            let dumps = self.log.all_dumps_of(shader);
            let first = dumps.clone().next()?;
            Some(ShaderRow {
                shader,
                label: format!("{shader}. {}", self.shader_name(shader)),
                line: first.region.line,
                first_dump: first.number,
                dumps: dumps.clone().count(),
                verdict: dumps.filter_map(|dump| verdicts.get(&dump.number)).max().cloned(),
            })
        };
        (1..=self.log.shader_count()).filter_map(row).collect()
    }

    /// This reads the dumps of that shader alone.
    pub fn dumps_of(&self, shader: usize, cancel: &Cancel) -> Result<Vec<DumpRow>, Refusal> {
        let (mut rows, mut previous) = (Vec::new(), None::<ReadDump>);
        for dump in self.log.all_dumps_of(shader) {
            cancel.check().map_err(Refusal::new)?;
            let LogDump { number, region, .. } = dump;
            let (instructions, before) = match region.language {
                Language::Nir => {
                    let read = dump.read_after(previous.as_ref());
                    let count = instruction_count(read.shader());
                    (count, previous.replace(read).map(|old| instruction_count(old.shader())))
                }
                Language::Tgsi => {
                    let source = nir_tgsi::read_masked(&log::mask(&dump.text(), Language::Tgsi));
                    (source.program.instructions.len(), None)
                }
            };
            let title = region.pass.as_ref().or(region.title.as_ref());
            let title = title.map_or(region.language.to_string(), ToString::to_string);
            rows.push(DumpRow {
                number: *number,
                line: region.line,
                language_id: format!("mesa-{}", region.language).to_lowercase(),
                label: format!("{number}. {title}"),
                instructions,
                change: before.map(|before| instructions as isize - before as isize),
                has_diff: region.language == Language::Nir && self.log.pair(dump).is_some(),
                verdict: lock(&self.verdicts).get(number).cloned(),
            });
        }
        self.log.check().map_err(Refusal::new)?;
        Ok(rows)
    }

    /// Such as `FRAGMENT GLSL1`. Mesa fills in the name after some passes.
    pub(super) fn shader_name(&self, shader: usize) -> String {
        let last = self.log.dumps_of(shader).next_back();
        let Some(LogDump { region, .. }) = last.or(self.log.all_dumps_of(shader).next()) else {
            return String::new();
        };
        let language = (region.language == Language::Tgsi || region.stage.is_none())
            .then(|| region.language.to_string());
        let words = [language.as_deref(), region.stage.as_deref(), region.name.as_deref()];
        words.into_iter().flatten().join(" ")
    }
}
