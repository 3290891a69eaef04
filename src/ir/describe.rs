//! What opcodes, indices and texture sources mean.
//!
//! A row of `op/descriptions.tsv` has a kind, names, and a text with code in backticks. A `*` in a name
//! stands for anything, and the first row that matches counts. The sources of an ALU opcode are
//! called a, b, c and d.

use std::sync::LazyLock;

use itertools::Itertools;

use crate::{AluOp, IndexKey, Instr, InstrKind, IntrinsicOp, TexOp, TexSrcKind};

static ROWS: LazyLock<Vec<(&str, &str, &str)>> = LazyLock::new(|| {
    let rows = include_str!("op/descriptions.tsv").lines().skip(1);
    rows.map(|row| row.split('\t').collect_tuple().expect("three columns")).collect()
});

fn describe(kind: &str, name: &str) -> Option<&'static str> {
    let matches = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    };
    let row =
        ROWS.iter().find(|&&(own, patterns, _)| own == kind && patterns.split(' ').any(matches));
    row.map(|&(.., text)| text)
}

impl IndexKey {
    pub fn description(self) -> Option<&'static str> {
        describe("index", self.into())
    }
}

impl AluOp {
    /// A sentence or two, with code in backticks. The sources are called a, b, c and d.
    pub fn description(self) -> Option<&'static str> {
        describe("alu", self.name())
    }
}

impl IntrinsicOp {
    /// A sentence or two, with code in backticks.
    pub fn description(self) -> Option<&'static str> {
        describe("intrinsic", self.name())
    }
}

impl TexOp {
    /// A sentence or two, with code in backticks.
    pub fn description(&self) -> Option<&'static str> {
        describe("texture", self.as_ref())
    }
}

impl TexSrcKind {
    /// A sentence, with code in backticks.
    pub fn description(&self) -> Option<&'static str> {
        describe("source", self.as_ref())
    }
}

impl Instr {
    /// What its opcode means, for every kind of instruction.
    pub fn description(&self) -> Option<&'static str> {
        match &self.kind {
            InstrKind::Alu(alu) => alu.op.description(),
            InstrKind::Intrinsic(intrinsic) => intrinsic.op.description(),
            InstrKind::Tex(tex) => tex.op.description(),
            InstrKind::Opaque(_) | InstrKind::External => None,
            _ => describe("other", self.opcode_name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn every_pattern_describes_a_real_opcode() {
        let alu = AluOp::ALL.iter().filter_map(|op| op.description());
        let used =
            alu.chain(IntrinsicOp::ALL.iter().filter_map(|op| op.description())).collect_vec();
        let rows = ROWS.iter().filter(|(kind, ..)| ["alu", "intrinsic"].contains(kind));
        assert_eq!(
            rows.filter(|(.., text)| !used.contains(text)).collect_vec(),
            [&("", "", ""); 0]
        );
    }

    #[test]
    fn every_texture_operation_and_source_is_described() {
        for op in TexOp::iter().filter(|op| !matches!(op, TexOp::Other(_))) {
            assert!(op.description().is_some(), "{op:?}");
        }
        for kind in TexSrcKind::iter().filter(|kind| !matches!(kind, TexSrcKind::Other(_))) {
            assert!(kind.description().is_some(), "{kind:?}");
        }
    }
}
