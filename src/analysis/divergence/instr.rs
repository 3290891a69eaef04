//! What makes one instruction's result divergent, apart from control flow.

use super::Level;
use super::rules::Rules;
use super::sources::Reason;
use nir_ir::op::{DivergenceRule, Variation};
use nir_ir::{
    Access, AluOp, Body, DerefKind, IndexKey, InstrId, InstrKind, Intrinsic, IntrinsicOp, Opaque,
    OpaqueKind, Release, Stage, Tex, TexOp, TexSrcKind,
};
use nir_settings::divergence::DivergenceOption::*;

const ALL: u32 = u32::MAX;

/// Those of 26.2 that have no variant of their own. They follow their sources like any other.
const LATER_TEXTURE_OPS: [&str; 11] = [
    "lod_bias",
    "image_min_lod_agx",
    "sample_pos_nv",
    "gradient_pan",
    "sample_weighted_qcom",
    "box_filter_qcom",
    "block_match_sad_qcom",
    "block_match_ssd_qcom",
    "resinfo_intel",
    "sparse_residency_intel",
    "sparse_residency_txf_intel",
];

/// A rule's answer for one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Dependence {
    pub own: Option<Reason>,
    /// A bit for each source that the result follows. The last stands for all later ones too.
    srcs: u32,
    /// One divergent source is not enough.
    pub needs_both: bool,
}

impl Dependence {
    const fn new(own: Option<Reason>, srcs: u32) -> Self {
        Self { own, srcs, needs_both: false }
    }

    pub(super) fn follows(self, src_index: usize) -> bool {
        self.srcs >> src_index.min(31) & 1 == 1
    }

    fn level(self) -> Level {
        self.own.map_or(Level::Uniform, Reason::level)
    }

    /// Whether this is divergent wherever `other` is. Of two releases' answers, one always is.
    pub(super) fn covers(self, other: Self) -> bool {
        self.level() > other.level()
            || self.level() == other.level() && other.srcs & !self.srcs == 0
    }
}

/// The bits of the sources for which `is_followed` holds.
fn src_bits(count: usize, mut is_followed: impl FnMut(usize) -> bool) -> u32 {
    (0..count).filter(|&index| is_followed(index)).fold(0, |bits, index| bits | 1 << index.min(31))
}

