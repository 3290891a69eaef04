//! The readings of immediates. Mesa prints most floats as `UINT32`, so an operand shows its value.

use itertools::Itertools;

use super::TgsiView;
use crate::{Hint, Markdown};
use nir_ir::diagnostic::Span;
use nir_tgsi::read::{Mention, StatementKind, Use};
use nir_tgsi::{CHANNEL_NAMES, File, Immediate, ImmediateType, Type, WriteMask};

impl TgsiView {
    /// The immediate that a register names, if its line could be read.
    pub(super) fn immediate_of(&self, mention: &Mention) -> Option<&Immediate> {
        let is_immediate = mention.file == File::Imm && mention.is_exact();
        let statement = self.declaring_statement(mention).filter(|_| is_immediate)?;
        match statement.kind {
            StatementKind::Immediate(at) if !statement.is_broken => {
                Some(&self.program().immediates[at])
            }
            _ => None,
        }
    }

    pub(super) fn constant_hints(&self, lines: &Span) -> Vec<Hint> {
        let hint = |mention| {
            self.constant_label(mention)
                .map(|label| Hint::new(self.operand_span(mention).end, label, None))
        };
        self.mentions_in(lines).iter().filter_map(hint).collect()
    }

    /// The values that an operand takes from an immediate, as its opcode reads them.
    fn constant_label(&self, mention: &Mention) -> Option<String> {
        let (Use::Read(n), immediate) = (mention.usage, self.immediate_of(mention)?) else {
            return None;
        };
        let (_, instruction) = self.instruction_of(&self.source.statements[mention.statement])?;
        let src = instruction.operands().nth(n).filter(|_| instruction.is_well_formed())?;
        let ty = instruction.opcode.info().srcs.get(n).copied().unwrap_or(Type::Int);
        let channels = instruction.used_channels(n).channels();
        let words = channels.map(|c| immediate.words[usize::from(src.swizzle.get(c))]);
        let mut values: Vec<String> = match ty.is_64_bit() {
            true => words
                .tuples()
                .map(|(low, high)| wide_reading(ty, u64::from(high) << 32 | u64::from(low)))
                .collect(),
            false => words.map(|word| reading(ty, immediate.ty, word)).collect(),
        };
        if values.iter().all_equal() {
            values.truncate(1);
        }
        let (sign, bar) = (if src.negate { "-" } else { "" }, if src.absolute { "|" } else { "" });
        Some(format!("{sign}{bar}({}){bar}", values.join(", ")))
    }
}

fn reading(ty: Type, declared: ImmediateType, word: u32) -> String {
    let float = f32::from_bits(word);
    match ty {
        Type::Float => format!("{float:?}"),
        Type::Int => (word as i32).to_string(),
        Type::Any if declared == ImmediateType::Flt32 => format!("{float:?}"),
        // A move does not say what its bits are, so both readings are shown.
        Type::Any if float.is_normal() => format!("{word:#x} = {float:?}"),
        _ if word > 0xffff => format!("{word:#x}"),
        _ => word.to_string(),
    }
}

fn wide_reading(ty: Type, bits: u64) -> String {
    match ty {
        Type::Double => format!("{:?}", f64::from_bits(bits)),
        Type::Int64 => (bits as i64).to_string(),
        _ => bits.to_string(),
    }
}

/// A table of every reading of some channels of an immediate.
pub(super) fn readings(
    text: &mut Markdown,
    immediate: &Immediate,
    channels: WriteMask,
    in_pairs: bool,
) {
    let pair = |(pair, bits): (WriteMask, u64)| {
        let [float, signed] = [Type::Double, Type::Int64].map(|ty| wide_reading(ty, bits));
        [pair.to_string(), float, signed, bits.to_string(), format!("{bits:#018x}")]
    };
    let single = |channel: usize| {
        let (name, word) = (CHANNEL_NAMES[channel], immediate.words[channel]);
        let [float, signed] = [Type::Float, Type::Int].map(|ty| reading(ty, immediate.ty, word));
        [name.to_string(), float, signed, word.to_string(), format!("{word:#010x}")]
    };
    let header = ["", "float", "signed", "unsigned", "hex"];
    if in_pairs || immediate.ty.is_64_bit() {
        let pairs = [WriteMask::XY, WriteMask::ZW].into_iter().zip(immediate.pairs());
        text.table(&header, pairs.filter(|(pair, _)| pair.intersects(channels)).map(pair));
    } else {
        text.table(&header, channels.channels().map(usize::from).map(single));
    }
}
