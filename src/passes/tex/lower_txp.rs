//! `nir_to_tgsi_lower_txp`: lowers the projectors that TGSI's `TXP` cannot take.
//!
//! `TXP` is a fragment shader's plain lookup whose coordinates, comparator and projector fit in one
//! register. If any lookup of a dimension is not, `nir_lower_tex` lowers all of that dimension.

use super::lookup::{Bindings, Lookup};
use super::lower_tex::{Options, dim_bit, lower_tex};
use crate::{Action, Pass};
use nir_ir::{Body, Shader, Stage, TexOp, TexSrcKind};

pub(super) const PASS: Pass = Pass {
    name: "nir_to_tgsi_lower_txp",
    summary: "Divides by the texture projectors that TGSI's TXP cannot take.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_txp(shader))),
};

pub fn lower_txp(shader: &mut Shader) -> bool {
    let (bindings, mut projector) = (Bindings::new(shader), 0);
    for body in shader.bodies() {
        for lookup in
            body.instrs().filter_map(|instr| Lookup::of(body, &shader.variables, &bindings, instr))
        {
            let is_txp = shader.stage == Some(Stage::Fragment) && fits_txp(body, lookup);
            if lookup.has(body, TexSrcKind::Projector) && !is_txp {
                projector |= dim_bit(lookup);
            }
        }
    }
    lower_tex(shader, &Options { projector, ..Options::default() })
}

fn fits_txp(body: &Body, lookup: Lookup) -> bool {
    use TexSrcKind::*;
    let coords = lookup.src(body, Coord).map_or(0, |coord| body.num_components(coord));
    lookup.tex(body).op == TexOp::Tex
        && !lookup.has(body, Lod)
        && !lookup.has(body, Offset)
        && coords + u8::from(lookup.has(body, Comparator)) <= 3
}
