//! Vectorising ALU instructions, within what TGSI allows.
//!
//! Two per-component instructions can be one if they have the same opcode and each pair of sources
//! is one value or two constants. A table holds the latest candidate for each such key. When it
//! dominates the next instruction with that key, and both fit in a register, it grows by that
//! instruction's channels. Their uses then read one value, so they may be merged in turn.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::copy_prop::propagate;
use super::shrink_vectors::is_per_component;
use crate::edit::is_64bit;
use crate::{Action, Pass};
use nir_analysis::Dominance;
use nir_ir::{AluOp, Body, Builder, Cfg, DefId, InstrId, InstrKind, Shader, Src, Swizzle};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_vectorize",
    summary: "Merges ALU instructions that do the same to different components, up to four.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(vectorize(shader))),
};

const WIDTH: u8 = 4;

/// The opcode, and each source's bit size and value, where all constants count as one.
type Key = (AluOp, SmallVec<[(u8, Option<DefId>); 3]>);

pub fn vectorize(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let dominance = Dominance::new(&Cfg::new(body));
        let mut latest = FxHashMap::<Key, InstrId>::default();
        body.rewrite_instrs(|body, instr| {
            let Some(key) = key(body, instr) else { return false };
            let older = latest.entry(key).or_insert(instr);
            let blocks = body.block_of(*older).zip(body.block_of(instr));
            let can_merge = *older != instr
                && body.num_components(*older) + body.num_components(instr) <= WIDTH
                && blocks.is_some_and(|(older, own)| dominance.dominates(older, own));
            if can_merge {
                append(body, *older, instr);
            } else {
                *older = instr;
            }
            can_merge
        })
    })
}

fn key(body: &Body, instr: InstrId) -> Option<Key> {
    use AluOp::*;
    let op = body[instr].alu_op().filter(|_| body.num_components(instr) < WIDTH)?;
    // Consumers of TGSI read only `.x` of a bit field's offset and size, and mishandle vectors of
    // doubles.
    let stays_scalar =
        matches!(op, IbitfieldExtract | UbitfieldExtract | BitfieldInsert) || is_64bit(body, instr);
    if op == Mov || stays_scalar || !is_per_component(op) {
        return None;
    }
    let operand =
        |src: &Src| (body.bit_size(src.def), body[src.def].as_const().is_none().then_some(src.def));
    Some((op, body[instr].srcs().iter().map(operand).collect()))
}

/// Makes `first` compute the channels of `second` after its own.
fn append(body: &mut Body, first: InstrId, second: InstrId) {
    let (first_width, second_width) = (body.num_components(first), body.num_components(second));
    for index in 0..body[first].srcs().len() {
        let (a, b) = (body[first].srcs()[index], body[second].srcs()[index]);
        let channels =
            (0..first_width).map(|i| a.channel(i)).chain((0..second_width).map(|i| b.channel(i)));
        let src = if a.def == b.def {
            Src::swizzled(a.def, channels.map(|channel| channel.component).collect())
        } else {
            let values: Vec<_> =
                channels.filter_map(|channel| body.const_scalar(channel)).collect();
            Builder::before(body, first).constant(values).into()
        };
        body.set_src(first, index, src);
    }
    if let (Some(other), InstrKind::Alu(alu)) = (body[second].as_alu(), &mut body[first].kind) {
        alu.float_controls |= other.float_controls;
        alu.no_signed_wrap &= other.no_signed_wrap;
        alu.no_unsigned_wrap &= other.no_unsigned_wrap;
    }
    widen(body, first, first_width + second_width);
    replace_by_part(body, second, first, first_width);
}

/// Gives `def` more components, and the uses that cannot swizzle a move of the old ones.
fn widen(body: &mut Body, def: DefId, num_components: u8) {
    let old_width = body.num_components(def);
    if let Some(def) = &mut body[def].def {
        def.shape.num_components = num_components;
    }
    let mut whole_uses = body.uses(def).to_vec();
    whole_uses.retain(|at| at.instr().is_none_or(|user| body[user].as_alu().is_none()));
    if !whole_uses.is_empty() {
        let old = Builder::after(body, def).swizzle(def, 0..old_width);
        whole_uses.into_iter().for_each(|at| body.rewrite_use(at, old));
    }
}

/// Makes `def` a move of the components of `vector` that start at `start`.
pub(super) fn replace_by_part(body: &mut Body, def: DefId, vector: DefId, start: u8) {
    let part: Swizzle = (start..start + body.num_components(def)).collect();
    body[def].kind = InstrKind::Alu(AluOp::Mov.into());
    body.set_srcs(def, [Src::swizzled(vector, part)]);
    propagate(body, def);
}
