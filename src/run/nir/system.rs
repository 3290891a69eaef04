//! System values. Those that follow from the lane's position are computed, so that they agree with
//! each other; the rest are inputs.

use itertools::Itertools;
use nir_ir::op::Variation;
use nir_ir::{Body, Channel, DerefKind, IndexKey, InstrId, IntrinsicOp, Scalar, Shader, Stage};
use smol_str::{SmolStr, format_smolstr};

use super::instr::Handled;
use super::{Access, At, Wave};
use crate::seeds::{Content, Usage};
use crate::value::Vector;
use crate::{Executable, Region, Space, Value};

pub(super) const FACE_SLOT: u64 = 24;

/// Passes rely on the limits of ids and counts, and none is below this.
const MAX_COUNT: u32 = 1023;
const COUNT: Content = Content::AtMost(MAX_COUNT);

/// The counts whose names do not say so.
const COUNTS: [&str; 4] = ["first_vertex", "base_vertex", "base_instance", "view_index"];

/// Values that a fragment shader can also read as an input: the first word, and whether it is flat.
const FRAGMENT_INPUTS: [(&str, u64, bool); 9] = [
    ("frag_coord", 0, false),
    ("frag_coord_xy", 0, false),
    ("frag_coord_z", 2, false),
    ("frag_coord_w", 3, false),
    ("frag_coord_w_rcp", 3, false),
    ("primitive_id", 21 * 4, true),
    ("layer_id", 22 * 4, true),
    ("front_face", FACE_SLOT * 4, true),
    ("point_coord", 25 * 4, false),
];

/// The input slot in which a fragment shader also finds a system value.
pub(crate) fn fragment_slot(name: &str) -> Option<u64> {
    FRAGMENT_INPUTS.iter().find(|input| input.0 == name).map(|input| input.1 / 4)
}

/// Whether a fragment shader's input slot comes from the rasterizer, and not from vertices.
pub(crate) fn is_from_rasterizer(slot: u64) -> bool {
    FRAGMENT_INPUTS.iter().any(|input| input.1 / 4 == slot)
}

/// A system value, named alike however it is loaded.
pub(crate) struct SystemValue {
    /// As today's intrinsic, without `load_`.
    pub name: SmolStr,
    /// Which of several, such as an argument's number.
    index: Option<i64>,
    differs_by_lane: bool,
}

impl SystemValue {
    fn loaded_by(op: IntrinsicOp) -> Option<Self> {
        let op = op.info().system_value.and_then(IntrinsicOp::loading).unwrap_or(op);
        // Only if every release says so, or a run would contradict the marks of one.
        let rules = op.info().divergence;
        let differs_by_lane =
            [rules.first, rules.latest()].iter().all(|rule| rule.variation == Variation::Lane);
        let name = SmolStr::new_static(op.name().strip_prefix("load_")?);
        Some(Self { name, index: None, differs_by_lane })
    }

    pub(crate) fn full_name(&self) -> SmolStr {
        self.index.map_or(self.name.clone(), |index| format_smolstr!("{}{index}", self.name))
    }
}

/// The system value that an instruction loads, by its intrinsic or through a variable.
pub(crate) fn system_value_of(shader: &Shader, body: &Body, id: InstrId) -> Option<SystemValue> {
    let load = body[id].as_intrinsic().filter(|_| body[id].def.is_some())?;
    let Some(src) = body[id].srcs().first() else {
        use IndexKey::{Base, CallIdx, DriverLocation, StreamId, UcpId};
        let keys = [Base, UcpId, StreamId, DriverLocation, CallIdx];
        let index = keys.into_iter().find_map(|key| load.int(key));
        let value = SystemValue::loaded_by(load.op)?;
        let differs_by_lane = value.differs_by_lane || load.flag(IndexKey::Divergent);
        return Some(SystemValue { index, differs_by_lane, ..value });
    };
    let DerefKind::Var(var) = body[src.def].as_deref()?.kind else { return None };
    let location = shader.variables[var].location()?;
    let name = location.name()?.strip_prefix("SYSTEM_VALUE_")?;
    let known = location.system_value_intrinsic().and_then(SystemValue::loaded_by);
    let name = name.to_lowercase().into();
    known.or(Some(SystemValue { name, index: None, differs_by_lane: false }))
}

