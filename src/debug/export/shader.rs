//! The statements that build a whole shader: its header, types, variables and functions.

use nir_ir::{Function, Header, Shader, Stage, VarId, VarMode};

use super::body::BodyWriter;
use super::code::Code;
use super::header;
use super::scope::Scope;

/// Gives the header that Mesa prints for what is built, less the shader's name.
pub(super) fn write(code: &mut Code, shader: &Shader, stage: Stage) -> Header {
    let header = header::write(code, &shader.header, stage);
    code.gap();
    let mut scope = Scope::new(shader, stage);
    scope.types.write_structs(code);
    code.gap();
    let is_resource = |&var: &VarId| {
        matches!(
            shader.variables[var].mode,
            VarMode::Uniform | VarMode::Image | VarMode::Ubo | VarMode::Ssbo
        )
    };
    if shader.globals.iter().any(is_resource) {
        code.omission("the descriptor sets and state slots of these variables, if they have any.");
    }
    scope.declare(code, &shader.globals);

    let is_plain = has_only_main(shader);
    if !is_plain {
        code.line("exec_node_remove(&b->impl->function->node);");
        for function in &shader.functions {
            code.of_line(function.origin, |code| scope.declare_function(code, function));
        }
    }
    for function in &shader.functions {
        let Some(body) = &function.body else { continue };
        if !is_plain {
            let identifier = &scope.functions[function.name.as_str()];
            code.gap();
            code.line("{");
            code.depth += 1;
            code.line(format_args!(
                "*b = nir_builder_at(nir_after_impl(nir_function_impl_create({identifier})));"
            ));
        }
        if let Some(preamble) = &body.preamble {
            code.of_line(body.origin, |code| {
                let preamble = scope.function(preamble)?;
                code.line(format_args!("b->impl->preamble = {preamble};"));
                code.line(format_args!("{preamble}->is_preamble = true;"));
                Ok(())
            });
        }
        scope.declare(code, &body.locals);
        BodyWriter::new(&scope, body, code.release).write(code);
        if !is_plain {
            code.depth -= 1;
            code.line("}");
        }
    }
    code.gap();
    header
}

/// Whether the function that a new builder comes with is all that the shader has.
pub(super) fn has_only_main(shader: &Shader) -> bool {
    matches!(shader.functions.as_slice(), [Function { name, params, attributes, body: Some(_), .. }]
        if name == "main" && params.is_empty() && attributes[..] == ["entrypoint"])
}
