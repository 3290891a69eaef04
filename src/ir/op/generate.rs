//! Build script: one enum variant for each opcode and index in the tables, so that passes can `match`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use heck::ToUpperCamelCase;

fn main() {
    let source = enumeration("AluOp", "op/alu.tsv")
        + &enumeration("IntrinsicOp", "op/intrinsics.tsv")
        + &index_keys("op/intrinsics.tsv")
        + &surveyed("op/intrinsics.tsv");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("opcodes.rs"), source).expect("OUT_DIR is writable");
}

fn enumeration(name: &str, table: &str) -> String {
    println!("cargo::rerun-if-changed={table}");
    let rows = fs::read_to_string(table).expect("the table ships with the crate");
    let mut opcodes: Vec<&str> =
        rows.lines().skip(1).filter_map(|row| row.split('\t').next()).collect();
    opcodes.dedup();

    let (mut variants, mut all) = (String::new(), String::new());
    for opcode in opcodes {
        let variant = opcode.to_upper_camel_case();
        writeln!(variants, "#[doc = \"`{opcode}`\"] {variant},").unwrap();
        write!(all, "Self::{variant},").unwrap();
    }
    format!(
        "/// An opcode of `{table}`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum {name} {{ {variants} }}
        impl {name} {{
            /// Every opcode of every release, in the table's order.
            pub const ALL: &[Self] = &[{all}];
        }}"
    )
}

/// The words that occur in one column.
fn words(table: &str, title: &str) -> BTreeSet<String> {
    let text = fs::read_to_string(table).expect("the table ships with the crate");
    let mut rows = text.lines().map(|row| row.split('\t'));
    let column = rows.next().and_then(|mut titles| titles.position(|own| own == title));
    let cells = rows.filter_map(|mut row| row.nth(column.expect("the table has this column")));
    cells.flat_map(|cell| cell.split_terminator([' ', '-'])).map(String::from).collect()
}

fn surveyed(table: &str) -> String {
    let release = |text: String| format!("crate::Release({}),", text.replace('.', ", "));
    let releases: String = words(table, "releases").into_iter().map(release).collect();
    format!("const SURVEYED: &[crate::Release] = &[{releases}];")
}

fn index_keys(table: &str) -> String {
    let mut variants = String::new();
    for key in words(table, "indices") {
        writeln!(variants, "#[strum(serialize = \"{key}\")] {},", key.to_upper_camel_case())
            .unwrap();
    }
    format!(
        "/// An index's name in `{table}`, which is not always the printed one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        pub enum IndexKey {{
            {variants}
            /// An entry that no table lists.
            #[strum(serialize = \"\")] Unknown,
        }}"
    )
}
