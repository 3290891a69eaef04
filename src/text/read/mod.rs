//! Reads NIR of any release into the IR.
//!
//! Reading is total and has three steps. Tree-sitter splits lines into tokens (`syntax`). Each
//! line is decoded alone into a statement (`decode`). The statements are then linked into a shader
//! (`link`). After an edit, only the changed lines go through the first two steps again, and mostly
//! through the third as well (`patch`).

mod decode;
mod labels;
mod link;
mod map;
mod numbered;
mod parse;
mod patch;
mod report;
mod statement;
mod structs;
mod symbols;
mod syntax;
mod token;
mod votes;

pub use crate::releases::names::closest_opcode;
pub use map::{Entity, SourceMap, Token};
pub use symbols::{Occurrence, Symbol};
pub use token::{LineKind, TokenKind};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::link::Linked;
use self::statement::{Dest, Statement};
use crate::log::{self, Language, Masked, Region, shared_length};
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{IntrinsicOp, Provenance, Release, Shader, Vendor, limits};

/// One dump, read.
#[derive(Clone, Debug)]
pub struct Reading {
    pub shader: Shader,
    /// What the reader found. [`Reading::report`] adds what the validator finds.
    pub diagnostics: Vec<Diagnostic>,
    pub map: SourceMap,
    is_whole: bool,
    is_misnested: bool,
    has_lost_line: bool,
    /// `None` if it cannot be patched.
    premises: Option<patch::Premises>,
}

/// Reads the text of one dump or fragment, which may have a prefix on its lines.
pub fn read_shader(text: &str) -> Reading {
    read_dump(text, &Region::default(), None, None)
}

/// Reads the text of a region. `release` is the one that the settings name. The lines
/// that `earlier` has too are not parsed again; the result is the same with any `earlier`.
pub fn read_dump(
    text: &str,
    region: &Region,
    release: Option<Release>,
    earlier: Option<&Reading>,
) -> Reading {
    let Masked { text: mut masked, gaps, passages, ignored } = log::mask(text, Language::Nir);
    if !masked.is_empty() && !masked.ends_with('\n') {
        masked.push('\n');
    }
    let refusal = past_limit(&masked);
    let statements = if refusal.is_some() {
        Vec::new()
    } else {
        statements(&masked, earlier.map(|earlier| &earlier.map))
    };
    let structs = structs::read(passages.iter().map(|line| &text[line.clone()]));
    let mut map = SourceMap { gaps, passages, ..SourceMap::new(masked, text.len(), statements) };
    labels::settle(&mut map);
    let election = votes::Election::new(&map.statements);
    let mut linked = if refusal.is_some() {
        Linked::refused(refusal)
    } else {
        link::link(&mut map, election.winners(), !ignored.is_empty())
    };
    linked.shader.structs = structs;
    linked.releases.narrow(crate::releases::clues::of_header(&linked.shader.header));
    let provenance = Provenance::new(linked.releases.range(), &region.around, release);
    linked.shader.provenance = Provenance {
        vendor: provenance.vendor.or_else(|| main_vendor(&linked.shader)),
        is_excerpt: linked.shader.provenance.is_excerpt,
        ..provenance
    };
    let diagnostics = report::gather(&map, &mut linked, ignored, region);
    let Linked { shader, is_whole, is_misnested, has_lost_line, .. } = linked;
    let reading =
        Reading { shader, diagnostics, map, is_whole, is_misnested, has_lost_line, premises: None };
    Reading { premises: patch::Premises::of(&reading, region, election), ..reading }
}

impl Reading {
    /// How many SSA values the text defines. Old registers and modifiers do not count.
    pub fn def_count(&self) -> usize {
        let operations = self.map.statements.iter().flat_map(|statement| statement.operations());
        operations.filter(|operation| matches!(operation.dest, Dest::Value(_))).count()
    }
}

/// The vendor of most of the vendors' intrinsics, since drivers borrow a few from each other.
fn main_vendor(shader: &Shader) -> Option<Vendor> {
    let intrinsics = shader.instrs().filter_map(|instr| instr.as_intrinsic());
    let ops: FxHashSet<_> = intrinsics.map(|intrinsic| intrinsic.op).collect();
    let counts = ops.into_iter().filter_map(IntrinsicOp::vendor).counts();
    let most = counts.into_iter().max_set_by_key(|&(_, count)| count);
    most.into_iter().exactly_one().ok().map(|(vendor, _)| vendor)
}

fn past_limit(text: &str) -> Option<Diagnostic> {
    if text.len() <= limits::SHADER_LINES.min(limits::LINE_BYTES) {
        return None;
    }
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).enumerate().find_map(|(line, end)| {
        let start = std::mem::replace(&mut start, end + 1);
        let message = if line == limits::SHADER_LINES {
            format!("the shader is longer than the limit of {} lines", limits::SHADER_LINES)
        } else if end - start > limits::LINE_BYTES {
            format!("this line is longer than the limit of {} MiB", limits::LINE_BYTES >> 20)
        } else {
            return None;
        };
        Some(Diagnostic::error("limit", start..start, message))
    })
}

/// Takes the lines at the start and at the end that `earlier` has too, and parses those between.
fn statements(text: &str, earlier: Option<&SourceMap>) -> Vec<Statement> {
    let Some(old) = earlier.filter(|old| !old.statements.is_empty()) else {
        return parse::parse(text);
    };
    let (new_bytes, old_bytes) = (text.as_bytes(), old.text.as_bytes());
    let head = shared_length(new_bytes.chunks(64), old_bytes.chunks(64));
    let head_lines = old.starts.partition_point(|&start| start <= head) - 1;
    let head = old.starts[head_lines];
    let tail = shared_length(new_bytes[head..].rchunks(64), old_bytes[head..].rchunks(64));
    // The line end before a line must be shared too, or the new text may start that line elsewhere.
    let tail_line = old
        .starts
        .partition_point(|&start| start <= old_bytes.len() - tail)
        .min(old.statements.len());
    let tail = old_bytes.len() - old.starts[tail_line];
    let middle = parse::parse(&text[head..text.len() - tail]);
    [&old.statements[..head_lines], &middle, &old.statements[tail_line..]].concat()
}
