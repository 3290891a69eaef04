//! The sizes that a wave may have. Most dumps do not say, and a lowering may be right for one only.

use std::collections::BTreeSet;

use nir_ir::{HeaderKey, Instr, IntrinsicOp, Shader, Shape};

use crate::{MAX_LANES, nir};

/// At least one, and the largest first.
pub(super) fn candidates(shaders: [&Shader; 2]) -> Vec<u8> {
    let header = &shaders[1].header;
    let stated = |key| header.number(key).filter(|&size| size >= 4).map(|size| size.min(128) as u8);
    let most = stated(HeaderKey::MaxSubgroupSize).or(stated(HeaderKey::SubgroupSize));
    let least = stated(HeaderKey::MinSubgroupSize).or(stated(HeaderKey::SubgroupSize));
    let ops = shaders.map(|shader| -> BTreeSet<_> {
        shader.instrs().filter(|instr| nir::crosses_lanes(instr)).map(Instr::opcode_name).collect()
    });
    let [old, new] = shaders.map(mask_size);
    let depends = ops.iter().flatten().any(|name| !name.contains("barrier"));
    let (most, least) = match (most, old, new) {
        (Some(most), ..) => (most, if depends { least.unwrap_or(4) } else { most }),
        (_, Some(64), _) => (64, 64),
        (_, Some(32), _) | (_, _, Some(32)) => (32, if ops[0] == ops[1] { 32 } else { 4 }),
        // Only a pass that lowers an operation is likely to have built in a narrow wave.
        (_, _, None) if ops[0] != ops[1] && depends => (64, 4),
        _ => (64, if depends { 32 } else { 64 }),
    };
    let most = most.min(MAX_LANES);
    let sizes = std::iter::successors(Some(most), |size| Some(size / 2));
    sizes.take_while(|&size| size >= least.min(most)).collect()
}

/// The bits of a mask of lanes, once the driver has made that one number.
fn mask_size(shader: &Shader) -> Option<u8> {
    let shapes = shader.instr_ids().filter_map(|(body, id)| match body[id].intrinsic_op()? {
        IntrinsicOp::Ballot => Some(body.shape(id)),
        IntrinsicOp::InverseBallot => Some(body.shape(body[id].srcs().first()?.def)),
        _ => None,
    });
    shapes.filter(|shape: &Shape| shape.num_components == 1).map(|shape| shape.bit_size).max()
}
