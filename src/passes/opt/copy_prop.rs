//! Copy propagation.
//!
//! Each `mov` and `vecN` is visited in program order, so its own sources are already resolved. An
//! ALU use whose channels all come from one value reads that value through a swizzle, and a `mov`
//! of several values becomes a `vecN` of them. Other uses cannot swizzle, so they only see through a
//! copy of a whole value. A copy that loses its last use goes.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::{Action, Pass, edit};
use nir_ir::{Alu, AluOp, Body, Channel, DefId, InstrId, InstrKind, Shader, Src, Use};

pub(super) const PASS: Pass = Pass {
    name: "nir_copy_prop",
    summary: "Makes the uses of each mov and vecN read the original values.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(copy_prop(shader))),
};

pub fn copy_prop(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, propagate)
}

/// Propagates `copy` into its uses, if it is a `mov` or `vecN`.
pub fn propagate(body: &mut Body, copy: InstrId) -> bool {
    let Some(channels) = copied_channels(body, copy) else { return false };
    let whole = whole_value(body, &channels);
    let mut progress = false;
    for at in SmallVec::<[Use; 8]>::from_slice(body.uses(copy)) {
        if let Some(user) = at.instr().filter(|&user| body[user].as_alu().is_some()) {
            progress |= propagate_into_alu(body, user, at.src_index(), &channels);
        } else if let Some(whole) = whole {
            body.rewrite_use(at, whole);
            progress = true;
        }
    }
    if progress && !body.is_used(copy) {
        body.remove(copy);
    }
    progress
}

fn copied_channels(body: &Body, copy: InstrId) -> Option<SmallVec<[Channel; 4]>> {
    let srcs = body[copy].srcs();
    match body[copy].alu_op()? {
        AluOp::Mov => Some((0..body.num_components(copy)).map(|i| srcs[0].channel(i)).collect()),
        op if op.is_vec() => Some(srcs.iter().map(|src| src.channel(0)).collect()),
        _ => None,
    }
}

/// The value that has just these channels, in order.
fn whole_value(body: &Body, channels: &[Channel]) -> Option<DefId> {
    let def = channels.first()?.def;
    let own = (0..body.num_components(def)).map(|component| Channel { def, component });
    own.eq(channels.iter().copied()).then_some(def)
}

fn propagate_into_alu(body: &mut Body, user: InstrId, index: usize, channels: &[Channel]) -> bool {
    let swizzle = body[user].srcs()[index].swizzle;
    let read = swizzle.take(body.src_width(user, index)).map(|i| channels[usize::from(i)]);
    if let Ok(def) = read.clone().map(|channel| channel.def).all_equal_value() {
        let swizzle = read.map(|channel| channel.component).collect();
        body.set_src(user, index, Src::swizzled(def, swizzle));
        return true;
    }
    let mov = body[user].as_alu().filter(|alu| alu.op == AluOp::Mov);
    let Some((mov, op)) = mov.zip(AluOp::vec(read.clone().count())) else { return false };
    body[user].kind = InstrKind::Alu(Alu { op, ..mov });
    body.set_srcs(user, read.map(Src::from));
    true
}
