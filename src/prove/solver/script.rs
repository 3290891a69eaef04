//! A query as SMT-LIB commands.
//!
//! A node is written at the width that its user needs. The low bits of a sum, a product or a
//! bitwise operation depend only on the low bits of its operands, so `iadd` at 32 bits is one
//! `bvadd` of 32 bits. Every name is made here: no text of the user's reaches a solver.

use easy_smt::{Context, SExpr};
use rustc_hash::FxHashMap;

use crate::term::{Binary, FloatOp, Floats, Function, Id, Node, Operand, Query, Range};

/// A call is tied to no more than this many earlier ones. Fewer facts only make a proof harder.
const MOST_TIES: usize = 24;

/// The ways in which a node can be written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Bits(u32),
    Truth,
    Real(u8),
}

/// The sources and the result of a call.
type Call = (Vec<SExpr>, SExpr);

pub(super) struct Script<'a> {
    context: &'a Context,
    query: &'a Query,
    commands: Vec<SExpr>,
    inputs: Vec<SExpr>,
    written: FxHashMap<(Id, Form), SExpr>,
    /// By function, and by the sizes of the sources and the result.
    calls: FxHashMap<(Function, Vec<u8>), Vec<Call>>,
    pub nans: FxHashMap<u8, SExpr>,
    pub logic: &'static str,
}

impl<'a> Script<'a> {
    /// The commands before `check-sat`, and the names of the inputs.
    pub(super) fn write(context: &'a Context, query: &'a Query) -> (Vec<SExpr>, Vec<SExpr>) {
        let mut script = Self {
            context,
            query,
            commands: Vec::new(),
            inputs: Vec::new(),
            written: FxHashMap::default(),
            calls: FxHashMap::default(),
            nans: FxHashMap::default(),
            logic: "QF_BV",
        };
        script.inputs =
            query.input_sizes.iter().map(|&size| script.declare(Form::Bits(size.into()))).collect();
        let goal = script.truth(query.goal);
        script.assert(goal);
        script.commands.insert(0, script.apply("set-logic", [script.atom(script.logic)]));
        (script.commands, script.inputs)
    }

    pub(super) fn atom(&self, text: &str) -> SExpr {
        self.context.atom(text)
    }

    pub(super) fn apply(&self, function: &str, srcs: impl IntoIterator<Item = SExpr>) -> SExpr {
        self.context.list([self.atom(function)].into_iter().chain(srcs).collect())
    }

    /// `((_ function indices…) srcs…)`
    pub(super) fn indexed(&self, function: &str, indices: &[u32], srcs: &[SExpr]) -> SExpr {
        let indices = indices.iter().map(|&index| self.context.numeral(index));
        let function = self.apply("_", [self.atom(function)].into_iter().chain(indices));
        self.context.list([&[function], srcs].concat())
    }

    pub(super) fn assert(&mut self, fact: SExpr) {
        self.commands.push(self.apply("assert", [fact]));
    }

    fn sort(&self, form: Form) -> SExpr {
        match form {
            Form::Bits(width) => self.context.bit_vec_sort(self.context.numeral(width)),
            Form::Truth => self.atom("Bool"),
            Form::Real(_) => self.atom("Real"),
        }
    }

    fn new_name(&self) -> SExpr {
        self.atom(&format!("t{}", self.commands.len()))
    }

    /// A value of which nothing is known.
    pub(super) fn declare(&mut self, form: Form) -> SExpr {
        let name = self.new_name();
        self.commands.push(self.apply("declare-const", [name, self.sort(form)]));
        name
    }

    /// Writes each form of a node once, and gives it a name.
    pub(super) fn named(
        &mut self,
        id: Id,
        form: Form,
        write: impl FnOnce(&mut Self) -> SExpr,
    ) -> SExpr {
        if let Some(&name) = self.written.get(&(id, form)) {
            return name;
        }
        let mut value = write(self);
        if value.is_list() {
            let (name, no_parameters) = (self.new_name(), self.context.list(Vec::new()));
            let definition = [name, no_parameters, self.sort(form), value];
            self.commands.push(self.apply("define-fun", definition));
            value = name;
        }
        self.written.insert((id, form), value);
        value
    }

