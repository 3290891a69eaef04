//! Mesa's columns: the padding that lines up every `=` of a body. The printer and the formatter
//! share it.

use crate::dialect::Dialect;
use nir_ir::Shape;

/// One level of nesting.
pub(super) const INDENT: &str = "    ";

pub(super) const MEMBER_INDENT: &str = "   ";

/// What the padding of a body depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Columns {
    /// Defs have a `div` or `con` in front.
    marked: bool,
    /// The digits of the widest def number.
    digits: usize,
    /// The widest bit size that counts as one digit.
    narrow: u8,
}

pub(super) fn digits(number: u32) -> usize {
    number.checked_ilog10().unwrap_or(0) as usize + 1
}

impl Columns {
    pub(super) fn new(dialect: Dialect, marked: bool, digits: usize) -> Self {
        Self { marked, digits, narrow: if dialect.aligns_bytes() { 8 } else { 1 } }
    }

    /// A def's size, padded up to its name.
    pub(super) fn size(self, shape: Shape, number: u32) -> String {
        let gap = 1
            + self.digits.saturating_sub(digits(number))
            + usize::from(shape.bit_size <= self.narrow);
        match shape.num_components {
            _ if shape.bit_size == 0 => " ".repeat(4 + gap),
            0 => format!("{}x??{:gap$}", shape.bit_size, ""),
            1 => format!("{}   {:gap$}", shape.bit_size, ""),
            count => format!("{}x{count:<2}{:gap$}", shape.bit_size, ""),
        }
    }

    /// The column of opcodes, which a line with no def is padded to if its block has any def.
    pub(super) fn opcode(self, block_has_def: bool) -> usize {
        let mark = if self.marked { "div ".len() } else { 0 };
        if block_has_def { mark + "32x16 %".len() + self.digits + " = ".len() } else { 0 }
    }

    /// The gap between the colon of a block that is not empty and its predecessors.
    pub(super) fn preds_gap(self, block_has_def: bool, block_name: &str) -> usize {
        self.opcode(block_has_def).saturating_sub("block :".len() + block_name.len())
    }
}
