//! `nir_to_tgsi_lower_tex`: gathers a lookup's operands into the vectors that TGSI takes.
//!
//! The coordinates come first, the comparator no earlier than `z`, and the bias, level, projector
//! or sample no earlier than `w`. What does not fit in `backend1` goes to `backend2`. A gap repeats
//! the first coordinate, which costs no move.

use smallvec::SmallVec;

use crate::vars::vector;
use crate::{Action, Pass, edit};
use nir_ir::{Body, Builder, Channel, InstrId, Shader, TexSrcKind};

pub(super) const PASS: Pass = Pass {
    name: "nir_to_tgsi_lower_tex",
    summary: "Packs coordinates, comparator, bias, level and projector into TGSI's source vectors.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(pack_tex_srcs(shader))),
};

/// Each source with the first component that it may take.
const LAYOUT: [(TexSrcKind, usize); 6] = [
    (TexSrcKind::Coord, 0),
    (TexSrcKind::Comparator, 2),
    (TexSrcKind::Bias, 3),
    (TexSrcKind::Lod, 3),
    (TexSrcKind::Projector, 3),
    (TexSrcKind::MsIndex, 3),
];

pub fn pack_tex_srcs(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, |body, instr| pack(body, instr).is_some())
}

fn pack(body: &mut Body, instr: InstrId) -> Option<()> {
    let filler = Channel::from(body[instr].tex_src(TexSrcKind::Coord)?);
    let mut srcs = LAYOUT.into_iter().filter_map(|(kind, _)| body[instr].tex_src(kind));
    // AMD's 16-bit coordinates come with a 32-bit comparator, and no vector holds both.
    if srcs
        .any(|def| !body.shape(def).is_known() || body.bit_size(def) != body.bit_size(filler.def))
    {
        return None;
    }
    let mut channels: SmallVec<[Channel; 8]> = SmallVec::new();
    for (kind, first) in LAYOUT {
        if let Some(def) = body.take_tex_src(instr, kind) {
            channels.resize(channels.len().max(first), filler);
            channels.extend(vector::channels(def, 0..body.num_components(def)));
        }
    }
    for (kind, part) in
        [TexSrcKind::Backend1, TexSrcKind::Backend2].into_iter().zip(channels.chunks(4))
    {
        let packed = Builder::before(body, instr).vec(part.iter().copied());
        body.add_tex_src(instr, kind, packed);
    }
    Some(())
}
