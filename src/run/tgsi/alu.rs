//! TGSI's arithmetic in terms of NIR's. Where the two differ, softpipe's interpreter decides.

use super::{Lifter, not_modelled};
use crate::Reason;
use nir_ir::{AluOp, Channel, DefId, Intrinsic, IntrinsicOp, Shape};
use nir_tgsi::{Instruction, Kind, Opcode};

/// The NIR opcode that takes the same sources in the same order.
#[rustfmt::skip]
fn counterpart(opcode: Opcode) -> Option<AluOp> {
    use {AluOp::*, Opcode::*};
    Some(match opcode {
        MOV | UARL | INTERP_CENTROID | INTERP_SAMPLE | INTERP_OFFSET => Mov,
        ADD | DADD => Fadd, SUB => Fsub, MUL | DMUL => Fmul, DIV | DDIV => Fdiv,
        MAD | FMA | DMAD | DFMA => Ffma, MIN | DMIN => Fmin, MAX | DMAX => Fmax,
        ABS | DABS => Fabs, DNEG => Fneg, SSG | DSSG => Fsign, LDEXP | DLDEXP => Ldexp,
        FRC | DFRAC => Ffract, FLR | DFLR => Ffloor, CEIL | DCEIL => Fceil,
        TRUNC | DTRUNC => Ftrunc, ROUND | DROUND => FroundEven,
        RCP | DRCP => Frcp, RSQ | DRSQ => Frsq, SQRT | DSQRT => Fsqrt,
        EX2 => Fexp2, LG2 => Flog2, POW => Fpow, SIN => Fsin, COS => Fcos,
        DP2 => Fdot2, DP3 => Fdot3, DP4 => Fdot4, DPH => Fdph,
        SLT => Slt, SGE => Sge, SEQ => Seq, SNE => Sne,
        PK2H => PackHalf2x16, PK2US => PackUnorm2x16, PK4B => PackSnorm4x8, PK4UB => PackUnorm4x8,
        UP4B => UnpackSnorm4x8, UP4UB => UnpackUnorm4x8,
        F2I | D2I => F2i32, F2U | D2U => F2u32, F2I64 | D2I64 => F2i64, F2U64 | D2U64 => F2u64,
        I2F | I642F => I2f32, U2F | U642F => U2f32, I2D | I642D => I2f64, U2D | U642D => U2f64,
        F2D => F2f64, D2F => F2f32, I2I64 => I2i64, U2I64 => U2u64,
        UADD | U64ADD => Iadd, UMUL | U64MUL => Imul, UMAD => Imad,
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

impl Lifter<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Result<DefId, Reason> {
        let (opcode, info) = (instruction.opcode, instruction.opcode.info());
        if info.kind == Kind::Sample {
            return Err(not_modelled(opcode));
        }
        let mut srcs = self.sources(instruction)?;
        let Some(mut op) = counterpart(opcode) else { return self.formula(opcode, &srcs) };
        if matches!(op, AluOp::Fmul | AluOp::Ffma)
            && self.property("LEGACY_MATH_RULES") == Some("1")
            && info.kind != Kind::Pairs
        {
            op = if op == AluOp::Fmul { AluOp::Fmulz } else { AluOp::Ffmaz };
        }
        srcs.truncate(op.info().srcs.len());
        match info.kind {
            Kind::Replicated(1) => srcs.iter_mut().for_each(|src| *src = self.b.channel(*src, 0)),
            Kind::Pairs => return Ok(self.pairs(instruction, op, srcs)),
            _ => {}
        }
        Ok(self.apply(opcode, op, &srcs))
    }

    /// An opcode with 64-bit operands, whose two results are spread over the four channels.
    fn pairs(&mut self, instruction: &Instruction, op: AluOp, mut srcs: Vec<DefId>) -> DefId {
        let info = instruction.opcode.info();
        let is_conversion = srcs.len() == 1;
        for (src, _) in srcs.iter_mut().zip(info.srcs).filter(|(_, ty)| !ty.is_64_bit()) {
            *src = self.b.swizzle(*src, [0, if is_conversion { 1 } else { 2 }]);
        }
        let mut result = self.apply(instruction.opcode, op, &srcs);
        if info.dsts[0].is_64_bit() {
            if instruction.saturate {
                result = self.b.alu(AluOp::Fsat, [result]);
            }
            let halves = [AluOp::Unpack642x32SplitX, AluOp::Unpack642x32SplitY];
            let halves = halves.map(|half| self.b.alu(half, [result]));
            return self.b.vec(
                [0, 1, 2, 3].map(|at| Channel { def: halves[at % 2], component: at as u8 / 2 }),
            );
        }
        // A conversion fills the written channels in order. A comparison stays in its half.
        let first = instruction.dst().and_then(|dst| dst.mask.channels().next()).unwrap_or(0);
        let split = if is_conversion { first } else { 1 };
        self.b.swizzle(result, (0..4).map(|channel| u8::from(channel > split)))
    }

    /// `op`, with a result for the sources on which NIR's has none or another.
    fn apply(&mut self, opcode: Opcode, op: AluOp, srcs: &[DefId]) -> DefId {
        use AluOp::*;
        let b = &mut self.b;
        match (op, srcs) {
            (Udiv | Umod | Irem | Idiv, &[dividend, divisor]) => {
                let by_zero = b.int(if op == Idiv { 0 } else { -1 }, b.body.bit_size(dividend));
                let (is_zero, result) = (b.alu_imm(Ieq, divisor, 0), b.alu(op, srcs));
                b.alu(Bcsel, [is_zero, by_zero, result])
            }
            (Ffma | Ffmaz, &[x, y, addend]) if matches!(opcode, Opcode::MAD | Opcode::DMAD) => {
                let product = b.alu(if op == Ffma { Fmul } else { Fmulz }, [x, y]);
                b.alu(Fadd, [product, addend])
            }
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

    fn formula(&mut self, opcode: Opcode, srcs: &[DefId]) -> Result<DefId, Reason> {
        use {AluOp::*, Opcode::*};
        let b = &mut self.b;
        let (zero, one) = (b.float(0.0, 32), b.float(1.0, 32));
        let chain = |b: &mut nir_ir::Builder, value, ops: &[AluOp]| {
            ops.iter().fold(value, |value, &op| b.alu(op, [value]))
        };
        Ok(match (opcode, srcs) {
            (LRP, &[t, to, from]) => {
                let distance = b.alu(Fsub, [to, from]);
                let part = b.alu(Fmul, [t, distance]);
                b.alu(Fadd, [part, from])
            }
            (SLE, &[x, y]) => b.alu(Sge, [y, x]),
            (SGT, &[x, y]) => b.alu(Slt, [y, x]),
            (ARL, &[x]) => chain(b, x, &[Ffloor, F2i32]),
            (ARR, &[x]) => {
                let half = b.float(0.5, 32);
                let raised = b.alu(Fadd, [x, half]);
                chain(b, raised, &[Ffloor, F2i32])
            }
            (CMP, &[test, x, y]) => {
                let is_negative = b.alu(Flt, [test, zero]);
                b.alu(Bcsel, [is_negative, x, y])
            }
            (CLAMP, &[x, low, high]) => {
                let raised = b.alu(Fmax, [x, low]);
                b.alu(Fmin, [raised, high])
            }
            (UP2H | UP2US, &[x]) => {
                let pair =
                    b.alu(if opcode == UP2H { UnpackHalf2x16 } else { UnpackUnorm2x16 }, [x]);
                b.swizzle(pair, [0, 1, 0, 1])
            }
            (DDX | DDY | DDX_FINE | DDY_FINE, &[x]) => {
                let op = IntrinsicOp::from_name(&opcode.to_string().to_lowercase());
                b.load(
                    Intrinsic::new(op.expect("a derivative's intrinsic")),
                    [x],
                    Shape::new(4, 32),
                )
            }
            (DST, &[x, y]) => {
                let product = b.alu(Fmul, [x, y]);
                b.vec(
                    [(one, 0), (product, 1), (x, 2), (y, 3)]
                        .map(|(def, component)| Channel { def, component }),
                )
            }
            (LIT, &[terms]) => {
                let [x, y, w] = [0, 1, 3].map(|channel| b.channel(terms, channel));
                let [diffuse, base] = [x, y].map(|value| b.alu(Fmax, [value, zero]));
                let [low, high] = [-128.0, 128.0].map(|limit| b.float(limit, 32));
                let exponent = b.alu(Fmed3, [low, high, w]);
                let (power, is_lit) = (b.alu(Fpow, [base, exponent]), b.alu(Flt, [zero, x]));
                let specular = b.alu(Bcsel, [is_lit, power, zero]);
                b.vec([one, diffuse, specular, one])
            }
            (EXP, &[x]) => {
                let parts = [&[Ffloor, Fexp2][..], &[Ffract], &[Fexp2]].map(|ops| chain(b, x, ops));
                b.vec(parts.into_iter().chain([one]))
            }
            (LOG, &[x]) => {
                let size = b.alu(Fabs, [x]);
                let [exponent, power, log] =
                    [&[Flog2, Ffloor][..], &[Flog2, Ffloor, Fexp2], &[Flog2]]
                        .map(|ops| chain(b, size, ops));
                let mantissa = b.alu(Fdiv, [size, power]);
                b.vec([exponent, mantissa, log, one])
            }
            (SCS, &[x]) => {
                let [cos, sin] = [Fcos, Fsin].map(|op| b.alu(op, [x]));
                b.vec([cos, sin, zero, one])
            }
            _ => return Err(not_modelled(opcode)),
        })
    }
}
