use super::*;
use crate::{FloatMode, FloatModes, Release};

/// Every opcode gives a value of its shape for edge values at each bit size, or is known to have none.
#[test]
fn no_opcode_is_missing() {
    for &op in AluOp::ALL.iter() {
        let has_no_value = op.name().starts_with("fdd") || op.name().starts_with("fnoise");
        for size in [1, 8, 16, 32, 64] {
            let info = op.info();
            let count = info.result.num_components.unwrap_or(2);
            let shape = Shape::new(count, info.result.ty.bit_size.unwrap_or(size));
            for bits in [0, 1, 0x7f, 1 << (size - 1), u64::MAX >> 1, u64::MAX] {
                let src = |size| [Scalar::from_uint(bits, size); 16];
                let srcs: Vec<_> =
                    info.srcs.iter().map(|own| src(own.ty.bit_size.unwrap_or(size))).collect();
                let result =
                    evaluate(op, shape, &srcs.iter().map(|src| &src[..]).collect::<Vec<_>>());
                let result = result.map(|value| Shape::new(value.len() as u8, value[0].bit_size()));
                assert_eq!(result.ok(), (!has_no_value).then_some(shape), "{op} at {size} bits");
            }
        }
    }
}

#[test]
fn integer_results() {
    use AluOp::*;
    let cases: &[(AluOp, u8, &[i64], i64)] = &[
        (IaddSat, 8, &[100, 100], 127),
        (UaddSat, 8, &[200, 100], -1),
        (Idiv, 32, &[i32::MIN as i64, -1], i32::MIN as i64),
        (Udiv, 32, &[7, 0], 0),
        (Imod, 32, &[-7, 3], 2),
        (Imod, 32, &[7, -3], -2),
        (Irem, 32, &[-7, 3], -1),
        (UmulHigh, 64, &[-1, -1], -2),
        (ImulHigh, 64, &[i64::MIN, 2], -1),
        (Ishl, 32, &[1, 33], 2),
        (Ishr, 32, &[-8, 1], -4),
        (Ushr, 32, &[-8, 28], 15),
        (Urol, 32, &[0x8000_0001, 1], 3),
        (IfindMsb, 32, &[-2], 0),
        (IfindMsb, 32, &[-1], -1),
        (FindLsb, 32, &[0], -1),
        (FindLsb, 32, &[-8], 3),
        (Uclz, 32, &[0], 32),
        (Ibfe, 32, &[0xf0, 4, 4], -1),
        (Ubfe, 32, &[-1, 28, 8], 15),
        (BitfieldInsert, 32, &[0xffff, 0, 4, 8], 0xf00f),
        (Bfi, 32, &[0xf0, 5, 0xfff], 0xf5f),
        (Sdot4x8Iadd, 32, &[0xff02, 0x0304, 10], 15),
        (Ult32, 32, &[1, -1], -1),
    ];
    for &(op, size, srcs, expected) in cases {
        let srcs: Vec<_> = srcs.iter().map(|&value| Scalar::from_int(value, size)).collect();
        assert_eq!(evaluate_scalar(op, size, &srcs).unwrap().as_int(), expected, "{op}");
    }
}

#[test]
fn float_results() {
    use AluOp::*;
    let cases: &[(AluOp, u8, &[f64], f64)] = &[
        (Fmin, 32, &[0.0, -0.0], -0.0),
        (Fmax, 32, &[f64::NAN, 2.0], 2.0),
        (Fsat, 32, &[f64::NAN], 0.0),
        (Fmulz, 32, &[0.0, f64::INFINITY], 0.0),
        (Fmod, 32, &[-1.0, 3.0], 2.0),
        (FroundEven, 32, &[2.5], 2.0),
        (FrexpSig, 32, &[-12.0], -0.75),
        (F2f16Rtz, 16, &[1e6], 65504.0),
        (F2f16Ru, 16, &[1.0001], 1.0009765625),
        (F2f16Rd, 16, &[-1.0001], -1.0009765625),
        (F2f16, 16, &[1e6], f64::INFINITY),
        (Flrp, 32, &[2.0, 4.0, 0.25], 2.5),
    ];
    for &(op, size, srcs, expected) in cases {
        let srcs: Vec<_> = srcs.iter().map(|&value| Scalar::from_float(value, 32)).collect();
        assert_eq!(
            evaluate_scalar(op, size, &srcs),
            Ok(Scalar::from_float(expected, size)),
            "{op}"
        );
    }
}

#[test]
fn packing_round_trips() {
    let floats = [-1.0, 1.0].map(|value| Scalar::from_float(value, 32));
    for (pack, unpack, word) in [
        (AluOp::PackSnorm2x16, AluOp::UnpackSnorm2x16, 0x7fff_8001),
        (AluOp::PackHalf2x16, AluOp::UnpackHalf2x16, 0x3c00_bc00),
    ] {
        let packed = evaluate(pack, Shape::scalar(32), &[&floats]).unwrap();
        assert_eq!(packed[0].as_uint(), word);
        assert_eq!(evaluate(unpack, Shape::new(2, 32), &[&packed]).unwrap()[..], floats);
    }
}

