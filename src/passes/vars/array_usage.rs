//! How much of each array of vectors is needed.
//!
//! A component is needed if it is both read and written, and so is each level up to the lower of
//! its highest read and written index. A level that is written indirectly is needed whole, as is
//! all that is copied to or from a variable that cannot shrink. What is copied between two that can
//! must keep one type, so both get what either needs.

use rustc_hash::FxHashMap;

use super::escape::escaping_variables;
use super::path::{Access, Path, Step};
use nir_ir::{
    AluOp, ArrayIndex, Body, ComponentMask, DefId, Element, GlslType, InstrId, Shader, VarId,
    VarMode,
};

/// What is left of a variable.
#[derive(PartialEq)]
pub(super) struct Extent {
    pub components: ComponentMask,
    /// Of each array level, a matrix's columns last.
    pub lengths: Vec<u32>,
}

impl Extent {
    fn of(ty: &GlslType) -> Option<Self> {
        let Element::Numeric { rows, columns, .. } = ty.element else { return None };
        let lengths: Vec<u32> =
            ty.dims.iter().copied().chain((columns > 1).then_some(columns.into())).collect();
        (!lengths.is_empty() && !lengths.contains(&0))
            .then_some(Self { components: ComponentMask::first(rows), lengths })
    }
}

/// The use of a variable's components, as masks, or of one of its levels, as lengths.
#[derive(Clone, Default)]
struct Use {
    all: u32,
    read: u32,
    written: u32,
    pinned: bool,
    copied_with: Vec<usize>,
}

struct Usage {
    /// Each variable's place in `uses`, where its levels follow its components.
    variables: FxHashMap<VarId, (usize, Extent)>,
    uses: Vec<Use>,
}

/// The variables of `modes` that need less than they have.
pub(super) fn shrinkable(shader: &Shader, modes: &[VarMode]) -> FxHashMap<VarId, Extent> {
    let mut usage = Usage::new(shader, modes);
    for body in shader.bodies() {
        body.instrs().for_each(|instr| usage.add(body, instr));
    }
    let mut needs = vec![None; usage.uses.len()];
    let mut shrink = |(&var, (first, full)): (&VarId, &(usize, Extent))| {
        let mask = usage.need(*first, &mut needs, |own| own.read & own.written, |a, b| a | b);
        let components = Some(ComponentMask(mask as u16))
            .filter(|mask| mask.is_empty() || AluOp::vec(mask.count().into()).is_some())
            .unwrap_or(full.components);
        let length = |level| {
            usage.need(first + level, &mut needs, |own| own.read.min(own.written).max(1), u32::max)
        };
        let needed = Extent { components, lengths: (1..=full.lengths.len()).map(length).collect() };
        (needed != *full).then_some((var, needed))
    };
    usage.variables.iter().filter_map(&mut shrink).collect()
}

impl Usage {
    fn new(shader: &Shader, modes: &[VarMode]) -> Self {
        let mut usage = Self { variables: FxHashMap::default(), uses: Vec::new() };
        for &var in shader.globals.iter().chain(shader.bodies().flat_map(|body| &body.locals)) {
            let variable = &shader.variables[var];
            let is_plain = modes.contains(&variable.mode) && variable.initializer.is_none();
            if let Some(extent) = Extent::of(&variable.ty).filter(|_| is_plain) {
                let first = usage.uses.len();
                let sizes =
                    [extent.components.0.into()].into_iter().chain(extent.lengths.iter().copied());
                usage.uses.extend(sizes.map(|all| Use { all, ..Use::default() }));
                usage.variables.insert(var, (first, extent));
            }
        }
        for var in shader.bodies().flat_map(escaping_variables) {
            usage.pin(var);
        }
        usage
    }

    fn pin(&mut self, var: VarId) {
        if let Some((first, extent)) = self.variables.get(&var) {
            self.uses[*first..=first + extent.lengths.len()]
                .iter_mut()
                .for_each(|own| own.pinned = true);
        }
    }

