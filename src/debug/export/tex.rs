//! Texture instructions.
//!
//! Mesa does not print whether a lookup is of an array, nor before 26.0 its dimension. They come
//! from the texture's type where that fits the sources, and are marked where they do not.

use itertools::iproduct;
use nir_ir::{ImageType, InstrId, SamplerDim, Shape, Tex, TexOp, TexSrcKind};

use super::body::BodyWriter;
use super::code::{Code, Written, call, name};
use super::words;

/// A dimension, and whether there are layers.
type Extent = (SamplerDim, bool);

impl BodyWriter<'_> {
    pub(super) fn tex(&self, code: &mut Code, id: InstrId, tex: &Tex) -> Written<()> {
        let Shape { num_components, bit_size } = self.body.shape(id);
        let op = if tex.op == TexOp::TexPrefetch { "tex_prefetch" } else { tex.op.as_ref() };
        let mut args = vec![format!(
            "{}, {num_components}, {bit_size}, {}",
            name("nir_texop_", op)?,
            tex.src_kinds.len()
        )];
        for (kind, value) in tex.src_kinds.iter().zip(self.srcs(id)?) {
            let kind = kind.as_ref().replace("ref_sampler_", "sampler_2_");
            args.push(format!("{}, {value}", name("nir_tex_src_", &kind)?));
        }
        let (own, built) = (self.name(id), call(code.helper("plain_tex"), args));
        code.line(format_args!("nir_tex_instr *{own} = {built};"));

        let ((dim, is_array), is_known) = self.extent(id, tex);
        if !is_known {
            let dimension = if tex.dim.is_some() { "" } else { "the dimension, and " };
            code.omission(format_args!("{dimension}whether this texture is an array."));
        }
        let mut set = |member: &str, value: &dyn ToString| {
            let value = value.to_string();
            if !matches!(value.as_str(), "0" | "false") {
                code.line(format_args!("{own}->{member} = {value};"));
            }
        };
        set("sampler_dim", &words::dim(dim));
        set("is_array", &is_array);
        let of_slope = self.slope_width(id).map(|width| width + u8::from(is_array));
        set("coord_components", &self.width(id, TexSrcKind::Coord).or(of_slope).unwrap_or(0));
        set("dest_type", &tex.dest_type.map_or("0".into(), words::alu_type));
        // Only a comparison gives one component for a texel.
        let is_new_style = self.result_width(id, tex) == 1 && reads_texels(&tex.op);
        set("is_shadow", &(is_new_style || self.width(id, TexSrcKind::Comparator).is_some()));
        set("is_new_style_shadow", &is_new_style);
        set("texture_index", &tex.texture_index.unwrap_or(0));
        set("sampler_index", &tex.sampler_index.unwrap_or(0));
        set("component", &tex.gather_component.unwrap_or(0));
        set("is_gather_implicit_lod", &tex.implicit_lod);
        set("texture_non_uniform", &tex.texture_non_uniform);
        set("sampler_non_uniform", &tex.sampler_non_uniform);
        set("is_sparse", &tex.sparse);
        for item in &tex.other_items {
            match item.strip_prefix("backend_flags=0x").map(|hex| u32::from_str_radix(hex, 16)) {
                Some(Ok(flags)) => set("backend_flags", &format!("{flags:#x}")),
                _ if item == "skip_helpers" => set(item, &true),
                _ => return Err(format!("a texture's `{item}`")),
            }
        }
        // Those of a new instruction are not zero.
        for (texel, [x, y]) in tex.gather_offsets.iter().flatten().enumerate() {
            let offset = format!("{own}->tg4_offsets[{texel}]");
            code.line(format_args!("{offset}[0] = {x}, {offset}[1] = {y};"));
        }
        Ok(())
    }

    fn width(&self, id: InstrId, kind: TexSrcKind) -> Option<u8> {
        self.body[id].tex_src(kind).map(|def| self.body.num_components(def))
    }

    /// Offsets and derivatives have no component for the layer.
    fn slope_width(&self, id: InstrId) -> Option<u8> {
        self.width(id, TexSrcKind::Offset).or(self.width(id, TexSrcKind::Ddx))
    }

    fn result_width(&self, id: InstrId, tex: &Tex) -> u8 {
        self.body.num_components(id) - u8::from(tex.sparse)
    }

    /// Also tells whether the dump leaves no doubt.
    fn extent(&self, id: InstrId, tex: &Tex) -> (Extent, bool) {
        use SamplerDim::*;
        let of_type = |ty: ImageType| (ty.dim, ty.is_array);
        let deref = self.body[id].tex_src(TexSrcKind::TextureDeref);
        let stated =
            deref.and_then(|deref| self.body[deref].as_deref()?.ty.image_type()).map(of_type);
        let bound = self.scope.shader.variables.values().filter_map(|variable| {
            let unit = tex.texture_index?.checked_sub(variable.placement.as_ref()?.binding)?;
            let image = variable.ty.image_type()?;
            (u64::from(unit) < variable.ty.flat_length()).then(|| of_type(image))
        });
        let usual = iproduct!([false, true], [Dim2, Dim1, Dim3, Multisample, Buf])
            .map(|(layers, dim)| (dim, layers));
        let printed = iproduct!(tex.dim, [false, true]);
        let all = stated.into_iter().chain(bound).chain(printed).chain(usual);
        let valid: Vec<Extent> = all.filter(|&extent| self.is_valid(id, tex, extent)).collect();

        // A query of the level of detail has no coordinate for the layer.
        let coords = self.width(id, TexSrcKind::Coord).filter(|_| tex.op != TexOp::Lod);
        let has_coords = |&(dim, is_array): &Extent| {
            coords.is_none_or(|count| count == dim.num_coords() + u8::from(is_array))
        };
        // Lowering may have packed a cube's layer into its face.
        let follows = |(dim, _): Extent| {
            tex.dim.is_some() && (tex.op == TexOp::Txs || coords.is_some() && dim != Cube)
        };
        match valid.iter().copied().find(has_coords) {
            Some(extent) => (extent, Some(extent) == stated || follows(extent)),
            None => (valid.first().copied().unwrap_or((tex.dim.unwrap_or(Dim2), false)), false),
        }
    }

    /// Whether Mesa's validator would accept it.
    fn is_valid(&self, id: InstrId, tex: &Tex, (dim, is_array): Extent) -> bool {
        let is_multisampled =
            matches!(dim, SamplerDim::Multisample | SamplerDim::SubpassMultisample);
        let num_sizes =
            if dim == SamplerDim::Cube { 2 } else { dim.num_coords() } + u8::from(is_array);
        let widths = self.width(id, TexSrcKind::Coord).zip(self.slope_width(id));
        tex.dim.is_none_or(|printed| printed == dim)
            && widths.is_none_or(|(coords, slope)| coords == slope + u8::from(is_array))
            && match tex.op {
                TexOp::Txs => self.result_width(id, tex) == num_sizes,
                TexOp::Txf => !is_multisampled,
                TexOp::TxfMs => is_multisampled,
                TexOp::DescriptorAmd => {
                    (self.result_width(id, tex) == 4) == (dim == SamplerDim::Buf)
                }
                _ => true,
            }
    }
}

fn reads_texels(op: &TexOp) -> bool {
    use TexOp::*;
    matches!(op, Tex | Txb | Txl | Txd | Txf | TxfMs | Tg4 | TexPrefetch)
}
