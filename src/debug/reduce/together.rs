//! Reducing the dumps before and after a faulty pass, which cannot be run again.
//!
//! Nearly any two shaders differ, so a difference alone would be a poor test: an edit could drop the
//! fault and leave a difference of its own making. So one counterexample is held fast. A value that
//! is cut off becomes an input with the number that it had there, and a candidate must still give
//! the same wrong number for the same right one, and no other. Control flow and stores go from both
//! dumps or from neither. Where the dumps agree on other inputs, cutting off a value or a store must
//! leave that so.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use nir_ir::cancel::Cancelled;
use nir_ir::{CfEvent, Channel, DefId, HeaderKey, LoopId, Scalar, Shader, VarMode};
use nir_passes::{opt, vars};
use nir_run::{Check, Equivalence, Given, Mismatch, Place, equivalence};
use nir_text::log::Language;
use nir_text::print::{self, BodyItem};
use rustc_hash::FxHashSet;

use super::alone::{is_effect, is_value, unwrites};
use super::edit::{
    Change, Edit, FIRST_INPUT, byte_size, end_of_inputs, merge_constants, stored_shape, unnamed,
};
use super::search::{Move, Printed, Search, Task};
use super::trail::{Contrast, Runs, Scene, Trail, are_close, one_sided_reads};
use super::twins::{aligned, branches, fewer_inputs, in_entries, kept_instrs, wrong_twins};
use super::{Irreducible, Progress, Reduction};
use crate::{Finding, Log, LogDump, equiv};

/// The two dumps, cut down while they differ as they did, as a log.
pub fn reduce_pair(
    dumps: [&LogDump; 2],
    check: &Check,
    report: impl Fn(Progress) + Sync,
) -> Result<Reduction, Irreducible> {
    if dumps.iter().any(|dump| dump.region.language == Language::Tgsi) {
        return Err(Irreducible::Tgsi);
    }
    let (read, release) = (dumps.map(LogDump::read), dumps[0].release);
    let (mut search, original) =
        Search::new(&read.each_ref().map(|own| own.shader()), release, &check.cancel, &report)?;
    let verdict = equivalence(&original[0].shader, &original[1].shader, check);
    check.cancel.check()?;
    let mut task = match verdict {
        Equivalence::Differs(witness) => Together::new(witness.mismatch, &search.best, check),
        Equivalence::Unknown(doubt) => return Err(Irreducible::NoDifference(doubt.to_string())),
        _ => return Err(Irreducible::NoDifference("they give the same results".into())),
    };
    let finished = search.run(&mut task).is_ok();

    let titled = |(dump, shader): (&&LogDump, &Shader)| {
        let title = dump.region.pass.as_ref().map(|pass| format!("{pass}\n"));
        title.unwrap_or_default() + &print::shader(shader)
    };
    let text: String = dumps.iter().zip(&search.best).map(titled).collect();
    let mut log = Log::of_text(&text);
    log.dumps.iter_mut().for_each(|dump| dump.release = release);
    let check = Check { cancel: Default::default(), ..check.clone() };
    let dumps = log.dumps.iter().collect_tuple();
    let counterexample = match dumps.map(|(before, after)| equiv(before, after, &check)) {
        Some(Finding::Differs(difference)) => Some(*difference),
        _ => None,
    };
    Ok(Reduction { text, progress: search.progress(), finished, counterexample })
}

struct Together<'a> {
    check: &'a Check,
    scene: Scene,
    proof: Proof,
    /// Inputs on which the dumps agreed before the present strategy, and must go on to.
    controls: Vec<Scene>,
    /// While values are cut off: the words that only one dump read until then.
    one_sided: Option<BTreeSet<Place>>,
}

/// What shows that a candidate has the first pair's fault.
enum Proof {
    /// One of the `wrong` results, and no other that differs but the `harmless`.
    Results { wrong: Vec<Contrast>, harmless: Vec<Contrast> },
    /// The check finds these results wrong again. That is for what no plain run shows, such as a
    /// misplaced export or a run that does not end.
    Places(Vec<Place>),
}

