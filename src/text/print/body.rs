//! Blocks and control flow.

use itertools::Itertools;
use smol_str::SmolStr;

use super::instr::{InstrPrinter, mark};
use super::modifiers::Modifiers;
use super::names::BlockNames;
use super::style::has_marked_def;
use super::{BodyItem, Item, Line, Style, declaration};
use crate::layout::{self, Columns};
use nir_ir::{BlockId, Body, CfEvent, Cfg, Instr, InstrId, Mark, Origin, Shader, ValueTypes};

struct BodyPrinter<'a> {
    body: &'a Body,
    function: usize,
    cfg: &'a Cfg,
    instrs: InstrPrinter<'a>,
    /// Before 24.1 only defs had marks.
    marks_control_flow: bool,
    depth: usize,
    lines: &'a mut Vec<Line>,
}

pub(super) fn print(
    shader: &Shader,
    function: usize,
    body: &Body,
    style: &Style,
    lines: &mut Vec<Line>,
) {
    let cfg = Cfg::new(body);
    let marks_control_flow = body.blocks().any(|block| body[block].mark.is_some());
    let (model, marked) = (style.model(function), has_marked_def(body));
    let digits = model.map_or(layout::digits(body.next_number()), |model| model.digits);
    let instrs = InstrPrinter {
        shader,
        body,
        style,
        model,
        blocks: BlockNames::new(body, &cfg, model.is_some() || shader.provenance.is_excerpt),
        modifiers: Modifiers::new(body, shader.shows_modifiers),
        types: ValueTypes::in_release(body, style.dialect.release()),
        columns: Columns::new(style.dialect, marked, digits),
        marked,
    };
    let mut printer =
        BodyPrinter { body, function, cfg: &cfg, instrs, marks_control_flow, depth: 0, lines };

    let name = &shader.functions[function].name;
    printer.line(BodyItem::Open, body.origin, format!("impl {name} {{"));
    printer.depth = 1;
    if let Some(preamble) = &body.preamble {
        printer.line(BodyItem::Preamble, Origin::NONE, format!("preamble {preamble}"));
    }
    printer.lines.extend(body.locals.iter().map(|&id| declaration::variable_line(shader, id, 1)));
    body.walk().for_each(|event| printer.event(event));
    let end = body.end_block();
    let text = format!("block {}:", printer.instrs.blocks.name(end));
    printer.line(BodyItem::Cf(CfEvent::Block(end)), body[end].origin, text);
    printer.depth = 0;
    printer.line(BodyItem::Close, Origin::NONE, "}".to_owned());
}

fn is_unwritten_gap(instr: &Instr) -> bool {
    instr.is_gap() && instr.opcode_name().is_empty()
}

fn hint(hint: Option<&SmolStr>) -> String {
    hint.map(|hint| format!("  // {hint}")).unwrap_or_default()
}

impl BodyPrinter<'_> {
    fn line(&mut self, item: BodyItem, origin: Origin, text: String) {
        self.lines.push(Line::new(Item::Body(self.function, item), origin, self.depth, text));
    }

    fn cf_mark(&self, own: Option<Mark>) -> &'static str {
        if self.marks_control_flow { mark(own) } else { "" }
    }

    fn event(&mut self, event: CfEvent) {
        let body = self.body;
        let (origin, text) = match event {
            CfEvent::Block(block) => return self.block(block),
            CfEvent::If(id) => {
                let condition = self.instrs.value(body[id].condition(), None);
                (body[id].origin, format!("if {condition}{} {{", hint(body[id].hint.as_ref())))
            }
            CfEvent::Loop(id) => {
                let has_mark = self.instrs.style.dialect.marks_loops() || body[id].mark.is_some();
                let mark = if has_mark { self.cf_mark(body[id].mark) } else { "" };
                (body[id].origin, format!("{mark}loop{} {{", hint(body[id].hint.as_ref())))
            }
            CfEvent::Else(_) => (Origin::NONE, "} else {".to_owned()),
            CfEvent::Continue(_) => (Origin::NONE, "} continue {".to_owned()),
            CfEvent::EndIf(_) | CfEvent::EndLoop(_) => (Origin::NONE, "}".to_owned()),
        };
        let (closes, opens) = (text.starts_with('}'), text.ends_with('{'));
        self.depth -= usize::from(closes);
        self.line(BodyItem::Cf(event), origin, text);
        self.depth += usize::from(opens);
    }

    fn block(&mut self, block: BlockId) {
        let (body, cfg) = (self.body, self.cfg);
        let (name, columns) = (self.instrs.blocks.name(block), self.instrs.columns);
        let names = |blocks: &[BlockId]| {
            blocks.iter().map(|&block| format!(" {}", self.instrs.blocks.name(block))).join("")
        };
        let (mut preds, mut succs) = (names(cfg.preds(block)), names(cfg.succs(block)));
        if !self.instrs.style.dialect.trims_edges() {
            preds.extend(preds.is_empty().then_some(' '));
            succs.push(' ');
        }
        let label = format!("{}block {name}:", self.cf_mark(body[block].mark));
        let (header, origin) = (BodyItem::Cf(CfEvent::Block(block)), body[block].origin);
        if body.instrs_in(block).all(|instr| is_unwritten_gap(&body[instr])) {
            return self.line(header, origin, format!("{label}  // preds:{preds}, succs:{succs}"));
        }

        let has_def = body.instrs_in(block).any(|instr| body[instr].def.is_some());
        let (gap, padding) = (columns.preds_gap(has_def, &name), columns.opcode(has_def));
        self.line(header, origin, format!("{label}{:gap$}// preds:{preds}", ""));
        body.instrs_in(block).for_each(|instr| self.instr(instr, padding));
        let text = format!("{:padding$}// succs:{succs}", "");
        self.line(BodyItem::Successors(block), Origin::NONE, text);
    }

    fn instr(&mut self, instr: InstrId, padding: usize) {
        if self.instrs.modifiers.is_folded(instr) || is_unwritten_gap(&self.body[instr]) {
            return;
        }
        let text = self.instrs.line(instr, padding);
        match self.lines.last_mut() {
            Some(previous) if self.instrs.joins_previous(instr) => {
                previous.text.extend(["; ", &text])
            }
            _ => self.line(BodyItem::Instr(instr), self.body[instr].origin, text),
        }
    }
}
