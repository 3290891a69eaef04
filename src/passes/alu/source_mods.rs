//! Folding negations, absolute values and saturation into the instructions beside them.
//!
//! Today's NIR has no modifiers, so an instruction that folds stays, marked `as_modifier`, and the
//! shader prints in the syntax of 23.2. In program order, each negation and absolute value is merged
//! with the marked ones under it into at most one `neg` of one `abs`. The ALU sources of the matching
//! type read that; any other use keeps the instruction. Then a float instruction that only `fsat`s read
//! saturates: one marked `fsat` reads it whole, and any others become moves of that.

use crate::{Action, Param, ParamKind, Pass, edit};
use nir_ir::{AluOp, BaseType, Body, Builder, Cursor, DefId, InstrId, InstrKind, Shader, Src, Use};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_to_source_mods",
    summary: "Turns negations, absolute values and fsat into modifiers, shown in the syntax of Mesa 23.2.",
    params: &[Param {
        name: "options",
        summary: "The modifiers to use: int for ineg and iabs, float for fneg, fabs and fsat.",
        kind: ParamKind::Set(&["int", "float"]),
        default: "int+float",
    }],
    action: Action::Shader(|shader, context| {
        let has = |word| context.words("options").any(|own| own == word);
        Ok(lower_to_source_mods(shader, has("int"), has("float")))
    }),
};

#[derive(Clone, Copy)]
struct Family {
    ty: BaseType,
    neg: AluOp,
    abs: AluOp,
}

const INT: Family = Family { ty: BaseType::Int, neg: AluOp::Ineg, abs: AluOp::Iabs };
const FLOAT: Family = Family { ty: BaseType::Float, neg: AluOp::Fneg, abs: AluOp::Fabs };

fn lower_to_source_mods(shader: &mut Shader, int: bool, float: bool) -> bool {
    let progress = shader.transform(|body| {
        let folded = body.rewrite_instrs(|body, instr| {
            int && fold_into_uses(body, instr, INT) || float && fold_into_uses(body, instr, FLOAT)
        });
        folded | (float && body.rewrite_instrs(|body, instr| fold_saturate(body, instr).is_some()))
    });
    shader.shows_modifiers |= progress;
    progress
}

fn is_marked(body: &Body, instr: InstrId) -> bool {
    body[instr].as_alu().is_some_and(|alu| alu.as_modifier)
}

fn mark(body: &mut Body, instr: InstrId) {
    if let InstrKind::Alu(alu) = &mut body[instr].kind {
        alu.as_modifier = true;
    }
}

impl Family {
    fn includes(self, body: &Body, instr: InstrId) -> bool {
        body[instr].alu_op().is_some_and(|op| op == self.neg || op == self.abs)
    }

    fn folds_into(self, body: &Body, at: Use) -> bool {
        at.instr().is_some_and(|user| {
            body[user].as_alu().is_some_and(|alu| !alu.as_modifier)
                && body.src_type(user, at.src_index()) == Some(self.ty)
        })
    }

    /// What `instr` and the modifiers under it do to which value: the source, then `abs` and `neg`.
    fn normal_form(self, body: &Body, instr: InstrId) -> (Src, bool, bool) {
        let (mut src, mut abs, mut neg) = (Src::from(instr), false, false);
        while src.def == instr || is_marked(body, src.def) && self.includes(body, src.def) {
            let is_abs = body[src.def].alu_op() == Some(self.abs);
            neg ^= !abs && !is_abs;
            abs |= is_abs;
            let inner = body[src.def].srcs()[0];
            src = Src::swizzled(inner.def, src.swizzle.through(inner.swizzle));
        }
        (src, abs, neg)
    }
}

fn fold_into_uses(body: &mut Body, instr: InstrId, family: Family) -> bool {
    if !family.includes(body, instr) || is_marked(body, instr) {
        return false;
    }
    let mut uses = body.uses(instr).to_vec();
    uses.retain(|&at| family.folds_into(body, at));
    if uses.is_empty() {
        return false;
    }
    let (mut src, abs, neg) = family.normal_form(body, instr);
    let width = body.num_components(instr);
    for op in [abs.then_some(family.abs), neg.then_some(family.neg)].into_iter().flatten() {
        src = Builder::before(body, instr).alu_swizzled(op, [src], width).into();
        mark(body, src.def);
    }
    edit::redirect_alu_uses(body, uses, src);
    remove_unused(body, instr, family);
    true
}

fn remove_unused(body: &mut Body, mut def: DefId, family: Family) {
    while !body.is_used(def) && family.includes(body, def) {
        let inner = body[def].src(0);
        body.remove(def);
        def = inner;
    }
}

fn fold_saturate(body: &mut Body, producer: InstrId) -> Option<()> {
    let alu = body[producer].as_alu().filter(|alu| !alu.as_modifier)?;
    (alu.op.info().result.ty.base == BaseType::Float).then_some(())?;
    let saturates =
        |&user: &InstrId| body[user].alu_op() == Some(AluOp::Fsat) && !is_marked(body, user);
    let users = body.uses(producer).iter().map(|at| at.instr().filter(saturates));
    let (users, width) = (users.collect::<Option<Vec<_>>>()?, body.num_components(producer));
    let reads_whole = |user: InstrId| {
        body.num_components(user) == width && body[user].srcs()[0].swizzle.is_identity(width)
    };
    match users[..] {
        [] => return None,
        [user] if reads_whole(user) => mark(body, user),
        _ => {
            let origin = body[producer].origin;
            let saturated =
                Builder::new(body, Cursor::After(producer), origin).alu(AluOp::Fsat, [producer]);
            mark(body, saturated);
            for user in users {
                body[user].kind = InstrKind::Alu(AluOp::Mov.into());
                body.rewrite_use(Use::of_instr(user, 0), saturated);
            }
        }
    }
    Some(())
}
