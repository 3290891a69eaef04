//! Nests the flat lines of control flow.
//!
//! In structured code a block header follows a brace, so two headers in a row show where a line
//! with a brace was lost. The count of braces tells which kind it was. Putting it back there costs
//! one diagnostic, and the rest of the function reads as before.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::BodyLinker;
use crate::read::map::Entity;
use crate::read::statement::{Meaning, Operand};
use crate::read::token::TokenKind;
use nir_ir::diagnostic::Severity;
use nir_ir::{BlockId, Body, Cursor, IfId, InstrId, InstrKind, Jump, LoopId, Mark};

/// Each search for a lost opening line reads ahead, so their number is bounded.
const MOST_SEARCHES: usize = 8;

#[derive(Clone, Copy)]
enum Construct {
    Then(IfId),
    Else(IfId),
    Loop(LoopId),
}

/// An instruction that names blocks, which may be yet to come.
pub(super) struct Reference {
    pub(super) instr: InstrId,
    pub(super) line: usize,
    pub(super) blocks: SmallVec<[u32; 4]>,
}

pub(super) struct Flow {
    pub(super) block: BlockId,
    /// The block has neither a header nor an instruction yet.
    pub(super) is_fresh: bool,
    /// The function's last brace has passed.
    pub(super) is_closed: bool,
    open: Vec<Construct>,
    /// Opening braces put back, less closing ones.
    repaired: isize,
    searches: usize,
    named: EntitySet<BlockId>,
    pub(super) references: Vec<Reference>,
    /// Phis wait outside their blocks, or each split of a predecessor would visit them all.
    pub(super) waiting_phis: Vec<(BlockId, InstrId)>,
}

