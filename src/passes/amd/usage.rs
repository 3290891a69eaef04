//! What a dump reveals about the arguments that it needs.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::load::{Load, loaded_argument};
use super::system_values::SystemValue;
use nir_ir::{
    Body, ComponentMask, Driver, Header, HeaderKey, IndexKey, InstrId, Interpolation, Intrinsic,
    IntrinsicOp, Provenance, Release, Shader, Stage, VarMode,
};

#[derive(Clone, Debug)]
pub(super) struct Usage {
    pub stage: Option<Stage>,
    pub next: Option<Stage>,
    pub header: Header,
    pub provenance: Provenance,
    /// Whether Mesa printed the header and all of the code, so that what they lack is not there.
    pub is_whole: bool,
    /// `None` if it may be either of AMD's.
    pub driver: Option<Driver>,
    pub may_have_push_constants: bool,
    intrinsics: FixedBitSet,
    system_values: u128,
    /// The barycentric arguments that intrinsics ask for.
    pub barycentrics: Vec<&'static str>,
    pub frag_pos: ComponentMask,
    pub workgroup_ids: ComponentMask,
    pub streamout_buffers: ComponentMask,
    pub loads: BTreeMap<u16, Load>,
    /// Each function's `overwrite_*_arguments_amd`.
    pub overwrites: Vec<(usize, InstrId)>,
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

/// Every shader of radeonsi has a name, and most are marked as OpenGL's.
fn driver(shader: &Shader) -> Option<Driver> {
    let header = &shader.header;
    let name = header.get(HeaderKey::Name).unwrap_or_default();
    let is_gallium = ["GLSL", "ARB", "TTN"].iter().any(|prefix| name.starts_with(prefix))
        || header.flag(HeaderKey::FirstUboIsDefaultUbo)
        || header.get(HeaderKey::UserDataComponentsAmd).is_some()
        || header.get(HeaderKey::BlitSgprsAmd).is_some();
    match shader.provenance.driver {
        Some(driver @ (Driver::Radv | Driver::Radeonsi)) => Some(driver),
        _ if is_gallium => Some(Driver::Radeonsi),
        _ if shader.stage.is_some() && (name.is_empty() || name.starts_with("meta")) => {
            Some(Driver::Radv)
        }
        _ => None,
    }
}

impl Usage {
    pub(super) fn of(shader: &Shader) -> Self {
        let header = &shader.header;
        let is_printed = [HeaderKey::SourceBlake3, HeaderKey::SourceSha1]
            .into_iter()
            .any(|key| header.get(key).is_some());
        let is_whole = is_printed && !shader.provenance.is_excerpt;
        let mut usage = Self {
            stage: shader.stage,
            // Drivers that do not fill it in leave a zero, which prints as the vertex stage.
            next: header.next_stage().filter(|&next| next != Stage::Vertex),
            header: header.clone(),
            provenance: shader.provenance.clone(),
            is_whole,
            driver: driver(shader),
            // The driver's own shaders load them with no variable.
            may_have_push_constants: !is_whole
                || header.flag(HeaderKey::Internal)
                || header.get(HeaderKey::Name).is_some_and(|name| name.starts_with("meta"))
                || header.number(HeaderKey::Uniforms).is_some_and(|size| size > 0)
                || shader.globals_of(VarMode::PushConst).next().is_some(),
            intrinsics: FixedBitSet::with_capacity(IntrinsicOp::ALL.len()),
            system_values: header.number(HeaderKey::SystemValuesRead).unwrap_or(0),
            barycentrics: Vec::new(),
            frag_pos: ComponentMask::default(),
            workgroup_ids: ComponentMask::default(),
            streamout_buffers: ComponentMask::default(),
            loads: BTreeMap::new(),
            overwrites: Vec::new(),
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
        // In an excerpt, or in code that is being written, the uses may be yet to come.
        let is_all_read = self.provenance.is_excerpt || !self.is_whole && !body.is_used(id);
        let read = || match body.num_components(id) {
            count @ ..=4 if is_all_read => ComponentMask((1 << count) - 1),
            _ => body.components_read(id),
        };
        match intrinsic.op {
            LoadFragCoord | LoadFragCoordXy | LoadSamplePos => self.frag_pos.0 |= read().0,
            LoadFragCoordZ => self.frag_pos.0 |= 1 << 2,
            LoadFragCoordW | LoadFragCoordWRcp => self.frag_pos.0 |= 1 << 3,
            LoadWorkgroupId => self.workgroup_ids.0 |= read().0,
            LoadStreamoutOffsetAmd => self.streamout_buffers.0 |= 1 << (intrinsic.base() & 3),
            OverwriteVsArgumentsAmd | OverwriteTesArgumentsAmd => {
                self.overwrites.push((function, id));
            }
            _ => {}
        }
        if let Some((index, file)) = loaded_argument(intrinsic) {
            let new = || Load::new(file, body.num_components(id));
            self.loads.entry(index).or_insert_with(new).note(body, id, intrinsic);
        }
        let new = barycentric_argument(intrinsic).filter(|name| !self.barycentrics.contains(name));
        self.barycentrics.extend(new);
    }

    pub(super) fn has(&self, op: IntrinsicOp) -> bool {
        self.intrinsics.contains(op as usize)
    }

    pub(super) fn ops(&self) -> impl Iterator<Item = IntrinsicOp> {
        self.intrinsics.ones().map(|index| IntrinsicOp::ALL[index])
    }

    /// Whether the header lists the system value, if `release` printed it.
    pub(super) fn lists(&self, value: SystemValue, release: Release) -> bool {
        let (first, last) = self.provenance.releases.clone().into_inner();
        last >= Release::REFERENCE && value.is_in(self.system_values, release.max(first).min(last))
    }

    /// A number of the header. Mesa leaves out one that is zero.
    pub(super) fn number(&self, key: HeaderKey) -> u32 {
        self.header.number(key).map_or(0, |value| value.try_into().unwrap_or(u32::MAX))
    }

    pub(super) fn is_gs_copy(&self) -> bool {
        self.header.get(HeaderKey::Name) == Some("gs_copy")
    }

    pub(super) fn has_inputs(&self) -> bool {
        self.header.get(HeaderKey::InputsRead).is_some()
    }

    pub(super) fn may_have_streamout(&self) -> bool {
        !self.is_whole || self.is_gs_copy() || self.header.get(HeaderKey::XfbStride).is_some()
    }

    /// A bit for each transform feedback buffer that has a stride, if the header lists them.
    pub(super) fn streamout_strides(&self) -> Option<u16> {
        let strides = self.header.get(HeaderKey::XfbStride)?.trim_matches(['{', '}']).split(',');
        let used = (0..4).zip(strides).filter(|(_, stride)| stride.trim() != "0");
        Some(used.map(|(buffer, _)| 1 << buffer).sum())
    }

    pub(super) fn workgroup(&self) -> Option<[u32; 3]> {
        self.header.workgroup_size()
    }

    pub(super) fn has_variable_workgroup(&self) -> bool {
        self.header.get(HeaderKey::WorkgroupSize).is_some_and(|size| size.contains("variable"))
            || self.header.flag(HeaderKey::WorkgroupSizeVariable)
    }
}
