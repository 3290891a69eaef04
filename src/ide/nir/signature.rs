//! The signatures of opcodes, and which operand the cursor is in.

use itertools::Itertools;

use super::NirView;
use crate::{Markdown, Signature};
use nir_ir::op::{AluOperand, Width};
use nir_ir::{AluOp, IntrinsicOp, Origin};
use nir_text::read::{Entity, TokenKind};

/// An opcode that the tables describe.
#[derive(Clone, Copy, Debug)]
pub(super) enum Op {
    Alu(AluOp),
    Intrinsic(IntrinsicOp),
}

impl Op {
    pub(super) fn meaning(self) -> Option<Markdown> {
        let description = match self {
            Self::Alu(op) => op.description(),
            Self::Intrinsic(op) => op.description(),
        };
        description.map(Markdown::of_prose)
    }

    /// The opcode of a line, even of one that is half typed, and the offset of its end.
    pub(super) fn on_line(view: &NirView, line: Origin) -> Option<(Self, usize)> {
        let is_opcode = |kind| matches!(kind, TokenKind::Opcode | TokenKind::IntrinsicName);
        let token = view.map().tokens(line).find(|token| is_opcode(token.kind))?;
        let as_read = match view.map().entity(line) {
            Entity::Instr { function, instr, .. } => {
                let instr = &view.body(function)[instr];
                instr.alu_op().map(Self::Alu).or(instr.intrinsic_op().map(Self::Intrinsic))
            }
            _ => None,
        };
        let name =
            view.slice(token.span.clone()).trim_start_matches('@').split(['!', '.']).next()?;
        let as_written = || match token.kind {
            TokenKind::Opcode => AluOp::from_name(name).map(Self::Alu),
            _ => IntrinsicOp::from_name(name).map(Self::Intrinsic),
        };
        Some((as_read.or_else(as_written)?, token.span.end))
    }

    /// `fadd (a: float, b: float) -> float`. An intrinsic's indices follow its sources.
    pub(super) fn signature(self, view: &NirView) -> Signature {
        let releases = &view.shader().provenance.releases;
        let (name, groups, result) = match self {
            Self::Alu(op) => {
                let info = op.info_in(releases);
                // The descriptions call an ALU opcode's sources a, b, c and so on.
                let srcs = ('a'..).zip(&info.srcs);
                let srcs = srcs.map(|(name, &src)| format!("{name}: {}", alu_operand(src)));
                (op.to_string(), vec![srcs.collect()], Some(alu_operand(info.result)))
            }
            Self::Intrinsic(op) => {
                let info = op.info_in(releases);
                let indices = info.indices.iter().map(ToString::to_string).collect_vec();
                let srcs = info.srcs.iter().enumerate();
                let srcs = srcs.map(|(at, &src)| format!("src{at}: {}", width(src))).collect_vec();
                let bits = info.result_bit_sizes.iter().join("|");
                let bits = if bits.is_empty() { bits } else { format!(" of {bits} bits") };
                let groups = [srcs].into_iter().chain((!indices.is_empty()).then_some(indices));
                (format!("@{op}"), groups.collect(), info.result.map(|it| width(it) + &bits))
            }
        };
        let mut signature = Signature { label: name, ..Signature::default() };
        for group in groups {
            signature.label += " (";
            signature.add_parameters(group);
            signature.label += ")";
        }
        signature.label.extend(result.map(|result| format!(" -> {result}")));
        signature
    }
}

fn alu_operand(operand: AluOperand) -> String {
    operand
        .num_components
        .map_or(operand.ty.to_string(), |count| format!("{}[{count}]", operand.ty))
}

fn width(width: Width) -> String {
    match width {
        Width::Fixed(1) => "scalar".into(),
        Width::Fixed(count) => format!("vec{count}"),
        Width::Shared => "vecN".into(),
        Width::Any => "any".into(),
    }
}

pub(super) fn at(view: &NirView, offset: usize) -> Option<Signature> {
    let (op, start) = Op::on_line(view, view.map().origin_at(offset))?;
    let typed = view.map().text().get(start..offset)?;
    let active = match op {
        Op::Alu(_) => Some(Position::after(typed, 0).commas),
        Op::Intrinsic(op) => {
            let position = Position::after(typed, 1);
            let srcs = op.info_in(&view.shader().provenance.releases).srcs.len();
            let skipped = if position.is_in_indices(op) { srcs } else { 0 };
            (position.depth > 0).then_some(skipped + position.commas)
        }
    };
    Some(Signature { active_parameter: active, documentation: op.meaning(), ..op.signature(view) })
}

/// Where a text ends, among the lists in parentheses that it has.
#[derive(Default)]
pub(super) struct Position {
    pub depth: usize,
    /// How many lists were opened.
    lists: usize,
    /// In the last list.
    commas: usize,
}

impl Position {
    /// `list_depth` is how many parentheses are around the items of a list.
    pub(super) fn after(text: &str, list_depth: usize) -> Self {
        let mut position = Self::default();
        for byte in text.bytes() {
            match byte {
                b'(' => position.depth += 1,
                b')' => position.depth = position.depth.saturating_sub(1),
                b',' if position.depth == list_depth => position.commas += 1,
                _ => {}
            }
            if byte == b'(' && position.depth == list_depth {
                (position.lists, position.commas) = (position.lists + 1, 0);
            }
        }
        position
    }

    /// Since 24.1, an intrinsic with no sources has no list for them.
    pub(super) fn is_in_indices(&self, op: IntrinsicOp) -> bool {
        self.depth > 0 && (self.lists > 1 || op.info().srcs.is_empty())
    }
}
