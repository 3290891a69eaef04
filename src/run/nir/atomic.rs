//! Atomic operations, on any kind of storage.

use nir_ir::{AluOp, AtomicOp, BaseType, Intrinsic};
use smallvec::smallvec;

use super::{Access, At, Wave};
use crate::arithmetic::componentwise;
use crate::value::Vector;
use crate::{Reason, Value};

impl Wave<'_, '_> {
    /// Lanes take their turns in order. `data` is the first source after the address.
    pub(super) fn atomic(
        &mut self,
        at: At,
        intrinsic: &Intrinsic,
        access: Access,
        data: usize,
    ) -> Result<Vector, Reason> {
        // Before 23.2, and for counters, the operation is the end of the name.
        let name = intrinsic.op.name().trim_end_matches("_deref").trim_end_matches("_ir3");
        let suffix =
            name.rsplit_once("atomic_").map(|(_, rest)| rest.trim_start_matches("counter_"));
        let operation = intrinsic.atomic_op().map(AtomicOp::name).or(suffix).unwrap_or_default();
        let ty = if operation.starts_with('f') { BaseType::Float } else { BaseType::Uint };
        let old = self.load(at, access.holding(Some(ty.into())));
        let &[old] = &old[..] else { return Err(at.not_modelled()) };
        let apply = |op, other: Value| {
            Ok::<_, Reason>(componentwise(op, &[smallvec![old], smallvec![other]])?[0])
        };
        let number = |value: i64| Value::uint(value as u64, at.bit_size());
        let operand = || at.scalar(data);
        let new = match operation {
            "read" => return Ok(smallvec![old]),
            "inc_wrap" if old.bits() >= operand()?.bits() => number(0),
            "dec_wrap" if old.bits() == 0 || old.bits() > operand()?.bits() => operand()?,
            "inc" | "inc_wrap" => apply(AluOp::Iadd, number(1))?,
            "pre_dec" | "post_dec" | "dec_wrap" => apply(AluOp::Isub, number(1))?,
            "xchg" | "exchange" => operand()?,
            "cmpxchg" | "comp_swap" | "fcmpxchg" | "fcomp_swap" => {
                let test = if ty == BaseType::Float { AluOp::Feq } else { AluOp::Ieq };
                let equal = apply(test, operand()?)?;
                let kept = if equal.scalar.as_bool() { at.scalar(data + 1)? } else { old };
                kept.depending_on(equal)
            }
            _ => {
                let op = AluOp::from_name(operation)
                    .or_else(|| AluOp::from_name(&format!("i{operation}")));
                apply(op.ok_or_else(|| at.not_modelled())?, operand()?)?
            }
        };
        self.steer_by(access.basis);
        if self.may_write(at, access) {
            self.memory.store(access.address, at.lane, true, new);
            self.note_result(at, 0, access.address, new);
        }
        Ok(smallvec![if operation == "pre_dec" { new } else { old }])
    }
}
