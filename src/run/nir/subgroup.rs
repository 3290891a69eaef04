//! Instructions whose result in one lane depends on other lanes. Reading an inactive lane gives an
//! undefined value.

use smallvec::smallvec;

use super::{At, Lanes, Wave, swizzled};
use crate::arithmetic::componentwise;
use crate::value::Vector;
use crate::{Reason, Value};
use nir_ir::{AluOp, IndexKey, Instr, InstrKind, Intrinsic};

/// A kind of operation across lanes.
#[derive(Clone, Copy)]
enum Operation {
    /// Reads the lane that follows from the own lane, the first active one and source 1.
    Read(fn(u64, u64, u64) -> u64),
    Vote,
    Ballot,
    /// A function of a set of lanes, and of the own lane.
    OfMask(fn(u64, u8) -> u64),
    Elect,
    Scan,
    /// A step of ir3's scans within a cluster: its upper half reads the last lane of the lower.
    LastOfLowerHalf,
    /// ir3's scans over clusters of eight, whose last active lanes hold their totals.
    Clusters,
    /// One lane takes source 1.
    Write,
}

fn operation(instr: &Instr) -> Option<Operation> {
    use Operation::*;
    Some(match instr.intrinsic_op()?.name() {
        "read_first_invocation" | "as_uniform" => Read(|_, first, _| first),
        "read_invocation" | "shuffle" => Read(|_, _, index| index),
        "shuffle_xor" | "shuffle_xor_uniform_ir3" => Read(|lane, _, mask| lane ^ mask),
        "shuffle_up" | "shuffle_up_uniform_ir3" => Read(|lane, _, by| lane.wrapping_sub(by)),
        "shuffle_down" | "shuffle_down_uniform_ir3" => Read(|lane, _, by| lane.wrapping_add(by)),
        "quad_broadcast" => {
            Read(|lane, _, index| if index < 4 { lane & !3 | index } else { u64::MAX })
        }
        "quad_swizzle_amd" => Read(|lane, _, picks| lane & !3 | picks >> (lane % 4 * 2) & 3),
        "masked_swizzle_amd" => {
            Read(|lane, _, masks| lane & 32 | ((lane & masks | masks >> 5) ^ masks >> 10) & 31)
        }
        "lane_permute_16_amd" => Read(|lane, _, picks| lane & !15 | picks >> (lane % 16 * 4) & 15),
        "quad_swap_horizontal" => Read(|lane, _, _| lane ^ 1),
        "quad_swap_vertical" => Read(|lane, _, _| lane ^ 2),
        "quad_swap_diagonal" => Read(|lane, _, _| lane ^ 3),
        "vote_any" | "vote_all" | "vote_ieq" | "vote_feq" | "quad_vote_any" | "quad_vote_all" => {
            Vote
        }
        "ballot" | "ballot_relaxed" => Ballot,
        "elect" | "elect_any_ir3" | "first_invocation" | "last_invocation" => Elect,
        "inverse_ballot" => OfMask(|mask, lane| (mask >> lane & 1).wrapping_neg()),
        "ballot_bit_count_reduce" => OfMask(|mask, _| mask.count_ones().into()),
        "ballot_bit_count_inclusive" => {
            OfMask(|mask, lane| (mask << (63 - lane)).count_ones().into())
        }
        "ballot_bit_count_exclusive" | "mbcnt_amd" => {
            OfMask(|mask, lane| (mask & ((1 << lane) - 1)).count_ones().into())
        }
        "ballot_find_lsb" => {
            OfMask(|mask, _| if mask == 0 { u64::MAX } else { mask.trailing_zeros().into() })
        }
        "ballot_find_msb" => OfMask(|mask, _| mask.checked_ilog2().map_or(u64::MAX, u64::from)),
        "is_subgroup_invocation_lt_amd" => {
            OfMask(|count, lane| u64::from(u64::from(lane) < count & 0xff).wrapping_neg())
        }
        "reduce" | "inclusive_scan" | "exclusive_scan" => Scan,
        "ballot_bitfield_extract" => OfMask(|mask, _| mask),
        "brcst_active_ir3" => LastOfLowerHalf,
        "reduce_clusters_ir3" | "inclusive_scan_clusters_ir3" | "exclusive_scan_clusters_ir3" => {
            Clusters
        }
        "write_invocation_amd" => Write,
        _ => return None,
    })
}

/// Whether it is a subgroup operation, a barrier or a derivative.
pub fn reads_other_lanes(instr: &Instr) -> bool {
    crosses_lanes(instr) || derivative_of(instr).is_some()
}

pub(crate) fn is_barrier(instr: &Instr) -> bool {
    instr.def.is_none() && instr.intrinsic_op().is_some_and(|op| op.name().contains("barrier"))
}

pub(crate) fn crosses_lanes(instr: &Instr) -> bool {
    is_barrier(instr) || operation(instr).is_some()
}

/// The lane bit along which a derivative is taken, and whether each row or column has its own.
pub(super) fn derivative_of(instr: &Instr) -> Option<(u8, bool)> {
    let name = match &instr.kind {
        InstrKind::Alu(alu) if alu.op.info().derivative || alu.op.name().starts_with("fdd") => {
            &alu.op.name()[1..]
        }
        InstrKind::Intrinsic(intrinsic) => intrinsic.op.name(),
        _ => return None,
    };
    let axis = [("ddx", 1), ("ddy", 2)].into_iter().find(|(stem, _)| name.starts_with(stem));
    axis.map(|(_, bit)| (bit, name.ends_with("_fine")))
}

