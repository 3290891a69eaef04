//! Unrolling loops whose trip count has a known, small bound.
//!
//! The terminators cut a loop's body into pieces. Copies of the pieces are laid in front of the loop,
//! trip after trip, with the header's phis standing for the values of the trip before. A terminator
//! with an exact trip count needs no test: the copy goes on through the branch that it will take. Any other
//! stays an `if`, and all that follows is nested in its other branch; phis after those `if`s merge the
//! values that leave the loop. A loop around one that was just unrolled waits for the next run, when
//! its size is known again.

use rustc_hash::FxHashSet;

use super::branches::{phi_src, resolve_phis};
use super::effects::{is_structured, require_known_edges};
use crate::{Action, Param, ParamKind, Pass};
use nir_analysis::loops::{LoopInfo, Terminator, analyze};
use nir_ir::{BlockId, Body, Builder, CfList, Cfg, CloneMap, Cursor, DefId, IfId, Jump, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_loop_unroll",
    summary: "Replaces a loop with a small, known trip count by copies of its body.",
    params: &[
        Param {
            name: "max_unroll_iterations",
            summary: "The most trips. The copies may hold 26 instructions for each, unless the loop steps through a whole array.",
            kind: ParamKind::Number(1024),
            default: "32",
        },
        Param::off(
            "force_indirect_unrolling",
            "Unroll a loop of any size if an induction variable indexes an array.",
        ),
    ],
    action: Action::Shader(|shader, context| {
        require_known_edges(shader, PASS.name)?;
        let max_iterations = context.number("max_unroll_iterations") as u32;
        let force_indirect = context.flag("force_indirect_unrolling");
        Ok(loop_unroll(shader, max_iterations, force_indirect))
    }),
};

const INSTRUCTIONS_PER_ITERATION: u64 = 26;

/// No loop grows past this many instructions, even when forced.
const MOST_INSTRUCTIONS: u64 = 1 << 14;

pub fn loop_unroll(shader: &mut Shader, max_iterations: u32, force_indirect: bool) -> bool {
    shader.transform(|body| {
        let mut loops = analyze(body);
        loops.retain(|info| is_worthwhile(body, info, max_iterations, force_indirect));
        if loops.is_empty() || !is_structured(body) {
            return false;
        }
        // Inner loops come first, so one that starts before the last that was kept holds it.
        let cfg = Cfg::new(body);
        let start = |info: &LoopInfo| cfg.number(body[info.id].header());
        loops.dedup_by(|later, kept| start(later) < start(kept));
        loops.iter().fold(false, |progress, info| unroll(body, info).is_some() | progress)
    })
}

fn is_worthwhile(body: &Body, info: &LoopInfo, max_iterations: u32, force_indirect: bool) -> bool {
    let Some(trips) = info.max_trip_count else { return false };
    let (hint, most_trips) = (body[info.id].hint.as_deref(), u64::from(max_iterations));
    let is_forced = hint == Some("unroll")
        || indexed_lengths(body, info).any(|length| force_indirect || length == trips);
    let budget =
        if is_forced { MOST_INSTRUCTIONS } else { most_trips * INSTRUCTIONS_PER_ITERATION };
    let open_exits = info.terminators.iter().filter(|own| !own.is_exact()).count();
    hint != Some("don't unroll")
        && trips <= most_trips
        && trips * info.num_instructions as u64 <= budget
        && (open_exits <= 1 || trips == 0 && open_exits <= max_iterations as usize)
        && body.jump(body[info.id].before()).is_none()
}

/// The lengths of the arrays that the induction variables index.
fn indexed_lengths(body: &Body, info: &LoopInfo) -> impl Iterator<Item = u64> {
    let defs = info.induction_variables.iter().flat_map(|own| [own.phi.def, own.update.def]);
    let users = defs.flat_map(|def| body.uses(def)).filter_map(|at| at.instr());
    users.filter_map(|user| Some(body[body.deref_parent(user)?].as_deref()?.ty.indexed()?.1.into()))
}

/// The branch that breaks, and the other one.
fn branches(body: &Body, terminator: &Terminator) -> (CfList, CfList) {
    let (then, otherwise) = (body[terminator.id].then_list(), body[terminator.id].else_list());
    if terminator.breaks_in_then { (then, otherwise) } else { (otherwise, then) }
}

/// The values that are used after the loop: its own, and the phis at its exit.
fn results(body: &Body, info: &LoopInfo) -> Vec<DefId> {
    let blocks = || body.blocks_in(body[info.id].list());
    let inside: FxHashSet<BlockId> = blocks().collect();
    let escapes = |&def: &DefId| {
        body.uses(def).iter().filter_map(|&at| body.use_block(at)).any(|at| !inside.contains(&at))
    };
    let own = blocks().flat_map(|block| body.instrs_in(block)).filter(escapes);
    own.chain(body.phis(body[info.id].after())).collect()
}

