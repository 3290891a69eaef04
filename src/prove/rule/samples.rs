//! Inputs to try before a solver is asked, or when there is none.

use fastrand::Rng;
use nir_ir::Scalar;
use nir_ir::eval::Value;

use super::typing::{Input, Instance, Typed};

/// A value of the kind on which opcodes and rules go wrong.
pub(crate) fn edge_value(rng: &mut Rng, size: u8, is_float: bool) -> Scalar {
    let near = |value: u64, rng: &mut Rng| {
        Scalar::from_uint(value.wrapping_add_signed(rng.i64(-1..=1)), size)
    };
    let random = Scalar::from_uint(rng.u64(..), size);
    if !is_float || size < 16 {
        return match rng.u8(..6) {
            0 => near(0, rng),
            1 => near(1 << rng.u8(..size), rng),
            2 => near(u64::MAX << rng.u8(..size), rng),
            3 => near(1 << (size - 1), rng),
            4 => Scalar::from_uint(rng.u64(..=64), size),
            _ => random,
        };
    }
    let float = |value: f64| Scalar::from_float(value, size);
    let magnitude = match rng.u8(..12) {
        0 | 1 => float(0.0),
        2 => float(1.0),
        3 => float(f64::INFINITY),
        4 => float(f64::NAN),
        5 => Scalar::from_uint(rng.u64(1..4), size),
        6 => Scalar::from_uint(float(f64::INFINITY).as_uint() - 1, size),
        7 => near(float(2f64.powi(rng.i32(-14..=65))).as_uint(), rng),
        8 => float(f64::from(rng.u8(..16)) / 2.0),
        9 => float(rng.f64() * 4.0),
        _ => random,
    };
    if rng.bool() { magnitude.fneg() } else { magnitude }
}

/// Each component of each variable.
pub(super) fn components<'a>(instance: &'a Instance) -> impl Iterator<Item = &'a Input<'a>> {
    instance.inputs.iter().flat_map(|input| (0..input.components).map(move |_| input))
}

/// Small values with few digits, on which arithmetic seldom rounds.
pub(super) fn plain(instance: &Instance) -> impl Iterator<Item = Vec<Scalar>> {
    let mut rng = Rng::with_seed(1);
    std::iter::repeat_with(move || {
        let value = |input: &Input| match input.is_float {
            true => Scalar::from_float(f64::from(rng.i8(-12..=12)) / 4.0, input.size),
            false => Scalar::from_int(rng.i64(-3..=8), input.size),
        };
        components(instance).map(value).collect()
    })
}

/// Edge values, the rule's own constants and their neighbours, and equal values.
pub(super) fn edges(instance: &Instance) -> impl Iterator<Item = Vec<Scalar>> {
    let (mut rng, mut constants, mut pending) =
        (Rng::with_seed(2), Vec::new(), vec![&instance.search, &instance.replace]);
    while let Some(typed) = pending.pop() {
        match typed {
            Typed::Op { srcs, .. } => pending.extend(srcs),
            Typed::Constant(value) => constants.push(*value),
            Typed::Input(..) => {}
        }
    }
    std::iter::repeat_with(move || {
        let mut values = Vec::<Scalar>::new();
        for input in components(instance) {
            let related = match rng.u8(..8) {
                0 => rng.choice(&values).copied(),
                1 => rng
                    .choice(&constants)
                    .map(|it| Scalar::wrap(it.signed() + rng.i128(-1..=1), input.size)),
                _ => None,
            };
            let related = related.filter(|value| value.bit_size() == input.size);
            // A variable that is only moved may hold a float as well.
            let is_float = input.is_float || rng.u8(..8) == 0;
            values.push(related.unwrap_or_else(|| edge_value(&mut rng, input.size, is_float)));
        }
        values
    })
}

/// Every input, if they have no more than `most_bits` in all.
pub(super) fn all(
    instance: &Instance,
    most_bits: u32,
) -> Option<impl Iterator<Item = Vec<Scalar>>> {
    let bits: u32 = components(instance).map(|input| u32::from(input.size)).sum();
    let split = move |mut rest: u64| {
        let next = |input: &Input| {
            let value = Scalar::from_uint(rest, input.size);
            rest >>= input.size;
            value
        };
        components(instance).map(next).collect()
    };
    (bits <= most_bits).then(|| (0..1 << bits).map(split))
}
