//! What one lane computes on the inputs of a counterexample.

use std::collections::BTreeSet;

use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_ir::{Body, Channel, DefId, InstrId, InstrKind, Scalar, Shader, Use};
use nir_run::{Executable, Inputs, Launch, Mismatch, Options, Outcome, Place, Quality, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// So many executions of an instruction in a loop are told apart.
const MOST_EXECUTIONS: usize = 16;

/// Of so many seeds, so many become controls.
const SEEDS: u64 = 6;
const CONTROLS: usize = 2;

/// The inputs of a counterexample, and the lane that goes wrong.
pub(super) struct Scene {
    pub inputs: Inputs,
    launch: Launch,
    lane: u8,
    max_steps: u64,
    cancel: Cancel,
}

/// The run of one shader.
pub(super) struct Trail {
    outcome: Outcome,
    /// For the entry point's values, the components at each execution.
    executions: FxHashMap<DefId, Vec<Vec<Value>>>,
}

/// What the first and the second shader give for one thing. A result may not be written.
pub(super) type Contrast = [Option<Value>; 2];

impl Scene {
    pub(super) fn of(mismatch: &Mismatch, cancel: &Cancel) -> Self {
        let steps =
            mismatch.after.iter().map(|run| run.steps).fold(mismatch.before.steps, u64::max);
        Self {
            inputs: mismatch.replay(),
            launch: mismatch.launch,
            lane: mismatch.places.iter().find_map(|place| place.lane).unwrap_or(0),
            max_steps: 4 * steps + 10_000,
            cancel: cancel.clone(),
        }
    }

    /// The same lane on a few other inputs.
    pub(super) fn others(&self) -> impl Iterator<Item = Self> {
        (0..SEEDS).map(|seed| Self {
            inputs: Inputs::seeded(seed),
            cancel: self.cancel.clone(),
            ..*self
        })
    }

    /// Some of those on which the shaders agree.
    pub(super) fn controls(&self, shaders: [&Shader; 2]) -> Vec<Self> {
        self.others().filter(|scene| scene.agrees(shaders)).take(CONTROLS).collect()
    }

    /// Whether both give the lane the same results, and leave the same ones undefined.
    pub(super) fn agrees(&self, shaders: [&Shader; 2]) -> bool {
        self.play(shaders).is_some_and(|trails| {
            self.results(&trails).all(|[old, new]| {
                match [old, new].map(|own| own.map(Value::is_defined)) {
                    [Some(false), Some(false)] => true,
                    [was, is] => was == is && are_close(old, new),
                }
            })
        })
    }

    /// `None` if either does not run to its end.
    pub(super) fn play(&self, [before, after]: [&Shader; 2]) -> Option<[Trail; 2]> {
        let first = self.trail([before, after], true, &self.inputs)?;
        let second = self.trail([after, before], false, &self.inputs.replaying(&first.outcome))?;
        Some([first, second])
    }

    fn trail(&self, shaders: [&Shader; 2], adopts: bool, inputs: &Inputs) -> Option<Trail> {
        let [shader, other] = shaders;
        let executable = Executable::beside(shader.into(), other.into(), adopts).ok()?;
        let (entry, mut executions) = (shader.entry_index()?, FxHashMap::<_, Vec<_>>::default());
        let Self { launch, max_steps, .. } = *self;
        let options = Options {
            launch,
            max_steps,
            cancel: self.cancel.clone(),
            has_stand_ins: true,
            ..Options::default()
        };
        let outcome = executable.trace(inputs, &options, &mut |step| {
            let lane = self
                .lane
                .checked_sub(step.first_lane)
                .filter(|&lane| step.active.contains(lane.into()));
            if let Some(lane) = lane.filter(|_| step.function == entry) {
                let own = executions.entry(step.instr).or_default();
                if own.len() < MOST_EXECUTIONS {
                    own.push(step.value(step.instr, lane).to_vec());
                }
            }
        });
        Some(Trail { outcome: outcome.ok()?, executions })
    }

    /// The results of the lane that differ.
    pub(super) fn contrasts(&self, trails: &[Trail; 2]) -> Vec<Contrast> {
        self.results(trails)
            .filter(|&[old, new]| old.is_none_or(Value::is_defined) && !are_close(old, new))
            .collect()
    }

    fn results(&self, trails: &[Trail; 2]) -> impl Iterator<Item = Contrast> {
        let places = trails.iter().flat_map(|own| own.outcome.writes.keys());
        let places =
            places.filter(|place| place.lane.is_none_or(|lane| lane == self.lane)).unique();
        places.map(|place| trails.each_ref().map(|own| own.outcome.writes.get(place).copied()))
    }
}

/// The words that only one of the two reads.
pub(super) fn one_sided_reads([before, after]: &[Trail; 2]) -> BTreeSet<Place> {
    let (old, new) = (&before.outcome.reads, &after.outcome.reads);
    let is_one_sided = |place: &&Place| old.contains_key(place) != new.contains_key(place);
    old.keys().chain(new.keys()).filter(is_one_sided).cloned().collect()
}

/// Equal, or so but for rounding.
pub(super) fn are_close(a: Option<Value>, b: Option<Value>) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a.is_none() == b.is_none() };
    let is_rounded = [a, b].iter().any(|own| own.quality == Quality::Rounded);
    let is_near =
        || (a.scalar.as_float() - b.scalar.as_float()).abs() <= 1e-5 * a.scalar.as_float().abs();
    a.scalar.as_uint() == b.scalar.as_uint() || (is_rounded && is_near())
}

