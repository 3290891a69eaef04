//! What a preview is about: a value, a function, a dump or the whole log.

use itertools::Itertools;
use nir_text::log::Language;

use super::{Dump, File};
use crate::PreviewKind;

impl File {
    /// Such as `%12 in dump 14, after nir_opt_cse`. It is equal for two offsets at which `kind`
    /// gives the same preview, and empty if the file leaves no choice.
    pub fn preview_subject(&self, kind: &PreviewKind, offset: usize) -> String {
        let Some(dump) = self.previewed(kind, offset) else { return String::new() };
        let offset = dump.within(offset..offset).start;
        let parts = match kind {
            PreviewKind::Bisect => Vec::new(),
            PreviewKind::Cfg | PreviewKind::Dot => {
                vec![dump.function_near(offset).and_then(|it| dump.function_name(it)), dump.name()]
            }
            _ if kind.is_of_a_value() => {
                let value = dump.value_at(offset).ok();
                let function = value.and_then(|(function, _)| dump.function_name(function));
                vec![dump.value_name(offset), function, dump.name()]
            }
            _ => vec![dump.name()],
        };
        parts.into_iter().flatten().join(" in ")
    }

    /// The dump that a preview at `offset` is of.
    pub(super) fn previewed(&self, kind: &PreviewKind, offset: usize) -> Option<Dump<'_>> {
        let tgsi = || self.nearest(Language::Tgsi, offset);
        match kind {
            PreviewKind::Nir => tgsi(),
            PreviewKind::Diff { .. } | PreviewKind::Bisect | PreviewKind::History => {
                self.nearest_nir(offset)
            }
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

    fn value_name(&self, offset: usize) -> Option<String> {
        let nir = self.readable().ok()?;
        let (function, def) = self.value_at(offset).ok()?;
        let instr = &nir.shader().functions[function].body.as_ref()?[def];
        match nir.reading().map.def_name(instr.origin) {
            Some(span) => Some(nir.text()[span].to_owned()),
            None => Some(format!("%{}", instr.def?.number)),
        }
    }
}
