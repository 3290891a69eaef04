//! Common subexpression elimination.
//!
//! A table holds the latest instruction for each computation. In program order, an instruction that
//! this one dominates is replaced by it; any other takes its place in the table, since nothing
//! later can be dominated by the older one. The one that stays gets the float controls of both.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::effects::{can_reorder, is_derivative};
use crate::{Action, Pass};
use nir_analysis::Dominance;
use nir_ir::{
    Alu, BlockId, Body, Cfg, DefId, FloatControls, Index, IndexKey, InstrId, InstrKind,
    IntrinsicOp, Shader, Shape,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_cse",
    summary: "Replaces an instruction by an equal one that dominates it.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(cse(shader))),
};

pub fn cse(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let dominance = Dominance::new(&Cfg::new(body));
        let mut latest = FxHashMap::<u64, InstrId>::default();
        body.rewrite_instrs(|body, instr| {
            let Some(hash) = Computation::of(body, instr).map(|own| FxBuildHasher.hash_one(own))
            else {
                return false;
            };
            let older = *latest.entry(hash).or_insert(instr);
            let blocks = body.block_of(older).zip(body.block_of(instr));
            let dominates = blocks.is_some_and(|(older, own)| dominance.dominates(older, own));
            if older == instr || !dominates || !compute_the_same(body, older, instr) {
                latest.insert(hash, instr);
                return false;
            }
            add_controls(body, older, body[instr].float_controls());
            body.replace(instr, older);
            true
        })
    })
}

fn add_controls(body: &mut Body, instr: InstrId, controls: FloatControls) {
    let both = body[instr].float_controls() | controls;
    match &mut body[instr].kind {
        InstrKind::Alu(alu) => alu.float_controls = both,
        InstrKind::Intrinsic(intrinsic) if !controls.is_empty() => {
            intrinsic.indices.set(IndexKey::FpMathCtrl, both);
        }
        _ => {}
    }
}

/// Whether either instruction can stand for the other wherever it is available, float controls apart.
pub(super) fn compute_the_same(body: &Body, a: InstrId, b: InstrId) -> bool {
    Computation::of(body, a).is_some_and(|a| Some(a) == Computation::of(body, b))
}

/// All that decides an instruction's value, in a canonical order.
#[derive(PartialEq, Eq, Hash)]
struct Computation<'a> {
    operation: Operation<'a>,
    shape: Shape,
    /// Each with its packed swizzle, or for a phi its predecessor.
    srcs: SmallVec<[(u64, DefId); 4]>,
}

#[derive(PartialEq, Eq, Hash)]
enum Operation<'a> {
    Alu(Alu),
    Intrinsic(IntrinsicOp, SmallVec<[&'a Index; 8]>),
    Phi(BlockId),
    Other(&'a InstrKind),
}

impl<'a> Computation<'a> {
    fn of(body: &'a Body, id: InstrId) -> Option<Self> {
        let instr = &body[id];
        let shape = instr.def?.shape;
        let mut srcs: SmallVec<[(u64, DefId); 4]> =
            instr.srcs().iter().map(|src| (0, src.def)).collect();
        let operation = match &instr.kind {
            InstrKind::Alu(alu) => {
                for (index, src) in instr.srcs().iter().enumerate() {
                    let read = src.swizzle.take(body.src_width(id, index));
                    srcs[index].0 =
                        read.fold(0, |packed, channel| packed << 4 | u64::from(channel));
                }
                if alu.op.info().commutative {
                    srcs[..2].sort_unstable();
                }
                Operation::Alu(Alu { float_controls: FloatControls::empty(), ..*alu })
            }
            InstrKind::Phi(_) => {
                srcs = instr.phi_srcs().map(|(pred, def)| (pred.as_u32().into(), def)).collect();
                srcs.sort_unstable();
                Operation::Phi(body.block_of(id)?)
            }
            InstrKind::Undef => return None,
            _ if !can_reorder(body, id) && !is_derivative(body, id) => return None,
            InstrKind::Intrinsic(intrinsic) => {
                let indices =
                    intrinsic.indices.iter().filter(|own| own.key != IndexKey::FpMathCtrl);
                Operation::Intrinsic(intrinsic.op, indices.collect())
            }
            kind => Operation::Other(kind),
        };
        Some(Self { operation, shape, srcs })
    }
}
