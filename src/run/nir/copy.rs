//! `copy_deref`, as loads and stores of every vector that it names.

use nir_ir::{DerefKind, GlslType, Shape};

use super::deref::Pointer;
use super::{Access, At, Wave};
use crate::value::Vector;
use crate::{Reason, Value};

impl Wave<'_, '_> {
    pub(super) fn copy(&mut self, at: At) -> Result<Vector, Reason> {
        let (to, from) = (self.copied_vectors(at, 0)?, self.copied_vectors(at, 1)?);
        let values: Vec<_> =
            from.iter().map(|&(from, shape)| self.load_shape(at.lane, from, shape)).collect();
        to.iter().zip(values).for_each(|(&(to, _), value)| _ = self.store(at, to, &value));
        Ok(Vector::new())
    }

    /// Every vector that one side of a copy names, with its wildcards spelled out.
    fn copied_vectors(&mut self, at: At, src: usize) -> Result<Vec<(Access, Shape)>, Reason> {
        at.src(src)?;
        let (body, mut pointers, mut outer) = (at.frame.body, Vec::new(), None::<&GlslType>);
        for id in body.deref_path(at.instr.src(src)) {
            let deref = body[id].as_deref().ok_or_else(|| at.invalid("no deref"))?;
            let count = match (&deref.kind, outer.and_then(GlslType::indexed)) {
                (DerefKind::ArrayWildcard, Some((_, length))) => u64::from(length),
                _ => 1,
            };
            self.count_steps(count * pointers.len() as u64)?;
            pointers = match (&deref.kind, at.frame.get(id, at.lane).first()) {
                (DerefKind::Var(_) | DerefKind::Cast { .. }, Some(&root)) => {
                    vec![self.pointer(at, root)?]
                }
                _ => itertools::iproduct!(pointers, 0..count)
                    .map(|(parent, index)| self.step(at, id, parent, index))
                    .collect::<Result<_, _>>()?,
            };
            outer = Some(&deref.ty);
        }
        self.vectors(pointers, outer.ok_or_else(|| at.invalid("no deref"))?, at.lane)
    }

    /// The scalars and vectors that make up values of a type, in order.
    pub(super) fn vectors(
        &mut self,
        mut pointers: Vec<Pointer>,
        ty: &GlslType,
        lane: u8,
    ) -> Result<Vec<(Access, Shape)>, Reason> {
        let mut ty = ty.clone();
        loop {
            if let Some(shape) = ty.shape() {
                let vector = |pointer| (self.access(pointer, &ty, lane, [0.0; 2]), shape);
                return Ok(pointers.into_iter().map(vector).collect());
            }
            let Some((element, length @ 1..)) = ty.indexed() else {
                let name = ty.to_string();
                let what =
                    format!("a whole `{}`, whose parts are not printed", name.escape_debug());
                return Err(Reason::NotModelled(what));
            };
            self.count_steps(u64::from(length) * pointers.len() as u64)?;
            let elements = itertools::iproduct!(pointers, 0..u64::from(length));
            pointers = elements
                .map(|(parent, index)| self.element_of(parent, &ty, Value::uint(index, 64)))
                .collect();
            ty = element;
        }
    }
}
