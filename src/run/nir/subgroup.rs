//! Instructions whose result in one lane depends on other lanes. Reading an inactive lane gives an
//! undefined value.

use smallvec::smallvec;

use super::instr::swizzled;
use super::{At, Lanes, Wave};
use crate::value::{self, Vector};
use crate::{Reason, Value};
use nir_ir::{AluOp, IndexKey, Instr, InstrKind, Intrinsic, Scalar, Shape};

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
    /// Combines the lanes for which this holds, given the own lane.
    Scan(fn(u8, u8) -> bool),
}

fn operation(instr: &Instr) -> Option<Operation> {
    use Operation::*;
    Some(match instr.intrinsic_op()?.name() {
        "read_first_invocation" | "as_uniform" => Read(|_, first, _| first),
        "read_invocation" | "shuffle" => Read(|_, _, index| index),
        "shuffle_xor" => Read(|lane, _, mask| lane ^ mask),
        "shuffle_up" => Read(|lane, _, by| lane.wrapping_sub(by)),
        "shuffle_down" => Read(|lane, _, by| lane.wrapping_add(by)),
        "quad_broadcast" => {
            Read(|lane, _, index| if index < 4 { lane & !3 | index } else { u64::MAX })
        }
        "quad_swizzle_amd" => Read(|lane, _, picks| lane & !3 | picks >> (lane % 4 * 2) & 3),
        "masked_swizzle_amd" => {
            Read(|lane, _, masks| lane & 32 | ((lane & masks | masks >> 5) ^ masks >> 10) & 31)
        }
        "quad_swap_horizontal" => Read(|lane, _, _| lane ^ 1),
        "quad_swap_vertical" => Read(|lane, _, _| lane ^ 2),
        "quad_swap_diagonal" => Read(|lane, _, _| lane ^ 3),
        "vote_any" | "vote_all" | "vote_ieq" | "vote_feq" | "quad_vote_any" | "quad_vote_all" => {
            Vote
        }
        "ballot" | "ballot_relaxed" => Ballot,
        "elect" | "first_invocation" | "last_invocation" => Elect,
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
        "reduce" => Scan(|_, _| true),
        "inclusive_scan" => Scan(|other, own| other <= own),
        "exclusive_scan" => Scan(|other, own| other < own),
        _ => return None,
    })
}

pub(super) fn is_barrier(instr: &Instr) -> bool {
    instr.def.is_none() && instr.intrinsic_op().is_some_and(|op| op.name().contains("barrier"))
}

