//! Where divergence, and doubt, start.

use super::Level;
use super::options::Options;
use nir_ir::op::Variation;
use nir_ir::{
    Access, AluOp, IndexKey, Interpolation, Intrinsic, IntrinsicOp, Shader, Stage, VarMode,
    Variable,
};
use nir_settings::divergence::DivergenceOption::{self, *};

/// Why something is not uniform, even when its sources are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    PerLane,
    /// The option would make it uniform.
    Without(DivergenceOption),
    With(DivergenceOption),
    Scan,
    // Mesa does not look further, so the lanes may well agree.
    Unlisted,
    Variable,
    Cast,
    Register,
    Parameter,
    // The text does not say.
    External,
    Opaque,
    NoRule,
    NoStage,
    NoDeclaration,
    NoStructure,
    UnseenWrites,
}

impl Reason {
    pub(super) fn level(self) -> Level {
        use Reason::*;
        match self {
            External | Opaque | NoRule | NoStage | NoDeclaration | NoStructure | UnseenWrites => {
                Level::Unknown
            }
            _ => Level::Divergent,
        }
    }
}

/// The intrinsic that reads `SYSTEM_VALUE_VERTEX_ID`.
pub(super) fn system_value_intrinsic(name: &str) -> Option<IntrinsicOp> {
    match name.strip_prefix("SYSTEM_VALUE_")? {
        "VERTICES_IN" => Some(IntrinsicOp::LoadPatchVerticesIn),
        name => IntrinsicOp::from_name(&format!("load_{}", name.to_ascii_lowercase())),
    }
}

/// The rules that depend on the stage and the options. `None` is uniform.
pub(super) struct Rules<'a> {
    pub shader: &'a Shader,
    options: Options,
    /// The options that have made a difference.
    pub consulted: Options,
}

impl<'a> Rules<'a> {
    pub(super) fn new(shader: &'a Shader, options: Options) -> Self {
        Self { shader, options, consulted: Options::default() }
    }

    pub(super) fn has(&mut self, option: DivergenceOption) -> bool {
        self.consulted.insert(option);
        self.options.contains(option)
    }

    fn without(&mut self, option: DivergenceOption) -> Option<Reason> {
        (!self.has(option)).then_some(Reason::Without(option))
    }

    fn with(&mut self, option: DivergenceOption) -> Option<Reason> {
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

    pub(super) fn intrinsic(&mut self, intrinsic: &Intrinsic) -> Option<Reason> {
        match intrinsic.op.info().divergence.variation {
            Variation::Memory if intrinsic.is(Access::READONLY) => None,
            Variation::Memory => self.with(UniformLoadTears),
            Variation::Scan | Variation::Reduction => {
                let op = intrinsic.get(IndexKey::ReductionOp).map_or("", AluOp::name);
                let is_idempotent =
                    op.ends_with("min") || op.ends_with("max") || op == "iand" || op == "ior";
                (!is_idempotent).then_some(Reason::Scan)
            }
            Variation::Register => intrinsic.flag(IndexKey::Divergent).then_some(Reason::Register),
            variation => self.variation(variation),
        }
    }

    fn variation(&mut self, variation: Variation) -> Option<Reason> {
        use Variation::*;
        match variation {
            Uniform | BothSources | FlaggedSources | Memory | Scan | Reduction | Register => None,
            Lane => Some(Reason::PerLane),
            Unlisted => Some(Reason::Unlisted),
            Unknown => Some(Reason::NoRule),
            Parameter => Some(Reason::Parameter),
            Primitive => self.without(SinglePrimPerSubgroup),
            ShaderRecord => self.without(ShaderRecordPtrUniform),
            ShadingRate => self.without(SingleFragShadingRatePerSubgroup),
            View if self.has(ViewIndexUniform) => None,
            Patch | Input | VertexInput | Output | PrimitiveId | View | Workgroup => {
                self.by_stage(|rules, stage| rules.variation_in(stage, variation))
            }
        }
    }

    fn variation_in(&mut self, stage: Stage, variation: Variation) -> Option<Reason> {
        use Variation::*;
        match (stage, variation) {
            (Stage::Fragment, Input | PrimitiveId | View) => self.without(SinglePrimPerSubgroup),
            (Stage::TessCtrl, Patch | Output | PrimitiveId) => {
                self.without(SinglePatchPerTcsSubgroup)
            }
            (Stage::TessEval, Patch | Input | VertexInput | PrimitiveId) => {
                self.without(SinglePatchPerTesSubgroup)
            }
            (Stage::Compute, Workgroup) => self.with(MultipleWorkgroupPerComputeSubgroup),
            (Stage::Task | Stage::Mesh, Output) | (_, Workgroup) => None,
            (_, View) => Some(Reason::Without(ViewIndexUniform)),
            _ => Some(Reason::PerLane),
        }
    }

    /// A pointer to a variable counts as divergent when each lane has its own copy.
    pub(super) fn variable(&mut self, variable: &Variable) -> Option<Reason> {
        use VarMode::*;
        match variable.mode {
            Uniform | Ubo | Ssbo | Shared | TaskPayload | Global | Image => None,
            System => match variable.location().and_then(|location| location.name()) {
                Some(name) => system_value_intrinsic(name).map_or(Some(Reason::Unlisted), |op| {
                    self.variation(op.info().divergence.variation)
                }),
                None => Some(Reason::NoDeclaration),
            },
            ShaderIn | ShaderOut => self.by_stage(|rules, stage| rules.varying_in(stage, variable)),
            Other(_) => Some(Reason::NoDeclaration),
            _ => Some(Reason::Variable),
        }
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
