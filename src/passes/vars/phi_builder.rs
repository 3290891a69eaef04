//! Building SSA for values that are assigned in several blocks: `nir_phi_builder`.
//!
//! A value may need a phi in the iterated dominance frontier of the blocks that assign it. Those
//! blocks and the assigning ones are its sites. Their subtrees of the dominator tree are nested
//! intervals, so one binary search finds the site that a block takes the value from, however far up
//! it is. A phi is made only once something asks for it.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

use nir_analysis::dominance::{Dominance, Frontiers};
use nir_ir::{BlockId, Body, Builder, Cfg, Cursor, DefId, Origin, Shape};

/// Something that is assigned, such as a variable or a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value(u32);
entity_impl!(Value, "value");

struct Sites {
    shape: Shape,
    origin: Origin,
    joins: FxHashSet<BlockId>,
    /// From each position in the dominator tree's preorder on, the nearest site that dominates.
    nearest: Vec<(u32, Option<BlockId>)>,
    /// For each site, the nearest other site that dominates it.
    outer: FxHashMap<BlockId, BlockId>,
    undef: Option<DefId>,
}

/// Visit [`blocks_in_order`](Self::blocks_in_order), call [`get`](Self::get) and [`set`](Self::set)
/// as each block reads and assigns, then call [`finish`](Self::finish). Control flow must not
/// change meanwhile.
pub(crate) struct PhiBuilder {
    cfg: Cfg,
    dominance: Dominance,
    frontiers: Frontiers,
    values: PrimaryMap<Value, Sites>,
    current: FxHashMap<(Value, BlockId), DefId>,
    unfinished: Vec<(Value, BlockId, DefId)>,
}

impl PhiBuilder {
    pub(crate) fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let dominance = Dominance::new(&cfg);
        let frontiers = dominance.frontiers(&cfg);
        Self {
            cfg,
            dominance,
            frontiers,
            values: PrimaryMap::new(),
            current: FxHashMap::default(),
            unfinished: Vec::new(),
        }
    }

    /// Every block, each after those that dominate it.
    pub(crate) fn blocks_in_order(&self) -> Vec<BlockId> {
        let mut blocks = self.cfg.blocks().to_vec();
        blocks.sort_by_key(|&block| {
            self.dominance.subtree(block).map_or(u32::MAX, |tree| tree.start)
        });
        blocks
    }

    /// Declares a value with the blocks that assign it. Its phis get `origin`.
    pub(crate) fn add_value(
        &mut self,
        shape: Shape,
        origin: Origin,
        mut assigned_in: Vec<BlockId>,
    ) -> Value {
        let mut sites: FxHashSet<BlockId> = assigned_in.iter().copied().collect();
        let mut joins = FxHashSet::default();
        assigned_in.dedup();
        while let Some(block) = assigned_in.pop() {
            for &join in &self.frontiers[block] {
                if joins.insert(join) && sites.insert(join) {
                    assigned_in.push(join);
                }
            }
        }
        let subtrees =
            sites.into_iter().filter_map(|site| Some((self.dominance.subtree(site)?, site)));
        let mut sites = Sites {
            shape,
            origin,
            joins,
            nearest: Vec::new(),
            outer: FxHashMap::default(),
            undef: None,
        };
        sites.nest(subtrees.collect());
        self.values.push(sites)
    }

    pub(crate) fn set(&mut self, value: Value, block: BlockId, def: DefId) {
        self.current.insert((value, block), def);
    }

    /// The value after all that `block` has assigned so far.
    pub(crate) fn get(&mut self, body: &mut Body, value: Value, block: BlockId) -> DefId {
        if let Some(&def) = self.current.get(&(value, block)) {
            return def;
        }
        let sites = &mut self.values[value];
        let mut site = self.dominance.subtree(block).and_then(|tree| sites.nearest_to(tree.start));
        while let Some(block) = site {
            if let Some(&def) = self.current.get(&(value, block)) {
                return def;
            }
            if sites.joins.contains(&block) {
                let phi = Builder::new(body, Cursor::BlockStart(block), sites.origin)
                    .phi(sites.shape, []);
                self.current.insert((value, block), phi);
                self.unfinished.push((value, block, phi));
                return phi;
            }
            site = sites.outer.get(&block).copied();
        }
        let top = Cursor::BlockStart(body.start_block());
        *sites.undef.get_or_insert_with(|| Builder::new(body, top, sites.origin).undef(sites.shape))
    }

    /// Gives the phis their sources, which may call for further phis.
    pub(crate) fn finish(mut self, body: &mut Body) {
        while let Some((value, block, phi)) = self.unfinished.pop() {
            for pred in self.cfg.preds(block).to_vec() {
                let def = self.get(body, value, pred);
                body.add_phi_src(phi, pred, def);
            }
        }
    }
}

impl Sites {
    fn nest(&mut self, mut subtrees: Vec<(Range<u32>, BlockId)>) {
        subtrees.sort_unstable_by_key(|(tree, _)| tree.start);
        let mut open: Vec<(u32, BlockId)> = Vec::new();
        for (tree, site) in subtrees {
            self.close(&mut open, tree.start);
            self.outer.extend(open.last().map(|&(_, outer)| (site, outer)));
            self.nearest.push((tree.start, Some(site)));
            open.push((tree.end, site));
        }
        self.close(&mut open, u32::MAX);
    }

    /// Leaves the open subtrees that end by `position`.
    fn close(&mut self, open: &mut Vec<(u32, BlockId)>, position: u32) {
        while let Some((end, _)) = open.pop_if(|(end, _)| *end <= position) {
            self.nearest.push((end, open.last().map(|&(_, outer)| outer)));
        }
    }

    fn nearest_to(&self, position: u32) -> Option<BlockId> {
        self.nearest[..self.nearest.partition_point(|&(from, _)| from <= position)].last()?.1
    }
}
