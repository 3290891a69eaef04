//! Keeping an excerpt's values for the lines that are not there.
//!
//! While a pass runs on an excerpt, each value is read by an instruction of unknown meaning. So no
//! pass takes it for dead, or thinks that it knows all its uses. Afterwards these readers go, and
//! whatever one has come to read gets the name that the missing lines know the value by.

use nir_ir::{
    AluOp, Body, Builder, Cursor, Def, DefId, Instr, InstrId, InstrKind, IntrinsicOp, Opaque,
    OpaqueKind, Origin, Problem, Shader, Src,
};

use super::Outcome;

/// No text can spell this opcode.
const READER: &str = "use outside";

struct Reader {
    id: InstrId,
    value: DefId,
    /// A register is read through this load.
    load: Option<InstrId>,
}

/// Runs `pass`. It fails if that would delete or copy the control flow around a value or a gap.
pub(super) fn keeping_values(
    name: &str,
    shader: &mut Shader,
    pass: impl FnOnce(&mut Shader) -> Outcome,
) -> Outcome {
    if !shader.provenance.is_excerpt {
        return pass(shader);
    }
    let mut after = shader.clone();
    let readers: Vec<_> = bodies(&mut after).map(add_readers).collect();
    if !pass(&mut after)? {
        return Ok(false);
    }
    for ((body, readers), before) in bodies(&mut after).zip(readers).zip(shader.bodies()) {
        if let Some(lost) = lost_value(body, &readers) {
            let message = format!(
                "{name} would remove or repeat this value, which lines outside the excerpt may use"
            );
            return Err(vec![Problem::error("incomplete", before[lost].origin, message)]);
        }
        if gaps(body).count() != gaps(before).count() {
            let message = format!("{name} would remove or repeat lines that the text leaves out");
            let origin = gaps(before).next().map_or(Origin::NONE, |gap| before[gap].origin);
            return Err(vec![Problem::error("incomplete", origin, message)]);
        }
        readers.iter().for_each(|reader| restore(body, reader, before));
    }
    let is_same = (&after.header, &after.variables) == (&shader.header, &shader.variables)
        && after.bodies().zip(shader.bodies()).all(|(a, b)| has_same_code(a, b));
    if !is_same {
        *shader = after;
    }
    Ok(!is_same)
}

fn bodies(shader: &mut Shader) -> impl Iterator<Item = &mut Body> {
    shader.functions.iter_mut().filter_map(|function| function.body.as_mut())
}

fn gaps(body: &Body) -> impl Iterator<Item = InstrId> {
    body.instrs().filter(|&instr| body[instr].is_gap())
}

fn add_readers(body: &mut Body) -> Vec<Reader> {
    let values: Vec<DefId> = body.instrs().filter(|&instr| body[instr].def.is_some()).collect();
    let add = |value: DefId| {
        let is_register = body[value].intrinsic_op() == Some(IntrinsicOp::DeclReg);
        let mut builder = Builder::after(body, value);
        let load = is_register.then(|| builder.load_reg(value));
        let (kind, name) = (OpaqueKind::UnknownIntrinsic, READER.into());
        let opaque = Opaque { kind, name, indices: Default::default() };
        let id =
            builder.instr(InstrKind::Opaque(opaque.into()), [load.unwrap_or(value).into()], None);
        Reader { id, value, load }
    };
    values.into_iter().map(add).collect()
}

/// One whose reader was deleted, or else any if a reader was copied.
fn lost_value(body: &Body, readers: &[Reader]) -> Option<DefId> {
    let deleted = readers.iter().find(|reader| body.block_of(reader.id).is_none());
    let last = readers.last()?.id;
    let copy = body.instrs().find(|&instr| instr > last && body[instr].opcode_name() == READER);
    let copied =
        copy.and_then(|copy| readers.iter().find(|own| body[own.id].origin == body[copy].origin));
    deleted.or(copied).map(|reader| reader.value)
}

fn restore(body: &mut Body, &Reader { id, value, load }: &Reader, before: &Body) {
    let (current, old) = (body[id].src(0), &before[value]);
    let stays = body.block_of(value).is_some();
    if load.is_some() || current == value || stays && body.shape(value) == body.shape(current) {
        body.remove(id);
        if let Some(load) = load.filter(|&load| !body.is_used(load)) {
            body.remove(load);
        }
        return;
    }
    if stays {
        body[value].def = Some(body.new_def(body.shape(value)));
    }
    let is_unnamed = body[current].def.is_some_and(|def| def.number >= before.next_number());
    let shape = Some(body.shape(current)).filter(|shape| shape.is_known()).unwrap_or(old.shape());
    let def = old.def.map(|def| Def { shape, ..def });
    if is_unnamed {
        body[current].def = def;
    } else {
        let (kind, srcs) = match &body[current].kind {
            kind @ (InstrKind::Const(_) | InstrKind::Deref(_)) => {
                (kind.clone(), body[current].srcs().to_vec())
            }
            _ => (InstrKind::Alu(AluOp::Mov.into()), vec![Src::from(current)]),
        };
        let copy = if stays {
            body.create(Instr::new(InstrKind::Undef, [], def, old.origin))
        } else {
            value
        };
        (body[copy].kind, body[copy].def) = (kind, def);
        body.set_srcs(copy, srcs);
        body.move_to(copy, Cursor::Before(id));
    }
    body.remove(id);
}

fn has_same_code(a: &Body, b: &Body) -> bool {
    let is_same = |instr: InstrId| {
        (&a[instr].kind, a[instr].def, a[instr].srcs())
            == (&b[instr].kind, b[instr].def, b[instr].srcs())
    };
    a.walk().eq(b.walk())
        && a.instrs().eq(b.instrs())
        && a.instrs().all(is_same)
        && a.ifs().all(|id| a[id].condition() == b[id].condition())
}
