//! What is known of a value: its def, type, constant, divergence and uses.

use itertools::Itertools;

use super::NirView;
use crate::{Markdown, counted};
use nir_analysis::divergence::{Level, Step};
use nir_ir::{
    AluType, BaseType, Body, ComponentMask, DefId, IndexKey, InstrKind, Scalar, Shape, User,
};

/// A hover takes the same time in any shader, so it follows causes and lists uses only so far.
const MOST_STEPS: usize = 100;
const MOST_USES: usize = 8;

/// Of a longer chain, so many steps are shown at each end.
const STEPS_AT_ENDS: usize = 8;

pub(super) fn describe(view: &NirView, function: usize, def: DefId) -> Markdown {
    let (body, mut text) = (view.body(function), Markdown::new());
    if body.block_of(def).is_some() {
        text.code_block("mesa-nir", view.excerpt(body[def].origin));
    }
    text.prose(type_of(body, def));
    if let Some(constant) = body[def].as_const() {
        readings(&mut text, constant);
    }
    text.section(&divergence(view, function, def));
    if body.block_of(def).is_some() {
        text.section(&uses(view, body, def));
    }
    text
}

fn type_of(body: &Body, def: DefId) -> String {
    let shape = body.shape(def);
    let size = |Shape { num_components, bit_size }| {
        format!("{} of {}", counted(num_components, "component"), counted(bit_size, "bit"))
    };
    if let Some(register) = body.reg_decl(def) {
        let array = Some(register.num_array_elems).filter(|&length| length > 0);
        let array = array.map_or(String::new(), |length| format!(" array of {length}, each"));
        return format!("A register{array} with {}.", size(register.shape));
    }
    let ty = match &body[def].kind {
        InstrKind::Deref(deref) => {
            return format!("A pointer to `{}`.", deref.ty.to_string().replace('`', "'"));
        }
        _ if !shape.is_known() => return "The text does not give its size.".into(),
        // A move's type says nothing of the bits that it carries.
        InstrKind::Alu(alu) if !is_move(alu.op.name()) => Some(alu.op.info().result.ty),
        InstrKind::Intrinsic(intrinsic) => intrinsic.ty(IndexKey::DestType),
        InstrKind::Tex(tex) => tex.dest_type,
        _ => None,
    };
    let truth = match (ty.map(|ty| ty.base), shape.bit_size) {
        (_, 1) => " True is 1, which reads as −1 when signed.",
        (Some(BaseType::Bool), _) => " True has all bits set.",
        _ => "",
    };
    let ty =
        ty.map_or(String::new(), |ty| format!(", `{}`", AluType::sized(ty.base, shape.bit_size)));
    format!("{}{ty}.{truth}", size(shape))
}

fn is_move(opcode: &str) -> bool {
    opcode == "mov"
        || opcode.starts_with("vec")
        || opcode.starts_with('b') && opcode.ends_with("csel")
}

/// A table with a row for each component.
fn readings(text: &mut Markdown, constant: &[Scalar]) {
    let row = |value: &Scalar| {
        let float = match value.bit_size() {
            1 => value.as_bool().to_string(),
            8 => "none".into(),
            64 => format!("{:?}", value.as_float()),
            _ => format!("{:?}", value.as_float() as f32),
        };
        let digits = usize::from(value.bit_size().div_ceil(4));
        let hex = format!("0x{:0digits$x}", value.as_uint());
        [hex, float, value.as_int().to_string(), value.as_uint().to_string()]
    };
    let is_boolean = constant.first().is_some_and(|value| value.bit_size() == 1);
    let header = ["hex", if is_boolean { "boolean" } else { "float" }, "signed", "unsigned"];
    text.table(&header, constant.iter().map(row));
}

/// The verdict in one or two sentences.
pub(super) fn verdict(view: &NirView, function: usize, def: DefId) -> Markdown {
    let (body, result) = (view.body(function), view.divergence().function(function));
    let mut text = Markdown::new();
    text.bold(match result.value(body, def) {
        Level::Uniform => "Uniform",
        Level::Divergent if result.is_disputed(def) => "Divergent in some releases",
        Level::Divergent => "Divergent",
        Level::Unknown => "Divergence unknown",
    });
    match body[def].def.and_then(|def| def.mark) {
        Some(mark) if result.contradicts_mark(body, def) => {
            let excuse = view.divergence().freshness.why_marks_differ();
            text.prose(format!(", though the dump says `{mark}`. {excuse}."))
        }
        Some(_) if result.computed(def) == Level::Unknown => {
            text.text(", as the dump says. It cannot be computed.")
        }
        _ => text.text("."),
    };
    text
}

fn divergence(view: &NirView, function: usize, def: DefId) -> Markdown {
    let (body, result) = (view.body(function), view.divergence().function(function));
    let mut text = verdict(view, function, def);
    let mut steps = result.steps_back(view.shader(), body, def).take(MOST_STEPS + 1).collect_vec();
    let is_long = steps.len() > MOST_STEPS;
    steps.reverse();
    let (head, tail) = steps.split_at(steps.len().saturating_sub(STEPS_AT_ENDS));
    text.paragraph();
    if is_long {
        text.item().prose("… a long chain, which `nir-lsp divergence --why` gives in full");
    } else {
        head.iter().take(STEPS_AT_ENDS).for_each(|word| add_step(&mut text, &word()));
        if head.len() > STEPS_AT_ENDS {
            text.item().text(format!("… {}", counted(head.len() - STEPS_AT_ENDS, "more step")));
        }
    }
    tail.iter().for_each(|word| add_step(&mut text, &word()));
    text.paragraph().prose(format!("Assumes {}.", view.divergence().assumption));
    text
}

/// The step's first name is its link.
fn add_step(text: &mut Markdown, step: &Step) {
    match step.text.splitn(3, '`').collect_tuple() {
        Some((before, name, after)) => {
            text.item().text(before).link(name, step.origin).prose(after)
        }
        None => text.item().prose(&step.text),
    };
}

fn uses(view: &NirView, body: &Body, def: DefId) -> Markdown {
    let (uses, mut text) = (body.uses(def), Markdown::new());
    text.text(counted(uses.len(), "use"));
    let user = |user| match user {
        User::Instr(id) => (body[id].origin, body[id].opcode_name()),
        User::If(id) => (body[id].origin, "if"),
    };
    let shown =
        uses.iter().take(MOST_USES).map(|at| user(at.user)).sorted().dedup_by(|a, b| a.0 == b.0);
    for (index, (line, opcode)) in shown.enumerate() {
        let name = view.map().def_name(line).map(|name| format!("{} = ", view.slice(name)));
        text.text(if index == 0 { ": " } else { ", " })
            .link(name.unwrap_or_default() + opcode, line);
    }
    text.text(if uses.len() > MOST_USES { ", …" } else { "." });
    if (1..=MOST_STEPS).contains(&uses.len()) {
        let (read, width) = (body.components_read(def), body.num_components(def));
        if width > 1 && read != ComponentMask::first(width) {
            text.text(" Only ").code(format!(".{}", read.letters(width))).text(" is read.");
        }
    }
    text
}
