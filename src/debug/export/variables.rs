//! Variables and their initializers.

use itertools::Itertools;
use nir_ir::{BaseType, Element, Initializer, Interpolation, Stage, VarMode, Variable};

use super::code::{Code, Written, name, quoted};
use super::types::{Types, lacks_stride};
use super::words;

pub(super) fn write(
    code: &mut Code,
    variable: &Variable,
    identifier: &str,
    types: &Types,
    stage: Stage,
) -> Written<()> {
    let (ty, own_name) = (types.expression(&variable.ty)?, quoted(&variable.name));
    if lacks_stride(&variable.ty, &variable.mode) {
        code.omission("the stride of this array.");
    }
    let creation = match &variable.mode {
        VarMode::FunctionTemp => format!("nir_local_variable_create(b->impl, {ty}, {own_name})"),
        mode => {
            let mode = words::mode(&mode.to_string())?;
            format!("nir_variable_create(b->shader, {mode}, {ty}, {own_name})")
        }
    };
    let data = data(variable, stage)?;
    // Mesa's builds warn of a name that is not used.
    let attribute = if data.is_empty() { "UNUSED " } else { "" };
    code.line(format_args!("{attribute}nir_variable *{identifier} = {creation};"));
    for (member, value) in data {
        code.line(format_args!("{identifier}->data.{member} = {value};"));
    }
    if variable.placement.is_none()
        && matches!(variable.mode, VarMode::ShaderIn | VarMode::ShaderOut)
    {
        code.omission("the location of this variable.");
        code.line(format_args!("{identifier}->data.location = -1;"));
    }
    if let Some(initializer) = &variable.initializer {
        initialize(code, variable, initializer, identifier);
    }
    Ok(())
}

/// The members of `nir_variable_data` that differ from those of a new variable.
fn data(variable: &Variable, stage: Stage) -> Written<Vec<(String, String)>> {
    let mut data = Vec::new();
    let mut set = |member: &str, value: String| data.push((member.to_owned(), value));
    if let Some(placement) = &variable.placement {
        let numbers = [
            ("location", words::location(&placement.location)?),
            ("location_frac", placement.component.to_string()),
            ("driver_location", placement.driver_location.to_string()),
            ("binding", placement.binding.to_string()),
        ];
        for (member, value) in numbers.into_iter().filter(|own| own.1 != "0") {
            set(member, value);
        }
    }
    let is_varying = match variable.mode {
        VarMode::ShaderIn => !matches!(stage, Stage::Vertex | Stage::Kernel),
        VarMode::ShaderOut => stage != Stage::Fragment,
        _ => false,
    };
    let default = if is_varying { Interpolation::Smooth } else { Interpolation::None };
    if variable.interpolation != default {
        set("interpolation", variable.interpolation.to_string());
    }
    for qualifier in &variable.qualifiers {
        set(&name("", qualifier)?, "true".into());
    }
    if variable.compact {
        set("compact", "true".into());
    }
    if !variable.access.is_empty() {
        set("access", words::access(&variable.access)?);
    }
    if let Some(format) = variable.image_format.as_ref().filter(|&format| format != "none") {
        set("image.format", words::format(format)?);
    }
    if let Some(precision) = &variable.precision {
        set("precision", name("GLSL_PRECISION_", &precision.trim_end_matches('p').to_uppercase())?);
    }
    Ok(data)
}

/// Whether the text has every scalar. It has not for a struct, a pointer or an inline sampler.
pub(super) fn is_reproducible(variable: &Variable, initializer: &Initializer) -> bool {
    let count = match variable.ty.element {
        Element::Numeric { rows, columns, .. } => u64::from(rows) * u64::from(columns),
        _ => 0,
    };
    let is_whole = |scalars: &Vec<_>| {
        count > 0 && scalars.len() as u64 == variable.ty.flat_length().saturating_mul(count)
    };
    initializer.text == "null" || initializer.scalars.as_ref().is_some_and(is_whole)
}

fn initialize(code: &mut Code, variable: &Variable, initializer: &Initializer, identifier: &str) {
    if !is_reproducible(variable, initializer) {
        return code.omission("this variable's initializer.");
    }
    let mut bits = "NULL".to_owned();
    if let Some(scalars) = initializer.scalars.as_ref().filter(|_| initializer.text != "null") {
        if variable.ty.scalar_type().is_some_and(|ty| ty.base == BaseType::Float) {
            code.omission("the exact values. The dump has six decimals of each.");
        }
        code.line(format_args!("static const uint64_t bits_{identifier}[] = {{"));
        for row in scalars.chunks(8) {
            let row = row.iter().map(|scalar| format!("{:#x},", scalar.as_uint())).join(" ");
            code.line(format_args!("   {row}"));
        }
        code.line(format_args!("}}, *next_{identifier};"));
        code.line(format_args!("next_{identifier} = bits_{identifier};"));
        bits = format!("&next_{identifier}");
    }
    let constant = format!("{}(b, {identifier}->type, {bits})", code.helper("constant_of"));
    code.line(format_args!("{identifier}->constant_initializer = {constant};"));
}
