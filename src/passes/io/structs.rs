//! How structs lie in slots: member after member, each from a new slot on.
//!
//! Only a dump with `struct` declarations tells. Mesa prints a member's type before the struct.

use nir_ir::{GlslType, Shader, Stage, Variable};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::slots::{count_slots, slot_type};

#[derive(Debug)]
struct Layout {
    slots: u32,
    /// The first slot of each member.
    members: FxHashMap<SmolStr, u32>,
}

/// The layouts that a dump gives.
#[derive(Debug, Default)]
pub struct Structs(FxHashMap<GlslType, Layout>);

impl Structs {
    pub fn new(shader: &Shader) -> Self {
        let mut known = Self::default();
        for declared in &shader.structs {
            let empty = Layout { slots: 0, members: FxHashMap::default() };
            let layout = declared.members.iter().try_fold(empty, |mut layout, (name, ty)| {
                layout.members.insert(name.clone(), layout.slots);
                // Whether a sampler takes a slot depends on the driver.
                let slots = known.slots(ty).filter(|_| ty.image_type().is_none())?;
                layout.slots = layout.slots.checked_add(slots)?;
                Some(layout)
            });
            known.0.extend(layout.map(|layout| (GlslType::from_name(&declared.name), layout)));
        }
        known
    }

    /// The slots of any type whose parts are known.
    pub fn slots(&self, ty: &GlslType) -> Option<u32> {
        count_slots(ty).or_else(|| {
            let element = self.0.get(&ty.without_array())?.slots;
            ty.flat_length().checked_mul(element.into())?.try_into().ok()
        })
    }

    pub(super) fn offset(&self, ty: &GlslType, member: &str) -> Option<u32> {
        self.0.get(ty)?.members.get(member).copied()
    }
}

/// The slots that a variable takes up, if the text tells.
pub(super) fn slot_range(
    variable: &Variable,
    stage: Option<Stage>,
    structs: &Structs,
) -> Option<std::ops::Range<u32>> {
    let placement = variable.placement.as_ref()?;
    let (first, count) =
        (placement.location.number()?, structs.slots(&slot_type(variable, stage))?);
    let count = if variable.compact {
        count.saturating_add(placement.component.into()).div_ceil(4)
    } else {
        count
    };
    Some(first..first.saturating_add(count))
}
