//! Terms: the values of `nir_ir::eval` as a graph of operations on unknown inputs.
//!
//! Every node is an integer with a known range, so that a solver gets no more bits than it needs.
//! Equal nodes are one node, and what constants or ranges decide is folded. Two computations that
//! do the same steps thus give the same term, and need no solver.

mod integer;
mod range;
mod word;

use std::cell::RefCell;

use nir_ir::AluOp;
use nir_ir::eval::Rounding;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use integer::{Condition, Term};
pub(crate) use range::Range;
pub(crate) use word::{Word, fraction_bits};

/// What float arithmetic means in a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Floats {
    /// IEEE 754's, which solvers find hard.
    Exact,
    /// Signs and special values are exact, and the rest is some function. A proof carries over to
    /// exact floats; a counterexample may not.
    Abstract,
    /// Real numbers, with no rounding.
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub u32);

/// A node and the number of its bits that count.
pub(crate) type Operand = (Id, u8);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(i128),
    /// The input of this number and size.
    Input(usize, u8),
    Binary(Binary, Id, Id),
    /// The low bits.
    Wrap {
        value: Id,
        width: u32,
        is_signed: bool,
    },
    Choose(Id, Id, Id),
    /// The NaN that arithmetic gives at this size. Its payload is not known.
    Nan(u8),
    /// The bits of a result of this size.
    Float(FloatOp, SmallVec<[Operand; 3]>, u8),
    /// Likewise, of a function of which only its being one is known.
    Call(Function, SmallVec<[Operand; 3]>, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// Like `Rem`, it means nothing for a divisor of zero.
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Less,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    Round(Rounding),
    Convert(Rounding),
    FromInteger,
    /// These four are for real numbers only. Floats do them on their bits.
    Neg,
    Abs,
    Less,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    /// One component of an opcode that has no formula.
    Opcode(AluOp, usize),
    /// What [`Floats::Abstract`] leaves open of an operation.
    Rounded(FloatOp),
}

#[derive(Debug)]
pub(crate) struct Graph {
    floats: Floats,
    nodes: RefCell<Vec<(Node, Range)>>,
    ids: RefCell<FxHashMap<Node, Id>>,
    input_sizes: RefCell<Vec<u8>>,
}

/// The question whether some inputs make a condition true.
#[derive(Debug)]
pub(crate) struct Query {
    pub floats: Floats,
    pub nodes: Vec<(Node, Range)>,
    pub input_sizes: Vec<u8>,
    pub goal: Id,
}

impl Graph {
    pub(crate) fn new(floats: Floats) -> Self {
        Self { floats, nodes: <_>::default(), ids: <_>::default(), input_sizes: <_>::default() }
    }

    /// The next input.
    pub(crate) fn input(&self, size: u8) -> Word<'_> {
        let number = self.input_sizes.borrow().len();
        self.input_sizes.borrow_mut().push(size);
        Word { bits: self.add(Node::Input(number, size)), size }
    }

    /// Whether nothing was left open, so that inputs which meet a condition here do so when run.
    pub(crate) fn is_exact(&self) -> bool {
        !self.nodes.borrow().iter().any(|it| matches!(it.0, Node::Call(Function::Rounded(_), ..)))
    }

    pub(crate) fn query(&self, goal: Condition) -> Query {
        let goal = self.id(goal.0);
        let (nodes, input_sizes) = (self.nodes.borrow().clone(), self.input_sizes.borrow().clone());
        Query { floats: self.floats, nodes, input_sizes, goal }
    }

    fn add(&self, node: Node) -> Term<'_> {
        let range = Range::of(&node, &self.nodes.borrow());
        match range.only_value() {
            Some(value) => Term::Constant(value),
            None => Term::Node(self, self.intern(node, range)),
        }
    }

    fn intern(&self, node: Node, range: Range) -> Id {
        *self.ids.borrow_mut().entry(node).or_insert_with_key(|node| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push((node.clone(), range));
            Id(nodes.len() as u32 - 1)
        })
    }

    fn id(&self, term: Term) -> Id {
        match term {
            Term::Constant(value) => self.intern(Node::Constant(value), Range::new(value, value)),
            Term::Node(_, id) => id,
        }
    }

    fn term(&self, id: Id) -> Term<'_> {
        match self.nodes.borrow()[id.0 as usize].0 {
            Node::Constant(value) => Term::Constant(value),
            _ => Term::Node(self, id),
        }
    }
}
