//! The releases that a word gives away.
//!
//! A clue must never exclude a release that prints the word. So where Mesa's source and release
//! notes leave a date open, the clue takes in every release that they do not rule out.

use std::ops::RangeInclusive;

use super::{Releases, between, position, release_at, since, until};
use nir_ir::op::could_apply;
use nir_ir::{AluOp, Header, HeaderKey, IndexKey, Indices, IntrinsicOp, Release, Stage};

pub(crate) fn of_field(key: &str, value: &str) -> Releases {
    match key {
        "local-size" => until(21, 1),
        "shared" => until(22, 3),
        "ubos" => between((20, 2), (22, 3)),
        "workgroup-size" => between((21, 2), (24, 0)),
        "shared-size" => until(24, 0),
        "ray queries" => since(22, 0),
        "source_sha1" => between((22, 0), (24, 1)),
        "uses_demote" => until(24, 1),
        "uses_fddx_fddy" => until(24, 2),
        "stage" => between((23, 0), (24, 3)),
        "internal" if value == "false" => between((23, 2), (24, 3)),
        "inputs" | "outputs" | "uniforms" | "ptr_size" if value == "0" => until(24, 3),
        "divergence_analysis_run" | "needs_quad_helper_invocations" => between((23, 0), (25, 0)),
        "subgroup_size" => between((23, 0), (25, 2)),
        "workgroup_size" => since(24, 1),
        "source_blake3" => since(24, 2),
        "tcs_same_invocation_inputs_read" => since(24, 3),
        "next_stage" if value.starts_with("MESA") => since(25, 0),
        "needs_coarse_quad_helper_invocations" | "needs_full_quad_helper_invocations" => {
            since(25, 1)
        }
        "prev_stage" => since(25, 2),
        "min_subgroup_size"
        | "max_subgroup_size"
        | "api_subgroup_size"
        | "api_subgroup_size_draw_uniform"
        | "known_interpolation_qualifiers"
        | "perspective_varyings"
        | "linear_varyings" => since(25, 3),
        "printfs" => since(26, 0),
        _ if key.starts_with("color0_") || key.starts_with("color1_") => until(26, 1),
        _ if key.contains("outputs_accessed_indirectly") => until(25, 1),
        _ if key.contains("outputs_") && key.contains("_indirectly") => since(25, 2),
        _ if key.starts_with("spec[") => since(25, 1),
        _ => Releases::ANY,
    }
}

/// What the header says as a whole. Since 25.1 a new shader has no next stage, where it had the
/// first. OpenGL's shaders can still copy that from a zeroed struct, but they all have a name.
pub(crate) fn of_header(header: &Header) -> Releases {
    match (header.next_stage(), header.get(HeaderKey::Name)) {
        (Some(Stage::Vertex), None) => until(25, 0),
        _ => Releases::ANY,
    }
}

/// The releases that cannot have printed this `system_values_read`. The values of the stages after
/// the fragment's stood two bits higher in 25.2 and 25.3, and do so again since 26.2. Only a bit
/// that the other numbering gives to another stage counts, since the field may be stale.
pub(crate) fn against_system_values(stage: Stage, mask: u128) -> &'static [Releases] {
    const LOW: &[Releases] = &[between((25, 0), (25, 1)), between((26, 1), (26, 1))];
    const HIGH: &[Releases] = &[between((25, 2), (25, 3)), since(26, 2)];
    let (low, high): (&[u8], &[u8]) = match stage {
        // The local id and index; the workgroup's id or count.
        Stage::Compute => (&[40, 41], &[47]),
        Stage::Task | Stage::Mesh => (&[40, 41], &[50]),
        // The primitive's id.
        Stage::TessCtrl | Stage::Geometry => (&[35], &[37]),
        // The tessellation coordinate.
        Stage::TessEval => (&[33], &[]),
        _ => return &[],
    };
    let has = |bits: &[u8]| bits.iter().any(|bit| mask >> bit & 1 == 1);
    match (has(low), has(high)) {
        (true, false) => HIGH,
        (false, true) => LOW,
        _ => &[],
    }
}

