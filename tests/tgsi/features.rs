//! Editor features. `$0` marks the cursor.

use itertools::Itertools;
use nir_ide::tgsi::TgsiView;
use nir_ide::{Access, Features, TextEdit};
use nir_run::assert_same;
use nir_tgsi::read;

use crate::{ALL_FORMS, HANDWRITTEN, generate};

const SHADER: &str = "FRAG
DCL IN[0], COLOR, COLOR
DCL OUT[0], COLOR
DCL SAMP[0]
DCL TEMP[0..2]
IMM[0] UINT32 {1056964608, 4294967295, 0, 0}
  0: MUL TEMP[0], IN[0], IMM[0].xxxx
  1: IF IN[0].xxxx :3
  2:   SIN TEMP[0].y, IN[0].xxxx
  3: ELSE :5
  4:   COS TEMP[0].yz, IN[0].xxxx
  5: ENDIF
  6: MOV TEMP[1].x, |IN[0].wyzw|
  7: DP3 OUT[0], TEMP[0], -TEMP[1].xxxx
  8: END
";

/// The shader, with the cursor where `marked` has it.
fn at(marked: &str) -> (TgsiView, usize) {
    let offset = SHADER.find(&marked.replace("$0", "")).unwrap() + marked.find("$0").unwrap();
    (TgsiView::new(SHADER), offset)
}

pub(crate) fn apply(text: &str, mut edits: Vec<TextEdit>) -> String {
    edits.sort_by_key(|edit| edit.span.start);
    assert!(edits.iter().tuple_windows().all(|(a, b)| a.span.end <= b.span.start));
    let mut text = text.to_owned();
    edits.iter().rev().for_each(|edit| text.replace_range(edit.span.clone(), &edit.text));
    text
}

fn formatted(text: &str) -> String {
    apply(text, TgsiView::new(text).format())
}

#[test]
fn hovers() {
    let hovers = ["D$0P3", "IMM$0[0].xxxx", "IMM[0] UI$0NT32", "OUT[0], TEMP$0[0]"].map(|marked| {
        let (view, offset) = at(marked);
        format!("# {marked}\n{}\n", view.hover(offset).unwrap().contents)
    });
    insta::assert_snapshot!(hovers.join("\n"));
}

#[test]
fn a_read_leads_to_the_writes_of_its_channels() {
    let definitions = |marked| {
        let (view, offset) = at(marked);
        view.definitions(offset).into_iter().map(|span| &SHADER[span]).collect_vec()
    };
    assert_eq!(definitions("OUT[0], TEMP$0[0]"), ["TEMP[0]", "TEMP[0].y", "TEMP[0].yz"]);
    assert_eq!(definitions("-TEMP[1].xx$0xx"), ["TEMP[1].x"]);
    assert_eq!(definitions("MOV TE$0MP[1]"), ["TEMP[0..2]"]);
}

#[test]
fn references_tell_reads_from_writes() {
    let (view, offset) = at("MOV TE$0MP[1]");
    let accesses = view.references(offset).iter().map(|reference| reference.access).collect_vec();
    assert_eq!(accesses, [Access::Declare, Access::Write, Access::Read]);
}

#[test]
fn rename_takes_a_free_number() {
    let (view, offset) = at("MOV TE$0MP[1]");
    assert_eq!(
        apply(SHADER, view.rename(offset, "temp[2]").unwrap()),
        SHADER.replace("TEMP[1]", "TEMP[2]")
    );
    assert_eq!(view.rename(offset, "0").unwrap_err(), "TEMP[0] is in use");
    assert_eq!(view.rename(offset, "9").unwrap_err(), "TEMP[9] is not declared; declare it first");
    assert!(view.rename(offset, "sum").is_err() && view.rename(at("|I$0N").1, "1").is_err());
}

#[test]
fn structure() {
    let (view, offset) = at("COS TEMP[0].y$0z");
    let names = view.symbols().into_iter().map(|symbol| symbol.name).collect_vec();
    assert_eq!(
        names,
        ["IN[0]", "OUT[0]", "SAMP[0]", "TEMP[0..2]", "IMM[0]", "IF IN[0].xxxx", "ELSE"]
    );
    let folds = view.folds().iter().map(|fold| (fold.first_line, fold.last_line)).collect_vec();
    assert_eq!(folds, [(1, 5), (7, 8), (9, 10)]);
    let selection = view
        .selection(offset)
        .into_iter()
        .map(|span| SHADER[span].lines().next().unwrap())
        .collect_vec();
    assert_eq!(selection, ["yz", "TEMP[0].yz", "4:   COS TEMP[0].yz, IN[0].xxxx", "3: ELSE :5"]);
    let tokens =
        view.tokens(offset..offset).into_iter().map(|token| format!("{:?}", token.kind)).join(" ");
    assert_eq!(tokens, "Namespace Function Variable Number Property Variable Number Property");
    assert_eq!(view.summary(), "9 instructions · 3 temporaries");
}

