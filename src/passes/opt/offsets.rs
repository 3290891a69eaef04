//! Folding constant offsets into the `base` of loads and stores.
//!
//! A constant offset moves to the base, and so do the constants in a tree of sums. Hardware may add
//! the base without wrapping, so a sum is only taken apart if it is marked `nuw` or its sources'
//! [bounds](super::upper_bound) show that it cannot wrap. Those get the mark.

use super::upper_bound::{UpperBounds, constant};
use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{
    AluOp, Body, Builder, Channel, HeaderKey, IndexKey, InstrId, InstrKind, IntrinsicOp, Shader,
};

const fn highest(name: &'static str, summary: &'static str) -> Param {
    Param { name, summary, kind: ParamKind::Number(u32::MAX as u64), default: "0xffffffff" }
}

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_offsets",
    summary: "Moves the constant part of an offset into the base of its load or store.",
    params: &[
        highest("ubo_vec4_max", "The highest base of load_ubo_vec4."),
        highest("uniform_max", "The highest base of load_uniform and load_const_ir3."),
        highest("shared_max", "The highest base of shared loads and stores."),
        highest("shared_atomic_max", "The highest base of shared atomics."),
        highest("buffer_max", "The highest base of AMD's and ir3's buffer accesses."),
        Param::off("allow_offset_wrap", "Take a sum apart even if it may wrap."),
    ],
    action: Action::Shader(|shader, context| {
        let highest = |param: &str| context.number(param) as u32;
        Ok(fold_all(shader, highest, context.flag("allow_offset_wrap")))
    }),
};

/// A tree of sums is searched this deep.
const DEPTH: u8 = 6;

/// For TGSI, whose addresses wrap as the sums do.
pub fn offsets(shader: &mut Shader, ubo_vec4_max: u32) -> bool {
    fold_all(shader, |param| if param == "ubo_vec4_max" { ubo_vec4_max } else { 0 }, true)
}

/// The source that the base is added to, and the parameter that limits the base.
fn addressing(op: IntrinsicOp) -> Option<(usize, &'static str)> {
    use IntrinsicOp::*;
    Some(match op {
        LoadUboVec4 => (1, "ubo_vec4_max"),
        LoadUniform | LoadConstIr3 => (0, "uniform_max"),
        LoadShared | LoadSharedIr3 => (0, "shared_max"),
        StoreShared | StoreSharedIr3 => (1, "shared_max"),
        SharedAtomic | SharedAtomicSwap => (0, "shared_atomic_max"),
        LoadBufferAmd => (1, "buffer_max"),
        StoreBufferAmd | LoadSsboIr3 => (2, "buffer_max"),
        StoreSsboIr3 => (3, "buffer_max"),
        _ => return None,
    })
}

fn fold_all(shader: &mut Shader, highest: impl Fn(&str) -> u32, may_wrap: bool) -> bool {
    let is_fixed = !shader.header.flag(HeaderKey::WorkgroupSizeVariable);
    let workgroup_size = shader.header.workgroup_size().filter(|_| is_fixed);
    shader.transform(|body| {
        let bounds = (!may_wrap).then(|| UpperBounds::new(workgroup_size));
        let mut folder = Folder { bounds, room: 0, exact_sums: Vec::new() };
        let progress =
            body.rewrite_instrs(|body, instr| folder.fold(body, instr, &highest).is_some());
        for sum in folder.exact_sums.into_iter().filter(|_| progress) {
            if let InstrKind::Alu(alu) = &mut body[sum].kind {
                alu.no_unsigned_wrap = true;
            }
        }
        progress
    })
}

struct Folder {
    /// `None` if sums may wrap.
    bounds: Option<UpperBounds>,
    /// What the current base may still gain.
    room: u32,
    exact_sums: Vec<InstrId>,
}

impl Folder {
    fn fold(
        &mut self,
        body: &mut Body,
        instr: InstrId,
        highest: impl Fn(&str) -> u32,
    ) -> Option<()> {
        let access = body[instr].as_intrinsic()?;
        let (index, param) = addressing(access.op)?;
        let base = u32::try_from(access.int(IndexKey::Base)?).ok()?;
        let offset = body[instr].srcs().get(index).filter(|src| body.bit_size(src.def) == 32)?.def;
        // A base is signed.
        let highest = highest(param).min(i32::MAX as u32);
        self.room = highest.checked_sub(base)?;
        let mut builder = Builder::before(body, instr);
        let rest = match self.take_constants(&mut builder, offset.into(), DEPTH) {
            _ if highest - self.room == base => return None,
            Some(rest) => builder.vec([rest]),
            None => builder.int(0, 32),
        };
        body.set_src(instr, index, rest);
        body[instr].as_intrinsic_mut()?.indices.set(IndexKey::Base, i64::from(highest - self.room));
        Some(())
    }

    /// What is left of `value` without the constants for which there is room.
    fn take_constants(&mut self, b: &mut Builder, value: Channel, depth: u8) -> Option<Channel> {
        let value = b.body.chase_movs(value);
        if let Some(constant) = constant(b.body, value).filter(|own| (1..=self.room).contains(own))
        {
            self.room -= constant;
            return None;
        }
        let Some(terms) = self.terms(b.body, value).filter(|_| depth > 0) else {
            return Some(value);
        };
        let room = self.room;
        match terms.map(|term| self.take_constants(b, term, depth - 1)) {
            _ if self.room == room => Some(value),
            [Some(left), Some(right)] => {
                Some(b.alu_swizzled(AluOp::Iadd, [left.into(), right.into()], 1).into())
            }
            [left, right] => left.or(right),
        }
    }

    /// Those of a sum that may be taken apart.
    fn terms(&mut self, body: &Body, value: Channel) -> Option<[Channel; 2]> {
        let sum = body[value.def].as_alu().filter(|alu| alu.op == AluOp::Iadd)?;
        let terms = [0, 1].map(|index| body[value.def].srcs()[index].channel(value.component));
        if let Some(bounds) = self.bounds.as_mut().filter(|_| !sum.no_unsigned_wrap) {
            bounds.of(body, terms[0]).checked_add(bounds.of(body, terms[1]))?;
            self.exact_sums.extend((body.num_components(value.def) == 1).then_some(value.def));
        }
        Some(terms)
    }
}
