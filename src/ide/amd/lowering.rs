//! The lowering of one intrinsic, for people.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::AmdView;
use crate::Markdown;
use nir_ir::{Body, Function, InstrId, Shader};
use nir_passes::amd::{Abi, Preview, Read};
use nir_settings::amd::Gfx;
use nir_text::print::{self, BodyItem, Item};

/// What becomes of an intrinsic on the assumed target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lowering {
    /// The lines of NIR that replace it. Constants show at their uses.
    pub nir: Vec<String>,
    pub arguments: Vec<ArgumentRow>,
    /// Why there is no NIR: a sentence, with code in backticks.
    pub note: Option<String>,
}

/// An argument that is read. It displays as `tg_size (s6) bits 20–24`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentRow {
    pub name: String,
    /// `s6`, `v[0:1]`, or `disabled`.
    pub register: String,
    /// `bits 20–24`; `None` for the whole argument.
    pub bits: Option<String>,
    pub meaning: &'static str,
}

/// Consecutive generations that lower an intrinsic alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Generations {
    /// `gfx6–gfx8`.
    pub name: String,
    /// What they read, with code in backticks.
    pub summary: String,
}

impl std::fmt::Display for ArgumentRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.name, self.register)?;
        self.bits.as_ref().map_or(Ok(()), |bits| write!(f, " {bits}"))
    }
}

impl From<&Read> for ArgumentRow {
    fn from(read: &Read) -> Self {
        let place = read.place;
        let register = match place.register {
            Some(first) => place.file.registers(first, place.size),
            None if read.is_disabled() => "disabled".into(),
            None => place.file.to_string(),
        };
        let bits = read.bits.map(|bits| bits.to_string());
        Self { name: read.name.to_string(), register, bits, meaning: read.name.meaning() }
    }
}

impl AmdView {
    /// `None` unless the pass handles the instruction. `body` is that of function `function`.
    pub fn lowering(&self, function: usize, body: &Body, id: InstrId) -> Option<Lowering> {
        let note = match self.abi.preview(function, body, id)? {
            Preview::Replaced { code, reads, .. } if code.instrs().next().is_some() => {
                let arguments = reads.iter().map(ArgumentRow::from).collect();
                return Some(Lowering { nir: lines_of(*code), arguments, note: None });
            }
            Preview::Replaced { result: Some(def), .. } => {
                format!(
                    "It becomes `%{}`, with which earlier code overwrote the argument.",
                    def.number
                )
            }
            Preview::Replaced { .. } => {
                "It is removed, and later loads of these inputs take its sources.".into()
            }
            Preview::Kept => "It stays: on this target the compiler's back end handles it.".into(),
            Preview::Impossible(reason) => format!("It cannot be lowered: {reason}."),
        };
        Some(Lowering { note: Some(note), ..Lowering::default() })
    }

    /// The lowering on every generation, with derived layouts.
    pub(crate) fn generations(
        &self,
        function: usize,
        body: &Body,
        id: InstrId,
    ) -> Vec<Generations> {
        let summarize = |gfx| Some((gfx, summary(&self.abi.on(gfx).preview(function, body, id)?)));
        let summaries = Gfx::iter().filter_map(summarize).collect_vec();
        let alike = summaries.chunk_by(|a, b| a.1 == b.1).map(|run| Generations {
            name: match run {
                [(first, _), .., (last, _)] => format!("{first}–{last}"),
                _ => run[0].0.to_string(),
            },
            summary: run[0].1.clone(),
        });
        alike.collect()
    }
}

fn lines_of(code: Body) -> Vec<String> {
    let last = code[code.start_block()].last_instr();
    let shown =
        code.instrs().filter(|&id| code[id].as_const().is_none() || Some(id) == last).collect_vec();
    let mut shader = Shader::new(None);
    shader.functions.push(Function { body: Some(code), ..Function::default() });
    let is_shown = |item| matches!(item, Item::Body(_, BodyItem::Instr(id)) if shown.contains(&id));
    let lines = print::lines(&shader).into_iter().filter(|line| is_shown(line.item));
    lines.map(|line| line.text.trim().to_owned()).collect()
}

/// SGPR numbers are left out, since they shift with the pipeline.
fn summary(preview: &Preview) -> String {
    let describe = |read: &Read| {
        let row = ArgumentRow::from(read);
        let register = row.register.starts_with('v').then(|| format!("({})", row.register));
        [Some(format!("`{}`", row.name)), register, row.bits].into_iter().flatten().join(" ")
    };
    match preview {
        Preview::Replaced { reads, .. } if reads.is_empty() => "no argument".into(),
        Preview::Replaced { reads, .. } => reads.iter().map(describe).join(", "),
        Preview::Kept => "left to the back end".into(),
        Preview::Impossible(_) => "not available".into(),
    }
}

impl Lowering {
    pub(super) fn to_markdown(&self, generations: &[Generations], abi: &Abi) -> Markdown {
        let mut text = Markdown::new();
        text.bold("AMD lowering").text(format_args!(" on {}", abi.target)).paragraph();
        match &self.note {
            Some(note) => text.prose(note),
            None => text.code_block("mesa-nir", self.nir.join("\n")),
        };
        for ArgumentRow { name, register, bits, meaning } in &self.arguments {
            let bits = bits.as_ref().map(|bits| format!(", {bits}")).unwrap_or_default();
            text.item()
                .code(name)
                .text(" in ")
                .code(register)
                .text(format_args!("{bits}. "))
                .prose(meaning);
        }
        text.paragraph().prose(assumptions(abi)).paragraph();
        if let [all] = generations {
            text.prose(format_args!("It is the same on {}.", all.name));
            return text;
        }
        for Generations { name, summary } in generations {
            text.item().bold(name).text(" ").prose(summary);
        }
        text
    }
}

/// One sentence, in which settings that have the same source stand together.
fn assumptions(abi: &Abi) -> String {
    let all = abi.assumptions();
    let with_source = |source| {
        let alike = all.iter().filter(|own| own.source == source);
        format!("{} ({source})", alike.map(|own| format!("`{}` {}", own.key, own.value)).join(", "))
    };
    let groups = all.iter().map(|own| own.source).unique().map(with_source).join("; ");
    format!("Assumes {groups}. Set them in `[amd]`.")
}