#[test]
fn an_immediate_shows_its_value() {
    let hints = TgsiView::new(SHADER).hints(0..SHADER.len());
    assert_eq!(
        hints.iter().map(|hint| (hint.offset, &*hint.label)).take(2).collect_vec(),
        [(at("$0MUL").1, "div"), (at("IMM[0].xxxx$0").1, "(0.5)")]
    );
}

#[test]
fn completion_and_signatures_follow_an_unfinished_line() {
    let typing = |line: &str| {
        let text = SHADER.replace("  8: END", &format!("{line}\n  9: END"));
        (TgsiView::new(&text), SHADER.find("  8: END").unwrap() + line.len())
    };
    let labels = |line| {
        let (view, offset) = typing(line);
        view.completions(offset).into_iter().map(|completion| completion.label).collect_vec()
    };
    assert!(labels("  8: MA").contains(&"MAD".into()));
    assert_eq!(labels("  8: TEX T"), ["OUT[0]", "TEMP[0]", "TEMP[1]", "TEMP[2]"]);
    assert_eq!(labels("  8: TEX OUT[0], IN[0], "), ["SAMP[0]"]);
    assert!(labels("  8: TEX OUT[0], IN[0], SAMP[0], ").contains(&"2D_ARRAY".into()));
    assert!(labels("DCL SV[0], ").contains(&"INSTANCEID".into()));
    let (view, offset) = typing("  8: ucmp_precise OUT[0], ");
    let signature = view.signature(offset).unwrap();
    assert_eq!(
        (&*signature.label, signature.active_parameter),
        ("UCMP dst: any, a: uint, b: any, c: any", Some(1))
    );
}

#[test]
fn formatting_gives_the_layout_of_mesa_and_keeps_digits() {
    assert_eq!(formatted(ALL_FORMS), ALL_FORMS);
    let squeezed =
        ALL_FORMS.lines().map(|line| line.split_whitespace().join(" ").replace(", ", ",") + "\n");
    assert_eq!(formatted(&squeezed.collect::<String>()), ALL_FORMS);
    let once = formatted(HANDWRITTEN);
    assert_eq!(formatted(&once), once);
    insta::assert_snapshot!(once);
}

#[test]
fn formatting_keeps_prefixes_and_what_it_cannot_read() {
    let quoted = "> VERT\r\n> DCL  IN[0]\r\n> see below\r\n> 0: MOV OUT[0],IN[0]\r\n> 1: MOV  OUT[0],IN[\r\n> 2: END\r\n";
    assert_eq!(formatted(quoted), quoted.replace("DCL  ", "DCL ").replace(",IN[0]", ", IN[0]"));
}

#[test]
fn a_needless_move_is_folded_and_the_rest_renumbered() {
    let (view, offset) = at("MO$0V");
    let [action] = &view.actions(offset..offset)[..] else { panic!() };
    assert_eq!(
        action.fixes.as_ref().unwrap().message,
        "its readers could take `|IN[0].wyzw|` directly"
    );
    let fixed = apply(SHADER, action.edits.clone());
    assert!(
        fixed.ends_with("  5: ENDIF\n  6: DP3 OUT[0], TEMP[0], -|IN[0].wwww|\n  7: END\n"),
        "{fixed}"
    );
}

#[test]
fn a_misspelt_opcode_is_fixed() {
    let text = SHADER.replace("MUL ", "MLU_SAT ");
    let actions = TgsiView::new(&text).actions(0..text.len());
    assert_eq!(apply(&text, actions[0].edits.clone()), SHADER.replace("MUL ", "MUL_SAT "));
}

#[test]
fn every_fix_keeps_what_a_program_computes() {
    let mut titles = Vec::new();
    for seed in 0..25 {
        let text = read(&generate::sample(seed)).program.to_string();
        for action in TgsiView::new(&text)
            .actions(text.len() / 2..text.len())
            .into_iter()
            .unique_by(|action| action.title.clone())
        {
            let fixed = apply(&text, action.edits);
            assert_same(&read(&text).program, &read(&fixed).program, format!("{text}\n{fixed}"));
            titles.push(action.title);
        }
    }
    assert!(titles.iter().unique().count() >= 2);
}
