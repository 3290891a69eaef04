//! ALU instructions, with their modifiers folded in.

mod opcodes;

use smallvec::SmallVec;

use super::{Emitted, Emitter};
use crate::{Dst, ImmediateType, Kind, Opcode, Src, Swizzle, WriteMask};
use nir_ir::{Alu, AluOp, FloatControls, IndexKey, InstrId};
use nir_passes::regs::{folded_saturate, folded_store, is_folded_modifier};
use nir_settings::tgsi::CompilerOption;

/// Gives each of two 32-bit channels to both halves of a 64-bit one.
const TO_PAIRS: Swizzle = Swizzle([0, 0, 1, 1]);
const LOW_HALVES: Swizzle = Swizzle([0, 2, 0, 2]);
const HIGH_HALVES: Swizzle = Swizzle([1, 3, 1, 3]);
const DOUBLE_ONE: u64 = 1f64.to_bits();

/// The opcodes that some drivers lack, by the option that says so.
const OPTIONAL: [(Opcode, CompilerOption); 3] = [
    (Opcode::SQRT, CompilerOption::LowerFsqrt),
    (Opcode::DIV, CompilerOption::LowerFdiv),
    (Opcode::POW, CompilerOption::LowerFpow),
];

impl Emitter<'_> {
    pub(super) fn emit_alu(&mut self, id: InstrId, alu: Alu) -> Emitted {
        let body = self.body;
        if alu.op == AluOp::Fsat && folded_saturate(body, body[id].src(0)).is_some() {
            return Ok(());
        }
        let srcs: SmallVec<[Src; 4]> = (0..body[id].srcs().len())
            .map(|index| self.alu_src(id, index))
            .collect::<Emitted<_>>()?;
        if is_folded_modifier(body, id, !self.target.lower_fabs) {
            let value = if alu.op == AluOp::Fneg { srcs[0].negated() } else { srcs[0].abs() };
            self.values[id] = Some(value);
            // Mesa reserves a temporary here, which shows when they are not packed.
            self.temporary();
            return Ok(());
        }
        let fsat = folded_saturate(body, id);
        let store = folded_store(body, id).and_then(|store| body[store].as_intrinsic());
        let saturate =
            fsat.is_some() || store.is_some_and(|store| store.flag(IndexKey::LegacyFsat));
        let dst = self.dst(fsat.unwrap_or(id))?;
        let modes = self.float_modes.iter().map(|modes| modes.at(body.bit_size(id)));
        let preserved: FloatControls = modes.map(|mode| mode.preserved).collect();
        let first = self.instructions.len();
        match alu.op {
            AluOp::Ffma if self.shader.provenance.since(26, 2) => {
                self.emit_fused(id, alu, dst, &srcs)?
            }
            op => self.emit_operation(id, op, dst, &srcs)?,
        }
        for at in first..self.instructions.len() {
            self.instructions[at].saturate |= saturate;
            self.instructions[at].precise = self.is_precise(alu);
            self.instructions[at].controls = alu.float_controls | preserved;
            self.check_opcode(self.instructions[at].opcode, alu.op)?;
        }
        Ok(())
    }

    /// Comparisons and extremes have no rounding to keep, and take `_PRECISE` as a request to
    /// respect NaN.
    fn is_precise(&self, alu: Alu) -> bool {
        use AluOp::*;
        let asking = match alu.op {
            _ if !self.target.marks_precise => FloatControls::empty(),
            _ if !self.shader.provenance.since(26, 1) => FloatControls::BANG,
            Flt32 | Fge32 | Feq32 | Fneu32 | Slt | Sge | Seq | Sne | Fmin | Fmax => {
                FloatControls::PRESERVE_NAN
            }
            _ => FloatControls::EXACT,
        };
        alu.float_controls.intersects(asking)
    }

    fn check_opcode(&self, opcode: Opcode, op: AluOp) -> Emitted {
        let target = &self.target;
        let lacks = OPTIONAL.iter().any(|&(own, option)| own == opcode && target.has(option))
            || opcode == Opcode::CMP && target.lower_cmp
            || opcode.needs_native_integers() && !target.native_integers;
        if lacks { Err(format!("`{op}` needs {opcode}, which the target lacks")) } else { Ok(()) }
    }

    /// A channel that the instruction does not read repeats the last one that it does.
    fn alu_src(&mut self, id: InstrId, index: usize) -> Emitted<Src> {
        let body = self.body;
        let src = body[id].srcs()[index];
        let width = body.src_width(id, index);
        let swizzle = if body.bit_size(src.def) == 64 && !body[src.def].is_undef() {
            let [first, second] = [0, width.min(2) - 1].map(|at| src.swizzle.get(at) * 2);
            [first, first + 1, second, second + 1]
        } else {
            [0, 1, 2, 3].map(|at: u8| src.swizzle.get(at.min(width - 1)))
        };
        Ok(self.src(src.def)?.swizzled(Swizzle(swizzle.map(|channel| channel & 3))))
    }

    fn pair(&mut self, bits: u64) -> Emitted<Src> {
        let [low, high] = [bits as u32, (bits >> 32) as u32];
        self.immediate(ImmediateType::Uint32, &[low, high, low, high])
    }

    fn emit_operation(&mut self, id: InstrId, op: AluOp, dst: Dst, srcs: &[Src]) -> Emitted {
        use {AluOp::*, Opcode::*};
        let wide_src = self.body.bit_size(self.body[id].src(0)) == 64;
        let wide_dst = self.body.bit_size(id) == 64;
        if let Some(opcode) = opcodes::opcode(op, wide_src) {
            match opcode.info().kind {
                Kind::Replicated(1) => self.emit_per_channel(opcode, dst, srcs),
                _ => _ = self.push(opcode, dst, srcs.iter().copied()),
            }
            return Ok(());
        }
        let (opcode, srcs): (Opcode, &[Src]) = match (op, srcs) {
            (Fabs, &[a]) if self.target.lower_fabs => (MAX, &[a, a.negated()]),
            (Fabs, &[a]) => (MOV, &[a.abs()]),
            (Fneg, &[a]) => (MOV, &[a.negated()]),
            (Fsat, &[a]) => return self.emit_saturate(dst, a, wide_dst),
            (Fsub, &[a, b]) => (if wide_src { DADD } else { ADD }, &[a, b.negated()]),
            (Isub, &[a, b]) if !wide_src => (UADD, &[a, b.negated()]),
            (Flrp, &[a, b, weight]) if !wide_src => (LRP, &[weight, b, a]),
            (Ldexp, &[a, exponent]) => (DLDEXP, &[a, exponent.swizzled(TO_PAIRS)]),
            (B2f32, &[a]) => (AND, &[a, self.float(1.0)?]),
            (B2i32, &[a]) => (AND, &[a, self.uint(1)?]),
            (F2b32, &[a]) if !wide_src => (FSNE, &[a, self.float(0.0)?]),
            (I2b32, &[a]) if !wide_src => (USNE, &[a, self.uint(0)?]),
            (B2f64, &[a]) => (AND, &[a.swizzled(TO_PAIRS), self.pair(DOUBLE_ONE)?]),
            (B2i64, &[a]) => (AND, &[a.swizzled(TO_PAIRS), self.pair(1)?]),
            (U2u64, &[a]) if !wide_src => {
                (AND, &[a.swizzled(TO_PAIRS), self.pair(u32::MAX.into())?])
            }
            (I2i32 | U2u32, &[a]) if wide_src => (MOV, &[a.swizzled(Swizzle([0, 2, 0, 0]))]),
            (Unpack642x32SplitX, &[a]) => (MOV, &[a.swizzled(LOW_HALVES)]),
            (Unpack642x32SplitY, &[a]) => (MOV, &[a.swizzled(HIGH_HALVES)]),
            (Pack642x32Split, &[low, high]) => {
                self.push(MOV, dst.masked(WriteMask::X | WriteMask::Z), [low.swizzled(TO_PAIRS)]);
                self.push(MOV, dst.masked(WriteMask::Y | WriteMask::W), [high.swizzled(TO_PAIRS)]);
                return Ok(());
            }
            (B32csel, &[test, a, b]) if wide_dst => (UCMP, &[test.swizzled(TO_PAIRS), a, b]),
            (B32csel, _) => (UCMP, srcs),
            (Fcsel, &[test, a, b]) => (CMP, &[test.abs().negated(), a, b]),
            (FcselGt, &[test, a, b]) => (CMP, &[test.negated(), a, b]),
            (FcselGe, &[test, a, b]) => (CMP, &[test, b, a]),
            _ if wide_src => return Err(format!("TGSI has no 64-bit equivalent of `{op}`")),
            _ => return Err(format!("TGSI has no equivalent of `{op}`")),
        };
        self.push(opcode, dst, srcs.iter().copied());
        Ok(())
    }

    /// Since 26.2 `ffma` rounds once. `MAD` can stand in only where the rounding is free.
    fn emit_fused(&mut self, id: InstrId, alu: Alu, dst: Dst, srcs: &[Src]) -> Emitted {
        if !self.target.has_fma {
            let is_free = !alu.float_controls.intersects(FloatControls::EXACT);
            self.require(is_free, "fused multiply-add, which an exact `ffma` needs")?;
            return self.emit_operation(id, alu.op, dst, srcs);
        }
        let opcode = if self.body.bit_size(id) == 64 { Opcode::DFMA } else { Opcode::FMA };
        self.push(opcode, dst, srcs.iter().copied());
        Ok(())
    }

    fn emit_saturate(&mut self, dst: Dst, value: Src, wide: bool) -> Emitted {
        if wide {
            let one = self.pair(DOUBLE_ONE)?;
            self.push(Opcode::MIN, dst, [value, one]);
            let zero = self.uint(0)?;
            self.push(Opcode::MAX, dst, [dst.register.into(), zero]);
        } else {
            self.push(Opcode::MOV, dst, [value]).saturate = true;
        }
        Ok(())
    }

    /// Repeats a scalar opcode for each channel. If one of them would read what an earlier one
    /// wrote, the results are gathered in a temporary.
    fn emit_per_channel(&mut self, opcode: Opcode, dst: Dst, srcs: &[Src]) {
        let clobbers = srcs.iter().filter(|src| src.register == dst.register).any(|src| {
            let is_written = |read, before| read < before && dst.mask.contains(read);
            dst.mask.channels().any(|channel| is_written(src.swizzle.get(channel), channel))
        });
        let gathered = clobbers.then(|| self.temporary().masked(dst.mask));
        for channel in dst.mask.channels() {
            let srcs = srcs.iter().map(|src| src.swizzled(Swizzle::splat(channel)));
            self.push(opcode, gathered.unwrap_or(dst).masked(WriteMask::of(channel)), srcs);
        }
        if let Some(gathered) = gathered {
            self.push(Opcode::MOV, dst, [gathered.register.into()]);
        }
    }
}
