//! A shader as code that builds it with `nir_builder`, for the release that printed it.
//!
//! The statements are C that is also C++, so both forms share them. What a dump does not print is
//! marked where it belongs. Text of the dump enters the code only as a string literal, or as a
//! single word after one of Mesa's prefixes.

mod alu;
mod body;
mod code;
mod gtest;
mod header;
mod index;
mod intrinsic;
mod prepare;
mod scope;
mod shader;
mod tex;
mod types;
mod variables;
mod words;

use std::fmt;

use nir_ir::{HeaderKey, Origin, Release, Shader, Stage};
use nir_passes::{Failure, Runner};
use serde::{Deserialize, Serialize};

pub use gtest::TestedPass;

use self::code::{Code, MARK, quoted};

/// What is written around the statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ExportForm {
    /// A function that returns the shader.
    C,
    /// A test that runs a pass, and checks the text after it.
    Gtest,
}

#[derive(Clone, Debug, Serialize)]
pub struct Export {
    /// That of the Mesa which the code is for.
    pub release: String,
    pub text: String,
    pub omissions: Vec<Omission>,
    /// For each line of the text, the dump's line that it builds.
    #[serde(skip)]
    pub origins: Vec<Origin>,
}

/// A place to fill in.
#[derive(Clone, Debug, Serialize)]
pub struct Omission {
    /// Of the code, from 1.
    pub line: usize,
    pub what: String,
}

impl fmt::Display for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Writes a valid shader. A test calls `pass`, and expects what `runner` makes of it.
pub fn export(
    original: &Shader,
    form: ExportForm,
    pass: Option<&TestedPass>,
    runner: &mut Runner,
) -> Result<Export, Failure> {
    let mut shader = prepare::prepared(original);
    let (release, stage) = (shader.provenance.release, shader.stage.unwrap_or(Stage::Compute));
    let mut code = Code::new(release, 0);
    if original.stage.is_none() {
        code.omission("the stage.");
    }
    match form {
        ExportForm::C => open_function(&mut code, &shader, stage),
        ExportForm::Gtest => gtest::open(&mut code, pass, &format!("MESA_SHADER_{stage}")),
    }
    if original.provenance.is_excerpt {
        code.omission("what the excerpt leaves out.");
    }
    shader.header = shader::write(&mut code, &shader, stage);
    if !code.problems.is_empty() {
        return Err(code.problems.into());
    }
    match form {
        ExportForm::C => {
            code.line("return b->shader;");
            code.depth = 0;
            code.line("}");
        }
        ExportForm::Gtest => gtest::close(&mut code, pass, shader, runner)?,
    }

    let mut lines = preamble(original, form, &code).lines;
    lines.append(&mut code.lines);
    let numbered = (1..).zip(&lines);
    let omissions =
        numbered.filter_map(|(line, own)| Some(Omission { line, what: own.omission.clone()? }));
    Ok(Export {
        release: release.to_string(),
        text: lines.iter().flat_map(|line| [&line.text, "\n"]).collect(),
        omissions: omissions.collect(),
        origins: lines.iter().map(|line| line.origin).collect(),
    })
}

fn preamble(original: &Shader, form: ExportForm, rest: &Code) -> Code {
    let (release, mut code) = (rest.release, Code::new(rest.release, 0));
    code.line(format_args!("/* For Mesa {release}. The dump is from {}.", original.provenance));
    code.line(format_args!(
        " * \"{MARK}\" marks what it does not say. No dump has xfb_info, or all of shader_info."
    ));
    if !Release::EXACT.contains(&release) {
        let nearest = if rest.has_new_api() { Release::LATEST } else { Release::REFERENCE };
        code.line(format_args!(
            " * The builder is called as in {nearest}, so a few names may differ."
        ));
    }
    code.lines(" */\n\n#include <stdarg.h>\n");
    code.line(match form {
        ExportForm::C => "#include \"nir_builder.h\"",
        ExportForm::Gtest => "#include \"nir_test.h\"",
    });
    code.gap();
    code.define_helpers_of(rest);
    code
}

fn open_function(code: &mut Code, shader: &Shader, stage: Stage) {
    let signature = "build_shader(const nir_shader_compiler_options *options)";
    code.lines(&format!("nir_shader *{signature};\n\nnir_shader *\n{signature}\n{{"));
    code.depth = 1;
    code.line(format_args!(
        "nir_builder builder = nir_builder_init_simple_shader(MESA_SHADER_{stage}, options, NULL);"
    ));
    code.lines("nir_builder *b = &builder;\n\nb->shader->info.internal = false;\nb->shader->info.next_stage = MESA_SHADER_NONE;");
    for key in [HeaderKey::Name, HeaderKey::Label] {
        if let Some(text) = shader.header.get(key) {
            code.line(format_args!("b->shader->info.{key} = {};", quoted(text)));
        }
    }
}
