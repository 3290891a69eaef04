//! Which write each read sees, and where each variable is live.
//!
//! Variables are traced one at a time. A walk backwards from the reads finds the blocks in which
//! the variable is live. A pass forwards over those blocks then gives each its def on entry, with a
//! merge where different defs meet. The result is SSA form that leaves the ops as they are, at a
//! cost in proportion to the live ranges.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::Skipped;
use super::body::{Body, Def, Op, Operand, Value, Var};
use crate::flow::Flow;
use crate::{File, Opcode};

/// How many blocks, on average for each op, the variables may be live in.
const WORK_PER_OP: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Site {
    Undefined,
    Op {
        at: usize,
        lane: usize,
    },
    /// Defs that meet at the start of the block that begins with this op.
    Merge {
        at: usize,
        inputs: SmallVec<[Def; 2]>,
    },
}

/// Where a variable holds one def. Op `n` reads at point `2n` and writes at `2n + 1`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Segment {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) def: Def,
}

/// A list for each variable, all in one allocation.
struct Lists<T> {
    items: Vec<T>,
    starts: Vec<usize>,
}

impl<T: Copy + Default> Lists<T> {
    fn new(var_count: usize, entries: &[(Var, T)]) -> Self {
        let mut starts = vec![0; var_count + 1];
        entries.iter().for_each(|(var, _)| starts[var.index()] += 1);
        (1..=var_count).for_each(|n| starts[n] += starts[n - 1]);
        let mut items = vec![T::default(); entries.len()];
        for &(var, item) in entries.iter().rev() {
            starts[var.index()] -= 1;
            items[starts[var.index()]] = item;
        }
        Self { items, starts }
    }

    /// A variable that was made later has an empty list.
    fn get(&self, var: Var) -> &[T] {
        self.starts
            .get(var.index()..var.index() + 2)
            .map_or(&[], |bounds| &self.items[bounds[0]..bounds[1]])
    }
}

pub(super) struct Dataflow {
    pub(super) flow: Flow,
    pub(super) sites: PrimaryMap<Def, Site>,
    /// The ops that write each variable and cell, in order.
    writes: Lists<u32>,
    segments: Lists<Segment>,
}

/// A lane that names a variable: of a source, or else of the destination.
#[derive(Clone, Copy, Default)]
struct Access {
    at: u32,
    src: Option<u8>,
    lane: u8,
}

impl Dataflow {
    /// Analyses the body, and notes in each of its lanes the def that it reads or makes.
    pub(super) fn of(body: &mut Body) -> Result<Self, Skipped> {
        let flow = Flow::new(&body.ops.iter().map(|op| op.opcode).collect::<Vec<_>>());
        if !flow.unmatched.is_empty() || flow.too_deep.is_some() {
            return Err(Skipped::Malformed);
        }
        let accesses = list_accesses(body);
        let mut tracer = Tracer {
            states: vec![State::default(); flow.blocks.len()],
            live_in: Vec::new(),
            segments: Vec::new(),
            all_segments: Vec::new(),
            result: Self {
                flow,
                sites: [Site::Undefined].into_iter().collect(),
                writes: list_writes(body),
                segments: Lists::new(0, &[]),
            },
        };
        let mut budget = WORK_PER_OP * body.ops.len();
        for var in body.groups.vars().skip(body.cell_count) {
            tracer.trace(var, accesses.get(var), &mut body.ops);
            budget = budget.checked_sub(tracer.live_in.len()).ok_or(Skipped::TooEntangled)?;
        }
        tracer.result.segments = Lists::new(body.groups.var_count(), &tracer.all_segments);
        Ok(tracer.result)
    }

    /// Catches up with a body in which defs have moved to other variables, and nothing else changed.
    pub(super) fn follow_renaming(&mut self, body: &Body, var_of: impl Fn(Def) -> Option<Var>) {
        let segments =
            self.segments.items.iter().filter_map(|&segment| Some((var_of(segment.def)?, segment)));
        self.segments = Lists::new(body.groups.var_count(), &segments.collect::<Vec<_>>());
        self.writes = list_writes(body);
    }

    /// The op and the lane that made a value.
    pub(super) fn writer(&self, value: Value) -> Option<(usize, usize)> {
        match self.sites[value.def()?] {
            Site::Op { at, lane } => Some((at, lane)),
            _ => None,
        }
    }

    /// Where a variable is live, in order.
    pub(super) fn segments(&self, var: Var) -> &[Segment] {
        self.segments.get(var)
    }

    /// Whether a variable is live just before an op.
    pub(super) fn is_live_before(&self, var: Var, at: usize) -> bool {
        let segments = self.segments(var);
        let next = segments.partition_point(|segment| segment.end <= 2 * at);
        segments.get(next).is_some_and(|segment| segment.start <= 2 * at)
    }

    pub(super) fn write_count(&self, var: Var) -> usize {
        self.writes.get(var).len()
    }

