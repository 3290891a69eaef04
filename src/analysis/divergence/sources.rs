//! Where divergence, and doubt, start. In a rule's answer, `None` is uniform.

use super::Level;
use super::rules::Rules;
use nir_ir::op::{DivergenceRule, Variation};
use nir_ir::{Interpolation, IntrinsicOp, Location, Release, Stage, VarMode, Variable};
use nir_settings::divergence::DivergenceOption::{self, *};

/// Why something is not uniform, even when its sources are. The more telling come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    PerLane,
    /// The option would make it uniform.
    Without(DivergenceOption),
    With(DivergenceOption),
    Scan,
    InactiveLanes,
    SkipsHelpers,
    // Mesa does not look further, so the lanes may well agree.
    Unlisted,
    Variable,
    Cast,
    Declared,
    Parameter,
    /// It has a printed `div` that stands.
    Marked,
    // The text does not say, so from here on the level is unknown.
    External,
    Opaque,
    Incomplete,
    Gap,
    NoRule,
    NoStage,
    NoDeclaration,
    NoStructure,
    UnseenWrites,
}

impl Reason {
    pub(super) fn level(self) -> Level {
        if self < Self::External { Level::Divergent } else { Level::Unknown }
    }
}

impl Rules<'_> {
    pub(super) fn without(&mut self, option: DivergenceOption) -> Option<Reason> {
        (!self.has(option)).then_some(Reason::Without(option))
    }

    pub(super) fn with(&mut self, option: DivergenceOption) -> Option<Reason> {
        self.has(option).then_some(Reason::With(option))
    }

    /// With no stage in the text, the answer stands if all stages agree on it.
    fn by_stage(&mut self, rule: impl Fn(&mut Self, Stage) -> Option<Reason>) -> Option<Reason> {
        if let Some(stage) = self.shader.stage {
            return rule(self, stage);
        }
        let stages = [Stage::TessCtrl, Stage::TessEval, Stage::Fragment, Stage::Compute];
        let in_vertex = rule(self, Stage::Vertex);
        let others = stages.map(|stage| rule(self, stage).map(Reason::level));
        let all_agree = others.iter().all(|&level| level == in_vertex.map(Reason::level));
        if all_agree { in_vertex } else { Some(Reason::NoStage) }
    }

    pub(super) fn rule_of(&mut self, op: IntrinsicOp) -> DivergenceRule {
        let rules = op.info().divergence;
        rules.later.filter(|&(change, _)| self.since(change)).map_or(rules.first, |(_, rule)| rule)
    }

    /// The vertices of one primitive can be in different subgroups, too.
    pub(super) fn between_subgroups(&mut self) -> Option<Reason> {
        self.with(Vertex).or(self.with(AcrossSubgroups))
    }

    /// For the variations that depend on no index.
    pub(super) fn variation(&mut self, variation: Variation) -> Option<Reason> {
        use Variation::*;
        match variation {
            Uniform | Broadcast | BlockLoad | Swizzle | Memory | Scan | Reduction | Declared
            | Register | BothSources | FlaggedSources => None,
            Lane => Some(Reason::PerLane),
            Unlisted => Some(Reason::Unlisted),
            Unknown => Some(Reason::NoRule),
            Parameter => Some(Reason::Parameter),
            Subgroup => self.between_subgroups(),
            SharedMemory => self.with(UniformLoadTears),
            Instance => self.unless_between_vertices(Some(Reason::PerLane)),
            Primitive => self.without(SinglePrimPerSubgroup),
            ShaderRecord => self.without(ShaderRecordPtrUniform),
            ShadingRate => self.without(SingleFragShadingRatePerSubgroup),
            View if self.has(ViewIndexUniform) => None,
            Input | VertexInput => {
                let own = self.by_stage(|rules, stage| rules.variation_in(stage, variation));
                own.filter(|own| own.level() == Level::Divergent)
                    .or(self.with(AcrossSubgroups))
                    .or(own)
            }
            Patch | Output | PrimitiveId | Invocation | UrbHandle | View | Workgroup => {
                self.by_stage(|rules, stage| rules.variation_in(stage, variation))
            }
        }
    }

    fn unless_between_vertices(&mut self, reason: Option<Reason>) -> Option<Reason> {
        reason.filter(|_| !self.has(Vertex))
    }

    fn variation_in(&mut self, stage: Stage, variation: Variation) -> Option<Reason> {
        use Variation::*;
        let reason = match (stage, variation) {
            (Stage::Fragment, Input | PrimitiveId | View) => self.without(SinglePrimPerSubgroup),
            (Stage::TessCtrl, Patch | Output | PrimitiveId) => {
                self.without(SinglePatchPerTcsSubgroup)
            }
            (Stage::TessCtrl, Invocation) => {
                self.without(TcsInvocationIdUniform).and(Some(Reason::PerLane))
            }
            (Stage::TessEval, Patch | Input | VertexInput | PrimitiveId) => {
                self.without(SinglePatchPerTesSubgroup)
            }
            (Stage::Compute, Workgroup) => self.with(MultipleWorkgroupPerComputeSubgroup),
            (Stage::Task | Stage::Mesh, Output) | (Stage::TessEval, UrbHandle) | (_, Workgroup) => {
                None
            }
            (_, View) => Some(Reason::Without(ViewIndexUniform)),
            _ => Some(Reason::PerLane),
        };
        let is_per_primitive = (stage, variation) == (Stage::TessEval, Input)
            || variation == PrimitiveId && stage < Stage::Fragment;
        if is_per_primitive { self.unless_between_vertices(reason) } else { reason }
    }

    /// A pointer to a variable counts as divergent when each lane has its own copy.
    pub(super) fn variable(&mut self, variable: &Variable) -> Option<Reason> {
        use VarMode::*;
        match variable.mode {
            Uniform | Ubo | Ssbo | Shared | TaskPayload | Global | Image => None,
            PushConst if self.since(Release(26, 2)) => None,
            System => self.system_value(variable.location()),
            ShaderIn | ShaderOut => self.by_stage(|rules, stage| rules.varying_in(stage, variable)),
            Other(_) if variable.origin.line().is_none() => Some(Reason::NoDeclaration),
            _ => Some(Reason::Variable),
        }
    }

    fn system_value(&mut self, location: Option<&Location>) -> Option<Reason> {
        let variation = match location.map(|own| (own.name(), own.system_value_intrinsic())) {
            Some((_, Some(op))) => self.rule_of(op).variation,
            Some((Some("SYSTEM_VALUE_INSTANCE_INDEX"), _)) => Variation::Instance,
            Some((Some(_), None)) => Variation::Unlisted,
            _ => return Some(Reason::NoDeclaration),
        };
        self.variation(variation)
    }

    fn varying_in(&mut self, stage: Stage, variable: &Variable) -> Option<Reason> {
        let (option, is_shared) = match (stage, &variable.mode) {
            (Stage::Fragment, VarMode::ShaderIn) => {
                (SinglePrimPerSubgroup, variable.interpolation == Interpolation::Flat)
            }
            (Stage::TessCtrl, VarMode::ShaderOut) => {
                (SinglePatchPerTcsSubgroup, variable.is("patch"))
            }
            (Stage::TessEval, VarMode::ShaderIn) => {
                (SinglePatchPerTesSubgroup, variable.is("patch"))
            }
            _ => return Some(Reason::PerLane),
        };
        if is_shared {
            self.without(option)
        } else if self.shader.provenance.is_excerpt
            && variable.placement.is_none()
            && self.has(option)
        {
            Some(Reason::NoDeclaration)
        } else {
            Some(Reason::PerLane)
        }
    }
}
