//! TGSI's arithmetic in terms of NIR's.

use nir_ir::{AluOp, AluType, Builder, Channel, DefId, IndexKey, Intrinsic, IntrinsicOp};

use super::{Purpose, Translated, Translator, unsupported, written};
use crate::{File, Instruction, Kind, Opcode};

/// The NIR opcode that takes the same sources in the same order.
#[rustfmt::skip]
fn counterpart(opcode: Opcode) -> Option<AluOp> {
    use {AluOp::*, Opcode::*};
    Some(match opcode {
        MOV | UARL => Mov,
        ADD | DADD => Fadd, SUB => Fsub, MUL | DMUL => Fmul, DIV | DDIV => Fdiv,
        MAD | DMAD => Fmad, FMA | DFMA => Ffma, MIN | DMIN => Fmin, MAX | DMAX => Fmax,
        ABS | DABS => Fabs, DNEG => Fneg, SSG | DSSG => Fsign, LDEXP | DLDEXP => Ldexp,
        FRC | DFRAC => Ffract, FLR | DFLR => Ffloor, CEIL | DCEIL => Fceil,
        TRUNC | DTRUNC => Ftrunc, ROUND | DROUND => FroundEven,
        RCP | DRCP => Frcp, RSQ | DRSQ => Frsq, SQRT | DSQRT => Fsqrt,
        EX2 => Fexp2, LG2 => Flog2, POW => Fpow, SIN => Fsin, COS => Fcos,
        DP2 => Fdot2, DP3 => Fdot3, DP4 => Fdot4,
        SLT => Slt, SGE => Sge, SEQ => Seq, SNE => Sne,
        PK2H => PackHalf2x16, PK2US => PackUnorm2x16, PK4B => PackSnorm4x8, PK4UB => PackUnorm4x8,
        F2I | D2I => F2i32, F2U | D2U => F2u32, F2I64 | D2I64 => F2i64, F2U64 | D2U64 => F2u64,
        I2F | I642F => I2f32, U2F | U642F => U2f32, I2D | I642D => I2f64, U2D | U642D => U2f64,
        F2D => F2f64, D2F => F2f32, I2I64 => I2i64, U2I64 => U2u64,
        UADD | U64ADD => Iadd, UMUL | U64MUL => Imul,
        IMUL_HI => ImulHigh, UMUL_HI => UmulHigh,
        IDIV | I64DIV => Idiv, UDIV | U64DIV => Udiv, MOD | I64MOD => Irem, UMOD | U64MOD => Umod,
        INEG | I64NEG => Ineg, IABS | I64ABS => Iabs, ISSG | I64SSG => Isign,
        IMIN | I64MIN => Imin, IMAX | I64MAX => Imax, UMIN | U64MIN => Umin, UMAX | U64MAX => Umax,
        NOT => Inot, AND => Iand, OR => Ior, XOR => Ixor,
        SHL | U64SHL => Ishl, ISHR | I64SHR => Ishr, USHR | U64SHR => Ushr,
        IBFE => IbitfieldExtract, UBFE => UbitfieldExtract, BFI => BitfieldInsert,
        BREV => BitfieldReverse, POPC => BitCount, LSB => FindLsb, IMSB => IfindMsb, UMSB => UfindMsb,
        UCMP => B32csel,
        FSLT | DSLT => Flt32, FSGE | DSGE => Fge32, FSEQ | DSEQ => Feq32, FSNE | DSNE => Fneu32,
        ISLT | I64SLT => Ilt32, ISGE | I64SGE => Ige32, USLT | U64SLT => Ult32, USGE | U64SGE => Uge32,
        USEQ | U64SEQ => Ieq32, USNE | U64SNE => Ine32,
        _ => return None,
    })
}