    pub(super) fn node(&self, id: Id) -> &'a Node {
        &self.query.nodes[id.0 as usize].0
    }

    pub(super) fn range(&self, id: Id) -> Range {
        self.query.nodes[id.0 as usize].1
    }

    pub(super) fn literal(&self, value: i128, width: u32) -> SExpr {
        let digits =
            (0..width).rev().map(|bit| if value >> bit.min(127) & 1 == 1 { '1' } else { '0' });
        self.atom(&format!("#b{}", String::from_iter(digits)))
    }

    /// The low `width` bits of a node.
    pub(super) fn bits(&mut self, id: Id, width: u32) -> SExpr {
        let own = self.range(id);
        self.named(id, Form::Bits(width), |script| match *script.node(id) {
            Node::Constant(value) => script.literal(value, width),
            _ if width > own.width() => {
                let extension = if own.is_signed() { "sign_extend" } else { "zero_extend" };
                let value = script.bits(id, own.width());
                script.indexed(extension, &[width - own.width()], &[value])
            }
            _ => script.narrow_bits(id, width),
        })
    }

    fn narrow_bits(&mut self, id: Id, width: u32) -> SExpr {
        let own_width = self.range(id).width();
        match *self.node(id) {
            Node::Constant(value) => self.literal(value, width),
            Node::Wrap { value, .. } => self.bits(value, width),
            Node::Choose(test, a, b) => {
                let srcs = [self.truth(test), self.bits(a, width), self.bits(b, width)];
                self.apply("ite", srcs)
            }
            Node::Binary(Binary::Less | Binary::Equal, ..)
            | Node::Float(FloatOp::Less | FloatOp::Equal, ..) => {
                let srcs = [self.truth(id), self.literal(1, 1), self.literal(0, 1)];
                self.apply("ite", srcs)
            }
            Node::Binary(op, a, b) => self.binary(op, [a, b], width),
            _ if width < own_width => {
                let whole = self.bits(id, own_width);
                self.indexed("extract", &[width - 1, 0], &[whole])
            }
            Node::Input(number, _) => self.inputs[number],
            Node::Nan(size) => self.nan(size),
            Node::Float(..) if self.query.floats == Floats::Real => self.declare(Form::Bits(width)),
            Node::Float(op, ref srcs, size) => self.float(op, srcs, size),
            Node::Call(function, ref srcs, size) => self.call(function, srcs, size),
        }
    }

    fn binary(&mut self, op: Binary, [a, b]: [Id; 2], width: u32) -> SExpr {
        let (left, right) = (self.range(a), self.range(b));
        let both = left.union(right);
        let (function, needed) = match op {
            Binary::Add => ("bvadd", width),
            Binary::Sub => ("bvsub", width),
            Binary::Mul => ("bvmul", width),
            Binary::And => ("bvand", width),
            Binary::Or => ("bvor", width),
            Binary::Xor => ("bvxor", width),
            Binary::Shl => ("bvshl", right.width()),
            Binary::Shr if left.is_signed() => ("bvashr", left.width().max(right.width())),
            Binary::Shr => ("bvlshr", left.width().max(right.width())),
            Binary::Div if both.is_signed() => ("bvsdiv", both.width()),
            Binary::Div => ("bvudiv", both.width()),
            Binary::Rem if both.is_signed() => ("bvsrem", both.width()),
            Binary::Rem => ("bvurem", both.width()),
            Binary::Less if both.is_signed() => ("bvslt", both.width()),
            Binary::Less => ("bvult", both.width()),
            Binary::Equal => ("=", both.width()),
        };
        let srcs = [a, b].map(|src| self.bits(src, needed.max(width)));
        let result = self.apply(function, srcs);
        match op {
            Binary::Less | Binary::Equal => result,
            _ if needed > width => self.indexed("extract", &[width - 1, 0], &[result]),
            _ => result,
        }
    }

    /// A node that is 1 or 0, as a Boolean.
    pub(super) fn truth(&mut self, id: Id) -> SExpr {
        let is_bit = |range: Range| !range.is_signed() && range.width() == 1;
        self.named(id, Form::Truth, |script| match *script.node(id) {
            Node::Constant(value) => script.atom(if value == 0 { "false" } else { "true" }),
            Node::Binary(op @ (Binary::Less | Binary::Equal), a, b) => script.binary(op, [a, b], 1),
            Node::Binary(op @ (Binary::And | Binary::Or | Binary::Xor), a, b)
                if is_bit(script.range(a).union(script.range(b))) =>
            {
                let srcs = [a, b].map(|src| script.truth(src));
                match op {
                    Binary::And => script.apply("and", srcs),
                    Binary::Or => script.apply("or", srcs),
                    _ => script.apply("xor", srcs),
                }
            }
            Node::Float(op @ (FloatOp::Less | FloatOp::Equal), ref srcs, _) => {
                let srcs = [srcs[0], srcs[1]].map(|src| script.real(src));
                script.apply(if op == FloatOp::Less { "<" } else { "=" }, srcs)
            }
            _ => {
                let srcs = [script.bits(id, 1), script.literal(1, 1)];
                script.apply("=", srcs)
            }
        })
    }

    /// A new value, which equals that of an earlier call with equal sources. Stating this here
    /// keeps the query in a logic for which solvers have their fastest methods.
    fn call(&mut self, function: Function, srcs: &[Operand], size: u8) -> SExpr {
        let sizes = srcs.iter().map(|src| src.1).chain([size]).collect();
        let srcs: Vec<_> = srcs.iter().map(|&(src, size)| self.bits(src, size.into())).collect();
        let result = self.declare(Form::Bits(size.into()));
        let calls = self.calls.entry((function, sizes)).or_default();
        let earlier = calls[calls.len().saturating_sub(MOST_TIES)..].to_vec();
        calls.push((srcs.clone(), result));
        for (other_srcs, other) in earlier {
            let equal = srcs.iter().zip(other_srcs).map(|(&a, b)| self.context.eq(a, b));
            let (same_srcs, same) = (self.context.and_many(equal), self.context.eq(result, other));
            self.assert(self.context.imp(same_srcs, same));
        }
        result
    }
}
