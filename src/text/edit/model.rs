//! What new lines must take from the text that they are to stand in.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::row::Rows;
use crate::dialect::Dialect;
use crate::layout::{self, Columns};
use crate::print::{BodyItem, Item, Model, Style};
use crate::read::{Entity, LineKind, Reading, TokenKind};
use nir_ir::{CfEvent, Origin, Shader, Shape, ValueTypes};

const NAMES: [TokenKind; 2] = [TokenKind::Def, TokenKind::Value];

/// The style in which new lines fit among the old.
pub(super) fn style<'a>(rows: &Rows, reading: &'a Reading) -> Style<'a> {
    let (shader, plain) = (&reading.shader, Style::of(&reading.shader));
    if is_converted(rows, shader) {
        return plain;
    }
    let defs = rows.map.origins().filter_map(|row| WrittenDef::on(row, rows, reading));
    let defs = defs.into_group_map_by(|def| def.function);
    let models = shader.functions.iter().enumerate().map(|(index, function)| {
        let body = function.body.as_ref()?;
        let digits = padded_digits(plain.dialect, defs.get(&index).map_or(&[], Vec::as_slice));
        Some(Model { body, types: ValueTypes::in_release(body, plain.dialect.release()), digits })
    });
    let sigil = if rows.has_token(&NAMES, "ssa_") { "ssa_" } else { plain.sigil };
    Style { dialect: plain.dialect, sigil, models: models.collect() }
}

/// Whether the text has a layout, registers or modifiers that the printer would not write.
pub(super) fn is_converted(rows: &Rows, shader: &Shader) -> bool {
    !Dialect::of(&shader.provenance).is_printed()
        || rows.has_token(&NAMES, "ssa") && rows.has_token(&NAMES, "%")
        || rows.has_token(&[TokenKind::Register, TokenKind::WrittenRegister], "")
        || shader.instrs().any(|instr| instr.is_modifier())
}

/// A def as its line has it.
pub(super) struct WrittenDef {
    function: usize,
    pub shape: Shape,
    pub number: u32,
    /// How far apart its size and its name start.
    width: usize,
}

impl WrittenDef {
    pub(super) fn on(row: Origin, rows: &Rows, reading: &Reading) -> Option<Self> {
        let map = rows.map;
        let Entity::Instr { function, def: Some(def), .. } = map.entity(row) else { return None };
        let def = reading.shader.functions[function].body.as_ref()?[def].def?;
        let size = map.tokens(row).find(|token| token.kind == TokenKind::Size)?;
        let width = rows.text.get(size.span.start..map.def_name(row)?.start)?.chars().count();
        Some(Self { function, shape: def.shape, number: def.number, width })
    }
}

/// How many digits a body's names are padded to. Mesa pads for the highest number that it ever gave
/// out, which may be gone. So a wider padding stands if most defs have it.
pub(super) fn padded_digits(dialect: Dialect, defs: &[WrittenDef]) -> usize {
    let needed =
        layout::digits(defs.iter().map(|def| def.number.saturating_add(1)).max().unwrap_or(0));
    let is_in_use = |&digits: &usize| {
        let columns = Columns::new(dialect, false, digits);
        let fitting =
            defs.iter().filter(|def| columns.size(def.shape, def.number).len() == def.width);
        2 * fitting.count() > defs.len()
    };
    (needed + 1..8).find(is_in_use).unwrap_or(needed)
}

/// The row of each printed item that the text has.
pub(super) fn items(rows: &Rows) -> FxHashMap<Item, Origin> {
    let mut block = None;
    let mut item = |row| {
        let cf = |function, event| Item::Body(function, BodyItem::Cf(event));
        Some(match (rows.map.kind(row), rows.map.entity(row)) {
            (LineKind::HeaderField, _) if rows.content(row).starts_with("shader:") => Item::Stage,
            (LineKind::HeaderField, _) => Item::HeaderField(row),
            (LineKind::Preamble, _) => Item::Body(rows.map.function_at(row)?, BodyItem::Preamble),
            (_, Entity::Variable(id)) => Item::Variable(id),
            (LineKind::Impl, Entity::Function(function)) => Item::Body(function, BodyItem::Open),
            (LineKind::End, Entity::Function(function)) => Item::Body(function, BodyItem::Close),
            (_, Entity::Function(function)) => Item::Function(function),
            (_, Entity::Block { function, block: id }) => {
                block = Some((function, id));
                cf(function, CfEvent::Block(id))
            }
            (LineKind::If, Entity::If { function, id }) => cf(function, CfEvent::If(id)),
            (LineKind::Else, Entity::If { function, id }) => cf(function, CfEvent::Else(id)),
            (_, Entity::If { function, id }) => cf(function, CfEvent::EndIf(id)),
            (LineKind::Loop, Entity::Loop { function, id }) => cf(function, CfEvent::Loop(id)),
            (LineKind::End, Entity::Loop { function, id }) => cf(function, CfEvent::EndLoop(id)),
            (_, Entity::Loop { function, id }) => cf(function, CfEvent::Continue(id)),
            (_, Entity::Instr { function, instr, .. }) => {
                Item::Body(function, BodyItem::Instr(instr))
            }
            (_, Entity::None) if rows.lists(row, "succs") => {
                block.take().map(|(function, id)| Item::Body(function, BodyItem::Successors(id)))?
            }
            (_, Entity::None) => return None,
        })
    };
    rows.map.origins().filter_map(|row| Some((item(row)?, row))).collect()
}
