//! Blocks and control flow.

use itertools::Itertools;
use smol_str::SmolStr;

use super::instr::InstrPrinter;
use super::{BodyItem, Item, Line, declaration};
use crate::layout::Columns;
use nir_ir::{BlockId, Body, CfEvent, Cfg, InstrId, Mark, Origin, Shader};

struct BodyPrinter<'a> {
    body: &'a Body,
    function: usize,
    cfg: &'a Cfg,
    instrs: InstrPrinter<'a>,
    columns: Columns,
    /// Before 24.1 only defs had marks.
    marks_control_flow: bool,
    depth: usize,
    lines: &'a mut Vec<Line>,
}

pub(super) fn print(shader: &Shader, function: usize, body: &Body, lines: &mut Vec<Line>) {
    let cfg = Cfg::new(body);
    let marks_control_flow = body.blocks().any(|block| body[block].mark.is_some());
    let marked = marks_control_flow
        || body.instrs().any(|instr| body[instr].def.is_some_and(|def| def.mark.is_some()));
    let columns = Columns::new(marked, body.next_number());
    let instrs = InstrPrinter::new(shader, body, &cfg, columns, marked);
    let mut printer = BodyPrinter {
        body,
        function,
        cfg: &cfg,
        instrs,
        columns,
        marks_control_flow,
        depth: 0,
        lines,
    };

    printer.line(
        BodyItem::Open,
        body.origin,
        format!("impl {} {{", shader.functions[function].name),
    );
    printer.depth = 1;
    if let Some(preamble) = &body.preamble {
        printer.line(BodyItem::Preamble, Origin::NONE, format!("preamble {preamble}"));
    }
    printer.lines.extend(body.locals.iter().map(|&id| declaration::variable_line(shader, id, 1)));
    body.walk().for_each(|event| printer.event(event));
    let end = body.end_block();
    printer.line(
        BodyItem::Cf(CfEvent::Block(end)),
        body[end].origin,
        format!("block b{}:", cfg.number(end)),
    );
    printer.depth = 0;
    printer.line(BodyItem::Close, Origin::NONE, "}".to_owned());
}

pub(super) fn mark(mark: Option<Mark>) -> &'static str {
    match mark {
        Some(Mark::Divergent) => "div ",
        Some(Mark::Uniform) => "con ",
        None => "div? ",
    }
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
            CfEvent::Loop(id) => (
                body[id].origin,
                format!("{}loop{} {{", self.cf_mark(body[id].mark), hint(body[id].hint.as_ref())),
            ),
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
        let names = |blocks: &[BlockId]| {
            blocks.iter().map(|&block| format!(" b{}", cfg.number(block))).join("")
        };
        let (preds, succs) = (names(cfg.preds(block)), names(cfg.succs(block)));
        let label = format!("{}block b{}:", self.cf_mark(body[block].mark), cfg.number(block));
        let (header, origin) = (BodyItem::Cf(CfEvent::Block(block)), body[block].origin);
        if body[block].is_empty() {
            return self.line(header, origin, format!("{label}  // preds:{preds}, succs:{succs}"));
        }

        let has_def = body.instrs_in(block).any(|instr| body[instr].def.is_some());
        let (gap, padding) =
            (self.columns.preds_gap(has_def, cfg.number(block)), self.columns.opcode(has_def));
        self.line(header, origin, format!("{label}{:gap$}// preds:{preds}", ""));
        body.instrs_in(block).for_each(|instr| self.instr(instr, padding));
        self.line(
            BodyItem::Successors(block),
            Origin::NONE,
            format!("{:padding$}// succs:{succs}", ""),
        );
    }

    fn instr(&mut self, instr: InstrId, padding: usize) {
        let Some(text) = self.instrs.line(instr, padding) else { return };
        match self.lines.last_mut() {
            Some(previous) if self.instrs.joins_previous(instr) => {
                previous.text.extend(["; ", &text])
            }
            _ => self.line(BodyItem::Instr(instr), self.body[instr].origin, text),
        }
    }
}