impl Trail {
    /// Its components when it is first computed, if they are defined.
    pub(super) fn first(&self, def: DefId) -> Option<Vec<Scalar>> {
        let first = self.executions.get(&def)?.first()?;
        first.iter().map(|own| own.is_defined().then_some(own.scalar)).collect()
    }

    /// Equal for values that go through the same numbers, but for the last bits of rounded floats.
    pub(super) fn key(&self, def: DefId) -> Vec<Vec<u64>> {
        let coarse = |own: &Value| match own.quality {
            Quality::Rounded => own.scalar.as_uint() >> (own.scalar.bit_size() / 4),
            _ => own.scalar.as_uint(),
        };
        let executions = self.executions.get(&def).into_iter().flatten();
        executions.map(|own| own.iter().map(coarse).collect()).dedup().collect()
    }

    fn history(&self, Channel { def, component }: Channel) -> impl Iterator<Item = Value> + Clone {
        let executions = self.executions.get(&def).into_iter().flatten();
        executions.filter_map(move |own| own.get(usize::from(component)).copied())
    }
}

/// Two runs, and the entry points that made them.
pub(super) struct Runs<'a> {
    pub bodies: [&'a Body; 2],
    pub trails: [Trail; 2],
}

impl Runs<'_> {
    /// The values that carry a wrong result, from the one that is stored back towards its cause.
    /// It goes on while both shaders apply one operation, to operands of which just one differs.
    pub(super) fn chain(&self, result: Contrast) -> Vec<[Channel; 2]> {
        let start = self.stored(0, result[0]).zip(self.stored(1, result[1])).map(Into::into);
        let mut seen = FxHashSet::default();
        std::iter::successors(start, |&pair| self.cause(pair))
            .take_while(|&pair| seen.insert(pair))
            .collect()
    }

    /// What the two have at each execution.
    pub(super) fn contrasts(&self, [old, new]: [Channel; 2]) -> impl Iterator<Item = Contrast> {
        let both = self.trails[0].history(old).zip(self.trails[1].history(new));
        both.map(|(old, new)| [Some(old), Some(new)]).filter(|&[old, new]| !are_close(old, new))
    }

    /// The last operand of an effect that held `value`.
    fn stored(&self, side: usize, value: Option<Value>) -> Option<Channel> {
        let (body, trail, bits) = (self.bodies[side], &self.trails[side], value?.scalar.as_uint());
        let effects = body
            .instrs()
            .filter(|&id| !body.can_eliminate(id) && trail.executions.contains_key(&id));
        let operands = effects.flat_map(|id| operands(body, id, None).into_iter().rev());
        operands.filter(|&own| trail.history(own).any(|held| held.scalar.as_uint() == bits)).last()
    }

    fn cause(&self, pair: [Channel; 2]) -> Option<[Channel; 2]> {
        let is_one_operation = match [0, 1].map(|side| &self.bodies[side][pair[side].def].kind) {
            [InstrKind::Phi(_), InstrKind::Phi(_)] => true,
            [InstrKind::Alu(old), InstrKind::Alu(new)] => old.op == new.op,
            [old, new] => old == new,
        };
        let operands = [0, 1]
            .map(|side| operands(self.bodies[side], pair[side].def, Some(pair[side].component)));
        let [old, new] = [0, 1].map(|side| {
            let history = |side: usize, channel| self.trails[side].history(channel).map(Some);
            let is_shared = |own: Channel| {
                operands[1 - side].iter().any(|&other| {
                    history(side, own).zip(history(1 - side, other)).all(|(a, b)| are_close(a, b))
                        && history(1 - side, other).next().is_some()
                })
            };
            let differs = |&own: &Channel| !is_shared(own) && history(side, own).next().is_some();
            operands[side].iter().copied().filter(differs).unique().exactly_one().ok()
        });
        Some([old?, new?]).filter(|_| is_one_operation)
    }
}

/// What an instruction reads for one component of its result, or for all.
fn operands(body: &Body, id: InstrId, component: Option<u8>) -> Vec<Channel> {
    let of_src = |(index, src): (usize, &nir_ir::Src)| {
        let is_per_component = body[id].is_phi()
            || body[id].alu_op().is_some_and(|op| op.info().srcs[index].num_components.is_none());
        let channels = match component.filter(|_| is_per_component) {
            Some(only) => only..only + 1,
            None if body[src.def].as_deref().is_some() => 0..0,
            None => 0..body.src_width(id, index),
        };
        let is_read = |&own: &u8| {
            body[id].def.is_some()
                || body.components_read_by(Use::of_instr(id, index)).contains(own)
        };
        channels.filter(is_read).map(|own| body.chase_movs(src.channel(own))).collect_vec()
    };
    body[id].srcs().iter().enumerate().flat_map(of_src).collect()
}
