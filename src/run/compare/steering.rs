//! Values for loads that turn a branch toward a side which no run has taken.
//!
//! Random inputs seldom pass a guard such as `group * 64 + lane < count`. It holds if the loads on
//! its left are zero and those on its right are large.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use nir_ir::{AluOp, Body, Channel, Scalar};
use rustc_hash::FxHashSet;

use crate::sources::sources;
use crate::{Executable, nir};

/// More than a workgroup has lanes.
const LARGE: u64 = 1 << 11;

/// How many values of a condition are looked at.
const MOST_VISITS: usize = 64;

pub(super) type Wishes = Vec<(Channel, Scalar)>;

/// For each side of a branch that has not run, though the block before it has.
pub(super) fn toward_new_blocks(
    executable: &Executable,
    reached: &FxHashSet<(usize, usize)>,
) -> Vec<Wishes> {
    let shader = &executable.shader;
    let Some((function, body)) = shader.entry_index().zip(shader.entry()) else {
        return Vec::new();
    };
    let has_run = |block: nir_ir::BlockId| reached.contains(&(function, block.index()));
    let sides = body.ifs().filter(|&id| has_run(body[id].before())).flat_map(|id| {
        let sides = [(body[id].then_list(), true), (body[id].else_list(), false)];
        sides.into_iter().filter(|side| !has_run(side.0.first)).map(move |side| (id, side.1))
    });
    let wishes = sides.map(|(id, wanted)| {
        let mut wishes = making(body, body[id].condition().into(), wanted, &mut { MOST_VISITS });
        // One with a bound is small already, and the lanes must keep their own ids.
        wishes.retain(|&(load, _)| {
            nir::system_value_bound(executable, load).is_none_or(|most| most > 1023)
        });
        wishes
    });
    wishes.filter(|wishes| !wishes.is_empty()).collect()
}

fn making(body: &Body, condition: Channel, wanted: bool, visits: &mut usize) -> Wishes {
    use AluOp::*;
    let condition = body.chase_movs(condition);
    let Some(left) = visits.checked_sub(1) else { return Vec::new() };
    *visits = left;
    let srcs = sources(body, condition);
    match (body[condition.def].alu_op(), &srcs[..], wanted) {
        (Some(Ult | Ilt), &[low, high], true)
        | (Some(Uge | Ige), &[low, high], false)
        | (Some(Ult | Ilt), &[high, low], false)
        | (Some(Uge | Ige), &[high, low], true) => {
            [loads_as(body, low, 0, visits), loads_as(body, high, LARGE, visits)].concat()
        }
        (Some(Inot), &[inner], _) => making(body, inner, !wanted, visits),
        (Some(Iand | Ior), ..) => srcs
            .iter()
            .flat_map(|&src| making(body, src, wanted, visits))
            .unique_by(|own| own.0)
            .collect(),
        _ => Vec::new(),
    }
}

/// Gives `value` to each load that `channel` is computed from.
fn loads_as(body: &Body, channel: Channel, value: u64, visits: &mut usize) -> Wishes {
    let (mut work, mut wishes) = (vec![channel], Vec::new());
    while let Some((channel, left)) = work.pop().zip(visits.checked_sub(1)) {
        *visits = left;
        let instr = &body[channel.def];
        if instr.as_alu().is_some() {
            work.extend(sources(body, channel));
        } else if instr.as_intrinsic().is_some() && instr.shape().bit_size >= 16 {
            wishes.push((channel, Scalar::from_uint(value, instr.shape().bit_size)));
        }
    }
    wishes
}
