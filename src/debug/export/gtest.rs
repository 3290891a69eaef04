//! A test in the form of Mesa's `src/compiler/nir/tests`.

use std::str::FromStr;

use nir_ir::{HeaderField, HeaderKey, Origin, Release, Shader};
use nir_passes::{Failure, Invocation, Runner};
use nir_text::print;

use super::code::{Code, is_word};
use super::shader::has_only_main;
use super::{prepare, variables};

/// Mesa's passes that are known to take nothing but the shader, by their names in the registry.
const WITHOUT_ARGUMENTS: &str = "nir_copy_prop nir_lower_bool_to_int32 nir_lower_frexp \
    nir_lower_global_vars_to_local nir_lower_int64 nir_lower_int_to_float nir_lower_samplers \
    nir_lower_system_values nir_lower_ubo_vec4 nir_lower_var_copies nir_lower_vars_to_ssa \
    nir_opt_algebraic nir_opt_algebraic_late nir_opt_conditional_discard nir_opt_constant_folding \
    nir_opt_copy_prop_vars nir_opt_cse nir_opt_dce nir_opt_dead_cf nir_opt_dead_write_vars \
    nir_opt_find_array_copies nir_opt_loop nir_opt_loop_unroll nir_opt_remove_phis nir_opt_undef \
    nir_split_64bit_vec3_and_vec4 nir_trivialize_registers";

/// The pass that a test runs: one of the registry with its parameters, or any other of Mesa's.
#[derive(Clone, Debug)]
pub enum TestedPass {
    Known(Invocation),
    Other(String),
}

impl FromStr for TestedPass {
    type Err = nir_passes::InvocationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_identifier = is_word(text) && text.starts_with(|c: char| c.is_ascii_alphabetic());
        match text.parse() {
            Err(_) if is_identifier => Ok(Self::Other(text.into())),
            known => known.map(Self::Known),
        }
    }
}

impl TestedPass {
    fn name(&self, release: Release) -> &str {
        match self {
            Self::Known(Invocation { pass, .. }) => {
                pass.new_name().filter(|_| release >= Release(26, 0)).unwrap_or(pass.name)
            }
            Self::Other(name) => name,
        }
    }
}

/// It must differ from the fixtures that Mesa's tests have.
fn fixture(pass: Option<&TestedPass>, release: Release) -> String {
    format!("{}_dump_test", pass.map_or("nir", |pass| pass.name(release)))
}

pub(super) fn open(code: &mut Code, pass: Option<&TestedPass>, stage: &str) {
    let fixture = fixture(pass, code.release);
    code.lines(&format!(
        "class {fixture} : public nir_test {{\nprotected:\n   {fixture}()\n      : nir_test(\"{fixture}\", {stage})\n   {{\n   }}\n}};\n\nTEST_F({fixture}, shader)\n{{"
    ));
    code.depth = 1;
    code.omission("the driver's compiler options, in `options`.");
}

/// Runs the pass and checks the text. `shader` is what the code so far builds.
pub(super) fn close(
    code: &mut Code,
    pass: Option<&TestedPass>,
    mut shader: Shader,
    runner: &mut Runner,
) -> Result<(), Failure> {
    let fixture = fixture(pass, code.release);
    code.line("nir_validate_shader(b->shader, \"as built\");");
    code.gap();
    match pass {
        Some(pass) => call(code, pass),
        None => code.omission("the call of the pass."),
    }
    code.line("nir_validate_shader(b->shader, \"after the pass\");");
    if !has_only_main(&shader) {
        code.lines("nir_foreach_function_impl(impl, b->shader)\n   nir_index_ssa_defs(impl);");
    }
    code.gap();

    let name =
        HeaderField::new(HeaderKey::Name.to_string().into(), Some(fixture.into()), Origin::NONE);
    shader.header.fields.insert(0, name);
    for variable in shader.variables.values_mut() {
        let initializer = variable.initializer.take();
        variable.initializer = initializer.filter(|own| variables::is_reproducible(variable, own));
    }
    let after = match pass {
        Some(TestedPass::Known(invocation)) => result(invocation, &shader, runner)?,
        _ => None,
    };
    code.omission(match after {
        Some(_) => "check this text, which nir-lsp's version of the pass gave.",
        None => "the right text after the pass. This is the text before it.",
    });
    let mut expected = after.unwrap_or(shader);
    prepare::as_printed(&mut expected);
    check(code, &print::shader(&expected));
    code.depth = 0;
    code.line("}");
    Ok(())
}

fn call(code: &mut Code, pass: &TestedPass) {
    match pass {
        TestedPass::Known(own)
            if WITHOUT_ARGUMENTS.split_whitespace().any(|name| name == own.pass.name) => {}
        _ => code.omission("the pass's other arguments, if it has any."),
    }
    code.line(format_args!("{}(b->shader);", pass.name(code.release)));
}

/// `None` if the pass refuses the shader.
fn result(
    pass: &Invocation,
    shader: &Shader,
    runner: &mut Runner,
) -> Result<Option<Shader>, Failure> {
    let mut after = shader.clone();
    match runner.invoke(pass, &mut after) {
        Ok(_) => Ok(Some(prepare::prepared(&after))),
        Err(Failure::Problems(_)) => Ok(None),
        Err(cancelled) => Err(cancelled),
    }
}

/// No name in the text may end the raw string.
fn check(code: &mut Code, text: &str) {
    let tags =
        std::iter::once(String::new()).chain((0..).map(|number: u32| format!("nir{number}")));
    let tag = { tags }.find(|tag| !text.contains(&format!("){tag}\""))).unwrap_or_default();
    code.line(format_args!("check_nir_string(NIR_REFERENCE_SHADER(R\"{tag}("));
    code.depth += 1;
    code.lines(&text.trim_end().replace(|c: char| c.is_control() && c != '\n', " "));
    code.depth -= 1;
    code.line(format_args!("){tag}\"));"));
}
