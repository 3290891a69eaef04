//! The orders in which the drivers declare arguments.
//!
//! Many arguments are there only if the pipeline needs them, which a dump does not show. So an
//! order is a list of steps. At each the driver picks one run of arguments and declares the first
//! few of them. What the hardware dictates is written once, in `hardware`.

mod hardware;
mod radeonsi;
mod radv;

use smallvec::{SmallVec, smallvec};

use super::AmdTarget;
use super::args::ArgInfo;
use super::system_values::SystemValue;
use super::usage::Usage;
use nir_ir::amd::Gfx;
use nir_ir::{Driver, IntrinsicOp, Release, Stage};

pub(super) type Step = SmallVec<[Run; 1]>;

/// One argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub info: &'static ArgInfo,
    pub element: Option<u8>,
    pub size: u8,
    /// A disabled pixel input has an index but no register.
    pub is_enabled: bool,
}

impl Slot {
    /// For a name such as `frag_pos[0]`.
    fn of(name: &str) -> Self {
        let info = ArgInfo::of(name);
        let element = name.strip_suffix(']').and_then(|name| name.split_once('[')?.1.parse().ok());
        Self { info, element, size: info.size, is_enabled: true }
    }

    fn sized(name: &str, size: u8) -> Self {
        Self { size, ..Self::of(name) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub slots: Vec<Slot>,
    /// Bit `n` says that the driver can stop after `n` slots.
    lengths: u64,
    /// `None` if it most likely picks another run.
    likely: Option<usize>,
}

impl Run {
    fn whole(slots: impl IntoIterator<Item = Slot>, is_likely: bool) -> Self {
        let slots = Vec::from_iter(slots);
        Self { lengths: 1 << slots.len(), likely: is_likely.then_some(slots.len()), slots }
    }

    fn of(names: &str, is_likely: bool) -> Self {
        Self::whole(names.split_whitespace().map(Slot::of), is_likely)
    }

    /// The driver can stop anywhere. There are fewer than 64 slots.
    fn prefix(slots: impl IntoIterator<Item = Slot>, likely: usize) -> Self {
        let slots = Vec::from_iter(slots);
        Self { lengths: u64::MAX >> (63 - slots.len()), likely: Some(likely), slots }
    }

    /// How unlikely the driver is to stop after so many slots; `None` if it cannot.
    pub(super) fn cost(&self, length: usize) -> Option<usize> {
        let cost = self.likely.map_or(length.max(1), |likely| likely.abs_diff(length));
        (self.lengths >> length & 1 == 1).then_some(cost)
    }
}

fn elements(name: &str, count: u8) -> impl Iterator<Item = Slot> + use<> {
    let slot = Slot::of(name);
    (0..count).map(move |element| Slot { element: Some(element), ..slot })
}

/// What else decides the order, in several of its steps at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pipeline {
    /// The first stage of the wave. It is the shader's own unless two are merged.
    first: Stage,
    /// RADV compiles the merged stages apart, as shader objects, so they agree on a fixed layout.
    is_separate: bool,
    /// A prolog of RADV fetches the vertex attributes.
    has_prolog: bool,
}

impl Pipeline {
    /// Those that the target can be in, the most likely first.
    pub(super) fn all(target: &AmdTarget, usage: &Usage) -> Vec<Self> {
        use Stage::*;
        let is_merged = target.gfx >= Gfx::Gfx9;
        let together = &usage.provenance.amd.stages;
        let firsts = match target.stage {
            TessCtrl if is_merged => vec![Vertex],
            Geometry if is_merged && together.len() > 1 => {
                vec![if together.contains(&TessEval) { TessEval } else { Vertex }]
            }
            Geometry if is_merged && target.previous == Some(TessEval) => vec![TessEval, Vertex],
            Geometry if is_merged => vec![Vertex, TessEval],
            stage => vec![stage],
        };
        let is_radv = target.driver == Driver::Radv;
        let can_be_separate = is_radv && together.len() < 2 && target.may_share_wave(usage);
        itertools::iproduct!([false, true], [false, true], firsts)
            .filter(|&(is_separate, has_prolog, first)| {
                let has_inputs = usage.has_inputs() || !usage.is_whole || first != target.stage;
                (!is_separate || can_be_separate)
                    && (!has_prolog
                        || is_radv && first == Vertex && has_inputs && !usage.is_gs_copy())
            })
            .map(|(is_separate, has_prolog, first)| Self { first, is_separate, has_prolog })
            .collect()
    }
}

pub(super) fn steps(target: &AmdTarget, usage: &Usage, pipeline: Pipeline) -> Vec<Step> {
    let mut order = Order { gfx: target.gfx, target, usage, pipeline, steps: Vec::new() };
    match target.driver {
        Driver::Radeonsi => radeonsi::declare(&mut order),
        _ => radv::declare(&mut order),
    }
    order.steps
}

struct Order<'a> {
    gfx: Gfx,
    target: &'a AmdTarget,
    usage: &'a Usage,
    pipeline: Pipeline,
    steps: Vec<Step>,
}

/// Whether an argument is there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Never,
    Unlikely,
    Likely,
    Always,
}

impl Presence {
    fn likely_if(is_likely: bool) -> Self {
        if is_likely { Self::Likely } else { Self::Unlikely }
    }
}

impl Order<'_> {
    fn push(&mut self, run: Run) {
        self.steps.push(smallvec![run]);
    }

    fn one_of(&mut self, runs: impl IntoIterator<Item = Run>) {
        self.steps.push(runs.into_iter().collect());
    }

    /// All of the slots, or none.
    fn slots(&mut self, slots: impl IntoIterator<Item = Slot>, presence: Presence) {
        let run = Run::whole(slots, true);
        let or_none = run.lengths | 1;
        match presence {
            Presence::Never => {}
            Presence::Unlikely => self.push(Run { lengths: or_none, likely: Some(0), ..run }),
            Presence::Likely => self.push(Run { lengths: or_none, ..run }),
            Presence::Always => self.push(run),
        }
    }

    fn add(&mut self, names: &str, presence: Presence) {
        self.slots(names.split_whitespace().map(Slot::of), presence);
    }

    fn always(&mut self, names: &str) {
        self.add(names, Presence::Always);
    }

    fn maybe(&mut self, names: &str, is_likely: bool) {
        self.add(names, Presence::likely_if(is_likely));
    }

    /// Takes the names of the last entry whose generation is not after the target's.
    fn by_generation(&mut self, choices: &[(Gfx, &str)]) {
        let choice = choices.iter().rfind(|&&(gfx, _)| gfx <= self.gfx);
        self.always(choice.map_or("", |&(_, names)| names));
    }

    fn since(&self, year: u8, minor: u8) -> bool {
        self.target.release >= Release(year, minor)
    }

    fn has(&self, op: IntrinsicOp) -> bool {
        self.usage.has(op)
    }

    fn lists(&self, value: SystemValue) -> bool {
        self.usage.lists(value, self.target.release)
    }

    /// Whether the header lists the system value, or the code loads it.
    fn reads(&self, value: SystemValue, op: IntrinsicOp) -> bool {
        self.lists(value) || self.has(op)
    }
}
