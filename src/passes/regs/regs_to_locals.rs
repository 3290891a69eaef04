//! Registers become local variables again, so that the passes for those bring them to SSA form.

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use nir_ir::{
    AluOp, AluType, ArrayIndex, BaseType, Body, Builder, DefId, GlslType, IndexKey, InstrId,
    RegAccess, RegDecl, Shader, VarMode, Variable,
};

pub fn lower_regs_to_locals(shader: &mut Shader) -> bool {
    shader.transform_with_variables(|body, variables| {
        let decls = body.instrs().filter_map(|reg| Some((reg, variable(body, reg)?)));
        let locals: FxHashMap<_, _> = decls.map(|(reg, var)| (reg, variables.push(var))).collect();
        body.rewrite_instrs(|body, instr| {
            let Some(access) = body.reg_access(instr) else { return false };
            let Some(&var) = locals.get(&access.reg) else { return false };
            let mut builder = Builder::before(body, instr);
            let whole = builder.deref_var(var, &variables[var]);
            lower(builder, instr, access, whole);
            true
        });
        body.rewrite_instrs(|body, instr| {
            let Some(&var) = locals.get(&instr) else { return false };
            body.locals.push(var);
            body.remove(instr);
            true
        })
    })
}

fn variable(body: &Body, reg: DefId) -> Option<Variable> {
    let RegDecl { shape, num_array_elems, .. } = body.reg_decl(reg)?;
    let base = if shape.bit_size == 1 { BaseType::Bool } else { BaseType::Uint };
    let vector = GlslType::vector(AluType::sized(base, shape.bit_size), shape.num_components);
    let ty = if num_array_elems == 0 { vector } else { vector.array_of(num_array_elems) };
    let name = format_smolstr!("r{}", body[reg].def?.number);
    Some(Variable { origin: body[reg].origin, ..Variable::new(name, VarMode::FunctionTemp, ty) })
}

fn lower(mut builder: Builder, instr: InstrId, access: RegAccess, whole: DefId) {
    let index = match access.indirect {
        Some(index) if access.base == 0 => ArrayIndex::Dynamic(index),
        Some(index) => ArrayIndex::Dynamic(builder.alu_imm(AluOp::Iadd, index, access.base)),
        None => ArrayIndex::Const(access.base),
    };
    let is_array = builder.body[whole].as_deref().is_some_and(|deref| deref.ty.is_array());
    let deref = is_array.then(|| builder.deref_array(whole, index)).flatten().unwrap_or(whole);
    let modified = |builder: &mut Builder, value, key, op| {
        let is_set = builder.body[instr].as_intrinsic().is_some_and(|own| own.flag(key));
        if is_set { builder.alu(op, [value]) } else { value }
    };
    if let Some(value) = access.value {
        let value = modified(&mut builder, value, IndexKey::LegacyFsat, AluOp::Fsat);
        builder.store_deref(deref, value, access.write_mask);
    } else {
        let value = builder.load_deref(deref);
        let value = modified(&mut builder, value, IndexKey::LegacyFabs, AluOp::Fabs);
        let value = modified(&mut builder, value, IndexKey::LegacyFneg, AluOp::Fneg);
        builder.body.replace_uses(instr, value);
    }
    builder.body.remove(instr);
}
