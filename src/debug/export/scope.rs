//! The names and declarations that the code of every function shares.

use super::code::{Code, Identifiers, Written, quoted};
use super::types::Types;
use super::{variables, words};
use nir_ir::{Function, Shader, Stage, VarId};
use rustc_hash::FxHashMap;

/// What the code of every function refers to.
pub(super) struct Scope<'a> {
    pub shader: &'a Shader,
    pub stage: Stage,
    pub types: Types,
    pub variables: FxHashMap<VarId, String>,
    pub functions: FxHashMap<&'a str, String>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(shader: &'a Shader, stage: Stage) -> Self {
        let mut identifiers = Identifiers::default();
        let variables =
            shader.variables.iter().map(|(id, own)| (id, identifiers.fresh("var", &own.name)));
        let variables = variables.collect();
        let functions = shader
            .functions
            .iter()
            .map(|own| (own.name.as_str(), identifiers.fresh("fn", &own.name)));
        Self { shader, stage, types: Types::of(shader), variables, functions: functions.collect() }
    }

    pub(super) fn function(&self, name: &str) -> Written<&String> {
        self.functions.get(name).ok_or_else(|| format!("a use of `{name}`, which is not declared,"))
    }

    pub(super) fn declare(&self, code: &mut Code, vars: &[VarId]) {
        for var in vars {
            let variable = &self.shader.variables[*var];
            code.of_line(variable.origin, |code| {
                variables::write(code, variable, &self.variables[var], &self.types, self.stage)
            });
        }
        code.gap();
    }

    pub(super) fn declare_function(&self, code: &mut Code, function: &Function) -> Written<()> {
        const FLAGS: &[(&str, &str)] = &[
            ("entrypoint", "is_entrypoint"),
            ("exported", "is_exported"),
            ("inline", "should_inline"),
            ("noinline", "dont_inline"),
        ];
        let Function { name, params, attributes, .. } = function;
        if self.shader.functions.iter().filter(|other| other.name == *name).count() > 1 {
            return Err(format!("two functions with the one name `{name}`"));
        }
        let identifier = self.function(name)?;
        code.line(format_args!(
            "UNUSED nir_function *{identifier} = nir_function_create(b->shader, {});",
            quoted(name)
        ));
        let mut set = |member: &str, value: &dyn ToString| {
            code.line(format_args!("{identifier}->{member} = {};", value.to_string()));
        };
        for attribute in attributes {
            if let Some(flag) = words::look_up(FLAGS, attribute) {
                set(flag, &true);
                continue;
            }
            for (axis, size) in attribute.splitn(3, 'x').enumerate() {
                let size: u32 = size.parse().map_err(|_| format!("the attribute `{attribute}`"))?;
                set(&format!("workgroup_size[{axis}]"), &size);
            }
        }
        if !params.is_empty() {
            set("num_params", &params.len());
            set("params", &format!("rzalloc_array(b->shader, nir_parameter, {})", params.len()));
        }
        for (index, param) in params.iter().enumerate() {
            if !param.shape.is_known() {
                return Err("a parameter whose size is not printed".into());
            }
            set(&format!("params[{index}].num_components"), &param.shape.num_components);
            set(&format!("params[{index}].bit_size"), &param.shape.bit_size);
            match param.name.as_deref() {
                Some("return") => set(&format!("params[{index}].is_return"), &true),
                Some(name) => set(&format!("params[{index}].name"), &quoted(name)),
                None => {}
            }
        }
        Ok(())
    }
}
