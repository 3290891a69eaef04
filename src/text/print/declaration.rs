//! The header, variables and function declarations.

use itertools::{Itertools, chain};

use super::style::has_marked_def;
use super::{Item, Line};
use crate::dialect::Dialect;
use crate::layout::MEMBER_INDENT;
use nir_ir::{
    ComponentMask, Element, Function, HeaderKey, Origin, Placement, Shader, StructType, VarId,
    VarMode, Variable,
};

pub(super) fn header(shader: &Shader, dialect: Dialect, lines: &mut Vec<Line>) {
    if let Some(stage) = shader.stage {
        lines.push(Line::new(Item::Stage, Origin::NONE, 0, format!("shader: MESA_SHADER_{stage}")));
    }
    for field in &shader.header.fields {
        let text = match &field.value {
            Some(value) if field.name.ends_with('=') => format!("{} {value}", field.name),
            Some(value) => format!("{}: {value}", field.name),
            None => field.name.to_string(),
        };
        lines.push(Line::new(Item::HeaderField(field.origin), field.origin, 0, text));
    }
    // Without this field, Mesa's header and marks would be those of a later release.
    let has = |key| shader.header.get(key).is_some();
    if dialect.announces_marks()
        && has(HeaderKey::SubgroupSize)
        && !has(HeaderKey::DivergenceAnalysisRun)
        && shader.bodies().any(has_marked_def)
    {
        let text = format!("{}: true", HeaderKey::DivergenceAnalysisRun);
        lines.push(Line::new(Item::HeaderField(Origin::NONE), Origin::NONE, 0, text));
    }
}

pub(super) fn struct_lines(declared: &StructType) -> impl Iterator<Item = Line> {
    let members = declared.members.iter().map(|(name, ty)| format!("{MEMBER_INDENT}{ty} {name};"));
    let texts = chain!([format!("struct {} {{", declared.name)], members, ["}".to_owned()]);
    texts.map(|text| Line::new(Item::Struct, Origin::NONE, 0, text))
}

pub(super) fn variable_line(shader: &Shader, id: VarId, depth: usize) -> Line {
    let declared = &shader.variables[id];
    Line::new(Item::Variable(id), declared.origin, depth, variable(declared))
}

/// A `decl_var` line.
fn variable(variable: &Variable) -> String {
    let mut words = vec!["decl_var".to_owned()];
    words.extend(variable.qualifiers.iter().map(ToString::to_string));
    words.push(if variable.mode.is_temp() { String::new() } else { variable.mode.to_string() });
    words.push(variable.interpolation.to_string());
    words.push(if variable.access.is_empty() {
        "none".to_owned()
    } else {
        variable.access.join(" ")
    });
    words.extend(variable.image_format.iter().chain(&variable.precision).map(ToString::to_string));
    words.extend([variable.ty.to_string(), variable.name.to_string()]);
    words.extend(variable.placement.as_ref().map(|at| placement(variable, at)));
    words.extend(variable.compact.then(|| "compact".to_owned()));
    words
        .extend(variable.initializer.as_ref().map(|initializer| format!("= {}", initializer.text)));
    words.join(" ")
}

fn placement(variable: &Variable, placement: &Placement) -> String {
    let Placement { location, component, driver_location, binding } = placement;
    let count = match (&variable.mode, variable.ty.element) {
        (VarMode::System, _) => return format!("({location})"),
        (VarMode::ShaderIn | VarMode::ShaderOut, Element::Numeric { rows, columns, .. }) => {
            rows.saturating_mul(columns)
        }
        (VarMode::ShaderIn | VarMode::ShaderOut, Element::Image(_)) => 1,
        _ => 0,
    };
    let components = match count {
        1..16 => {
            let mask: ComponentMask =
                (*component..component.saturating_add(count).min(16)).collect();
            format!(".{}", mask.letters(count))
        }
        _ => String::new(),
    };
    format!("({location}{components}, {driver_location}, {binding})")
}

pub(super) fn function(function: &Function, dialect: Dialect) -> String {
    let mut params = function.params.iter().map(|param| match &param.name {
        Some(name) => format!("{} {name}", param.shape),
        None => param.shape.to_string(),
    });
    let attributes = function
        .attributes
        .iter()
        .format_with("", |attribute, f| f(&format_args!(" ({attribute})")));
    let params = if dialect.has_signatures() {
        params.join(", ")
    } else {
        format!("{} params", params.len())
    };
    format!("decl_function {} ({params}){attributes}", function.name)
}
