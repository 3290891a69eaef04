//! Splits an op whose operand is gathered from several places, so that each part can read its own.
//!
//! Two moves that build a vector for one `ADD` are three instructions; two `ADD`s are two. In the
//! same way, a `MOV` of a vector that several ops wrote is split so that each of them can take its
//! place. This pass only splits, and `simplify` does the rest.

use itertools::Itertools;
use smallvec::SmallVec;

use super::body::{Body, Op};
use super::dataflow::{Dataflow, Readers};
use super::simplify::can_absorb;
use crate::{Kind, Opcode};

pub(super) fn scatter(body: &mut Body, dataflow: &Dataflow) -> bool {
    let readers = dataflow.readers(body);
    let scatterer = Scatterer { body, dataflow, readers: &readers };
    let mut ops = Vec::with_capacity(body.ops.len());
    for (at, op) in body.ops.iter().enumerate() {
        match scatterer.parts(at, op) {
            Some(parts) => ops.extend(parts),
            None => ops.push(op.clone()),
        }
    }
    std::mem::replace(&mut body.ops, ops).len() != body.ops.len()
}

struct Scatterer<'a> {
    body: &'a Body,
    dataflow: &'a Dataflow,
    readers: &'a [Readers],
}

impl Scatterer<'_> {
    fn parts(&self, at: usize, op: &Op) -> Option<Vec<Op>> {
        if op.kind() != Kind::PerChannel || op.dst.width() < 2 {
            return None;
        }
        // For each lane, the op behind each of its sources that a split would save.
        let saved: [SmallVec<[Option<usize>; 3]>; 4] = std::array::from_fn(|lane| {
            (0..op.srcs.len()).map(|n| self.saved_op(at, op, n, lane)).collect()
        });
        let classes = op.dst.used().map(|(lane, _)| &saved[lane]).sorted().dedup().collect_vec();
        let savings = classes.iter().copied().flatten().flatten().sorted().dedup().count();
        if classes.len() < 2 || savings < classes.len() {
            return None;
        }
        let parts =
            classes.iter().map(|&class| op.narrowed(|lane| saved[lane] == *class)).collect_vec();
        let feeds = |[first, second]: [&Op; 2]| self.body.feeds(first, second);
        (!parts.iter().array_combinations().any(feeds)).then_some(parts)
    }

    fn saved_op(&self, at: usize, op: &Op, n: usize, lane: usize) -> Option<usize> {
        let src = &op.srcs[n];
        let (from, written) = self.dataflow.writer(src.lanes[lane]?)?;
        let (writer, readers) = (&self.body.ops[from], self.readers[from]);
        let picks = std::array::from_fn(|n| (n == lane).then_some(written));
        let folds =
            writer.opcode == Opcode::MOV && !writer.saturate && op.accepts(n, &writer.srcs[0]);
        let takes_over = || {
            op.opcode == Opcode::MOV
                && src.is_plain()
                && writer.opcode.is_pure()
                && self.dataflow.flow.block_of(from) == self.dataflow.flow.block_of(at)
                && can_absorb(self.body, &op.narrowed(|n| n == lane), writer, readers, picks)
        };
        let is_saved = readers.is_sole() && (folds || takes_over());
        (is_saved && self.dataflow.has_stable_srcs(self.body, writer, from, at)).then_some(from)
    }
}
