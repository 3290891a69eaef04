//! Mesa's columns: the padding that lines up every `=` of a body. The printer and the formatter
//! share it.

use nir_ir::Shape;

/// One level of nesting.
pub(super) const INDENT: &str = "    ";

/// What the padding of a body depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Columns {
    /// Defs have a `div` or `con` in front.
    marked: bool,
    /// The digits of the widest def number.
    digits: usize,
}

pub(super) fn digits(number: u32) -> usize {
    number.checked_ilog10().unwrap_or(0) as usize + 1
}

impl Columns {
    /// `next_number` is one past the highest def number.
    pub(super) fn new(marked: bool, next_number: u32) -> Self {
        Self { marked, digits: digits(next_number) }
    }

    /// A def's size, padded up to its name.
    pub(super) fn size(self, shape: Shape, number: u32) -> String {
        let gap = 1 + self.digits.saturating_sub(digits(number)) + usize::from(shape.bit_size <= 8);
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
    pub(super) fn preds_gap(self, block_has_def: bool, block_number: u32) -> usize {
        self.opcode(block_has_def).saturating_sub("block b:".len() + digits(block_number))
    }
}
