//! Rules for intrinsics: signatures, indices and registers.

use super::{BASELINE, Validator, counted};
use nir_ir::limits;
use nir_ir::op::{IntrinsicInfo, Width};
use nir_ir::{
    AtomicOp, ComponentMask, IndexKey, InstrId, InstrKind, Interpolation, Intrinsic, IntrinsicOp,
    Part, Release, SamplerDim, Shape, Stage,
};

const BYTE_SIZES: &[u8] = &[8, 16, 32, 64];

/// Whether it loads an input or an output.
fn loads_slot(op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    let inputs = [LoadInput, LoadPerVertexInput, LoadPerPrimitiveInput, LoadInterpolatedInput];
    let outputs = [LoadOutput, LoadPerVertexOutput, LoadPerPrimitiveOutput, LoadPerViewOutput];
    inputs.contains(&op) || outputs.contains(&op)
}

impl Validator<'_> {
    pub(super) fn check_intrinsic(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        use IntrinsicOp::*;
        let op = intrinsic.op;
        let check = |validator: &mut Self, info: &IntrinsicInfo| {
            validator.check_intrinsic_signature(id, intrinsic, info)
        };
        if !self.check_signature(op.signatures(), |info| &info.releases, check) {
            return;
        }
        match op {
            DeclReg => self.check_reg_decl(id),
            LoadReg | LoadRegIndirect | StoreReg | StoreRegIndirect => self.check_reg_access(id),
            LoadDeref | StoreDeref | CopyDeref => self.check_deref_access(id, op),
            LoadParam => self.check_param(id, intrinsic),
            _ if self.has_rule_of(BASELINE) => {
                self.check_io(id, intrinsic);
                self.check_slot(id, intrinsic);
                self.check_offset_shift(id, intrinsic);
                self.check_image(id, intrinsic);
            }
            _ => {}
        }
    }

    fn check_intrinsic_signature(&mut self, id: InstrId, call: &Intrinsic, info: &IntrinsicInfo) {
        if info.result.is_some() != self.body[id].def.is_some() {
            let fault = if info.result.is_some() { "needs a def for its" } else { "has no" };
            self.error("result", id, Part::Opcode, format!("`{}` {fault} result", call.op));
            return;
        }
        if !self.expect_src_count(id, info.srcs.len()) {
            return;
        }
        let mut shared = match info.result {
            Some(Width::Shared) => self.shape(id).num_components,
            Some(Width::Fixed(width)) => {
                self.expect_shape(id, Part::Def, Shape::new(width, 0));
                0
            }
            _ => 0,
        };
        if !info.result_bit_sizes.is_empty() && self.has_rule_of(BASELINE) {
            self.expect_bit_sizes(id, Part::Def, &info.result_bit_sizes);
        }
        for (index, width) in info.srcs.iter().enumerate() {
            match *width {
                Width::Fixed(width) => {
                    self.expect_shape(id, Part::Src(index), Shape::new(width, 0))
                }
                Width::Shared if shared == 0 => shared = self.src_shape(id, index).num_components,
                Width::Shared => self.expect_shape(id, Part::Src(index), Shape::new(shared, 0)),
                Width::Any => {}
            }
        }
        if info.result.is_none() && shared != 0 && self.has_rule_of(Release(23, 1)) {
            self.check_write_mask(id, call.write_mask().unwrap_or_default(), shared);
        }
    }

    fn check_write_mask(&mut self, id: InstrId, mask: ComponentMask, width: u8) {
        if mask.end() > width {
            let (mask, width) = (mask.letters(width), counted(width, "component"));
            let message = format!("the write mask is {mask}, but the value has only {width}");
            self.error("write-mask", id, Part::Index(IndexKey::WriteMask), message);
        }
    }

    fn check_reg_decl(&mut self, id: InstrId) {
        let is_in_start = self.body.block_of(id) == Some(self.body.start_block());
        let message = match self.body.reg_decl(id) {
            _ if !is_in_start && !self.shader.provenance.is_excerpt => {
                "a register must be declared in the function's first block".into()
            }
            Some(decl) if decl.num_array_elems > limits::ARRAY_ELEMENTS => {
                format!("a register array is limited to {} elements", limits::ARRAY_ELEMENTS)
            }
            Some(decl)
                if super::WIDTHS.contains(&decl.shape.num_components)
                    && super::BIT_SIZES.contains(&decl.shape.bit_size) =>
            {
                return;
            }
            _ if self.shader.provenance.is_excerpt => return,
            _ => "`decl_reg` needs a valid num_components, num_array_elems and bit_size".into(),
        };
        self.error("register", id, Part::Opcode, message);
    }

    fn check_reg_access(&mut self, id: InstrId) {
        let Some(access) = self.body.reg_access(id) else { return };
        let handle = &self.body[access.reg];
        match (self.body.reg_decl(access.reg), access.value) {
            (Some(decl), Some(_)) => self.expect_shape(id, Part::Src(0), decl.shape),
            (Some(decl), None) => self.expect_shape(id, Part::Def, decl.shape),
            _ if handle.intrinsic_op() == Some(IntrinsicOp::DeclReg) => {}
            _ if matches!(handle.kind, InstrKind::Opaque(_) | InstrKind::External) => {}
            _ => {
                let message =
                    format!("{} is no register: it must be a `decl_reg`", self.name(access.reg));
                self.error("register", id, Part::Src(usize::from(access.value.is_some())), message);
            }
        }
    }

    fn check_param(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        let function = &self.shader.functions[self.function_index];
        let Some(number) = intrinsic.int(IndexKey::ParamIdx) else { return };
        match usize::try_from(number).ok().and_then(|number| function.params.get(number)) {
            Some(param) => self.expect_shape(id, Part::Def, param.shape),
            None if self.shader.provenance.is_excerpt => {}
            None => {
                let params = counted(function.params.len(), "parameter");
                let message =
                    format!("`{}` has {params}, so none has index {number}", function.name);
                self.error("index", id, Part::Index(IndexKey::ParamIdx), message);
            }
        }
    }

    /// Inputs, outputs and memory.
    fn check_io(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        use IntrinsicOp::*;
        match intrinsic.op {
            LoadUbo | LoadSsbo | LoadShared | LoadGlobal | LoadGlobalConstant | LoadScratch
            | LoadConstant | StoreSsbo | StoreShared | StoreGlobal | StoreScratch => {
                let value = if self.body[id].def.is_some() { Part::Def } else { Part::Src(0) };
                self.expect_bit_sizes(id, value, BYTE_SIZES);
                if let Some(mul) = intrinsic.int(IndexKey::AlignMul) {
                    let offset = intrinsic.int(IndexKey::AlignOffset).unwrap_or(0);
                    self.check_alignment(id, mul, offset);
                }
                if intrinsic.op == LoadUbo && intrinsic.int(IndexKey::Range) == Some(0) {
                    let message = "the range cannot be 0; -1 means that it is unknown";
                    self.error("index", id, Part::Index(IndexKey::Range), message.into());
                }
            }
            op if loads_slot(op) || matches!(op, LoadUniform | LoadPushConstant) => {
                self.expect_bit_sizes(id, Part::Def, BYTE_SIZES);
            }
            LoadUboVec4 => {
                let Shape { num_components, bit_size } = self.shape(id);
                let end = u32::from(intrinsic.component()) + u32::from(num_components);
                if end * u32::from(bit_size) > 128 {
                    let message = format!("{} reaches past its 16-byte slot", self.name(id));
                    self.error("index", id, Part::Index(IndexKey::Component), message);
                }
            }
            StoreOutput | StorePerVertexOutput | StorePerViewOutput => {
                self.check_output_size(id, intrinsic)
            }
            ConvertAluTypes => {
                let sized =
                    |key| Shape::new(0, intrinsic.ty(key).and_then(|ty| ty.bit_size).unwrap_or(0));
                self.expect_shape(id, Part::Src(0), sized(IndexKey::SrcType));
                self.expect_shape(id, Part::Def, sized(IndexKey::DestType));
            }
            LoadBarycentricPixel
            | LoadBarycentricCentroid
            | LoadBarycentricSample
            | LoadBarycentricAtOffset
            | LoadBarycentricAtSample
                if self.has_rule_of(Release(24, 1)) =>
            {
                if let Some(mode @ (Interpolation::Flat | Interpolation::Explicit)) =
                    intrinsic.get(IndexKey::InterpMode)
                {
                    let message = format!("{mode} has no barycentric coordinates");
                    self.error("index", id, Part::Index(IndexKey::InterpMode), message);
                }
            }
            _ => {}
        }
    }

    fn check_output_size(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        let allows_bytes = self.shader.stage.is_none_or(|stage| stage == Stage::Fragment)
            || self.may_allow_since(Release(26, 1));
        match intrinsic.ty(IndexKey::SrcType).and_then(|ty| ty.bit_size) {
            _ if !self.has_rule_of(Release(24, 3)) => {
                self.expect_bit_sizes(id, Part::Src(0), BYTE_SIZES)
            }
            Some(bit_size) if bit_size >= 16 || bit_size == 8 && allows_bytes => {
                self.expect_shape(id, Part::Src(0), Shape::new(0, bit_size))
            }
            _ => self.expect_bit_sizes(id, Part::Src(0), &BYTE_SIZES[usize::from(!allows_bytes)..]),
        }
    }

    /// An input or output stays within its slot. Vendors' intrinsics are free, and RADV counts the
    /// high halves as four more components.
    fn check_slot(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        use IntrinsicOp::*;
        let value = match intrinsic.op {
            _ if !self.has_rule_of(Release(26, 0)) => return,
            op if loads_slot(op) || op == LoadInputVertex => id,
            StoreOutput | StorePerVertexOutput | StorePerPrimitiveOutput | StorePerViewOutput => {
                self.body[id].src(0)
            }
            _ => return,
        };
        let Some(io) = intrinsic.io_semantics().filter(|io| !io.has("no_validate")) else { return };
        let end = u32::from(intrinsic.component()) + u32::from(self.shape(value).num_components);
        if end > if io.has("high_16bits") { 8 } else { 4 } {
            let message =
                format!("{} reaches past the four components of its slot", self.name(value));
            self.error("index", id, Part::Index(IndexKey::Component), message);
        }
    }

    fn check_offset_shift(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        let keys = [IndexKey::OffsetShift, IndexKey::AlignMul, IndexKey::AlignOffset];
        let [Some(shift), Some(mul), Some(offset)] = keys.map(|key| intrinsic.int(key)) else {
            return;
        };
        let zeros = (mul | offset).trailing_zeros();
        if i64::from(zeros) < shift {
            let message = format!(
                "an offset that is shifted by {shift} cannot be aligned to only {}",
                counted(1usize << zeros.min(31), "byte")
            );
            self.error("alignment", id, Part::Index(IndexKey::OffsetShift), message);
        }
    }

    pub(super) fn check_alignment(&mut self, id: InstrId, mul: i64, offset: i64) {
        // Indices are printed as signed numbers.
        let (mul, offset) = (mul as u32, offset as u32);
        if !mul.is_power_of_two() {
            let message = format!("align_mul must be a power of two, not {mul}");
            self.error("alignment", id, Part::Index(IndexKey::AlignMul), message);
        } else if offset >= mul {
            let message = format!("align_offset {offset} must be less than align_mul {mul}");
            self.error("alignment", id, Part::Index(IndexKey::AlignOffset), message);
        }
    }

    fn check_image(&mut self, id: InstrId, intrinsic: &Intrinsic) {
        let Some(dim) = intrinsic.indices.get(IndexKey::ImageDim) else { return };
        let is_array = intrinsic.flag(IndexKey::ImageArray);
        match dim.try_into() {
            Err(_) => {
                let message = format!("`{dim}` is no image dimension");
                self.error("index", id, Part::Index(IndexKey::ImageDim), message);
            }
            Ok(SamplerDim::Buf | SamplerDim::Rect) if is_array => {
                let message = format!("there are no arrays of {dim} images");
                self.error("index", id, Part::Index(IndexKey::ImageArray), message);
            }
            Ok(_) => {}
        }
        let Some(op) = intrinsic.atomic_op() else { return };
        let Some(format) = intrinsic.text(IndexKey::Format) else { return };
        let is_float_op = op.is_float();
        let allowed = match format {
            "none" => true,
            "r32_float" => is_float_op || op == AtomicOp::Xchg,
            "r16g16_float" | "r16g16b16a16_float" if self.may_allow_since(Release(25, 1)) => {
                is_float_op || op == AtomicOp::Xchg
            }
            "r16_float" | "r64_float" => matches!(op, AtomicOp::Fmin | AtomicOp::Fmax),
            "r32_uint" | "r32_sint" | "r64_uint" | "r64_sint" => !is_float_op,
            _ => false,
        };
        if !allowed {
            let message = format!("the atomic operation {op} cannot work on the format {format}");
            self.error("index", id, Part::Index(IndexKey::Format), message);
        }
    }
}