    pub(super) fn is_written_in(&self, var: Var, ops: Range<usize>) -> bool {
        let writes = self.writes.get(var);
        let next = writes.partition_point(|&at| (at as usize) < ops.start);
        writes.get(next).is_some_and(|&at| (at as usize) < ops.end)
    }

    /// The ops that can run from `from` until `to`, which it dominates.
    pub(super) fn between(&self, from: usize, to: usize) -> Range<usize> {
        let entered = self.flow.loops_around(to).take_while(|&start| start >= from).last();
        from..entered.and_then(|start| self.flow.closer(start)).unwrap_or(to)
    }

    /// Whether an operand of the op `from` would read the same in the op `to`, which it dominates.
    pub(super) fn is_stable(&self, body: &Body, operand: &Operand, from: usize, to: usize) -> bool {
        let ops = self.between(from, to);
        let mut inputs = body.storage(operand).chain(body.addresses(operand));
        // Other invocations can write the outputs of a tessellation control shader.
        !body.is_in_file(operand, File::Out)
            && !inputs.any(|var| self.is_written_in(var, ops.clone()))
    }

    /// Whether that holds for all sources of `op`.
    pub(super) fn has_stable_srcs(&self, body: &Body, op: &Op, from: usize, to: usize) -> bool {
        op.srcs.iter().all(|src| self.is_stable(body, src, from, to))
    }

    /// For each op, who reads its result.
    pub(super) fn readers(&self, body: &Body) -> Vec<Readers> {
        let mut readers = vec![Readers::default(); body.ops.len()];
        for (at, op) in body.ops.iter().enumerate() {
            let values = op.srcs.iter().flat_map(Operand::values);
            for (writer, _) in values.filter_map(|value| self.writer(value)) {
                let entry = &mut readers[writer];
                entry.count += usize::from(entry.count == 0 || entry.last != at);
                entry.last = at;
                entry.computes |= op.opcode != Opcode::MOV;
            }
        }
        for site in self.sites.values() {
            let Site::Merge { inputs, .. } = site else { continue };
            for &input in inputs {
                if let Site::Op { at, .. } = self.sites[input] {
                    readers[at].merges = true;
                }
            }
        }
        readers
    }
}

/// Who reads the result of one op.
#[derive(Clone, Copy, Default)]
pub(super) struct Readers {
    /// How many ops read it directly.
    pub(super) count: usize,
    last: usize,
    /// Whether one of them is no `MOV`.
    pub(super) computes: bool,
    /// Whether it also reaches a merge.
    pub(super) merges: bool,
}

impl Readers {
    pub(super) fn is_sole(self) -> bool {
        self.count == 1 && !self.merges
    }
}

fn list_writes(body: &Body) -> Lists<u32> {
    let mut writes = Vec::with_capacity(body.ops.len() * 3);
    for (at, op) in (0..).zip(&body.ops) {
        body.storage(&op.dst).for_each(|var| writes.push((var, at)));
    }
    Lists::new(body.groups.var_count(), &writes)
}

fn list_accesses(body: &Body) -> Lists<Access> {
    let mut accesses = Vec::with_capacity(body.ops.len() * 8);
    for (at, op) in (0..).zip(&body.ops) {
        let srcs = (0..).map(Some).zip(&op.srcs);
        for (src, operand) in srcs.chain([(None, &op.dst)]) {
            for (lane, value) in (0..).zip(&operand.lanes) {
                if let Some(Value::Temp(var, _)) = *value {
                    accesses.push((var, Access { at, src, lane }));
                }
            }
        }
    }
    Lists::new(body.groups.var_count(), &accesses)
}

/// What is known of the variable being traced in one block.
#[derive(Clone, Copy, Default)]
struct State {
    /// The variable that the other fields are about.
    var: Option<Var>,
    entry: Option<Def>,
    last_write: Option<Def>,
    live_out: bool,
}

struct Tracer {
    result: Dataflow,
    states: Vec<State>,
    live_in: Vec<usize>,
    segments: Vec<Segment>,
    all_segments: Vec<(Var, Segment)>,
}

impl Tracer {
    fn state(&mut self, var: Var, block: usize) -> &mut State {
        let state = &mut self.states[block];
        if state.var != Some(var) {
            *state = State { var: Some(var), ..State::default() };
        }
        state
    }

    fn trace(&mut self, var: Var, accesses: &[Access], ops: &mut [Op]) {
        let first_def = self.result.sites.next_key();
        self.live_in.clear();
        for access in accesses {
            let (at, lane) = (access.at as usize, access.lane.into());
            let block = self.result.flow.block_of(at);
            match access.src {
                Some(_) => self.mark_live_in(var, block),
                None => {
                    self.state(var, block).last_write =
                        Some(self.result.sites.push(Site::Op { at, lane }))
                }
            }
        }
        if !self.live_in.is_empty() {
            self.walk_back(var);
            self.find_entry_defs(var);
        }
        self.annotate(var, accesses, ops, first_def);
        self.store_segments(var);
    }

