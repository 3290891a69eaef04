//! Snippets with a `$0` cursor.

use itertools::Itertools;

use super::*;
use nir_text::read::read_shader;

fn view(snippet: &str) -> (NirView, usize) {
    let text = snippet.replace("$0", "");
    let reading = read_shader(&text);
    (NirView::new(text, reading, Arc::default(), None), snippet.find("$0").unwrap_or(0))
}

fn compute(body: &str) -> String {
    format!("shader: MESA_SHADER_COMPUTE\nimpl main {{\n{body}}}\n")
}

fn hints(snippet: &str) -> Vec<String> {
    view(snippet).0.hints(0..snippet.len()).into_iter().map(|hint| hint.label).collect()
}

fn completions(snippet: &str) -> Vec<String> {
    let (view, cursor) = view(snippet);
    view.completions(cursor).into_iter().map(|item| item.label).collect()
}

fn renamed(snippet: &str, name: &str) -> Result<String, String> {
    let (view, cursor) = view(snippet);
    Ok(edit::apply(view.text(), &view.rename(cursor, name)?))
}

fn fixed(snippet: &str) -> String {
    let (view, cursor) = view(snippet);
    edit::apply(view.text(), &view.actions(cursor..cursor)[0].edits)
}

fn active_parameter(snippet: &str) -> String {
    let (view, cursor) = view(snippet);
    let signature = view.signature(cursor).unwrap();
    signature.label[signature.parameters[signature.active_parameter.unwrap()].clone()].to_owned()
}

