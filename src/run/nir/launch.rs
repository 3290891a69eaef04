//! Starts the waves of a run. Each runs alone up to a barrier, as far ahead as it may.

use nir_ir::{Origin, Stage};

use super::control::Call;
use super::{Lanes, Step, Wave};
use crate::arithmetic::Arithmetic;
use crate::memory::{Memory, Moment};
use crate::{Executable, Inputs, MAX_LANES, Options, Outcome, Reason, Refusal, Space};

/// What a wave keeps while the others run.
struct Parked<'a> {
    now: Moment,
    width: u8,
    active: Lanes,
    calls: Vec<Call<'a>>,
}

impl Executable<'_> {
    /// Equal inputs give equal outcomes.
    pub fn run(&self, inputs: &Inputs, options: &Options) -> Result<Outcome, Refusal> {
        run(self, inputs, options, None)
    }

    /// Runs, and shows `observe` each instruction once it has been executed.
    pub fn trace(
        &self,
        inputs: &Inputs,
        options: &Options,
        observe: &mut dyn FnMut(&Step),
    ) -> Result<Outcome, Refusal> {
        run(self, inputs, options, Some(observe))
    }
}

fn run(
    executable: &Executable,
    inputs: &Inputs,
    options: &Options,
    observer: Option<&mut dyn FnMut(&Step)>,
) -> Result<Outcome, Refusal> {
    let (stage, launch) = (executable.shader.stage, options.launch);
    let lanes = executable.lanes_of(launch);
    let per_wave = lanes.min(launch.lanes.clamp(1, MAX_LANES).into()) as u8;
    let needs_quads = executable.code.iter().flatten().any(|code| code.has_derivatives);
    let width = if needs_quads { per_wave.next_multiple_of(4) } else { per_wave };
    let (rules, has_extremes) = (&executable.float_rules, inputs.extremes.is_some());
    let mut wave = Wave {
        executable,
        options,
        arithmetic: Arithmetic { rules, jitter: options.jitter, has_extremes },
        observer,
        memory: Memory::new(inputs, stage),
        width,
        active: Lanes(0),
        helpers: Lanes(Lanes::first(width).0 & !Lanes::first(per_wave).0),
        is_at_barrier: false,
        emit_counts: [0; _],
        copied_constants: Vec::new(),
        stores: 0,
        held: 0,
        origin: Origin::NONE,
        outcome: Outcome { stage, lanes, ..Outcome::default() },
    };
    wave.memory.has_other_waves = executable.workgroup_lanes() != Some(lanes.into());
    wave.run_all(lanes, per_wave).map_err(|reason| Refusal { reason, origin: wave.origin })?;
    let Wave { memory: Memory { reads, mut writes, .. }, helpers, outcome, .. } = wave;
    writes.retain(|place, _| {
        let is_helper = place.lane.is_some_and(|lane| helpers.contains(lane.into()));
        let is_dropped = is_helper || (stage == Some(Stage::Geometry) && place.slot().is_some());
        place.lane.is_none_or(|lane| u16::from(lane) < lanes)
            && !(place.region.space == Space::Output && is_dropped)
    });
    Ok(Outcome { reads, writes, ..outcome })
}

impl Wave<'_, '_> {
    fn run_all(&mut self, lanes: u16, per_wave: u8) -> Result<(), Reason> {
        let (mut waves, padding) = (Vec::new(), self.width - per_wave);
        for first in (0..lanes).step_by(per_wave.into()) {
            let now = Moment::start_of_wave(first as u8);
            let width = (lanes - first).min(per_wave.into()) as u8 + padding;
            (self.memory.now, self.width, self.active) = (now, width, Lanes::first(width));
            waves.push(Parked { now, width, active: self.active, calls: self.enter()? });
        }
        if self.options.launch.last_wave_first {
            waves.reverse();
        }
        while !waves.is_empty() {
            for wave in &mut waves {
                (self.memory.now, self.width, self.active) = (wave.now, wave.width, wave.active);
                self.advance(&mut wave.calls)?;
                (wave.now, wave.active) = (self.memory.now, self.active);
            }
            waves.retain(|wave| !wave.calls.is_empty());
        }
        Ok(())
    }
}
