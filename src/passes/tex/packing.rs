//! Samplers that return their result packed into 32-bit words, low component first.

use super::lookup::Lookup;
use crate::vars::vector;
use nir_ir::{AluOp, BaseType, Body, Builder, DefId, Shape, TexOp};

/// Whether the result is a texel that can come packed.
pub(super) fn applies(body: &Body, lookup: Lookup) -> bool {
    use TexOp::*;
    matches!(lookup.tex(body).op, Tex | Txb | Txl | Txd | Txf | TxfMs | Tg4)
        && matches!(body.shape(lookup.instr), Shape { num_components: 1..=4, bit_size: 32 })
}

/// Two halves, or 16-bit integers, in each word.
pub(super) fn unpack_16(body: &mut Body, lookup: Lookup) -> Option<()> {
    let ty = lookup.result_type(body).filter(|&ty| ty != BaseType::Bool)?;
    convert_result(body, lookup, |b, width| {
        let unpack = |component: u8| {
            let (word, half) = (b.channel(lookup.instr, component / 2), component % 2);
            match ty {
                BaseType::Int => b.alu_imm(AluOp::ExtractI16, word, half.into()),
                BaseType::Uint => b.alu_imm(AluOp::ExtractU16, word, half.into()),
                _ => {
                    let halves = b.alu(AluOp::UnpackHalf2x16, [word]);
                    b.channel(halves, half)
                }
            }
        };
        let components: Vec<DefId> = (0..width).map(unpack).collect();
        vector::concatenate(b, &components)
    });
    Some(())
}

/// Four normalized bytes in one word.
pub(super) fn unpack_8(body: &mut Body, lookup: Lookup) -> Option<()> {
    lookup.result_type(body).filter(|&ty| ty == BaseType::Float)?;
    convert_result(body, lookup, |b, width| {
        let word = b.channel(lookup.instr, 0);
        let color = b.alu(AluOp::UnpackUnorm4x8, [word]);
        b.swizzle(color, 0..width)
    });
    Some(())
}

fn convert_result(
    body: &mut Body,
    lookup: Lookup,
    convert: impl FnOnce(&mut Builder, u8) -> DefId,
) {
    let (uses, width) = (body.uses(lookup.instr).to_vec(), body.num_components(lookup.instr));
    let converted = convert(&mut Builder::after(body, lookup.instr), width);
    uses.into_iter().for_each(|at| body.rewrite_use(at, converted));
}
