//! What a dump reveals about the arguments that it needs.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::fields::{Bits, extracted};
use nir_ir::{
    AluOp, Body, ComponentMask, DefId, HeaderKey, IndexKey, InstrId, Interpolation, Intrinsic,
    IntrinsicOp, Release, Shader, Stage,
};
use nir_settings::amd::RegisterFile;

/// Bits of the header's `system_values_read` in Mesa 25.0.
#[derive(Clone, Copy)]
pub(super) enum SystemValue {
    NumSubgroups = 7,
    SubgroupId = 8,
    BaseInstance = 16,
    DrawId = 17,
    SampleId = 25,
    SampleMaskIn = 28,
    LayerId = 29,
    LocalInvocationIndex = 41,
    NumWorkgroups = 48,
    ViewIndex = 54,
    PerspPixel = 56,
    PerspSample = 57,
    PerspCentroid = 58,
    LinearPixel = 60,
    LinearCentroid = 61,
    LinearSample = 62,
    ShadingRate = 87,
    FullyCovered = 88,
}

/// What the dump does with one argument index.
#[derive(Clone, Debug)]
pub(super) struct Load {
    pub file: RegisterFile,
    /// Zero if the text does not say.
    pub size: u8,
    pub has_upper_bound: bool,
    /// It is completed to an address with the driver's fixed upper half.
    pub is_address: bool,
    /// It is computed with in a way that no pointer is.
    pub is_number: bool,
    pub extracts: SmallVec<[Bits; 4]>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    pub stage: Option<Stage>,
    pub next: Option<Stage>,
    pub previous: Option<Stage>,
    /// The dump may be from RADV 25.0, whose layouts are known.
    pub may_be_reference: bool,
    pub is_gs_copy: bool,
    pub has_inputs: bool,
    pub subgroup_size: Option<u32>,
    pub workgroup: Option<[u32; 3]>,
    pub tcs_vertices_out: u32,
    pub has_triangle_domain: bool,
    pub system_values: u128,
    pub intrinsics: FixedBitSet,
    /// The barycentric arguments that intrinsics ask for.
    pub barycentrics: Vec<&'static str>,
    pub frag_pos: ComponentMask,
    pub workgroup_ids: ComponentMask,
    pub streamout_buffers: ComponentMask,
    pub loads: BTreeMap<u16, Load>,
    /// Each function's `overwrite_*_arguments_amd`.
    pub overwrites: Vec<(usize, InstrId)>,
}

/// The index and file of `load_scalar_arg_amd` or `load_vector_arg_amd`.
pub(super) fn loaded_argument(body: &Body, def: DefId) -> Option<(u16, RegisterFile)> {
    let intrinsic = body[def].as_intrinsic()?;
    let file = match intrinsic.op {
        IntrinsicOp::LoadScalarArgAmd | IntrinsicOp::LoadScalarArgWgDivAmd => RegisterFile::Sgpr,
        IntrinsicOp::LoadVectorArgAmd => RegisterFile::Vgpr,
        _ => return None,
    };
    Some((intrinsic.int(IndexKey::Base)?.try_into().ok()?, file))
}

/// The argument that a barycentric intrinsic starts from.
pub(super) fn barycentric_argument(intrinsic: &Intrinsic) -> Option<&'static str> {
    use IntrinsicOp::*;
    let [perspective, linear] = match intrinsic.op {
        LoadBarycentricPixel | LoadBarycentricAtOffset | LoadBarycentricAtSample => {
            ["persp_center", "linear_center"]
        }
        LoadBarycentricCentroid => ["persp_centroid", "linear_centroid"],
        LoadBarycentricSample => ["persp_sample", "linear_sample"],
        LoadBarycentricModel => return Some("pull_model"),
        _ => return None,
    };
    let is_linear = intrinsic.get(IndexKey::InterpMode) == Some(Interpolation::NoPerspective);
    Some(if is_linear { linear } else { perspective })
}

/// Whether it adds a fixed upper half, as the driver does to its pointers. An upper half of zero
/// could be a mere widening, unless the result is loaded from.
fn completes_address(body: &Body, id: InstrId) -> bool {
    let (Some(AluOp::Pack642x32Split), [_, high]) = (body[id].alu_op(), body[id].srcs()) else {
        return false;
    };
    let mut users = body.uses(id).iter().filter_map(|at| at.instr());
    body.const_scalar(high.channel(0)).is_some_and(|high| {
        high.as_bool()
            || users.any(|user| body[user].intrinsic_op() == Some(IntrinsicOp::LoadSmemAmd))
    })
}

fn can_take_pointer(op: AluOp) -> bool {
    use AluOp::*;
    op.is_vec()
        || op.name().contains("pack_")
        || matches!(
            op,
            Mov | Iadd | Iadd3 | Imad | Isub | Bcsel | U2u64 | Ieq | Ine | Ult | UaddCarry
        )
}

