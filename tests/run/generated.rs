//! Properties that hold for every generated shader.

use std::cell::Cell;
use std::collections::BTreeMap;

use fastrand::Rng;
use nir_analysis::validate;
use nir_debug::{Diff, Log, diff, instruction_count, lane_values, slice};
use nir_ir::{AluOp, InstrId, InstrKind, Scalar, Shader, Src};
use nir_run::{Executable, Inputs, Options, assert_same};
use nir_tests::{Features, Generated, cases, seed, shaders};
use nir_text::print;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{nir, wrongly_uniform};

fn all_kinds() -> impl Strategy<Value = Generated> {
    [0.7, 0.25, 0.2].map(prop::bool::weighted).prop_flat_map(
        |[integers, uniform_variables, subgroups]| {
            shaders(Features { integers, uniform_variables, subgroups, ..Features::default() })
        },
    )
}

fn difference(before: &Shader, after: &Shader) -> Diff {
    let texts = [before, after].map(print::shader);
    let [before, after] = [0, 1].map(|side| Log::of_text(&texts[side]).dumps[0].read());
    diff(&before, &after)
}

fn values(shader: &Shader) -> Vec<InstrId> {
    let body = shader.entry().unwrap();
    body.instrs().filter(|&id| body[id].def.is_some() && body[id].as_deref().is_none()).collect()
}

fn renumbered(shader: &Shader, rng: &mut Rng) -> Shader {
    let mut copy = shader.clone();
    let body = copy.entry_mut().unwrap();
    let mut numbers: Vec<u32> = (0..body.next_number() * 2).collect();
    rng.shuffle(&mut numbers);
    for id in body.instrs().collect::<Vec<_>>() {
        body[id].def.iter_mut().for_each(|def| def.number = numbers[def.number as usize]);
    }
    copy
}

/// Changes a constant, an opcode, a swizzle or a source, if the instruction has one to change.
fn plant(shader: &mut Shader, id: InstrId, rng: &mut Rng) -> Option<()> {
    let body = shader.entry_mut().unwrap();
    let (src, op) = (body[id].srcs().first().copied(), body[id].alu_op());
    match (&mut body[id].kind, rng.u8(..3)) {
        (InstrKind::Const(values), _) => {
            values[0] = Scalar::from_uint(values[0].as_uint() ^ 1, values[0].bit_size())
        }
        (InstrKind::Alu(alu), 0) if op == Some(AluOp::Fadd) => alu.op = AluOp::Fmul,
        (InstrKind::Alu(_), 1) => {
            let mut src = src.filter(|src| body.num_components(src.def) > 1)?;
            src.swizzle.set(0, (src.swizzle.get(0) + 1) % body.num_components(src.def));
            body.set_src(id, 0, src);
        }
        (InstrKind::Alu(_), _) => {
            let (src, earlier) = (src?, body.prev_instr(id)?);
            let fits = earlier != src.def && body.shape(earlier) == body.shape(src.def);
            body.set_src(id, 0, fits.then(|| Src::swizzled(earlier, src.swizzle))?);
        }
        _ => return None,
    }
    Some(())
}

#[test]
fn no_uniform_value_of_nested_loops_differs_between_lanes() {
    let shader = nir(include_str!("../fixtures/nested-loops-marked.nir"));
    assert_eq!(wrongly_uniform(&shader, &Default::default(), 0), Ok(vec![]));
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn they_are_valid_and_compute_the_same_once_printed_and_read(shader in all_kinds()) {
        prop_assert_eq!(validate(&shader), []);
        assert_same(&shader.0, &nir(&print::shader(&shader)), "read back");
    }

    #[test]
    fn no_uniform_value_differs_between_lanes(shader in all_kinds()) {
        for seed in [0, 3] {
            prop_assert_eq!(wrongly_uniform(&shader, &Default::default(), seed), Ok(vec![]));
        }
    }

    #[test]
    fn a_lane_computes_in_a_wave_what_it_does_alone(
        shader in shaders(Features::default()),
        seed in 0..16u64,
    ) {
        let executable = Executable::new(&shader.0).unwrap();
        let [alone, wave] = [1, 6].map(|lanes| {
            executable.run(&Inputs::seeded(seed), &Options::with_lanes(lanes)).unwrap()
        });
        let first: BTreeMap<_, _> =
            wave.writes.into_iter().filter(|(place, _)| place.lane == Some(0)).collect();
        prop_assert_eq!(first, alone.writes);
    }

    #[test]
    fn renumbering_is_no_difference(shader in all_kinds(), seed in seed()) {
        let found = difference(&shader, &renumbered(&shader, &mut Rng::with_seed(seed)));
        prop_assert_eq!(found.to_string(), "");
    }

    #[test]
    fn a_planted_change_is_one_line(shader in all_kinds(), seed in seed()) {
        let (mut rng, mut changed, values) =
            (Rng::with_seed(seed), shader.0.clone(), values(&shader));
        let mut candidates = std::iter::repeat_with(|| {
            let id = values[rng.usize(..values.len())];
            plant(&mut changed, id, &mut rng).map(|()| id)
        });
        let id = candidates.find_map(|id| id).unwrap();
        let found = difference(&shader, &renumbered(&changed, &mut rng));
        let name = format!("%{} = ", shader.entry().unwrap()[id].def.unwrap().number);
        let is_it = found.changes.len() == 1
            && found.changes[0].before.as_ref().is_some_and(|side| side.text.contains(&name));
        prop_assert!(is_it, "{}\n{}", name, found);
    }
}

#[test]
fn a_slice_is_valid_and_computes_the_same_value() {
    let sizes = Cell::new((0, 0));
    let with_subgroups = |subgroups| shaders(Features { subgroups, ..Features::default() });
    let shaders = prop::bool::weighted(0.2).prop_flat_map(with_subgroups);
    proptest!(cases(90), |(Generated(shader) in shaders, value in any::<Index>(), seed in 0..40u64)| {
        let def = *value.get(&values(&shader));
        let sliced = slice(&shader, def);
        let text = print::shader(&sliced);
        assert_eq!(validate(&nir(&text)), [], "{text}");
        // Loads are seeded for the type of their uses, of which the slice has fewer.
        let (inputs, options) = (Inputs::seeded(seed), Options::with_lanes(3));
        let inputs =
            inputs.replaying(&Executable::new(&shader).unwrap().run(&inputs, &options).unwrap());
        let trace = |shader| {
            lane_values(&Executable::new(shader).unwrap(), (0, def), &inputs, &options, 0)
        };
        assert_eq!(trace(&shader).unwrap().to_string(), trace(&sliced).unwrap().to_string(), "{text}");
        let (whole, left) = sizes.get();
        sizes.set((whole + instruction_count(&shader), left + instruction_count(&sliced)));
    });
    let (whole, left) = sizes.get();
    assert!(left * 3 < whole, "{left} of {whole} instructions stay");
}
