//! The features for one NIR dump.

mod completion;
mod dead;
mod fixes;
mod flow;
mod hints;
mod hover;
mod indices;
mod lowering;
mod nesting;
mod opcode;
mod removal;
mod rename;
mod renew;
mod signature;
mod tokens;
mod translation;
mod value;

#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

pub use dead::is_faded;

use super::amd::AmdView;
use super::{
    Access, Action, Completion, Features, Fold, Hint, Hover, Reference, Signature, Symbol,
    TextEdit, Token, counted, lock,
};
use nir_analysis::divergence::{Fit, Freshness};
use nir_analysis::loops::{self, LoopInfo};
use nir_analysis::{Divergence, Validation};
use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::{Diagnostic, Span};
use nir_ir::{Basis, Body, DefId, LoopId, Origin, Problem, Release, Shader, Stage};
use nir_passes::{Failure, Runner, pipeline};
use nir_settings::Settings;
use nir_text::edit;
use nir_text::log::Region;
use nir_text::print::Line;
use nir_text::read::{self, Entity, Reading, SourceMap, TokenKind};

/// One version of a dump under one set of settings. Each analysis runs once, when first needed.
#[derive(Debug)]
pub struct NirView {
    /// `None` if masking left it as it is, so that the source map has it.
    unmasked: Option<String>,
    reading: Reading,
    settings: Arc<Settings>,
    /// What the marks gave away before the dump was edited.
    inherited_fit: Option<Fit>,
    lasting: Lasting,
    derived: Derived,
}

/// The analyses that the next version [renews](NirView::after).
#[derive(Clone, Debug, Default)]
struct Lasting {
    validation: OnceLock<Validation>,
    divergence: OnceLock<Divergence>,
    dead: OnceLock<dead::Dead>,
}

/// What each version works out for itself.
#[derive(Debug, Default)]
struct Derived {
    divergence_problems: OnceLock<Vec<Problem>>,
    problems: OnceLock<Vec<Diagnostic>>,
    diagnostics: OnceLock<Vec<Diagnostic>>,
    amd: OnceLock<AmdView>,
    /// By function, those that were asked for.
    loops: Mutex<FxHashMap<(usize, LoopId), LoopInfo>>,
    is_ready_to_emit: OnceLock<bool>,
    /// As Mesa would make it, and optimized.
    tgsi: [Arc<translation::Outcome>; 2],
}

impl NirView {
    /// Reads the text of a region, with its prefixes.
    pub fn read(text: &str, region: &Region, settings: &Settings) -> Self {
        let reading = read::read_dump(text, region, settings.mesa.release, None);
        Self::new(text.to_owned(), reading, Arc::new(settings.clone()), None)
    }

    pub(super) fn new(
        text: String,
        reading: Reading,
        settings: Arc<Settings>,
        inherited_fit: Option<Fit>,
    ) -> Self {
        let (lasting, derived) = Default::default();
        let unmasked = (text != reading.map.text()).then_some(text);
        let mut view = Self { unmasked, reading, settings, inherited_fit, lasting, derived };
        if let Some(release) = view.release_by_marks() {
            let provenance = &mut view.reading.shader.provenance;
            (provenance.release, provenance.basis) = (release, Basis::Marks);
        }
        view
    }

    /// Another release, if the marks speak against the one that the dump was read with.
    fn release_by_marks(&self) -> Option<Release> {
        let shader = self.shader();
        let first_def = |body: &Body| body.instrs().find_map(|id| body[id].def);
        let has_marks = shader.bodies().filter_map(first_def).any(|def| def.mark.is_some());
        (shader.provenance.basis == Basis::Newest && has_marks)
            .then(|| self.fit())??
            .other_release(shader)
    }

    /// The text with its prefixes.
    pub fn text(&self) -> &str {
        self.unmasked.as_deref().unwrap_or(self.reading.map.text())
    }

    /// The shader together with its source map.
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// It may be invalid or partial. Passes take it only if it has no [obstacles](Self::obstacles).
    pub fn shader(&self) -> &Shader {
        &self.reading.shader
    }

    /// Under the settings, or else what the driver's traces and the unedited dump's marks say.
    pub fn divergence(&self) -> &Divergence {
        let (shader, settings) = (self.shader(), &self.settings.divergence);
        self.lasting.divergence.get_or_init(|| match &self.inherited_fit {
            Some(fit) => Divergence::after_edit(shader, settings, fit),
            None => Divergence::new(shader, settings),
        })
    }

    /// Whether its release leaves marks as they were when later passes run.
    pub(super) fn has_stale_marks(&self) -> bool {
        self.divergence().freshness == Freshness::Stale
    }

    pub(super) fn fit(&self) -> Option<Fit> {
        self.inherited_fit.clone().or_else(|| self.divergence().fit())
    }

