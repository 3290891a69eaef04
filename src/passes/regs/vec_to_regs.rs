//! `nir_lower_vec_to_regs`: each `vecN` becomes a register that is written piece by piece.
//!
//! The channels that come from one value are one masked store. If the `vecN` is that value's only
//! user and its instruction works channel by channel, the instruction is reswizzled to compute the
//! channels in their new places, and needs no move.

use super::uses::load_before_uses;
use crate::opt::is_per_component;
use crate::{Action, Pass, edit};
use nir_ir::{AluOp, Body, Builder, ComponentMask, DefId, InstrId, RegDecl, Shader, Src, Swizzle};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_vec_to_regs",
    summary: "Turns each `vecN` into masked stores to a register.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(lower_vec_to_regs(shader))),
};

pub fn lower_vec_to_regs(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, |body, instr| {
        let is_vec = body[instr].alu_op().is_some_and(AluOp::is_vec);
        if is_vec {
            lower(body, instr);
        }
        is_vec
    })
}

/// The channels of a `vecN` that one value supplies.
struct Piece {
    value: DefId,
    mask: ComponentMask,
    /// Channels outside the mask read the first component.
    swizzle: Swizzle,
}

fn pieces(srcs: &[Src]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for (channel, src) in (0..).zip(srcs) {
        let at = pieces.iter().position(|piece| piece.value == src.def).unwrap_or_else(|| {
            let (mask, swizzle) = (ComponentMask::default(), Swizzle::splat(0));
            pieces.push(Piece { value: src.def, mask, swizzle });
            pieces.len() - 1
        });
        pieces[at].mask = pieces[at].mask | ComponentMask::single(channel);
        pieces[at].swizzle.set(channel, src.swizzle.get(0));
    }
    pieces
}

fn lower(body: &mut Body, vec: InstrId) {
    let (pieces, shape) = (pieces(body[vec].srcs()), body.shape(vec));
    let gather = |builder: &mut Builder, piece: &Piece| {
        builder.mov(Src::swizzled(piece.value, piece.swizzle), shape.num_components)
    };
    if let [only] = &pieces[..] {
        let swizzled = gather(&mut Builder::before(body, vec), only);
        return body.replace(vec, swizzled);
    }
    let reg = Builder::before(body, vec).decl_reg(RegDecl::new(shape));
    for piece in &pieces {
        if can_compute_in_place(body, piece) {
            widen(body, piece, shape.num_components);
            let mut builder = Builder::after(body, piece.value);
            builder.store_reg_element(reg, 0, None, piece.value, piece.mask);
        } else if !body[piece.value].is_undef() {
            let mut builder = Builder::before(body, vec);
            let value = gather(&mut builder, piece);
            builder.store_reg_element(reg, 0, None, value, piece.mask);
        }
    }
    load_before_uses(body, body.uses(vec).to_vec(), reg);
    body.remove(vec);
}

fn replicates(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Fdot2Replicated | Fdot3Replicated | Fdot4Replicated | FdphReplicated)
}

fn can_compute_in_place(body: &Body, piece: &Piece) -> bool {
    let Some(op) = body[piece.value].alu_op() else { return false };
    // TGSI narrows 64-bit values into `xy` only, and compares them into `x`.
    let narrows = body.bit_size(body[piece.value].src(0)) == 64 && body.bit_size(piece.value) == 32;
    let reachable_channels = if op.info().srcs.len() == 2 { 1 } else { 2 };
    body.uses(piece.value).len() == usize::from(piece.mask.count())
        && (is_per_component(op) || replicates(op))
        && (!narrows || piece.mask.end() <= reachable_channels)
}

fn widen(body: &mut Body, piece: &Piece, num_components: u8) {
    let instr = piece.value;
    if !body[instr].alu_op().is_some_and(replicates) {
        let moved = |src: &Src| Src::swizzled(src.def, piece.swizzle.through(src.swizzle));
        let srcs: Vec<Src> = body[instr].srcs().iter().map(moved).collect();
        body.set_srcs(instr, srcs);
    }
    body[instr].def.iter_mut().for_each(|def| def.shape.num_components = num_components);
}
