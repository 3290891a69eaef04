//! The ways in which a shader reaches its data, and how they differ between two shaders.
//!
//! A lowering may replace one way by another, such as a struct's members by offsets, or a push
//! constant by an argument register. The driver then feeds the shader to match, and no dump says
//! how. So different results prove nothing.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use nir_ir::{
    ArrayIndex, Body, DerefKind, GlslType, IndexKey, InstrId, InstrKind, Intrinsic, IntrinsicOp,
    Location, Shader, Stage, TexSrcKind, VarMode, Variable,
};
use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use crate::{Mismatch, Space, nir};

/// One way to reach data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Port {
    /// A system value, or an input that is no generic varying.
    System(SmolStr),
    /// A system value that follows from the size of a wave.
    Wave(SmolStr),
    /// An output that is no generic varying.
    Output(SmolStr),
    /// A uniform, or an input or output that has no slot.
    Variable(SmolStr),
    Derefs(VarMode),
    /// An access that starts at this member of a struct, and goes on into its neighbours.
    Beyond(SmolStr),
    Addresses(Space),
    /// A way to name a resource or to read one.
    Intrinsic(SmolStr),
    /// A texture or image operation, with the form of its operands.
    Lookup(SmolStr),
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Derefs(mode) => write!(f, "`{mode}` variables"),
            Self::Beyond(member) => write!(f, "the members next to `{}`", member.escape_debug()),
            Self::Addresses(space) => write!(f, "`{}` offsets", <&str>::from(space)),
            Self::System(name)
            | Self::Wave(name)
            | Self::Output(name)
            | Self::Variable(name)
            | Self::Intrinsic(name)
            | Self::Lookup(name) => write!(f, "`{}`", name.escape_debug()),
        }
    }
}

/// The ports that only one of two shaders has.
pub(super) struct Interface {
    gone: Vec<Port>,
    new: Vec<Port>,
}

impl Interface {
    /// TGSI has one form for all constants and one for all textures, which fits once they have numbers.
    pub(super) fn between(shaders: [&Shader; 2], is_one_language: bool) -> Self {
        let [old, new] = shaders.map(ports);
        let is_unplaced = || shaders.into_iter().any(nir::has_unplaced_uniforms);
        let counts = |port: &&Port| match port {
            Port::Derefs(VarMode::Uniform) | Port::Lookup(_) => is_one_language || is_unplaced(),
            Port::Addresses(_) | Port::Variable(_) | Port::Intrinsic(_) => is_one_language,
            _ => true,
        };
        let only =
            |own: &BTreeSet<_>, other| own.difference(other).filter(counts).cloned().collect();
        let mut interface = Self { gone: only(&old, &new), new: only(&new, &old) };
        interface.gone.retain(|port| {
            !matches!(port, Port::Output(_) | Port::Addresses(_) | Port::Variable(_))
        });
        interface.new.retain(|port| !matches!(port, Port::Wave(_)));
        interface
    }

    pub(super) fn moves_uniforms(&self) -> bool {
        let ports = [Port::Derefs(VarMode::Uniform), Port::Intrinsic("load_uniform".into())];
        self.gone.iter().any(|port| ports.contains(port))
    }

    pub(super) fn new_output(&self) -> Option<&str> {
        self.new
            .iter()
            .find_map(|port| if let Port::Output(name) = port { Some(&**name) } else { None })
    }

    /// What came and went, if that may explain a mismatch. Memory that only the shader itself fills
    /// can have any layout.
    pub(super) fn change(&self, mismatch: &Mismatch) -> Option<String> {
        let is_shared_with_others = Space::Shared.is_result(mismatch.before.stage)
            || mismatch.before.reads.keys().any(|own| own.region.space == Space::Shared);
        let matters = |port: &&Port| match port {
            Port::Derefs(VarMode::Shared) | Port::Addresses(Space::Shared) => is_shared_with_others,
            port => **port != Port::Addresses(Space::Scratch),
        };
        let list = |ports: &[Port], verb: &str| {
            let mut ports = ports.iter().filter(matters);
            let (first, rest) = (ports.by_ref().take(2).join(" and "), ports.count());
            let rest = if rest > 0 { format!(", and {rest} more") } else { String::new() };
            (!first.is_empty()).then(|| format!("only the {verb} uses {first}{rest}"))
        };
        let lists = [list(&self.gone, "first"), list(&self.new, "second")];
        let change = Some(lists.into_iter().flatten().join("; ")).filter(|text| !text.is_empty());
        let mut places = mismatch.before.reads.keys().chain(&mismatch.places);
        let has_stack = places.any(|own| own.region.space == Space::Scratch);
        change.or(has_stack.then(|| "the stack's layout is shared with other shaders".into()))
    }
}