    /// The argument layout for the settings' AMD target.
    pub fn amd(&self) -> &AmdView {
        self.derived.amd.get_or_init(|| AmdView::new(self.shader(), &self.settings.amd))
    }

    /// What the reader, the validator and divergence have to say, in order. Editors also get a hint
    /// on each dead value.
    pub fn problems(&self) -> &[Diagnostic] {
        self.derived.problems.get_or_init(|| {
            let mut problems = self.validation().problems();
            if problems.is_empty() && !self.reading.diagnostics.iter().any(Diagnostic::is_error) {
                let options = &self.divergence().assumption.options;
                problems = nir_debug::mark_problems(self.shader(), options, &Cancel::default());
            }
            problems.extend_from_slice(self.divergence_problems());
            self.reading.report(problems)
        })
    }

    fn divergence_problems(&self) -> &[Problem] {
        self.derived.divergence_problems.get_or_init(|| self.divergence().problems(self.shader()))
    }

    fn validation(&self) -> &Validation {
        self.lasting.validation.get_or_init(|| Validation::new(self.shader()))
    }

    fn dead(&self) -> &dead::Dead {
        self.lasting.dead.get_or_init(|| dead::Dead::new(self.shader()))
    }

    /// Whether [`analyse_ahead`](Self::analyse_ahead) would find its largest part done.
    pub(super) fn has_divergence(&self) -> bool {
        self.lasting.divergence.get().is_some()
    }

    /// Runs the analyses that diagnostics need after validation, so that a second core can.
    pub(super) fn analyse_ahead(&self) {
        self.divergence_problems();
        self.dead();
    }

    /// What keeps passes from running. Near elided lines [`problems`](Self::problems) excuses what
    /// the validator finds, but a pass cannot.
    pub fn obstacles(&self) -> Vec<Diagnostic> {
        let errors: Vec<_> = self.problems().iter().filter(|it| it.is_error()).cloned().collect();
        if !errors.is_empty() {
            return errors;
        }
        let excused = self.validation().problems().into_iter().map(|it| self.reading.place(it));
        excused.filter(Diagnostic::is_error).collect()
    }

    /// The valid shader after `passes`, with marks on new values if it has any. `None` if they made no
    /// progress.
    pub(crate) fn transformed(
        &self,
        cancel: &Cancel,
        passes: impl FnOnce(&mut Shader, &mut Runner) -> Result<bool, Failure>,
    ) -> Result<Option<Shader>, Failure> {
        let mut shader = self.shader().clone();
        if !passes(&mut shader, &mut Runner::new(&self.settings, cancel))? {
            return Ok(None);
        }
        self.complete_marks(&mut shader);
        Ok(Some(shader))
    }

    /// The dump after a change to a clone of its shader. Untouched lines are as they were written.
    pub fn reprinted(&self, after: &Shader) -> Vec<Line> {
        edit::reprint(self.text(), &self.reading, after)
    }

    /// A warning, if any change would rewrite all of the dump in another syntax.
    pub fn conversion(&self) -> Option<String> {
        let release = edit::conversion(self.text(), &self.reading)?;
        Some(format!("converts the dump to the syntax of Mesa {release}"))
    }

    /// Marks what passes added to a clone of the shader, if the dump has marks.
    pub fn complete_marks(&self, shader: &mut Shader) {
        if let Some(fit) = self.fit() {
            Divergence::after_edit(shader, &self.settings.divergence, &fit)
                .write_missing_marks(shader);
        }
    }

    pub(super) fn may_have_tgsi(&self) -> bool {
        self.shader().stage.is_some_and(|stage| stage <= Stage::Compute)
    }

    pub(super) fn is_ready_to_emit(&self) -> bool {
        *self.derived.is_ready_to_emit.get_or_init(|| pipeline::is_ready_to_emit(self.shader()))
    }

    pub(super) fn instruction_count(&self) -> usize {
        nir_debug::instruction_count(self.shader())
    }

    /// The value that is named at `offset` or else defined on its line, with its function.
    pub(super) fn value_at(&self, offset: usize) -> Option<(usize, DefId)> {
        match (self.map().symbol_at(offset), self.map().entity(self.map().origin_at(offset))) {
            (Some((_, read::Symbol::Value { function, def })), _) => Some((function, def)),
            (_, Entity::Instr { function, def, .. }) => Some((function, def?)),
            _ => None,
        }
    }

    /// Whether `offset` names a value with few uses, in a shader that is analysed. The names in a
    /// deref's comment are found through all that derives from it, so derefs do not count.
    pub(super) fn is_quick_lookup(&self, offset: usize) -> bool {
        const FEW_USES: usize = 256;
        let Some((_, read::Symbol::Value { function, def })) = self.map().symbol_at(offset) else {
            return false;
        };
        let (body, uses) = (self.body(function), self.body(function).uses(def));
        self.has_divergence()
            && uses.len() <= FEW_USES
            && uses.iter().filter_map(|at| at.instr()).all(|user| body[user].as_deref().is_none())
    }

