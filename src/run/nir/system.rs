//! System values. Those that follow from the lane's position are computed, so that they agree with
//! each other; the rest are inputs.

use smol_str::format_smolstr;

use super::instr::Handled;
use super::{Access, At, Wave};
use crate::inputs::{Content, Usage};
use crate::value::Vector;
use crate::{Region, Space, Value};
use nir_ir::{IndexKey, Intrinsic, Stage};

pub(super) const FACE_SLOT: u64 = 24;

/// Passes rely on the limits of ids and counts, and none is below this.
const COUNT: Content = Content::AtMost(1023);

/// Values that a fragment shader can also read as an input, with the slot and whether it is flat.
const FRAGMENT_INPUTS: [(&str, u64, bool); 5] = [
    ("frag_coord", 0, false),
    ("primitive_id", 21, true),
    ("layer_id", 22, true),
    ("front_face", FACE_SLOT, true),
    ("point_coord", 25, false),
];

/// Inputs that are seeded for each lane. The rest are the same in the whole wave.
const PER_LANE: [&str; 11] = [
    "vertex_id_zero_base",
    "instance_id",
    "tess_coord",
    "pixel_coord",
    "sample_id",
    "sample_pos",
    "sample_mask_in",
    "vector_arg_amd",
    "gs_vertex_offset_amd",
    "initial_edgeflags_amd",
    "packed_passthrough_primitive_amd",
];

impl Wave<'_, '_> {
    pub(super) fn system_value(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        let is_input = at.instr.srcs().is_empty() && at.instr.def.is_some();
        let name = intrinsic.op.name().strip_prefix("load_").filter(|_| is_input);
        let index = [IndexKey::Base, IndexKey::UcpId, IndexKey::StreamId]
            .iter()
            .find_map(|&key| intrinsic.int(key));
        Ok(name.map(|name| self.load_system_value(at, name, index)))
    }

    /// `name` is the intrinsic's, or the lower-case name of the `SYSTEM_VALUE`.
    pub(super) fn load_system_value(&mut self, at: At, name: &str, index: Option<i64>) -> Vector {
        let name = match name {
            "work_group_id" | "workgroup_id_zero_base" => "workgroup_id",
            "num_work_groups" => "num_workgroups",
            "local_group_size" => "workgroup_size",
            "tess_coord_xy" => "tess_coord",
            _ => name,
        };
        let computed =
            (0..at.instr.shape().num_components).map(|axis| self.computed(at, name, axis));
        if let Some(values) = computed.collect() {
            return values;
        }
        let as_input = FRAGMENT_INPUTS.iter().find(|input| input.0 == name);
        let access = match as_input.filter(|_| self.stage() == Some(Stage::Fragment)) {
            Some(&(_, slot, is_flat)) => {
                self.slot_access(Region::of(Space::Input), slot * 16, is_flat)
            }
            None => {
                let full = index.map_or(name.into(), |index| format_smolstr!("{name}{index}"));
                let start = self.memory.start_of(Region::named(Space::System, full));
                let bound =
                    at.instr.as_intrinsic().and_then(|own| own.int(IndexKey::ArgUpperBoundU32Amd));
                let bound = bound.filter(|&most| most > 0).map(|most| Content::AtMost(most as u32));
                let is_count = name.contains("_id") || name.starts_with("num_");
                let content = bound.or(is_count.then_some(COUNT));
                Access {
                    stride: 4,
                    content,
                    differs_by_lane: PER_LANE.contains(&name),
                    ..Access::at(start)
                }
            }
        };
        self.load(at, access)
    }

    fn computed(&mut self, at: At, name: &str, axis: u8) -> Option<Value> {
        let (lane, wave_size) = (u64::from(at.lane), u64::from(self.options.wave_size.max(1)));
        let below = (1 << lane) - 1;
        let mask = |lanes: u64| {
            let lanes = lanes & u64::MAX >> 64u64.saturating_sub(wave_size);
            lanes.checked_shr(u32::from(axis) * u32::from(at.bit_size())).unwrap_or(0)
        };
        let value = match name {
            "subgroup_size" => wave_size,
            "subgroup_invocation" => self.local_index(at) % wave_size,
            "subgroup_id" => self.local_index(at) / wave_size,
            "base_global_invocation_id" | "base_workgroup_id" => 0,
            "subgroup_eq_mask" => mask(1 << lane),
            "subgroup_lt_mask" => mask(below),
            "subgroup_le_mask" => mask(below | 1 << lane),
            "subgroup_gt_mask" => mask(!(below | 1 << lane)),
            "subgroup_ge_mask" => mask(!below),
            "invocation_id" if self.stage() == Some(Stage::TessCtrl) => lane,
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
            "global_invocation_id" | "global_invocation_id_zero_base" => {
                self.input(at, "workgroup_id", axis) * self.workgroup_size(axis)
                    + self.local_id(at, axis)
            }
            _ => return None,
        };
        Some(Value::uint(value, at.bit_size()))
    }

    fn input(&mut self, at: At, name: &'static str, axis: u8) -> u64 {
        let start = self.memory.start_of(Region::named(Space::System, name));
        let usage = || Usage { content: Some(COUNT), differs_by_lane: PER_LANE.contains(&name) };
        self.memory.load(start.plus(u64::from(axis) * 4), at.lane, 32, &usage).bits()
    }

    /// With no size in the header, the wave is the workgroup.
    fn workgroup_size(&self, axis: u8) -> u64 {
        let size = self.executable.shader.header.workgroup_size();
        let size = size.unwrap_or([self.options.wave_size.into(), 1, 1]);
        size.get(usize::from(axis)).map_or(1, |&length| length.clamp(1, 1 << 16).into())
    }

    fn invocations(&self) -> u64 {
        (0..3).map(|axis| self.workgroup_size(axis)).product()
    }

    fn local_index(&self, at: At) -> u64 {
        (self.options.first_invocation % self.invocations()) + u64::from(at.lane)
    }

    fn local_id(&self, at: At, axis: u8) -> u64 {
        let inner: u64 = (0..axis.min(3)).map(|axis| self.workgroup_size(axis)).product();
        self.local_index(at) / inner % self.workgroup_size(axis)
    }
}
