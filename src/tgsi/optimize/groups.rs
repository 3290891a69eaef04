//! Which variables share a register.
//!
//! A group is a register that has no number yet: four channels with at most one variable in each.
//! A pinned variable must stay in its channel, as the result of a `TEX` must. The others move when
//! two groups are joined.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// One channel of storage: a variable, or a cell of a fixed register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Var(u32);
entity_impl!(Var, "v");

/// The 24 orders of four channels, the identity first.
pub(super) const PERMUTATIONS: [[usize; 4]; 24] = {
    let (mut all, mut found, mut code) = ([[0; 4]; 24], 0, 0);
    while code < 256 {
        let order = [code >> 6, code >> 4 & 3, code >> 2 & 3, code & 3];
        if 1 << order[0] | 1 << order[1] | 1 << order[2] | 1 << order[3] == 15 {
            all[found] = order;
            found += 1;
        }
        code += 1;
    }
    all
};

pub(super) type Members = [Option<Var>; 4];

#[derive(Clone, Copy, Default)]
struct Home {
    group: usize,
    channel: usize,
    pinned: bool,
}

#[derive(Default)]
pub(super) struct Groups {
    homes: PrimaryMap<Var, Home>,
    members: Vec<Members>,
    /// What joins have overwritten since the last `commit`.
    old_homes: Vec<(Var, Home)>,
    old_members: Vec<(usize, Members)>,
}

impl Groups {
    /// No groups yet. The first variable comes after the cells.
    pub(super) fn new(cell_count: usize) -> Self {
        Self { homes: (0..cell_count).map(|_| Home::default()).collect(), ..Self::default() }
    }

    /// How many variables and cells there are.
    pub(super) fn var_count(&self) -> usize {
        self.homes.len()
    }

    pub(super) fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.var_count()).map(Var::new)
    }

    /// The members of each group, by channel.
    pub(super) fn all(&self) -> &[Members] {
        &self.members
    }

    pub(super) fn add_group(&mut self) -> usize {
        self.members.push([None; 4]);
        self.members.len() - 1
    }

    /// The variable in a channel of a group. It is made if there is none.
    pub(super) fn var_in(&mut self, group: usize, channel: usize) -> Var {
        let home = Home { group, channel, pinned: false };
        *self.members[group][channel].get_or_insert_with(|| self.homes.push(home))
    }

    pub(super) fn group(&self, var: Var) -> usize {
        self.homes[var].group
    }

    pub(super) fn channel(&self, var: Var) -> usize {
        self.homes[var].channel
    }

    pub(super) fn is_pinned(&self, var: Var) -> bool {
        self.homes[var].pinned
    }

    pub(super) fn pin(&mut self, var: Var) {
        self.homes[var].pinned = true;
    }

    /// Joins two groups, with channel `n` of `other` laid on channel `order[n]` of `group`, unless
    /// that would move a pinned variable. Where two variables meet, the one of `group` stays.
    pub(super) fn join(&mut self, group: usize, other: usize, order: [usize; 4]) -> bool {
        let (ours, theirs) = (self.members[group], self.members[other]);
        let pinned = |var: Option<Var>| var.is_some_and(|var| self.is_pinned(var));
        let keeps_pins = |moved: &[usize; 4]| {
            (0..4).all(|n| {
                (!pinned(ours[n]) || moved[n] == n) && (!pinned(theirs[n]) || moved[order[n]] == n)
            })
        };
        let Some(moved) = PERMUTATIONS.into_iter().find(keeps_pins) else {
            return false;
        };
        let pins: [bool; 4] = std::array::from_fn(|n| pinned(theirs[n]) || pinned(ours[order[n]]));
        self.old_members.extend([(group, ours), (other, theirs)]);
        self.members[other] = [None; 4];
        for n in 0..4 {
            let (channel, var) = (moved[order[n]], ours[order[n]].or(theirs[n]));
            self.members[group][channel] = var;
            if let Some(var) = var {
                self.old_homes.push((var, self.homes[var]));
                self.homes[var] = Home { group, channel, pinned: pins[n] };
            }
        }
        true
    }

    /// Puts two variables in one register, if there is a channel for every member of their groups.
    pub(super) fn join_side_by_side(&mut self, a: Var, b: Var) -> bool {
        let (group, other) = (self.group(a), self.group(b));
        let (ours, theirs) = (self.members[group], self.members[other]);
        let fits = |order: &[usize; 4]| (0..4).all(|n| theirs[n].and(ours[order[n]]).is_none());
        let has_room = || ours.iter().chain(&theirs).flatten().count() <= 4;
        let mut orders = PERMUTATIONS.into_iter().filter(fits);
        group == other || has_room() && orders.any(|order| self.join(group, other, order))
    }

    /// Keeps the joins so far.
    pub(super) fn commit(&mut self) {
        self.old_homes.clear();
        self.old_members.clear();
    }

    /// Undoes the joins since the last `commit`.
    pub(super) fn roll_back(&mut self) {
        for (var, home) in self.old_homes.drain(..).rev() {
            self.homes[var] = home;
        }
        for (group, members) in self.old_members.drain(..).rev() {
            self.members[group] = members;
        }
    }
}
