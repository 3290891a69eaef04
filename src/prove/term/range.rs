//! The values that a node can have.

use itertools::Itertools;

use super::{Binary, Id, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    /// Also of a result that may wrap.
    const ANY: Self = Self::new(i128::MIN, i128::MAX);

    pub(super) const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub(super) fn of_width(width: u32, is_signed: bool) -> Self {
        let most = i128::MAX >> (127 + u32::from(is_signed) - width);
        Self::new(if is_signed { !most } else { 0 }, most)
    }

    pub(crate) fn is_signed(self) -> bool {
        self.least < 0
    }

    /// The bits that hold each of its values, with a sign if it has negative ones.
    pub(crate) fn width(self) -> u32 {
        let digits = 128 - self.most.max(!self.least).max(0).leading_zeros();
        (digits + u32::from(self.is_signed())).max(1)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub(super) fn only_value(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub(super) fn of(node: &Node, nodes: &[(Node, Self)]) -> Self {
        let range = |id: Id| nodes[id.0 as usize].1;
        match *node {
            Node::Constant(value) => Self::new(value, value),
            Node::Binary(op, a, b) => range(a).combine(op, range(b)),
            Node::Wrap { width, is_signed, .. } => Self::of_width(width, is_signed),
            Node::Choose(condition, a, b) => {
                let (test, [x, y]) = (&nodes[condition.0 as usize].0, [a, b].map(range));
                if *test == Node::Binary(Binary::Less, a, b) {
                    Self::new(x.least.min(y.least), x.most.min(y.most))
                } else if *test == Node::Binary(Binary::Less, b, a) {
                    Self::new(x.least.max(y.least), x.most.max(y.most))
                } else {
                    x.union(y)
                }
            }
            Node::Input(_, size) | Node::Nan(size) => Self::of_width(size.into(), false),
            Node::Float(_, _, size) | Node::Call(_, _, size) => Self::of_width(size.into(), false),
        }
    }

    fn combine(self, op: Binary, other: Self) -> Self {
        let both = self.union(other);
        let counts = Self::new(other.least.clamp(0, 127), other.most.clamp(0, 127));
        match op {
            Binary::Add => self.corners(other, i128::checked_add),
            Binary::Sub => self.corners(other, i128::checked_sub),
            Binary::Mul => self.corners(other, i128::checked_mul),
            Binary::Shl => {
                self.corners(counts, |value, by| value.checked_mul(2i128.checked_pow(by as u32)?))
            }
            Binary::Shr => self.corners(counts, |value, by| Some(value >> by)),
            Binary::Div if both.is_signed() => self.corners(Self::new(-1, 1), i128::checked_mul),
            Binary::Div | Binary::Rem => self.union(Self::new(0, 0)),
            Binary::And if !both.is_signed() => Self::new(0, self.most.min(other.most)),
            Binary::And if !self.is_signed() => Self::new(0, self.most),
            Binary::And if !other.is_signed() => Self::new(0, other.most),
            Binary::And | Binary::Or | Binary::Xor => {
                Self::of_width(both.width(), both.is_signed())
            }
            Binary::Less => {
                Self::new((self.most < other.least).into(), (self.least < other.most).into())
            }
            Binary::Equal => {
                Self::new(0, (self.least <= other.most && other.least <= self.most).into())
            }
        }
    }

    /// For an operation that has its extremes where its operands have theirs.
    fn corners(self, other: Self, operation: impl Fn(i128, i128) -> Option<i128>) -> Self {
        let corners =
            [self.least, self.most].into_iter().cartesian_product([other.least, other.most]);
        let results =
            corners.map(|(a, b)| operation(a, b).map_or(Self::ANY, |it| Self::new(it, it)));
        results.reduce(Self::union).unwrap_or(Self::ANY)
    }
}
