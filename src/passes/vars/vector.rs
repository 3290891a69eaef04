//! Reading and replacing components of a vector.

use smallvec::SmallVec;

use nir_ir::{AluOp, ArrayIndex, Builder, Channel, ComponentMask, DefId, Scalar, Shape};

pub(crate) fn channels(
    def: DefId,
    components: impl IntoIterator<Item = u8>,
) -> impl Iterator<Item = Channel> {
    components.into_iter().map(move |component| Channel { def, component })
}

/// The component at `index`; undefined if there is none.
pub(crate) fn extract(b: &mut Builder, vector: DefId, index: ArrayIndex) -> DefId {
    let Shape { num_components, bit_size } = b.body.shape(vector);
    match index {
        ArrayIndex::Const(index) if (0..num_components.into()).contains(&index) => {
            b.channel(vector, index as u8)
        }
        ArrayIndex::Const(_) => b.undef(Shape::scalar(bit_size)),
        ArrayIndex::Dynamic(index) => {
            let first = b.channel(vector, 0);
            (1..num_components).fold(first, |otherwise, component| {
                let chosen = b.alu_imm(AluOp::Ieq, index, component.into());
                let value = b.channel(vector, component);
                b.alu(AluOp::Bcsel, [chosen, value, otherwise])
            })
        }
    }
}

/// `vector` with `scalar` at `index`.
pub(crate) fn insert(b: &mut Builder, vector: DefId, index: ArrayIndex, scalar: DefId) -> DefId {
    let components = 0..b.body.num_components(vector);
    match index {
        ArrayIndex::Const(index) => b.vec(
            channels(vector, components)
                .map(|old| if i64::from(old.component) == index { scalar.into() } else { old }),
        ),
        ArrayIndex::Dynamic(index) => {
            let bit_size = b.body.bit_size(index);
            let numbers = b.constant(components.map(|c| Scalar::from_uint(c.into(), bit_size)));
            let chosen = b.alu(AluOp::Ieq, [index, numbers]);
            b.alu(AluOp::Bcsel, [chosen, scalar, vector])
        }
    }
}

/// The components of `new` that are in `mask`, and the others of `old`.
pub(crate) fn merge(b: &mut Builder, old: DefId, new: DefId, mask: ComponentMask) -> DefId {
    let merged = (0..b.body.num_components(old)).map(|component| Channel {
        def: if mask.contains(component) { new } else { old },
        component,
    });
    b.vec(merged)
}

/// The components of all parts, one after another.
pub(crate) fn concatenate(b: &mut Builder, parts: &[DefId]) -> DefId {
    let all: SmallVec<[Channel; 4]> =
        parts.iter().flat_map(|&part| channels(part, 0..b.body.num_components(part))).collect();
    b.vec(all)
}
