//! Extreme input is read or refused, with no deep recursion.

use nir_ir::limits;
use nir_text::document::Document;
use nir_text::read::read_shader;

use crate::{LOOPS, diagnostics};

fn function(body: &str) -> String {
    format!("shader: MESA_SHADER_VERTEX\nimpl main {{\n1 %0 = undefined\n{body}}}\n")
}

fn codes(text: &str) -> Vec<&'static str> {
    diagnostics(&read_shader(text)).iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nested = |depth| function(&("if %0 {\n".repeat(depth) + &"}\n".repeat(depth)));
    assert_eq!(codes(&nested(limits::NESTING)), [""; 0]);
    assert_eq!(codes(&nested(limits::NESTING + 1)), ["limit"]);
}

#[test]
fn deep_types_deep_initializers_and_long_arrays_are_refused() {
    let past = limits::NESTING + 1;
    assert_eq!(
        codes(&format!("decl_var  INTERP_MODE_NONE float{} t", "[1]".repeat(past))),
        ["limit"]
    );
    assert_eq!(
        codes(&format!(
            "decl_var  INTERP_MODE_NONE float t = {}{}",
            "{".repeat(past),
            "}".repeat(past)
        )),
        ["limit"]
    );
    assert_eq!(codes(&format!("decl_reg vec1 32 r0[{}]", limits::ARRAY_ELEMENTS + 1)), ["limit"]);
    assert_eq!(codes(&function(&format!("r0 = mov {}\n", "r0[0 + ".repeat(past)))), ["syntax"]);
}

#[test]
fn a_line_past_the_limit_costs_only_its_dump() {
    let long = function(&format!("32 %1 = fneg %0 // {}\n", "x".repeat(limits::LINE_BYTES)));
    let document = Document::new(&(long + LOOPS));
    let found: Vec<_> = document
        .dumps()
        .iter()
        .map(|dump| {
            document
                .read(dump)
                .diagnostics
                .iter()
                .map(|diagnostic| diagnostic.code)
                .collect::<Vec<_>>()
        })
        .collect();
    assert_eq!(found, [vec!["limit"], vec![]]);
}

#[test]
fn an_empty_text_has_no_dump() {
    assert!(Document::new("").dumps().is_empty());
    assert!(read_shader("").shader.functions.is_empty());
}
