//! Opcodes whose components do not follow their sources' one for one.

use super::Precision;
use super::Rule::{self, Vector};
use crate::Scalar;

pub(super) fn rule(name: &str) -> Option<Rule> {
    // `b32all_iequal` is `ball_iequal` with a wider result, `fdot3_replicated` is `fdot3`,
    // and `uadd_` stands for `uadd64_32`.
    let name = name.trim_end_matches("_replicated").replace(|c: char| c.is_ascii_digit(), "");
    Some(match name.as_str() {
        "vec" => Vector(|srcs, at, _| srcs[at][0]),
        "ball_iequal" => Vector(|srcs, _, size| Scalar::from_bool(srcs[0] == srcs[1], size)),
        "bany_inequal" => Vector(|srcs, _, size| Scalar::from_bool(srcs[0] != srcs[1], size)),
        "ball_fequal" => Vector(|srcs, _, size| Scalar::from_bool(all_equal(srcs), size)),
        "bany_fnequal" => Vector(|srcs, _, size| Scalar::from_bool(!all_equal(srcs), size)),
        "fall_equal" => Vector(|srcs, _, size| Scalar::from_float(all_equal(srcs).into(), size)),
        "fany_nequal" => {
            Vector(|srcs, _, size| Scalar::from_float((!all_equal(srcs)).into(), size))
        }
        "uadd_with_carry_out" => {
            Vector(|srcs, at, size| word(uint(srcs, 0) + uint(srcs, 1), at, size))
        }
        "usub_with_borrow_out" => Vector(|srcs, at, size| {
            let difference = uint(srcs, 0).wrapping_sub(uint(srcs, 1));
            word(difference & ((2 << size.min(64)) - 1), at, size)
        }),
        "uadd_" => Vector(|srcs, at, size| {
            word((uint(srcs, 1) << 32 | uint(srcs, 0)) + uint(srcs, 2), at, size)
        }),
        "umad_" => Vector(|srcs, at, size| {
            word(
                (uint(srcs, 0) * uint(srcs, 1)).wrapping_add(uint(srcs, 3) << 32 | uint(srcs, 2)),
                at,
                size,
            )
        }),
        "fsum" => Vector(|srcs, _, size| sum(floats(srcs[0]), size)),
        "fdot" => Vector(|srcs, _, size| sum(products(srcs), size)),
        "fdph" => Vector(|srcs, _, size| sum(products(srcs).chain([srcs[1][3].as_float()]), size)),
        "cube_amd" | "cube_r" => {
            Vector(|srcs, at, size| Scalar::from_float(cube(srcs[0])[at], size))
        }
        "cube_face_index" | "cube_face_index_amd" => {
            Vector(|srcs, _, size| Scalar::from_float(cube(srcs[0])[3], size))
        }
        "cube_face_coord" | "cube_face_coord_amd" => Vector(|srcs, at, size| {
            let [t, s, major, _] = cube(srcs[0]);
            Scalar::from_float([s, t][at] / major + 0.5, size)
        }),
        _ => return None,
    })
}

fn uint(srcs: &[&[Scalar]], index: usize) -> u128 {
    srcs[index][0].as_uint().into()
}

/// The low (0) or high (1) word of a result that is twice as wide as its components.
fn word(value: u128, index: usize, bit_size: u8) -> Scalar {
    Scalar::from_uint((value >> (index * usize::from(bit_size.min(64)))) as u64, bit_size)
}

fn floats(src: &[Scalar]) -> impl Iterator<Item = f64> {
    src.iter().map(|component| component.as_float())
}

fn all_equal(srcs: &[&[Scalar]]) -> bool {
    floats(srcs[0]).eq(floats(srcs[1]))
}

fn products(srcs: &[&[Scalar]]) -> impl Iterator<Item = f64> {
    floats(srcs[0]).zip(floats(srcs[1])).map(|(a, b)| a * b)
}

/// Adds from the first term on, as the scalar form of the opcode would.
fn sum(terms: impl Iterator<Item = f64>, bit_size: u8) -> Scalar {
    let precision = Precision(bit_size);
    let total = terms.map(|term| precision.round(term)).reduce(|a, b| precision.round(a + b));
    Scalar::from_float(total.unwrap_or(0.0), bit_size)
}

/// A direction's `t` and `s` on its cube face, twice its major axis, and the face.
fn cube(direction: &[Scalar]) -> [f64; 4] {
    let [x, y, z] = [0, 1, 2].map(|axis| direction[axis].as_float());
    let (major, positive, negative) = if z.abs() >= x.abs().max(y.abs()) {
        (z, [-y, x, 4.0], [-y, -x, 5.0])
    } else if y.abs() >= x.abs() {
        (y, [z, x, 2.0], [-z, x, 3.0])
    } else {
        (x, [-y, -z, 0.0], [-y, z, 1.0])
    };
    let [t, s, face] = if major < 0.0 { negative } else { positive };
    [t, s, 2.0 * major, face]
}
