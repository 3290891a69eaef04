//! Lines of two dumps that stand for each other, and the edits that are made to both.

use itertools::Itertools;
use nir_ir::{Body, CfEvent, DefId, Shader};
use nir_text::print::{BodyItem, Item};

use super::edit::{Change, Edit, input_offset};
use super::search::Move;
use super::trail::Runs;
use crate::diff::align::Alignment;
use crate::diff::outline::{Entry, outline};

/// Two lines of code, each with the index of its function.
type Twins = [(usize, BodyItem); 2];

/// The lines that `diff` pairs.
fn twins(shaders: [&Shader; 2]) -> Vec<Twins> {
    twins_if(shaders, |_, _, _| true)
}

fn twins_if(shaders: [&Shader; 2], test: fn(&Alignment, &Entry, &Entry) -> bool) -> Vec<Twins> {
    let [old, new] = shaders.map(outline);
    let alignment = Alignment::new(&old, &new);
    let pairs =
        old.iter().zip(&alignment.counterparts).filter_map(|(from, &to)| Some((from, &new[to?])));
    let pairs = pairs.filter(|(from, to)| test(&alignment, from, to));
    let twins = pairs.filter_map(|(from, to)| match (from.line.item, to.line.item) {
        (Item::Body(first, from), Item::Body(second, to)) => Some([(first, from), (second, to)]),
        _ => None,
    });
    twins.collect()
}

/// Those that are instructions of the entry points.
fn entry_instrs(shaders: [&Shader; 2], twins: Vec<Twins>) -> impl Iterator<Item = [DefId; 2]> {
    let entries = shaders.map(Shader::entry_index);
    twins.into_iter().filter_map(move |[(old, from), (new, to)]| match (from, to) {
        (BodyItem::Instr(from), BodyItem::Instr(to)) => {
            Some([from, to]).filter(|_| [Some(old), Some(new)] == entries)
        }
        _ => None,
    })
}

/// The same change to each two such lines, last first.
pub(super) fn aligned(
    shaders: [&Shader; 2],
    changes: impl Fn(&Body, BodyItem) -> Vec<Change> + Copy,
) -> Vec<Move> {
    let edits = |side: usize, (function, item): (usize, BodyItem)| {
        let changes =
            shaders[side].functions[function].body.iter().flat_map(move |body| changes(body, item));
        changes.map(move |change| (side, Edit::Code(function, change)))
    };
    let twins = twins(shaders).into_iter().rev();
    twins
        .flat_map(|[old, new]| edits(0, old).zip(edits(1, new)))
        .map(|(old, new)| vec![old, new])
        .collect()
}

/// The instructions of the entry points that the pass has left as they were, but for constants. Lines
/// that `diff` only shows side by side need not be counterparts.
pub(super) fn kept_instrs(shaders: [&Shader; 2]) -> Vec<[DefId; 2]> {
    let is_computed = |twins: &[DefId; 2]| {
        shaders[0].entry().is_some_and(|body| body[twins[0]].as_const().is_none())
    };
    entry_instrs(shaders, twins_if(shaders, Alignment::is_kept)).filter(is_computed).collect()
}

/// The lines of the entry points that have one opcode, and other values in these runs.
pub(super) fn wrong_twins(shaders: [&Shader; 2], runs: &Runs) -> Vec<[DefId; 2]> {
    let wrong = entry_instrs(shaders, twins(shaders)).filter(|twins| {
        let [old, new] = [0, 1].map(|side| runs.trails[side].key(twins[side]));
        let [from, to] = [0, 1].map(|side| runs.bodies[side][twins[side]].opcode_name());
        from == to && old != new && !old.is_empty() && !new.is_empty()
    });
    wrong.collect()
}

/// A pass may have swapped an `if`'s sides or rewritten its condition, so `if`s are paired by their
/// place too, and every two sides are tried.
pub(super) fn branches(shaders: [&Shader; 2]) -> Vec<Move> {
    let by_text = twins(shaders).into_iter().filter_map(|twins| match twins {
        [(old, BodyItem::Cf(CfEvent::If(from))), (new, BodyItem::Cf(CfEvent::If(to)))] => {
            Some([(old, from), (new, to)])
        }
        _ => None,
    });
    let [old, new] = shaders.map(|shader| {
        let ifs = shader.entry_index().zip(shader.entry()).into_iter();
        ifs.flat_map(|(index, body)| body.ifs().map(move |id| (index, id))).collect_vec()
    });
    let by_place = old.iter().zip(&new).map(|(&a, &b)| [a, b]).filter(|_| old.len() == new.len());
    let pairs = by_text.chain(by_place).unique().collect_vec();
    let sides = [[false, false], [true, true], [false, true], [true, false]];
    let moves =
        sides.into_iter().cartesian_product(pairs.into_iter().rev()).map(|(sides, pair)| {
            let edit =
                |side: usize| Edit::Code(pair[side].0, Change::Decide(pair[side].1, sides[side]));
            vec![(0, edit(0)), (1, edit(1))]
        });
    moves.collect()
}

pub(super) fn in_entries(shaders: &[Shader], changes: [Change; 2]) -> Option<Move> {
    let edit = |(side, change): (usize, Change)| {
        Some((side, Edit::Code(shaders[side].entry_index()?, change)))
    };
    changes.into_iter().enumerate().map(edit).collect()
}

/// For each new input that both read: zero in its place, and then the first other one of its shape.
pub(super) fn fewer_inputs(shaders: &[Shader]) -> Vec<Move> {
    let inputs = shaders.iter().enumerate().flat_map(|(side, shader)| {
        let (index, body) = shader.entry_index().zip(shader.entry()).unzip();
        let loads = body.into_iter().flat_map(|body| body.instrs().map(move |id| (body, id)));
        loads.filter_map(move |(body, id)| {
            Some((input_offset(&body[id])?, (side, index?, id, body.shape(id))))
        })
    });
    let inputs = inputs
        .into_group_map()
        .into_iter()
        .filter(|(_, loads)| !loads.iter().map(|own| own.0).all_equal())
        .sorted_by_key(|own| own.0)
        .collect_vec();
    let zeros = inputs.iter().map(|(_, loads)| {
        let edit = |&(side, index, id, _)| (side, Edit::Code(index, Change::Drop(id)));
        loads.iter().map(edit).collect()
    });
    let merges = inputs.iter().filter_map(|(offset, loads)| {
        let (first, _) = inputs.iter().find(|own| own.0 < *offset && own.1[0].3 == loads[0].3)?;
        let edit = |&(side, index, id, _)| (side, Edit::Code(index, Change::Input(id, *first)));
        Some(loads.iter().map(edit).collect())
    });
    zeros.chain(merges).collect()
}
