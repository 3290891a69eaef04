//! A first look at a dump: where its functions are, and whether their braces add up.

use std::ops::Range;

use crate::read::statement::{Action, Dest, Meaning, Name, Statement};
use crate::read::token::LineKind;

/// The lines of one function's body, from `impl` to before the next declaration.
#[derive(Debug, Default)]
pub(super) struct Outline {
    pub(super) lines: Range<usize>,
    pub(super) has_impl: bool,
    pub(super) has_gotos: bool,
    /// Opening braces less closing ones, with that of `impl` counted even if it is missing.
    pub(super) balance: isize,
    /// The header of what looks like the end block.
    pub(super) end_block: Option<usize>,
    /// The last statement, if it is a `}`.
    pub(super) last_brace: Option<usize>,
    /// The text stops before the function does.
    pub(super) is_cut: bool,
    /// More than any value's number.
    pub(super) spare_number: u32,
    /// The last statement was a block's header or one of its instructions.
    is_in_block: bool,
}

impl Outline {
    pub(super) fn of_functions(statements: &[Statement]) -> Vec<Self> {
        let mut outlines = Vec::new();
        let mut open: Option<Self> = None;
        for (line, statement) in statements.iter().enumerate() {
            let starts_body = match statement.meaning {
                Meaning::Function(_) | Meaning::Impl(_) => {
                    outlines.extend(open.take());
                    matches!(statement.meaning, Meaning::Impl(_))
                }
                Meaning::Nothing | Meaning::Field(_) | Meaning::Variable(_) => false,
                _ => open.is_none(),
            };
            if starts_body {
                open = Some(Self { lines: line..line, balance: 1, ..Self::default() });
            }
            if let Some(outline) = &mut open {
                outline.add(line, statement);
            }
        }
        outlines.extend(open);
        outlines
    }

    fn add(&mut self, line: usize, statement: &Statement) {
        self.lines.end = line + 1;
        let end_block = self.end_block.filter(|_| self.last_brace.is_none());
        (self.end_block, self.last_brace) = match &statement.meaning {
            Meaning::Nothing => return,
            Meaning::Block { has_edges: false, .. } if self.is_in_block => (Some(line), None),
            Meaning::End => (end_block, Some(line)),
            _ => (None, None),
        };
        match &statement.meaning {
            Meaning::Impl(_) => self.has_impl = true,
            Meaning::If { .. } | Meaning::Loop { .. } => self.balance += 1,
            Meaning::End => self.balance -= 1,
            _ => {}
        }
        for operation in statement.operations() {
            self.has_gotos |= matches!(operation.action, Action::Goto(_));
            if let Dest::Value(def) = operation.dest {
                self.spare_number = self.spare_number.max(def.number + 1);
            }
        }
        for operand in statement.operands() {
            if let Name::Value(number) = operand.name {
                self.spare_number = self.spare_number.max(number + 1);
            }
        }
        self.is_in_block = matches!(statement.kind, LineKind::BlockHeader | LineKind::Instruction);
        let lacks_one_brace = self.end_block.is_some() && self.balance == 1;
        self.is_cut = self.balance > 0 && !lacks_one_brace
            || self.last_brace.is_none() && self.end_block.is_none();
    }
}
