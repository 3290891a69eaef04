//! Completion of opcodes, indices, variables and the values in scope.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::NirView;
use super::signature::{Op, Position};
use crate::{Completion, CompletionKind, Markdown};
use nir_analysis::Dominance;
use nir_ir::diagnostic::Span;
use nir_ir::{
    AluOp, BlockId, Cfg, Index, IndexKey, IndexValue, IntrinsicOp, Origin, Release, TexOp,
};
use nir_text::dialect::Dialect;
use nir_text::print;
use nir_text::read::{Entity, LineKind, TokenKind};

/// Of the values in scope, so many of the nearest are offered.
const MOST_VALUES: usize = 200;

pub(super) fn at(view: &NirView, offset: usize) -> Vec<Completion> {
    let line = view.map().origin_at(offset);
    let Some(typed) = view.text().get(view.map().line(line).start..offset) else {
        return Vec::new();
    };
    let before = typed.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_%@".contains(c));
    let (word, before) = (&typed[before.len()..], before.trim_end());
    let cursor = Cursor { view, line, word, replaces: offset - word.len()..offset };
    let op = Op::on_line(view, line).filter(|&(_, end)| end < offset);
    let has_opcode = before.contains('=') || op.is_some() || view.map().kind(line) == LineKind::If;

    let found = match op {
        _ if before.ends_with('&') => cursor.variables(),
        _ if before.ends_with("intrinsic") => cursor.intrinsics(""),
        _ if word.starts_with('@') => cursor.intrinsics("@"),
        None if before.ends_with('=') => cursor.opcodes(),
        Some((Op::Intrinsic(op), end))
            if Position::after(view.slice(end..offset), 1).is_in_indices(op) =>
        {
            if before.ends_with(['(', ',']) { cursor.indices(op) } else { Vec::new() }
        }
        None if before.is_empty() && word.starts_with(char::is_alphabetic) => cursor.statements(),
        _ if has_opcode && !before.ends_with('.') => cursor.values(),
        _ => Vec::new(),
    };
    found.into_iter().sorted_by_key(|item| !item.label.starts_with(word)).collect()
}

struct Cursor<'a> {
    view: &'a NirView,
    line: Origin,
    word: &'a str,
    replaces: Span,
}

impl Cursor<'_> {
    /// `None` unless it holds what was typed.
    fn item(&self, label: impl Into<String>, kind: CompletionKind) -> Option<Completion> {
        let item = Completion::new(label, kind, self.replaces.clone());
        item.label.contains(self.word.trim_start_matches('@')).then_some(item)
    }

    fn described(&self, label: String, op: Op) -> Option<Completion> {
        let release = self.view.shader().provenance.release;
        let last = match op {
            Op::Alu(op) => *op.signatures().last()?.releases.end(),
            Op::Intrinsic(op) => *op.signatures().last()?.releases.end(),
        };
        let exists = release.min(Release::LATEST) <= last;
        let item = self.item(label, CompletionKind::Opcode).filter(|_| exists)?;
        let detail = Some(op.signature(self.view).label);
        Some(Completion { detail, documentation: op.meaning(), ..item })
    }

    fn intrinsics(&self, prefix: &str) -> Vec<Completion> {
        let item = |&op| self.described(format!("{prefix}{op}"), Op::Intrinsic(op));
        IntrinsicOp::ALL.iter().filter_map(item).collect()
    }

    fn intrinsic_prefix(&self) -> &'static str {
        let dialect = Dialect::of(&self.view.shader().provenance);
        if dialect.has_old_layout() { "intrinsic " } else { "@" }
    }

    /// The intrinsics that can start a line, since they have no result.
    fn statements(&self) -> Vec<Completion> {
        let without_result = IntrinsicOp::ALL.iter().filter(|op| op.info().result.is_none());
        let item =
            |&op| self.described(format!("{}{op}", self.intrinsic_prefix()), Op::Intrinsic(op));
        without_result.filter_map(item).collect()
    }

    fn opcodes(&self) -> Vec<Completion> {
        let alu = AluOp::ALL.iter().filter_map(|&op| self.described(op.to_string(), Op::Alu(op)));
        let textures =
            TexOp::iter().map(|op| op.as_ref().to_owned()).filter(|name| !name.is_empty());
        let others = ["load_const", "undefined", "phi", "deref_var", "deref_array", "deref_struct"];
        let others = textures.chain(others.map(String::from));
        let intrinsics = self.intrinsics(self.intrinsic_prefix());
        alu.chain(others.filter_map(|name| self.item(name, CompletionKind::Opcode)))
            .chain(intrinsics)
            .collect()
    }

    fn indices(&self, op: IntrinsicOp) -> Vec<Completion> {
        let written = self.view.map().indices(self.line);
        let written = written.filter(|(_, span)| span.start != self.replaces.start);
        let written = written.map(|(key, _)| key).collect_vec();
        let info = op.info_in(&self.view.shader().provenance.releases);
        let missing = info.indices.iter().filter(|&key| !written.iter().any(|own| own == key));
        let item = |&key: &IndexKey| {
            let label = match key {
                IndexKey::IoXfb | IndexKey::IoXfb2 => print::index(&Index::zero(key)),
                _ => print::index(&Index { key, value: IndexValue::from("") }),
            };
            let documentation = key.description().map(Markdown::of_prose);
            let item =
                self.item(label, CompletionKind::Key).filter(|item| !item.label.is_empty())?;
            Some(Completion { documentation, ..item })
        };
        missing.filter_map(item).collect()
    }

    fn variables(&self) -> Vec<Completion> {
        let shader = self.view.shader();
        let function = self.view.map().function_at(self.line);
        let body = function.and_then(|it| shader.functions[it].body.as_ref());
        let declared = body.into_iter().flat_map(|body| &body.locals).chain(&shader.globals);
        let item = |&id| {
            let variable = &shader.variables[id];
            let item = self.item(variable.name.as_str(), CompletionKind::Value)?;
            Some(Completion { detail: Some(format!("{} {}", variable.mode, variable.ty)), ..item })
        };
        declared.filter_map(item).collect()
    }

    /// The values whose defs dominate the line, nearest first. A phi may name any value.
    fn values(&self) -> Vec<Completion> {
        let (view, map) = (self.view, self.view.map());
        let above = || view.lines_in(0..self.replaces.start).rev();
        let Some((function, here)) = above().find_map(|line| block_of(view, line)) else {
            return Vec::new();
        };
        let dominance = Dominance::new(&Cfg::new(view.body(function)));
        let is_phi = view.token(self.line, TokenKind::Phi).is_some();
        let below = view.lines_in(self.replaces.end..map.text().len()).filter(|_| is_phi);
        let in_scope = above().skip(1).chain(below).filter(|&line| {
            let sees = |block| is_phi || dominance.dominates(block, here);
            block_of(view, line).is_some_and(|(own, block)| own == function && sees(block))
        });
        let item = |line| {
            let item = self.item(view.slice(map.def_name(line)?), CompletionKind::Value)?;
            Some(Completion { detail: Some(view.excerpt(line)), ..item })
        };
        in_scope.filter_map(item).take(MOST_VALUES).collect()
    }
}

/// The function and the block that a line belongs to.
fn block_of(view: &NirView, line: Origin) -> Option<(usize, BlockId)> {
    match view.map().entity(line) {
        Entity::Block { function, block } => Some((function, block)),
        Entity::Instr { function, instr, .. } => {
            Some((function, view.body(function).block_of(instr)?))
        }
        _ => None,
    }
}
