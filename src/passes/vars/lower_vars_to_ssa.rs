//! `nir_lower_vars_to_ssa`: keeps local variables in SSA values.
//!
//! Each vector of a variable is promoted on its own, unless the variable escapes or an indirect
//! access may reach that vector. Copies that touch promotable parts are split first. Then one walk,
//! dominators first, makes each store the vector's current value and hands that to each load; the
//! [`PhiBuilder`] adds the phis.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower_var_copies::CopySplitter;
use super::path::{self, Access, Path, Step, deref_type};
use super::phi_builder::{PhiBuilder, Value};
use super::{escape, vector};
use crate::{Action, Pass};
use nir_ir::{
    AluOp, ArrayIndex, BlockId, Body, Builder, ComponentMask, DefId, InstrId, Origin, Shader,
    Shape, VarId, Variables,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_vars_to_ssa",
    summary: "Turns the parts of local variables that are only accessed directly into SSA values.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(lower_vars_to_ssa(shader))),
};

pub fn lower_vars_to_ssa(shader: &mut Shader) -> bool {
    if shader.bodies().all(|body| body.locals.is_empty()) {
        return false;
    }
    let mut splitter = CopySplitter::new(shader);
    shader.transform_with_variables(|body, variables| {
        let mut promotable = Promotable::new(body, variables);
        let split = body.rewrite_instrs(|body, instr| {
            let Some(copy @ Access::Copy { .. }) = Access::of(body, instr) else { return false };
            copy.derefs()
                .filter_map(|deref| Path::of(body, deref))
                .any(|path| promotable.holds(&path))
                && splitter.split(body, instr).unwrap_or(false)
        });
        promotable.exclude_copies(body);
        promote(body, &promotable) | split
    })
}

/// The parts of variables that can leave memory.
struct Promotable {
    variables: FxHashSet<VarId>,
    /// Parts that stay, with all that lies in them.
    excluded: FxHashSet<Path>,
}

impl Promotable {
    fn new(body: &Body, variables: &Variables) -> Self {
        let escaping = escape::escaping_variables(body);
        let is_plain =
            |var: &VarId| !escaping.contains(var) && variables[*var].initializer.is_none();
        let variables = body.locals.iter().copied().filter(is_plain).collect();
        let mut promotable = Self { variables, excluded: FxHashSet::default() };
        let derefs =
            body.instrs().filter_map(|instr| Access::of(body, instr)).flat_map(Access::derefs);
        for path in derefs.filter_map(|deref| Path::of(body, split_component(body, deref).0)) {
            if path.steps.iter().any(|step| matches!(step, Step::Index(ArrayIndex::Dynamic(_)))) {
                promotable.exclude(&path);
            }
        }
        promotable
    }

    fn exclude(&mut self, path: &Path) {
        self.excluded.insert(Path { var: path.var, steps: path.direct_steps().into() });
    }

    fn exclude_copies(&mut self, body: &Body) {
        for instr in body.instrs() {
            if let Some(copy @ Access::Copy { .. }) = Access::of(body, instr) {
                let paths = copy
                    .derefs()
                    .filter_map(|deref| Path::of(body, split_component(body, deref).0));
                paths.for_each(|path| self.exclude(&path));
            }
        }
    }

    fn holds(&self, path: &Path) -> bool {
        let direct = path.direct_steps();
        let prefix = |length| Path { var: path.var, steps: direct[..length].into() };
        self.variables.contains(&path.var)
            && !(0..=direct.len()).any(|length| self.excluded.contains(&prefix(length)))
    }
}

/// The deref of the vector, and the index if `deref` is one of its components.
fn split_component(body: &Body, deref: DefId) -> (DefId, Option<ArrayIndex>) {
    let is_vector =
        |&parent: &DefId| deref_type(body, parent).is_some_and(|ty| ty.shape().is_some());
    match (body.deref_parent(deref).filter(is_vector), Step::of(body, deref)) {
        (Some(vector), Some(Step::Index(index))) => (vector, Some(index)),
        _ => (deref, None),
    }
}

/// A promoted vector.
struct Slot {
    shape: Shape,
    origin: Origin,
    stored_in: Vec<BlockId>,
}

fn promote(body: &mut Body, promotable: &Promotable) -> bool {
    let (slots, slot_of) = find_slots(body, promotable);
    if slots.is_empty() {
        return false;
    }
    let mut phis = PhiBuilder::new(body);
    let values: Vec<Value> = slots
        .into_iter()
        .map(|slot| phis.add_value(slot.shape, slot.origin, slot.stored_in))
        .collect();
    for block in phis.blocks_in_order() {
        for instr in body.instrs_in(block).collect::<Vec<_>>() {
            if let Some(&slot) = slot_of.get(&instr) {
                rewrite_access(body, &mut phis, values[slot], block, instr);
            }
        }
    }
    phis.finish(body);
    true
}

/// The promoted vectors, and which of them each load and store names.
fn find_slots(body: &Body, promotable: &Promotable) -> (Vec<Slot>, FxHashMap<InstrId, usize>) {
    let (mut slots, mut slot_of) = (Vec::new(), FxHashMap::default());
    let mut by_path: FxHashMap<Path, usize> = FxHashMap::default();
    for instr in body.instrs() {
        let (deref, stored) = match Access::of(body, instr) {
            Some(Access::Load { from }) => (from, None),
            Some(Access::Store { to, value }) => (to, Some(value)),
            _ => continue,
        };
        let (vector, _) = split_component(body, deref);
        let path = Path::of(body, vector).filter(|path| promotable.holds(path));
        let shape = deref_type(body, vector).and_then(|ty| ty.shape());
        let shape = shape.filter(|shape| AluOp::vec(shape.num_components.into()).is_some());
        let Some((path, shape)) = path.zip(shape) else { continue };
        let slot = *by_path.entry(path).or_insert_with(|| {
            // A lowered boolean is wider than its type.
            let shape = Shape { bit_size: body.bit_size(stored.unwrap_or(instr)), ..shape };
            slots.push(Slot { shape, origin: body[instr].origin, stored_in: Vec::new() });
            slots.len() - 1
        });
        slots[slot].stored_in.extend(stored.and(body.block_of(instr)));
        slot_of.insert(instr, slot);
    }
    (slots, slot_of)
}

fn rewrite_access(
    body: &mut Body,
    phis: &mut PhiBuilder,
    slot: Value,
    block: BlockId,
    instr: InstrId,
) {
    let (_, component) = split_component(body, body[instr].src(0));
    let Some(Access::Store { value, .. }) = Access::of(body, instr) else {
        let current = phis.get(body, slot, block);
        let b = &mut Builder::before(body, instr);
        let loaded = component.map_or(current, |index| vector::extract(b, current, index));
        return path::replace_load(body, instr, loaded);
    };
    let all = ComponentMask::first(body.num_components(value));
    let mask = body[instr].as_intrinsic().and_then(|store| store.write_mask()).unwrap_or(all);
    let new = if mask == all && component.is_none() {
        value
    } else {
        let old = phis.get(body, slot, block);
        let b = &mut Builder::before(body, instr);
        match component {
            Some(index) => vector::insert(b, old, index, value),
            None => vector::merge(b, old, value, mask),
        }
    };
    phis.set(slot, block, new);
    path::remove_access(body, instr);
}