fn ports(shader: &Shader) -> BTreeSet<Port> {
    let uniforms = shader.globals_of(VarMode::Uniform);
    let mut ports: BTreeSet<_> =
        uniforms.map(|(_, var)| Port::Variable(var.name.clone())).collect();
    for (body, id) in shader.instr_ids() {
        match &body[id].kind {
            InstrKind::Intrinsic(intrinsic) => ports.extend(ports_of(shader, body, id, intrinsic)),
            InstrKind::Tex(tex) => {
                let coords =
                    tex.src_index(&TexSrcKind::Coord).map(|index| body.src_width(id, index));
                let kinds = tex.src_kinds.iter().map(AsRef::as_ref).sorted().join(", ");
                let (op, coords) = (tex.op.as_ref(), coords.unwrap_or(0));
                ports.insert(Port::Lookup(format_smolstr!("{op}{coords} ({kinds})")));
                // Drivers number samplers anew.
                let own = tex
                    .sampler_index
                    .filter(|&own| Some(own) != tex.texture_index && tex.op.needs_sampler());
                ports.extend(own.map(|own| Port::Intrinsic(format_smolstr!("{own} (sampler)"))));
            }
            InstrKind::Deref(_) => ports.extend(overreach(body, id).map(Port::Beyond)),
            // The face and coordinates on a cube, as the hardware takes them.
            InstrKind::Alu(alu) if alu.op.name().starts_with("cube") => {
                ports.insert(Port::Lookup(alu.op.name().into()));
            }
            _ => {}
        }
    }
    ports
}

fn ports_of(shader: &Shader, body: &Body, id: InstrId, intrinsic: &Intrinsic) -> Vec<Port> {
    let (op, name) = (intrinsic.op, intrinsic.op.name());
    if let Some(value) = nir::system_value_of(shader, body, id) {
        return system_ports(value.full_name(), shader.stage);
    }
    if name.contains("image_") {
        let format = intrinsic.text(IndexKey::Format).unwrap_or_default();
        return vec![Port::Lookup(format_smolstr!("{name} {format}"))];
    }
    if nir::is_vpm_store(intrinsic) {
        return vec![Port::Intrinsic("vertex memory".into())];
    }
    let has_own_layout =
        matches!(op, IntrinsicOp::LoadInputVertex | IntrinsicOp::LoadFsInputInterpDeltas)
            || op.vendor().is_some();
    if let Some(name) = nir::unknown_slot(intrinsic) {
        return vec![Port::Variable(name.into())];
    }
    if intrinsic.io_semantics().is_some() && !has_own_layout {
        let mode = if name.ends_with("output") { VarMode::ShaderOut } else { VarMode::ShaderIn };
        return slot_port(shader, &mode, nir::slot_of(intrinsic, shader)).into_iter().collect();
    }
    let derefs = body[id].srcs().iter().filter_map(|src| {
        let mode = body[src.def].as_deref()?.modes.first().filter(|mode| !mode.is_temp())?;
        match body.deref_var(src.def).map(|var| &shader.variables[var]) {
            Some(var) if matches!(mode, VarMode::ShaderIn | VarMode::ShaderOut) => {
                io_port(shader, body, src.def, var)
            }
            _ => Some(Port::Derefs(mode.clone())),
        }
    });
    let is_way = match op {
        IntrinsicOp::VulkanResourceIndex
        | IntrinsicOp::LoadUniform
        | IntrinsicOp::SetVertexAndPrimitiveCount => true,
        _ if name.ends_with("_with_counter") => true,
        _ => has_own_layout && !nir::crosses_lanes(&body[id]) && !name.contains("ssbo"),
    };
    let way = is_way.then(|| Port::Intrinsic(name.into()));
    derefs.chain(way.or(nir::space_of(op).map(Port::Addresses))).collect()
}