/// A variable's qualifier, mode or slot, or a word of a texture instruction or of an index.
pub(crate) fn of_word(word: &str) -> Releases {
    match word {
        "in-bounds-agx" | "lod_bias_agx" => until(25, 0),
        "fb_fetch_output" => since(25, 0),
        "in-bounds" | "lod_bias" | "lod_bias_min_agx" | "no_validate" => since(25, 1),
        "SYSTEM_VALUE_FRAG_COORD_Z" | "SYSTEM_VALUE_FRAG_COORD_W" => since(25, 2),
        "skip-helpers" | "skip_helpers" | "atomic" => since(25, 3),
        "FRAG_RESULT_DUAL_SRC_BLEND" | "pixel_local" | "pixel_local_in" | "pixel_local_out" => {
            since(26, 0)
        }
        "per_vertex" | "no_signed_zero" | "resource_heap" | "sampler_heap" => since(26, 1),
        "SYSTEM_VALUE_FRAG_COORD_XY" => since(26, 2),
        _ => Releases::ANY,
    }
}

/// The readings of a constant. From 25.1 on, a float of a million or more has an exponent.
pub(crate) fn of_readings(text: &str) -> Releases {
    let digits = |bytes: &mut dyn Iterator<Item = u8>| bytes.take_while(u8::is_ascii_digit).count();
    let mut floats = text.match_indices('.').map(|(dot, _)| (&text[..dot], &text[dot + 1..]));
    let clue = floats.find_map(|(whole, fraction)| match digits(&mut fraction.bytes()) {
        6 if fraction[6..].starts_with("e+") => Some(since(25, 1)),
        6 if digits(&mut whole.bytes().rev()) > 6 => Some(until(25, 0)),
        _ => None,
    });
    clue.unwrap_or(Releases::ANY)
}

pub(crate) fn of_alu(op: AluOp) -> Releases {
    of_rows(op.signatures().iter().map(|info| &info.releases)).unwrap_or(Releases::ANY)
}

/// The releases that have this signature, or else those that have the name.
pub(crate) fn of_intrinsic(op: IntrinsicOp, srcs: usize, indices: &Indices) -> Releases {
    // It is left out at its default, so its absence says nothing.
    let is_always_printed = |key: &IndexKey| *key != IndexKey::PreambleClass;
    let written = || indices.iter().map(|index| index.key).filter(is_always_printed);
    let fitting = op.signatures().iter().filter(|info| {
        info.srcs.len() == srcs
            && info.indices.iter().copied().filter(is_always_printed).eq(written())
    });
    of_rows(fitting.map(|info| &info.releases))
        .or_else(|| of_rows(op.signatures().iter().map(|info| &info.releases)))
        .unwrap_or(Releases::ANY)
}

/// Up to here the tables list few releases, and the reader renames their opcodes.
const FIRST_DATED: Release = Release(24, 0);

/// The releases that may have had one of these rows of an opcode table, which are in order.
fn of_rows<'a>(mut rows: impl Iterator<Item = &'a RangeInclusive<Release>>) -> Option<Releases> {
    let oldest = rows.next()?;
    let newest = rows.last().unwrap_or(oldest);
    let farthest = |row, beyond: &mut dyn Iterator<Item = usize>| {
        beyond.map(release_at).take_while(|&own| could_apply(row, &(own..=own))).last()
    };
    let mut releases = Releases::ANY;
    if *oldest.start() > FIRST_DATED {
        let start = position(*oldest.start());
        releases.first = farthest(oldest, &mut (0..=start).rev())?;
    }
    if (FIRST_DATED..Release::LATEST).contains(newest.end()) {
        releases.last = farthest(newest, &mut (position(*newest.end())..))?;
    }
    Some(releases)
}