#[test]
fn results_with_sources_of_several_sizes() {
    use AluOp::*;
    let float = |value: f32| u64::from(value.to_bits());
    let cases: &[(AluOp, &[u64], u64)] = &[
        (F2bf, &[0x3f81_8000], 0x3f82),
        (Bffma, &[0x4000, 0x4040, 0x3f80], 0x40e0),
        (F2e4m3fn, &[float(464.0)], 0x7e),
        (F2e4m3fn, &[float(465.0)], 0xff),
        (F2e4m3fnSat, &[float(-1e9)], 0xfe),
        (F2e5m2, &[float(1e9)], 0x7c),
        (F2e5m2, &[float(1.375)], 0x3e),
        (E4m3fn2f, &[0x81], float(-0.001953125)),
        (E5m2Dot4Fadd, &[0x4000_003c, 0x4200_0044, float(0.5)], float(10.5)),
        (Ldexp16Pan, &[0x3c00, 20], 0x7c00),
        (FltuPan, &[float(f32::NAN), 0], 0xffff_ffff),
        (LrotXorPan, &[0x8000_0001, 1, 1], 2),
    ];
    for &(op, srcs, expected) in cases {
        let size = |operand: &crate::op::AluOperand| operand.ty.bit_size.unwrap_or(32);
        let srcs = srcs.iter().zip(&op.info().srcs);
        let srcs: Vec<_> = srcs.map(|(&bits, own)| Scalar::from_uint(bits, size(own))).collect();
        let result = evaluate_scalar(op, size(&op.info().result), &srcs);
        assert_eq!(result.unwrap().as_uint(), expected, "{op}");
    }
}

fn single(arithmetic: &Arithmetic, op: AluOp, srcs: &[u32]) -> Result<u64, EvalError> {
    let srcs: Vec<_> = srcs.iter().map(|&bits| [Scalar::from_uint(bits.into(), 32)]).collect();
    let srcs: Vec<&[Scalar]> = srcs.iter().map(|src| &src[..]).collect();
    Ok(arithmetic.evaluate(op, Shape::scalar(32), &srcs)?[0].as_uint())
}

#[test]
fn results_that_depend_on_the_release() {
    let [old, new] = Release::EXACT.map(|release| Arithmetic::new(release, FloatModes::default()));
    let cases: &[(AluOp, &[u32], u64)] = &[
        (AluOp::Idiv, &[0x8000_0000, u32::MAX], 0x8000_0000),
        (AluOp::F2i32, &[1e20f32.to_bits()], 0x8000_0000),
        (AluOp::F2u32, &[(-2f32).to_bits()], 0xffff_fffe),
    ];
    for &(op, srcs, before) in cases {
        assert_eq!([single(&old, op, srcs), single(&new, op, srcs)], [Ok(before), Ok(0)], "{op}");
    }
    let bytes = [0x101, 0, 0, 0].map(|byte| Scalar::from_uint(byte, 32));
    let pack =
        |own: &Arithmetic| own.evaluate(AluOp::PackUvec4ToUint, Shape::scalar(32), &[&bytes]);
    assert_eq!([&old, &new].map(|own| pack(own).unwrap()[0].as_uint()), [0x101, 1]);
}

#[test]
fn only_fmad_rounds_its_product() {
    let srcs = [0x3f80_0001, 0x3f80_0001, 0xbf80_0002];
    let result = |op| single(&Arithmetic::default(), op, &srcs);
    assert_eq!([AluOp::Fmad, AluOp::Ffma].map(result), [Ok(0), Ok(0x2880_0000)]);
}

#[test]
fn results_that_depend_on_the_mode() {
    let in_mode = |mode| Arithmetic::new(Release::LATEST, FloatModes([mode; 3]));
    let flushing = in_mode(FloatMode { flushes_denorms: true, ..FloatMode::default() });
    assert_eq!(single(&flushing, AluOp::Fmul, &[0x8080_0000, 0.5f32.to_bits()]), Ok(0x8000_0000));
    assert_eq!(single(&flushing, AluOp::Fmul, &[1, 1e30f32.to_bits()]), Ok(0));

    let truncating = in_mode(FloatMode { rounds_toward_zero: true, ..FloatMode::default() });
    let (one, tiny, huge) = (1f32.to_bits(), 1e-30f32.to_bits(), 1e30f32.to_bits());
    assert_eq!(single(&truncating, AluOp::Fsub, &[one, tiny]), Ok(0x3f7f_ffff));
    assert_eq!(single(&truncating, AluOp::Fmul, &[huge, huge]), Ok(0x7f7f_ffff));
    assert_eq!(single(&truncating, AluOp::U2f32, &[u32::MAX]), Ok(0x4f7f_ffff));
    assert_eq!(single(&truncating, AluOp::Flrp, &[one; 3]), Err(EvalError::Mode(AluOp::Flrp)));
}