/// The member of a struct past whose ends a cast reaches.
fn overreach(body: &Body, id: InstrId) -> Option<SmolStr> {
    let (cast, parent) = (body[id].as_deref()?, body.deref_parent(id)?);
    let DerefKind::Cast { ptr_stride, .. } = cast.kind else { return None };
    let bits = |ty: &GlslType| {
        ty.shape().map(|own| u64::from(own.num_components) * u64::from(own.bit_size))
    };
    let elements_left = match body.deref_index(parent) {
        Some(ArrayIndex::Const(index)) => {
            let length = body[body.deref_parent(parent)?].as_deref()?.ty.indexed()?.1;
            u64::from(length).checked_sub(index as u64).filter(|_| length > 0)
        }
        Some(ArrayIndex::Dynamic(_)) => None,
        None => Some(1),
    };
    let room =
        elements_left.zip(bits(&body[parent].as_deref()?.ty)).map(|(count, each)| count * each);
    let is_beyond =
        ptr_stride != 0 || room.zip(bits(&cast.ty)).is_some_and(|(room, own)| own > room);
    members(body, parent).last().filter(|_| is_beyond).cloned()
}

fn members(body: &Body, deref: InstrId) -> impl Iterator<Item = &SmolStr> {
    body.deref_path(deref).into_iter().filter_map(|id| match &body[id].as_deref()?.kind {
        DerefKind::Struct(member) => Some(member),
        _ => None,
    })
}

fn io_port(shader: &Shader, body: &Body, deref: InstrId, var: &Variable) -> Option<Port> {
    let built_in = members(body, deref).next().map(|own| nir::built_in_slot(own));
    match (built_in, var.location().and_then(nir::slot_number)) {
        (Some(None), _) => Some(Port::Derefs(var.mode.clone())),
        (Some(Some(slot)), _) | (None, Some(slot)) => slot_port(shader, &var.mode, slot),
        (None, None) => Some(Port::Variable(var.name.clone())),
    }
}

/// Generic slots are no ports: a wrong one is a fault, or else the linker's work.
fn slot_port(shader: &Shader, mode: &VarMode, slot: u32) -> Option<Port> {
    let stage = shader.stage.filter(|_| slot < Location::FIRST_GENERIC_VARYING)?;
    let name = Location::of_slot(stage, mode, slot).to_smolstr();
    match mode {
        VarMode::ShaderOut => Some(Port::Output(name)),
        _ => (stage == Stage::Fragment).then_some(Port::System(name)),
    }
}

/// The inputs from which the interpreter takes or computes a system value.
fn system_ports(name: SmolStr, stage: Option<Stage>) -> Vec<Port> {
    let inputs = |names: &[&str]| names.iter().map(|&name| Port::System(name.into())).collect();
    if let Some(slot) = nir::fragment_slot(&name).filter(|_| stage == Some(Stage::Fragment)) {
        let slot = Location::of_slot(Stage::Fragment, &VarMode::ShaderIn, slot as u32);
        return vec![Port::System(slot.to_smolstr())];
    }
    let computed = ["subgroup_", "local_invocation_i", "preamble"];
    match &*name {
        "vertex_id" => inputs(&["vertex_id_zero_base", "first_vertex"]),
        "instance_index" => inputs(&["instance_id", "base_instance"]),
        "global_invocation_id" => inputs(&["workgroup_id"]),
        "subgroup_size" | "subgroup_id" | "num_subgroups" | "subgroup_id_shift_ir3" => {
            vec![Port::Wave(name)]
        }
        "workgroup_size" | "base_workgroup_id" | "base_global_invocation_id" | "param" => {
            Vec::new()
        }
        "barycentric_pixel" | "barycentric_centroid" | "barycentric_sample" => Vec::new(),
        name if computed.iter().any(|prefix| name.starts_with(prefix)) => Vec::new(),
        _ => vec![Port::System(name)],
    }
}
