//! Dominance, by the algorithm of Lengauer and Tarjan with path compression.
//!
//! Numbering the tree in preorder makes each subtree an interval, so `dominates` is two
//! comparisons. As in Mesa, every block dominates a block that cannot be reached.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use nir_ir::{BlockId, Cfg};

#[derive(Clone, Debug, Default)]
struct Node {
    idom: PackedOption<BlockId>,
    children: SmallVec<[BlockId; 3]>,
    /// Its subtree's place in the preorder; empty if the block cannot be reached.
    subtree: Range<u32>,
}

/// The dominator tree. It holds as long as its [`Cfg`] does.
#[derive(Clone, Debug)]
pub struct Dominance {
    nodes: SecondaryMap<BlockId, Node>,
}

/// For each block, the blocks at which its dominance ends, in program order.
pub type Frontiers = SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>;

impl Dominance {
    pub fn new(cfg: &Cfg) -> Self {
        let mut nodes = SecondaryMap::<BlockId, Node>::new();
        let search = Search::new(cfg);
        for (&block, idom) in search.blocks.iter().zip(search.idoms(cfg)).skip(1) {
            nodes[block].idom = search.blocks[idom].into();
        }
        for &block in cfg.blocks() {
            if let Some(idom) = nodes[block].idom.expand() {
                nodes[idom].children.push(block);
            }
        }

        let (mut preorder, mut stack) = (Vec::new(), vec![cfg.blocks()[0]]);
        while let Some(block) = stack.pop() {
            preorder.push(block);
            stack.extend(nodes[block].children.iter().rev());
        }
        for (start, &block) in (0..preorder.len() as u32).zip(&preorder).rev() {
            let last_child = nodes[block].children.last();
            let end = last_child.map_or(start + 1, |&child| nodes[child].subtree.end);
            nodes[block].subtree = start..end;
        }
        Self { nodes }
    }

    pub(crate) fn is_reachable(&self, block: BlockId) -> bool {
        !self.nodes[block].subtree.is_empty()
    }

    /// Whether every path to `block` passes through `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        !self.is_reachable(block)
            || self.nodes[dominator].subtree.contains(&self.nodes[block].subtree.start)
    }

    /// The immediate dominator; `None` for the start block and for unreachable ones.
    pub fn idom(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].idom.expand()
    }

    /// The positions in preorder of all that `block` dominates, itself first.
    pub fn subtree(&self, block: BlockId) -> Option<Range<u32>> {
        self.is_reachable(block).then(|| self.nodes[block].subtree.clone())
    }

    /// Takes time in the size of the result.
    pub fn frontiers(&self, cfg: &Cfg) -> Frontiers {
        let mut frontiers = Frontiers::new();
        for &join in cfg.blocks() {
            for &pred in cfg.preds(join).iter().filter(|&&pred| self.is_reachable(pred)) {
                for block in std::iter::successors(Some(pred), |&block| self.idom(block)) {
                    if Some(block) == self.idom(join) || frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        frontiers
    }
}

/// A depth-first search. A vertex is a block's position in it.
struct Search {
    blocks: Vec<BlockId>,
    parents: Vec<usize>,
    vertices: SecondaryMap<BlockId, Option<usize>>,
}

impl Search {
    fn new(cfg: &Cfg) -> Self {
        let mut search =
            Self { blocks: Vec::new(), parents: Vec::new(), vertices: SecondaryMap::new() };
        let mut stack = vec![(cfg.blocks()[0], 0)];
        while let Some((block, parent)) = stack.pop() {
            if search.vertices[block].is_none() {
                let vertex = search.blocks.len();
                search.vertices[block] = Some(vertex);
                search.blocks.push(block);
                search.parents.push(parent);
                stack.extend(cfg.succs(block).iter().map(|&succ| (succ, vertex)));
            }
        }
        search
    }

    fn idoms(&self, cfg: &Cfg) -> Vec<usize> {
        let count = self.blocks.len();
        let mut forest = Forest {
            ancestors: self.parents.clone(),
            semis: (0..count).collect(),
            labels: (0..count).collect(),
            path: Vec::new(),
        };
        let mut buckets = vec![SmallVec::<[usize; 2]>::new(); count];
        let mut idoms = vec![0; count];
        for vertex in (1..count).rev() {
            for waiting in std::mem::take(&mut buckets[vertex]) {
                let least = forest.least_semi_above(waiting, vertex);
                idoms[waiting] = if forest.semis[least] < vertex { least } else { vertex };
            }
            let preds = cfg.preds(self.blocks[vertex]).iter();
            for pred in preds.filter_map(|&pred| self.vertices[pred]) {
                let least = forest.least_semi_above(pred, vertex);
                forest.semis[vertex] = forest.semis[vertex].min(forest.semis[least]);
            }
            buckets[forest.semis[vertex]].push(vertex);
        }
        for vertex in 1..count {
            if idoms[vertex] != forest.semis[vertex] {
                idoms[vertex] = idoms[idoms[vertex]];
            }
        }
        idoms
    }
}

/// The search tree's edges out of the vertices that are done: those after the current one.
struct Forest {
    ancestors: Vec<usize>,
    semis: Vec<usize>,
    labels: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The vertex with the least semidominator between `vertex` and its root.
    fn least_semi_above(&mut self, vertex: usize, current: usize) -> usize {
        let mut top = vertex;
        while self.ancestors[top] > current {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below];
            if self.semis[self.labels[above]] < self.semis[self.labels[below]] {
                self.labels[below] = self.labels[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.labels[vertex]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nir_ir::{Body, Builder, Cursor, Jump, Origin};

    fn random_graph(rng: &mut fastrand::Rng) -> Body {
        let mut body = Body::new();
        let mut blocks = vec![body.start_block()];
        for index in 0..rng.usize(1..14) {
            blocks.push(body.append_block(blocks[index]));
        }
        for &block in &blocks {
            let [then, otherwise] = [(); 2].map(|()| blocks[rng.usize(1..blocks.len())]);
            let jump = [Jump::Return, Jump::Goto(then), Jump::GotoIf { then, otherwise }]
                [rng.usize(..5).min(2)];
            Builder::new(&mut body, Cursor::BlockEnd(block), Origin::NONE).jump(jump);
        }
        body
    }

    fn reachable_without(cfg: &Cfg, removed: Option<BlockId>) -> Vec<BlockId> {
        let (mut seen, mut pending) = (Vec::new(), vec![cfg.blocks()[0]]);
        while let Some(block) = pending.pop() {
            if Some(block) != removed && !seen.contains(&block) {
                seen.push(block);
                pending.extend(cfg.succs(block));
            }
        }
        seen
    }

    #[test]
    fn tree_and_frontiers_follow_the_definition() {
        for seed in 0..400 {
            let cfg = Cfg::new(&random_graph(&mut fastrand::Rng::with_seed(seed)));
            let tree = Dominance::new(&cfg);
            let (frontiers, reachable) = (tree.frontiers(&cfg), reachable_without(&cfg, None));
            for &a in &reachable {
                let survivors = reachable_without(&cfg, Some(a));
                for &b in cfg.blocks() {
                    assert_eq!(tree.dominates(a, b), !survivors.contains(&b), "seed {seed}");
                    let is_dominated =
                        |pred: &BlockId| reachable.contains(pred) && !survivors.contains(pred);
                    let ends_here =
                        cfg.preds(b).iter().any(is_dominated) && (a == b || survivors.contains(&b));
                    assert_eq!(frontiers[a].contains(&b), ends_here, "seed {seed}");
                }
            }
        }
    }
}