impl Flow {
    pub(super) fn new(body: &Body) -> Self {
        Self {
            block: body.start_block(),
            is_fresh: true,
            is_closed: false,
            open: Vec::new(),
            repaired: 0,
            searches: 0,
            named: EntitySet::new(),
            references: Vec::new(),
            waiting_phis: Vec::new(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    fn enter(&mut self, block: BlockId) {
        (self.block, self.is_fresh) = (block, true);
    }
}

impl BodyLinker<'_, '_> {
    pub(super) fn block_header(&mut self, number: Option<u32>, mark: Option<Mark>) {
        let is_last = self.outline.end_block == Some(self.dump.line) && !self.outline.is_cut;
        let block = if !self.flow.is_fresh && is_last {
            if !self.flow.open.is_empty() {
                self.misnested("expected `}` before this block");
                self.abandon_open();
            }
            self.body.end_block()
        } else {
            if !self.flow.is_fresh {
                self.start_another_block();
            }
            self.flow.block
        };
        self.flow.is_fresh = false;
        (self.body[block].origin, self.body[block].mark) = (self.dump.origin(), mark);
        self.flow.named.insert(block);
        self.set_entity(Entity::Block { function: self.function, block });
        if number.is_some_and(|number| self.scope.blocks.insert(number, block).is_some()) {
            self.misnested("another block has this name");
        }
    }

    /// Makes room for a block that follows another with no brace between them.
    fn start_another_block(&mut self) {
        let may_repair = !self.outline.has_gotos
            && (self.dump.out.is_whole || self.outline.has_impl && !self.outline.is_cut);
        let balance = self.outline.balance + self.flow.repaired;
        if !self.outline.has_gotos {
            self.gap_in(self.flow.block);
        }
        match self.flow.open.last() {
            _ if !may_repair => {}
            _ if balance < 0 && self.flow.searches < MOST_SEARCHES => return self.reopen(),
            Some(Construct::Then(_)) if self.dump.out.is_whole || balance == 0 => {
                self.misnested("expected `} else {` before this block");
                return self.enter_else();
            }
            Some(_) if balance > 0 => {
                self.misnested("expected `}` before this block");
                self.flow.repaired -= 1;
                return self.close();
            }
            _ => self.misnested("expected `if`, `loop` or `}` before this block"),
        }
        self.follow_with_block();
    }

    fn follow_with_block(&mut self) {
        let block = self.body.append_block(self.flow.block);
        self.flow.enter(block);
    }

    fn stray_brace(&mut self, message: &str) {
        self.misnested(message);
        self.gap_in(self.flow.block);
        self.follow_with_block();
    }

    /// Ends the constructs that the text leaves open. What they still held is not known.
    fn abandon_open(&mut self) {
        if !self.flow.open.is_empty() {
            self.gap_in(self.flow.block);
        }
        self.flow.open.clear();
    }

    /// Opens the construct whose first line was lost: an `if` if an `else` is to come.
    fn reopen(&mut self) {
        self.flow.searches += 1;
        self.flow.repaired += 1;
        let mut depth = 0;
        let ahead = self.dump.map.statements[self.dump.line..self.outline.lines.end].iter();
        let next_brace = ahead.map(|statement| &statement.meaning).find(|meaning| {
            depth += i32::from(matches!(meaning, Meaning::If { .. } | Meaning::Loop { .. }));
            depth -= i32::from(matches!(meaning, Meaning::End));
            depth < 0 || depth == 0 && matches!(meaning, Meaning::Else)
        });
        if let Some(Meaning::Else) = next_brace {
            self.misnested("expected an `if` before this block");
            self.open_if(None, None);
        } else {
            self.misnested("expected `loop {` before this block");
            self.open_loop(None, None);
        }
        self.gap_in(self.flow.block);
    }

    /// Only the first such fault is sure, and none if a broken line may have held the brace.
    fn misnested(&mut self, message: &str) {
        if !std::mem::replace(&mut self.dump.out.is_misnested, true) && !self.dump.out.has_lost_line
        {
            self.dump.report_line("nesting", message);
        }
    }

    pub(super) fn set_entity(&mut self, entity: Entity) {
        self.dump.bindings.entities[self.dump.line] = entity;
    }

    pub(super) fn open_if(&mut self, condition: Option<&Operand>, hint: Option<SmolStr>) {
        let condition = match condition {
            Some(condition) => self.source(condition, 1).def,
            None => self.unknown_value(),
        };
        let id =
            self.body.insert_if(Cursor::BlockEnd(self.flow.block), condition, self.dump.origin());
        self.body[id].hint = hint;
        self.flow.open.push(Construct::Then(id));
        self.flow.enter(self.body[id].then_list().first);
        self.set_entity(Entity::If { function: self.function, id });
    }

    pub(super) fn open_loop(&mut self, mark: Option<Mark>, hint: Option<SmolStr>) {
        let id = self.body.insert_loop(Cursor::BlockEnd(self.flow.block), self.dump.origin());
        (self.body[id].mark, self.body[id].hint) = (mark, hint);
        self.flow.open.push(Construct::Loop(id));
        self.flow.enter(self.body[id].header());
        self.set_entity(Entity::Loop { function: self.function, id });
    }

    pub(super) fn enter_else(&mut self) {
        let Some(open @ &mut Construct::Then(id)) = self.flow.open.last_mut() else {
            return self.stray_brace("this `else` follows no `if`");
        };
        *open = Construct::Else(id);
        self.flow.enter(self.body[id].else_list().first);
        self.set_entity(Entity::If { function: self.function, id });
    }

    pub(super) fn enter_continue(&mut self) {
        match self.flow.open.last() {
            Some(&Construct::Loop(id)) if self.body[id].continue_list().is_none() => {
                let block = self.body.add_continue_list(id, self.dump.origin());
                self.flow.enter(block);
                self.set_entity(Entity::Loop { function: self.function, id });
            }
            _ => self.stray_brace("this `continue` construct follows no loop"),
        }
    }

    pub(super) fn close(&mut self) {
        let function = self.function;
        let (after, entity) = match self.flow.open.pop() {
            Some(Construct::Then(id) | Construct::Else(id)) => {
                (self.body[id].after(), Entity::If { function, id })
            }
            Some(Construct::Loop(id)) => (self.body[id].after(), Entity::Loop { function, id }),
            None if self.outline.last_brace == Some(self.dump.line)
                || self.is_after_end_block() =>
            {
                self.flow.is_closed = true;
                return self.set_entity(Entity::Function(function));
            }
            None => return self.stray_brace("this `}` closes nothing"),
        };
        self.flow.enter(after);
        self.set_entity(entity);
    }

    fn is_after_end_block(&self) -> bool {
        self.flow.named.contains(self.body.end_block())
    }

    pub(super) fn finish_flow(&mut self) {
        self.abandon_open();
        self.check_last_brace();
        for (block, phi) in std::mem::take(&mut self.flow.waiting_phis).into_iter().rev() {
            self.body.move_to(phi, Cursor::BlockStart(block));
        }
        let references = std::mem::take(&mut self.flow.references);
        let order: Vec<BlockId> =
            if references.is_empty() { Vec::new() } else { self.body.blocks().collect() };
        for Reference { instr, line, blocks } in references {
            self.dump.line = line;
            let block = |(nth, number)| self.block_named(number, nth, &order);
            let blocks: SmallVec<[BlockId; 4]> =
                blocks.into_iter().enumerate().map(block).collect();
            self.body[instr].kind = match (&self.body[instr].kind, blocks.as_slice()) {
                (InstrKind::Jump(_), &[then, otherwise]) => {
                    InstrKind::Jump(Jump::GotoIf { then, otherwise })
                }
                (InstrKind::Jump(_), &[target]) => InstrKind::Jump(Jump::Goto(target)),
                _ => InstrKind::Phi(blocks),
            };
        }
        self.keep_block_numbers();
    }

    /// Gives blocks their written numbers, unless those are their positions in a whole function.
    fn keep_block_numbers(&mut self) {
        let blocks = (0..).zip(self.body.blocks().chain([self.body.end_block()]));
        let in_place =
            blocks.filter(|(position, block)| self.scope.blocks.get(position) == Some(block));
        if in_place.count() < self.scope.blocks.len() || self.dump.out.shader.provenance.is_excerpt
        {
            for (&number, &block) in &self.scope.blocks {
                self.body[block].number = Some(number);
            }
        }
    }

    fn check_last_brace(&mut self) {
        let entities = &self.dump.bindings.entities[self.outline.lines.clone()];
        let is_closed = entities.iter().skip(1).rev().any(|it| matches!(it, Entity::Function(_)));
        if is_closed || self.dump.out.shader.stage.is_none() {
            return;
        }
        let statements = &self.dump.map.statements;
        let is_code = |&line: &usize| !matches!(statements[line].meaning, Meaning::Nothing);
        let last = self.outline.lines.clone().rfind(is_code);
        self.dump.line = last.unwrap_or(self.outline.lines.start);
        if self.dump.out.is_whole && self.outline.end_block.is_none() {
            return self.misnested("expected `}` after this");
        }
        let message = "the dump stops here, before the end of the function";
        self.dump.remark(Severity::Warning, "cut-off", message);
    }

    /// A block with no header has the number of its position. One that is not there at all gets
    /// a detached stand-in.
    fn block_named(&mut self, number: u32, nth: usize, order: &[BlockId]) -> BlockId {
        if let Some(&block) = self.scope.blocks.get(&number) {
            return block;
        }
        let unnamed = order
            .get(number as usize)
            .filter(|&&block| !self.flow.named.contains(block) && self.outline.has_impl);
        let block = unnamed.copied().unwrap_or_else(|| {
            let line = self.dump.origin();
            let mut names =
                self.dump.map.tokens(line).filter(|token| token.kind == TokenKind::BlockName);
            if !self.dump.out.has_lost_line
                && !self.dump.out.is_misnested
                && let Some(name) = names.nth(nth)
            {
                let message =
                    format!("there is no block `{}`", &self.dump.map.text[name.span.clone()]);
                self.dump.report("undefined-block", name.span, message);
            }
            self.dump.out.is_misnested = true;
            self.dump.out.has_undefined = true;
            let end = Cursor::BlockEnd(self.body.top().last);
            self.body.extract(end, end).first
        });
        self.scope.blocks.insert(number, block);
        block
    }
}
