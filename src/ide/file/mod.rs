//! One version of a text with its settings, and what concerns more than one of its dumps.

mod cache;
mod export;
mod graph;
mod grouping;
mod heritage;
mod lanes;
mod lenses;
mod outline;
mod pipeline;
mod preview;
mod slice;
mod subject;
mod target;
mod transform;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use ropey::Rope;

pub use preview::Preview;
pub use target::{Assumptions, Choice};

use self::cache::{Cache, View};
use crate::tgsi::{TgsiView, Translation};
use crate::{Direction, Features, LogView, NirView, is_faded};
use nir_analysis::divergence::STALE_MARKS;
use nir_debug::Log;
use nir_ir::diagnostic::{Diagnostic, Span};
use nir_ir::{Origin, Surroundings};
use nir_settings::Settings;
use nir_text::document::Document;
use nir_text::log::{Language, Region};

/// A shorter dump is not worth a second thread.
const PARALLEL_BYTES: usize = 128 << 10;

/// A clone is a cheap snapshot. Snapshots share what is known of the dumps that they have in common.
#[derive(Clone, Debug)]
pub struct File {
    document: Document,
    settings: Arc<Settings>,
    cache: Arc<Cache>,
    heritage: heritage::Heritage,
    shader_numbers: Arc<OnceLock<Vec<usize>>>,
    log: Arc<OnceLock<Arc<LogView>>>,
}

impl File {
    /// Finds the dumps, and reads none of them yet.
    pub fn new(text: &str, settings: Settings) -> Self {
        let mut document = Document::new(text);
        document.set_release(settings.mesa.release);
        Self {
            document,
            settings: Arc::new(settings),
            cache: Arc::default(),
            heritage: Default::default(),
            shader_numbers: Arc::default(),
            log: Arc::default(),
        }
    }

    /// Replaces `span` with `text`. Earlier snapshots stay as they are.
    pub fn edit(&mut self, span: Span, text: &str) {
        let (start, clues) = (span.start, self.grouping_clues(span.clone()));
        self.edit_document(span, text);
        self.log = Arc::default();
        if clues.is_none() || clues != self.grouping_clues(start..start + text.len()) {
            self.shader_numbers = Arc::default();
        }
        self.document.dump_at(start).into_iter().for_each(|index| self.cache.note_use(index));
    }

    /// The whole text, with all that surrounds the dumps.
    pub fn text(&self) -> &Rope {
        self.document.rope()
    }

    /// The settings that all its dumps are analysed with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Dumps are analysed again when next asked for, but not read again.
    pub fn set_settings(&mut self, settings: Settings) {
        self.document.set_release(settings.mesa.release);
        if (&settings.divergence, &settings.mesa)
            != (&self.settings.divergence, &self.settings.mesa)
        {
            self.heritage = Default::default();
        }
        if settings.mesa.release != self.settings.mesa.release {
            self.log = Arc::default();
        }
        self.settings = Arc::new(settings);
    }

    /// For a dump that was taken from a log: what that tells of it.
    pub fn set_surroundings(&mut self, around: Surroundings) {
        self.document.set_surroundings(around);
        (self.heritage, self.log) = Default::default();
    }

    /// The text as a log. This reads no dump.
    pub fn log(&self) -> Arc<LogView> {
        let index = || {
            let (store, release) = (Arc::new(self.text().clone()), self.settings.mesa.release);
            Arc::new(LogView::new(Log::new(self.regions().cloned(), store, release)))
        };
        self.log.get_or_init(index).clone()
    }

    /// Where every dump is. This reads none of them.
    pub fn regions(&self) -> impl ExactSizeIterator<Item = &Region> + Clone {
        self.document.dumps().iter().map(|dump| &dump.region)
    }