impl Translator<'_> {
    /// The written channels, or one value for all.
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Translated<DefId> {
        use Opcode::*;
        let (opcode, mask) = (instruction.opcode, written(instruction));
        let lanes: Vec<u8> = match opcode.info().kind {
            Kind::Pairs => return self.pairs(instruction),
            Kind::Vector if matches!(opcode, INTERP_CENTROID | INTERP_SAMPLE | INTERP_OFFSET) => {
                return self.interpolate(instruction);
            }
            Kind::Vector => {
                let all = self.vector_formula(instruction)?;
                return Ok(self.written_of(all, mask));
            }
            Kind::Replicated(count) => (0..count).collect(),
            _ => mask.channels().collect(),
        };
        let srcs = (0..instruction.srcs.len()).map(|n| self.source(instruction, n, lanes.clone()));
        let srcs = srcs.collect::<Translated<Vec<DefId>>>()?;
        match counterpart(opcode) {
            Some(op) => Ok(self.apply(op, &srcs)),
            None => self.formula(opcode, &srcs),
        }
    }

    /// An opcode with 64-bit operands, which take `xy` and `zw`.
    fn pairs(&mut self, instruction: &Instruction) -> Translated<DefId> {
        let (info, mask) = (instruction.opcode.info(), written(instruction));
        let op = counterpart(instruction.opcode).ok_or_else(|| unsupported(instruction.opcode))?;
        let (is_wide, is_conversion) = (info.dsts[0].is_64_bit(), info.srcs.len() == 1);
        let mut halves: Vec<u8> = mask.channels().map(|channel| channel / 2).collect();
        match (is_wide, is_conversion) {
            (true, _) => halves.dedup(),
            // A narrowing conversion fills the written channels in order.
            (false, true) => halves = (0..mask.len() as u8).map(|at| at.min(1)).collect(),
            (false, false) => {}
        }
        let srcs = info.srcs.iter().enumerate().map(|(n, ty)| {
            let stride = if ty.is_64_bit() || is_conversion { 1 } else { 2 };
            self.source(instruction, n, halves.iter().map(|half| half * stride))
        });
        let srcs = srcs.collect::<Translated<Vec<DefId>>>()?;
        let mut result = self.apply(op, &srcs);
        if !is_wide {
            return Ok(result);
        }
        if instruction.saturate {
            result = self.b.alu(AluOp::Fsat, [result]);
        }
        let words = [AluOp::Unpack642x32SplitX, AluOp::Unpack642x32SplitY]
            .map(|op| self.b.alu(op, [result]));
        Ok(self.b.vec(mask.channels().map(|channel| Channel {
            def: words[usize::from(channel % 2)],
            component: channel / 2 - halves[0],
        })))
    }

    /// `op`, with a result for the sources on which NIR's has none or another.
    fn apply(&mut self, op: AluOp, srcs: &[DefId]) -> DefId {
        use AluOp::*;
        let is_legacy = self.context.property("LEGACY_MATH_RULES") == Some("1")
            && self.b.body.bit_size(srcs[0]) == 32;
        let op = match (op, self.shader.provenance.since(26, 2), is_legacy) {
            (Fmad, true, true) => Fmadz,
            (Fmad | Ffma, _, true) => Ffmaz,
            (Fmad, false, _) => Ffma,
            (Fmul, _, true) => Fmulz,
            _ => op,
        };
        let (b, is_run) = (&mut self.b, self.context.purpose == Purpose::Running);
        match (op, srcs) {
            (Udiv | Umod, _) => with_quotient_by_zero(b, op, srcs, -1),
            _ if !is_run => b.alu(op, srcs),
            (Irem, _) => with_quotient_by_zero(b, op, srcs, -1),
            (Idiv, _) => with_quotient_by_zero(b, op, srcs, 0),
            (Fsign, _) => {
                // The sum has no negative zero.
                let sign = b.alu(op, srcs);
                b.alu_imm(Fadd, sign, 0)
            }
            (UbitfieldExtract | IbitfieldExtract, &[value, offset, width]) => {
                let field = b.alu(if op == UbitfieldExtract { Ubfe } else { Ibfe }, srcs);
                let offset = b.alu_imm(Iand, offset, 31);
                let tests = [b.alu_imm(Ieq, offset, 0), b.alu_imm(Ieq, width, 32)];
                let is_whole = b.alu(Iand, tests);
                b.alu(Bcsel, [is_whole, value, field])
            }
            (BitfieldInsert, &[base, field, offset, width]) => {
                let (mask, moved) = (b.alu(Bfm, [width, offset]), b.alu(Ishl, [field, offset]));
                let merged = b.alu(BitfieldSelect, [mask, moved, base]);
                let is_whole = b.alu_imm(Ieq, width, 32);
                b.alu(Bcsel, [is_whole, field, merged])
            }
            _ => b.alu(op, srcs),
        }
    }

    fn interpolate(&mut self, instruction: &Instruction) -> Translated<DefId> {
        let (input, mask) = (instruction.srcs[0], written(instruction));
        if input.register.file != File::In || input.has_modifiers() {
            let what = format!("`{}` of anything but a plain input", instruction.opcode);
            return Err(super::Obstacle::Unsupported(what));
        }
        let at = match instruction.opcode {
            Opcode::INTERP_SAMPLE => {
                (IntrinsicOp::LoadBarycentricAtSample, Some(self.source(instruction, 1, [0])?))
            }
            Opcode::INTERP_OFFSET => {
                (IntrinsicOp::LoadBarycentricAtOffset, Some(self.source(instruction, 1, 0..2)?))
            }
            _ => (IntrinsicOp::LoadBarycentricCentroid, None),
        };
        let part = 0..super::span(input.swizzle.sources_of(mask));
        let value = self.load_varying(input.register, part, AluType::FLOAT32, Some(at))?;
        Ok(self.b.swizzle(value, mask.channels().map(|channel| input.swizzle.get(channel))))
    }

    /// An opcode that works channel by channel and has no counterpart.
    fn formula(&mut self, opcode: Opcode, srcs: &[DefId]) -> Translated<DefId> {
        use {AluOp::*, Opcode::*};
        let b = &mut self.b;
        Ok(match (opcode, srcs) {
            (LRP, &[t, to, from]) if self.context.purpose == Purpose::Running => {
                let distance = b.alu(Fsub, [to, from]);
                let part = b.alu(Fmul, [t, distance]);
                b.alu(Fadd, [part, from])
            }
            (LRP, &[t, to, from]) => b.alu(Flrp, [from, to, t]),
            (SLE, &[x, y]) => b.alu(Sge, [y, x]),
            (SGT, &[x, y]) => b.alu(Slt, [y, x]),
            (ARL, &[x]) => chain(b, x, &[Ffloor, F2i32]),
            (ARR, &[x]) => {
                let half = b.float(0.5, 32);
                let raised = b.alu(Fadd, [x, half]);
                chain(b, raised, &[Ffloor, F2i32])
            }
            (CMP, &[test, x, y]) => {
                let negated = b.alu(Fneg, [test]);
                b.alu(FcselGt, [negated, x, y])
            }
            (CLAMP, &[x, low, high]) => clamp(b, x, low, high),
            (UMAD, &[x, y, addend]) => {
                let product = b.alu(Imul, [x, y]);
                b.alu(Iadd, [product, addend])
            }
            (DDX | DDY | DDX_FINE | DDY_FINE, &[x]) => {
                let op = IntrinsicOp::from_name(&opcode.to_string().to_lowercase());
                let derivative = Intrinsic::new(op.expect("a derivative's intrinsic"));
                let (controls, width) = (b.float_controls, b.body.num_components(x));
                self.load(derivative.with(IndexKey::FpMathCtrl, controls), [x], width)
            }
            _ => return Err(unsupported(opcode)),
        })
    }

    /// All channels of an opcode that has a formula for each.
    fn vector_formula(&mut self, instruction: &Instruction) -> Translated<DefId> {
        use {AluOp::*, Opcode::*};
        let opcode = instruction.opcode;
        let lanes: &[&[u8]] = match opcode {
            EXP | LOG | SCS | UP2H | UP2US | UP4B | UP4UB => &[&[0]],
            LIT => &[&[0, 1, 3]],
            DST => &[&[1, 2], &[1, 3]],
            DPH => &[&[0, 1, 2], &[0, 1, 2, 3]],
            DP2A => &[&[0, 1], &[0, 1], &[0]],
            XPD => &[&[0, 1, 2], &[0, 1, 2]],
            _ => return Err(unsupported(opcode)),
        };
        let srcs =
            (0..).zip(lanes).map(|(n, own)| self.source(instruction, n, own.iter().copied()));
        let srcs = srcs.collect::<Translated<Vec<DefId>>>()?;
        let (b, x) = (&mut self.b, srcs[0]);
        let (zero, one) = (b.float(0.0, 32), b.float(1.0, 32));
        let gather = |b: &mut Builder, channels: [(DefId, u8); 4]| {
            b.vec(channels.map(|(def, component)| Channel { def, component }))
        };
        Ok(match opcode {
            UP2H | UP2US => {
                let pair =
                    b.alu(if opcode == UP2H { UnpackHalf2x16 } else { UnpackUnorm2x16 }, [x]);
                b.swizzle(pair, [0, 1, 0, 1])
            }
            UP4B => b.alu(UnpackSnorm4x8, [x]),
            UP4UB => b.alu(UnpackUnorm4x8, [x]),
            DPH => b.alu(Fdph, &srcs),
            DP2A => {
                let product = b.alu(Fdot2, &srcs[..2]);
                b.alu(Fadd, [product, srcs[2]])
            }
            XPD => {
                let products =
                    [[[1, 2, 0], [2, 0, 1]], [[2, 0, 1], [1, 2, 0]]].map(|[first, second]| {
                        let factors = [b.swizzle(x, first), b.swizzle(srcs[1], second)];
                        b.alu(Fmul, factors)
                    });
                let cross = b.alu(Fsub, products);
                gather(b, [(cross, 0), (cross, 1), (cross, 2), (one, 0)])
            }
            DST => {
                let product = b.alu_swizzled(Fmul, [x.into(), srcs[1].into()], 1);
                gather(b, [(one, 0), (product, 0), (x, 1), (srcs[1], 1)])
            }
            LIT => {
                let [x, y, w] = [0, 1, 2].map(|component| b.channel(x, component));
                let [diffuse, base] = [x, y].map(|value| b.alu(Fmax, [value, zero]));
                let [low, high] = [-128.0, 128.0].map(|limit| b.float(limit, 32));
                let exponent = clamp(b, w, low, high);
                let (power, is_lit) = (b.alu(Fpow, [base, exponent]), b.alu(Flt, [zero, x]));
                let specular = b.alu(Bcsel, [is_lit, power, zero]);
                b.vec([one, diffuse, specular, one])
            }
            EXP => {
                let parts = [&[Ffloor, Fexp2][..], &[Ffract], &[Fexp2]].map(|ops| chain(b, x, ops));
                b.vec(parts.into_iter().chain([one]))
            }
            LOG => {
                let size = b.alu(Fabs, [x]);
                let [exponent, power, log] =
                    [&[Flog2, Ffloor][..], &[Flog2, Ffloor, Fexp2], &[Flog2]]
                        .map(|ops| chain(b, size, ops));
                let mantissa = b.alu(Fdiv, [size, power]);
                b.vec([exponent, mantissa, log, one])
            }
            _ => {
                let [cos, sin] = [Fcos, Fsin].map(|op| b.alu(op, [x]));
                b.vec([cos, sin, zero, one])
            }
        })
    }
}

fn chain(b: &mut Builder, value: DefId, ops: &[AluOp]) -> DefId {
    ops.iter().fold(value, |value, &op| b.alu(op, [value]))
}

fn clamp(b: &mut Builder, value: DefId, low: DefId, high: DefId) -> DefId {
    let raised = b.alu(AluOp::Fmax, [value, low]);
    b.alu(AluOp::Fmin, [raised, high])
}

/// A division or remainder that gives `by_zero` where the divisor is zero.
fn with_quotient_by_zero(b: &mut Builder, op: AluOp, srcs: &[DefId], by_zero: i64) -> DefId {
    let by_zero = b.int(by_zero, b.body.bit_size(srcs[0]));
    let (is_zero, result) = (b.alu_imm(AluOp::Ieq, srcs[1], 0), b.alu(op, srcs));
    b.alu(AluOp::Bcsel, [is_zero, by_zero, result])
}
