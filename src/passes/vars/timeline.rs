//! When each part of memory is read and written, for passes that ask what happens in between.
//!
//! Memory is a tree. Below its root are the local variables and all that others can see; below that
//! the other variables, whose parts follow. Buffers may overlap, so they share one node. An access
//! is filed under the deepest node that is certain to hold it, at its place in program order. Two
//! accesses may alias if one's node is at or below the other's.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::escape::escaping_variables;
use super::path::{Access, Path, Step};
use nir_ir::{
    Body, CfEvent, DefId, IndexKey, InstrId, InstrKind, LoopId, VarId, VarMode, Variables,
};

/// A place in program order.
pub(super) type Time = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node(u32);
entity_impl!(Node);

const VISIBLE: Node = Node(0);
const BUFFERS: Node = Node(1);

/// The times of one kind of access, in order.
#[derive(Default)]
struct Times {
    here: Vec<Time>,
    below: Vec<Time>,
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    Read,
    Write,
}

pub(super) struct Timeline<'a> {
    variables: &'a Variables,
    escaping: FxHashSet<VarId>,
    /// Indexed by [`Effect`].
    nodes: PrimaryMap<Node, [Times; 2]>,
    roots: FxHashMap<VarId, Node>,
    children: FxHashMap<(Node, Step), Node>,
    times: SecondaryMap<InstrId, Time>,
    loop_spans: SecondaryMap<LoopId, (Time, Time)>,
}

impl<'a> Timeline<'a> {
    /// `None` if the body accesses no variable.
    pub(super) fn new(body: &Body, variables: &'a Variables) -> Option<Self> {
        body.instrs().find_map(|instr| Access::of(body, instr))?;
        let mut timeline = Self {
            variables,
            escaping: escaping_variables(body),
            nodes: [VISIBLE, BUFFERS].iter().map(|_| Default::default()).collect(),
            roots: FxHashMap::default(),
            children: FxHashMap::default(),
            times: SecondaryMap::new(),
            loop_spans: SecondaryMap::new(),
        };
        let mut now = 0;
        for event in body.walk() {
            now += 1;
            match event {
                CfEvent::Loop(id) => timeline.loop_spans[id].0 = now,
                CfEvent::EndLoop(id) => timeline.loop_spans[id].1 = now,
                CfEvent::Block(block) => body.instrs_in(block).for_each(|instr| {
                    now += 1;
                    timeline.add(body, instr, now);
                }),
                _ => {}
            }
        }
        Some(timeline)
    }

    pub(super) fn time(&self, instr: InstrId) -> Time {
        self.times[instr]
    }

    /// When the loop starts and ends.
    pub(super) fn span(&self, id: LoopId) -> (Time, Time) {
        self.loop_spans[id]
    }

    /// The path of a deref that `access` uses, unless the access must stay as it is.
    pub(super) fn path(&self, body: &Body, access: InstrId, deref: DefId) -> Option<Path> {
        let path = Path::of(body, deref)?;
        let intrinsic = body[access].as_intrinsic()?;
        let is_shared = |word| {
            self.variables[path.var].is(word)
                || [IndexKey::Access, IndexKey::SrcAccess, IndexKey::DstAccess].iter().any(|&key| {
                    intrinsic.access_of(key).contains(nir_ir::Access::from_words([word]))
                })
        };
        (!is_shared("volatile") && !is_shared("coherent")).then_some(path)
    }

    /// Whether something may have this effect on `path` after `from` and before `to`.
    pub(super) fn happens(&mut self, effect: Effect, path: &Path, from: Time, to: Time) -> bool {
        let any = |times: &[Time]| {
            times.get(times.partition_point(|&time| time <= from)).is_some_and(|&time| time < to)
        };
        let nodes = self.nodes_to(Some(path));
        let times = |node: &Node| &self.nodes[*node][effect as usize];
        nodes.iter().any(|node| any(&times(node).here))
            || nodes.last().is_some_and(|node| any(&times(node).below))
    }

    fn add(&mut self, body: &Body, instr: InstrId, now: Time) {
        self.times[instr] = now;
        if let Some(access) = Access::of(body, instr) {
            let effects = [(Effect::Read, access.read()), (Effect::Write, access.written())];
            for (effect, deref) in effects {
                let Some(deref) = deref else { continue };
                let nodes = self.nodes_to(Path::of(body, deref).as_ref());
                self.file(effect, &nodes, now);
            }
            return;
        }
        let reads = match &body[instr].kind {
            InstrKind::Intrinsic(intrinsic) => !intrinsic.op.info().can_reorder,
            InstrKind::Call(_) | InstrKind::Opaque(_) => true,
            _ => false,
        };
        if reads {
            self.file(Effect::Read, &[VISIBLE], now);
            if !body.can_eliminate(instr) {
                self.file(Effect::Write, &[VISIBLE], now);
            }
        }
    }

    fn file(&mut self, effect: Effect, nodes: &[Node], now: Time) {
        let Some((&own, above)) = nodes.split_last() else { return };
        self.nodes[own][effect as usize].here.push(now);
        above.iter().for_each(|&node| self.nodes[node][effect as usize].below.push(now));
    }

    /// The nodes from below the root down to the one that holds `path`.
    fn nodes_to(&mut self, path: Option<&Path>) -> SmallVec<[Node; 4]> {
        use VarMode::*;
        let buffers = smallvec![VISIBLE, BUFFERS];
        let Some(path) = path.filter(|path| !self.escaping.contains(&path.var)) else {
            return buffers;
        };
        let mut nodes: SmallVec<[Node; 4]> = match self.variables[path.var].mode {
            ShaderTemp | ShaderOut => smallvec![VISIBLE],
            FunctionTemp => smallvec![],
            ref mode if is_read_only(mode) => smallvec![],
            _ => return buffers,
        };
        let mut node =
            *self.roots.entry(path.var).or_insert_with(|| self.nodes.push(Default::default()));
        nodes.push(node);
        for step in path.direct_steps() {
            let child = self.children.entry((node, step.clone()));
            node = *child.or_insert_with(|| self.nodes.push(Default::default()));
            nodes.push(node);
        }
        nodes
    }
}

pub(super) fn is_read_only(mode: &VarMode) -> bool {
    use VarMode::*;
    matches!(mode, ShaderIn | Uniform | System | Ubo | PushConst | Constant)
}

/// The latest copies into each variable. Older ones are forgotten, which bounds a search.
pub(super) struct RecentCopies<T>(FxHashMap<VarId, Vec<(Path, T)>>);

impl<T> Default for RecentCopies<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T> RecentCopies<T> {
    const KEPT: usize = 32;

    pub(super) fn add(&mut self, to: Path, copy: T) {
        let copies = self.0.entry(to.var).or_default();
        if copies.len() == Self::KEPT {
            copies.remove(0);
        }
        copies.push((to, copy));
    }

    /// The copy added last among those that write all of `path`.
    pub(super) fn covering(&self, path: &Path) -> Option<&(Path, T)> {
        self.0.get(&path.var)?.iter().rfind(|(to, _)| to.contains(path))
    }
}
