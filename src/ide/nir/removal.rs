//! Why a driver meets an instruction that it cannot handle: what it said, and what would have lowered it.

use itertools::Itertools;
use nir_ir::{Body, InstrId};

use super::NirView;
use crate::Markdown;

const TABLE: &str = include_str!("removal.tsv");

/// Drivers word their refusal with one of these.
const COMPLAINTS: [&str; 9] = [
    "unknown",
    "unhandled",
    "unsupported",
    "unimplemented",
    "not supported",
    "not implemented",
    "cannot",
    "can't",
    "invalid",
];

/// A row of the table.
struct Way {
    opcodes: &'static str,
    bit_sizes: &'static str,
    pass: &'static str,
    option: &'static str,
}

fn ways() -> impl Iterator<Item = Way> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let (opcodes, bit_sizes, pass, option) = line.split('\t').chain([""]).next_tuple()?;
        Some(Way { opcodes, bit_sizes, pass, option })
    })
}

pub(super) fn describe(view: &NirView, body: &Body, id: InstrId) -> Markdown {
    let (mut text, instr) = (Markdown::new(), &body[id]);
    let srcs = instr.srcs().iter().map(|src| body.bit_size(src.def));
    let widest = srcs.chain([instr.shape().bit_size]).max().unwrap_or(0).to_string();
    let lists = |list: &str, word: &str| list.split(' ').any(|own| own == word);
    let ways = ways().filter(|way| {
        lists(way.opcodes, instr.opcode_name())
            && (way.bit_sizes.is_empty() || lists(way.bit_sizes, &widest))
    });
    let complaint = complaint(view, body, id);
    if let Some(complaint) = complaint {
        text.text("The driver says: ").code(complaint).paragraph();
    }
    let ways = ways.collect_vec();
    for (position, Way { pass, option, .. }) in ways.iter().enumerate() {
        text.text(if position == 0 { "In Mesa 26.2 it is lowered by " } else { "; or by " })
            .code(pass);
        match option.strip_prefix('!') {
            Some(option) => _ = text.text(" unless ").code(option).text(" is set"),
            None if option.is_empty() => {}
            None => _ = text.text(" with ").code(option),
        }
    }
    let is_narrow = instr.as_alu().is_some() && ["8", "16"].contains(&&*widest);
    match complaint {
        _ if !ways.is_empty() => _ = text.text(". "),
        Some(_) => _ = text.text("nir-lsp knows of no option that lowers this opcode. "),
        None => {}
    }
    if complaint.is_some() && is_narrow {
        text.code("nir_lower_bit_size").text(" can widen it.");
    }
    text
}

/// What stands before the instruction on its line, or else on a line of its own above, if it refuses it.
fn complaint<'a>(view: &'a NirView, body: &Body, id: InstrId) -> Option<&'a str> {
    let origin = body[id].origin;
    let (line, content) = (view.map().line(origin), view.map().content(origin));
    let above = view.text().get(..line.start)?.lines().next_back();
    let above = above.filter(|own| own.trim_end().ends_with(':'));
    let is_complaint = |words: &&str| {
        let words = words.to_lowercase();
        COMPLAINTS.iter().any(|own| words.contains(own))
    };
    let found =
        view.text().get(line.start..content.start).into_iter().chain(above).find(is_complaint)?;
    Some(found.trim_matches(|c: char| c.is_whitespace() || ":`\"'".contains(c)))
}

#[cfg(test)]
mod tests {
    use nir_ir::{AluOp, IntrinsicOp};

    use super::*;

    #[test]
    fn every_row_names_known_opcodes() {
        assert_eq!(ways().count(), TABLE.lines().filter(|line| !line.starts_with('#')).count());
        let is_known = |name: &&str| {
            AluOp::from_name(name).is_some()
                || IntrinsicOp::from_name(name).is_some()
                || *name == "txd"
        };
        let unknown = ways().flat_map(|way| way.opcodes.split(' ')).filter(|name| !is_known(name));
        assert_eq!(unknown.collect_vec(), [""; 0]);
    }
}
