//! The `divergence` column of the intrinsics' table.
//!
//! A rule is a list of words, and the result is divergent if any of them says so. A number is that
//! source, `sources` is any source, and `resource` is source 0 when the access is `non-uniform`.
//! Any other word is a [`Variation`]. A rule that a release replaced reads `OLD; 25.3: NEW`.

use crate::Release;

/// How a result can differ between lanes whose sources are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Variation {
    #[default]
    Uniform,
    /// Each lane has its own.
    Lane,
    /// Mesa has the intrinsic but no rule for it, and falls back on divergent.
    Unlisted,
    /// Neither 25.0 nor 26.2 has the intrinsic, and its rule is not known.
    Unknown,
    /// Only between subgroups.
    Subgroup,
    /// With any source, but only between subgroups.
    Broadcast,
    /// Like a broadcast, and also between the workgroups of one subgroup.
    BlockLoad,
    /// By which lanes are active, unless it has `fetch_inactive`.
    Swizzle,
    /// By primitive, in a fragment shader.
    Primitive,
    /// By patch, in tessellation.
    Patch,
    /// By primitive in a fragment shader, by patch in tessellation evaluation, else by lane.
    Input,
    /// By patch in tessellation evaluation, else by lane.
    VertexInput,
    /// By patch in tessellation control, by lane in a fragment shader.
    Output,
    /// By primitive or patch where the stage has one for many lanes, else by lane.
    PrimitiveId,
    /// By lane, but not between the vertices of a primitive.
    Instance,
    /// By lane, unless the driver says otherwise of tessellation control.
    Invocation,
    /// By lane, except in tessellation evaluation.
    UrbHandle,
    View,
    Workgroup,
    ShaderRecord,
    ShadingRate,
    /// A load that another subgroup's store can tear, unless its access rules that out.
    Memory,
    /// A load that another subgroup's store can tear, whatever its access.
    SharedMemory,
    /// By how many lanes take part, unless repeating an operand changes nothing.
    Scan,
    /// Like a scan if it has clusters, else only between subgroups.
    Reduction,
    /// As its `divergent` index says.
    Declared,
    /// As its `divergent` index says, and with what is stored to it.
    Register,
    Parameter,
    /// Only if both sources are divergent.
    BothSources,
    /// With any source, but only if its `resource_intel` index says `non-uniform`.
    FlaggedSources,
}

/// When an intrinsic's result is divergent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DivergenceRule {
    pub variation: Variation,
    /// A bit for each source that the result follows.
    pub srcs: u32,
    /// Source 0 picks a resource, which all lanes share unless the access is `non-uniform`.
    pub has_resource: bool,
}

/// An intrinsic's rule through the releases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DivergenceRules {
    pub first: DivergenceRule,
    /// The rule that replaced it, with the first release to have that.
    pub later: Option<(Release, DivergenceRule)>,
}

impl DivergenceRule {
    fn parse(words: &str) -> Self {
        let mut rule = Self::default();
        for word in words.split_whitespace() {
            match (word, word.parse::<u32>()) {
                (_, Ok(index)) => rule.srcs |= 1 << index,
                ("sources", _) => rule.srcs = u32::MAX,
                ("resource", _) => rule.has_resource = true,
                _ => rule.variation = word.parse().expect("a variation"),
            }
        }
        rule
    }
}

impl DivergenceRules {
    pub(super) fn parse(column: &str) -> Self {
        let (first, later) = column.split_once("; ").unwrap_or((column, ""));
        let later = later.split_once(": ").map(|(release, words)| {
            (release.parse().expect("a release"), DivergenceRule::parse(words))
        });
        Self { first: DivergenceRule::parse(first), later }
    }

    pub fn latest(self) -> DivergenceRule {
        self.later.map_or(self.first, |(_, rule)| rule)
    }
}