fn unroll(body: &mut Body, info: &LoopInfo) -> Option<()> {
    let (list, before, after) =
        (body[info.id].list(), body[info.id].before(), body[info.id].after());
    for terminator in &info.terminators {
        resolve_phis(body, body[terminator.id].after(), branches(body, terminator).1.last);
    }
    let results = results(body, info);
    // A phi cannot merge derefs.
    if !info.exact_trip_count_known && results.iter().any(|&def| body[def].as_deref().is_some()) {
        return None;
    }
    let header_phis: Vec<_> = body.phis(list.first).collect();
    let carried = |pred| -> Vec<_> {
        header_phis.iter().filter_map(|&phi| Some((phi, phi_src(body, phi, pred)?))).collect()
    };
    let (entry, back_edge) = (carried(before), carried(list.last));
    let exit_values = |block| {
        let is_exit_phi = |def| body.block_of(def) == Some(after);
        let value = |&def: &DefId| {
            is_exit_phi(def).then(|| phi_src(body, def, block)).flatten().unwrap_or(def)
        };
        results.iter().map(value).collect::<Vec<_>>()
    };
    let breaks = info.terminators.iter().map(|own| branches(body, own).0.last).chain([list.last]);
    let exits: Vec<_> = breaks.map(|block| (block, exit_values(block))).collect();

    for &(block, _) in &exits {
        if body.jump(block) == Some(Jump::Break) {
            body.remove(body[block].last_instr()?);
        }
    }
    for phi in body.phis(after).chain(header_phis).collect::<Vec<_>>() {
        body.remove(phi);
    }
    let map = CloneMap { defs: entry.into_iter().collect(), ..CloneMap::default() };
    let mut copier = Copier { body, map, end: before, open: Vec::new() };
    let values = loop_copies(&mut copier, info, &exits, &back_edge);
    let values = copier.close_ifs(values);
    body.delete_between(body[info.id].before(), after);
    results.into_iter().zip(values).for_each(|(old, new)| body.replace_uses(old, new));
    Some(())
}

/// Copies trip after trip, and returns the results at the last exit. `exits` has them for each
/// terminator, then for the loop's end.
fn loop_copies(
    copier: &mut Copier,
    info: &LoopInfo,
    exits: &[(BlockId, Vec<DefId>)],
    back_edge: &[(DefId, DefId)],
) -> Vec<DefId> {
    let list = copier.body[info.id].list();
    for trip in 0.. {
        let mut first = list.first;
        for (terminator, (_, results)) in info.terminators.iter().zip(exits) {
            copier.copy(CfList { first, last: copier.body[terminator.id].before() });
            let (breaking, other) = branches(copier.body, terminator);
            match terminator.trip_count {
                Some(count) if count == trip => return copier.leave(breaking, results),
                _ if terminator.is_exact() => {}
                _ => copier.open_if(terminator, results),
            }
            copier.copy(other);
            first = copier.body[terminator.id].after();
        }
        copier.copy(CfList { first, last: list.last });
        if Some(trip) == info.max_trip_count {
            break;
        }
        let next: Vec<_> = back_edge.iter().map(|&(phi, def)| (phi, copier.map.def(def))).collect();
        copier.map.defs.extend(next);
    }
    copier.current(&exits[info.terminators.len()].1)
}

struct Copier<'a> {
    body: &'a mut Body,
    map: CloneMap,
    /// The block that the next copy is appended to.
    end: BlockId,
    /// The `if`s that the copies are nested in, each with the end of its leaving branch and the
    /// results there.
    open: Vec<(IfId, BlockId, Vec<DefId>)>,
}

impl Copier<'_> {
    fn copy(&mut self, list: CfList) {
        let copy = self.body.clone_list(list, &mut self.map);
        self.end = self.body.reinsert(copy, Cursor::BlockEnd(self.end));
    }

    fn current(&self, defs: &[DefId]) -> Vec<DefId> {
        defs.iter().map(|&def| self.map.def(def)).collect()
    }

    fn leave(&mut self, breaking: CfList, results: &[DefId]) -> Vec<DefId> {
        self.copy(breaking);
        self.current(results)
    }

    fn open_if(&mut self, terminator: &Terminator, results: &[DefId]) {
        let original = &self.body[terminator.id];
        let (condition, origin) = (self.map.def(original.condition()), original.origin);
        let id = self.body.insert_if(Cursor::BlockEnd(self.end), condition, origin);
        let (breaking, other) = branches(self.body, &Terminator { id, ..*terminator });
        self.end = breaking.last;
        let results = self.leave(branches(self.body, terminator).0, results);
        self.open.push((id, self.end, results));
        self.end = other.last;
    }

    /// Merges the results at every exit.
    fn close_ifs(mut self, mut results: Vec<DefId>) -> Vec<DefId> {
        for (id, left_from, early_results) in self.open.into_iter().rev() {
            let (after, origin) = (self.body[id].after(), self.body[id].origin);
            let mut builder = Builder::new(self.body, Cursor::BlockEnd(after), origin);
            for (late, early) in results.iter_mut().zip(early_results) {
                let shape = builder.body.shape(early);
                *late = builder.phi(shape, [(left_from, early), (self.end, *late)]);
            }
            self.end = after;
        }
        results
    }
}
