//! What is known of a block, an `if` or a loop.

use super::NirView;
use crate::{Markdown, counted};
use nir_analysis::Names;
use nir_analysis::divergence::Level;
use nir_analysis::loops::LoopInfo;
use nir_ir::{BlockId, IfId, LoopId, Release};

/// `meanings` are for a uniform and for a divergent construct.
fn verdict(level: Level, meanings: [&str; 2]) -> Markdown {
    let mut text = Markdown::new();
    match level {
        Level::Uniform => text.bold("Uniform").text(". ").text(meanings[0]),
        Level::Divergent => text.bold("Divergent").text(". ").text(meanings[1]),
        Level::Unknown => text.bold("Divergence unknown").text("."),
    };
    text
}

pub(super) fn block(view: &NirView, function: usize, id: BlockId) -> Markdown {
    let level = view.divergence().function(function).block(view.body(function), id);
    let meanings = if *view.divergence().assumption.releases.end() >= Release(26, 1) {
        [
            "The function's lanes run this block together.",
            "Some of the function's lanes can miss this block.",
        ]
    } else {
        [
            "The lanes of the innermost loop, or else of the function, run this block together.",
            "Some lanes of the innermost loop, or else of the function, can miss this block.",
        ]
    };
    verdict(level, meanings)
}

pub(super) fn branch(view: &NirView, function: usize, id: IfId) -> Markdown {
    let level = view.divergence().function(function).branch(view.body(function), id);
    verdict(level, ["All lanes take the same branch.", "Lanes can take different branches."])
}

pub(super) fn repetition(view: &NirView, function: usize, id: LoopId) -> Markdown {
    let level = view.divergence().function(function).loop_exit(view.body(function), id);
    let meanings =
        ["All lanes leave the loop together.", "Lanes can leave the loop at different times."];
    let mut text = verdict(level, meanings);
    text.section(&trips(view, function, &view.loop_info(function, id)));
    text
}

pub(super) fn trips(view: &NirView, function: usize, info: &LoopInfo) -> Markdown {
    const MOST_ITEMS: usize = 8;
    let (body, names, mut text) = (view.body(function), Names::of(view.shader()), Markdown::new());
    text.bold(info).text(format!(", {}.", counted(info.num_instructions, "instruction")));
    if info.complex_loop {
        text.prose(
            " It has a `continue`, a `return` or a nested `break`, so its trips are not counted.",
        );
    }
    text.paragraph();
    for variable in info.induction_variables.iter().take(MOST_ITEMS) {
        let phi = variable.phi.def;
        text.item()
            .link(names.value(body, phi), body[phi].origin)
            .text(" is an induction variable");
    }
    for terminator in info.terminators.iter().take(MOST_ITEMS) {
        let branch = &body[terminator.id];
        text.item().link(format!("if {}", names.value(body, branch.condition())), branch.origin);
        match terminator.trip_count {
            Some(count) => {
                let bound = if terminator.may_break_sooner { "at most " } else { "" };
                let trips = counted(count as usize, "trip");
                text.text(format!(" ends the loop after {bound}{trips}"))
            }
            None => text.text(" can end the loop"),
        };
    }
    text
}
