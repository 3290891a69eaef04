//! What a dump offers: its code lenses and its previews.

use super::Dump;
use crate::{Direction, Lens, PreviewKind};
use nir_debug::{ExportForm, size_change};
use nir_text::log::Language;

impl<'a> Dump<'a> {
    /// The title of a lens that opens TGSI is only a start: the preview's summary follows it.
    pub fn lenses(&self) -> Vec<Lens> {
        let line = self.region().line as u32;
        let lens = |title: String, kind| Lens { line, title, opens: Some(kind) };
        if !self.region().has_header {
            return Vec::new();
        }
        let counts = lens(self.features().summary(), PreviewKind::Stats);
        let Some(nir) = self.nir() else {
            return vec![counts, lens("NIR".into(), PreviewKind::Nir)];
        };
        let change = self.change().map(|it| lens(it, PreviewKind::Diff { against: None }));
        let tgsi =
            nir.may_have_tgsi().then(|| lens("TGSI".into(), PreviewKind::Tgsi { optimize: None }));
        let comparison =
            self.mesas_tgsi().map(|_| lens("Mesa's TGSI".into(), PreviewKind::CompareTgsi));
        [change, Some(counts), tgsi, comparison].into_iter().flatten().collect()
    }

    /// `nir_opt_cse: −12 instructions`
    fn change(&self) -> Option<String> {
        let before = self.neighbour(Direction::Previous)?.nir()?.instruction_count();
        let pass = self.region().pass.as_deref().unwrap_or("Since the previous dump");
        Some(format!("{pass}: {}", size_change(before, self.nir()?.instruction_count())))
    }

    /// The TGSI that directly follows a NIR dump of the same stage.
    pub(super) fn mesas_tgsi(&self) -> Option<Dump<'a>> {
        let next = &self.file.document.dumps().get(self.index + 1)?.region;
        let stage = nir_tgsi::stage_name(self.nir()?.shader().stage?);
        let fits = next.language == Language::Tgsi && next.stage.as_deref() == stage;
        fits.then(|| self.file.dump(self.index + 1))
    }

    /// The previews that make sense for this dump, passes aside.
    pub fn preview_kinds(&self) -> Vec<PreviewKind> {
        use PreviewKind::*;
        if !self.is_nir() {
            let is_alone = self.file.regions().all(|region| region.language == Language::Tgsi);
            let optimized = is_alone.then_some(Tgsi { optimize: Some(true) });
            let of_the_translation = [Slice, Lanes(Default::default()), Cfg, Stats];
            return [Nir].into_iter().chain(optimized).chain(of_the_translation).collect();
        }
        let has_previous = self.neighbour(Direction::Previous).is_some();
        let has_passes = has_previous || self.neighbour(Direction::Next).is_some();
        let has_pair = has_previous
            || self.region().pass.is_none() && self.file.regions().len() > 1 && {
                let view = self.file.log();
                view.log().pair(&view.log().dumps[self.index]).is_some()
            };
        let kinds = [
            (Registers, self.nir().is_some_and(|nir| !nir.is_ready_to_emit())),
            (Tgsi { optimize: None }, true),
            (Tgsi { optimize: Some(true) }, true),
            (CompareTgsi, self.mesas_tgsi().is_some()),
            (Pipeline, !self.file.settings.pipeline.passes.is_empty()),
            (Diff { against: None }, has_pair),
            (Bisect { shader: None, good: None }, has_passes),
            (Reduce, has_passes),
            (History, has_passes),
            (Slice, true),
            (Lanes(Default::default()), true),
            (Cfg, true),
            (Stats, true),
            (Export { form: ExportForm::C, pass: None }, true),
            (Export { form: ExportForm::Gtest, pass: None }, true),
        ];
        kinds.into_iter().filter_map(|(kind, applies)| applies.then_some(kind)).collect()
    }
}
