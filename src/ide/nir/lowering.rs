//! What a compiler option makes of one instruction. The real pass runs on a shader that holds just
//! that instruction, so the time does not depend on the dump's size.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::NirView;
use crate::cancel::Cancel;
use crate::ide::Markdown;
use crate::ir::{
    Body, Cursor, Def, DefId, Function, Instr, InstrId, InstrKind, Opaque, OpaqueKind, Origin,
    Shader, Shape, Src,
};
use crate::passes::{self, Runner};
use crate::text::print::{self, BodyItem, Item};

/// A longer lowering is cut.
const MOST_LINES: usize = 16;

/// Stands for the uses of the instruction, so that its result stays and can be named.
const READER: &str = "use";

pub(super) fn previews(view: &NirView, body: &Body, id: InstrId) -> Markdown {
    let mut text = Markdown::new();
    let passes = passes::alu::lowerings(body, id);
    if passes.is_empty() {
        return text;
    }
    let alone = isolated(view.shader(), body, id);
    if !crate::analysis::validate(&alone).is_empty() {
        return text;
    }
    for pass in passes {
        let mut shader = alone.clone();
        let mut runner = Runner::new(&view.settings, &Cancel::default());
        let pass_ran = pass.parse().is_ok_and(|pass| runner.invoke(&pass, &mut shader) == Ok(true));
        if pass_ran {
            passes::opt::dce(&mut shader);
            text.text("With ").code(pass).text(":").code_block("mesa-nir", code(&shader));
        }
    }
    text
}

fn isolated(shader: &Shader, body: &Body, id: InstrId) -> Shader {
    let mut alone = Body::new();
    let end = Cursor::BlockEnd(alone.start_block());
    // New values then get numbers that the dump does not use.
    let last =
        Def { shape: Shape::scalar(32), number: body.next_number().saturating_sub(1), mark: None };
    alone.create(Instr::new(InstrKind::External, [], Some(last), Origin::NONE));

    let mut copies = FxHashMap::<DefId, DefId>::default();
    let unmarked = |id: DefId| body[id].def.map(|def| Def { mark: None, ..def });
    let mut source = |src: &Src| {
        let copy = *copies.entry(src.def).or_insert_with(|| {
            let kind =
                body[src.def].as_const().cloned().map_or(InstrKind::External, InstrKind::Const);
            alone.create(Instr::new(kind, [], unmarked(src.def), Origin::NONE))
        });
        Src::swizzled(copy, src.swizzle)
    };
    let srcs = body[id].srcs().iter().map(&mut source).collect_vec();
    let copy =
        alone.insert(end, Instr::new(body[id].kind.clone(), srcs, unmarked(id), Origin::NONE));
    if body[id].def.is_some() {
        let reader = Opaque {
            kind: OpaqueKind::UnknownIntrinsic,
            name: READER.into(),
            indices: Default::default(),
        };
        alone.insert(
            end,
            Instr::new(InstrKind::Opaque(reader.into()), [copy.into()], None, Origin::NONE),
        );
    }
    let function = Function { name: "main".into(), body: Some(alone), ..Function::default() };
    Shader { functions: vec![function], is_excerpt: true, ..Shader::new(shader.stage) }
}

fn code(shader: &Shader) -> String {
    let Some(body) = shader.entry() else { return String::new() };
    let is_shown = |item| matches!(item, Item::Body(_, BodyItem::Instr(id)) if body[id].opcode_name() != READER);
    let lines = print::lines(shader).into_iter().filter(|line| is_shown(line.item)).collect_vec();
    let rest =
        lines.len().checked_sub(MOST_LINES + 1).map(|more| format!("// and {} more", more + 1));
    lines.iter().take(MOST_LINES).map(|line| line.text.trim().to_owned()).chain(rest).join("\n")
}