impl Usage {
    pub(super) fn of(shader: &Shader) -> Self {
        let header = &shader.header;
        let number = |key| header.number(key).and_then(|value| u32::try_from(value).ok());
        let name = header.get(HeaderKey::Name).unwrap_or_default();
        let is_opengl = ["GLSL", "ARB", "TTN"].iter().any(|prefix| name.starts_with(prefix));
        let may_be_reference =
            shader.provenance.releases.contains(&Release::REFERENCE) && !is_opengl;
        let mut usage = Self {
            stage: shader.stage,
            // Drivers that do not fill it in leave a zero, which prints as the vertex stage.
            next: header.next_stage().filter(|&next| next != Stage::Vertex),
            previous: header.get(HeaderKey::PrevStage).and_then(Stage::from_name),
            may_be_reference,
            is_gs_copy: name == "gs_copy",
            has_inputs: header.get(HeaderKey::InputsRead).is_some(),
            subgroup_size: number(HeaderKey::SubgroupSize)
                .or(number(HeaderKey::MaxSubgroupSize))
                .filter(|size| matches!(size, 32 | 64)),
            workgroup: header.workgroup_size().filter(|size| !size.contains(&0)),
            tcs_vertices_out: number(HeaderKey::TcsVerticesOut).unwrap_or(0),
            has_triangle_domain: number(HeaderKey::PrimitiveMode) == Some(1),
            system_values: header
                .number(HeaderKey::SystemValuesRead)
                .filter(|_| may_be_reference)
                .unwrap_or(0),
            intrinsics: FixedBitSet::with_capacity(IntrinsicOp::ALL.len()),
            ..Self::default()
        };
        for (index, function) in shader.functions.iter().enumerate() {
            let Some(body) = &function.body else { continue };
            for id in body.instrs() {
                if let Some(intrinsic) = body[id].as_intrinsic() {
                    usage.note(index, body, id, intrinsic);
                }
            }
        }
        usage
    }

    fn note(&mut self, function: usize, body: &Body, id: InstrId, intrinsic: &Intrinsic) {
        use IntrinsicOp::*;
        self.intrinsics.insert(intrinsic.op as usize);
        match intrinsic.op {
            LoadFragCoord | LoadSamplePos => {
                self.frag_pos = self.frag_pos | body.components_read(id)
            }
            LoadWorkgroupId => self.workgroup_ids = self.workgroup_ids | body.components_read(id),
            LoadStreamoutOffsetAmd => self.streamout_buffers.0 |= 1 << (intrinsic.base() & 3),
            OverwriteVsArgumentsAmd | OverwriteTesArgumentsAmd => {
                self.overwrites.push((function, id))
            }
            LoadScalarArgAmd | LoadScalarArgWgDivAmd | LoadVectorArgAmd => {
                self.note_load(body, id, intrinsic)
            }
            _ => {
                let new = barycentric_argument(intrinsic)
                    .filter(|name| !self.barycentrics.contains(name));
                self.barycentrics.extend(new);
            }
        }
    }

    fn note_load(&mut self, body: &Body, id: InstrId, intrinsic: &Intrinsic) {
        let Some((index, file)) = loaded_argument(body, id) else { return };
        let load = self.loads.entry(index).or_insert_with(|| Load {
            file,
            size: body.num_components(id),
            has_upper_bound: false,
            is_address: false,
            is_number: false,
            extracts: SmallVec::new(),
        });
        load.has_upper_bound |= intrinsic.flag(IndexKey::ArgUpperBoundU32Amd);
        for user in body.uses(id).iter().filter_map(|at| at.instr()) {
            load.is_address |= completes_address(body, user);
            load.is_number |=
                load.size == 1 && body[user].alu_op().is_some_and(|op| !can_take_pointer(op));
            let bits = extracted(body, user).map(|(_, bits)| bits);
            load.extracts.extend(bits.filter(|bits| !load.extracts.contains(bits)));
        }
    }

    pub(super) fn has(&self, op: IntrinsicOp) -> bool {
        self.intrinsics.contains(op as usize)
    }

    pub(super) fn ops(&self) -> impl Iterator<Item = IntrinsicOp> {
        self.intrinsics.ones().map(|index| IntrinsicOp::ALL[index])
    }

    /// Whether the header lists the system value.
    pub(super) fn lists(&self, value: SystemValue) -> bool {
        self.system_values >> value as u32 & 1 == 1
    }

    /// Whether the header lists the system value, or the code loads it.
    pub(super) fn reads(&self, value: SystemValue, op: IntrinsicOp) -> bool {
        self.lists(value) || self.has(op)
    }
}
