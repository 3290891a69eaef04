//! Rules for texture instructions.

use smallvec::SmallVec;

use super::{BASELINE, Validator};
use nir_ir::{Element, InstrId, Part, Shape, Tex, TexOp, TexSrcKind};

/// Whether the operation can have a source in this role.
fn takes(op: &TexOp, kind: &TexSrcKind) -> bool {
    use TexOp::*;
    match kind {
        _ if matches!(op, Other(_)) => true,
        TexSrcKind::Bias => matches!(op, Txb | Tg4 | Lod),
        TexSrcKind::Lod => !matches!(op, Tex | Txb | Txd | Lod),
        TexSrcKind::Ddx | TexSrcKind::Ddy => *op == Txd,
        _ => true,
    }
}

impl Validator<'_> {
    pub(super) fn check_tex(&mut self, id: InstrId, tex: &Tex) {
        if !self.expect_src_count(id, tex.src_kinds.len()) {
            return;
        }
        let mut seen = SmallVec::<[&TexSrcKind; 8]>::new();
        let is_known = |(_, kind): &(_, &TexSrcKind)| !matches!(kind, TexSrcKind::Other(_));
        for (index, kind) in tex.src_kinds.iter().enumerate().filter(is_known) {
            if seen.contains(&kind) {
                let message = format!("`{}` has two {} sources", tex.op.as_ref(), kind.as_ref());
                self.error("texture-source", id, Part::Src(index), message);
            } else {
                seen.push(kind);
                self.check_tex_src(id, tex, index);
            }
        }
        if !self.has_rule_of(BASELINE) {
            return;
        }
        if let Some(ty) = tex.dest_type {
            self.expect_shape(id, Part::Def, Shape::new(0, ty.bit_size.unwrap_or(32)));
        }
        if tex.gather_offsets.is_some() && tex.src_index(&TexSrcKind::Offset).is_some() {
            let message = "a gather takes four offsets or an offset source, not both";
            self.error("texture-source", id, Part::Opcode, message.into());
        }
    }

    fn check_tex_src(&mut self, id: InstrId, tex: &Tex, index: usize) {
        use TexSrcKind::*;
        let kind = &tex.src_kinds[index];
        let (op, role) = (tex.op.as_ref(), kind.as_ref());
        let message = match kind {
            _ if !self.has_rule_of(BASELINE) => return,
            _ if !takes(&tex.op, kind) => format!("`{op}` takes no {role} source"),
            Projector | Comparator | Bias | Lod | MinLod | MsIndex | TextureOffset
            | SamplerOffset | Plane => {
                return self.expect_shape(id, Part::Src(index), Shape::new(1, 0));
            }
            Ddy => {
                let ddx = tex.src_index(&Ddx).map(|ddx| self.src_shape(id, ddx).num_components);
                return self.expect_shape(id, Part::Src(index), Shape::new(ddx.unwrap_or(0), 0));
            }
            TextureDeref | SamplerDeref => {
                match self.expect_deref(id, index).map(|deref| &deref.ty) {
                    Some(ty) if ty.is_array() || matches!(ty.element, Element::Numeric { .. }) => {
                        let name = self.name(self.body[id].src(index));
                        format!("{name} points to `{ty}`, which is no texture or sampler")
                    }
                    _ => return,
                }
            }
            _ => return,
        };
        self.error("texture-source", id, Part::Src(index), message);
    }
}
