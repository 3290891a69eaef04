//! Keeps the library's layers as `docs/architecture.md` states them.

use std::path::{Path, PathBuf};

use regex::Regex;

/// Plain data that every layer may use.
const SHARED: [&str; 4] = ["cancel", "diagnostic", "limits", "settings"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).collect()
}

/// A file's code, less comments and unit tests, which may read text to make their input.
fn code(path: &Path) -> String {
    let text = if path.ends_with("tests.rs") {
        String::new()
    } else {
        std::fs::read_to_string(path).unwrap()
    };
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| [line, "\n"])
        .collect()
}

#[test]
fn each_layer_uses_only_what_the_architecture_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let table_row = Regex::new(r"(?m)^\| `src/(\w+)/` \|.*\|(.*)\|$").unwrap();
    let import = Regex::new(r"crate::(\{[^;]*\}|\w+)").unwrap();
    let first_segment = Regex::new(r"(?:^|[{,]\s*)([a-z]+)\b").unwrap();
    let architecture = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let layers: Vec<[&str; 2]> =
        table_row.captures_iter(&architecture).map(|row| row.extract().1).collect();

    for folder in root
        .join("src")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let [name, allowed] = layers
            .iter()
            .find(|[name, _]| folder.ends_with(name))
            .expect("each folder has its row");
        for path in sources(&folder) {
            let code = code(&path);
            for used in import
                .captures_iter(&code)
                .flat_map(|found| first_segment.captures_iter(found.get(1).unwrap().as_str()))
            {
                let used = &used[1];
                let is_allowed = used == *name
                    || SHARED.contains(&used)
                    || allowed.contains(&format!("`{used}`"));
                assert!(is_allowed, "{} uses {used}", path.display());
            }
        }
    }
}

#[test]
fn the_library_does_no_input_or_output() {
    let forbidden =
        Regex::new(r"std::(fs|process|env|net)\b|\be?print(ln)?!|tokio|tower_lsp").unwrap();
    for path in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        assert!(
            path.ends_with("op/generate.rs") || !forbidden.is_match(&code(&path)),
            "{}",
            path.display()
        );
    }
}

/// Fields and variants need none, as most bear Mesa's names.
#[test]
fn public_functions_and_types_have_docs() {
    let item = Regex::new(
        r"(?m)^(.*)\n(?: *#\[(?:.*|.*\(\n[^\]]*)\]\n)* *pub (?:const |fn|struct|enum|trait|type).*",
    )
    .unwrap();
    for path in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let text = std::fs::read_to_string(&path).unwrap();
        for found in item.captures_iter(&text).filter(|found| !found[0].contains('$')) {
            assert!(found[1].contains("///"), "{}:\n{}", path.display(), &found[0]);
        }
    }
}
