//! The bit fields of packed arguments.

use std::fmt;

use nir_ir::{AluOp, Body, DefId, Release};

/// A run of bits. It displays as `bits 8–11`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    pub first: u8,
    pub count: u8,
}

impl Bits {
    pub(super) const fn new(first: u8, count: u8) -> Self {
        Self { first, count }
    }

    pub(super) fn mask(self) -> i64 {
        ((1 << self.count) - 1) << self.first
    }

    pub fn last(self) -> u8 {
        self.first + self.count - 1
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => write!(f, "bit {}", self.first),
            _ => write!(f, "bits {}–{}", self.first, self.last()),
        }
    }
}

/// A part of an argument, with the intrinsic that is lowered to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub arg: &'static str,
    pub bits: Bits,
    pub intrinsic: &'static str,
    pub meaning: &'static str,
}

macro_rules! fields {
    ($list:ident: $($name:ident = $arg:literal $first:literal + $count:literal, $intrinsic:literal, $meaning:literal;)*) => {
        $(pub(super) const $name: Field =
            Field { arg: $arg, bits: Bits::new($first, $count), intrinsic: $intrinsic, meaning: $meaning };)*
        const $list: &[Field] = &[$($name),*];
    };
}

fields! {
    COMMON:
    TTMP_WAVE_ID = "ttmp8" 25 + 5, "load_subgroup_id", "the wave's index in the workgroup";
    TTMP_GROUP_Y = "ttmp7" 0 + 16, "load_workgroup_id", "the workgroup's y";
    TTMP_GROUP_Z = "ttmp7" 16 + 16, "load_workgroup_id", "the workgroup's z";
    CS_WAVE_COUNT = "tg_size" 0 + 6, "load_num_subgroups", "the number of waves in the workgroup";
    CS_WAVE_ORDER = "tg_size" 6 + 6, "load_subgroup_id", "the wave's order in the workgroup, which is its index";
    CS_WAVE_ID = "tg_size" 20 + 5, "load_subgroup_id", "the wave's index in the workgroup";
    HS_WAVE_ID = "tcs_wave_id" 0 + 3, "load_subgroup_id", "the wave's index in the workgroup";
    FIRST_STAGE_LANES = "merged_wave_info" 0 + 8, "load_merged_wave_info_amd", "how many lanes run the first stage";
    SECOND_STAGE_LANES = "merged_wave_info" 8 + 8, "load_merged_wave_info_amd", "how many lanes run the second stage";
    GS_MESSAGE_ID = "merged_wave_info" 16 + 8, "load_gs_wave_id_amd", "the wave's number in messages";
    GS_WAVE_ID = "merged_wave_info" 24 + 4, "load_subgroup_id", "the wave's index in the workgroup";
    GS_WAVE_COUNT = "merged_wave_info" 28 + 4, "load_num_subgroups", "the number of waves in the workgroup";
    ORDERED_ID = "gs_tg_info" 0 + 12, "load_ordered_id_amd", "the workgroup's order in the draw";
    VERTEX_COUNT = "gs_tg_info" 12 + 9, "load_workgroup_num_input_vertices_amd", "the workgroup's vertices";
    PRIMITIVE_COUNT = "gs_tg_info" 22 + 9, "load_workgroup_num_input_primitives_amd", "the workgroup's primitives";
    ATTRIBUTE_OFFSET = "gs_attr_offset" 0 + 15, "load_ring_attr_offset_amd", "the offset in units of 512 bytes";
    MESH_GROUP_X = "tess_offchip_offset" 0 + 16, "load_workgroup_id", "a mesh workgroup's x";
    MESH_GROUP_Y = "tess_offchip_offset" 16 + 16, "load_workgroup_id", "a mesh workgroup's y";
    MESH_GROUP_Z = "gs_attr_offset" 16 + 16, "load_workgroup_id", "a mesh workgroup's z";
    PATCH_IN_GROUP = "tcs_rel_ids" 0 + 8, "load_tess_rel_patch_id_amd", "the patch's index in the workgroup";
    CONTROL_POINT = "tcs_rel_ids" 8 + 5, "load_invocation_id", "the control point's index in the patch";
    GS_INSTANCE = "gs_invocation_id" 0 + 5, "load_invocation_id", "the geometry shader's instance";
    GS_INSTANCE_GFX12 = "gs_vtx_offset[0]" 27 + 5, "load_invocation_id", "the geometry shader's instance";
    RATE_X = "ancillary" 2 + 2, "load_frag_shading_rate", "the horizontal shading rate";
    RATE_Y = "ancillary" 4 + 2, "load_frag_shading_rate", "the vertical shading rate";
    SAMPLE_ID = "ancillary" 8 + 4, "load_sample_id", "the sample's index";
    LAYER = "ancillary" 16 + 13, "load_layer_id", "the layer";
    LAYER_GFX12 = "ancillary" 16 + 14, "load_layer_id", "the layer";
    ALL_COVERED = "prim_mask" 31 + 1, "load_barycentric_optimize_amd", "whether all pixels are fully covered";
    LOCAL_X = "local_invocation_ids_packed" 0 + 10, "load_local_invocation_id", "x";
    LOCAL_Y = "local_invocation_ids_packed" 10 + 10, "load_local_invocation_id", "y";
    LOCAL_Z = "local_invocation_ids_packed" 20 + 10, "load_local_invocation_id", "z";
    LS_OUTPUTS = "tcs_offchip_layout" 17 + 6, "load_lshs_vertex_stride_amd", "the number of the vertex shader's outputs";
    HS_OUTPUTS = "tcs_offchip_layout" 23 + 6, "load_hs_out_patch_data_offset_amd", "the number of per-vertex outputs in memory";
    DOMAIN = "tcs_offchip_layout" 29 + 2, "load_tcs_primitive_mode_amd", "the primitive mode";
    READS_FACTORS = "tcs_offchip_layout" 31 + 1, "load_tcs_tess_levels_to_tes_amd", "whether the evaluation shader reads the factors";
    SAMPLE_COUNT = "ps_state" 0 + 4, "load_rasterization_samples_amd", "the number of samples";
    SAMPLES_PER_RUN = "ps_state" 6 + 16, "load_sample_mask_in", "the samples that one invocation shades";
}