impl Rules<'_> {
    /// For an instruction with a def. A phi comes here only if it belongs to no `if` or loop.
    pub(super) fn dependence(&mut self, body: &Body, id: InstrId) -> Dependence {
        let count = body[id].srcs().len();
        let own = match &body[id].kind {
            InstrKind::Alu(alu) => {
                let is_short = count < alu.op.info().srcs.len()
                    && alu.op.signatures().iter().all(|info| count < info.srcs.len());
                let srcs = src_bits(count, |index| !self.is_uniform_z(body, id, index));
                return Dependence::new(is_short.then_some(Reason::Incomplete), srcs);
            }
            InstrKind::Intrinsic(intrinsic) => return self.intrinsic(intrinsic, count),
            InstrKind::Tex(tex) => return texture(tex),
            InstrKind::Opaque(opaque) => {
                let srcs = if computes(opaque) { ALL } else { 0 };
                return Dependence::new(Some(Reason::Opaque), srcs);
            }
            InstrKind::Deref(deref) => match deref.kind {
                DerefKind::Var(var) => self.variable(&self.shader.variables[var]),
                // Mesa reads a cast's mode from a variable that it does not have. What it finds
                // there is never a uniform mode.
                DerefKind::Cast { .. } => Some(Reason::Cast),
                _ => None,
            },
            InstrKind::Phi(_) => Some(Reason::NoStructure),
            InstrKind::Call(_) => Some(Reason::Opaque),
            _ => None,
        };
        Dependence::new(own, ALL)
    }

    fn is_uniform_z(&mut self, body: &Body, alu: InstrId, index: usize) -> bool {
        let src = body[alu].srcs()[index];
        src.swizzle.get(0) == 2
            && body[src.def].intrinsic_op() == Some(IntrinsicOp::LoadLocalInvocationId)
            && src.swizzle.take(body.src_width(alu, index)).all(|component| component == 2)
            && self.has(UniformLocalInvocationIdZ)
    }

    fn intrinsic(&mut self, intrinsic: &Intrinsic, src_count: usize) -> Dependence {
        let access = intrinsic.access_of(IndexKey::Access);
        if access.contains(Access::SMEM_AMD)
            && self.since(Release(25, 3))
            && self.between_subgroups().is_none()
        {
            return Dependence::default();
        }
        let rule = self.rule_of(intrinsic.op);
        let mut result = self.by_indices(intrinsic, rule);
        // With no access in the text, nothing promises that lanes share the resource.
        let may_differ = access.contains(Access::NON_UNIFORM)
            || intrinsic.indices.get(IndexKey::Access).is_none();
        result.srcs |= u32::from(rule.has_resource && may_differ);
        if access.contains(Access::SKIP_HELPERS) && result.level() != Level::Divergent {
            result.own = Some(Reason::SkipsHelpers);
        }
        if result.own.is_none()
            && (result.srcs != 0 || result.needs_both)
            && intrinsic.op.signatures().iter().all(|info| src_count < info.srcs.len())
        {
            result.own = Some(Reason::Incomplete);
        }
        result
    }

    fn by_indices(&mut self, intrinsic: &Intrinsic, rule: DivergenceRule) -> Dependence {
        let all_if = |is_followed| Dependence::new(None, if is_followed { ALL } else { 0 });
        let own = match rule.variation {
            Variation::Broadcast => return all_if(self.between_subgroups().is_some()),
            Variation::BlockLoad => {
                return all_if(
                    self.has(AcrossSubgroups) | self.has(MultipleWorkgroupPerComputeSubgroup),
                );
            }
            Variation::FlaggedSources => {
                // The text may leave the flag out with its index.
                let key = IndexKey::ResourceAccessIntel;
                return all_if(
                    intrinsic.has(key, "non-uniform") || intrinsic.indices.get(key).is_none(),
                );
            }
            Variation::BothSources => {
                return Dependence { needs_both: true, ..Dependence::default() };
            }
            Variation::Input if self.shader.stage == Some(Stage::TessEval) && self.has(Vertex) => {
                return Dependence::new(self.with(AcrossSubgroups), 0);
            }
            Variation::Reduction => match intrinsic.int(IndexKey::ClusterSize) {
                None => return Dependence::new(Some(Reason::Incomplete), 0),
                Some(0) => return Dependence::new(self.between_subgroups(), 0),
                Some(_) => self.scan(intrinsic),
            },
            Variation::Scan => self.scan(intrinsic),
            Variation::Memory => self.tearing(intrinsic.access_of(IndexKey::Access)),
            Variation::Swizzle => {
                (!intrinsic.flag(IndexKey::FetchInactive)).then_some(Reason::InactiveLanes)
            }
            // The registers of old syntax have no such index, and the reader sets it.
            Variation::Register if *self.shader.provenance.releases.end() <= Release(23, 2) => None,
            Variation::Register => intrinsic.flag(IndexKey::Divergent).then_some(Reason::Declared),
            Variation::Declared => {
                (intrinsic.int(IndexKey::Divergent) != Some(0)).then_some(Reason::Declared)
            }
            variation => self.variation(variation),
        };
        Dependence::new(own, rule.srcs)
    }

    fn scan(&mut self, intrinsic: &Intrinsic) -> Option<Reason> {
        use AluOp::*;
        match intrinsic.get(IndexKey::ReductionOp) {
            Some(Umin | Imin | Fmin | Umax | Imax | Fmax | Iand | Ior) => self.between_subgroups(),
            _ => Some(Reason::Scan),
        }
    }

    fn tearing(&mut self, access: Access) -> Option<Reason> {
        let is_safe = access.contains(Access::READONLY)
            || !access.intersects(Access::ATOMIC | Access::VOLATILE) && self.has(AssumeNoDataRaces);
        if is_safe { None } else { self.with(UniformLoadTears) }
    }
}

/// Whether an instruction that is not understood at least looks like arithmetic or a phi, which any
/// divergent source makes divergent.
fn computes(opaque: &Opaque) -> bool {
    let opcode = opaque.name.split([' ', '.', '!']).next().unwrap_or_default();
    opaque.kind == OpaqueKind::UnknownAlu
        || opaque.kind == OpaqueKind::Unreadable
            && (opcode == "phi" || AluOp::from_name(opcode).is_some())
}

/// Whether a texture instruction's source picks a resource, and then whether it has that resource's
/// non-uniform flag.
pub(super) fn resource_flag(tex: &Tex, kind: &TexSrcKind) -> Option<bool> {
    match kind.as_ref() {
        "texture_deref" | "texture_2_deref" | "texture_handle" | "texture_offset" => {
            Some(tex.texture_non_uniform)
        }
        "sampler_deref" | "sampler_2_deref" | "sampler_handle" | "sampler_offset" => {
            Some(tex.sampler_non_uniform)
        }
        _ => None,
    }
}

/// A backend may pack the coordinate into a source of its own.
fn may_hold_coord(kind: &TexSrcKind) -> bool {
    use TexSrcKind::*;
    matches!(kind, Coord | Backend1 | Backend2 | Other(_))
}

fn texture(tex: &Tex) -> Dependence {
    use TexOp::{Lod, Tg4, Txb, Txd, Txf, TxfMs, Txl};
    let kinds = &tex.src_kinds;
    let srcs = src_bits(kinds.len(), |index| resource_flag(tex, &kinds[index]) != Some(false));
    let needs_coord = matches!(tex.op, TexOp::Tex | Txb | Txl | Txd | Txf | TxfMs | Lod | Tg4);
    let own = match &tex.op {
        _ if tex.other_items.iter().any(|item| item == "skip_helpers") => {
            Some(Reason::SkipsHelpers)
        }
        TexOp::Other(name) if !LATER_TEXTURE_OPS.contains(&name.as_str()) => Some(Reason::Opaque),
        _ => (needs_coord && !kinds.iter().any(may_hold_coord)).then_some(Reason::Incomplete),
    };
    Dependence::new(own, srcs)
}