impl Wave<'_, '_> {
    /// The result for each active lane.
    pub(super) fn across_lanes(&mut self, at: At) -> Result<Vec<Vector>, Reason> {
        let lanes = self.active.iter().map(|lane| at.in_lane(lane));
        if let Some((bit, is_fine)) = derivative_of(at.instr) {
            return lanes.map(|at| self.derivative(at, bit, is_fine)).collect();
        }
        match operation(at.instr).zip(at.instr.as_intrinsic()).ok_or_else(|| at.not_modelled())? {
            (Operation::Scan, intrinsic) => self.scan(at, intrinsic),
            (Operation::Ballot, _) => Ok(vec![self.ballot(at)?; lanes.count()]),
            (operation, intrinsic) => {
                lanes.map(|at| self.operate(at, intrinsic, operation)).collect()
            }
        }
    }

    fn read(&self, at: At, lane: u64) -> Result<Vector, Reason> {
        match self.active.contains(lane) {
            true => swizzled(at.in_lane(lane as u8), 0),
            false => Ok(at.each(|_| Value::undefined(at.bit_size()))),
        }
    }

    fn derivative(&self, at: At, bit: u8, is_fine: bool) -> Result<Vector, Reason> {
        let first = at.lane & !(if is_fine { bit } else { 3 });
        let ends = [self.read(at, (first | bit).into())?, self.read(at, first.into())?];
        componentwise(AluOp::Fsub, &ends)
    }

    fn operate(
        &self,
        at: At,
        intrinsic: &Intrinsic,
        operation: Operation,
    ) -> Result<Vector, Reason> {
        let (name, first) = (intrinsic.op.name(), self.active.0.trailing_zeros());
        let mut extra = at.scalar(1).unwrap_or(Value::uint(at.index(IndexKey::SwizzleMask), 32));
        if let (Operation::Read(_), Ok(high)) = (operation, at.scalar(2)) {
            extra = Value::uint(high.bits() << 32 | extra.bits(), 64).depending_on(extra);
        }
        let result = match operation {
            Operation::Read(lane) => {
                self.read(at, lane(at.lane.into(), first.into(), extra.bits()))?
            }
            Operation::Vote => smallvec![self.vote(at, name)?],
            Operation::OfMask(count) => {
                let words = at.src(0)?;
                let shifts = (0..64).step_by(words[0].scalar.bit_size().into());
                let mask =
                    words.iter().zip(shifts).fold(0, |mask, (word, by)| mask | word.bits() << by);
                let mask = mask.checked_shr(intrinsic.base() as u32).unwrap_or(0);
                let bits = match name {
                    "ballot_bitfield_extract" => (mask >> (extra.bits() & 63) & 1).wrapping_neg(),
                    _ => count(mask, at.lane).wrapping_add(extra.bits()),
                };
                let value = Value::uint(bits, at.bit_size());
                smallvec![words.iter().fold(value, |value, &word| value.depending_on(word))]
            }
            Operation::Elect => smallvec![match name {
                "elect" | "elect_any_ir3" =>
                    Value::bool(u32::from(at.lane) == first, at.bit_size()),
                "first_invocation" => Value::uint(first.into(), at.bit_size()),
                _ => Value::uint(self.active.0.ilog2().into(), at.bit_size()),
            }],
            Operation::LastOfLowerHalf => {
                let half = intrinsic.int(IndexKey::ClusterSize).unwrap_or(2).clamp(2, 64) as u8 / 2;
                let lower = self.active.iter().filter(|own| own / half + 1 == at.lane / half);
                let last = lower.last().filter(|_| at.lane / half % 2 == 1);
                return last.map_or(swizzled(at, 0), |lane| swizzled(at.in_lane(lane), 1));
            }
            Operation::Clusters => return self.scan_clusters(at, intrinsic),
            Operation::Write => {
                return swizzled(at, usize::from(at.scalar(2)?.bits() == u64::from(at.lane)));
            }
            Operation::Scan | Operation::Ballot => return Err(at.not_modelled()),
        };
        Ok(result.into_iter().map(|value| value.depending_on(extra)).collect())
    }

    /// Where source 0 is true, and a value that is defined if that is.
    fn true_lanes(&self, at: At, among: Lanes) -> Result<(Lanes, Value), Reason> {
        among.iter().try_fold((Lanes(0), Value::uint(0, 32)), |(lanes, basis), lane| {
            let value = at.in_lane(lane).scalar(0)?;
            let bit = u64::from(value.scalar.as_bool()) << lane;
            Ok((Lanes(lanes.0 | bit), basis.depending_on(value)))
        })
    }

    fn vote(&self, at: At, name: &str) -> Result<Value, Reason> {
        let scope = if name.starts_with("quad_") { 15 << (at.lane & !3) } else { u64::MAX };
        let voters = Lanes(self.active.0 & scope);
        let (ayes, mut basis) = self.true_lanes(at, voters)?;
        let mut passes = if name.ends_with("any") { ayes != Lanes(0) } else { ayes == voters };
        if let Some(op) = name.strip_prefix("vote_").and_then(AluOp::from_name) {
            passes = true;
            for lane in voters.iter() {
                for equal in componentwise(op, &[at.src(0)?.into(), self.read(at, lane.into())?])? {
                    (passes, basis) = (passes && equal.scalar.as_bool(), basis.depending_on(equal));
                }
            }
        }
        Ok(Value::bool(passes, at.bit_size()).depending_on(basis))
    }

    fn ballot(&self, at: At) -> Result<Vector, Reason> {
        let (lanes, basis) = self.true_lanes(at, self.active)?;
        let part = |own: u8| lanes.0.checked_shr(u32::from(own) * u32::from(at.bit_size()));
        Ok(at.each(|own| Value::uint(part(own).unwrap_or(0), at.bit_size()).depending_on(basis)))
    }
}
