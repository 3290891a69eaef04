//! Which options of `nir_lower_tex` act on an instruction.

use super::lookup::{Bindings, Lookup};
use super::lower_tex::{EXPLICIT_LOD, PASS, dim_bit};
use super::{packing, yuv};
use nir_ir::{BaseType, Body, InstrId, SamplerDim, Shader, TexOp, TexSrcKind};

/// The invocations whose options lower this instruction, the most specific first. Of several
/// options with one result, only the narrowest is named.
pub(crate) fn lowerings(shader: &Shader, body: &Body, instr: InstrId) -> Vec<String> {
    let lookup = body[instr]
        .as_tex()
        .and_then(|_| Lookup::of(body, &shader.variables, &Bindings::new(shader), instr));
    let Some(lookup) = lookup else { return Vec::new() };
    let (op, texture, sampler) = (&lookup.tex(body).op, lookup.texture_bit(), lookup.sampler_bit());
    let is_packable = packing::applies(body, lookup);
    let is_yuv = lookup.dim == Some(SamplerDim::External) && yuv::applies(body, lookup);
    let result = lookup.result_type(body);

    let explicit_lod = EXPLICIT_LOD
        .iter()
        .find(|(_, own, applies)| own == op && applies(body, lookup))
        .filter(|_| *op != TexOp::Txd || lookup.dim.is_some())
        .map(|(name, ..)| format!("{name}:true"));
    let masks = [("lower_txp", dim_bit(lookup), lookup.has(body, TexSrcKind::Projector))]
        .into_iter()
        .chain(yuv::FORMATS.iter().rev().map(|(name, _)| (*name, texture, is_yuv)))
        .chain([
            ("lower_tex_packing_16", sampler, is_packable && result.is_some()),
            ("lower_tex_packing_8", sampler, is_packable && result == Some(BaseType::Float)),
        ])
        .filter(|&(_, bit, applies)| applies && bit != 0)
        .map(|(name, bit, _)| format!("{name}:{bit:#x}"));
    explicit_lod
        .into_iter()
        .chain(masks)
        .map(|argument| format!("{}={argument}", PASS.name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use nir_text::read::read_shader;

    #[test]
    fn only_options_that_act_are_named() {
        let shader =
            read_shader(include_str!("../../../tests/filetests/nir_lower_tex/clamps.nir")).shader;
        let body = shader.entry().unwrap();
        let first: Vec<String> = body
            .instrs()
            .filter_map(|instr| lowerings(&shader, body, instr).into_iter().next())
            .collect();
        let options =
            ["lower_txb_shadow_clamp", "lower_txd_shadow_clamp", "lower_txd_offset_clamp"];
        assert_eq!(first, options.map(|option| format!("nir_lower_tex={option}:true")));
    }
}