fn is_count(name: &str) -> bool {
    name.contains("_id") || name.starts_with("num_") || COUNTS.contains(&name)
}

/// The most that a channel of the entry point holds, if it is a system value that passes know to
/// be limited.
pub(crate) fn system_value_bound(executable: &Executable, channel: Channel) -> Option<u32> {
    let body = executable.shader.entry()?;
    let value = system_value_of(&executable.shader, body, channel.def)?;
    let (lanes, wave) = (executable.workgroup_lanes().unwrap_or(1024), u32::from(crate::MAX_LANES));
    let stated = body[channel.def].as_intrinsic()?.int(IndexKey::ArgUpperBoundU32Amd);
    Some(match &*value.name {
        "local_invocation_id" => {
            executable.workgroup_size?.get(usize::from(channel.component))?.saturating_sub(1)
        }
        "local_invocation_index" => lanes - 1,
        "subgroup_invocation" => wave - 1,
        "subgroup_id" => (lanes - 1) / wave,
        "num_subgroups" => lanes.div_ceil(wave),
        name if is_count(name) => MAX_COUNT,
        _ => stated.filter(|&most| most > 0)? as u32,
    })
}

impl Wave<'_, '_> {
    pub(super) fn system_value(&mut self, at: At, _: &nir_ir::Intrinsic) -> Handled {
        let value = system_value_of(&self.executable.shader, at.frame.body, at.id);
        Ok(value.map(|value| self.load_system_value(at, &value)))
    }

    fn load_system_value(&mut self, at: At, value: &SystemValue) -> Vector {
        let (name, axes) = (&*value.name, 0..at.instr.shape().num_components);
        if let Some(values) =
            axes.map(|axis| self.computed(at, name, axis)).collect::<Option<Vector>>()
        {
            for (axis, &own) in (0..).zip(&values).filter(|_| self.options.logs_accesses) {
                let start = self.memory.start_of(Region::named(Space::System, value.full_name()));
                self.log_access(at, axis, start.plus(u64::from(axis) * 4), own, false);
            }
            return values;
        }
        // The old `frag_coord_zw` loads one component.
        let part = at.instr.as_intrinsic().map_or(0, |load| load.component());
        let name = if name == "frag_coord_zw" { "frag_coord" } else { name };
        let as_input = FRAGMENT_INPUTS.iter().find(|input| input.0 == name);
        if let Some(&(_, word, is_flat)) =
            as_input.filter(|_| self.stage() == Some(Stage::Fragment))
        {
            let (byte, weights) = ((word + u64::from(part)) * 4, (!is_flat).then_some([0.0; 2]));
            let access = self.slot_access(Region::of(Space::Input), byte, weights);
            let is_reciprocal = name.ends_with("_rcp");
            let access = access.holding((!is_flat).then_some(Content::Float));
            let reciprocal =
                |w: Value| Value::float(w.scalar.as_float().recip(), 32).depending_on(w);
            let values = self.load(at, access).into_iter();
            return values.map(|own| if is_reciprocal { reciprocal(own) } else { own }).collect();
        }
        let int = |key| at.instr.as_intrinsic().and_then(|own| own.int(key)).filter(|&int| int > 0);
        let bound = int(IndexKey::ArgUpperBoundU32Amd).map(|most| Content::AtMost(most as u32));
        let is_aligned = int(IndexKey::ArgNumLsbZero).map(|_| Content::Bits);
        let usage = Usage {
            content: bound.or(is_aligned).or(is_count(name).then_some(COUNT)),
            differs_by_lane: value.differs_by_lane,
            // An argument register may hold anything, such as a push constant.
            is_limited: !["_arg_", "ttmp_register", "user_data"]
                .iter()
                .any(|own| name.contains(own)),
            wish: self.local_id_in_argument(at).map(|id| Scalar::from_uint(id, at.bit_size())),
            ..Usage::default()
        };
        let start = self.start_of(Region::named(Space::System, value.full_name()));
        self.load(at, Access { usage, ..start.in_words() })
    }

