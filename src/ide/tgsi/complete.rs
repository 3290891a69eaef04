//! Completion and signature help. Both go by the line up to the cursor, which need not parse.

use strum::VariantArray;

use super::TgsiView;
use super::hover::{file_meaning, opcode_text, signature};
use crate::{Completion, CompletionKind, Signature};
use nir_ir::diagnostic::Span;
use nir_tgsi::read::{Mention, Spelling, Use};
use nir_tgsi::{
    File, ImmediateType, Interpolation, Kind, Location, MemoryType, Opcode, PROPERTY_NAMES,
    Qualifier, ReturnType, STAGE_NAMES, SemanticName, TextureTarget, Type,
};

/// How many registers of one declaration are offered.
const MAX_OF_RANGE: usize = 64;

/// A line up to the word at the cursor.
struct Prefix {
    /// Its first word after the label, in upper case, unless the cursor is in that.
    head: String,
    /// What stands between that and the word at the cursor.
    rest: String,
    word: Span,
}

impl Prefix {
    fn opcode(&self) -> Option<Opcode> {
        Opcode::named(Spelling::of(&self.head).name)
    }

    fn operand(&self) -> usize {
        self.rest.matches(',').count()
    }
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl TgsiView {
    fn prefix(&self, offset: usize) -> Option<Prefix> {
        let line = self.lines_around(&(offset..offset));
        // A line that is only begun can be masked as a whole.
        let text = if self.text[line.clone()].trim().is_empty() { &self.raw } else { &self.text };
        let before = text.get(line.start..offset)?.trim_end_matches(is_word_char);
        let end = line.end - text.get(offset..line.end)?.trim_start_matches(is_word_char).len();
        let statement = before.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        let statement =
            statement.trim_start().trim_start_matches(':').trim_start().to_ascii_uppercase();
        let (head, rest) =
            statement.split_at(statement.find(|c| !is_word_char(c)).unwrap_or(statement.len()));
        Some(Prefix { head: head.into(), rest: rest.into(), word: line.start + before.len()..end })
    }

    pub(super) fn signature_at(&self, offset: usize) -> Option<Signature> {
        let prefix = self.prefix(offset)?;
        let signature = signature(prefix.opcode()?)?;
        let active_parameter = Some(prefix.operand()).filter(|&n| n < signature.parameters.len());
        Some(Signature { active_parameter, ..signature })
    }

    pub(super) fn complete(&self, offset: usize) -> Option<Vec<Completion>> {
        let prefix = self.prefix(offset)?;
        let item = |label: &str, kind| Completion::new(label, kind, prefix.word.clone());
        let keywords = |lists: &[&[&str]]| {
            lists.concat().iter().map(|word| item(word, CompletionKind::Keyword)).collect()
        };
        let file = |file: &File| Completion {
            detail: Some(file_meaning(*file).into()),
            ..item(file.into(), CompletionKind::Keyword)
        };
        let in_brackets = prefix.rest.matches('[').count() > prefix.rest.matches(']').count();
        Some(match (prefix.head.as_str(), prefix.operand()) {
            _ if prefix.rest.ends_with('.') || in_brackets => return None,
            ("", _) => {
                let current = Opcode::VARIANTS.iter().filter(|opcode| opcode.is_current());
                let opcodes = current.map(|&opcode| Completion {
                    detail: signature(opcode).map(|signature| signature.label),
                    documentation: Some(opcode_text(opcode)),
                    ..item(opcode.info().name, CompletionKind::Opcode)
                });
                let stages = STAGE_NAMES.map(|(_, name)| name);
                let stages = if self.program().stage.is_none() { &stages[..] } else { &[] };
                let mut all: Vec<_> = keywords(&[&["DCL", "IMM", "PROPERTY"], stages]);
                all.extend(opcodes);
                all
            }
            ("PROPERTY", _) if prefix.rest.trim().is_empty() => keywords(&[PROPERTY_NAMES]),
            ("IMM", _) if !prefix.rest.contains('{') => keywords(&[ImmediateType::NAMES]),
            ("DCL", 0) => File::VARIANTS.iter().map(file).collect(),
            ("DCL", _) => {
                keywords(declaration_options(prefix.rest.split('[').next()?.trim().parse().ok()?))
            }
            (_, n) => {
                let info = prefix.opcode()?.info();
                match info.dsts.iter().chain(info.srcs).nth(n) {
                    Some(&ty) => self.registers(ty, n < info.dsts.len(), &prefix.word),
                    None if info.kind == Kind::Texture => keywords(&[TextureTarget::NAMES]),
                    None if matches!(info.kind, Kind::Load | Kind::Store | Kind::Atomic) => {
                        keywords(&[Qualifier::NAMES, TextureTarget::NAMES])
                    }
                    None => return None,
                }
            }
        })
    }

    /// The declared registers that an operand could name.
    fn registers(&self, ty: Type, is_written: bool, replaces: &Span) -> Vec<Completion> {
        let fits = |mention: &&Mention| match ty {
            Type::Resource => mention.file.is_resource(),
            _ if is_written => matches!(mention.file, File::Temp | File::Out | File::Addr),
            _ => !mention.file.is_resource() && mention.file != File::Addr,
        };
        let declared = self.source.mentions.iter().filter(|mention| mention.usage == Use::Declare);
        let completions = declared.filter(fits).flat_map(|mention| {
            let declaration = self.source.declaration_of(mention);
            let is_per_vertex = declaration.is_some_and(|d| d.is_per_vertex(self.program().stage));
            let outer = declaration.and_then(|d| d.dimension).or(is_per_vertex.then_some(0));
            let outer = outer.map(|outer| format!("[{outer}]")).unwrap_or_default();
            let code = &self.text[self.source.statements[mention.statement].span.clone()];
            (mention.first..=mention.last).take(MAX_OF_RANGE).map(move |index| {
                let label = format!("{}{outer}[{index}]", mention.file);
                let item = Completion::new(label, CompletionKind::Value, replaces.clone());
                Completion { detail: code.lines().next().map(Into::into), ..item }
            })
        });
        completions.collect()
    }
}

fn declaration_options(file: File) -> &'static [&'static [&'static str]] {
    match file {
        File::In => &[SemanticName::NAMES, Interpolation::NAMES, Location::NAMES, &["ARRAY"]],
        File::Out => &[SemanticName::NAMES, &["ARRAY", "STREAM", "INVARIANT"]],
        File::Sv => &[SemanticName::NAMES],
        File::Temp => &[&["ARRAY", "LOCAL"]],
        File::Sview => &[TextureTarget::NAMES, ReturnType::NAMES],
        File::Image => &[TextureTarget::NAMES, &["WR", "RAW"]],
        File::Buffer => &[&["ATOMIC"]],
        File::Memory => &[MemoryType::NAMES],
        _ => &[],
    }
}
