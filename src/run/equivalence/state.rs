//! Changes of the results that a driver makes on purpose, told by what they do.

use nir_ir::{AluOp, BaseType, Instr, InstrKind, Location, Shader, Stage, VarMode};

use crate::{Mismatch, Place};

/// What the second shader does differently, if all of a mismatch is of such a kind.
pub(super) fn explanation(shaders: [&Shader; 2], mismatch: &Mismatch) -> Option<&'static str> {
    let [before, after] = shaders;
    let has_more = |test: fn(&Instr) -> bool| count(after, test) > count(before, test);
    if has_more(narrows) {
        return Some("the second computes with less precision");
    }
    if has_other_interpolation(shaders) {
        return Some("an input is declared with another interpolation");
    }
    let floats = |place: &Place| {
        let runs = [Some(&mismatch.before), mismatch.after.as_ref()];
        let [old, new] = runs.map(|run| Some(run?.writes.get(place)?.scalar.as_float()));
        old.zip(new)
    };
    let all = |slots: &[&str], test: &dyn Fn(&Place, f64, f64) -> bool| {
        let holds = |place| {
            let slot = Location::of_slot(before.stage?, &VarMode::ShaderOut, Place::slot(place)?);
            let is_named =
                slots.iter().any(|own| slot.name().is_some_and(|name| name.contains(own)));
            floats(place).map(|(old, new)| is_named && test(place, old, new))
        };
        !mismatch.places.is_empty()
            && mismatch.places.iter().all(|place| holds(place) == Some(true))
    };
    let is_halved = |place: &Place, z: f64, new: f64| {
        let w = floats(&Place { word: 3, ..place.clone() }).map_or(f64::NAN, |w| w.0);
        place.word == 2 && ((z + w) / 2.0 - new).abs() <= 1e-5 * z.abs().max(w.abs())
    };
    let saturates = has_more(|instr| instr.alu_op() == Some(AluOp::Fsat));
    let clamps = has_more(|instr| matches!(instr.alu_op(), Some(AluOp::Fmin | AluOp::Fmax)));
    let is_saturated =
        |_: &Place, old: f64, new| new == if old.is_nan() { 0.0 } else { old.clamp(0.0, 1.0) };
    if saturates && all(&["_COL", "_BFC", "_DATA"], &is_saturated) {
        Some("colours are clamped")
    } else if clamps && all(&["_PSIZ"], &|_, _, _| true) {
        Some("the point size is clamped")
    } else {
        all(&["_POS"], &is_halved).then_some("depth is mapped from [-w, w] to [0, w]")
    }
}

fn count(shader: &Shader, test: impl Fn(&Instr) -> bool) -> usize {
    shader.instrs().filter(|instr| test(instr)).count()
}

/// Whether it makes a 16-bit value of a wider one, which `mediump` allows.
fn narrows(instr: &Instr) -> bool {
    match &instr.kind {
        InstrKind::Alu(alu) => alu.op == AluOp::F2f16 || alu.op.name().ends_with("mp"),
        InstrKind::Tex(_) => instr.shape().bit_size == 16,
        InstrKind::Intrinsic(load) => load.io_semantics().is_some() && instr.shape().bit_size == 16,
        _ => false,
    }
}

fn has_other_interpolation([before, after]: [&Shader; 2]) -> bool {
    let inputs = |shader| Shader::globals_of(shader, VarMode::ShaderIn).map(|(_, var)| var);
    let differs = |old: &nir_ir::Variable| {
        inputs(after).any(|new| new.name == old.name && new.interpolation != old.interpolation)
    };
    before.stage == Some(Stage::Fragment) && inputs(before).any(differs)
}

/// Whether the second shader may be for a target that holds integers or booleans in floats. Such a
/// target has two stages, and writes no memory.
pub(super) fn loses_integers(shaders: [&Shader; 2]) -> bool {
    let is_int = |instr: &Instr| {
        let is_int = |op: AluOp| op.info().srcs.iter().any(|src| src.ty.base == BaseType::Int);
        instr.alu_op().is_some_and(is_int) && !matches!(instr.alu_op(), Some(AluOp::Inot))
    };
    let is_bool = |instr: &Instr| instr.shape().bit_size == 1;
    let loses = |test: &dyn Fn(&Instr) -> bool| count(shaders[1], test) < count(shaders[0], test);
    matches!(shaders[0].stage, Some(Stage::Vertex | Stage::Fragment))
        && (loses(&is_int) || loses(&is_bool))
}