    /// The only VGPR arguments of a compute shader are its local ids, which their bounds tell apart.
    /// Made-up values would give two lanes one id, and so a race.
    fn local_id_in_argument(&self, at: At) -> Option<u64> {
        let body = at.frame.body;
        let argument = |id: InstrId| {
            let load =
                body[id].as_intrinsic().filter(|own| own.op == IntrinsicOp::LoadVectorArgAmd)?;
            Some((load.int(IndexKey::ArgUpperBoundU32Amd)? as u64, load.base()))
        };
        let (bound, base) = argument(at.id).filter(|_| self.stage() == Some(Stage::Compute))?;
        let packed = |id: &dyn Fn(u8) -> u64| (0..3).map(|axis| id(axis) << (10 * axis)).sum();
        if bound == packed(&|axis| self.workgroup_size(axis) - 1) {
            return Some(packed(&|axis| self.local_id(at, axis)));
        }
        let others =
            body.instrs().filter_map(argument).filter(|own| own.0 == bound && own.1 < base);
        let mut axes = (0..3).filter(|&axis| self.workgroup_size(axis) - 1 == bound);
        axes.nth(others.unique().count()).map(|axis| self.local_id(at, axis))
    }

    fn computed(&mut self, at: At, name: &str, axis: u8) -> Option<Value> {
        let wave_size = u64::from(self.options.launch.wave_size.clamp(1, crate::MAX_LANES));
        let lane = self.local_index(at) % wave_size;
        let below = (1 << lane) - 1;
        let mask = |lanes: u64| {
            let lanes = lanes & u64::MAX >> 64u64.saturating_sub(wave_size);
            lanes.checked_shr(u32::from(axis) * u32::from(at.bit_size())).unwrap_or(0)
        };
        let value = match name {
            "subgroup_size" => wave_size,
            "subgroup_invocation" => lane,
            "subgroup_id_shift_ir3" => wave_size.ilog2().into(),
            "subgroup_id" => self.local_index(at) / wave_size,
            "base_global_invocation_id" | "base_workgroup_id" => 0,
            "subgroup_eq_mask" => mask(1 << lane),
            "subgroup_lt_mask" => mask(below),
            "subgroup_le_mask" => mask(below | 1 << lane),
            "subgroup_gt_mask" => mask(!(below | 1 << lane)),
            "subgroup_ge_mask" => mask(!below),
            "invocation_id" if self.stage() == Some(Stage::TessCtrl) => at.lane.into(),
            "vertex_id" => {
                self.input(at, "vertex_id_zero_base", 0) + self.input(at, "first_vertex", 0)
            }
            "instance_index" => {
                self.input(at, "instance_id", 0) + self.input(at, "base_instance", 0)
            }
            "num_subgroups" => self.invocations().div_ceil(wave_size),
            "workgroup_size" => self.workgroup_size(axis),
            "local_invocation_index" => self.local_index(at),
            "local_invocation_id" => self.local_id(at, axis),
            "global_invocation_id" => {
                self.input(at, "workgroup_id", axis) * self.workgroup_size(axis)
                    + self.local_id(at, axis)
            }
            _ => return None,
        };
        Some(Value::uint(value, at.bit_size()))
    }

    fn input(&mut self, at: At, name: &'static str, axis: u8) -> u64 {
        let start = self.memory.start_of(Region::named(Space::System, name));
        let usage = || {
            let value =
                IntrinsicOp::from_name(&format!("load_{name}")).and_then(SystemValue::loaded_by);
            let differs_by_lane = value.is_some_and(|value| value.differs_by_lane);
            Usage { content: Some(COUNT), differs_by_lane, ..Usage::default() }
        };
        self.memory.load(start.plus(u64::from(axis) * 4), at.lane, 32, &usage).bits()
    }

    /// With no size in the header, the wave is the workgroup.
    fn workgroup_size(&self, axis: u8) -> u64 {
        let size = self.executable.workgroup_size;
        let size = size.unwrap_or([self.options.launch.wave_size.into(), 1, 1]);
        size.get(usize::from(axis)).map_or(1, |&length| length.clamp(1, 1 << 16).into())
    }

    fn invocations(&self) -> u64 {
        (0..3).map(|axis| self.workgroup_size(axis)).product()
    }

    fn local_index(&self, at: At) -> u64 {
        self.options.launch.first_invocation % self.invocations()
            + u64::from(self.memory.lane_of_run(at.lane))
    }

    fn local_id(&self, at: At, axis: u8) -> u64 {
        let inner: u64 = (0..axis.min(3)).map(|axis| self.workgroup_size(axis)).product();
        self.local_index(at) / inner % self.workgroup_size(axis)
    }
}
