//! Reductions and scans over the active lanes.

use itertools::Itertools;
use nir_ir::{AluOp, IndexKey, Intrinsic, IntrinsicOp, Scalar};

use super::{At, Wave, swizzled};
use crate::arithmetic::componentwise;
use crate::value::Vector;
use crate::{Reason, Value};

impl Wave<'_, '_> {
    /// The result for each active lane.
    pub(super) fn scan(&self, at: At, intrinsic: &Intrinsic) -> Result<Vec<Vector>, Reason> {
        let op = reduction(at, intrinsic)?;
        let cluster = intrinsic.int(IndexKey::ClusterSize).filter(|&size| size > 0);
        let mut results = Vec::new();
        for (_, lanes) in
            &self.active.iter().chunk_by(|&lane| cluster.map(|size| i64::from(lane) / size))
        {
            let mut totals = vec![at.each(|_| neutral(op, at.bit_size()))];
            for lane in lanes {
                let own = swizzled(at.in_lane(lane), 0)?;
                totals.push(match &totals[1..] {
                    [] => own,
                    [.., total] => componentwise(op, &[total.clone(), own])?,
                });
            }
            let count = totals.len() - 1;
            results.extend((0..count).map(|index| match intrinsic.op {
                IntrinsicOp::ExclusiveScan => totals[index].clone(),
                IntrinsicOp::InclusiveScan => totals[index + 1].clone(),
                _ => totals[count].clone(),
            }));
        }
        Ok(results)
    }

    /// Adds the totals of other clusters to the lane's own scan, which is the last source.
    pub(super) fn scan_clusters(&self, at: At, intrinsic: &Intrinsic) -> Result<Vector, Reason> {
        let (op, is_whole) =
            (reduction(at, intrinsic)?, intrinsic.op == IntrinsicOp::ReduceClustersIr3);
        let last_of = |cluster: u8| (self.active.0 >> (cluster * 8) & 0xff).checked_ilog2();
        let clusters = 0..if is_whole { 8 } else { at.lane / 8 };
        let mut lanes = clusters.filter_map(|own| Some(own * 8 + last_of(own)? as u8));
        let first = match is_whole {
            true => at.each(|_| neutral(op, at.bit_size())),
            false => swizzled(at, at.instr.srcs().len().saturating_sub(1))?,
        };
        lanes.try_fold(first, |total, lane| {
            componentwise(op, &[total, swizzled(at.in_lane(lane), 0)?])
        })
    }
}

fn reduction(at: At, intrinsic: &Intrinsic) -> Result<AluOp, Reason> {
    intrinsic.get(IndexKey::ReductionOp).ok_or_else(|| at.invalid("an unknown reduction"))
}

/// The value that leaves the other source of `op` as it is.
fn neutral(op: AluOp, bit_size: u8) -> Value {
    let sign = 1 << (bit_size.max(1) - 1);
    let scalar = match op {
        AluOp::Imul => Scalar::from_uint(1, bit_size),
        AluOp::Iand | AluOp::Umin => Scalar::from_int(-1, bit_size),
        AluOp::Imin => Scalar::from_uint(sign - 1, bit_size),
        AluOp::Imax => Scalar::from_uint(sign, bit_size),
        AluOp::Fmul => Scalar::from_float(1.0, bit_size),
        AluOp::Fmin => Scalar::from_float(f64::INFINITY, bit_size),
        AluOp::Fmax => Scalar::from_float(f64::NEG_INFINITY, bit_size),
        _ => Scalar::from_uint(0, bit_size),
    };
    let value = Value::exact(scalar).typed(op.info().result.ty.base.into());
    if op == AluOp::Fadd { value.at_best(crate::Quality::Rounded) } else { value }
}
