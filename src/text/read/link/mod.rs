//! Builds the IR from statements in one pass: nests control flow and looks up names.

mod chain;
mod flow;
mod gaps;
mod instruction;
mod legacy;
mod outline;
mod resume;
mod values;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

pub(super) use self::resume::relink;

use self::flow::Flow;
use self::outline::Outline;
use self::values::Pending;
use super::map::{Bindings, Entity, Scope, SourceMap};
use super::numbered::Numbered;
use super::statement::{Action, LineSpan, Meaning, Operation, placed};
use super::token::LineKind;
use crate::releases::{Releases, until};
use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_ir::{
    Body, DefId, Function, InstrKind, Jump, Origin, Shader, Stage, VarId, VarMode, Variable, limits,
};

/// What linking gives besides the source map's tables.
#[derive(Default)]
pub(super) struct Linked {
    pub(super) shader: Shader,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) releases: Releases,
    /// The text has a header, and no sign that lines are missing.
    pub(super) is_whole: bool,
    /// Braces or block headers did not fit, so the control flow is a guess.
    pub(super) is_misnested: bool,
    /// A line that was not understood may have been a def, a jump or a brace.
    pub(super) has_lost_line: bool,
    /// A value, a register or a block is named that the text does not define.
    pub(super) has_undefined: bool,
}

/// The state that all functions of a dump share.
struct Linker<'a> {
    map: &'a SourceMap,
    out: Linked,
    bindings: Bindings,
    suggestions: FxHashMap<(SmolStr, bool), Option<&'static str>>,

    /// The line being linked.
    line: usize,
}

/// The state of one `impl`.
struct BodyLinker<'a, 'b> {
    dump: &'b mut Linker<'a>,
    outline: &'b Outline,
    function: usize,
    body: Body,
    scope: Scope,
    flow: Flow,
    pending: FxHashMap<DefId, Pending>,
    /// The next number for a value that the text has no name for.
    spare_number: u32,
    /// The position of each parameter that has a name, as in 18.0 and 18.1.
    params: FxHashMap<VarId, i64>,
}

/// Fills in the bindings of `map`.
pub(super) fn link(map: &mut SourceMap, releases: Releases, has_lost_line: bool) -> Linked {
    let outlines = Outline::of_functions(&map.statements);
    let out = Linked::surveyed(map, &outlines, releases, has_lost_line);
    let entities = vec![Entity::None; map.statements.len()];
    let mut linker = Linker::new(map, out, Bindings { entities, ..Bindings::default() });
    let mut next = 0;
    for outline in &outlines {
        linker.declarations(next..outline.lines.start);
        if linker.function_body(outline).is_none() {
            return Linked::refused(linker.out.diagnostics.pop());
        }
        next = outline.lines.end;
    }
    linker.declarations(next..map.statements.len());
    let Linker { out, bindings, .. } = linker;
    map.bindings = bindings;
    out
}

/// Whether a `continue` stands in a text that has no continue construct, which 26.1 forbids.
fn has_bare_continue(map: &SourceMap) -> bool {
    let meanings = || map.statements.iter().map(|statement| &statement.meaning);
    let continues = |meaning: &Meaning| {
        let Meaning::Instruction(Operation { action, .. }) = meaning else { return false };
        matches!(action, Action::Plain(InstrKind::Jump(Jump::Continue)))
    };
    meanings().any(continues) && !meanings().any(|meaning| matches!(meaning, Meaning::Continue))
}

impl Linked {
    /// An empty shader in place of one that is past a limit.
    pub(super) fn refused(reason: Option<Diagnostic>) -> Self {
        let mut shader = Shader::new(None);
        shader.provenance.is_excerpt = true;
        let diagnostics = reason.into_iter().collect();
        Self { shader, diagnostics, is_misnested: true, has_lost_line: true, ..Self::default() }
    }

