//! Signatures of ALU opcodes.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::AluOp;
use super::table::{Table, could_apply, table_lookups};
use crate::{AluType, Release};

static TABLE: LazyLock<Table<AluInfo>> =
    LazyLock::new(|| Table::new(include_str!("alu.tsv"), AluInfo::parse));

/// An ALU opcode's result or one of its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluOperand {
    pub ty: AluType,
    /// `None` if the operand has one component for each that the instruction computes.
    pub num_components: Option<u8>,
}

/// One signature of an ALU opcode.
#[derive(Debug)]
pub struct AluInfo {
    pub releases: RangeInclusive<Release>,
    pub result: AluOperand,
    pub srcs: Vec<AluOperand>,
    /// The first two sources may be swapped.
    pub commutative: bool,
    pub associative: bool,
    pub derivative: bool,
}

impl AluInfo {
    fn parse(releases: RangeInclusive<Release>, columns: &[&str]) -> Self {
        let operand = |text: &str| {
            let (ty, count) = text.split_once('x').unwrap_or((text, ""));
            AluOperand {
                ty: AluType::from_name(ty).expect("a type"),
                num_components: count.parse().ok(),
            }
        };
        Self {
            releases,
            result: operand(columns[0]),
            srcs: columns[1].split_whitespace().map(operand).collect(),
            commutative: columns[2].contains("commutative"),
            associative: columns[2].contains("associative"),
            derivative: columns[2].contains("derivative"),
        }
    }
}

table_lookups!(AluOp, AluInfo, TABLE);

impl AluOp {
    /// Whether `release` may have the opcode.
    pub fn exists_in(self, release: Release) -> bool {
        self.signatures().iter().any(|info| could_apply(&info.releases, &(release..=release)))
    }

    /// The opcode that gathers this many scalars: `mov` for one, else `vecN`.
    pub fn vec(num_components: usize) -> Option<Self> {
        Some(match num_components {
            1 => Self::Mov,
            2 => Self::Vec2,
            3 => Self::Vec3,
            4 => Self::Vec4,
            5 => Self::Vec5,
            8 => Self::Vec8,
            16 => Self::Vec16,
            _ => return None,
        })
    }

    pub fn is_vec(self) -> bool {
        matches!(self, Self::Vec2 | Self::Vec3 | Self::Vec4 | Self::Vec5 | Self::Vec8 | Self::Vec16)
    }
}
