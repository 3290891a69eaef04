//! ALU instructions and constants.

use itertools::{chain, izip};
use nir_ir::{Alu, AluOp, Constant, FloatControls, InstrId, Scalar, Shape};

use super::body::BodyWriter;
use super::code::{Code, Written, call};

impl BodyWriter<'_> {
    pub(super) fn alu(&mut self, code: &mut Code, id: InstrId, alu: Alu) -> Written<()> {
        let (body, op, srcs) = (self.body, alu.op, self.srcs(id)?);
        if !op.exists_in(code.release) {
            return Err(format!("`{op}`"));
        }
        // The builder drops the controls that mean nothing on an opcode.
        if !code.has_new_api() || !FloatControls::valid_for(op).is_empty() {
            self.set_float_controls(code, alu.float_controls);
        }
        let expression = if self.is_what_the_builder_infers(id, op) {
            call(format_args!("nir_{op}"), srcs)
        } else {
            let Shape { num_components, bit_size } = body.shape(id);
            let swizzled = izip!(0.., body[id].srcs(), srcs).map(|(index, src, value)| {
                let (read, width) = (body.src_width(id, index), body.num_components(src.def));
                format!("{value}, \"{}\"", src.swizzle.letters(read, width))
            });
            let start = format!("nir_op_{op}, {num_components}, {bit_size}");
            call(code.helper("swizzled"), chain([start], swizzled))
        };
        self.define(code, id, expression);
        for (is_set, flag) in [(alu.no_signed_wrap, "signed"), (alu.no_unsigned_wrap, "unsigned")] {
            if is_set {
                let last = code.helper("last_alu");
                code.line(format_args!("{last}(b)->no_{flag}_wrap = true;"));
            }
        }
        Ok(())
    }

    /// `nir_fadd` and its like take the widest source's size, and repeat a scalar. They skip a
    /// conversion that changes nothing.
    fn is_what_the_builder_infers(&self, id: InstrId, op: AluOp) -> bool {
        let (body, info, shape) = (self.body, op.info(), self.body.shape(id));
        let srcs = || {
            body[id].srcs().iter().zip(&info.srcs).map(|(src, own)| (src, body.shape(src.def), own))
        };
        let widths = srcs()
            .filter(|(.., own)| own.num_components.is_none())
            .map(|(_, shape, _)| shape.num_components);
        let bit_size =
            srcs().find(|(.., own)| own.ty.bit_size.is_none()).map(|(_, shape, _)| shape.bit_size);
        let inferred = Shape::new(
            info.result.num_components.or(widths.max()).unwrap_or(0),
            info.result.ty.bit_size.or(bit_size).unwrap_or(32),
        );
        let is_plain = srcs().enumerate().all(|(index, (src, shape, _))| {
            let read = body.src_width(id, index);
            shape.num_components == 1
                || shape.num_components == read && src.swizzle.is_identity(read)
        });
        let may_be_skipped = op.name().get(1..2) == Some("2")
            && srcs().all(|(_, src, own)| {
                src.bit_size == shape.bit_size && own.ty.base == info.result.ty.base
            });
        is_plain && inferred == shape && !may_be_skipped && !op.name().contains("replicated")
    }

    pub(super) fn constant(&self, code: &mut Code, id: InstrId, constant: &Constant) {
        let is_float =
            self.types.is_float(id) && constant.iter().all(|own| own.as_float().is_finite());
        // The shortest digits that read back as the same float.
        let floats = constant.iter().map(|own| format!("{:?}f", own.as_float() as f32));
        let ints = constant.iter().map(|&own| integer(own));
        let expression = match (constant.len(), self.body.bit_size(id)) {
            (1, 1) => call("nir_imm_bool", [constant[0].as_bool()]),
            (1, 32) if is_float => call("nir_imm_float", floats),
            (1, 32) => call("nir_imm_int", ints),
            (1, bit_size) => call("nir_imm_intN_t", ints.chain([bit_size.to_string()])),
            (count @ 2..=4, 32) if is_float => call(format_args!("nir_imm_vec{count}"), floats),
            (count @ 2..=4, 32) => call(format_args!("nir_imm_ivec{count}"), ints),
            (count, bit_size) => {
                let bits = constant.iter().map(|own| format!("{:#x}ull", own.as_uint()));
                call(code.helper("imm_vector"), chain([format!("{count}, {bit_size}")], bits))
            }
        };
        self.define(code, id, expression);
    }
}

fn integer(scalar: Scalar) -> String {
    match scalar.as_int() {
        small @ -4096..=4096 => small.to_string(),
        _ => format!("{:#x}", scalar.as_uint()),
    }
}
