//! Rules for derefs, and for the loads, stores and copies through them.

use super::{BASELINE, Validator};
use nir_ir::{
    BaseType, Deref, DerefKind, Element, GlslType, InstrId, InstrKind, IntrinsicOp, Part, Shape,
    VarId,
};

/// Whether the name reveals the type. A struct's name does not, nor does a type with a layout.
fn is_plain(ty: &GlslType) -> bool {
    ty.element != Element::Opaque
}

fn are_different(a: &GlslType, b: &GlslType) -> bool {
    is_plain(a) && is_plain(b) && (a.element != b.element || a.dims != b.dims)
}

impl<'a> Validator<'a> {
    pub(super) fn check_deref(&mut self, id: InstrId, deref: &Deref) {
        let num_srcs = match deref.kind {
            DerefKind::Var(_) => 0,
            DerefKind::Array(None) | DerefKind::PtrAsArray(None) => 2,
            // A pass may keep the value that supplied a constant index.
            DerefKind::Array(_) | DerefKind::PtrAsArray(_) => {
                self.body[id].srcs().len().clamp(1, 2)
            }
            _ => 1,
        };
        if !self.expect_src_count(id, num_srcs) {
            return;
        }
        match deref.kind {
            DerefKind::Var(var) => self.check_deref_var(id, deref, var),
            DerefKind::Cast { align_mul, align_offset, .. } => {
                if (align_mul, align_offset) != (0, 0) {
                    self.check_alignment(id, align_mul.into(), align_offset.into());
                }
            }
            _ => self.check_deref_step(id, deref),
        }
    }

    fn check_deref_var(&mut self, id: InstrId, deref: &Deref, var: VarId) {
        let variable = &self.shader.variables[var];
        let name = &variable.name;
        let owner = self.declarations.owners.get(&var);
        let message = if owner.is_some_and(|&own| own != self.function_index) {
            format!("`{name}` is a local variable of another function")
        } else if are_different(&variable.ty, &deref.ty) {
            format!("`{name}` is declared as `{}`, not `{}`", variable.ty, deref.ty)
        } else if self.has_rule_of(BASELINE)
            && !variable.mode.is_temp()
            && !deref.mode_is(&variable.mode)
        {
            format!("`{name}` is declared with the mode `{}`", variable.mode)
        } else {
            return;
        };
        self.error("deref", id, Part::Whole, message);
    }

    fn check_deref_step(&mut self, id: InstrId, deref: &Deref) {
        let Some(parent) = self.expect_deref(id, 0) else { return };
        self.expect_shape(id, Part::Src(0), self.shape(id));
        if self.body[id].srcs().len() == 2 {
            let bit_size = if self.has_rule_of(BASELINE) { self.shape(id).bit_size } else { 0 };
            self.expect_shape(id, Part::Src(1), Shape::new(1, bit_size));
        }
        let ty = &parent.ty;
        let fault = match (&deref.kind, ty.indexed()) {
            _ if parent.modes != deref.modes => "has another mode than this deref".into(),
            (DerefKind::Struct(_), _) if is_plain(ty) || ty.is_array() => {
                format!("points to `{ty}`, which is no struct")
            }
            (DerefKind::Array(_) | DerefKind::ArrayWildcard, None) if is_plain(ty) => {
                format!("points to `{ty}`, which has no elements")
            }
            (DerefKind::Array(_) | DerefKind::ArrayWildcard, Some((element, _)))
                if are_different(&element, &deref.ty) =>
            {
                format!("points to elements of type `{element}`, not `{}`", deref.ty)
            }
            (DerefKind::PtrAsArray(_), _)
                if matches!(parent.kind, DerefKind::Var(_) | DerefKind::Struct(_)) =>
            {
                "must be a cast or an array element".into()
            }
            _ => return,
        };
        let message = format!("{} {fault}", self.name(self.body[id].src(0)));
        self.error("deref", id, Part::Src(0), message);
    }

    /// The deref that a source must be. `None` if it is something else, or unknown.
    pub(super) fn expect_deref(&mut self, id: InstrId, index: usize) -> Option<&'a Deref> {
        let src = self.body[id].src(index);
        match &self.body[src].kind {
            InstrKind::Deref(deref) => return Some(deref),
            InstrKind::Opaque(_) | InstrKind::External => {}
            _ if self.body.block_of(src).is_none() || !self.has_rule_of(BASELINE) => {}
            _ => {
                let (name, opcode) = (self.name(src), self.opcode(id));
                let message = format!("{name} is no deref, but `{opcode}` needs one here");
                self.error("deref", id, Part::Src(index), message);
            }
        }
        None
    }

    pub(super) fn check_deref_access(&mut self, id: InstrId, op: IntrinsicOp) {
        let Some(target) = self.expect_deref(id, 0) else { return };
        match op {
            IntrinsicOp::LoadDeref => return self.check_accessed_value(id, target, Part::Def),
            IntrinsicOp::StoreDeref => self.check_accessed_value(id, target, Part::Src(1)),
            _ => {
                let source = self.expect_deref(id, 1);
                if let Some(source) = source.filter(|own| are_different(&own.ty, &target.ty)) {
                    let message = format!("cannot copy `{}` to `{}`", source.ty, target.ty);
                    self.error("deref", id, Part::Src(1), message);
                }
            }
        }
        if let [mode] = &target.modes[..]
            && crate::is_read_only(mode)
            && self.has_rule_of(BASELINE)
        {
            let name = self.name(self.body[id].src(0));
            let message = format!("{name} has the mode `{mode}`, which cannot be written");
            self.error("read-only", id, Part::Src(0), message);
        }
    }

    fn check_accessed_value(&mut self, id: InstrId, target: &Deref, value: Part) {
        let ty = &target.ty;
        let Some(mut shape) = ty.shape() else {
            if ty.is_array() || ty.scalar_type().is_some() {
                let (name, opcode) = (self.name(self.body[id].src(0)), self.opcode(id));
                let message =
                    format!("{name} points to `{ty}`, but `{opcode}` needs a scalar or vector");
                self.error("deref", id, Part::Src(0), message);
            }
            return;
        };
        if ty.scalar_type().is_some_and(|scalar| scalar.base == BaseType::Bool) {
            self.expect_bit_sizes(id, value.clone(), &[1, 32]);
            shape.bit_size = 0;
        }
        self.expect_shape(id, value, shape);
    }
}