fields! {
    BEFORE_25_2:
    OLD_PATCH_COUNT = "tcs_offchip_layout" 0 + 7, "load_tcs_num_patches_amd", "the workgroup's patches, less one";
    OUTPUT_POINTS = "tcs_offchip_layout" 7 + 5, "load_patch_vertices_in", "the output control points, less one";
    INPUT_POINTS = "tcs_offchip_layout" 12 + 5, "load_patch_vertices_in", "the input control points, less one";
}

fields! {
    SINCE_25_2:
    PATCH_COUNT = "tcs_offchip_layout" 0 + 7, "load_tcs_num_patches_amd", "the workgroup's patches";
    CONTROL_POINTS = "tcs_offchip_layout" 7 + 5, "load_patch_vertices_in", "the control points that the stage reads, less one";
    OUTPUT_STRIDE = "tcs_offchip_layout" 12 + 5, "load_tcs_mem_attrib_stride", "the stride of a per-vertex output, in units of 256 bytes";
}

impl Field {
    /// The field that extracting `bits` from an argument reads.
    pub(super) fn find(arg: &str, bits: Bits, release: Release) -> Option<&'static Self> {
        let dated = if release < Release(25, 2) { BEFORE_25_2 } else { SINCE_25_2 };
        COMMON.iter().chain(dated).find(|field| field.arg == arg && field.is_read_by(bits))
    }

    fn is_read_by(&self, bits: Bits) -> bool {
        // The lowering trims a local id to the workgroup's size, or takes all that is above it.
        self.bits == bits || self.arg == LOCAL_X.arg && self.bits.first == bits.first
    }
}

/// The value that `def` takes a run of bits from, and which.
pub(super) fn extracted(body: &Body, def: DefId) -> Option<(DefId, Bits)> {
    let srcs = body[def].srcs();
    let constant = |index: usize| {
        let value = body.const_scalar(srcs.get(index)?.channel(0))?.as_uint();
        u32::try_from(value).ok()
    };
    let (value, first, count) = match body[def].alu_op()? {
        AluOp::Ubfe | AluOp::UbitfieldExtract => (0, constant(1)?, constant(2)?),
        AluOp::Ushr => (0, constant(1)?, 32_u32.checked_sub(constant(1)?)?),
        AluOp::ExtractU8 => (0, constant(1)?.checked_mul(8)?, 8),
        AluOp::ExtractU16 => (0, constant(1)?.checked_mul(16)?, 16),
        AluOp::Iand => {
            let (value, mask) =
                constant(1).map(|mask| (0, mask)).or(constant(0).map(|mask| (1, mask)))?;
            let (first, count) = (mask.trailing_zeros(), mask.count_ones());
            (first + count + mask.leading_zeros() == 32).then_some((value, first, count))?
        }
        _ => return None,
    };
    let is_within_word = count > 0 && first.saturating_add(count) <= 32;
    is_within_word.then_some((srcs.get(value)?.def, Bits::new(first as u8, count as u8)))
}
