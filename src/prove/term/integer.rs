//! Integers and conditions as terms.

use std::ops::{Add, BitAnd, BitOr, BitXor, Neg, Not, Shl, Shr, Sub};

use nir_ir::eval::{Integer, Operators, Truth};

use super::{Binary, Graph, Id, Node, Range};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Term<'g> {
    Constant(i128),
    Node(&'g Graph, Id),
}

/// A term that is 1 or 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition<'g>(pub(super) Term<'g>);

impl Condition<'_> {
    pub(crate) fn known(self) -> Option<bool> {
        self.0.constant().map(|value| value != 0)
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => a == b,
            (Self::Node(_, a), Self::Node(_, b)) => a == b,
            _ => false,
        }
    }
}

impl<'g> Term<'g> {
    pub(super) fn constant(self) -> Option<i128> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    pub(super) fn graph(self) -> Option<&'g Graph> {
        if let Self::Node(graph, _) = self { Some(graph) } else { None }
    }

    pub(super) fn node(self) -> Node {
        match self {
            Self::Constant(value) => Node::Constant(value),
            Self::Node(graph, id) => graph.nodes.borrow()[id.0 as usize].0.clone(),
        }
    }

    fn range(self) -> Range {
        match self {
            Self::Constant(value) => Range::new(value, value),
            Self::Node(graph, id) => graph.nodes.borrow()[id.0 as usize].1,
        }
    }

    pub(super) fn as_choice(self) -> Option<(Condition<'g>, Self, Self)> {
        let (graph, Node::Choose(test, a, b)) = (self.graph()?, self.node()) else { return None };
        Some((Condition(graph.term(test)), graph.term(a), graph.term(b)))
    }

    /// An operation on such a term is best done on each constant, as for `b2f`'s result.
    pub(super) fn as_choice_of_constants(self) -> Option<(Condition<'g>, Self, Self)> {
        self.as_choice().filter(|(_, a, b)| a.constant().and(b.constant()).is_some())
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        use Binary::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor | Equal);
        let graph = match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => return Self::Constant(fold(op, a, b)),
            (Self::Constant(_), _) if commutes => return other.binary(op, self),
            (Self::Node(_, a), Self::Node(_, b)) if commutes && b < a => {
                return other.binary(op, self);
            }
            (Self::Node(graph, _), _) | (_, Self::Node(graph, _)) => graph,
        };
        let simpler = self.simplified(op, other);
        simpler.unwrap_or_else(|| graph.add(Node::Binary(op, graph.id(self), graph.id(other))))
    }

    fn simplified(self, op: Binary, other: Self) -> Option<Self> {
        use Binary::*;
        if let (Some((test, a, b)), Some(_)) = (self.as_choice_of_constants(), other.constant()) {
            return Some(Self::choose(test, a.binary(op, other), b.binary(op, other)));
        }
        let range = self.range();
        let covers = |mask: i128| {
            !range.is_signed() && !mask & Range::of_width(range.width(), false).most == 0
        };
        Some(match (op, other.constant()) {
            (And | Or, _) if self == other => self,
            (Sub | Xor | Less, _) if self == other => Self::Constant(0),
            (Equal, _) if self == other => Self::Constant(1),
            (Add | Sub | Or | Xor | Shl | Shr, Some(0)) | (Mul | Div, Some(1)) => self,
            (And, Some(mask)) if mask == -1 || covers(mask) => self,
            (Or, Some(mask)) if covers(mask) => other,
            (Equal, Some(1)) if range == Range::new(0, 1) => self,
            (Equal, Some(0)) if range == Range::new(0, 1) => self ^ 1,
            (Xor, Some(_)) => match (self.graph()?, self.node()) {
                (graph, Node::Binary(Xor, inner, mask)) if graph.term(mask) == other => {
                    graph.term(inner)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn wrapped(self, width: u32, is_signed: bool) -> Self {
        let graph = match self {
            Self::Constant(value) if is_signed => return value.signed_low(width).into(),
            Self::Constant(value) => return value.low(width).into(),
            Self::Node(graph, _) => graph,
        };
        if Range::of_width(width, is_signed).contains(self.range()) {
            return self;
        }
        if let Some((test, a, b)) = self.as_choice_of_constants() {
            return Self::choose(test, a.wrapped(width, is_signed), b.wrapped(width, is_signed));
        }
        match self.node() {
            Node::Wrap { value, width: inner, .. } if inner >= width => {
                graph.term(value).wrapped(width, is_signed)
            }
            _ => graph.add(Node::Wrap { value: graph.id(self), width, is_signed }),
        }
    }

    fn bit(self, index: u32) -> Self {
        (self >> i128::from(index)).low(1)
    }
}

fn fold(op: Binary, a: i128, b: i128) -> i128 {
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.times(b),
        Binary::Div => a.quotient(b),
        Binary::Rem => a.remainder(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << b,
        Binary::Shr => a >> b,
        Binary::Less => (a < b).into(),
        Binary::Equal => (a == b).into(),
    }
}

impl From<i128> for Term<'_> {
    fn from(value: i128) -> Self {
        Self::Constant(value)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl $operator for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl $operator<i128> for Term<'_> {
            type Output = Self;

            fn $method(self, other: i128) -> Self {
                self.binary(Binary::$op, other.into())
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Sub, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr
);

impl Operators<i128> for Term<'_> {}
impl Operators<Self> for Term<'_> {}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::Constant(0) - self
    }
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl<'g> Integer for Term<'g> {
    type Truth = Condition<'g>;

    fn choose(condition: Condition<'g>, then: Self, otherwise: Self) -> Self {
        let graph = match condition.0 {
            Self::Constant(0) => return otherwise,
            Self::Node(graph, _) if then != otherwise => graph,
            _ => return then,
        };
        match (condition.0.node(), then, otherwise) {
            (_, Self::Constant(1), Self::Constant(0)) => condition.0,
            (Node::Binary(Binary::Xor, inner, one), ..) if graph.term(one) == Self::Constant(1) => {
                Self::choose(Condition(graph.term(inner)), otherwise, then)
            }
            (_, Self::Constant(0), Self::Constant(1)) => condition.0 ^ 1,
            _ => {
                graph.add(Node::Choose(graph.id(condition.0), graph.id(then), graph.id(otherwise)))
            }
        }
    }

    fn is_lt(self, other: impl Into<Self>) -> Condition<'g> {
        Condition(self.binary(Binary::Less, other.into()))
    }

    fn is_eq(self, other: impl Into<Self>) -> Condition<'g> {
        Condition(self.binary(Binary::Equal, other.into()))
    }

    fn times(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Mul, other.into())
    }

    fn quotient(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        self.binary(Binary::Div, divisor).only_if(!divisor.is_eq(0))
    }

    fn remainder(self, divisor: Self) -> Self {
        self.binary(Binary::Rem, divisor).only_if(!divisor.is_eq(0))
    }

    fn low(self, width: u32) -> Self {
        self.wrapped(width, false)
    }

    fn signed_low(self, width: u32) -> Self {
        self.wrapped(width, true)
    }

    fn ones_in(self, width: u32) -> Self {
        (0..width).fold(Self::Constant(0), |count, index| count + self.low(width).bit(index))
    }

    fn highest_in(self, width: u32) -> Self {
        (0..width).fold(Self::Constant(-1), |below, index| {
            Self::choose(Condition(self.low(width).bit(index)), i128::from(index).into(), below)
        })
    }

    fn reversed_in(self, width: u32) -> Self {
        let moved = |index| self.low(width).bit(index) << i128::from(width - 1 - index);
        (0..width).fold(Self::Constant(0), |all, index| all | moved(index))
    }
}

impl Truth for Condition<'_> {}

impl From<bool> for Condition<'_> {
    fn from(value: bool) -> Self {
        Self(Term::Constant(value.into()))
    }
}

impl Not for Condition<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl BitAnd for Condition<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Condition<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