    fn dump(&self, index: usize) -> Dump<'_> {
        Dump { file: self, index, view: Default::default() }
    }

    fn used(&self, index: usize) -> Dump<'_> {
        self.cache.note_use(index);
        self.dump(index)
    }

    /// The dump that holds `offset`, which now counts as recently used.
    pub fn dump_at(&self, offset: usize) -> Option<Dump<'_>> {
        self.document.dump_at(offset).map(|index| self.used(index))
    }

    /// Whether the hover, the definition and the references at `offset` take a short, bounded time.
    pub fn is_quick_lookup(&self, offset: usize) -> bool {
        self.document.dump_at(offset).is_some_and(|index| {
            let offset = offset - self.document.dumps()[index].region.span.start;
            let view = self.cache.finished_view(self, index);
            matches!(view, Some(View::Nir(view)) if view.is_quick_lookup(offset))
        })
    }

    /// The NIR dump whose title is at `offset`, else that at or before it, else the first after it.
    pub fn nearest_nir(&self, offset: usize) -> Option<Dump<'_>> {
        self.nearest(Language::Nir, offset)
    }

    fn nearest(&self, language: Language, offset: usize) -> Option<Dump<'_>> {
        let dumps = self.document.dumps();
        let after = dumps.partition_point(|dump| dump.region.span.start <= offset);
        let line = self.text().line(self.text().byte_to_line(offset.min(self.text().len_bytes())));
        let is_title = |title: &str| {
            self.document.dump_at(offset).is_none() && line.to_string().contains(title)
        };
        let titled =
            dumps.get(after).and_then(|next| next.region.title.as_deref()).is_some_and(is_title);
        let after = after + usize::from(titled);
        let mut nearest_first = (0..after).rev().chain(after..dumps.len());
        nearest_first
            .find(|&index| dumps[index].region.language == language)
            .map(|it| self.used(it))
    }

    /// The dumps that requests about the whole text are answered from, in order. In a large log
    /// they are those most recently used, up to the caps in [`limits`](nir_ir::limits).
    pub fn covered(&self) -> impl DoubleEndedIterator<Item = Dump<'_>> {
        self.cache.covered(&self.document).into_iter().map(|index| self.dump(index))
    }

    /// The dumps that `span` touches. If they exceed the caps, those of them that are covered.
    pub fn dumps_in(&self, span: Span) -> Vec<Dump<'_>> {
        let touched = self.document.dumps_touched_by(&span);
        if cache::within_caps(&self.document, touched.clone()).count() == touched.len() {
            return touched.map(|index| self.used(index)).collect();
        }
        self.covered().filter(|dump| touched.contains(&dump.index)).collect()
    }

    /// Whether a dump has been used that the last [`diagnostics`](Self::diagnostics) did not give in full.
    pub fn take_coverage_change(&self) -> bool {
        self.cache.take_coverage_change()
    }

    /// The diagnostics of the covered dumps, placed in the file. What is known of other dumps is
    /// freed. All are sent again after each edit, so a large log has faded
    /// values only in the dumps that were used.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let covered = self.cache.keep_only_covered(&self.document);
        let of_dump = |(index, is_in_full): (usize, bool)| {
            let dump = self.dump(index);
            dump.analyse_in_pool();
            // Dead values are normal between passes, and so are marks that Mesa did not renew.
            let is_between_passes = dump.region().pass.is_some();
            let is_normal = |found: &Diagnostic| {
                let is_stale = || dump.nir().is_some_and(|nir| nir.has_stale_marks());
                is_faded(found) || found.code == STALE_MARKS && is_stale()
            };
            dump.features()
                .diagnostics()
                .iter()
                .filter(|found| is_in_full || !is_faded(found))
                .filter(|found| !(is_between_passes && is_normal(found)))
                .map(|found| dump.place(found.clone()))
                .collect::<Vec<_>>()
        };
        covered.into_iter().flat_map(of_dump).collect()
    }
}

/// One dump of a [`File`].
#[derive(Debug)]
pub struct Dump<'a> {
    file: &'a File,
    index: usize,
    view: std::cell::OnceCell<View>,
}

impl<'a> Dump<'a> {
    /// Its place in the file, and what the log says of it.
    pub fn region(&self) -> &'a Region {
        &self.file.document.dumps()[self.index].region
    }

    /// From 1.
    pub fn number(&self) -> usize {
        self.index + 1
    }

    /// Its offset in the file.
    pub fn start(&self) -> usize {
        self.region().span.start
    }

    /// Moves a span of the dump's own text to its place in the file.
    pub fn in_file(&self, span: Span) -> Span {
        self.start() + span.start..self.start() + span.end
    }

    /// Moves a diagnostic of the dump's own text to its place in the file.
    pub(crate) fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
        Diagnostic { span: self.in_file(diagnostic.span.clone()), ..diagnostic }
    }

    /// The part of a span of the file that lies in the dump, as a span of its own text.
    pub fn within(&self, span: Span) -> Span {
        let Range { start, end } = self.region().span;
        span.start.clamp(start, end) - start..span.end.clamp(start, end) - start
    }

    /// The line of the file on which a line of the dump starts. A mailer may have wrapped some.
    pub fn file_line(&self, line: u32) -> u32 {
        let Some(nir) = self.nir() else { return self.region().line as u32 + line };
        let offset = nir.reading().map.line(Origin::at_line(line)).start;
        self.file.text().byte_to_line(self.start() + offset) as u32
    }

    fn view(&self) -> &View {
        self.view.get_or_init(|| self.file.cache.view(self.file, self.index))
    }

    /// Nothing waits for a busy pool: each analysis is run by the thread that first gets to it.
    fn analyse_in_pool(&self) {
        if let View::Nir(view) = self.view()
            && self.region().span.len() >= PARALLEL_BYTES
            && !view.has_divergence()
        {
            let view = view.clone();
            // The thread that needs the result then meets the panic too, and reports it.
            rayon::spawn(move || _ = catch_unwind(AssertUnwindSafe(|| view.analyse_ahead())));
        }
    }

    /// Reads and analyses the dump, unless that was done before.
    pub fn features(&self) -> &dyn Features {
        match self.view() {
            View::Nir(view) => &**view,
            View::Tgsi(view) => &**view,
        }
    }

    fn nir(&self) -> Option<&NirView> {
        if let View::Nir(view) = self.view() { Some(view) } else { None }
    }

    fn tgsi_view(&self) -> Option<&TgsiView> {
        if let View::Tgsi(view) = self.view() { Some(view) } else { None }
    }

    /// That of a TGSI dump which has one.
    fn translation(&self) -> Option<&Translation> {
        self.tgsi_view()?.translation().ok()
    }

    /// The line of the file that a line of the dump's NIR, or of its translation, stands for.
    fn source_line(&self, origin: Origin) -> Option<u32> {
        let origin = self.translation().map_or(origin, |own| own.sources.origin(origin));
        Some(self.file_line(origin.line()?))
    }

    /// The same shader's next or previous NIR dump.
    pub fn neighbour(&self, direction: Direction) -> Option<Dump<'a>> {
        let is_same = |&index: &usize| {
            let shaders = self.file.shader_numbers();
            shaders[index] == shaders[self.index]
                && self.file.dump(index).region().language == Language::Nir
        };
        let found = match direction {
            Direction::Previous => (0..self.index).rfind(is_same),
            Direction::Next => (self.index + 1..self.file.regions().len()).find(is_same),
        };
        found.map(|index| self.file.dump(index))
    }
}