    /// What is known before any line is linked.
    fn surveyed(
        map: &SourceMap,
        outlines: &[Outline],
        mut releases: Releases,
        mut has_lost_line: bool,
    ) -> Self {
        let mut has_header = false;
        let mut is_elided = !map.gaps.is_empty();
        for statement in &map.statements {
            is_elided |= statement.is_elided;
            has_lost_line |= statement.is_lost();
            has_header |= statement.kind == LineKind::HeaderField
                && matches!(&statement.meaning, Meaning::Field(field) if field.name == "shader");
        }
        let is_complete = !is_elided && outlines.last().is_some_and(|last| !last.is_cut);
        if has_header && is_complete && has_bare_continue(map) {
            releases.narrow(until(26, 0));
        }
        let has_all_impls = outlines.iter().all(|outline| outline.has_impl);
        let mut shader = Shader::new(None);
        shader.provenance.is_excerpt = !is_complete || !has_header && !has_all_impls;
        let is_whole = has_header && is_complete;
        Self { shader, releases, is_whole, has_lost_line, ..Self::default() }
    }
}

impl<'a> Linker<'a> {
    fn new(map: &'a SourceMap, out: Linked, bindings: Bindings) -> Self {
        Self { map, out, bindings, suggestions: FxHashMap::default(), line: 0 }
    }

    fn origin(&self) -> Origin {
        Origin::at_line(self.line as u32)
    }

    fn span(&self, part: &LineSpan) -> Span {
        placed(self.map.starts[self.line], part)
    }

    fn text(&self, part: &LineSpan) -> &'a str {
        &self.map.text[self.span(part)]
    }

    /// An error in a whole dump. In an excerpt, the missing lines may explain it.
    fn report(&mut self, code: &'static str, span: Span, message: impl Into<String>) {
        if self.out.is_whole {
            self.out.diagnostics.push(Diagnostic::error(code, span, message));
        }
    }

    fn report_line(&mut self, code: &'static str, message: impl Into<String>) {
        self.report(code, self.map.content(self.origin()), message);
    }

    /// A diagnostic on the whole line, also in an excerpt.
    fn remark(&mut self, severity: Severity, code: &'static str, message: &str) {
        let span = self.map.content(self.origin());
        self.out.diagnostics.push(Diagnostic::new(severity, code, span, message));
    }

    /// Links the lines outside functions.
    fn declarations(&mut self, lines: Range<usize>) {
        for line in lines {
            self.line = line;
            match &self.map.statements[line].meaning {
                Meaning::Field(field) if field.name == "shader" => {
                    self.out.shader.stage = field.value.as_deref().and_then(Stage::from_name);
                    if self.out.shader.stage.is_none() {
                        self.remark(Severity::Hint, "unknown-stage", "this stage is not known");
                    }
                }
                Meaning::Field(field) => {
                    let field = nir_ir::HeaderField { origin: self.origin(), ..(**field).clone() };
                    self.out.shader.header.fields.push(field);
                }
                Meaning::Variable(variable) => {
                    let id = self.declare(variable, VarMode::ShaderTemp);
                    self.out.shader.globals.push(id);
                }
                Meaning::Function(function) => _ = self.add_function(Function::clone(function)),
                _ => {}
            }
        }
    }

    /// A temporary has no mode word, so it gets `temporary`.
    fn declare(&mut self, variable: &Variable, temporary: VarMode) -> VarId {
        let mode = if variable.mode.is_temp() { temporary } else { variable.mode.clone() };
        let id = self.add_variable(Variable { mode, ..variable.clone() });
        self.bindings.entities[self.line] = Entity::Variable(id);
        id
    }

    fn add_variable(&mut self, variable: Variable) -> VarId {
        let name = variable.name.clone();
        let id = self.out.shader.variables.push(Variable { origin: self.origin(), ..variable });
        self.bindings.variables.insert(name, id);
        id
    }

    fn add_function(&mut self, function: Function) -> usize {
        let index = self.out.shader.functions.len();
        self.bindings.functions.insert(function.name.clone(), index);
        self.bindings.scopes.push(Scope::default());
        self.out.shader.functions.push(Function { origin: self.origin(), ..function });
        self.bindings.entities[self.line] = Entity::Function(index);
        index
    }

    /// Gives `None` if the body is past a limit; the last diagnostic then says so.
    fn function_body(&mut self, outline: &Outline) -> Option<()> {
        self.line = outline.lines.start;
        let function = self.owner(outline);
        let mut body = Body::new();
        body.origin = if outline.has_impl { self.origin() } else { Origin::NONE };
        let lines = &self.map.statements[outline.lines.clone()];
        body.reserve(lines.iter().filter(|own| own.kind == LineKind::Instruction).count());
        let values = Numbered::new(lines.len(), outline.spare_number);
        let scope = Scope { lines: outline.lines.clone(), values, ..Scope::default() };
        let mut linker = BodyLinker::new(self, outline, function, body, scope);
        for line in outline.lines.clone() {
            linker.statement(line)?;
        }
        linker.finish_flow();
        linker.finish_values();
        let BodyLinker { body, scope, .. } = linker;
        self.out.shader.functions[function].body = Some(body);
        self.bindings.scopes[function] = scope;
        Some(())
    }

    /// The function that a body belongs to: the one declared for it, or a new one.
    fn owner(&mut self, outline: &Outline) -> usize {
        let functions = &self.out.shader.functions;
        let name = match &self.map.statements[self.line].meaning {
            Meaning::Impl(name) => name.clone(),
            _ => functions.last().map_or(SmolStr::new_static("main"), |last| last.name.clone()),
        };
        let named = self.bindings.functions.get(&name).copied();
        let declared = named.filter(|&index| functions[index].body.is_none());
        if !outline.has_impl && !self.out.has_lost_line {
            self.report_line("nesting", format!("expected `impl {name} {{` before this"));
        }
        let index =
            declared.unwrap_or_else(|| self.add_function(Function { name, ..Function::default() }));
        self.bindings.entities[self.line] =
            if outline.has_impl { Entity::Function(index) } else { Entity::None };
        index
    }
}

