//! Reducing one shader for a test that only says yes or no.

use nir_ir::cancel::{Cancel, Cancelled};
use nir_ir::{Body, InstrId, Release, Shader};
use nir_text::print;
use rustc_hash::FxHashMap;

use super::edit::{Change, Edit, unnamed};
use super::repair::is_storage;
use super::search::{Move, Printed, Search, Task};
use super::{Irreducible, Progress, Reduction};

/// The smallest valid shader that was found whose text `test` accepts. The test runs on all threads
/// of the pool. `release` is the one that the settings name.
pub fn reduce(
    shader: &Shader,
    release: Option<Release>,
    test: impl Fn(&str) -> Result<bool, Cancelled> + Sync,
    cancel: &Cancel,
    report: impl Fn(Progress) + Sync,
) -> Result<Reduction, Irreducible> {
    let (mut search, original) = Search::new(&[shader], release, cancel, &report)?;
    let mut task = Alone(test);
    if !task.accepts(&original)? {
        return Err(Irreducible::Rejected);
    }
    let finished = search.run(&mut task).is_ok();
    let text = print::shader(&search.best[0]);
    Ok(Reduction { text, progress: search.progress(), finished, counterexample: None })
}

struct Alone<Test>(Test);

#[derive(Clone, Copy)]
enum Strategy {
    Shader(fn(&Shader) -> Vec<Edit>),
    Code(fn(&Body) -> Vec<Change>),
}

impl<Test: Fn(&str) -> Result<bool, Cancelled> + Sync> Task for Alone<Test> {
    type Strategy = Strategy;

    /// Those that remove the most come first.
    const STRATEGIES: &'static [Strategy] = &[
        Strategy::Shader(|_| vec![Edit::Unmark]),
        Strategy::Code(|body| each(body, |id| is_effect(body, id).then_some(Change::Drop(id)))),
        Strategy::Shader(|_| vec![Edit::Sweep]),
        Strategy::Code(|body| body.loops().map(Change::DropLoop).collect()),
        Strategy::Code(|body| body.ifs().map(|id| Change::Decide(id, false)).collect()),
        Strategy::Code(|body| body.ifs().map(|id| Change::Decide(id, true)).collect()),
        Strategy::Code(|body| body.loops().map(Change::Unloop).collect()),
        Strategy::Code(|body| each(body, |id| Some(Change::Drop(id)))),
        Strategy::Code(|body| each(body, |id| is_value(body, id).then_some(Change::One(id)))),
        Strategy::Code(aliases),
        Strategy::Code(|body| forwards(body, 0)),
        Strategy::Code(|body| forwards(body, 1)),
        Strategy::Code(|body| forwards(body, 2)),
        Strategy::Code(|body| body.instrs().flat_map(|id| unwrites(body, id)).collect()),
        Strategy::Shader(|_| vec![Edit::Shrink]),
        Strategy::Code(|body| {
            each(body, |id| (body.num_components(id) > 1).then_some(Change::Narrow(id)))
        }),
        Strategy::Shader(unnamed),
    ];

    const HEADER: Strategy = Strategy::Shader(|shader| {
        shader.header.fields.iter().map(|own| Edit::DropField(own.name.clone())).collect()
    });

    /// The last come first, since a value is free once its users have gone.
    fn moves(&mut self, strategy: Strategy, shaders: &[Shader]) -> Vec<Move> {
        let edits = match strategy {
            Strategy::Shader(edits) => edits(&shaders[0]),
            Strategy::Code(changes) => {
                let functions = shaders[0].functions.iter().enumerate();
                let edits = functions.flat_map(|(index, own)| {
                    own.body.iter().flat_map(changes).map(move |change| Edit::Code(index, change))
                });
                edits.collect()
            }
        };
        edits.into_iter().rev().map(|edit| vec![(0, edit)]).collect()
    }

    fn accepts(&self, candidate: &[Printed]) -> Result<bool, Cancelled> {
        self.0(&candidate[0].text)
    }
}

fn each(body: &Body, change: impl FnMut(InstrId) -> Option<Change>) -> Vec<Change> {
    body.instrs().filter_map(change).collect()
}

pub(super) fn is_effect(body: &Body, id: InstrId) -> bool {
    !body.can_eliminate(id) && body[id].as_jump().is_none()
}

/// Whether it computes something that another value could stand for.
pub(super) fn is_value(body: &Body, id: InstrId) -> bool {
    body.is_used(id) && body[id].as_const().is_none() && !is_storage(body, id)
}

/// For each value, the first input of its shape that the start of the function loads before it.
fn aliases(body: &Body) -> Vec<Change> {
    let mut inputs = FxHashMap::default();
    each(body, |id| {
        let input = inputs.get(&body.shape(id)).copied().filter(|_| is_value(body, id));
        let is_load =
            body[id].as_intrinsic().is_some() && body.can_eliminate(id) && !is_storage(body, id);
        if is_load && body.block_of(id) == Some(body.start_block()) {
            inputs.entry(body.shape(id)).or_insert(id);
        }
        Some(Change::Alias(id, input?))
    })
}

fn forwards(body: &Body, index: usize) -> Vec<Change> {
    each(body, |id| {
        let src = body[id].srcs().get(index)?.def;
        let fits =
            body.shape(src) == body.shape(id) && is_storage(body, src) == is_storage(body, id);
        (fits && body.is_used(id)).then_some(Change::Forward(id, index))
    })
}

pub(super) fn unwrites(body: &Body, id: InstrId) -> impl Iterator<Item = Change> + use<> {
    let mask = body[id].as_intrinsic().and_then(|store| store.write_mask());
    let components = mask.filter(|mask| mask.count() > 1).unwrap_or_default().iter();
    components.map(move |component| Change::Unwrite(id, component))
}