    /// Notes that the block needs the variable on entry, unless it has written it by now.
    fn mark_live_in(&mut self, var: Var, block: usize) {
        let state = self.state(var, block);
        if state.last_write.is_none() && state.entry.is_none() {
            state.entry = Some(Def::UNDEFINED);
            self.live_in.push(block);
        }
    }

    fn walk_back(&mut self, var: Var) {
        let first_write = self.result.writes.get(var).first().map(|&at| at as usize);
        let Some(first_write) = first_write else { return };
        // Before this op the variable cannot have been written.
        let earliest = self.result.flow.loops_around(first_write).last().unwrap_or(first_write);
        let mut next = 0;
        while let Some(&block) = self.live_in.get(next) {
            next += 1;
            for n in 0..self.result.flow.blocks[block].preds.len() {
                let pred = self.result.flow.blocks[block].preds[n];
                if self.result.flow.blocks[pred].end > earliest {
                    self.state(var, pred).live_out = true;
                    self.mark_live_in(var, pred);
                }
            }
        }
    }

    fn exit_def(&self, var: Var, block: usize) -> Def {
        let state = Some(self.states[block]).filter(|state| state.var == Some(var));
        state.and_then(|state| state.last_write.or(state.entry)).unwrap_or(Def::UNDEFINED)
    }

    fn find_entry_defs(&mut self, var: Var) {
        // The walk found the blocks in runs that go backwards, which this sort is quick on.
        self.live_in.sort();
        let mut merges = Vec::new();
        for &block in &self.live_in {
            let blocks = &self.result.flow.blocks;
            let (at, preds) = (blocks[block].start, &blocks[block].preds);
            let loop_end =
                preds.last().filter(|&&pred| pred >= block).map(|&pred| blocks[pred].end);
            let changes = loop_end.is_some_and(|end| self.result.is_written_in(var, at..end));
            let mut incoming =
                preds.iter().filter(|&&pred| pred < block).map(|&pred| self.exit_def(var, pred));
            let mut def = incoming.next().unwrap_or(Def::UNDEFINED);
            if changes || incoming.any(|other| other != def) {
                def = self.result.sites.push(Site::Undefined);
                merges.push((def, block));
            }
            self.states[block].entry = Some(def);
        }
        for (def, block) in merges {
            let block = &self.result.flow.blocks[block];
            let inputs = block.preds.iter().map(|&pred| self.exit_def(var, pred)).collect();
            self.result.sites[def] = Site::Merge { at: block.start, inputs };
        }
    }

    /// Writes the defs into the lanes, and collects the segments.
    fn annotate(&mut self, var: Var, accesses: &[Access], ops: &mut [Op], mut next_def: Def) {
        let flow = &self.result.flow;
        let mut last_write = None;
        for access in accesses {
            let at = access.at as usize;
            let block = flow.block_of(at);
            if access.src.is_none() {
                last_write = Some((block, next_def, 2 * at + 1));
                next_def = Def::new(next_def.index() + 1);
            }
            let state = self.states[block];
            let (def, start) = match last_write {
                Some((written_in, def, start)) if written_in == block => (def, start),
                _ => (state.entry.unwrap_or(Def::UNDEFINED), 2 * flow.blocks[block].start),
            };
            let end = match state.live_out && state.last_write == Some(def) {
                true => 2 * flow.blocks[block].end,
                false => 2 * at + 1 + usize::from(access.src.is_none()),
            };
            match self.segments.last_mut() {
                Some(last) if (last.def, last.start) == (def, start) => last.end = end,
                _ => self.segments.push(Segment { start, end, def }),
            }
            let op = &mut ops[at];
            let operand = access.src.map_or(&mut op.dst, |n| &mut op.srcs[usize::from(n)]);
            operand.lanes[usize::from(access.lane)] = Some(Value::Temp(var, def));
        }
        for &block in &self.live_in {
            if let State { entry: Some(def), last_write: None, live_out: true, .. } =
                self.states[block]
            {
                let (start, end) = (2 * flow.blocks[block].start, 2 * flow.blocks[block].end);
                match self.segments.last_mut() {
                    Some(last) if (last.def, last.end) == (def, start) => last.end = end,
                    _ => self.segments.push(Segment { start, end, def }),
                }
            }
        }
    }

    /// Keeps the collected segments in order, with those of one def that touch made one.
    fn store_segments(&mut self, var: Var) {
        self.segments.sort_by_key(|segment| segment.start);
        for segment in self.segments.drain(..).filter(|segment| segment.def != Def::UNDEFINED) {
            match self.all_segments.last_mut() {
                Some((_, last)) if last.def == segment.def && last.end >= segment.start => {
                    last.end = last.end.max(segment.end);
                }
                _ => self.all_segments.push((var, segment)),
            }
        }
    }
}
