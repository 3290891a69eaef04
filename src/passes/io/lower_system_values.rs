//! `nir_lower_system_values`: turns system value variables into intrinsics, and computes the values
//! that follow from others.
//!
//! A variable's location names its intrinsic; where an old dump has a number there, its GLSL name
//! does. The global invocation ID is computed from the workgroup's and the local one, a fixed
//! workgroup size is a constant, and the options derive the local ID from the local index or the
//! reverse. Loads that are intrinsics already are treated alike.

use rustc_hash::FxHashMap;

use crate::vars::path::{self, Access, Path, Step};
use crate::vars::{remove_dead_variables, vector};
use crate::{Action, Param, Pass, edit};
use nir_ir::op::Width;
use nir_ir::{
    AluOp, Body, Builder, DefId, InstrId, Intrinsic, IntrinsicOp, Location, Scalar, Shader, Shape,
    VarId, VarMode, Variable,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_system_values",
    summary: "Turns system value variables into intrinsics, and computes invocation IDs from one another.",
    params: &[
        Param::off(
            "lower_cs_local_id_from_index",
            "Compute the local invocation ID from the local index.",
        ),
        Param::off(
            "lower_cs_local_index_from_id",
            "Compute the local index from the local invocation ID, unless the reverse is asked for.",
        ),
    ],
    action: Action::Shader(|shader, context| {
        let id_from_index = context.flag("lower_cs_local_id_from_index");
        Ok(lower_system_values(shader, id_from_index, context.flag("lower_cs_local_index_from_id")))
    }),
};

pub fn lower_system_values(shader: &mut Shader, id_from_index: bool, index_from_id: bool) -> bool {
    let workgroup_size = shader.header.workgroup_size();
    let index_from_id = index_from_id && !id_from_index;
    let lowering = Lowering { id_from_index, index_from_id, workgroup_size };
    let variables = shader.variables.iter();
    let values: FxHashMap<VarId, SystemValue> =
        variables.filter_map(|(var, own)| Some((var, SystemValue::of(own)?))).collect();
    let progress = edit::rewrite_instrs(shader, |body, load| {
        let value = match Access::of(body, load) {
            Some(Access::Load { from }) => lowering.load_variable(body, &values, load, from),
            _ => body[load].intrinsic_op().and_then(|op| {
                let bit_size = body.bit_size(load);
                lowering.derive(&mut Builder::before(body, load), op, bit_size)
            }),
        };
        value.map(|value| path::replace_load(body, load, value)).is_some()
    });
    let is_whole = !shader.provenance.is_excerpt;
    (is_whole && remove_dead_variables(shader, &[VarMode::System])) | progress
}

#[derive(Clone, Copy)]
pub(super) enum SystemValue {
    Loaded(IntrinsicOp),
    /// The instance ID, counted from the base instance.
    InstanceIndex,
}

impl SystemValue {
    pub(super) fn of(variable: &Variable) -> Option<Self> {
        let variable = Some(variable).filter(|own| own.mode == VarMode::System)?;
        let by_location = variable.location().and_then(Location::system_value_intrinsic);
        let value = by_location.map(Self::Loaded).or_else(|| {
            let location = variable.location().and_then(Location::name);
            let name = location.and_then(|name| name.strip_prefix("SYSTEM_VALUE_"));
            Self::spelt(name.or(variable.name.strip_prefix("gl_"))?)
        });
        // A declaration does not say what the sources or indices of a load would be.
        value.filter(|value| match value {
            Self::Loaded(op) => op.info().srcs.is_empty() && op.info().indices.is_empty(),
            Self::InstanceIndex => true,
        })
    }

    /// By a name that differs from today's in more than its prefix: `WORK_GROUP_ID`, `FrontFacing`.
    fn spelt(name: &str) -> Option<Self> {
        let letters = |name: &str| name.replace('_', "").to_ascii_uppercase();
        let name = match &*letters(name) {
            "INSTANCEINDEX" => return Some(Self::InstanceIndex),
            "LOCALGROUPSIZE" => "WORKGROUP_SIZE",
            "PATCHVERTICESIN" => "VERTICES_IN",
            "FRONTFACING" => "FRONT_FACE",
            spelling => {
                let mut known = IntrinsicOp::ALL.iter().filter_map(|op| op.info().system_value);
                known.find(|own| letters(own) == spelling)?
            }
        };
        IntrinsicOp::loading(name).map(Self::Loaded)
    }
}

