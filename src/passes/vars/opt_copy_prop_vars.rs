//! `nir_opt_copy_prop_vars`: forwards what is known to be in a variable to its loads.
//!
//! One walk in program order remembers what each path was last seen to hold, and where recent
//! copies came from. Such a fact holds while the cf list that it was learnt in is open, and the
//! [`Timeline`] has no write since; inside a loop that began later, none up to that loop's end. A
//! load of known components is replaced, a read of a copy goes to the copy's source, and a store of
//! what is there already is removed.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::path::{self, Access, Path, Step};
use super::timeline::{Effect, RecentCopies, Time, Timeline};
use super::vector;
use crate::{Action, Pass};
use nir_ir::{Body, Builder, CfEvent, Channel, ComponentMask, DefId, InstrId, Parent, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_copy_prop_vars",
    summary: "Replaces loads of variables by the values that were stored, copied or loaded before.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(opt_copy_prop_vars(shader))),
};

pub fn opt_copy_prop_vars(shader: &mut Shader) -> bool {
    shader.transform_with_variables(|body, variables| {
        Timeline::new(body, variables).is_some_and(|timeline| Propagation::new(timeline).run(body))
    })
}

/// Where something was learnt.
#[derive(Clone, Copy)]
struct Place {
    time: Time,
    list: Parent,
}

type Components = SmallVec<[Option<Channel>; 4]>;

struct Propagation<'a> {
    timeline: Timeline<'a>,
    values: FxHashMap<Path, (Place, Components)>,
    /// With the deref that each copy reads.
    copies: RecentCopies<(Place, DefId)>,
    closed_lists: FxHashSet<Parent>,
    /// The spans of the loops around `here`, outermost first.
    loops: Vec<(Time, Time)>,
    here: Place,
    /// Derefs that lost a use. Facts may still name them, so they go last.
    released: Vec<DefId>,
}

impl<'a> Propagation<'a> {
    fn new(timeline: Timeline<'a>) -> Self {
        Self {
            timeline,
            values: FxHashMap::default(),
            copies: RecentCopies::default(),
            closed_lists: FxHashSet::default(),
            loops: Vec::new(),
            here: Place { time: 0, list: Parent::Body },
            released: Vec::new(),
        }
    }

    fn run(mut self, body: &mut Body) -> bool {
        for event in body.walk().collect::<Vec<_>>() {
            match event {
                CfEvent::Loop(id) => self.loops.push(self.timeline.span(id)),
                CfEvent::EndLoop(_) => _ = self.loops.pop(),
                CfEvent::Block(block) => {
                    let list = body[block].parent();
                    for instr in body.instrs_in(block).collect::<Vec<_>>() {
                        self.here = Place { time: self.timeline.time(instr), list };
                        self.visit(body, instr);
                    }
                    self.closed_lists.extend(body[block].next().is_none().then_some(list));
                }
                _ => {}
            }
        }
        self.released.iter().for_each(|&deref| path::remove_if_unused(body, deref));
        !self.released.is_empty()
    }

    fn visit(&mut self, body: &mut Body, instr: InstrId) -> Option<()> {
        match Access::of(body, instr)? {
            Access::Load { .. } => {
                let path = self.read_source(body, instr, 0)?;
                self.load(body, instr, path);
            }
            Access::Store { to, value } => {
                let path = self.timeline.path(body, instr, to)?;
                self.store(body, instr, path, value);
            }
            Access::Copy { to, .. } => {
                let (from, to) =
                    (self.read_source(body, instr, 1)?, self.timeline.path(body, instr, to)?);
                if from == to {
                    self.remove(body, instr);
                } else {
                    self.copies.add(to, (self.here, body[instr].src(1)));
                }
            }
        }
        Some(())
    }

    /// Whether `path` still holds what it held at `place`.
    fn is_unchanged(&mut self, path: &Path, place: Place) -> bool {
        let entered_since =
            self.loops.get(self.loops.partition_point(|&(start, _)| start < place.time));
        let until = entered_since.map_or(self.here.time, |&(_, end)| end);
        !self.closed_lists.contains(&place.list)
            && !self.timeline.happens(Effect::Write, path, place.time, until)
    }

    fn known(&mut self, path: &Path, num_components: u8) -> Components {
        let fact = self.values.get(path).cloned();
        let fact = fact.filter(|(place, known)| {
            known.len() == usize::from(num_components) && self.is_unchanged(path, *place)
        });
        fact.map_or_else(|| smallvec![None; num_components.into()], |(_, known)| known)
    }

    fn load(&mut self, body: &mut Body, load: InstrId, path: Path) {
        let shape = body.shape(load);
        let known: Option<SmallVec<[Channel; 4]>> =
            self.known(&path, shape.num_components).into_iter().collect();
        let Some(known) = known.filter(|known| {
            known.first().is_some_and(|first| body.bit_size(first.def) == shape.bit_size)
        }) else {
            let loaded = vector::channels(load, 0..shape.num_components).map(Some).collect();
            self.values.insert(path, (self.here, loaded));
            return;
        };
        let (mut b, first) = (Builder::before(body, load), known[0].def);
        let value = if known.iter().all(|channel| channel.def == first) {
            b.swizzle(first, known.iter().map(|channel| channel.component))
        } else {
            b.vec(known)
        };
        body.replace_uses(load, value);
        self.remove(body, load);
    }

    fn store(&mut self, body: &mut Body, store: InstrId, path: Path, value: DefId) {
        let all = ComponentMask::first(body.num_components(value));
        let mask = body[store].as_intrinsic().and_then(|store| store.write_mask()).unwrap_or(all);
        let old = self.known(&path, all.count());
        let mut new = old.clone();
        for channel in vector::channels(value, (mask & all).iter()) {
            new[usize::from(channel.component)] = Some(channel);
        }
        if new == old && !old.is_empty() {
            self.remove(body, store);
        }
        self.values.insert(path, (self.here, new));
    }

    /// The path that source `index` reads, after sending it to the source of a copy if it can be.
    fn read_source(&mut self, body: &mut Body, instr: InstrId, index: usize) -> Option<Path> {
        let deref = body[instr].src(index);
        let path = self.timeline.path(body, instr, deref)?;
        let Some((to, (place, from))) = self.copies.covering(&path).cloned() else {
            return Some(path);
        };
        // The copy itself may have written its source.
        let before_copy = Place { time: place.time - 1, ..place };
        if !self.is_unchanged(&path, place)
            || !self.is_unchanged(&Path::of(body, from)?, before_copy)
        {
            return Some(path);
        }
        let mut indices =
            to.steps.iter().zip(&path.steps).filter(|(own, _)| **own == Step::Wildcard);
        let b = &mut Builder::before(body, instr);
        let copied = path::rebuild(b, from, |body, step| {
            Step::of(body, step).filter(|step| *step == Step::Wildcard)?;
            indices.next().map(|(_, index)| index.clone())
        });
        let rest = b.body.deref_path(deref).into_iter().skip(1 + to.steps.len());
        let source = rest.fold(copied, |parent, step| path::follow(b, parent, step));
        body.set_src(instr, index, source);
        self.released.push(deref);
        Path::of(body, source)
    }

    fn remove(&mut self, body: &mut Body, access: InstrId) {
        self.released.extend(Access::of(body, access).into_iter().flat_map(Access::derefs));
        body.remove(access);
    }
}