#[derive(Clone, Copy)]
enum Strategy {
    Both(fn() -> Edit),
    /// Stores an earlier wrong value, and nothing else.
    Expose,
    /// The same, for a value that the way back from the result does not reach.
    ExposeTwins,
    /// Leaves out an unchanged operation that the wrong numbers do not need.
    Shortcuts,
    /// Keeps of each `if` the side that the counterexample takes.
    Branches,
    /// Makes a new input zero, or another one.
    Inputs,
    /// Removes stores and other effects.
    Effects,
    /// For loops that stand for each other.
    Loops(fn(LoopId) -> Change),
    /// Leaves a component out of a store.
    Unwrites,
    /// Cuts off the values that both dumps compute.
    SharedValues,
    Declarations,
    Header,
}

fn pair(shaders: &[Shader]) -> [&Shader; 2] {
    [&shaders[0], &shaders[1]]
}

fn is_among(all: &[Contrast], [old, new]: Contrast) -> bool {
    all.iter().any(|own| are_close(own[0], old) && are_close(own[1], new))
}

impl<'a> Together<'a> {
    fn new(mismatch: Mismatch, shaders: &[Shader], check: &'a Check) -> Self {
        let scene = Scene::of(&mismatch, &check.cancel);
        let found = mismatch.places.iter().map(|place| {
            [Some(&mismatch.before), mismatch.after.as_ref()]
                .map(|run| run?.writes.get(place).copied())
        });
        let found = found.collect_vec();
        let seen = scene.play(pair(shaders)).map(|trails| scene.contrasts(&trails));
        let (wrong, harmless): (Vec<_>, _) =
            seen.into_iter().flatten().partition(|&own| is_among(&found, own));
        let proof = if wrong.is_empty() {
            Proof::Places(mismatch.places)
        } else {
            Proof::Results { wrong, harmless }
        };
        Self { check, scene, proof, controls: Vec::new(), one_sided: None }
    }

    fn runs<'s>(&self, shaders: &'s [Shader]) -> Option<Runs<'s>> {
        Some(Runs {
            bodies: [shaders[0].entry()?, shaders[1].entry()?],
            trails: self.scene.play(pair(shaders))?,
        })
    }

    /// The values on the way to the first wrong result. They are all wrong by the same fault.
    fn chain(&mut self, runs: &Runs) -> Vec<[Channel; 2]> {
        let Proof::Results { wrong, .. } = &mut self.proof else { return Vec::new() };
        let result =
            self.scene.contrasts(&runs.trails).into_iter().find(|&own| is_among(wrong, own));
        let chain = result.map(|result| runs.chain(result)).unwrap_or_default();
        wrong.extend(chain.iter().flat_map(|&pair| runs.contrasts(pair)));
        chain
    }

    /// The components of lines that stand for each other and whose values differ, the first first. They too are
    /// wrong by the same fault.
    fn wrong_channels(&mut self, shaders: &[Shader], runs: &Runs) -> Vec<[Channel; 2]> {
        let Proof::Results { wrong, .. } = &mut self.proof else { return Vec::new() };
        // Lines that are no counterparts would differ on the controls too.
        let twins = match self.controls.is_empty() {
            true => kept_instrs(pair(shaders)),
            false => wrong_twins(pair(shaders), runs),
        };
        let channels = twins.into_iter().flat_map(|twins| {
            let components = 0..runs.bodies[0].num_components(twins[0]);
            components.map(move |component| twins.map(|def| Channel { def, component }))
        });
        let channels = channels.filter(|&own| runs.contrasts(own).next().is_some()).collect_vec();
        wrong.extend(channels.iter().flat_map(|&own| runs.contrasts(own)));
        channels
    }

    /// The values that are wrong, and the operands of the first, which show what the pass took it
    /// for. A wrong value may happen to equal some other, so its number alone does not tell.
    fn kept(&mut self, shaders: &[Shader], runs: &Runs) -> FxHashSet<(usize, DefId)> {
        let wrong = wrong_twins(pair(shaders), runs).into_iter();
        let cause =
            self.chain(runs).pop().into_iter().flat_map(|cause| cause.into_iter().enumerate());
        let operands = cause.flat_map(|(side, own)| {
            let srcs = runs.bodies[side][own.def].srcs().iter().map(|src| src.def);
            srcs.chain([own.def]).map(move |def| (side, def))
        });
        wrong.flat_map(|twins| twins.into_iter().enumerate()).chain(operands).collect()
    }

    /// Values with the same numbers become one input. They must have them on other inputs too, or a
    /// wrong zero would pass for any other.
    fn cuts(&mut self, shaders: &[Shader], runs: &Runs) -> Vec<Move> {
        let (kept, mut classes) = (self.kept(shaders, runs), BTreeMap::<_, Vec<_>>::new());
        let others =
            self.scene.others().filter_map(|scene| scene.play(pair(shaders))).collect_vec();
        for (side, (body, trail)) in runs.bodies.iter().zip(&runs.trails).enumerate() {
            let values =
                body.instrs().filter(|&id| is_value(body, id) && trail.first(id).is_some());
            for id in values.filter(|&id| !kept.contains(&(side, id))) {
                let keys =
                    others.iter().map(|own| &own[side]).chain([trail]).map(|own| own.key(id));
                let key = (body.bit_size(id), keys.collect_vec());
                classes.entry(key).or_default().push((side, id));
            }
        }
        let classes =
            classes.into_values().filter(|class| !class.iter().map(|own| own.0).all_equal());
        let mut end = runs.bodies.into_iter().map(end_of_inputs).fold(FIRST_INPUT, u32::max);
        self.one_sided = Some(one_sided_reads(&runs.trails));
        let controls =
            self.controls.iter().map(|control| control.play(pair(shaders))).collect_vec();
        let cut = |class: Vec<(usize, DefId)>| {
            let (offset, shape) =
                (end.next_multiple_of(8), runs.bodies[class[0].0].shape(class[0].1));
            end = offset + byte_size(shape);
            let played = controls.iter().map(Option::as_ref).chain([Some(&runs.trails)]);
            for (scene, trails) in self.controls.iter_mut().chain([&mut self.scene]).zip(played) {
                let values = class.iter().find_map(|&(side, def)| trails?[side].first(def));
                scene.inputs.given.extend(
                    values.map(|values| given(offset, stored_shape(shape).bit_size, &values)),
                );
            }
            let edit = |(side, def): (usize, DefId)| {
                Some((side, Edit::Code(shaders[side].entry_index()?, Change::Input(def, offset))))
            };
            class.into_iter().map(edit).collect()
        };
        classes.sorted_by_key(|class| std::cmp::Reverse(class[0].1)).filter_map(cut).collect()
    }

    /// An input that only one dump reads would make them differ whatever the pass did.
    fn is_fed_alike(&self, trails: &[Trail; 2]) -> bool {
        self.one_sided.as_ref().is_none_or(|earlier| one_sided_reads(trails).is_subset(earlier))
    }
}