impl<'a, 'b> BodyLinker<'a, 'b> {
    fn new(
        dump: &'b mut Linker<'a>,
        outline: &'b Outline,
        function: usize,
        body: Body,
        scope: Scope,
    ) -> Self {
        let (flow, spare_number) = (Flow::new(&body), outline.spare_number);
        let (pending, params) = Default::default();
        Self { dump, outline, function, body, scope, flow, pending, spare_number, params }
    }

    fn statement(&mut self, line: usize) -> Option<()> {
        self.dump.line = line;
        let statement = &self.dump.map.statements[line];
        self.note_gap();
        match &statement.meaning {
            Meaning::Instruction(_) | Meaning::ParallelCopy(_) => {
                for operation in statement.operations() {
                    self.operation(operation);
                }
            }
            Meaning::Variable(variable) => {
                let id = self.dump.declare(variable, VarMode::FunctionTemp);
                self.body.locals.push(id);
            }
            &Meaning::Register(number, decl) => self.declare_register(number, decl),
            Meaning::Preamble(name) => self.body.preamble = Some(name.clone()),
            &Meaning::Block { number, mark, .. } => self.block_header(number, mark),
            Meaning::If { condition, hint } => self.open_if(condition.as_ref(), hint.clone()),
            Meaning::Loop { mark, hint } => self.open_loop(*mark, hint.clone()),
            Meaning::Else => self.enter_else(),
            Meaning::Continue => self.enter_continue(),
            Meaning::End => self.close(),
            Meaning::Field(_) => {
                self.dump.report_line("syntax", "a header field cannot stand in a function")
            }
            Meaning::Impl(_) => self.declare_params(),
            Meaning::Nothing | Meaning::Function(_) => {}
        }
        if self.flow.depth() <= limits::NESTING {
            return Some(());
        }
        let message =
            format!("control flow is nested more deeply than the limit of {}", limits::NESTING);
        self.dump.remark(Severity::Error, "limit", &message);
        None
    }
}