pub(super) fn crosses_lanes(instr: &Instr) -> bool {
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

/// `op` on sources of one shape.
pub(super) fn componentwise(op: AluOp, srcs: &[Vector]) -> Result<Vector, Reason> {
    let bit_size =
        op.info().result.ty.bit_size.or(srcs[0].first().map(|own| own.scalar.bit_size()));
    value::alu(op, Shape::new(srcs[0].len() as u8, bit_size.unwrap_or(0)), srcs, 0)
}

impl Wave<'_, '_> {
    /// The result for each active lane, if the instruction is one that crosses lanes.
    pub(super) fn across_lanes(&mut self, at: At) -> Result<Option<Vec<Vector>>, Reason> {
        let lanes = self.active.iter().map(|lane| at.in_lane(lane));
        let results =
            match (derivative_of(at.instr), operation(at.instr).zip(at.instr.as_intrinsic())) {
                (Some((bit, is_fine)), _) => {
                    lanes.map(|at| self.derivative(at, bit, is_fine)).collect()
                }
                (_, Some((operation, intrinsic))) => {
                    lanes.map(|at| self.operate(at, intrinsic, operation)).collect()
                }
                _ => return Ok(None),
            };
        // Each lane may have looked at every other.
        self.count_steps(self.active.count().pow(2) / 4)?;
        Result::map(results, Some)
    }

    fn read(&self, at: At, lane: u64) -> Result<Vector, Reason> {
        match self.active.contains(lane) {
            true => swizzled(at.in_lane(lane as u8), 0),
            false => Ok(at.each(|_| Value::undefined(at.bit_size()))),
        }
    }

    fn derivative(&self, at: At, bit: u8, is_fine: bool) -> Result<Vector, Reason> {
        let first = at.lane & !(if is_fine { bit } else { 3 });
        componentwise(
            AluOp::Fsub,
            &[self.read(at, (first | bit).into())?, self.read(at, first.into())?],
        )
    }

    fn operate(
        &self,
        at: At,
        intrinsic: &Intrinsic,
        operation: Operation,
    ) -> Result<Vector, Reason> {
        let (name, first) = (intrinsic.op.name(), self.active.0.trailing_zeros());
        let pattern = intrinsic.int(IndexKey::SwizzleMask).unwrap_or(0);
        let extra = at.scalar(1).unwrap_or(Value::uint(pattern as u64, 32));
        let result = match operation {
            Operation::Read(lane) => {
                self.read(at, lane(at.lane.into(), first.into(), extra.bits()))?
            }
            Operation::Vote => smallvec![self.vote(at, name)?],
            Operation::Ballot => {
                let (lanes, basis) = self.true_lanes(at, self.active)?;
                let part = |own: u8| lanes.0.checked_shr(u32::from(own) * u32::from(at.bit_size()));
                at.each(|own| {
                    Value::uint(part(own).unwrap_or(0), at.bit_size()).depending_on(basis)
                })
            }
            Operation::OfMask(count) => {
                let words = at.src(0)?;
                let shifts = (0..64).step_by(words[0].scalar.bit_size().into());
                let mask =
                    words.iter().zip(shifts).fold(0, |mask, (word, by)| mask | word.bits() << by);
                let mask = mask.checked_shr(intrinsic.base() as u32).unwrap_or(0);
                let value =
                    Value::uint(count(mask, at.lane).wrapping_add(extra.bits()), at.bit_size());
                smallvec![words.iter().fold(value, |value, &word| value.depending_on(word))]
            }
            Operation::Elect => smallvec![match name {
                "elect" => Value::bool(u32::from(at.lane) == first, at.bit_size()),
                "first_invocation" => Value::uint(first.into(), at.bit_size()),
                _ => Value::uint(self.active.0.ilog2().into(), at.bit_size()),
            }],
            Operation::Scan(takes) => self.scan(at, intrinsic, takes)?,
        };
        Ok(result.into_iter().map(|value| value.depending_on(extra)).collect())
    }

    /// Where source 0 is true, and a value that is defined if that is.
    fn true_lanes(&self, at: At, among: Lanes) -> Result<(Lanes, Value), Reason> {
        among.iter().try_fold((Lanes(0), Value::uint(0, 32)), |(lanes, basis), lane| {
            let value = at.in_lane(lane).scalar(0)?;
            Ok((
                Lanes(lanes.0 | u64::from(value.scalar.as_bool()) << lane),
                basis.depending_on(value),
            ))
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

    fn scan(
        &self,
        at: At,
        intrinsic: &Intrinsic,
        takes: fn(u8, u8) -> bool,
    ) -> Result<Vector, Reason> {
        let op = intrinsic.get(IndexKey::ReductionOp);
        let op = op.ok_or_else(|| at.invalid("an unknown reduction"))?;
        let cluster =
            intrinsic.int(IndexKey::ClusterSize).filter(|&size| size > 0).unwrap_or(i64::MAX);
        let in_cluster = |lane: u8| i64::from(lane) / cluster == i64::from(at.lane) / cluster;
        let mut lanes = self.active.iter().filter(|&lane| in_cluster(lane) && takes(lane, at.lane));
        let Some(first) = lanes.next() else { return Ok(at.each(|_| neutral(op, at.bit_size()))) };
        lanes.try_fold(self.read(at, first.into())?, |total, lane| {
            componentwise(op, &[total, self.read(at, lane.into())?])
        })
    }
}

/// The value that leaves the other source of `op` as it is.
fn neutral(op: AluOp, bit_size: u8) -> Value {
    let sign = 1 << (bit_size.max(1) - 1);
    Value::exact(match op {
        AluOp::Imul => Scalar::from_uint(1, bit_size),
        AluOp::Iand | AluOp::Umin => Scalar::from_int(-1, bit_size),
        AluOp::Imin => Scalar::from_uint(sign - 1, bit_size),
        AluOp::Imax => Scalar::from_uint(sign, bit_size),
        AluOp::Fmul => Scalar::from_float(1.0, bit_size),
        AluOp::Fmin => Scalar::from_float(f64::INFINITY, bit_size),
        AluOp::Fmax => Scalar::from_float(f64::NEG_INFINITY, bit_size),
        _ => Scalar::from_uint(0, bit_size),
    })
}