/// The bytes of `values`, as the push constants from `offset` on.
fn given(offset: u32, bit_size: u8, values: &[Scalar]) -> Given {
    let bytes = values
        .iter()
        .flat_map(|own| own.as_uint().to_le_bytes().into_iter().take(usize::from(bit_size / 8)));
    let word = |bytes: &[u8]| {
        format!("{:#x}", bytes.iter().rfold(0u32, |word, &byte| word << 8 | u32::from(byte)))
    };
    format!("push+{offset}={}", bytes.collect_vec().chunks(4).map(word).join(","))
        .parse()
        .expect("words in hex")
}

impl Task for Together<'_> {
    type Strategy = Strategy;

    const STRATEGIES: &'static [Strategy] = &[
        Strategy::Both(|| Edit::Unmark),
        Strategy::Expose,
        Strategy::ExposeTwins,
        Strategy::Effects,
        Strategy::SharedValues,
        Strategy::Loops(Change::DropLoop),
        Strategy::Branches,
        Strategy::Loops(Change::Unloop),
        Strategy::Unwrites,
        Strategy::Shortcuts,
        Strategy::Both(|| Edit::Shrink),
        Strategy::Inputs,
        Strategy::Declarations,
    ];

    const HEADER: Strategy = Strategy::Header;

    fn moves(&mut self, strategy: Strategy, shaders: &[Shader]) -> Vec<Move> {
        self.one_sided = None;
        // The other strategies may rightly turn a rare fault into a common one.
        let cuts_off = {
            use Strategy::*;
            matches!(strategy, ExposeTwins | Effects | SharedValues | Shortcuts | Inputs)
        };
        self.controls = if cuts_off { self.scene.controls(pair(shaders)) } else { Vec::new() };
        let both = |edit: Edit| vec![(0, edit.clone()), (1, edit)];
        match strategy {
            Strategy::Both(edit) => vec![both(edit())],
            Strategy::Expose | Strategy::ExposeTwins => {
                let Some(runs) = self.runs(shaders) else { return Vec::new() };
                let wrong = match strategy {
                    Strategy::Expose => self.chain(&runs).into_iter().rev().collect(),
                    _ => self.wrong_channels(shaders, &runs),
                };
                let expose =
                    |[old, new]: [_; 2]| vec![(0, Edit::Expose(old)), (1, Edit::Expose(new))];
                wrong.into_iter().map(expose).collect()
            }
            Strategy::Shortcuts => {
                let Some(runs) = self.runs(shaders) else { return Vec::new() };
                self.wrong_channels(shaders, &runs);
                let twins = kept_instrs(pair(shaders)).into_iter();
                let forwards = twins.cartesian_product(0..3).filter(|&(twins, index)| {
                    runs.bodies.iter().zip(twins).all(|(body, id)| {
                        let src =
                            body[id].srcs().get(index).filter(|_| body[id].as_alu().is_some());
                        src.is_some_and(|src| body.shape(src.def) == body.shape(id))
                    })
                });
                let forwards =
                    forwards.map(|(twins, index)| twins.map(|id| Change::Forward(id, index)));
                forwards.filter_map(|changes| in_entries(shaders, changes)).collect()
            }
            Strategy::Branches => branches(pair(shaders)),
            Strategy::Inputs => fewer_inputs(shaders),
            Strategy::Effects => aligned(pair(shaders), |body, item| match item {
                BodyItem::Instr(id) if is_effect(body, id) => vec![Change::Drop(id)],
                _ => Vec::new(),
            }),
            Strategy::Loops(change) => aligned(pair(shaders), |_, item| match item {
                BodyItem::Cf(CfEvent::Loop(id)) => vec![change(id)],
                _ => Vec::new(),
            }),
            Strategy::Unwrites => aligned(pair(shaders), |body, item| match item {
                BodyItem::Instr(id) => unwrites(body, id).collect(),
                _ => Vec::new(),
            }),
            Strategy::SharedValues => {
                self.runs(shaders).map(|runs| self.cuts(shaders, &runs)).unwrap_or_default()
            }
            Strategy::Declarations => (0..2)
                .flat_map(|side| {
                    unnamed(&shaders[side]).into_iter().map(move |edit| vec![(side, edit)])
                })
                .collect(),
            Strategy::Header => {
                // These say what a pass may assume.
                let binding =
                    [Some(HeaderKey::WorkgroupSize), Some(HeaderKey::FloatControlsExecutionMode)];
                let fields = shaders.iter().flat_map(|own| &own.header.fields);
                let names = fields.filter(|own| !binding.contains(&own.key)).map(|own| &own.name);
                names.unique().map(|name| both(Edit::DropField(name.clone()))).collect()
            }
        }
    }

    fn tidy(shader: &mut Shader) {
        let modes = [VarMode::FunctionTemp, VarMode::ShaderTemp, VarMode::Shared];
        while opt::dce(shader)
            | opt::dead_cf(shader)
            | opt::remove_phis(shader)
            | vars::remove_dead_variables(shader, &modes)
        {}
        shader.transform(merge_constants);
    }

    fn accepts(&self, candidate: &[Printed]) -> Result<bool, Cancelled> {
        let shaders = [&candidate[0].shader, &candidate[1].shader];
        let is_alike = match (self.scene.play(shaders), &self.proof) {
            (Some(trails), _) if !self.is_fed_alike(&trails) => false,
            (_, Proof::Places(_)) => true,
            (None, _) => false,
            (Some(trails), Proof::Results { wrong, harmless }) => {
                let contrasts = self.scene.contrasts(&trails);
                contrasts.iter().any(|&own| is_among(wrong, own))
                    && contrasts.iter().all(|&own| is_among(wrong, own) || is_among(harmless, own))
            }
        };
        // The check must find the difference unaided, as `equiv` and `bisect` will have to.
        let differs = is_alike
            && self.controls.iter().all(|control| control.agrees(shaders))
            && match (equivalence(shaders[0], shaders[1], self.check), &self.proof) {
                (Equivalence::Differs(witness), Proof::Places(places)) => {
                    let found = &witness.mismatch.places;
                    found.is_empty() == places.is_empty()
                        && found.iter().all(|place| places.contains(place))
                }
                (verdict, _) => matches!(verdict, Equivalence::Differs(_)),
            };
        self.check.cancel.check().map(|()| differs)
    }
}