    fn add(&mut self, body: &Body, instr: InstrId) {
        let (none, all) = (ComponentMask(0), ComponentMask(u16::MAX));
        match Access::of(body, instr) {
            Some(Access::Load { from }) => {
                _ = self.mark(body, from, body.components_read(instr), none)
            }
            Some(Access::Store { to, value }) => {
                _ = self.mark(body, to, none, changed_components(body, instr, to, value))
            }
            Some(Access::Copy { to, from }) => {
                let (to, from) = (self.mark(body, to, none, all), self.mark(body, from, all, none));
                if to.len() != from.len() {
                    return to.into_iter().chain(from).for_each(|at| self.uses[at].pinned = true);
                }
                for (to, from) in to.into_iter().zip(from) {
                    self.uses[to].copied_with.push(from);
                    self.uses[from].copied_with.push(to);
                }
            }
            None => {}
        }
    }

    /// Notes an access, and returns the uses that it covers whole.
    fn mark(
        &mut self,
        body: &Body,
        deref: DefId,
        read: ComponentMask,
        written: ComponentMask,
    ) -> Vec<usize> {
        let Some(path) = Path::of(body, deref) else { return Vec::new() };
        let Some(&(first, ref extent)) = self.variables.get(&path.var) else { return Vec::new() };
        let levels = extent.lengths.len();
        if path.steps.len() > levels {
            self.pin(path.var);
            return Vec::new();
        }
        let components = &mut self.uses[first];
        components.read |= u32::from(read.0) & components.all;
        components.written |= u32::from(written.0) & components.all;
        let mut whole = vec![first];
        for level in 0..levels {
            let own = &mut self.uses[first + 1 + level];
            let length = match path.steps.get(level) {
                Some(Step::Index(ArrayIndex::Const(index))) => {
                    index.saturating_add(1).clamp(0, own.all.into()) as u32
                }
                Some(Step::Index(ArrayIndex::Dynamic(_))) => {
                    own.pinned |= !written.is_empty();
                    own.all
                }
                _ => {
                    whole.push(first + 1 + level);
                    own.all
                }
            };
            own.read = own.read.max(if read.is_empty() { 0 } else { length });
            own.written = own.written.max(if written.is_empty() { 0 } else { length });
        }
        whole
    }

    /// Joins the needs of all uses that copies connect to `start`. `known` keeps the answers.
    fn need(
        &self,
        start: usize,
        known: &mut [Option<u32>],
        own_need: fn(&Use) -> u32,
        join: fn(u32, u32) -> u32,
    ) -> u32 {
        let (mut pending, mut group, mut need) =
            (vec![start], Vec::new(), known[start].unwrap_or(0));
        while let Some(index) = pending.pop() {
            if known[index].is_none() {
                let own = &self.uses[index];
                need = join(need, if own.pinned { own.all } else { own_need(own) });
                known[index] = Some(need);
                pending.extend(&own.copied_with);
                group.push(index);
            }
        }
        group.into_iter().for_each(|index| known[index] = Some(need));
        need
    }
}

/// The components that a store writes, less those that it only puts back.
fn changed_components(body: &Body, store: InstrId, to: DefId, value: DefId) -> ComponentMask {
    let is_put_back = |component: u8| {
        let srcs = body[value].srcs();
        let source = match body[value].alu_op()? {
            AluOp::Mov => srcs.first()?.channel(component),
            op if op.is_vec() => srcs.get(usize::from(component))?.channel(0),
            _ => return None,
        };
        let loaded = matches!(Access::of(body, source.def)?, Access::Load { from } if from == to);
        Some(loaded && source.component == component)
    };
    let mask = body[store].as_intrinsic().and_then(|store| store.write_mask()).unwrap_or_default();
    mask.iter().filter(|&component| is_put_back(component) != Some(true)).collect()
}
