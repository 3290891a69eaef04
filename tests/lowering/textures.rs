//! The options of `nir_lower_tex`.

use nir_ir::Scalar;
use nir_run::{Inputs, assert_same};

use crate::{assert_close, case, floats, lowered, output, run};

#[test]
fn explicit_levels_sample_what_gradients_and_biases_did() {
    for (name, options) in [
        ("txd_3d", "lower_txd_3d"),
        ("txd_cube_map", "lower_txd_cube_map"),
        ("clamps", "lower_txb_shadow_clamp"),
        ("clamps", "lower_txd_shadow_clamp"),
        ("clamps", "lower_txd_offset_clamp"),
        ("no_clamp_and_not_3d", "lower_txd_shadow"),
    ] {
        let [shader] = case(&format!("nir_lower_tex/{name}"));
        assert_same(&shader, &lowered(&shader, &format!("nir_lower_tex={options}")), options);
    }
}

#[test]
fn ayuv_texels_become_rgb_by_bt601() {
    let [shader] = case("nir_lower_tex/ayuv");
    let converted = lowered(&shader, "nir_lower_tex=lower_ayuv_external:1");
    for inputs in (0..8).map(Inputs::seeded) {
        let [v, u, y, alpha] = floats(&run(&shader, &inputs), "FRAG_RESULT_DATA0")[..] else {
            panic!()
        };
        let (y, u, v) = (1.164_383_56 * (y - 16.0 / 255.0), u - 128.0 / 255.0, v - 128.0 / 255.0);
        let expected = [
            y + 1.596_026_78 * v,
            y - 0.391_762_29 * u - 0.812_967_64 * v,
            y + 2.017_232_14 * u,
            alpha,
        ];
        assert_close(&floats(&run(&converted, &inputs), "FRAG_RESULT_DATA0"), &expected);
    }
}

#[test]
fn packed_texels_are_unpacked_low_bits_first() {
    type Reading = fn(Scalar) -> Scalar;
    let formats: [(&str, u8, Reading); 4] = [
        ("FRAG_RESULT_DATA0", 16, |field| Scalar::from_float(field.as_float(), 32)),
        ("FRAG_RESULT_DATA1", 16, |field| Scalar::from_int(field.as_int(), 32)),
        ("FRAG_RESULT_DATA2", 16, |field| Scalar::from_uint(field.as_uint(), 32)),
        ("FRAG_RESULT_DATA3", 8, |field| Scalar::from_float(field.as_uint() as f64 / 255.0, 32)),
    ];
    let [shader] = case("nir_lower_tex/packing");
    let unpacking = lowered(&shader, "nir_lower_tex=lower_tex_packing_16:7,lower_tex_packing_8:8");
    for inputs in (0..8).map(Inputs::seeded) {
        let (packed, unpacked) = (run(&shader, &inputs), run(&unpacking, &inputs));
        for (slot, bits, read) in formats {
            let words = output(&packed, slot);
            let all = words[0].as_uint() | words[1].as_uint() << 32;
            let expected =
                [0, 1, 2, 3].map(|index| read(Scalar::from_uint(all >> (index * bits), bits)));
            let same = |(own, expected): (&Scalar, Scalar)| {
                *own == expected
                    || own.as_float().is_nan() && bits == 16 && expected.as_float().is_nan()
            };
            assert!(output(&unpacked, slot).iter().zip(expected).all(same), "{slot} of {words:x?}");
        }
    }
}
