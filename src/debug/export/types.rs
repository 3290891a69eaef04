//! GLSL types. A struct has the members that the dump declares, or else those that its derefs name.

use itertools::Itertools;
use nir_ir::{
    BaseType, Body, Deref, DerefKind, Element, GlslType, InstrId, Origin, Shader, VarMode,
};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::code::{Code, Identifiers, Written, name, quoted};
use super::prepare::without_variant;
use crate::shaders::declared_variables;

/// How the names start of built-in types that are [opaque](Element::Opaque) to the IR.
const OTHER_BUILTINS: [&str; 7] =
    ["bfloat16_t", "bf16vec", "e4m3fn_t", "e4m3fnvec", "e5m2_t", "e5m2vec", "vbuffer"];

type Member = (SmolStr, GlslType);

#[derive(Debug, Default)]
struct Struct {
    identifier: String,
    members: Vec<Member>,
    is_declared: bool,
    is_written: bool,
    /// The first line that has it.
    origin: Origin,
}

#[derive(Debug, Default)]
pub(super) struct Types {
    structs: FxHashMap<String, Struct>,
    /// The structs' names, as they appear.
    order: Vec<String>,
    identifiers: Identifiers,
}

/// That of the struct that the type is, or is an array of.
fn struct_name(ty: &GlslType) -> Option<String> {
    let name = ty.without_array().to_string();
    let is_builtin = matches!(name.as_str(), "void" | "sampler" | "samplerShadow")
        || OTHER_BUILTINS.iter().any(|start| name.starts_with(start))
        || name.trim_start_matches(['i', 'u']).starts_with("textureSubpassInput");
    (ty.element == Element::Opaque && !is_builtin).then_some(name)
}

/// The struct's type and the member, if the instruction selects one.
fn selection(body: &Body, id: InstrId) -> Option<(&GlslType, Member)> {
    let Deref { kind: DerefKind::Struct(member), ty, .. } = body[id].as_deref()? else {
        return None;
    };
    Some((&body[body.deref_parent(id)?].as_deref()?.ty, (member.clone(), ty.clone())))
}

/// Whether it is an array whose stride matters, and is not printed.
pub(super) fn lacks_stride(ty: &GlslType, mode: &VarMode) -> bool {
    use VarMode::*;
    ty.is_array() && matches!(mode, Ubo | Ssbo | PushConst | Global | Constant)
}

impl Types {
    pub(super) fn of(shader: &Shader) -> Self {
        let mut types = Self::default();
        for declared in &shader.structs {
            let ty = GlslType::from_name(&declared.name);
            for (name, member) in &declared.members {
                types.add_member(&ty, (name.clone(), without_variant(member)), Origin::NONE);
            }
            types.note(&ty, Origin::NONE).into_iter().for_each(|own| own.is_declared = true);
        }
        for var in declared_variables(shader) {
            types.note(&shader.variables[var].ty, shader.variables[var].origin);
        }
        for (body, id) in shader.instr_ids() {
            if let Some((parent, member)) = selection(body, id) {
                types.add_member(parent, member, body[id].origin);
            } else if let Some(deref) = body[id].as_deref() {
                types.note(&deref.ty, body[id].origin);
            }
        }
        types
    }

    fn note(&mut self, ty: &GlslType, origin: Origin) -> Option<&mut Struct> {
        Some(self.structs.entry(struct_name(ty)?).or_insert_with_key(|name| {
            self.order.push(name.clone());
            Struct { identifier: self.identifiers.fresh("type", name), origin, ..Struct::default() }
        }))
    }

    /// Two structs may have one name. If their members differ in type, the struct gets both.
    fn add_member(&mut self, parent: &GlslType, member: Member, origin: Origin) {
        self.note(&member.1, origin);
        if let Some(own) = self.note(parent, origin).filter(|own| !own.members.contains(&member)) {
            own.members.push(member);
        }
    }

    /// The position of the member that a `deref_struct` selects.
    pub(super) fn member_index(&self, body: &Body, id: InstrId) -> Option<usize> {
        let (parent, member) = selection(body, id)?;
        self.structs.get(&struct_name(parent)?)?.members.iter().position(|own| *own == member)
    }

    /// Each comes after the types of its members.
    pub(super) fn write_structs(&mut self, code: &mut Code) {
        let mut waiting = std::mem::take(&mut self.order);
        while !waiting.is_empty() {
            let is_written =
                |(_, ty): &Member| struct_name(ty).is_none_or(|it| self.structs[&it].is_written);
            let ready =
                waiting.iter().position(|name| self.structs[name].members.iter().all(is_written));
            let name = waiting.remove(ready.unwrap_or(0));
            code.of_line(self.structs[&name].origin, |code| match ready {
                None => Err(format!("two nested structs with the one name `{name}`")),
                Some(_) => self.write_struct(code, &name),
            });
            self.structs.entry(name).or_default().is_written = true;
        }
    }

    fn write_struct(&self, code: &mut Code, name: &str) -> Written<()> {
        if name.starts_with("coopmat<") {
            return Err("a cooperative matrix".into());
        }
        let Struct { identifier, members, is_declared, .. } = &self.structs[name];
        code.omission(match is_declared {
            true => format!("the offsets and strides of `{name}`."),
            false => {
                format!("`{name}` has only the members that are used, with no offsets or strides.")
            }
        });
        let start = format!("{}(b, {}, {}", code.helper("struct_of"), quoted(name), members.len());
        let mut text = format!("const struct glsl_type *{identifier} = {start}");
        for (name, ty) in members {
            text += &format!(",\n   {}, {}, -1", self.expression(ty)?, quoted(name));
        }
        code.lines(&(text + ");"));
        Ok(())
    }

    pub(super) fn expression(&self, ty: &GlslType) -> Written {
        let element = match struct_name(ty) {
            Some(name) => self.structs[&name].identifier.clone(),
            None => builtin(&ty.without_array())?,
        };
        let array_of = |inner, length| format!("glsl_array_type({inner}, {length}, 0)");
        Ok(ty.dims.iter().rfold(element, array_of))
    }
}

/// A name such as `mat4x16a0BRM` ends in a stride, an alignment and an order.
fn builtin(ty: &GlslType) -> Written {
    let text = ty.to_string();
    let layout = text.rsplit_once('x').and_then(|(_, layout)| {
        let (stride, alignment, order) = layout.split(['a', 'B']).collect_tuple()?;
        Some((stride.parse::<u32>().ok()?, alignment.parse::<u32>().ok()?, order == "RM"))
    });
    let (Element::Numeric { ty, rows, columns }, Some((stride, alignment, is_row_major))) =
        (ty.element, layout)
    else {
        return name("&glsl_type_builtin_", &text);
    };
    let base = match (ty.base, ty.bit_size) {
        (BaseType::Float, Some(64)) => "DOUBLE".into(),
        (base, Some(1 | 32)) => base.to_string().to_uppercase(),
        _ => ty.to_string().to_uppercase(),
    };
    Ok(format!(
        "glsl_simple_explicit_type(GLSL_TYPE_{base}, {rows}, {columns}, {stride}, {is_row_major}, {alignment})"
    ))
}
