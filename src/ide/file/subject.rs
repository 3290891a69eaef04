//! What a preview is about: a value, a function, a dump or the whole log.

use itertools::Itertools;
use nir_ir::DefId;
use nir_text::log::Language;

use super::{Dump, File};
use crate::{NirView, PreviewKind};

impl File {
    /// Such as `%12 in dump 14, after nir_opt_cse`. It is equal for two offsets at which `kind`
    /// gives the same preview, and empty if the file leaves no choice.
    pub fn preview_subject(&self, kind: &PreviewKind, offset: usize) -> String {
        let Some(dump) = self.previewed(kind, offset) else { return String::new() };
        let offset = dump.within(offset..offset).start;
        let parts = match kind {
            _ if kind.is_report() => Vec::new(),
            PreviewKind::Cfg | PreviewKind::Dot => {
                vec![dump.function_near(offset).and_then(|it| dump.function_name(it)), dump.name()]
            }
            PreviewKind::Slice | PreviewKind::Lanes(_) => {
                let value = dump.value_at(offset).ok();
                let function = value.and_then(|(function, _)| dump.function_name(function));
                let name = value.and_then(|value| dump.readable().ok()?.value_name(value));
                let pass = dump.region().pass.as_ref().map(|pass| format!("the dump after {pass}"));
                vec![name, function, dump.name().or(pass)]
            }
            _ => vec![dump.name()],
        };
        parts.into_iter().flatten().join(" in ")
    }

    /// The dump that a preview at `offset` is of.
    pub fn previewed(&self, kind: &PreviewKind, offset: usize) -> Option<Dump<'_>> {
        let tgsi = || self.nearest(Language::Tgsi, offset);
        match kind {
            PreviewKind::Nir => tgsi(),
            PreviewKind::Diff { .. }
            | PreviewKind::Bisect { .. }
            | PreviewKind::Reduce
            | PreviewKind::History => self.nearest_nir(offset),
            _ => {
                let here = self.dump_at(offset).filter(|_| kind.suits_tgsi());
                here.or_else(|| self.nearest_nir(offset)).or_else(tgsi)
            }
        }
    }
}

impl Dump<'_> {
    fn name(&self) -> Option<String> {
        let pass = self.region().pass.as_ref().map(|pass| format!(", after {pass}"));
        let name = format!("dump {}{}", self.index + 1, pass.unwrap_or_default());
        (self.file.regions().len() > 1).then_some(name)
    }

    fn function_name(&self, index: usize) -> Option<String> {
        let shader = self.readable().ok()?.shader();
        (shader.bodies().count() > 1).then(|| shader.functions[index].name.to_string())
    }
}

impl NirView {
    /// As the text has it.
    pub(crate) fn value_name(&self, (function, def): (usize, DefId)) -> Option<String> {
        let instr = &self.shader().functions[function].body.as_ref()?[def];
        match self.reading().map.def_name(instr.origin) {
            Some(span) => Some(self.text()[span].to_owned()),
            None => Some(format!("%{}", instr.def?.number)),
        }
    }
}
