//! The lowering of one intrinsic, for people.

use std::fmt::Display;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::AmdView;
use crate::Markdown;
use nir_ir::{Body, Def, Function, InstrId, Provenance, Release, Shader};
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
    /// `s6`, `v[0:1]`, or `disabled`; `None` if the name is that of a register.
    pub register: Option<String>,
    /// `bits 20–24`; `None` for the whole argument.
    pub bits: Option<String>,
    pub meaning: &'static str,
}

impl Display for ArgumentRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)?;
        self.register.as_ref().map_or(Ok(()), |register| write!(f, " ({register})"))?;
        self.bits.as_ref().map_or(Ok(()), |bits| write!(f, " {bits}"))
    }
}

impl From<&Read> for ArgumentRow {
    fn from(read: &Read) -> Self {
        let register = read.place.map(|place| match place.registers() {
            Some(registers) => registers.to_string(),
            None if read.is_disabled() => "disabled".into(),
            None => place.file.to_string(),
        });
        let bits = read.bits.map(|bits| bits.to_string());
        Self { name: read.name.clone(), register, bits, meaning: read.meaning() }
    }
}

impl AmdView {
    /// `None` unless the pass handles the instruction. `body` is that of function `function`.
    pub fn lowering(&self, function: usize, body: &Body, id: InstrId) -> Option<Lowering> {
        let note = match self.abi.preview(function, body, id)? {
            Preview::Replaced { code, reads, .. } if code.instrs().next().is_some() => {
                let arguments = reads.iter().map(ArgumentRow::from).collect();
                let nir = lines_of(*code, self.abi.target.release);
                return Some(Lowering { nir, arguments, note: None });
            }
            Preview::Replaced { result: Some(Def { number, .. }), .. } => {
                format!("It becomes `%{number}`, with which earlier code overwrote the argument.")
            }
            Preview::Replaced { .. } => {
                "It is removed, and later loads of these inputs take its sources.".into()
            }
            Preview::Kept(reason) => format!("It stays: {reason}."),
            Preview::Impossible(reason) => format!("It cannot be lowered: {reason}."),
        };
        Some(Lowering { note: Some(note), ..Lowering::default() })
    }

    /// The lowering, what it rests on, and how other generations and releases differ.
    pub(super) fn lowering_hover(
        &self,
        function: usize,
        body: &Body,
        id: InstrId,
    ) -> Option<Markdown> {
        let mut text = self.lowering(function, body, id)?.to_markdown(&self.abi);
        let summarize = |abi: &Abi| abi.preview(function, body, id).map(|own| summary(&own));
        let releases = self.abi.in_possible_releases();
        let releases =
            alike(releases.filter_map(|(release, abi)| Some((release, summarize(&abi)?))));
        if releases.len() > 1 {
            text.paragraph().text("The releases that could have printed this dump differ:");
            list(&mut text, &releases);
        }
        let generations =
            alike(Gfx::iter().filter_map(|gfx| Some((gfx, summarize(&self.abi.on(gfx))?))));
        match &generations[..] {
            [(all, _)] => _ = text.paragraph().text(format_args!("It is the same on {all}.")),
            _ => list(text.paragraph().text("By generation:"), &generations),
        }
        Some(text)
    }
}

/// Joins neighbours that have the same summary, under a name such as `gfx6–gfx8`.
fn alike(summaries: impl Iterator<Item = (impl Display, String)>) -> Vec<(String, String)> {
    let name = |run: &[(_, String)]| match run {
        [(first, _), .., (last, _)] => format!("{first}–{last}"),
        _ => format!("{}", run[0].0),
    };
    let summaries = summaries.collect_vec();
    summaries.chunk_by(|a, b| a.1 == b.1).map(|run| (name(run), run[0].1.clone())).collect()
}

fn list(text: &mut Markdown, summaries: &[(String, String)]) {
    for (name, summary) in summaries {
        text.item().bold(name).text(" ").prose(summary);
    }
}

fn lines_of(code: Body, release: Release) -> Vec<String> {
    let last = code[code.start_block()].last_instr();
    let shown =
        code.instrs().filter(|&id| code[id].as_const().is_none() || Some(id) == last).collect_vec();
    let mut shader = Shader { provenance: Provenance::of(release), ..Shader::new(None) };
    shader.functions.push(Function { body: Some(code), ..Function::default() });
    let is_shown = |item| matches!(item, Item::Body(_, BodyItem::Instr(id)) if shown.contains(&id));
    let lines = print::lines(&shader).into_iter().filter(|line| is_shown(line.item));
    lines.map(|line| line.text.trim().to_owned()).collect()
}

/// SGPR numbers are left out, since they shift with the pipeline.
fn summary(preview: &Preview) -> String {
    let describe = |read: &Read| {
        let row = ArgumentRow::from(read);
        let register =
            row.register.filter(|own| own.starts_with('v')).map(|own| format!("({own})"));
        [Some(format!("`{}`", row.name)), register, row.bits].into_iter().flatten().join(" ")
    };
    match preview {
        Preview::Replaced { reads, .. } if reads.is_empty() => "no argument".into(),
        Preview::Replaced { reads, .. } => reads.iter().map(describe).join(", "),
        Preview::Kept(_) => "not lowered by this pass".into(),
        Preview::Impossible(_) => "not available".into(),
    }
}

impl Lowering {
    fn to_markdown(&self, abi: &Abi) -> Markdown {
        let mut text = Markdown::new();
        text.bold("AMD lowering").text(format_args!(" on {}", abi.target)).paragraph();
        match &self.note {
            Some(note) => text.prose(note),
            None => text.code_block("mesa-nir", self.nir.join("\n")),
        };
        for ArgumentRow { name, register, bits, meaning } in &self.arguments {
            text.item().code(name);
            if let Some(register) = register {
                text.text(" in ").code(register);
            }
            let bits = bits.as_ref().map(|bits| format!(", {bits}")).unwrap_or_default();
            text.text(format_args!("{bits}. ")).prose(meaning);
        }
        text.paragraph().append(&super::sources(abi, |_| true));
        text
    }
}
