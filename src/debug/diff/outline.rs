//! A dump as a list of entries that say nothing of its numbering.

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use nir_ir::{BlockId, Body, CfEvent, DefId, DerefKind, InstrId, InstrKind, Jump, Shader};
use nir_text::print::{self, BodyItem, Item, Line};

/// What a line can refer to, in the function with this index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    Value(usize, InstrId),
    Block(usize, BlockId),
}

/// Ways to tell whether two entries are alike.
#[derive(Clone, Copy)]
pub(crate) enum Likeness {
    /// The same computation, down to the inputs.
    Deep,
    /// The same def number and opcode, or else the same line but for its operands.
    Number,
    /// The same line but for its operands.
    Shallow,
    Opcode,
    /// Both define a value of the same size.
    Size,
}

pub(crate) struct Entry {
    pub line: Line,
    pub name: Option<Name>,
    pub operands: Vec<Operand>,
    /// A hash for each [`Likeness`].
    keys: [u64; 5],
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    /// The index of the entry that defines it.
    Entry(usize),
    /// A hash of something that has no line.
    Outside(u64),
}

impl Entry {
    pub(crate) fn key(&self, likeness: Likeness) -> u64 {
        self.keys[likeness as usize]
    }

    pub(crate) fn is_value(&self) -> bool {
        matches!(self.name, Some(Name::Value(..)))
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

pub(crate) fn outline(shader: &Shader) -> Vec<Entry> {
    let is_compared = |line: &Line| match line.item {
        Item::Blank | Item::Body(_, BodyItem::Successors(_)) => false,
        Item::HeaderField(_) => !line.text.starts_with("source_"),
        _ => true,
    };
    let lines = print::lines(shader).into_iter().filter(is_compared).collect_vec();
    let positions: FxHashMap<Name, usize> =
        lines.iter().zip(0..).filter_map(|(line, at)| Some((name(line)?, at))).collect();
    let mut entries: Vec<Entry> = Vec::with_capacity(lines.len());
    for line in lines {
        let (shallow, opcode, referred) = describe(shader, &line);
        let body = |function: usize| shader.functions[function].body.as_ref().expect("a body");
        let operand = |name| match (positions.get(&name), name) {
            (Some(&at), _) => Operand::Entry(at),
            (None, Name::Value(function, def)) => {
                Operand::Outside(instr_key(shader, body(function), def))
            }
            (None, Name::Block(..)) => Operand::Outside(0),
        };
        let operands = referred.into_iter().map(operand).collect_vec();
        // An operand that comes later, as a phi's does in a loop, does not count.
        let deep = operands.iter().fold(shallow, |key, operand| match *operand {
            Operand::Entry(at) => {
                hash((key, entries.get(at).map(|entry| entry.key(Likeness::Deep))))
            }
            Operand::Outside(own) => hash((key, own)),
        });
        let name = name(&line);
        let def = match name {
            Some(Name::Value(function, id)) => body(function)[id].def,
            _ => None,
        };
        let number = def.map_or(shallow, |def| hash((def.number, opcode)));
        let size = def.map_or(opcode, |def| hash(def.shape));
        entries.push(Entry { name, line, operands, keys: [deep, number, shallow, opcode, size] });
    }
    entries
}

fn name(line: &Line) -> Option<Name> {
    match line.item {
        Item::Body(function, BodyItem::Instr(id)) => Some(Name::Value(function, id)),
        Item::Body(function, BodyItem::Cf(CfEvent::Block(id))) => Some(Name::Block(function, id)),
        _ => None,
    }
}

/// Hashes of the line without its operands and of its kind, and the operands.
fn describe(shader: &Shader, line: &Line) -> (u64, u64, Vec<Name>) {
    let Item::Body(function, item) = line.item else {
        let kind = match line.item {
            Item::Variable(id) => &shader.variables[id].name,
            _ => line.text.split([':', ' ']).next().unwrap_or_default(),
        };
        return (hash(line.text.trim()), hash(kind), Vec::new());
    };
    let body = shader.functions[function].body.as_ref().expect("a body");
    let (value, block) = (|def| Name::Value(function, def), |id| Name::Block(function, id));
    match item {
        BodyItem::Instr(id) => {
            let mut operands = body[id].srcs().iter().map(|src| value(src.def)).collect_vec();
            if body[id].is_phi() {
                let srcs =
                    body[id].phi_srcs().sorted_by_key(|&(pred, _)| (body[pred].origin, pred));
                operands = srcs.flat_map(|(pred, def)| [block(pred), value(def)]).collect();
            }
            match body[id].as_jump() {
                Some(Jump::Goto(target)) => operands.push(block(target)),
                Some(Jump::GotoIf { then, otherwise }) => {
                    operands.extend([then, otherwise].map(block))
                }
                _ => {}
            }
            (instr_key(shader, body, id), hash(body[id].opcode_name()), operands)
        }
        BodyItem::Cf(event) => {
            let (hint, operands) = match event {
                CfEvent::If(id) => (&body[id].hint, vec![value(body[id].condition())]),
                CfEvent::Loop(id) => (&body[id].hint, Vec::new()),
                _ => (&None, Vec::new()),
            };
            let kind = hash(std::mem::discriminant(&event));
            (hash((kind, hint)), kind, operands)
        }
        _ => (hash(line.text.trim()), hash(std::mem::discriminant(&item)), Vec::new()),
    }
}

fn instr_key(shader: &Shader, body: &Body, id: DefId) -> u64 {
    let instr = &body[id];
    let kind = match &instr.kind {
        InstrKind::Phi(_) | InstrKind::Jump(_) => hash(instr.opcode_name()),
        InstrKind::Deref(deref) => match deref.kind {
            DerefKind::Var(var) => hash((&shader.variables[var].name, &deref.modes, &deref.ty)),
            _ => hash(deref),
        },
        // Nothing but its number tells one unknown input from another.
        InstrKind::External => return hash(instr.def.map(|def| def.number)),
        InstrKind::Opaque(opaque) => {
            hash((opaque, instr.srcs().iter().map(|src| src.swizzle).collect_vec()))
        }
        InstrKind::Alu(alu) => {
            let srcs = instr.srcs().iter().enumerate();
            let read = srcs.flat_map(|(index, src)| src.swizzle.take(body.src_width(id, index)));
            hash((alu, read.collect_vec()))
        }
        kind => hash(kind),
    };
    hash((kind, instr.shape()))
}
