//! `nir_opt_dead_write_vars`: removes writes that are overwritten before anything can read them.
//!
//! Each block is walked backwards, noting when each component of each path is next written. A store
//! or copy is dead if every component that it writes has such a time, and the [`Timeline`] has no
//! read until then. Barriers, calls and emitted vertices read all but local variables.

use rustc_hash::FxHashMap;

use super::path::{self, Access, Path};
use super::timeline::{Effect, RecentCopies, Time, Timeline};
use crate::{Action, Pass};
use nir_ir::{BlockId, Body, ComponentMask, InstrId, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_dead_write_vars",
    summary: "Removes stores and copies that their block overwrites before any read.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(opt_dead_write_vars(shader))),
};

pub fn opt_dead_write_vars(shader: &mut Shader) -> bool {
    shader.transform_with_variables(|body, variables| {
        let Some(mut timeline) = Timeline::new(body, variables) else { return false };
        let dead: Vec<InstrId> =
            body.blocks().flat_map(|block| dead_writes(body, &mut timeline, block)).collect();
        dead.iter().for_each(|&write| path::remove_access(body, write));
        !dead.is_empty()
    })
}

fn dead_writes(body: &Body, timeline: &mut Timeline, block: BlockId) -> Vec<InstrId> {
    let mut next_store: FxHashMap<(Path, u8), Time> = FxHashMap::default();
    let mut next_copies = RecentCopies::default();
    let mut dead = Vec::new();
    for instr in body.instrs_in_reverse(block) {
        let Some(access) = Access::of(body, instr) else { continue };
        let Some(to) = access.written() else { continue };
        let Some(path) = timeline.path(body, instr, to) else { continue };
        let now = timeline.time(instr);
        let mask = body[instr].as_intrinsic().and_then(|store| store.write_mask()).or_else(|| {
            Some(ComponentMask::first(path::deref_type(body, to)?.shape()?.num_components))
        });
        let by_copy = next_copies.covering(&path).map(|&(_, time)| time);
        let by_stores = mask.and_then(|mask| {
            mask.iter().try_fold(now, |last, component| {
                Some(last.max(*next_store.get(&(path.clone(), component))?))
            })
        });
        let overwritten = by_copy.into_iter().chain(by_stores).min();
        // A copy reads before it writes, so its own time counts.
        if overwritten.is_some_and(|time| !timeline.happens(Effect::Read, &path, now, time + 1)) {
            dead.push(instr);
        } else if let Access::Copy { .. } = access {
            next_copies.add(path, now);
        } else if let Some(mask) = mask {
            next_store.extend(mask.iter().map(|component| ((path.clone(), component), now)));
        }
    }
    dead
}
