//! Gives unrelated uses of a register their own groups.
//!
//! Defs are related when they merge, or when one operand names them both. Each set of related defs
//! becomes a group, in the channels that it had. That removes the false dependencies that register
//! allocation left.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::body::{Body, Def, Value};
use super::dataflow::{Dataflow, Site};
use super::groups::Groups;

/// A union-find forest.
pub(super) struct Sets<K>(Vec<K>);

impl<K: EntityRef> Sets<K> {
    pub(super) fn new(count: usize) -> Self {
        Self((0..count).map(K::new).collect())
    }

    pub(super) fn find(&mut self, mut key: K) -> K {
        while self.0[key.index()] != key {
            self.0[key.index()] = self.0[self.0[key.index()].index()];
            key = self.0[key.index()];
        }
        key
    }

    /// Unites two sets under the representative of `kept`.
    pub(super) fn unite(&mut self, kept: K, other: K) {
        let other = self.find(other);
        self.0[other.index()] = self.find(kept);
    }
}

pub(super) fn rename(body: &mut Body, dataflow: &mut Dataflow) {
    let mut related = related_defs(body, dataflow);
    let mut groups = Groups::new(body.cell_count);
    let mut group_of = SecondaryMap::<Def, Option<usize>>::with_capacity(dataflow.sites.len());
    for op in &mut body.ops {
        for operand in op.srcs.iter_mut().chain([&mut op.dst]) {
            if !operand.is_temporary() {
                continue;
            }
            // An undefined lane goes with its neighbours.
            let set = related.find(defined(operand.values()).next().unwrap_or(Def::UNDEFINED));
            let group = *group_of[set].get_or_insert_with(|| groups.add_group());
            for value in operand.lanes.iter_mut().flatten() {
                if let Value::Temp(var, _) = value {
                    *var = groups.var_in(group, body.groups.channel(*var));
                }
            }
        }
        let srcs = op.srcs.iter().enumerate().filter(|&(n, _)| op.is_src_pinned(n));
        let pinned = srcs.map(|(_, src)| src).chain((!op.has_free_dst()).then_some(&op.dst));
        pinned.flat_map(|operand| operand.vars()).for_each(|var| groups.pin(var));
    }
    let mut var_of = SecondaryMap::with_capacity(dataflow.sites.len());
    for old in body.groups.vars() {
        for segment in dataflow.segments(old) {
            let group = group_of[related.find(segment.def)];
            var_of[segment.def] =
                group.and_then(|group| groups.all()[group][body.groups.channel(old)]);
        }
    }
    body.groups = groups;
    dataflow.follow_renaming(body, |def| var_of[def]);
}

fn defined(values: impl Iterator<Item = Value>) -> impl Iterator<Item = Def> {
    values.filter_map(Value::def).filter(|&def| def != Def::UNDEFINED)
}

fn related_defs(body: &Body, dataflow: &Dataflow) -> Sets<Def> {
    let mut related = Sets::new(dataflow.sites.len());
    for (def, site) in &dataflow.sites {
        if let Site::Merge { inputs, .. } = site {
            let inputs = inputs.iter().filter(|&&input| input != Def::UNDEFINED);
            inputs.for_each(|&input| related.unite(input, def));
        }
    }
    for operand in body.ops.iter().flat_map(|op| op.srcs.iter().chain([&op.dst])) {
        let mut defs = defined(operand.values());
        if let Some(first) = defs.next() {
            defs.for_each(|def| related.unite(first, def));
        }
    }
    related
}
