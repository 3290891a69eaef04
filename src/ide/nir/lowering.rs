//! What a compiler option makes of one instruction. The real pass runs on a shader that holds just
//! that instruction, so the time does not depend on the dump's size.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::NirView;
use crate::Markdown;
use nir_ir::cancel::Cancel;
use nir_ir::{
    Body, Cursor, Def, DefId, DerefKind, Function, Instr, InstrId, InstrKind, Opaque, OpaqueKind,
    Origin, Provenance, Shader, Shape, Src, VarId, VarMode, Variables,
};
use nir_passes::Runner;
use nir_text::print::{self, BodyItem, Item};

/// The most specific come first.
const MOST_LOWERINGS: usize = 3;

/// A longer lowering is cut.
const MOST_LINES: usize = 16;

pub(super) fn previews(view: &NirView, body: &Body, id: InstrId) -> Markdown {
    let mut text = Markdown::new();
    let (mut alone, copy) = isolated(view.shader(), body, id);
    // Even asking which passes apply takes a valid shader, which the dump need not be.
    if !nir_analysis::validate(&alone).is_empty() || nir_passes::admit(&mut alone).is_err() {
        return text;
    }
    let passes = alone.bodies().flat_map(|body| nir_passes::lowerings(&alone, body, copy));
    for pass in passes.take(MOST_LOWERINGS) {
        let mut shader = alone.clone();
        let mut runner = Runner::new(&view.settings, &Cancel::default());
        let pass_ran = pass.parse().is_ok_and(|pass| runner.invoke(&pass, &mut shader) == Ok(true));
        if pass_ran {
            nir_passes::opt::dce(&mut shader);
            text.text("With ").code(pass).text(":").code_block("mesa-nir", code(&shader));
        }
    }
    text
}

/// A shader with a copy of the instruction and the derefs that lead to it, and that copy. Its other
/// sources are constants or external.
fn isolated(shader: &Shader, body: &Body, id: InstrId) -> (Shader, InstrId) {
    let mut copier = Copier { from: body, to: Body::new(), copies: FxHashMap::default() };
    // New values then get numbers that the dump does not use.
    let last =
        Def { shape: Shape::scalar(32), number: body.next_number().saturating_sub(1), mark: None };
    copier.to.create(Instr::new(InstrKind::External, [], Some(last), Origin::NONE));

    let derefs = body[id].srcs().iter().flat_map(|src| body.deref_path(src.def));
    for deref in derefs.filter(|&step| body[step].as_deref().is_some()).unique() {
        copier.copy(deref, Origin::NONE);
    }
    let copy = copier.copy(id, body[id].origin);
    if body[id].def.is_some() {
        // An instruction of unknown meaning keeps the result alive.
        let reader = Opaque {
            kind: OpaqueKind::UnknownIntrinsic,
            name: "use".into(),
            indices: Default::default(),
        };
        let reader = InstrKind::Opaque(reader.into());
        copier.append(Instr::new(reader, [copy.into()], None, Origin::NONE));
    }
    let (variables, globals) = named_variables(shader, &mut copier.to);
    let function = Function { name: "main".into(), body: Some(copier.to), ..Function::default() };
    let alone = Shader {
        header: shader.header.clone(),
        variables,
        globals,
        functions: vec![function],
        provenance: Provenance { is_excerpt: true, ..shader.provenance.clone() },
        ..Shader::new(shader.stage)
    };
    (alone, copy)
}

/// Copies of the variables that `body` names, and which of them are global. It then names the copies.
fn named_variables(shader: &Shader, body: &mut Body) -> (Variables, Vec<VarId>) {
    let (mut variables, mut copies) = (Variables::new(), FxHashMap::default());
    for id in body.instrs().collect_vec() {
        if let InstrKind::Deref(deref) = &mut body[id].kind
            && let DerefKind::Var(var) = &mut deref.kind
        {
            *var = *copies
                .entry(*var)
                .or_insert_with(|| variables.push(shader.variables[*var].clone()));
        }
    }
    let is_global = |&var: &VarId| variables[var].mode != VarMode::FunctionTemp;
    let globals = variables.keys().filter(is_global).collect();
    (variables, globals)
}

struct Copier<'a> {
    from: &'a Body,
    to: Body,
    copies: FxHashMap<DefId, DefId>,
}

impl Copier<'_> {
    fn copy(&mut self, id: InstrId, origin: Origin) -> InstrId {
        let instr = &self.from[id];
        let srcs = instr.srcs().iter().map(|src| Src::swizzled(self.source(src.def), src.swizzle));
        let srcs = srcs.collect_vec();
        let copy = self.append(Instr::new(instr.kind.clone(), srcs, unmarked(instr), origin));
        self.copies.insert(id, copy);
        copy
    }

    fn source(&mut self, id: DefId) -> DefId {
        *self.copies.entry(id).or_insert_with(|| {
            let kind =
                self.from[id].as_const().cloned().map_or(InstrKind::External, InstrKind::Const);
            self.to.create(Instr::new(kind, [], unmarked(&self.from[id]), Origin::NONE))
        })
    }

    fn append(&mut self, instr: Instr) -> InstrId {
        self.to.insert(Cursor::BlockEnd(self.to.start_block()), instr)
    }
}

fn unmarked(instr: &Instr) -> Option<Def> {
    instr.def.map(|def| Def { mark: None, ..def })
}

/// What a pass makes has the origin of what it replaces, and the rest of the copy has none.
fn code(shader: &Shader) -> String {
    let is_shown = |line: &print::Line| {
        matches!(line.item, Item::Body(_, BodyItem::Instr(_))) && line.origin != Origin::NONE
    };
    let lines = print::lines(shader).into_iter().filter(is_shown).collect_vec();
    let rest =
        (lines.len() > MOST_LINES).then(|| format!("// and {} more", lines.len() - MOST_LINES));
    lines.iter().take(MOST_LINES).map(|line| line.text.trim().to_owned()).chain(rest).join("\n")
}