    fn loop_info(&self, function: usize, id: LoopId) -> LoopInfo {
        let mut known = lock(&self.derived.loops);
        if !known.contains_key(&(function, id)) {
            let nest = loops::analyze_nest(self.body(function), id);
            known.extend(nest.into_iter().map(|info| ((function, info.id), info)));
        }
        known[&(function, id)].clone()
    }

    /// A line's code on one line of bounded length, without padding.
    fn excerpt(&self, line: Origin) -> String {
        const LONGEST: usize = 400;
        let words = self.slice(self.map().content(line)).split_whitespace();
        let mut characters = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
        let mut text: String = characters.by_ref().take(LONGEST).collect();
        text.extend(characters.next().map(|_| '…'));
        text
    }

    fn map(&self) -> &SourceMap {
        &self.reading.map
    }

    /// For a function that the source map has named.
    fn body(&self, function: usize) -> &Body {
        let body = self.shader().functions[function].body.as_ref();
        body.expect("what is in a function is in its body")
    }

    fn slice(&self, span: Span) -> &str {
        &self.map().text()[span]
    }

    fn token(&self, origin: Origin, kind: TokenKind) -> Option<Span> {
        self.map().tokens(origin).find(|token| token.kind == kind).map(|token| token.span)
    }

    /// The lines that `span` touches.
    fn lines_in(&self, span: Span) -> impl DoubleEndedIterator<Item = Origin> + use<> {
        let line = |offset| self.map().origin_at(offset).line();
        let ends = line(span.start).zip(line(span.end));
        ends.into_iter().flat_map(|(first, last)| first..=last).map(Origin::at_line)
    }
}

impl Features for NirView {
    fn diagnostics(&self) -> &[Diagnostic] {
        self.derived.diagnostics.get_or_init(|| [self.problems(), &dead::values(self)].concat())
    }

    fn hints(&self, span: Span) -> Vec<Hint> {
        self.lines_in(span).flat_map(|line| hints::on_line(self, line)).collect()
    }

    fn hover(&self, offset: usize) -> Option<Hover> {
        hover::at(self, offset)
    }

    fn definitions(&self, offset: usize) -> Vec<Span> {
        if let Some((_, read::Symbol::Value { function, def })) = self.map().symbol_at(offset) {
            // A constant can have thousands of uses, and this needs none of them.
            let line = self.body(function)[def].origin;
            let name = |token| {
                let symbol = self.map().symbol(line, &token);
                (symbol == Some(read::Symbol::Value { function, def })).then_some(token.span)
            };
            let mut names = self.map().tokens(line).filter(|token| token.kind == TokenKind::Def);
            if let Some(span) = names.find_map(name) {
                return vec![span];
            }
        }
        let found = self.references(offset).into_iter();
        found.filter(|found| found.access != Access::Read).map(|found| found.span).collect()
    }

    fn references(&self, offset: usize) -> Vec<Reference> {
        let Some((_, symbol)) = self.map().symbol_at(offset) else { return Vec::new() };
        let reference = |read::Occurrence { span, is_definition }| {
            let access = match self.map().token_at(span.start) {
                _ if is_definition => Access::Declare,
                Some(token) if token.kind == TokenKind::WrittenRegister => Access::Write,
                _ => Access::Read,
            };
            Reference { span, access }
        };
        self.reading.occurrences(symbol).into_iter().map(reference).collect()
    }

    fn rename(&self, offset: usize, new_name: &str) -> Result<Vec<TextEdit>, String> {
        rename::edits(self, offset, new_name.trim())
    }

    fn symbols(&self) -> Vec<Symbol> {
        nesting::symbols(self)
    }

    fn folds(&self) -> Vec<Fold> {
        nesting::folds(self)
    }

    fn selection(&self, offset: usize) -> Vec<Span> {
        nesting::selection(self, offset)
    }

    fn tokens(&self, span: Span) -> Vec<Token> {
        self.lines_in(span).flat_map(|line| tokens::on_line(self, line)).collect()
    }

    fn completions(&self, offset: usize) -> Vec<Completion> {
        completion::at(self, offset)
    }

    fn signature(&self, offset: usize) -> Option<Signature> {
        signature::at(self, offset)
    }

    fn format(&self) -> Vec<TextEdit> {
        edit::format(self.text(), &self.reading)
    }

    fn actions(&self, span: Span) -> Vec<Action> {
        fixes::within(self, span)
    }

    fn summary(&self) -> String {
        let blocks = self.shader().bodies().map(|body| body.blocks().count()).sum::<usize>();
        let instructions = counted(self.instruction_count(), "instruction");
        format!("{instructions} · {}", counted(blocks, "block"))
    }
}
