//! A texture instruction together with what Mesa knows about it and does not print.

use nir_ir::{
    AluOp, AluType, BaseType, Body, Builder, DefId, ImageKind, InstrId, InstrKind, SamplerDim,
    Shader, Shape, Src, Tex, TexOp, TexSrcKind, VarMode, Variable, Variables,
};

/// The dimension of the sampler at each range of texture indices, by first index.
pub(super) struct Bindings(Vec<(u32, u64, SamplerDim)>);

impl Bindings {
    pub(super) fn new(shader: &Shader) -> Self {
        let range = |(_, variable): (_, &Variable)| {
            let image = variable.ty.image_type().filter(|image| image.kind != ImageKind::Image)?;
            Some((variable.placement.as_ref()?.binding, variable.ty.flat_length(), image.dim))
        };
        let mut ranges: Vec<_> = shader.globals_of(VarMode::Uniform).filter_map(range).collect();
        ranges.sort_by_key(|&(first, ..)| first);
        Self(ranges)
    }

    fn dim(&self, index: u32) -> Option<SamplerDim> {
        let &(first, count, dim) =
            self.0[..self.0.partition_point(|&(first, ..)| first <= index)].last()?;
        (u64::from(index - first) < count).then_some(dim)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub instr: InstrId,
    /// `None` if the text does not tell.
    pub dim: Option<SamplerDim>,
    texture: Option<u32>,
    sampler: Option<u32>,
}

impl Lookup {
    pub(super) fn of(
        body: &Body,
        variables: &Variables,
        bindings: &Bindings,
        instr: InstrId,
    ) -> Option<Self> {
        let tex = body[instr].as_tex()?;
        let variable = |kind| Some(&variables[body.deref_var(body[instr].tex_src(kind)?)?]);
        let binding = |kind| Some(variable(kind)?.placement.as_ref()?.binding);
        let declared = match variable(TexSrcKind::TextureDeref) {
            Some(variable) => variable.ty.image_type().map(|image| image.dim),
            None => tex.texture_index.and_then(|index| bindings.dim(index)),
        };
        let texture = binding(TexSrcKind::TextureDeref).or(tex.texture_index);
        let sampler = binding(TexSrcKind::SamplerDeref).or(tex.sampler_index).or(texture);
        Some(Self { instr, dim: tex.dim.or(declared), texture, sampler })
    }

    /// The texture's bit in a mask of textures; zero if it has none.
    pub(super) fn texture_bit(self) -> u32 {
        self.texture.and_then(|index| 1u32.checked_shl(index)).unwrap_or(0)
    }

    pub(super) fn sampler_bit(self) -> u32 {
        self.sampler.and_then(|index| 1u32.checked_shl(index)).unwrap_or(0)
    }

    pub(super) fn tex(self, body: &Body) -> &Tex {
        body[self.instr].as_tex().expect("a lookup is a texture instruction")
    }

    pub(super) fn src(self, body: &Body, kind: TexSrcKind) -> Option<DefId> {
        body[self.instr].tex_src(kind)
    }

    pub(super) fn has(self, body: &Body, kind: TexSrcKind) -> bool {
        self.src(body, kind).is_some()
    }

    pub(super) fn result_type(self, body: &Body) -> Option<BaseType> {
        self.tex(body).dest_type.map(|ty| ty.base)
    }

    /// Whether the last coordinate is a layer.
    pub(super) fn is_array(self, body: &Body) -> bool {
        let coord = self.src(body, TexSrcKind::Coord);
        self.dim
            .zip(coord)
            .is_some_and(|(dim, coord)| body.num_components(coord) > dim.num_coords())
    }

    /// Another operation on the same texture and sampler.
    fn query(
        self,
        b: &mut Builder,
        op: TexOp,
        ty: AluType,
        width: u8,
        (kind, def): (TexSrcKind, DefId),
    ) -> DefId {
        use TexSrcKind::*;
        let tex = self.tex(b.body);
        let is_kept = |kind: &TexSrcKind| match kind {
            TextureDeref | TextureOffset | TextureHandle => true,
            SamplerDeref | SamplerOffset | SamplerHandle => op.needs_sampler(),
            _ => false,
        };
        let all = tex.src_kinds.iter().cloned().zip(b.body[self.instr].srcs().iter().copied());
        let (src_kinds, srcs): (_, Vec<Src>) =
            all.filter(|(kind, _)| is_kept(kind)).chain([(kind, def.into())]).unzip();
        let query = Tex {
            dest_type: Some(ty),
            src_kinds,
            texture_index: tex.texture_index,
            sampler_index: tex.sampler_index.filter(|_| op.needs_sampler()),
            texture_non_uniform: tex.texture_non_uniform,
            sampler_non_uniform: tex.sampler_non_uniform && op.needs_sampler(),
            dim: tex.dim,
            ..Tex::new(op)
        };
        b.instr(InstrKind::Tex(Box::new(query)), srcs, Some(Shape::new(width, 32)))
    }

    /// The size of level 0 in floats, without the layers.
    pub(super) fn build_size(self, b: &mut Builder, dim: SamplerDim) -> DefId {
        let axes = if dim == SamplerDim::Cube { 2 } else { dim.num_coords() };
        let (level, width) = (b.int(0, 32), axes + u8::from(self.is_array(b.body)));
        let size = self.query(b, TexOp::Txs, AluType::INT32, width, (TexSrcKind::Lod, level));
        b.alu_swizzled(AluOp::I2f32, [size.into()], axes)
    }

    /// The level of detail that the implicit derivatives of `coord` give, before any clamping.
    pub(super) fn build_lod(self, b: &mut Builder, coord: DefId) -> DefId {
        let axes = b.body.num_components(coord) - u8::from(self.is_array(b.body));
        let coord = b.swizzle(coord, 0..axes);
        let levels = self.query(b, TexOp::Lod, AluType::FLOAT32, 2, (TexSrcKind::Coord, coord));
        b.channel(levels, 1)
    }
}
