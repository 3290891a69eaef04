//! Dividing the coordinates and the comparator by the projector. A layer is not divided.

use super::lookup::Lookup;
use crate::vars::vector;
use nir_ir::{AluOp, Body, Builder, ComponentMask, TexSrcKind};

pub(super) fn lower(body: &mut Body, lookup: Lookup) -> bool {
    let Some(projector) = body.take_tex_src(lookup.instr, TexSrcKind::Projector) else {
        return false;
    };
    let b = &mut Builder::before(body, lookup.instr);
    let scale = b.alu(AluOp::Frcp, [projector]);
    for kind in [TexSrcKind::Coord, TexSrcKind::Comparator] {
        let Some(index) = lookup.tex(b.body).src_index(&kind) else { continue };
        let old = b.body[lookup.instr].src(index);
        let mut new = b.alu(AluOp::Fmul, [old, scale]);
        if kind == TexSrcKind::Coord && lookup.is_array(b.body) {
            new = vector::merge(b, old, new, ComponentMask::first(b.body.num_components(old) - 1));
        }
        b.body.set_src(lookup.instr, index, new);
    }
    true
}
