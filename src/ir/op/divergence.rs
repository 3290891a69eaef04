//! The `divergence` column of the intrinsics' table.
//!
//! A rule is a list of words, and the result is divergent if any of them says so. A number is that
//! source, `sources` is any source, and `resource` is source 0 when the access is `non-uniform`.
//! Any other word is a [`Variation`].

/// How a result can differ between lanes whose sources are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Variation {
    #[default]
    Uniform,
    /// Each lane has its own.
    Lane,
    /// Mesa 25.0 has the intrinsic but no rule for it, and falls back on divergent.
    Unlisted,
    /// Another release's intrinsic, whose rule is not known.
    Unknown,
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
    View,
    Workgroup,
    ShaderRecord,
    ShadingRate,
    /// A load that another subgroup's store can tear.
    Memory,
    /// By how many lanes take part, unless repeating an operand changes nothing.
    Scan,
    /// Like a scan if it has clusters, else never.
    Reduction,
    /// As its `divergent` index says.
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
    srcs: u32,
    /// Source 0 picks a resource, which all lanes share unless the access is `non-uniform`.
    pub has_resource: bool,
}

impl DivergenceRule {
    pub(super) fn parse(column: &str) -> Self {
        let mut rule = Self::default();
        for word in column.split_whitespace() {
            match (word, word.parse::<u32>()) {
                (_, Ok(index)) => rule.srcs |= 1 << index,
                ("sources", _) => rule.srcs = u32::MAX,
                ("resource", _) => rule.has_resource = true,
                _ => rule.variation = word.parse().expect("a variation"),
            }
        }
        rule
    }

    /// Whether the result is divergent when this source is.
    pub fn follows(self, src_index: usize) -> bool {
        self.srcs >> src_index.min(31) & 1 == 1
    }
}
