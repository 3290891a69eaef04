//! From offsets to IR and back.

use nir_ir::Part;
use nir_text::read::{Entity, read_shader};

use crate::pasted;

/// The occurrences of the name at the first `at` in `text`, as `line:name`, starred where defined.
fn occurrences(text: &str, at: &str) -> Vec<String> {
    let reading = read_shader(text);
    let (_, symbol) = reading.map.symbol_at(text.find(at).unwrap()).unwrap();
    let show = |found: nir_text::read::Occurrence| {
        let line = text[..found.span.start].matches('\n').count() + 1;
        format!("{line}:{}{}", &text[found.span], if found.is_definition { "*" } else { "" })
    };
    reading.occurrences(symbol).into_iter().map(show).collect()
}

#[test]
fn names_are_found_in_code_and_in_comments() {
    assert_eq!(occurrences(pasted!("logcat-prefix.nir"), "%2, %2"), ["15:%2*", "17:%2", "17:%2"]);
    assert_eq!(
        occurrences(pasted!("v22-intel-debug.nir"), "block_2: ssa_1"),
        ["20:block_2", "27:block_2*", "32:block_2", "33:block_2"]
    );
    assert_eq!(
        occurrences(pasted!("v19-trailing-comma-tex.nir"), "palette"),
        ["7:palette*", "23:palette", "24:palette"]
    );
    assert_eq!(
        occurrences(pasted!("v18-registers-modifiers.nir"), "r0.z"),
        ["13:r0*", "25:r0", "26:r0", "27:r0"]
    );
    assert_eq!(
        occurrences(pasted!("v18-registers-modifiers.nir"), "corner) ()"),
        ["8:corner*", "18:corner"]
    );
    let path = "32 %2 = deref_array &(*%0)[%1] (uniform S) // &a[%1]\n32 %3 = deref_struct &%2->b (uniform int) // &a[%1].b\n";
    assert_eq!(occurrences(path, "%1"), ["1:%1", "1:%1", "2:%1"]);
}

#[test]
fn sites_are_placed_in_the_original_text() {
    let text = "MESA: info: div 32    %4 = @load_shared (%1 (0x10)) (base=8, align_mul=4)\nMESA: info: @store_shared (%4, %1) (wrmask=x)\n";
    let map = read_shader(text).map;
    let [first, second] = [0, text.len() - 1].map(|offset| map.origin_at(offset));
    let at = |origin: nir_ir::Origin, part| &text[map.span_of(&origin.site(part))];
    assert_eq!(at(first, Part::Def), "32    %4");
    assert_eq!(at(first, Part::Opcode), "@load_shared");
    assert_eq!(at(first, Part::Src(0)), "%1 (0x10)");
    assert_eq!(at(second, Part::Index(nir_ir::IndexKey::WriteMask)), "wrmask=x");
    assert_eq!(at(second, Part::Whole), "@store_shared (%4, %1) (wrmask=x)");
}

#[test]
fn a_saturated_line_has_an_opcode_and_a_value() {
    let reading = read_shader("vec1 32 ssa_2 = fmul.sat ssa_0, ssa_1");
    let Entity::Instr { instr, def: Some(def), .. } = reading.map.entity(reading.map.origin_at(0))
    else {
        panic!()
    };
    let body = reading.shader.entry().unwrap();
    assert_eq!((body[instr].opcode_name(), body[def].opcode_name()), ("fmul", "fsat"));
}