struct Lowering {
    id_from_index: bool,
    index_from_id: bool,
    workgroup_size: Option<[u32; 3]>,
}

const UVEC3: Shape = Shape::new(3, 32);
const UINT: Shape = Shape::scalar(32);

impl Lowering {
    fn load_variable(
        &self,
        body: &mut Body,
        values: &FxHashMap<VarId, SystemValue>,
        load: InstrId,
        deref: DefId,
    ) -> Option<DefId> {
        let (path, mut shape) = (Path::of(body, deref)?, body.shape(load));
        let (value, element) = match (*values.get(&path.var)?, &path.steps[..]) {
            (value, []) => (value, None),
            (value, [Step::Index(index)]) if shape.num_components == 1 => (value, Some(*index)),
            _ => return None,
        };
        let b = &mut Builder::before(body, load);
        let SystemValue::Loaded(op) = value else {
            let parts = [IntrinsicOp::LoadInstanceId, IntrinsicOp::LoadBaseInstance]
                .map(|op| self.value(b, op, UINT));
            return Some(b.alu(AluOp::Iadd, parts));
        };
        match (op.info().result?, element) {
            (Width::Fixed(width), Some(_)) => shape.num_components = width,
            (Width::Fixed(width), None) if width != shape.num_components => return None,
            _ => {}
        }
        let whole = self.value(b, op, shape);
        Some(element.map_or(whole, |index| vector::extract(b, whole, index)))
    }

    fn value(&self, b: &mut Builder, op: IntrinsicOp, shape: Shape) -> DefId {
        self.derive(b, op, shape.bit_size).unwrap_or_else(|| b.load(Intrinsic::new(op), [], shape))
    }

    /// The value of `op`, if it is to be computed from others.
    fn derive(&self, b: &mut Builder, op: IntrinsicOp, bit_size: u8) -> Option<DefId> {
        use IntrinsicOp::*;
        let value = match op {
            _ if bit_size != 32 => return None,
            LoadWorkgroupSize => {
                b.constant(self.workgroup_size?.map(|size| Scalar::from_uint(size.into(), 32)))
            }
            LoadLocalInvocationId if self.id_from_index => self.local_id(b),
            LoadLocalInvocationIndex if self.index_from_id => self.local_index(b),
            LoadGlobalInvocationId => {
                let [group, size, local] =
                    [LoadWorkgroupId, LoadWorkgroupSize, LoadLocalInvocationId]
                        .map(|op| self.value(b, op, UVEC3));
                let first = b.alu(AluOp::Imul, [group, size]);
                b.alu(AluOp::Iadd, [first, local])
            }
            _ => return None,
        };
        Some(value)
    }

    fn width_and_height(&self, b: &mut Builder) -> [DefId; 2] {
        let size = self.value(b, IntrinsicOp::LoadWorkgroupSize, UVEC3);
        [0, 1].map(|axis| b.channel(size, axis))
    }

    fn local_id(&self, b: &mut Builder) -> DefId {
        let index = self.value(b, IntrinsicOp::LoadLocalInvocationIndex, UINT);
        let [width, height] = self.width_and_height(b);
        let (x, row) = (b.alu(AluOp::Umod, [index, width]), b.alu(AluOp::Udiv, [index, width]));
        let (y, z) = (b.alu(AluOp::Umod, [row, height]), b.alu(AluOp::Udiv, [row, height]));
        b.vec([x, y, z])
    }

    fn local_index(&self, b: &mut Builder) -> DefId {
        let id = self.value(b, IntrinsicOp::LoadLocalInvocationId, UVEC3);
        let ([width, height], z) = (self.width_and_height(b), b.channel(id, 2));
        [(height, 1), (width, 0)].into_iter().fold(z, |outer, (size, axis)| {
            let (first, own) = (b.alu(AluOp::Imul, [outer, size]), b.channel(id, axis));
            b.alu(AluOp::Iadd, [first, own])
        })
    }
}