#[track_caller]
fn assert_hover(snippet: &str, parts: &[&str]) {
    let (view, cursor) = view(snippet);
    let text = view.hover(cursor).unwrap().contents.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_printed_mark_gets_a_hint_only_where_it_is_stale() {
    let body = "con 32 %0 = load_const (0x1)\ndiv 32 %1 = iadd %0, %0\ncon 32 %2 = @load_subgroup_invocation\n";
    let old = compute(body).replacen('\n', "\ndivergence_analysis_run: true\n", 1);
    assert_eq!(hints(&old), ["con ≠", "div ≠"]);
    // From 25.1 on, a printed `div` stands.
    assert_eq!(hints(&compute(body)), ["div ≠"]);
}

#[test]
fn what_rests_on_a_missing_value_is_unknown_unless_it_has_a_mark() {
    assert_eq!(hints("32 %1 = iadd %0, %0\ncon 32 %2 = iadd %0, %0\n"), ["div?"]);
}

#[test]
fn a_constant_shows_its_readings() {
    let rows = ["| 0xbf800000 | -1.0 | -1082130432 | 3212836864 |", "1 use"];
    assert_hover("32 %0 = load_const (0xbf800000)\n32 %1 = fneg $0%0\n", &rows);
}

#[test]
fn a_long_chain_of_causes_shows_both_ends() {
    let chain = (1..=40).map(|n| format!("32 %{n} = ineg %{}\n", n - 1)).join("");
    let body = format!("32 %0 = @load_subgroup_invocation\n{chain}32 $0%41 = ineg %40\n");
    assert_hover(
        &compute(&body),
        &["load_subgroup_invocation", "… 26 more steps", "`%41` reads `%40`"],
    );
}

#[test]
fn an_instruction_shows_how_options_lower_it() {
    let parts = ["lower_ffloor", "%8 = ffract %0"];
    assert_hover("32 %7 = $0ffloor %0\n", &parts);
}

#[test]
fn a_texture_lookup_shows_its_signature_and_lowerings() {
    let text = "shader: MESA_SHADER_FRAGMENT
decl_var uniform INTERP_MODE_NONE none sampler3D s (0, 0, 0)
impl main {
32 %0 = deref_var &s (uniform sampler3D)
32x3 %1 = undefined
32x4 %2 = (float32)$0txd %0 (texture_deref), %0 (sampler_deref), %1 (coord), %1 (ddx), %1 (ddy)
}
";
    assert_hover(text, &["coord: float, ddx: float", "lower_txd_3d", "txl"]);
}

#[test]
fn a_packed_index_is_spelt_out() {
    let line = "vec1 32 ssa_2 = intrinsic load_ssbo (ssa_0, ssa_1) (17, 4, 0) /* $0access=17 */ /* align_mul=4 */ /* align_offset=0 */\n";
    assert_hover(line, &["access=coherent|readonly"]);
}

#[test]
fn dead_values_are_found_through_chains_and_cycles_but_not_in_excerpts() {
    let faded = |text: &str| view(text).0.diagnostics().iter().filter(|it| is_faded(it)).count();
    let body = "32 %0 = load_const (0x1)\n32 %1 = ineg %0\n32 %2 = undefined\n@store_shared (%2, %2) (base=0, wrmask=x, align_mul=4, align_offset=0)\n";
    assert_eq!((faded(&compute(body)), faded(body)), (2, 0));
}

#[test]
fn only_dominating_values_are_offered() {
    let body = "1 %0 = undefined\nif %0 {\n32 %1 = undefined\n} else {\n32 %2 = undefined\n32 %3 = ineg $0\n}\n";
    assert_eq!(completions(&compute(body)), ["%2", "%0"]);
}

#[test]
fn opcodes_and_missing_indices_are_offered() {
    assert_eq!(completions("32 %1 = fsqr$0\n")[0], "fsqrt");
    assert_eq!(completions("32 %1 = @load_front_face$0\n")[0], "@load_front_face");
    let store = "@store_shared (%2, %2) (base=0, align_mul=4, $0)\n";
    assert_eq!(completions(store), ["wrmask=", "align_offset="]);
}

#[test]
fn the_active_parameter_skips_the_commas_of_constants() {
    assert_eq!(active_parameter("32 %1 = ffma %0 (1.0, 2.0).x, $0\n"), "b: float");
    assert_eq!(
        active_parameter("32 %1 = @load_ssbo (%0 (0x0), %0) (access=none, $0\n"),
        "align_mul"
    );
}

#[test]
fn values_get_numbers_or_where_the_syntax_has_them_names() {
    let text = "32x2 $0%1 = undefined\n32 %2 = fneg %1.y\n";
    assert_eq!(renamed(text, "9").unwrap(), "32x2 %9 = undefined\n32 %2 = fneg %9.y\n");
    let named = renamed(text, "uv").unwrap();
    assert_eq!(named, "32x2 %1.uv = undefined\n32 %2 = fneg %1.uv.y\n");
    assert_eq!(renamed(&named.replacen('%', "$0%", 1), "st").unwrap(), named.replace("uv", "st"));
    assert!(renamed("vec1 32 $0ssa_1 = undefined\n", "uv").unwrap_err().contains("number"));
    let coloured = "32 $0%12 = undefined\n32 %2 = fneg %1\x1b[m2\n";
    assert!(renamed(coloured, "9").unwrap_err().contains("colour"));
}

#[test]
fn fixes_keep_suffixes_and_the_dumps_syntax() {
    assert_eq!(fixed("32 %1 = $0fmull! %0, %0\n"), "32 %1 = fmul! %0, %0\n");
    let old = "vec4 32 ssa_0 = undefined\nvec3 32 ssa_1 = $0fdot4 ssa_0, ssa_0\n";
    assert_eq!(fixed(old), old.replace("vec3", "vec1").replace("$0", ""));
    let swizzled = "32x4 %0 = undefined\n32 %1 = $0fneg %0.xy\n";
    assert_eq!(fixed(swizzled), swizzled.replace("32 %1 = $0", "32x2 %1 = "));
}

#[test]
fn the_outline_of_deep_nesting_is_cut() {
    let (view, _) = view(&compute(&("loop {\n".repeat(1500) + &"}\n".repeat(1500))));
    let symbols = view.symbols();
    let depth = std::iter::successors(symbols.first(), |symbol| symbol.children.first()).count();
    assert_eq!(depth, Symbol::MAX_DEPTH);
}

#[test]
fn hover_explains_booleans_and_read_masks() {
    let body = "32x3 %0 = @load_workgroup_id\n1 %1 = ilt %0.x, %0.z\n32 %2 = ilt32 %0.x, %0.x\n";
    let at = |name: &str| compute(&body.replacen(name, &format!("$0{name}"), 1));
    assert_hover(&at("%0"), &["Only `.xz` is read"]);
    assert_hover(&at("%1"), &["`bool1`", "True is 1"]);
    assert_hover(&at("%2"), &["`bool32`", "all bits set"]);
}

#[test]
fn an_opcode_has_the_signature_of_the_dump_s_release() {
    let hover = |snippet: &str| {
        let (view, cursor) = view(snippet);
        view.hover(cursor).unwrap().contents.render(|_| String::new())
    };
    // Two lines outvote the `ddx`, which lacks its index.
    let late = "32 %8 = fneg %0 // exact\n32 %9 = fneg %0 // exact\n";
    assert!(!hover("32 %1 = @d$0dx (%0)").contains("fp_math_ctrl"));
    assert!(hover(&format!("{late}32 %1 = @d$0dx (%0)")).contains("(fp_math_ctrl)"));
    assert!(hover("32 %1 = fm$0ad %0, %0, %0").contains("from 26.2 on"));
    assert!(hover("32 %1 = b32c$0sel %0, %0, %0").contains("(a: bool32, b: uint, c: uint)"));
    assert!(hover("32 %1 = fd$0dx %0").contains("until 24.0"));
    assert!(hover("32x4 %1 = (float32)box_filter$0_qcom %0 (coord)").contains("Averages"));
}
