//! Signatures of intrinsics.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::table::{Table, could_apply, table_lookups};
use super::{DivergenceRules, IndexKey, IntrinsicOp};
use crate::Release;

static TABLE: LazyLock<Table<IntrinsicInfo>> =
    LazyLock::new(|| Table::new(include_str!("intrinsics.tsv"), IntrinsicInfo::parse));

/// How many components an intrinsic's result or source has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Fixed(u8),
    /// The instruction's own count, which all such operands share.
    Shared,
    Any,
}

/// One signature of an intrinsic.
#[derive(Debug)]
pub struct IntrinsicInfo {
    pub releases: RangeInclusive<Release>,
    pub result: Option<Width>,
    /// Empty if the result may have any bit size.
    pub result_bit_sizes: Vec<u8>,
    pub srcs: Vec<Width>,
    /// Keys of the indices, in printed order.
    pub indices: Vec<IndexKey>,
    pub can_eliminate: bool,
    pub can_reorder: bool,
    pub divergence: DivergenceRules,
    /// Which source is the offset of an access, and since when Mesa treats it as one.
    pub offset_src: Option<(usize, Release)>,
    /// The system value that it loads, without `SYSTEM_VALUE_`.
    pub system_value: Option<&'static str>,
}

impl IntrinsicInfo {
    fn parse(releases: RangeInclusive<Release>, columns: &[&'static str]) -> Self {
        let number = |text: &str| text.parse::<u8>().expect("a number");
        let width = |text: &str| match text {
            "0" => Width::Shared,
            "-1" => Width::Any,
            count => Width::Fixed(number(count)),
        };
        Self {
            releases,
            result: (columns[0] != "-").then(|| width(columns[0])),
            result_bit_sizes: columns[1].split_whitespace().map(number).collect(),
            srcs: columns[2].split_whitespace().map(width).collect(),
            indices: columns[3]
                .split_whitespace()
                .map(|key| key.parse().expect("the keys come from this table"))
                .collect(),
            can_eliminate: columns[4].contains("can_eliminate"),
            can_reorder: columns[4].contains("can_reorder"),
            divergence: DivergenceRules::parse(columns[5]),
            offset_src: columns[6]
                .split_once(' ')
                .map(|(src, since)| (number(src).into(), since.parse().expect("a release"))),
            system_value: Some(columns[7]).filter(|name| !name.is_empty()),
        }
    }
}

table_lookups!(IntrinsicOp, IntrinsicInfo, TABLE);

impl IntrinsicOp {
    /// Today's intrinsic for a system value such as `VERTEX_ID`.
    pub fn loading(system_value: &str) -> Option<Self> {
        static LOADERS: LazyLock<FxHashMap<&str, IntrinsicOp>> = LazyLock::new(|| {
            let last_release =
                |op: &IntrinsicOp| op.signatures().last().map(|it| *it.releases.end());
            // Of two for one value the later entry stays: the longer lived, then the shorter named.
            let ops = IntrinsicOp::ALL.iter().copied().rev().sorted_by_key(last_release);
            ops.filter_map(|op| Some((op.info().system_value?, op))).collect()
        });
        LOADERS.get(system_value).copied()
    }
}
