//! Opcodes whose components do not follow their sources' one for one.

use super::Rule::{self, Vector};
use super::float::{max, resized, unit, wide};
use super::value::{Integer, TruthOf, Value};

pub(super) fn rule<V: Value>(name: &str) -> Option<Rule<V>> {
    // `b32all_iequal` is `ball_iequal` with a wider result, `fdot3_replicated` is `fdot3`,
    // and `uadd_` stands for `uadd64_32`.
    let name = name.trim_end_matches("_replicated").replace(|c: char| c.is_ascii_digit(), "");
    Some(match name.as_str() {
        "vec" => Vector(|srcs, at, _| srcs[at][0]),
        "ball_iequal" => Vector(|srcs, _, size| V::boolean(all(srcs, same_bits), size)),
        "bany_inequal" => Vector(|srcs, _, size| V::boolean(!all(srcs, same_bits), size)),
        "ball_fequal" => Vector(|srcs, _, size| V::boolean(all(srcs, V::feq), size)),
        "bany_fnequal" => Vector(|srcs, _, size| V::boolean(!all(srcs, V::feq), size)),
        "fall_equal" => Vector(|srcs, _, size| unit(all(srcs, V::feq), size)),
        "fany_nequal" => Vector(|srcs, _, size| unit(!all(srcs, V::feq), size)),
        "uadd_with_carry_out" => {
            Vector(|srcs, at, size| word(uint(srcs, 0) + uint(srcs, 1), at, size))
        }
        "usub_with_borrow_out" => Vector(|srcs, at, size| {
            word((uint(srcs, 0) - uint(srcs, 1)) & ((2i128 << size.min(64)) - 1), at, size)
        }),
        "uadd_" => Vector(|srcs, at, size| {
            word((uint(srcs, 1) << 32 | uint(srcs, 0)) + uint(srcs, 2), at, size)
        }),
        "umad_" => Vector(|srcs, at, size| {
            let product = uint(srcs, 0).times(uint(srcs, 1)).low(64);
            word(product + (uint(srcs, 3) << 32 | uint(srcs, 2)), at, size)
        }),
        "fsum" => Vector(|srcs, _, _| sum(srcs[0].iter().copied().map(wide), srcs[0][0])),
        "fdot" => Vector(|srcs, _, _| sum(products(srcs), srcs[0][0])),
        "fdph" => Vector(|srcs, _, _| sum(products(srcs).chain([wide(srcs[1][3])]), srcs[0][0])),
        "cube_amd" | "cube_r" => Vector(|srcs, at, _| cube(srcs[0])[at]),
        "cube_face_index" | "cube_face_index_amd" => Vector(|srcs, _, _| cube(srcs[0])[3]),
        "cube_face_coord" | "cube_face_coord_amd" => Vector(|srcs, at, _| {
            let [t, s, major, _] = cube(srcs[0]);
            [s, t][at].fdiv(major).fadd(major.like(0.5))
        }),
        _ => return None,
    })
}

fn uint<V: Value>(srcs: &[&[V]], index: usize) -> V::Int {
    srcs[index][0].unsigned()
}

/// The low (0) or high (1) word of a result that is twice as wide as its components.
fn word<V: Value>(value: V::Int, index: usize, bit_size: u8) -> V {
    V::wrap(value >> (index as i128 * i128::from(bit_size.min(64))), bit_size)
}

fn same_bits<V: Value>(a: V, b: V) -> TruthOf<V> {
    a.unsigned().is_eq(b.unsigned())
}

fn all<V: Value>(srcs: &[&[V]], test: fn(V, V) -> TruthOf<V>) -> TruthOf<V> {
    srcs[0].iter().zip(srcs[1]).fold(true.into(), |all: TruthOf<V>, (&a, &b)| all & test(a, b))
}

fn products<V: Value>(srcs: &[&[V]]) -> impl Iterator<Item = V> {
    srcs[0].iter().zip(srcs[1]).map(|(&a, &b)| wide(a).fmul(wide(b)))
}

/// Adds from the first term on, as the scalar form of the opcode would, to the size of `src`.
fn sum<V: Value>(terms: impl Iterator<Item = V>, src: V) -> V {
    resized(terms.reduce(V::fadd).unwrap_or(src), src.size())
}

/// A direction's `t` and `s` on its cube face, twice its major axis, and the face.
fn cube<V: Value>(direction: &[V]) -> [V; 4] {
    let [x, y, z] = [0, 1, 2].map(|axis| direction[axis]);
    let either = |condition: TruthOf<V>, then: [V; 4], otherwise: [V; 4]| {
        [0, 1, 2, 3].map(|part| V::select(condition, then[part], otherwise[part]))
    };
    let faces = |major: V, first: f64, positive: [V; 2], negative: [V; 2]| {
        let face = |[t, s]: [V; 2], face| [t, s, major.fadd(major), major.like(face)];
        either(major.flt(major.like(0.0)), face(negative, first + 1.0), face(positive, first))
    };
    let along_x = faces(x, 0.0, [y.fneg(), z.fneg()], [y.fneg(), z]);
    let along_y = faces(y, 2.0, [z, x], [z.fneg(), x]);
    let along_z = faces(z, 4.0, [y.fneg(), x], [y.fneg(), x.fneg()]);
    let is_z = max(x.fabs(), y.fabs()).fle(z.fabs());
    either(is_z, along_z, either(x.fabs().fle(y.fabs()), along_y, along_x))
}
