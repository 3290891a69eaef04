//! Matching an order of slots against the argument loads of a dump.
//!
//! Like a regular expression, the order is run over the indices: forwards to find where each slot
//! can start, and backwards to find from where the rest can still explain every load.

use super::radv::Slot;
use super::usage::{Load, Usage};
use nir_settings::amd::{RegisterFile, Role};

/// A set of argument indices. RADV has fewer than this holds.
type Indices = u128;

pub(super) struct Fit {
    /// For each slot, the indices at which no load contradicts it.
    allowed: Vec<Indices>,
    /// For each slot and the end, the indices from which the rest can follow.
    can_finish: Vec<Indices>,
}

/// Whether the load's file, size and use suit the argument.
pub(super) fn suits(load: &Load, slot: &Slot, usage: &Usage) -> bool {
    let info = slot.name.info;
    let can_be_bounded = info.name == "view_index" || info.file == RegisterFile::Vgpr;
    load.file == info.file
        && (load.size == slot.size || load.size == 0)
        && (!load.is_address || matches!(info.role, Role::Pointer | Role::Constant))
        && (!load.is_number || info.role != Role::Pointer)
        && !info.name.starts_with("unused_")
        && (!usage.may_be_reference
            || info.role != Role::Backend && (can_be_bounded || !load.has_upper_bound))
}

impl Fit {
    /// `None` if no choice of slots explains the loads.
    pub(super) fn new(
        slots: &[Slot],
        usage: &Usage,
        can_read: impl Fn(&Load, &Slot) -> bool,
    ) -> Option<Self> {
        let end = usage.loads.last_key_value().map_or(0, |(&index, _)| u32::from(index) + 1);
        let mut can_finish = vec![Indices::MAX.checked_shl(end)?];
        let allowed_for = |slot| {
            let refused = usage.loads.iter().filter(|(_, load)| !can_read(load, slot));
            !refused.fold(0, |set: Indices, (&index, _)| set | 1 << index)
        };
        let allowed: Vec<Indices> = slots.iter().map(allowed_for).collect();
        for (slot, &allowed) in slots.iter().zip(&allowed).rev() {
            let after = *can_finish.last()?;
            let before = std::iter::successors(Some(after), |set| Some(set >> 1 & allowed));
            can_finish.push(any_count(slot, before));
        }
        can_finish.reverse();
        (can_finish[0] & 1 == 1).then_some(Self { allowed, can_finish })
    }

    /// The indices that follow `starts` after zero, one and more of slot `position`.
    fn runs(&self, position: usize, starts: Indices) -> impl Iterator<Item = Indices> + Clone {
        let allowed = self.allowed[position];
        std::iter::successors(Some(starts), move |set| Some((set & allowed) << 1))
    }

    /// How often each slot occurs in the fitting layout that is closest to the likely one.
    pub(super) fn likely_counts(&self, slots: &[Slot]) -> Vec<u8> {
        let mut next: Indices = 1;
        let choose = |(position, slot): (usize, &Slot)| {
            let ends = (0..=slot.most).zip(self.runs(position, next)).skip(slot.least.into());
            let possible = ends.filter(|&(_, end)| end & self.can_finish[position + 1] != 0);
            let count;
            (count, next) =
                possible.min_by_key(|&(count, _)| count.abs_diff(slot.likely)).unwrap_or((0, next));
            count
        };
        slots.iter().enumerate().map(choose).collect()
    }

    /// Calls `visit` with each slot's position, the number of an occurrence, and the indices that
    /// the occurrence can have.
    pub(super) fn for_each_place(&self, slots: &[Slot], mut visit: impl FnMut(usize, u8, Indices)) {
        let mut starts: Indices = 1;
        for (position, slot) in slots.iter().enumerate() {
            let (allowed, after) = (self.allowed[position], self.can_finish[position + 1]);
            let leads_on = (0..slot.most).fold(0, |set, _| (set | after) >> 1 & allowed);
            for (occurrence, indices) in (0..slot.most).zip(self.runs(position, starts)) {
                visit(position, occurrence, indices & leads_on);
            }
            starts = any_count(slot, self.runs(position, starts));
        }
    }
}

/// The union over the counts that the slot allows.
fn any_count(slot: &Slot, by_count: impl Iterator<Item = Indices>) -> Indices {
    by_count.take(usize::from(slot.most) + 1).skip(slot.least.into()).fold(0, |all, set| all | set)
}
