//! Texture instructions.

use itertools::Itertools;

use super::instr::InstrPrinter;
use nir_ir::{InstrId, SamplerDim, Tex, TexSrcKind};

impl InstrPrinter<'_> {
    pub(super) fn tex(&self, instr: InstrId, tex: &Tex) -> String {
        let srcs = self
            .srcs(instr)
            .zip(&tex.src_kinds)
            .map(|(src, kind)| format!("{src} ({})", kind.as_ref()))
            .join(", ");
        let flag = |is_set: bool, text: &str| is_set.then(|| text.to_owned());
        let items = [
            flag(self.body[instr].is_partial(), "..."),
            flag(tex.implicit_lod, "implicit lod"),
            tex.gather_component.map(|component| format!("{component} (gather_component)")),
            tex.gather_offsets.map(|offsets| {
                let pairs = offsets.map(|[x, y]| format!("({x}, {y})"));
                format!("{{ {} }} (offsets)", pairs.join(", "))
            }),
            tex.texture_index.map(|index| format!("{index} (texture)")),
            tex.sampler_index.map(|index| format!("{index} (sampler)")),
            flag(tex.texture_non_uniform, "texture non-uniform"),
            flag(tex.sampler_non_uniform, "sampler non-uniform"),
            flag(tex.sparse, "sparse"),
        ];
        let dim = tex.dim.or_else(|| self.declared_dim(instr)).map(|dim| dim.to_string());
        let last = tex.other_items.iter().map(ToString::to_string).chain(dim);
        let ty = tex.dest_type.map_or("invalid".to_owned(), |ty| ty.to_string());
        let mut list = [srcs].into_iter().chain(items.into_iter().flatten()).chain(last);
        format!("({ty}){} {}", tex.op.as_ref(), list.join(", "))
    }

    fn declared_dim(&self, instr: InstrId) -> Option<SamplerDim> {
        let texture = self.body[instr].tex_src(TexSrcKind::TextureDeref)?;
        let ty = self.body[texture].as_deref()?.ty.image_type()?;
        self.style.dialect.has_texture_dims().then_some(ty.dim)
    }
}
