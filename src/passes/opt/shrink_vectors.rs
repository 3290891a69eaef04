//! Shrinking vectors to the components that are read.
//!
//! Instructions are visited last to first, so that a shrunken use lets its sources shrink too. Only
//! values whose uses can all swizzle are changed. A per-component ALU instruction, a `vecN`, a
//! constant and a phi keep one of each distinct component that is read; a load loses its unread
//! trailing components.

use smallvec::SmallVec;

use crate::{Action, Pass, edit};
use nir_ir::{
    Alu, AluOp, Body, Builder, ComponentMask, DefId, InstrId, InstrKind, IntrinsicOp, Shader, Src,
    Swizzle,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_shrink_vectors",
    summary: "Drops the unread and repeated components of values.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(shrink_vectors(shader))),
};

pub fn shrink_vectors(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let vectors = body.instrs().filter(|&instr| body.num_components(instr) > 1);
        let vectors: Vec<InstrId> = vectors.collect();
        vectors.into_iter().rfold(false, |progress, instr| shrink(body, instr).is_some() | progress)
    })
}

fn shrink(body: &mut Body, instr: InstrId) -> Option<()> {
    let read = components_read_by_alu(body, instr)?;
    let needed = match &body[instr].kind {
        InstrKind::Alu(alu) if alu.op.is_vec() || is_per_component(alu.op) => read,
        InstrKind::Const(_) | InstrKind::Undef | InstrKind::Phi(_) => read,
        InstrKind::Intrinsic(load) if has_any_width(load.op) => ComponentMask::first(read.end()),
        _ => return None,
    };
    let mut kept = SmallVec::<[u8; 16]>::new();
    let mut new_place = Swizzle::splat(0);
    for component in needed.iter() {
        let twin = kept.iter().position(|&other| are_equal(body, instr, other, component));
        new_place.set(component, twin.unwrap_or(kept.len()) as u8);
        kept.extend(twin.is_none().then_some(component));
    }
    let gather =
        AluOp::vec(kept.len()).filter(|_| kept.len() < body.num_components(instr).into())?;
    keep_components(body, instr, &kept, gather);
    edit::redirect_alu_uses(body, body.uses(instr).to_vec(), Src::swizzled(instr, new_place));
    Some(())
}

/// `None` if a use cannot swizzle.
fn components_read_by_alu(body: &Body, def: DefId) -> Option<ComponentMask> {
    body.uses(def).iter().try_fold(ComponentMask::default(), |read, &at| {
        body[at.instr()?].as_alu().map(|_| read | body.components_read_by(at))
    })
}

/// Whether each component of the result comes from that channel of each source.
pub fn is_per_component(op: AluOp) -> bool {
    let info = op.info();
    info.srcs.iter().chain([&info.result]).all(|operand| operand.num_components.is_none())
}

fn has_any_width(op: IntrinsicOp) -> bool {
    use IntrinsicOp::*;
    matches!(
        op,
        LoadUniform
            | LoadUbo
            | LoadUboVec4
            | LoadInput
            | LoadPerPrimitiveInput
            | LoadInputVertex
            | LoadPerVertexInput
            | LoadInterpolatedInput
            | LoadSsbo
            | LoadPushConstant
            | LoadConstant
            | LoadShared
            | LoadGlobal
            | LoadGlobalConstant
            | LoadKernelInput
            | LoadScratch
    )
}

fn are_equal(body: &Body, instr: InstrId, a: u8, b: u8) -> bool {
    let srcs = body[instr].srcs();
    match &body[instr].kind {
        InstrKind::Alu(alu) if alu.op.is_vec() => {
            srcs[usize::from(a)].channel(0) == srcs[usize::from(b)].channel(0)
        }
        InstrKind::Alu(_) => srcs.iter().all(|src| src.channel(a) == src.channel(b)),
        InstrKind::Const(values) => values[usize::from(a)] == values[usize::from(b)],
        kind => *kind == InstrKind::Undef,
    }
}

/// Makes `instr` compute only `kept`, for which a `vecN` would be `gather`.
fn keep_components(body: &mut Body, instr: InstrId, kept: &[u8], gather: AluOp) {
    let old: SmallVec<[Src; 4]> = body[instr].srcs().into();
    let picked: Swizzle = kept.iter().copied().collect();
    match &mut body[instr].kind {
        InstrKind::Alu(alu) if alu.op.is_vec() => {
            *alu = Alu { op: gather, ..*alu };
            body.set_srcs(instr, kept.iter().map(|&component| old[usize::from(component)]));
        }
        InstrKind::Alu(_) => {
            let narrowed = |src: &Src| Src::swizzled(src.def, picked.through(src.swizzle));
            body.set_srcs(instr, old.iter().map(narrowed));
        }
        InstrKind::Const(values) => {
            *values = kept.iter().map(|&component| values[usize::from(component)]).collect();
        }
        InstrKind::Phi(preds) => {
            for (index, pred) in preds.clone().into_iter().enumerate() {
                let mut builder = Builder::new(body, body.before_jump(pred), body[instr].origin);
                let narrowed = builder.swizzle(old[index].def, kept.iter().copied());
                body.set_src(instr, index, narrowed);
            }
        }
        _ => {}
    }
    if let Some(def) = &mut body[instr].def {
        def.shape.num_components = kept.len() as u8;
    }
}
